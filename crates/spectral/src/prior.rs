//! The law of the prior variances, `ln vₖ = traits(k)·θ`, and its update by evidence.

use std::sync::LazyLock;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use opticom_grid::{MultiIndex, Series};

use crate::Variable;

/// One entry of θ. Its own prior is normal, and cut off above so that the variances keep falling.
struct Trait {
    mean: f64,
    deviation: f64,
    highest: f64,
}

/// The traits of an index as a whole. With the total degree T, they span the series of entire functions, of functions
/// with poles, of ridges and of kinks.
const SHARED: [Trait; 6] = [
    // 1.
    Trait { mean: 0.0, deviation: 5.0, highest: 3.0 },
    // The pairs of inputs that interact.
    Trait { mean: 0.0, deviation: 1.0, highest: 0.5 },
    // ln T!
    Trait { mean: 0.0, deviation: 1.0, highest: 0.0 },
    // The logarithm of the multinomial coefficient, T! / ∏ kₜ!
    Trait { mean: 0.0, deviation: 1.0, highest: 2.0 },
    // Σ ln kₜ
    Trait { mean: 0.0, deviation: 2.0, highest: 3.0 },
    // The even degrees, which are all that a symmetric function has.
    Trait { mean: 0.0, deviation: 1.0, highest: 9.0 },
];

/// The traits of each input. Their deviation is that between inputs, around a common value that is nearly free.
const OWN: [Trait; 3] = [
    // Whether the index has it. The mean is lowered so that all inputs together have about the target's variance.
    Trait { mean: -1.0, deviation: 3.0, highest: 0.0 },
    // Its degree beyond 1.
    Trait { mean: -1.5, deviation: 1.0, highest: -0.05 },
    // Whether it interacts.
    Trait { mean: 0.0, deviation: 1.5, highest: 3.0 },
];
const COMMON_DEVIATION: f64 = 5.0;

/// The most that one Newton step changes a log variance.
const LONGEST_STEP: f64 = 4.0;
const NEWTON_STEPS: usize = 6;

static LN_FACTORIALS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let add = |sum: &mut f64, k: usize| {
        *sum += (k.max(1) as f64).ln();
        Some(*sum)
    };
    (0..=256 * Series::MAX_FACTORS).scan(0.0, add).collect()
});

/// The traits that are not zero, each with its place in θ.
type Traits = Vec<(usize, f64)>;

#[derive(Debug, Clone)]
pub(crate) struct Prior {
    theta: Vec<f64>,
    /// The input of each variable.
    inputs: Vec<usize>,
    /// The variance of the noise, on the standardised target.
    pub noise: f64,
    /// How many entries of θ the rows have determined.
    pub freedom: f64,
}

impl Prior {
    pub fn new(variables: &[Variable], inputs: usize) -> Self {
        let mut prior = Self {
            theta: vec![0.0; SHARED.len() + OWN.len() * inputs],
            inputs: variables.iter().map(|own| own.input).collect(),
            noise: 0.02,
            freedom: 0.0,
        };
        prior.theta = (0..prior.theta.len()).map(|i| prior.mean(i)).collect();
        prior
    }

    fn input_count(&self) -> f64 {
        ((self.theta.len() - SHARED.len()) / OWN.len()) as f64
    }

    /// Which of an input's traits the entry is, unless it is a shared one.
    fn kind(entry: usize) -> Option<usize> {
        entry.checked_sub(SHARED.len()).map(|own| own % OWN.len())
    }

