//! Rows whose inputs are changed one or two at a time. Only the grids that read a changed input are evaluated again.

use std::collections::BTreeSet;

use opticom_grid::Points;
use opticom_model::Feature;

use crate::part::{Part, Player};

/// Where new values come from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Donor<'a> {
    /// The coordinates of as many other rows, feature by feature.
    Rows(&'a [f64]),
    /// The coordinates of one row, for every row.
    Row(&'a [f64]),
    /// Inputs, each with its value for every row. The cycles of a time stay as they are, unless it is missing.
    Values(&'a [(usize, f64)]),
    /// One feature, with its coordinate for every row.
    Coordinate(usize, f64),
}

#[derive(Clone)]
pub(crate) struct Sample<'a> {
    part: &'a Part<'a>,
    len: usize,
    coordinates: Vec<f64>,
    /// Each term's value for each row.
    terms: Vec<f64>,
    /// The sum of the terms for each row.
    pub sums: Vec<f64>,
}

impl<'a> Sample<'a> {
    pub fn new(part: &'a Part<'a>, len: usize, donor: Donor) -> Self {
        let coordinates = vec![0.0; part.model.features.len() * len];
        let mut sample =
            Self { part, len, coordinates, terms: vec![0.0; part.terms.len() * len], sums: vec![0.0; len] };
        sample.set(&part.players.iter().flat_map(|player| player.features.iter().copied()).collect(), donor);
        sample.update(0..part.terms.len());
        sample
    }

    /// Takes one input from `donor`, and returns the change of each row's sum.
    pub fn replace(&mut self, player: &Player, donor: Donor) -> Vec<f64> {
        self.set(&player.features, donor);
        self.update(player.terms.iter().copied())
    }

    /// The predictions if the players' inputs came from `donor`. The sample stays as it is.
    pub fn predictions_with(&mut self, players: &[&Player], donor: Donor) -> Vec<f64> {
        let len = self.len;
        let features: BTreeSet<_> = players.iter().flat_map(|player| player.features.iter().copied()).collect();
        let terms: BTreeSet<_> = players.iter().flat_map(|player| player.terms.iter().copied()).collect();
        let saved: Vec<_> = features.iter().map(|feature| self.coordinates[feature * len..][..len].to_vec()).collect();
        self.set(&features, donor);
        let (mut sums, mut values) = (self.sums.clone(), vec![0.0; len]);
        for term in terms {
            self.evaluate(term, &mut values, &mut sums);
        }
        for (feature, saved) in features.iter().zip(saved) {
            self.coordinates[feature * len..][..len].copy_from_slice(&saved);
        }
        sums.iter_mut().for_each(|sum| *sum = self.part.model.output.apply(*sum));
        sums
    }

    fn set(&mut self, features: &BTreeSet<usize>, donor: Donor) {
        let len = self.len;
        for &position in features {
            let (feature, out) = (&self.part.model.features[position], &mut self.coordinates[position * len..][..len]);
            match donor {
                Donor::Rows(rows) => out.copy_from_slice(&rows[position * len..][..len]),
                Donor::Row(row) => out.fill(row[position]),
                Donor::Values(values) => {
                    let given =
                        values.iter().find(|given| given.0 == feature.input()).map_or(f64::NAN, |given| given.1);
                    if given.is_nan() || !matches!(feature, Feature::Cycle { .. }) {
                        out.fill(feature.coordinate(given));
                    }
                }
                Donor::Coordinate(own, coordinate) if own == position => out.fill(coordinate),
                Donor::Coordinate(..) => {}
            }
        }
    }

    fn update(&mut self, terms: impl Iterator<Item = usize>) -> Vec<f64> {
        let (mut changes, mut values) = (vec![0.0; self.len], vec![0.0; self.len]);
        for term in terms {
            self.evaluate(term, &mut values, &mut changes);
            self.terms[term * self.len..][..self.len].copy_from_slice(&values);
        }
        add(&mut self.sums, &changes, 1.0);
        changes
    }

    /// Writes a term's present values, and adds to `changes` how far they are from its stored ones.
    fn evaluate(&self, position: usize, values: &mut [f64], changes: &mut [f64]) {
        let term = self.part.terms[position];
        values.fill(0.0);
        term.grid.add_values(Points::new(&self.coordinates, self.len), term.coefficient, values);
        for ((change, new), old) in changes.iter_mut().zip(&*values).zip(&self.terms[position * self.len..]) {
            *change += new - old;
        }
    }
}

/// `sums += factor · values`.
pub(crate) fn add(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
