//! The exact ANOVA decomposition of a series, with each input distributed as in training.
//!
//! A term is a product of one factor for each of its inputs. With each factor split into its mean m and the rest d,
//! `∏ (mⱼ + dⱼ)` is a sum of products of some of the dⱼ, and each of those is an ANOVA component.

use std::collections::BTreeMap;

use opticom_grid::{Grid, MultiIndex, NodeValues, Points, Term};
use opticom_model::Model;

use crate::measure::atoms;
use crate::sample::add;

/// The most products that the terms of a series are expanded into.
const MAX_PRODUCTS: usize = 1 << 18;

/// The polynomials of one input in some term.
#[derive(Debug)]
struct Factor {
    input: usize,
    grid: Grid,
    mean: f64,
}

#[derive(Debug)]
pub(crate) struct Products {
    factors: Vec<Factor>,
    /// The coefficient of each product of centred factors. That of none is the mean.
    components: BTreeMap<Vec<usize>, f64>,
}

impl Products {
    /// `None` unless the term is a series that can be expanded.
    pub fn new(model: &Model, term: &Term) -> Option<Self> {
        let NodeValues::Series(series) = term.grid.values() else { return None };
        let terms = series.terms();
        if terms.iter().map(|(index, _)| 1 << index.len()).sum::<usize>() > MAX_PRODUCTS {
            return None;
        }
        let features = Vec::from_iter(term.grid.shape().axes().iter().map(|axis| axis.coordinate));
        let (mut own, mut known) = (Self { factors: Vec::new(), components: BTreeMap::new() }, BTreeMap::new());
        for (index, coefficient) in terms {
            let mut by_input = BTreeMap::<usize, MultiIndex>::new();
            for (axis, degree) in index {
                by_input.entry(model.features[features[usize::from(axis)]].input()).or_default().push((axis, degree));
            }
            let mut expanded = vec![(Vec::new(), term.coefficient * coefficient)];
            for (input, index) in by_input {
                let factor = *known.entry(index).or_insert_with_key(|index| {
                    own.factors.push(Factor::new(model, input, &features, index));
                    own.factors.len() - 1
                });
                let both = |(others, value): (Vec<usize>, f64)| {
                    [([&others[..], &[factor]].concat(), value), (others, value * own.factors[factor].mean)]
                };
                expanded = expanded.into_iter().flat_map(both).collect();
            }
            expanded.into_iter().for_each(|(factors, value)| *own.components.entry(factors).or_default() += value);
        }
        Some(own)
    }

    pub fn mean(&self) -> f64 {
        self.components.get(&Vec::new()).copied().unwrap_or_default()
    }

    /// Shares each component equally among its inputs. Both the coordinates and the shares run column by column.
    pub fn add_shares(&self, coordinates: &[f64], len: usize, shares: &mut [f64]) {
        let centred = |Factor { grid, mean, .. }: &Factor| {
            let mut values = vec![-mean; len];
            grid.add_values(Points::new(coordinates, len), 1.0, &mut values);
            values
        };
        let (centred, mut product) = (Vec::from_iter(self.factors.iter().map(centred)), vec![0.0; len]);
        for (factors, coefficient) in &self.components {
            let Some((&first, others)) = factors.split_first() else { continue };
            product.copy_from_slice(&centred[first]);
            others.iter().for_each(|&other| product.iter_mut().zip(&centred[other]).for_each(|(own, x)| *own *= x));
            for &factor in factors {
                add(&mut shares[self.factors[factor].input * len..], &product, coefficient / factors.len() as f64);
            }
        }
    }
}

impl Factor {
    /// `index` numbers the axes as the series does, which reads these `features`.
    fn new(model: &Model, input: usize, features: &[usize], index: &MultiIndex) -> Self {
        let own = Vec::from_iter(index.iter().map(|&(axis, _)| features[usize::from(axis)]));
        let alone = Vec::from_iter((0..).zip(index.iter().map(|&(_, degree)| degree)));
        let grid = Grid::series(&own, [(alone, 1.0)]).expect("part of a term is a term");
        let at = |x: f64| grid.value_at(|feature| model.features[feature].coordinate(x));
        let mean = atoms(&model.inputs[input]).into_iter().map(|(x, share)| share * at(x)).sum();
        Self { input, grid, mean }
    }
}
