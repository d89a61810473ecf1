//! A ridge function: a cubic spline along one oblique line, `f(u) = s(offset + Σₜ wₜ·uₜ)`.

use crate::simd::vectorised;
use crate::{BLOCK, GridError, Points, ShapeAxis};

/// A direction, and the spline along it. The spline has a knot at each whole number from 0 to its number of cells,
/// and continues as a straight line beyond them.
#[derive(Debug, Clone, PartialEq)]
pub struct Ridge {
    /// The position on the line of the cube's origin.
    pub offset: f64,
    /// One for each axis.
    pub weights: Vec<f64>,
    /// The coefficients of the uniform B-splines: three more than the cells.
    pub profile: Vec<f64>,
}

impl Ridge {
    /// The affine function `offset + Σ wₜ·uₜ`.
    pub fn affine(offset: f64, weights: Vec<f64>) -> Self {
        Self { offset, weights, profile: vec![-1.0, 0.0, 1.0, 2.0] }
    }

    pub(crate) fn check(&self, axes: usize) -> Result<(), GridError> {
        (self.weights.len() == axes && self.profile.len() >= 4).then_some(()).ok_or(GridError::Ridge)
    }

    /// The value and the derivative of a spline. Panics unless it has at least four coefficients.
    #[inline(always)]
    pub fn spline(profile: &[f64], position: f64) -> [f64; 2] {
        let inside = position.max(0.0).min((profile.len() - 3) as f64);
        let cell = (inside as usize).min(profile.len() - 4);
        let (t, c) = (inside - cell as f64, &profile[cell..][..4]);
        // The cell's polynomial, from the derivatives at its first knot.
        let (first, second) = (0.5 * (c[2] - c[0]), c[0] - 2.0 * c[1] + c[2]);
        let third = c[3] - c[0] + 3.0 * (c[1] - c[2]);
        let slope = first + t * (second + 0.5 * t * third);
        let value = c[1] + t * (first + 0.5 * t * second) + (second + t * t * t * third) * (1.0 / 6.0);
        [value + (position - inside) * slope, slope]
    }

    pub(crate) fn value_at(&self, axes: &[ShapeAxis], point: impl Fn(usize) -> f64) -> f64 {
        let terms = axes.iter().zip(&self.weights);
        Self::spline(
            &self.profile,
            terms.fold(self.offset, |sum, (axis, weight)| sum + weight * point(axis.coordinate)),
        )[0]
    }

    /// Adds to `values`, and to `gradients` unless that is empty.
    pub(crate) fn add(
        &self,
        axes: &[ShapeAxis],
        points: Points<f64>,
        factor: f64,
        [values, gradients]: [&mut [f64]; 2],
    ) {
        vectorised(
            #[inline(always)]
            || {
                for block in points.blocks() {
                    let (mut positions, mut slopes) = ([self.offset; BLOCK], [0.0; BLOCK]);
                    for (axis, weight) in axes.iter().zip(&self.weights) {
                        let coordinates = &points.coordinate(axis.coordinate)[block.clone()];
                        positions.iter_mut().zip(coordinates).for_each(|(sum, u)| *sum += weight * u);
                    }
                    for ((out, slope), &position) in values[block.clone()].iter_mut().zip(&mut slopes).zip(&positions) {
                        let value;
                        [value, *slope] = Self::spline(&self.profile, position);
                        *out += factor * value;
                    }
                    for (axis, weight) in axes.iter().zip(&self.weights).take(gradients.len()) {
                        let out = &mut gradients[axis.coordinate * points.len()..][block.clone()];
                        out.iter_mut().zip(&slopes).for_each(|(out, slope)| *out += factor * weight * slope);
                    }
                }
            },
        );
    }
}
