//! A learned link: a rising curve from the score to the mean, for targets that saturate or bend.

use serde::{Deserialize, Serialize};

const KNOTS: usize = Curve::KNOTS;
/// No slope is less than this share of the mean slope, so that a row on the wrong plateau is still drawn back.
const FLATTEST: f64 = 0.01;
/// The weight of the squared change between neighbouring slopes, in rows of one cell.
const STIFFNESS: f64 = 0.5;
/// The share of the scores beyond each outer knot.
const TAIL: f64 = 0.005;
const SWEEPS: usize = 600;

/// A quadratic spline: its slope is positive, linear between the knots and constant beyond them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// They rise strictly.
    pub knots: [f64; KNOTS],
    /// One for each knot.
    pub slopes: [f64; KNOTS],
    /// The value at the first knot.
    pub start: f64,
}

impl Curve {
    /// The number of knots.
    pub const KNOTS: usize = 9;

    /// Whether it is finite, and rises.
    pub fn is_valid(&self) -> bool {
        self.knots.is_sorted_by(|a, b| a < b)
            && self.slopes.iter().all(|&slope| slope > 0.0)
            && self.at([self.knots[KNOTS - 1]]).iter().all(|[number]| number.is_finite())
    }

    /// The values and the slopes at some scores. It has no branch, so it vectorises.
    #[inline(always)]
    pub fn at<const N: usize>(&self, scores: [f64; N]) -> [[f64; N]; 2] {
        let (Self { knots, slopes, start }, last) = (self, KNOTS - 1);
        let beyond = |s: f64| slopes[0] * (s - knots[0]).min(0.0) + slopes[last] * (s - knots[last]).max(0.0);
        let (mut values, mut rates) = ([0.0; N], [slopes[0]; N]);
        (0..N).for_each(|i| values[i] = start + beyond(scores[i]));
        for k in 0..last {
            let width = knots[k + 1] - knots[k];
            let bend = (slopes[k + 1] - slopes[k]) / width;
            for i in 0..N {
                let inside = (scores[i] - knots[k]).max(0.0).min(width);
                values[i] += inside * (slopes[k] + 0.5 * bend * inside);
                rates[i] += bend * inside;
            }
        }
        [values, rates]
    }

    /// The value at one score.
    #[inline(always)]
    pub fn value(&self, score: f64) -> f64 {
        self.at([score])[0][0]
    }

    /// The score that has this value.
    pub fn inverse(&self, value: f64) -> f64 {
        let [values, _] = self.at(self.knots);
        let k = values[1..].partition_point(|&own| own <= value);
        let (rise, slope) = (value - values[k], self.slopes[k]);
        let bend = match k + 1 < KNOTS && rise > 0.0 {
            true => (self.slopes[k + 1] - slope) / (self.knots[k + 1] - self.knots[k]),
            false => 0.0,
        };
        self.knots[k] + 2.0 * rise / (slope + (slope * slope + 2.0 * bend * rise).max(0.0).sqrt())
    }

    /// The same curve when both scores and values become `shift + scale` times themselves.
    #[must_use]
    pub fn rescaled(&self, shift: f64, scale: f64) -> Self {
        Self { knots: self.knots.map(|knot| shift + scale * knot), start: shift + scale * self.start, ..*self }
    }

    /// The least-squares curve through rows of a score, a target and a weight. `None` if the scores hardly vary, or the
    /// targets do not rise with them.
    ///
    /// The knots lie at equal steps along the `previous` curve, so they gather where it is steep.
    pub fn fitted(rows: &[[f64; 3]], previous: Option<&Self>) -> Option<Self> {
        let mut scores = Vec::from_iter(rows.iter().map(|row| row[0]));
        let tail = (TAIL * rows.len() as f64) as usize;
        let [low, high] = [tail, rows.len().checked_sub(tail + 1)?]
            .map(|rank| *scores.select_nth_unstable_by(rank, f64::total_cmp).1);
        let line = Self { knots: evenly(low, high), slopes: [1.0; KNOTS], start: low };
        let previous = previous.unwrap_or(&line);
        let mean_slope = (previous.value(high) - previous.value(low)) / (high - low);
        let length = Self { slopes: previous.slopes.map(|slope| slope + 0.5 * mean_slope), ..*previous };
        let knots = evenly(length.value(low), length.value(high)).map(|along| length.inverse(along));

        // The curve is linear in its slopes. Centring takes its start out of the normal equations.
        let units: [Self; KNOTS] =
            std::array::from_fn(|k| Self { knots, slopes: std::array::from_fn(|j| f64::from(j == k)), start: 0.0 });
        let (mut total, mut sums, mut products) = (0.0, [0.0; KNOTS + 1], [[0.0; KNOTS + 1]; KNOTS]);
        for rows in rows.chunks(16) {
            let scores: [f64; 16] = std::array::from_fn(|i| rows.get(i).map_or(0.0, |row| row[0]));
            let values = units.each_ref().map(|unit| unit.at(scores)[0]);
            for (i, &[_, target, weight]) in rows.iter().enumerate() {
                let row: [f64; KNOTS + 1] = std::array::from_fn(|k| values.get(k).map_or(target, |own| own[i]));
                total += weight;
                sums.iter_mut().zip(row).for_each(|(sum, own)| *sum += weight * own);
                for (products, own) in products.iter_mut().zip(row) {
                    products.iter_mut().zip(row).for_each(|(sum, other)| *sum += weight * own * other);
                }
            }
        }
        for (products, own) in products.iter_mut().zip(sums) {
            products.iter_mut().zip(sums).for_each(|(product, other)| *product -= own * other / total);
        }
        for k in 1..KNOTS {
            let stiffness = STIFFNESS * total / rows.len() as f64 * (knots[k] - knots[k - 1]).powi(2);
            for (i, j) in [(k, k - 1), (k - 1, k)] {
                (products[i][i], products[i][j]) = (products[i][i] + stiffness, products[i][j] - stiffness);
            }
        }
        let mut slopes = previous.at(knots)[1];
        for k in (0..KNOTS).cycle().take(SWEEPS * KNOTS) {
            let fitted: f64 = products[k].iter().zip(slopes).map(|(product, slope)| product * slope).sum();
            slopes[k] = (slopes[k] + (products[k][KNOTS] - fitted) / products[k][k]).max(FLATTEST * mean_slope);
        }
        let start = (sums[KNOTS] - sums.iter().zip(slopes).map(|(sum, slope)| sum * slope).sum::<f64>()) / total;
        Some(Self { knots, slopes, start }).filter(Self::is_valid)
    }
}

fn evenly(low: f64, high: f64) -> [f64; KNOTS] {
    std::array::from_fn(|k| low + (high - low) * k as f64 / (KNOTS - 1) as f64)
}