    fn law(entry: usize) -> &'static Trait {
        Self::kind(entry).map_or_else(|| &SHARED[entry], |kind| &OWN[kind])
    }

    fn mean(&self, entry: usize) -> f64 {
        Self::law(entry).mean - if Self::kind(entry) == Some(0) { self.input_count().ln() } else { 0.0 }
    }

    fn precision(&self, i: usize, j: usize) -> f64 {
        let (own, inputs) = (Self::law(i).deviation.powi(-2), self.input_count());
        let is_related = Self::kind(i).is_some() && Self::kind(i) == Self::kind(j);
        f64::from(i == j) * own + f64::from(is_related) * ((COMMON_DEVIATION * inputs).powi(-2) - own / inputs)
    }

    #[inline]
    fn for_each_trait(&self, index: &[(u16, u8)], mut visit: impl FnMut(usize, f64)) {
        let (order, factorials) = (index.len() as f64, &*LN_FACTORIALS);
        let (mut total, mut shared) = (0, [1.0, order * (order - 1.0) / 2.0, 0.0, 0.0, 0.0, 0.0]);
        for &(variable, degree) in index {
            let (first, k) = (SHARED.len() + OWN.len() * self.inputs[usize::from(variable)], usize::from(degree));
            total += k;
            shared[3] -= factorials[k];
            shared[4] += factorials[k] - factorials[k - 1];
            shared[5] += f64::from(k % 2 == 0);
            visit(first, 1.0);
            visit(first + 1, (k - 1) as f64);
            visit(first + 2, f64::from(index.len() > 1));
        }
        (shared[2], shared[3]) = (factorials[total], shared[3] + factorials[total]);
        shared.into_iter().enumerate().for_each(|(entry, value)| visit(entry, value));
    }

    /// Takes an eighth off whatever raises the variances of large indices above their usual law. Returns whether much was left.
    pub fn relax(&mut self) -> bool {
        let mut largest = 0.0_f64;
        for entry in (1..self.theta.len()).filter(|&entry| Self::kind(entry) != Some(0)) {
            let excess = (self.theta[entry] - self.mean(entry)).max(0.0);
            (self.theta[entry], largest) = (self.theta[entry] - excess / 8.0, largest.max(excess));
        }
        largest > 0.1
    }

    pub fn log_variance(&self, index: &[(u16, u8)]) -> f64 {
        let mut sum = 0.0;
        self.for_each_trait(index, |entry, value| sum += self.theta[entry] * value);
        sum
    }

    /// MacKay's update, for variances that share a law. `learnt` is how far the rows determine each coefficient, from 0
    /// to 1, and `squares` is its square over its variance. With the change δ of each log variance, it minimises
    /// `Σ (learnt·δ + square·e^−δ) / 2` plus the prior of θ, by projected Newton steps.
    pub fn update(&mut self, indices: &[MultiIndex], learnt: &[f64], squares: &[f64]) {
        let of_index = |index: &MultiIndex| {
            let mut traits = Traits::new();
            self.for_each_trait(index, |entry, value| traits.extend((value != 0.0).then_some((entry, value))));
            traits.sort_unstable_by_key(|own| own.0);
            traits
        };
        let (traits, len) = (Vec::from_iter(indices.iter().map(of_index)), self.theta.len());
        let along =
            |traits: &Traits, step: &[f64]| traits.iter().map(|&(entry, value)| value * step[entry]).sum::<f64>();
        let (precisions, mut moved) = (Mat::from_fn(len, len, |i, j| self.precision(i, j)), vec![0.0; len]);
        for round in 1..=NEWTON_STEPS {
            let mut hessian = precisions.clone();
            let mut slopes = &precisions * Mat::from_fn(len, 1, |i, _| self.theta[i] - self.mean(i));
            for ((traits, &learnt), square) in traits.iter().zip(learnt).zip(squares) {
                let square = square * (-along(traits, &moved)).clamp(-30.0, 30.0).exp();
                // The factorisation reads only the lower half.
                for (place, &(i, value)) in traits.iter().enumerate() {
                    slopes[(i, 0)] += value * (learnt - square) / 2.0;
                    let (column, weight) = (hessian.col_as_slice_mut(i), value * square.max(learnt) / 2.0);
                    traits[place..].iter().for_each(|&(j, other)| column[j] += weight * other);
                }
            }
            let free =
                Vec::from_iter((0..len).filter(|&i| self.theta[i] < Self::law(i).highest || slopes[(i, 0)] >= 0.0));
            let Ok(factor) = Mat::from_fn(free.len(), free.len(), |i, j| hessian[(free[i], free[j])]).llt(Side::Lower)
            else {
                return;
            };
            let (solved, mut step) =
                (factor.solve(Mat::from_fn(free.len(), 1, |i, _| -slopes[(free[i], 0)])), vec![0.0; len]);
            free.iter().zip(solved.col_as_slice(0)).for_each(|(&i, &own)| step[i] = own);
            let longest = traits.iter().map(|own| along(own, &step).abs()).fold(0.0, f64::max);
            for (i, (theta, moved)) in self.theta.iter_mut().zip(&mut moved).enumerate() {
                let change = (step[i] / (longest / LONGEST_STEP).max(1.0)).min(Self::law(i).highest - *theta);
                (*theta, *moved) = (*theta + change, *moved + change);
            }
            if longest < 0.05 || round == NEWTON_STEPS {
                let kept = factor.solve(Mat::from_fn(free.len(), free.len(), |i, j| precisions[(free[i], free[j])]));
                self.freedom = free.len() as f64 - kept.diagonal().column_vector().sum();
                return;
            }
        }
    }
}
