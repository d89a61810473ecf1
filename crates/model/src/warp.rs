//! A continuous, rising map from an input's units to \[0, 1\].

use opticom_grid::simd::{keep_iterations_apart, vectorised};

use crate::InvalidModel;

/// A piecewise linear map, constant beyond its first and last knot.
#[derive(Debug, Clone, PartialEq)]
pub struct Warp {
    knots: Vec<f64>,
    values: Vec<f64>,
    /// Each knot with its value and the slope after it, side by side for the look-up.
    segments: Vec<[f64; 3]>,
}

impl Warp {
    /// The map through the points `(knots[i], values[i])`. The knots must rise strictly.
    pub fn new(knots: Vec<f64>, values: Vec<f64>) -> Result<Self, InvalidModel> {
        let segments = knots.windows(2).zip(values.windows(2));
        let mut slopes: Vec<f64> = segments.map(|(x, u)| (u[1] - u[0]) / (x[1] - x[0])).collect();
        slopes.push(0.0);
        let valid = knots.len() == slopes.len()
            && knots.len() == values.len()
            && knots.is_sorted_by(|a, b| a < b)
            && knots.iter().chain(&values).chain(&slopes).all(|number| number.is_finite());
        let segments =
            knots.iter().zip(&values).zip(slopes).map(|((&knot, &value), slope)| [knot, value, slope]).collect();
        valid.then_some(Self { knots, values, segments }).ok_or(InvalidModel("a warp needs finite, rising knots"))
    }

    /// The map from `low` to 0 and `high` to 1, or to 0 everywhere if they are equal.
    pub fn linear(low: f64, high: f64) -> Result<Self, InvalidModel> {
        if low == high { Self::new(vec![low], vec![0.0]) } else { Self::new(vec![low, high], vec![0.0, 1.0]) }
    }

    /// The same map from `low` to `high`, and constant beyond them.
    #[must_use]
    pub fn restricted(&self, low: f64, high: f64) -> Self {
        let mut knots: Vec<f64> = self.knots.iter().map(|knot| knot.clamp(low, high)).collect();
        knots.dedup();
        if knots == self.knots {
            return self.clone();
        }
        let values = knots.iter().map(|&knot| self.apply(knot)).collect();
        Self::new(knots, values).unwrap_or_else(|_| self.clone())
    }

    /// Where the slope changes, in the input's units.
    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    /// The coordinate at each knot.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The slope between a knot and the next, or 0 after the last. Panics unless it has that knot.
    pub fn slope_after(&self, knot: usize) -> f64 {
        self.segments[knot][2]
    }

    /// The last knot at or below `x`, or the first.
    #[inline]
    fn segment(&self, x: f64) -> usize {
        self.knots[1..].partition_point(|&knot| knot <= x)
    }

    /// The coordinate of `x`. NaN stays NaN.
    #[inline]
    pub fn apply(&self, x: f64) -> f64 {
        let x = x.clamp(self.knots[0], self.knots[self.knots.len() - 1]);
        self.on_segment(self.segment(x), x)
    }

    /// [`Warp::apply`] for many values.
    pub fn apply_all(&self, xs: &[f64], out: &mut [f64]) {
        if let (&[first, last], &[low, high]) = (&self.knots[..], &self.values[..]) {
            let slope = self.segments[0][2];
            // One segment needs no look-up.
            let of_value = |x: f64| if x >= last { high } else { low + slope * (x.clamp(first, last) - first) };
            return vectorised(
                #[inline(always)]
                || out.iter_mut().zip(xs).for_each(|(out, &x)| *out = of_value(x)),
            );
        }
        self.map_segments(
            xs,
            out,
            #[inline(always)]
            |segment, inside, _| self.on_segment(segment, inside),
        );
    }

    /// The derivative at each value: from the right at a knot, from the left at the last one, and zero outside or at NaN.
    pub fn slopes_at(&self, xs: &[f64], out: &mut [f64]) {
        let last = self.knots.len().saturating_sub(2);
        self.map_segments(
            xs,
            out,
            #[inline(always)]
            |segment, inside, x| {
                let slope = self.segments[segment.min(last)][2];
                if inside == x { slope } else { 0.0 }
            },
        );
    }

    /// Calls `map` with each value's segment, the value clamped, and the value. Counting the knots below each value
    /// vectorises, and a search does not.
    #[inline(always)]
    fn map_segments(&self, xs: &[f64], out: &mut [f64], map: impl Fn(usize, f64, f64) -> f64) {
        const RUN: usize = 32;
        let (first, last) = (self.knots[0], self.knots[self.knots.len() - 1]);
        let ((runs, rest), (outs, rest_out)) = (xs.as_chunks::<RUN>(), out[..xs.len()].as_chunks_mut::<RUN>());
        vectorised(
            #[inline(always)]
            || {
                for (run, out) in runs.iter().zip(outs) {
                    let (mut inside, mut segments) = (*run, [0_usize; RUN]);
                    inside.iter_mut().for_each(|x| *x = x.clamp(first, last));
                    for &knot in &self.knots[1..] {
                        for i in 0..RUN {
                            segments[i] += usize::from(knot <= inside[i]);
                        }
                        keep_iterations_apart();
                    }
                    for i in 0..RUN {
                        out[i] = map(segments[i], inside[i], run[i]);
                        keep_iterations_apart();
                    }
                }
            },
        );
        for (out, &x) in rest_out.iter_mut().zip(rest) {
            let inside = x.clamp(first, last);
            *out = map(self.segment(inside), inside, x);
        }
    }

    #[inline(always)]
    fn on_segment(&self, segment: usize, x: f64) -> f64 {
        let [knot, value, slope] = self.segments[segment.min(self.segments.len() - 1)];
        value + slope * (x - knot)
    }
}
