//! The rows that the search sees, and which of them must share a fold.

use std::borrow::Cow;
use std::cmp::Ordering;

use opticom_model::{Table, Values};
use rayon::prelude::*;

use crate::Dataset;

/// Ordered rows are cut into this many runs. Each fold then has eight, from different stretches of the table.
const RUNS: usize = 64;

pub(super) struct Sample<'a> {
    pub data: Cow<'a, Dataset<'a>>,
    /// Rows with the same number stay in one fold.
    pub groups: Option<Vec<u32>>,
}

impl<'a> Sample<'a> {
    /// All rows but those in the sorted list `left_out`.
    ///
    /// Independent rows are sorted, so that their order in the file changes nothing, and repeats become one row with
    /// their total weight, so that no row is validated by its own copy.
    pub fn new(data: &'a Dataset<'a>, left_out: &[usize], ordered: bool) -> Self {
        let mut rows: Vec<usize> = (0..data.rows()).filter(|row| left_out.binary_search(row).is_err()).collect();
        if ordered || data.groups.is_some() {
            let data = if left_out.is_empty() { Cow::Borrowed(data) } else { Cow::Owned(data.select(&rows)) };
            let runs = || (0..rows.len()).map(|row| (row * RUNS.min(rows.len()) / rows.len()) as u32).collect();
            return Self { groups: Some(data.groups.as_deref().map_or_else(runs, renumbered)), data };
        }
        let compare = |&a: &usize, &b: &usize| {
            data.target[a].total_cmp(&data.target[b]).then_with(|| compare_inputs(&data.inputs, a, b))
        };
        rows.par_sort_by(compare);
        let copies: Vec<&[usize]> = rows.chunk_by(|a, b| compare(a, b).is_eq()).collect();
        if copies.len() == rows.len() || !are_repeats(&data.inputs, &copies) {
            return Self { data: Cow::Owned(data.select(&rows)), groups: None };
        }
        let weight = |&row: &usize| data.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let mut distinct = data.select(&Vec::from_iter(copies.iter().map(|copies| copies[0]))).into_parts();
        distinct.weights = Some(copies.iter().map(|copies| copies.iter().map(weight).sum()).collect());
        Self { data: Cow::Owned(Dataset::from_checked(distinct)), groups: None }
    }
}

/// Numbers the groups from 0 without gaps, which a selection of rows may have left.
fn renumbered(groups: &[u32]) -> Vec<u32> {
    let mut present = groups.to_vec();
    present.par_sort_unstable();
    present.dedup();
    groups.iter().map(|group| present.partition_point(|other| other < group) as u32).collect()
}

fn compare_cells(values: &Values, a: usize, b: usize) -> Ordering {
    match values {
        Values::Numeric(x) | Values::Time(x) if x[a].is_nan() && x[b].is_nan() => Ordering::Equal,
        Values::Numeric(x) | Values::Time(x) => x[a].partial_cmp(&x[b]).unwrap_or(x[a].is_nan().cmp(&x[b].is_nan())),
        Values::Categorical(labels) => labels.get(a).cmp(&labels.get(b)),
    }
}

fn compare_inputs(inputs: &Table, a: usize, b: usize) -> Ordering {
    let mut orders = inputs.columns().iter().map(|column| compare_cells(&column.values, a, b));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Whether equal rows are copies. If the inputs have so few values that they often coincide by chance, equal rows are
/// separate observations, and new rows will coincide with them too.
fn are_repeats(inputs: &Table, copies: &[&[usize]]) -> bool {
    const SAMPLE: usize = 1024;
    let sample: Vec<usize> = copies.iter().step_by(copies.len().div_ceil(SAMPLE)).map(|copies| copies[0]).collect();
    let chance_of_a_tie = |values: &Values| {
        let mut rows = sample.clone();
        rows.sort_unstable_by(|&a, &b| compare_cells(values, a, b));
        let ties = rows.chunk_by(|&a, &b| compare_cells(values, a, b).is_eq());
        ties.map(|tie| (tie.len() as f64 / rows.len() as f64).powi(2)).sum::<f64>()
    };
    let chance: f64 = inputs.columns().iter().map(|column| chance_of_a_tie(&column.values)).product();
    let evenly_copied = copies.len() >= 16 && copies.iter().all(|others| others.len() == copies[0].len());
    evenly_copied || chance * (inputs.rows() as f64) < 0.5
}
