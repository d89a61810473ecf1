//! The terms of a polynomial in standardised coordinates.

use std::collections::BTreeMap;

use opticom_grid::simd::vectorised;
use opticom_grid::{Axis, Points, Shape};

use crate::merge;

/// The rows whose monomials are in cache at once. A power of two would put them all into a few of its sets.
pub(super) const BLOCK_ROWS: usize = 104;

/// A coordinate, or the indicator of one of its labels, centred and scaled.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Variable {
    pub coordinate: usize,
    /// The label, and the number of all labels.
    label: Option<(u32, u32)>,
    mean: f64,
    scale: f64,
}

impl Variable {
    /// The variables of a coordinate: one for a line, and one for each label.
    pub fn of(coordinate: usize, axis: Axis, points: Points<f32>) -> Vec<Self> {
        let labels: Vec<_> = match axis {
            Axis::Labels { count } => (0..count).map(|label| Some((label, count))).collect(),
            Axis::Line { .. } => vec![None],
        };
        let standardised = |label| {
            let raw = Self { coordinate, label, mean: 0.0, scale: 1.0 };
            let values = || points.coordinate(coordinate).iter().map(|&x| raw.at(x));
            let mean = values().sum::<f64>() / points.len() as f64;
            let variance = values().map(|x| (x - mean).powi(2)).sum::<f64>() / points.len() as f64;
            Self { mean, scale: (variance + 1e-12).sqrt().recip(), ..raw }
        };
        labels.into_iter().map(standardised).collect()
    }

    /// The factors of a rule's indicator, which has a mean square of about 1.
    pub fn of_rule(rule: &[(usize, bool)], points: Points<f32>) -> Vec<Self> {
        let factor = |&(coordinate, above): &(usize, bool)| Self {
            coordinate,
            label: None,
            mean: f64::from(!above),
            scale: if above { 1.0 } else { -1.0 },
        };
        let mut factors = Vec::from_iter(rule.iter().map(factor));
        let at = |row: usize| factors.iter().map(|own| own.at(points.coordinate(own.coordinate)[row])).product::<f64>();
        factors[0].scale *= (points.len() as f64 / (1.0 + (0..points.len()).map(at).sum::<f64>())).sqrt();
        factors
    }

    #[inline(always)]
    pub fn at(&self, x: f32) -> f64 {
        (f64::from(self.label.map_or(x, |(label, _)| f32::from(x == label as f32))) - self.mean) * self.scale
    }

    /// [`Variable::at`] for many values, in single precision.
    #[inline(always)]
    pub fn column(&self, xs: &[f32], out: &mut [f32]) {
        let (mean, scale, pairs) = (self.mean as f32, self.scale as f32, out.iter_mut().zip(xs));
        match self.label {
            None => pairs.for_each(|(out, x)| *out = (x - mean) * scale),
            Some((label, _)) => pairs.for_each(|(out, &x)| *out = (f32::from(x == label as f32) - mean) * scale),
        }
    }

    /// The coarsest axis that holds it. Node i of that axis lies at the coordinate i.
    fn axis(&self) -> Axis {
        self.label.map_or(Axis::line(0), |(_, count)| Axis::Labels { count })
    }
}

/// The constant, then the variables, then some of their products in pairs, then any other products.
#[derive(Default)]
pub(crate) struct Monomials {
    pub variables: Vec<Variable>,
    pub pairs: Vec<[usize; 2]>,
    pub products: Vec<Vec<Variable>>,
}

impl Monomials {
    pub fn len(&self) -> usize {
        1 + self.variables.len() + self.pairs.len() + self.products.len()
    }

    /// Each monomial's values at up to a block of rows. The rest of the block holds finite numbers.
    pub fn fill(
        &self,
        values: &mut Vec<[f64; BLOCK_ROWS]>,
        points: Points<f32>,
        rows: impl Iterator<Item = usize> + Clone,
    ) {
        values.resize(self.len(), [1.0; BLOCK_ROWS]);
        let (singles, products) = values[1..].split_at_mut(self.variables.len());
        vectorised(
            #[inline(always)]
            || {
                let mut xs = [0.0; BLOCK_ROWS];
                for (variable, values) in self.variables.iter().zip(&mut *singles) {
                    let all = points.coordinate(variable.coordinate);
                    xs.iter_mut().zip(rows.clone()).for_each(|(x, row)| *x = all[row]);
                    values.iter_mut().zip(xs).for_each(|(value, x)| *value = variable.at(x));
                }
                for (factors, values) in self.products.iter().zip(&mut products[self.pairs.len()..]) {
                    *values = [1.0; BLOCK_ROWS];
                    for factor in factors {
                        let all = points.coordinate(factor.coordinate);
                        values.iter_mut().zip(rows.clone()).for_each(|(value, row)| *value *= factor.at(all[row]));
                    }
                }
                for (&[a, b], values) in self.pairs.iter().zip(products) {
                    (0..BLOCK_ROWS).for_each(|row| values[row] = singles[a][row] * singles[b][row]);
                }
            },
        );
    }

    /// `Σ coefficient · monomial`, as grids of level 0. A square reads its coordinate twice.
    pub fn grids(&self, coefficients: impl Iterator<Item = f64>) -> BTreeMap<Shape, Vec<f64>> {
        let singles = self.variables.iter().map(|&variable| vec![variable]);
        let pairs = self.pairs.iter().map(|pair| pair.iter().map(|&i| self.variables[i]).collect());
        let mut grids = BTreeMap::new();
        for (factors, coefficient) in
            [Vec::new()].into_iter().chain(singles).chain(pairs).chain(self.products.clone()).zip(coefficients)
        {
            let shape = Shape::new(factors.iter().map(|factor: &Variable| (factor.coordinate, factor.axis())));
            let times = |values: Vec<f64>, factor: &Variable| {
                let along = |value: f64| (0..factor.axis().nodes()).map(move |node| value * factor.at(node as f32));
                values.into_iter().flat_map(along).collect()
            };
            let values = factors.iter().fold(vec![1.0], times);
            merge::add(&mut grids, shape.expect("only lines are multiplied"), values, coefficient);
        }
        grids
    }
}
