//! The one test of evidence: the score test for adding a multiple of a trial to the model.
//!
//! Held-out values v and residuals r come scaled by `√(weight · Hessian)`, so `v·r` is the loss's slope along the trial
//! and `v·v` its curvature. The standard error is the jackknife's over units, which are rows or groups of related rows.

use opticom_grid::simd::{dot, vectorised};

use crate::Tuning;

/// What held-out rows say about a trial.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Evidence {
    /// The best multiple of the trial, `v·r / v·v`. It is near 1 when the trial's λ is right.
    pub slope: f64,
    /// The drop in deviance from adding that multiple, or zero if the slope is negative.
    pub gain: f64,
    /// The squared slope over its variance: Student's t².
    t_squared: f64,
    /// The degrees of freedom of that variance.
    units: f64,
}

/// Each row's group, and the number of groups.
pub(crate) type Groups<'a> = Option<(&'a [u32], usize)>;

/// One output's v and r.
#[derive(Clone, Copy)]
pub(crate) struct HeldOut<'a> {
    pub values: &'a [f32],
    pub residuals: &'a [f32],
    /// The rows that they belong to, unless those are all.
    pub rows: Option<&'a [u32]>,
}

impl Evidence {
    /// From `v·r`, `v·v` and the variance of their ratio.
    pub fn new(agreement: f64, size: f64, variance: f64, units: f64) -> Self {
        if !(agreement > 0.0 && size > 1e-30 && size.is_finite()) {
            return Self::default();
        }
        let slope = agreement / size;
        let step = slope.min(Tuning::LARGEST_COEFFICIENT);
        Self {
            slope,
            gain: step * (2.0 * agreement - step * size),
            t_squared: slope * slope / (variance + 1e-30),
            units,
        }
    }

    /// From each output's values, which belong to some of so many rows.
    pub fn of_rows(outputs: &[HeldOut], rows: usize, groups: Groups) -> Self {
        if let (&[HeldOut { values: v, residuals: r, .. }], None) = (outputs, groups) {
            return vectorised(
                #[inline(always)]
                || jackknife([dot(v, r), dot(v, v)], v, r, |v, r| [v * r, v * v]),
            );
        }
        let count = groups.map_or(rows, |(_, count)| count);
        let (mut agreements, mut sizes) = (vec![0.0; count], vec![0.0; count]);
        for HeldOut { values, residuals, rows } in outputs {
            for (position, (v, r)) in values.iter().zip(*residuals).enumerate() {
                let row = rows.map_or(position, |rows| rows[position] as usize);
                let unit = groups.map_or(row, |(groups, _)| groups[row] as usize);
                agreements[unit] += v * r;
                sizes[unit] += v * v;
            }
        }
        vectorised(
            #[inline(always)]
            || Self::of_units(&agreements, &sizes),
        )
    }

    /// From each unit's `v·r` and `v·v`.
    #[inline(always)]
    pub fn of_units(agreements: &[f32], sizes: &[f32]) -> Self {
        jackknife([agreements.iter().sum(), sizes.iter().sum()], agreements, sizes, |agreement, size| [agreement, size])
    }

    /// The normal deviate that chance exceeds as seldom as this t, by the approximation of Wallace (1959).
    pub fn significance(&self) -> f64 {
        if self.gain > 0.0 { ((self.units - 0.5) * (self.t_squared / self.units).ln_1p()).sqrt() } else { 0.0 }
    }

    /// The James–Stein factor `1 − (t₀ / t)²`, or 0 if that is negative. t₀ is the t of the given `significance`.
    pub fn shrinkage(&self, significance: f64) -> f64 {
        let freedom = self.units - 1.0;
        let threshold = freedom * (significance * significance / (freedom - 0.5)).exp_m1();
        if freedom > 0.5 { (1.0 - threshold / self.t_squared).max(0.0) } else { 0.0 }
    }
}

/// The share, from 0 to 1, with which to add some held-out values to a model that has these residuals. It is 0 unless
/// their evidence passes the `significance`, and is shrunk near it. Both come scaled by the roots of the rows' weights.
/// Related rows share one of the `groups`, which are numbered without gaps.
///
/// Panics if the lengths differ.
pub fn share_by_evidence(values: &[f64], residuals: &[f64], groups: Option<&[u32]>, significance: f64) -> f64 {
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let [values, residuals] = [values, residuals].map(|own| Vec::from_iter(own.iter().map(|x| (x / largest) as f32)));
    let groups = groups.map(|groups| (groups, groups.iter().max().map_or(0, |&last| last as usize + 1)));
    let evidence =
        Evidence::of_rows(&[HeldOut { values: &values, residuals: &residuals, rows: None }], values.len(), groups);
    (evidence.slope * evidence.shrinkage(significance)).min(1.0)
}

/// About the largest significance that chance gives among so many tests.
pub(crate) fn chance_level(tests: usize) -> f64 {
    (2.0 * (2.0 * tests as f64).ln()).max(0.0).sqrt()
}

/// `sums` gives a unit's `v·r` and `v·v` from its entries of a and b. Leaving the unit out changes the slope by
/// `(v·r − slope · v·v) / (size − v·v)`.
#[inline(always)]
fn jackknife([agreement, size]: [f32; 2], a: &[f32], b: &[f32], sums: impl Fn(f32, f32) -> [f32; 2]) -> Evidence {
    let (slope, per_size) = (agreement / size, size.recip());
    let squares = |a: f32, b: f32| {
        let [agreement, size] = sums(a, b);
        [((agreement - slope * size) * per_size / (1.001 - size * per_size)).powi(2), (size * per_size).powi(2)]
    };
    // Sixteen running sums let the loop vectorise.
    let ((a_runs, a_rest), (b_runs, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let (mut variance, mut concentration) = ([0.0; 16], [0.0; 16]);
    let mut add = |i: usize, [own, share]: [f32; 2]| {
        (variance[i], concentration[i]) = (variance[i] + own, concentration[i] + share)
    };
    for (a, b) in a_runs.iter().zip(b_runs) {
        (0..16).for_each(|i| add(i, squares(a[i], b[i])));
    }
    a_rest.iter().zip(b_rest).for_each(|(&a, &b)| add(0, squares(a, b)));
    let [variance, concentration] = [variance, concentration].map(|sums| f64::from(sums.iter().sum::<f32>()));
    Evidence::new(agreement.into(), size.into(), variance, concentration.recip())
}
