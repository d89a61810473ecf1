//! The parameters of a system on whitened regressors z, and the derivatives of a run by them.

use std::ops::Range;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};
use opticom_grid::simd::{dot, keep_iterations_apart, vectorised};

use crate::Record;
use crate::record::Step;
use crate::shapes::SHAPES;
use crate::structure::Structure;
use crate::system::{Affine, LANES, Lanes, System, add, shapes_in_lanes};
use crate::whitening::Whitening;

/// What the parameters of a system mean. Each output has its linear weights and their constant. The ridges follow, in
/// vectors: their weights and their constants, and then each output's coefficients of the shapes.
#[derive(Clone)]
pub(crate) struct Form<'a> {
    pub record: &'a Record,
    pub means: &'a [f64],
    pub structure: Structure,
    pub whitening: Whitening,
    /// The unit of each output's parameters.
    pub amplitudes: Vec<f64>,
}

impl Form<'_> {
    /// The number of parameters, with those of the lanes that no ridge has.
    pub fn len(&self) -> usize {
        self.of_ridges(self.structure.ridges.div_ceil(LANES))[0].start * LANES
    }

    /// Where an output's linear part lies.
    #[inline(always)]
    pub fn of_output(&self, output: usize) -> Range<usize> {
        let (len, start) = (self.structure.width() + 1, output * (self.structure.width() + 1).next_multiple_of(LANES));
        start..start + len
    }

    /// Where the positions of one vector of ridges lie, and their coefficients, counted in vectors.
    #[inline(always)]
    pub fn of_ridges(&self, vector: usize) -> [Range<usize>; 2] {
        let (positions, coefficients) = (self.structure.read().len() + 1, SHAPES * self.amplitudes.len());
        let start = self.of_output(self.amplitudes.len()).start / LANES + vector * (positions + coefficients);
        [start..start + positions, start + positions..start + positions + coefficients]
    }

    /// The offset and the weights on the regressors of `unit · (own·z + constant)`, for some of the combinations.
    fn affine(&self, mut own: impl Iterator<Item = f64>, combinations: Range<usize>, unit: f64) -> (f64, Vec<f64>) {
        let mut weights = vec![0.0; self.means.len()];
        self.whitening.weights[combinations].iter().zip(&mut own).for_each(|(z, a)| add(&mut weights, unit * a, z));
        (unit * own.sum::<f64>() - dot(&weights, self.means), weights)
    }

    /// The factors that give widened shapes their old curvature.
    #[inline(always)]
    fn units(&self) -> [f64; SHAPES] {
        [self.structure.widening().powi(3), self.structure.widening().powi(2)]
    }

    pub fn system(&self, parameters: &[f64]) -> System {
        let linear = |(output, &unit): (usize, &f64)| {
            self.affine(parameters[self.of_output(output)].iter().copied(), 0..self.structure.width(), unit)
        };
        let mut linear = Vec::from_iter(self.amplitudes.iter().enumerate().map(linear));
        self.structure.increments.iter().for_each(|&last| linear[self.record.lags[last].signal].1[last] += 1.0);
        let (narrowing, units) = (self.structure.widening().recip(), self.units());
        let mut ridges = |vector: usize| {
            let [positions, coefficients] = self.of_ridges(vector).map(|own| &parameters.as_chunks::<LANES>().0[own]);
            let position = |i: usize| self.affine(positions.iter().map(|own| own[i]), self.structure.read(), narrowing);
            let coefficients = coefficients.as_chunks::<SHAPES>().0.iter().zip(&self.amplitudes);
            let scaled = |(own, unit): (&[Lanes; SHAPES], &f64)| [0, 1].map(|s| own[s].map(|c| unit * units[s] * c));
            let (positions, coefficients) =
                (Vec::from_iter((0..LANES).map(position)), Vec::from_iter(coefficients.map(scaled)));
            for (linear, [odd, _]) in linear.iter_mut().zip(&coefficients).filter(|_| self.structure.is_cubic) {
                for ((offset, weights), c) in positions.iter().zip(odd) {
                    linear.0 -= c * offset;
                    add(&mut linear.1, -c, weights);
                }
            }
            (Affine::pack(&positions).swap_remove(0), coefficients)
        };
        let ridges = (0..self.structure.ridges.div_ceil(LANES)).map(&mut ridges).collect();
        System { linear: Affine::pack(&linear), ridges }
    }

    /// The lower half of the weighted mean of `[J r]ᵀ[J r]`, for the residuals r of a run, each over its output's `sizes`,
    /// and the outputs' derivatives J by the parameters. A row of J is the step's own derivative, plus the earlier rows
    /// times its derivative by their outputs. Takes `O(rows · parameters²)` time.
    pub fn normal_equations(
        &self,
        system: &System,
        stretches: &[Range<usize>],
        horizon: usize,
        sizes: &[f64],
    ) -> Mat<f64> {
        const BLOCK: usize = 240;
        let (record, count, len) = (self.record, sizes.len(), self.len());
        let feedback = Vec::from_iter(self.structure.regressors[0].iter().map(|&at| (at, record.lags[at])));
        let kept = (feedback.iter().map(|(_, lag)| lag.steps).max().unwrap_or(0) + 1).next_power_of_two();
        let place = |age: usize, output: usize| ((age & (kept - 1)) * count + output) * len;
        let (mut history, mut own) = (vec![0.0; kept * count * len], vec![0.0; len]);
        let (mut gram, mut block) = (Mat::zeros(len + 1, len + 1), vec![0.0; (BLOCK + count) * (len + 1)]);
        let (mut total, mut filled, mut tangent) = (0.0, 0, Tangent::new(self));
        let mut flush = |block: &[f64], filled: usize| {
            let rows = MatRef::from_column_major_slice(&block[..filled * (len + 1)], len + 1, filled);
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            matmul(&mut gram, lower, Accum::Add, rows, full, rows.transpose(), full, 1.0, Par::Seq);
        };
        let step = std::convert::identity(
            #[inline(always)]
            |Step { row, age, regressors }: Step, outputs: &mut [f64]| {
                system.step(regressors, outputs);
                tangent.move_to(system, regressors);
                total += record.weight(row);
                for (k, (&output, [low, high])) in outputs.iter().zip(&record.bounds).enumerate() {
                    own.fill(0.0);
                    if (low..=high).contains(&&output) {
                        tangent.by_parameters(self, system, k, &mut own);
                        for &(at, lag) in feedback.iter().filter(|(_, lag)| lag.steps <= age) {
                            let earlier = &history[place(age - lag.steps, lag.signal)..];
                            add_vectors(&mut own, tangent.by_regressor(system, k, at), earlier);
                        }
                    }
                    history[place(age, k)..][..len].copy_from_slice(&own);
                    let (scale, out) = (record.weight(row).sqrt() / sizes[k], &mut block[filled * (len + 1)..][..=len]);
                    out.iter_mut().zip(&own).for_each(|(out, derivative)| *out = scale * derivative);
                    out[len] = scale * (record.outputs(row)[k] - output.max(*low).min(*high));
                    filled += 1;
                }
                if filled >= BLOCK {
                    flush(&block, std::mem::take(&mut filled));
                }
            },
        );
        vectorised(
            #[inline(always)]
            || record.run(stretches, horizon, step),
        );
        flush(&block, filled);
        gram * faer::Scale(1.0 / total)
    }
}

