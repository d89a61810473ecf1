//! The one-step function, `yₖ = aₖ·x + Σᵣ Σₛ cₖᵣₛ·σₛ(wᵣ·x)`, in terms of the regressors x themselves.

use std::ops::Range;

use opticom_grid::simd::{keep_iterations_apart, vectorised};
use opticom_grid::{Grid, Ridge, Term};

use crate::Record;
use crate::record::Errors;
use crate::shapes::{CENTRE, PROFILES, SHAPES, shapes};

/// The ridges that share a vector.
pub(crate) const LANES: usize = 4;
pub(crate) type Lanes = [f64; LANES];

#[inline(always)]
pub(crate) fn add(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// Affine functions of the regressors, one in each lane.
#[derive(Debug, Clone)]
pub(crate) struct Affine {
    pub offsets: Lanes,
    pub weights: Vec<Lanes>,
}

impl Affine {
    /// Each function is its offset and its weights.
    pub fn pack(functions: &[(f64, Vec<f64>)]) -> Vec<Self> {
        let pack = |own: &[(f64, Vec<f64>)]| {
            let weights = |j: usize| std::array::from_fn(|i| own.get(i).map_or(0.0, |function| function.1[j]));
            let offsets = std::array::from_fn(|i| own.get(i).map_or(0.0, |function| function.0));
            Self { offsets, weights: (0..own[0].1.len()).map(weights).collect() }
        };
        functions.chunks(LANES).map(pack).collect()
    }

    #[inline(always)]
    pub fn at(&self, regressors: &[f64]) -> Lanes {
        let mut sums = self.offsets;
        for (weights, x) in self.weights.iter().zip(regressors) {
            (0..LANES).for_each(|i| sums[i] += weights[i] * x);
            keep_iterations_apart();
        }
        sums
    }

    fn ridge(&self, lane: usize, shift: f64, profile: Option<Vec<f64>>) -> Term {
        let weights = self.weights.iter().map(|own| own[lane]).enumerate().filter(|own| own.1 != 0.0);
        let (read, weights): (Vec<usize>, _) = weights.unzip();
        let line = Ridge::affine(self.offsets[lane] + shift, weights);
        let ridge = Ridge { profile: profile.unwrap_or(line.profile), ..line };
        Term { coefficient: 1.0, grid: Grid::ridge(&read, ridge).expect("it has a weight for each axis") }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct System {
    /// The outputs' linear parts.
    pub linear: Vec<Affine>,
    /// The ridges' positions, and for each output their coefficients of each shape.
    pub ridges: Vec<(Affine, Vec<[Lanes; SHAPES]>)>,
}

impl System {
    /// The mean of several systems.
    pub fn mean<'a>(systems: impl ExactSizeIterator<Item = &'a Self>) -> Self {
        let (share, mut mean) = (1.0 / systems.len() as f64, Self { linear: Vec::new(), ridges: Vec::new() });
        for Self { linear, ridges } in systems {
            let zero = Affine { offsets: [0.0; LANES], weights: vec![[0.0; LANES]; linear[0].weights.len()] };
            mean.linear.resize(linear.len(), zero);
            for (sum, own) in mean.linear.iter_mut().zip(linear) {
                add(&mut sum.offsets, share, &own.offsets);
                add(sum.weights.as_flattened_mut(), share, own.weights.as_flattened());
            }
            for (positions, coefficients) in ridges {
                let scaled = coefficients.iter().map(|own| own.map(|lanes| lanes.map(|c| share * c)));
                mean.ridges.push((positions.clone(), scaled.collect()));
            }
        }
        mean
    }

    #[inline(always)]
    pub fn step(&self, regressors: &[f64], outputs: &mut [f64]) {
        for (outputs, linear) in outputs.chunks_mut(LANES).zip(&self.linear) {
            match (outputs, linear.at(regressors)) {
                ([only], values) => *only = values[0],
                (outputs, values) => outputs.copy_from_slice(&values[..outputs.len()]),
            }
        }
        for (positions, coefficients) in &self.ridges {
            let [[odd, even], _] = shapes_in_lanes(positions.at(regressors));
            for (output, [of_odd, of_even]) in outputs.iter_mut().zip(coefficients) {
                let term = |i: usize| of_odd[i] * odd[i] + of_even[i] * even[i];
                *output += (term(0) + term(2)) + (term(1) + term(3));
            }
        }
    }

    /// Each output's mean squared error over runs of at most `horizon` rows.
    pub fn squares(&self, record: &Record, stretches: &[Range<usize>], horizon: usize) -> Vec<f64> {
        vectorised(
            #[inline(always)]
            || {
                record.run(
                    stretches,
                    horizon,
                    #[inline(always)]
                    |step, outputs| self.step(step.regressors, outputs),
                )
            },
        )
    }

    /// Row by row, the outputs of a free run along the whole record.
    pub fn trajectory(&self, record: &Record) -> Vec<f64> {
        let mut all = Vec::new();
        record.run(record.runs(), usize::MAX, |step, outputs| {
            self.step(step.regressors, outputs);
            all.extend(outputs.iter().zip(&record.bounds).map(|(output, [low, high])| output.max(*low).min(*high)));
        });
        all
    }

    pub fn errors(&self, record: &Record, stretches: &[Range<usize>]) -> Errors {
        Errors { free_run: self.squares(record, stretches, usize::MAX), one_step: self.squares(record, stretches, 1) }
    }

    /// One output's function. Its coordinates are the regressors.
    pub fn terms(&self, output: usize) -> Vec<Term> {
        let mut terms = vec![self.linear[output / LANES].ridge(output % LANES, 0.0, None)];
        for (positions, coefficients) in &self.ridges {
            for lane in (0..LANES).filter(|&lane| coefficients[output].iter().any(|own| own[lane] != 0.0)) {
                let mut profile = vec![0.0; PROFILES[0].len()];
                coefficients[output].iter().zip(&PROFILES).for_each(|(own, shape)| add(&mut profile, own[lane], shape));
                terms.push(positions.ridge(lane, CENTRE, Some(profile)));
            }
        }
        terms
    }
}

/// The values of the shapes, and their derivatives.
#[inline(always)]
pub(crate) fn shapes_in_lanes(positions: Lanes) -> [[Lanes; SHAPES]; 2] {
    let mut all = [[[0.0; LANES]; SHAPES]; 2];
    for (i, position) in positions.into_iter().enumerate() {
        [[all[0][0][i], all[0][1][i]], [all[1][0][i], all[1][1][i]]] = shapes(position);
    }
    all
}
