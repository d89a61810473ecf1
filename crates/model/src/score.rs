//! The errors of predictions against known targets.

use ndarray::Array2;

use crate::objective::deviance;
use crate::{Model, ModelParts, Objective, Response, Roc};

/// A class that a model holds impossible, or never saw, counts as this likely.
const LEAST_PROBABILITY: f64 = 1e-15;

/// Weighted sums over scored rows. Two scores of one model merge into that of all their rows.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Score {
    errors: Errors,
    /// The sum of the model's own loss, unless that is the squared error.
    loss: Option<f64>,
    classes: Option<ClassErrors>,
    targets: Vec<Score>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Errors {
    rows: u64,
    weight: f64,
    squared: f64,
    absolute: f64,
    /// The targets' mean, and their squared distances from it. Raw moments would cancel for targets far from zero.
    mean: f64,
    spread: f64,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct ClassErrors {
    correct: f64,
    brier: f64,
    /// Only two classes have one.
    roc: Option<Roc>,
}

impl Errors {
    /// By the update of Chan, Golub and LeVeque.
    fn merge(&mut self, other: &Self) {
        if other.rows > 0 {
            let (share, shift) = (other.weight / (self.weight + other.weight), other.mean - self.mean);
            self.spread += other.spread + self.weight * share * shift * shift;
            self.mean += share * shift;
            self.rows += other.rows;
            self.weight += other.weight;
            self.squared += other.squared;
            self.absolute += other.absolute;
        }
    }
}

/// The rows that have a target and a weight above zero, each with both.
fn counted<'a>(targets: &'a [f64], weights: Option<&'a [f64]>) -> impl Iterator<Item = (usize, f64, f64)> + 'a {
    let rows = targets.iter().enumerate().map(move |(row, &y)| (row, y, weights.map_or(1.0, |weights| weights[row])));
    rows.filter(|&(_, y, weight)| weight > 0.0 && !y.is_nan())
}

impl ModelParts {
    /// The loss of one row's [outputs](crate::Model::outputs) if its target is y, which for a classifier is the position of
    /// its class. It is NaN outside the loss's domain.
    pub fn loss(&self, outputs: &[f64], y: f64) -> f64 {
        let (error, parameter) = (outputs[0] - y, self.report.loss_parameter);
        match (&self.response, self.report.loss) {
            (Response::Classes(_), _) => -if y < 0.0 { 0.0 } else { outputs[y as usize] }.max(LEAST_PROBABILITY).ln(),
            (Response::Quantiles(levels), _) => {
                let pinball = |(level, quantile): (&f64, &f64)| (y - quantile) * (level - f64::from(y < *quantile));
                levels.iter().zip(outputs).map(pinball).sum::<f64>() / levels.len() as f64
            }
            (_, Objective::Absolute) => error.abs(),
            (_, Objective::Huber) => {
                let inside = error.abs().min(parameter.unwrap_or(f64::INFINITY));
                inside * (error.abs() - 0.5 * inside)
            }
            (_, loss) => loss.variance_power(parameter).map_or(error * error, |power| deviance(y, outputs[0], power)),
        }
    }
}

impl Score {
    /// Compares predictions with targets. Rows without a target or with a weight of zero do not count.
    pub fn new(predictions: &[f64], targets: &[f64], weights: Option<&[f64]>) -> Self {
        assert_eq!(predictions.len(), targets.len(), "one prediction a target");
        let mut errors = Errors::default();
        for (row, mean, weight) in counted(targets, weights) {
            let error = (predictions[row] - mean).abs();
            errors.merge(&Errors {
                rows: 1,
                weight,
                squared: weight * error * error,
                absolute: weight * error,
                mean,
                spread: 0.0,
            });
        }
        Self { errors, ..Self::default() }
    }

    /// Compares a model's [outputs](Model::outputs) with each of its targets. Classes are given by their positions, and
    /// targets that the model takes as codes do not count.
    pub fn of(model: &Model, outputs: &Array2<f64>, mut targets: Vec<Vec<f64>>, weights: Option<&[f64]>) -> Self {
        if targets.len() > 1 {
            let of_target = |(position, (model, targets))| {
                Self::of(model, &outputs.select(ndarray::Axis(1), &[position]), vec![targets], weights)
            };
            let targets = Vec::from_iter(model.regressions().iter().zip(targets).enumerate().map(of_target));
            return Self { targets: targets.clone(), ..targets[0].clone() };
        }
        targets[0].iter_mut().filter(|y| model.report.missing_targets.contains(y)).for_each(|y| *y = f64::NAN);
        let targets = &targets[0];
        let (outputs, width) = (outputs.as_standard_layout(), outputs.ncols());
        let rows = Vec::from_iter(outputs.as_slice().expect("the layout is standard").chunks(width));
        let predictions = Vec::from_iter(rows.iter().map(|own| model.response.prediction(own)));
        let mut score = Self::new(&predictions, targets, weights);
        if model.report.loss != Objective::Squared {
            score.loss =
                Some(counted(targets, weights).map(|(row, y, weight)| weight * model.loss(rows[row], y)).sum());
        }
        if model.classes().is_some() {
            let mut classes = ClassErrors { roc: (width == 2).then(Roc::default), ..ClassErrors::default() };
            for (row, y, weight) in counted(targets, weights) {
                let squares = rows[row].iter().enumerate().map(|(class, p)| (p - f64::from(class as f64 == y)).powi(2));
                let squares = squares.sum::<f64>() + f64::from(y < 0.0);
                classes.correct += weight * f64::from(predictions[row] == y);
                classes.brier += weight * if width == 2 { squares / 2.0 } else { squares };
                classes.roc.iter_mut().for_each(|roc| roc.add(rows[row][1], y == 1.0, weight));
            }
            score.classes = Some(classes);
        }
        score
    }

    /// Adds the rows of another score.
    pub fn merge(&mut self, other: &Self) {
        self.errors.merge(&other.errors);
        self.loss = other.loss.map(|loss| loss + self.loss.unwrap_or(0.0)).or(self.loss);
        if let Some(ClassErrors { correct, brier, roc }) = &other.classes {
            let own = self.classes.get_or_insert_default();
            (own.correct, own.brier) = (own.correct + correct, own.brier + brier);
            roc.iter().for_each(|roc| own.roc.get_or_insert_default().merge(roc));
        }
        self.targets.resize(self.targets.len().max(other.targets.len()), Self::default());
        self.targets.iter_mut().zip(&other.targets).for_each(|(own, other)| own.merge(other));
    }

    /// The score of each target, if there are several. The other methods then describe the first.
    pub fn targets(&self) -> &[Self] {
        &self.targets
    }

    /// The number of rows that count.
    pub fn rows(&self) -> u64 {
        self.errors.rows
    }

    /// The mean squared error.
    pub fn mse(&self) -> f64 {
        self.errors.squared / self.errors.weight
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        self.mse().sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.errors.absolute / self.errors.weight
    }

    /// The standard deviation of the targets: the error of predicting their mean.
    pub fn target_deviation(&self) -> f64 {
        (self.errors.spread / self.errors.weight).sqrt()
    }

    /// One less the squared error over that of the targets' own mean. NaN if all targets are equal.
    pub fn r2(&self) -> f64 {
        if self.errors.spread > 0.0 { 1.0 - self.errors.squared / self.errors.spread } else { f64::NAN }
    }

    /// The mean of the model's [own loss](crate::ModelParts::loss), unless that is the squared error.
    pub fn loss(&self) -> Option<f64> {
        self.loss.map(|sum| sum / self.errors.weight)
    }

    /// The share of rows whose likeliest class is their own.
    pub fn accuracy(&self) -> Option<f64> {
        self.classes.as_ref().map(|classes| classes.correct / self.errors.weight)
    }

    /// The mean squared error of the probabilities: summed over the classes, or of one of two.
    pub fn brier(&self) -> Option<f64> {
        self.classes.as_ref().map(|classes| classes.brier / self.errors.weight)
    }

    /// The [area](Roc::area) under the ROC curve of two classes.
    pub fn auc(&self) -> Option<f64> {
        self.classes.as_ref()?.roc.as_ref().map(Roc::area)
    }
}