#[inline(always)]
fn add_vectors(sums: &mut [f64], factor: f64, terms: &[f64]) {
    for (sums, terms) in sums.as_chunks_mut::<LANES>().0.iter_mut().zip(terms.as_chunks::<LANES>().0) {
        *sums = std::array::from_fn(|i| sums[i] + factor * terms[i]);
        keep_iterations_apart();
    }
}

/// The derivatives of one step.
struct Tangent {
    /// They give z, and then a 1.
    combinations: Vec<Affine>,
    z: Vec<Lanes>,
    /// For each vector of ridges, the values and the derivatives of the shapes, and the positions.
    shapes: Vec<([[Lanes; SHAPES]; 2], Lanes)>,
    /// The same for the derivative by the position of the output that was last asked for.
    slopes: Vec<Lanes>,
}

impl Tangent {
    fn new(form: &Form) -> Self {
        let centred = form.whitening.weights.iter().map(|own| (-dot(own, form.means), own.clone()));
        let combinations = Affine::pack(&Vec::from_iter(centred.chain([(1.0, vec![0.0; form.means.len()])])));
        let vectors = form.structure.ridges.div_ceil(LANES);
        Self {
            z: vec![[0.0; LANES]; combinations.len()],
            combinations,
            shapes: vec![Default::default(); vectors],
            slopes: vec![[0.0; LANES]; vectors],
        }
    }

    #[inline(always)]
    fn move_to(&mut self, system: &System, regressors: &[f64]) {
        for (z, combinations) in self.z.iter_mut().zip(&self.combinations) {
            *z = combinations.at(regressors);
        }
        for ((shapes, at), (positions, _)) in self.shapes.iter_mut().zip(&system.ridges) {
            (*shapes, *at) = (shapes_in_lanes(positions.at(regressors)), positions.at(regressors));
        }
    }

    /// Writes the derivatives that are not zero. Lanes without a ridge have none, and so stay unused.
    #[inline(always)]
    fn by_parameters(&mut self, form: &Form, system: &System, output: usize, out: &mut [f64]) {
        let (unit, z) = (form.amplitudes[output], self.z.as_flattened());
        add_vectors(&mut out[form.of_output(output).start..], unit, z);
        let out = out.as_chunks_mut::<LANES>().0;
        let (tilt, narrowing) = (f64::from(form.structure.is_cubic), form.structure.widening().recip());
        for (vector, (([values, derivatives], at), slopes)) in self.shapes.iter().zip(&mut self.slopes).enumerate() {
            let ([positions, coefficients], [odd, even]) = (form.of_ridges(vector), &system.ridges[vector].1[output]);
            *slopes = std::array::from_fn(|i| odd[i] * derivatives[0][i] + even[i] * derivatives[1][i]);
            let slopes: Lanes = std::array::from_fn(|i| (slopes[i] - tilt * odd[i]) * narrowing);
            let values = [std::array::from_fn(|i| values[0][i] - tilt * at[i]), values[1]];
            out[positions.end - 1] = slopes;
            for (out, z) in out[positions].iter_mut().zip(&z[form.structure.read()]) {
                *out = std::array::from_fn(|i| slopes[i] * z);
                keep_iterations_apart();
            }
            let used = form.structure.ridges - LANES * vector;
            for ((out, values), own) in
                out[coefficients.start + SHAPES * output..].iter_mut().zip(values).zip(form.units())
            {
                *out = std::array::from_fn(|i| if i < used { unit * own * values[i] } else { 0.0 });
            }
        }
    }

    #[inline(always)]
    fn by_regressor(&self, system: &System, output: usize, position: usize) -> f64 {
        let mut sum = system.linear[output / LANES].weights[position][output % LANES];
        for ((positions, _), slopes) in system.ridges.iter().zip(&self.slopes) {
            let term = |i: usize| slopes[i] * positions.weights[position][i];
            sum += (term(0) + term(2)) + (term(1) + term(3));
        }
        sum
    }
}
