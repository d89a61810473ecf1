//! The first stage: which rows the search sees, how much each counts, and which must share a fold.

mod classes;
mod codes;
mod curve;
mod cycles;
mod replicates;
pub(crate) mod sparse;
mod steps;
pub(crate) mod variables;
mod views;
pub(crate) mod weights;

use opticom_adapt::folds;
use opticom_adapt::refine::Class;
use opticom_model::Input;
use serde::{Deserialize, Serialize};

pub(crate) use self::classes::Classes;
pub(crate) use self::codes::Codes;
use self::replicates::Lattice;
pub(crate) use self::views::{Views, fenced, points, varies};
use crate::goal::Goal;
use crate::relation::{self, Relation};
use crate::rows::{Population, Sample};
use crate::{Dataset, DatasetParts, Options};

/// How every stage treats a row, on whichever machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RowRules {
    /// Targets that mean "missing".
    pub codes: Vec<f64>,
    /// Larger weights count as this one.
    pub heaviest: f64,
    /// Set if there are more rows than the sample has.
    pub classes: Option<Classes>,
    /// Set if those rows have replicates. Its cells are then their groups.
    pub lattice: Option<Lattice>,
}

impl RowRules {
    /// The weight with which a row counts.
    #[inline]
    pub fn weight(&self, target: f64, weight: f64) -> f64 {
        if target.is_nan() || self.codes.contains(&target) { 0.0 } else { weight.min(self.heaviest) }
    }

    /// The sample's rows that have a target, and are audit rows or else are to be searched.
    pub fn rows(&self, sample: &Sample, audit: bool) -> Vec<usize> {
        let sampled = self.classes.as_ref().zip(sample.population.as_ref());
        let sampled = sampled.map(|(classes, all)| (classes, all, self.groups(sample, all)));
        let is_wanted = |row: usize| match &sampled {
            None => !audit,
            Some((classes, all, groups)) => match classes.of(all.numbers[row], groups[row]) {
                Class::Audit => audit,
                Class::Searched => !audit,
                Class::Fold { .. } => !audit && classes.are_related(),
            },
        };
        (0..sample.data.rows())
            .filter(|&row| !self.codes.contains(&sample.data.target[row]) && is_wanted(row))
            .collect()
    }

    fn groups(&self, sample: &Sample, all: &Population) -> Vec<u32> {
        let Some(lattice) = &self.lattice else { return all.groups.clone() };
        let rows = all.coded(&sample.data);
        (0..rows.len()).map(|row| lattice.cell(|input| rows.get(row, input))).collect()
    }

    /// The units of some of the sample's rows, if it is part of a table of related rows.
    pub fn units(&self, sample: &Sample, rows: &[usize]) -> Option<Vec<u32>> {
        let (classes, all) = self.classes.as_ref().filter(|own| own.are_related()).zip(sample.population.as_ref())?;
        let groups = self.groups(sample, all);
        Some(rows.iter().map(|&row| classes.unit(all.numbers[row], groups[row]).0 as u32).collect())
    }

    /// A copy of some rows, with truncated weights.
    pub fn select(&self, data: &Dataset, rows: &[usize]) -> DatasetParts<'static> {
        let mut parts = data.select(rows).into_parts();
        parts.weights.iter_mut().flatten().for_each(|weight| *weight = weight.min(self.heaviest));
        parts
    }
}

/// The rows of a search.
pub(crate) struct Prepared {
    /// Its groups are the rows that share a fold, for whatever reason.
    pub data: Dataset<'static>,
    pub inputs: Vec<Input>,
    pub codes: Codes,
    pub rules: RowRules,
    pub relation: Relation,
    pub notes: Vec<String>,
}

impl Prepared {
    pub fn new(sample: &Sample, goal: &Goal, options: &Options) -> Self {
        let (data, tuning) = (&*sample.data, &options.tuning);
        let codes = Codes::new(&data.target, &sample.extremes, goal.missing_targets(options));
        let (relation, mut notes) = Relation::of(data, options);
        // A long exposure holds that much more evidence, and the total needs all of it.
        let limit = |weights| {
            if goal.has_exposure { f64::MAX } else { weights::limit(weights, sample.rows(), tuning.heavy_rows) }
        };
        let heaviest = data.weights().map_or(1.0, limit);
        notes.extend(data.weights().and_then(|own| weights::note(own, heaviest)));
        // A few dense columns cannot tell which sparse rows are near each other.
        let may_replicate =
            relation == Relation::Independent && !options.independent && !data.inputs.has_sparse_columns();
        let lattice = sample.population.as_ref().filter(|_| may_replicate);
        let lattice = lattice.and_then(|all| Lattice::of(&data.inputs, &all.coded(data), tuning));
        let classes = sample.population.as_ref().map(|all| Classes::new(all, relation, lattice.is_some(), options));
        let rules = RowRules { codes: codes.values(), heaviest, classes, lattice };

        let rows = rules.rows(sample, false);
        let mut parts = if relation == Relation::Independent {
            let (rows, copies) = replicates::distinct(data, rows, options);
            let mut parts = rules.select(data, &rows);
            if copies.iter().any(|&count| count != copies[0]) {
                let weights = parts.weights.get_or_insert_with(|| vec![1.0; rows.len()]);
                weights.iter_mut().zip(copies).for_each(|(weight, count)| *weight *= count as f64);
            }
            parts
        } else {
            rules.select(data, &rows)
        };
        let count = parts.target.len() as u64;
        parts.groups = match relation {
            Relation::Independent if !may_replicate => None,
            Relation::Independent => replicates::settings(&parts.inputs, tuning).map(|(settings, count)| {
                notes.push(format!("the rows replicate {count} settings, so the fit was validated on new settings"));
                settings
            }),
            Relation::Groups => parts.groups.map(|groups| folds::renumber(groups.into_iter()).0),
            _ => Some((0..count).map(|row| relation::run(row, count, tuning.runs) as u32).collect()),
        };
        notes.extend(codes.notes());
        let data = Dataset::from_checked(parts);
        let mut inputs = sample.describe(&data);
        sparse::share_range(&mut inputs, &data.inputs);
        Self { inputs, data, codes, rules, relation, notes }
    }
}
