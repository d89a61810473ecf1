//! The errors of predictions against known targets.

/// Weighted sums over scored rows. Two scores merge into that of all their rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    rows: u64,
    weight: f64,
    squared_error: f64,
    absolute_error: f64,
    /// The targets' mean, and their squared distances from it. Raw moments would cancel for targets far from zero.
    mean: f64,
    spread: f64,
}

impl Score {
    /// Compares predictions with targets. Rows without a target or with a weight of zero do not count.
    pub fn new(predictions: &[f64], targets: &[f64], weights: Option<&[f64]>) -> Self {
        assert_eq!(predictions.len(), targets.len(), "one prediction a target");
        let mut score = Self::default();
        for (row, (prediction, &mean)) in predictions.iter().zip(targets).enumerate() {
            let (weight, error) = (weights.map_or(1.0, |weights| weights[row]), (prediction - mean).abs());
            if weight > 0.0 && !mean.is_nan() {
                let (squared_error, absolute_error) = (weight * error * error, weight * error);
                score.merge(&Self { rows: 1, weight, squared_error, absolute_error, mean, spread: 0.0 });
            }
        }
        score
    }

    /// Adds the rows of another score, by the update of Chan, Golub and LeVeque.
    pub fn merge(&mut self, other: &Self) {
        if other.rows > 0 {
            let (share, shift) = (other.weight / (self.weight + other.weight), other.mean - self.mean);
            self.spread += other.spread + self.weight * share * shift * shift;
            self.mean += share * shift;
            self.rows += other.rows;
            self.weight += other.weight;
            self.squared_error += other.squared_error;
            self.absolute_error += other.absolute_error;
        }
    }

    /// The number of rows that count.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The mean squared error.
    pub fn mse(&self) -> f64 {
        self.squared_error / self.weight
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        self.mse().sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute_error / self.weight
    }

    /// The standard deviation of the targets: the error of predicting their mean.
    pub fn target_deviation(&self) -> f64 {
        (self.spread / self.weight).sqrt()
    }

    /// One less the squared error over that of the targets' own mean. NaN if all targets are equal.
    pub fn r2(&self) -> f64 {
        if self.spread > 0.0 { 1.0 - self.squared_error / self.spread } else { f64::NAN }
    }
}
