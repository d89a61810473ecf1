//! Finds copies and replicates: rows that are far closer to each other than chance would bring any two.
//!
//! Such a row would validate its twin, and a search would learn both by heart. Rows that coincide because the inputs
//! have few values are another matter, as are large blocks of equal rows: new rows will coincide with those too.

use std::cmp::Ordering;
use std::f64::consts::FRAC_1_PI;

use opticom_adapt::folds;
use opticom_grid::simd::vectorised;
use opticom_model::Rows;
use opticom_table::{Table, Values};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::thinning::thinned;
use crate::{Dataset, Options, Tuning};

/// The rows whose neighbours are measured, and the most inputs by which they are compared.
const PROBES: usize = 48;
const INPUTS: usize = 48;
/// The rows from which an input's width and its chance of a tie are estimated.
const SAMPLE: usize = 512;

/// Sorts the rows, so that their order in the file changes nothing, and merges copies. Returns the rows that remain,
/// and how many each stands for.
pub(super) fn distinct(data: &Dataset, mut rows: Vec<usize>, options: &Options) -> (Vec<usize>, Vec<usize>) {
    let dense = Vec::from_iter(data.inputs.columns().iter().filter(|own| own.values.sparse().is_none()));
    let keys = super::sparse::row_keys(&data.inputs);
    let compare = |&a: &usize, &b: &usize| {
        let cells =
            dense.iter().map(|column| compare_cells(&column.values, a, b)).chain([keys.get(a).cmp(&keys.get(b))]);
        let weights = data.weights().map(|weights| weights[a].total_cmp(&weights[b]));
        let exposures = data.exposure.as_ref().map(|own| own.values[a].total_cmp(&own.values[b]));
        let mut orders =
            [data.target[a].total_cmp(&data.target[b])].into_iter().chain(cells).chain(weights).chain(exposures);
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    rows.par_sort_by(compare);
    let copies: Vec<&[usize]> = rows.chunk_by(|a, b| compare(a, b).is_eq()).collect();
    let is_repeated_whole =
        copies.len() > options.tuning.replicates && copies.iter().all(|own| own.len() == copies[0].len());
    let are_copies = || {
        let firsts = data.inputs.select(&Vec::from_iter(thinned(&copies, copies.len(), SAMPLE).map(|own| own[0])));
        !Coordinates::new(&firsts).may_coincide(0.0, copies.len())
    };
    if copies.len() == rows.len() || !(is_repeated_whole || !keys.is_empty() || are_copies()) {
        return (rows.clone(), vec![1; rows.len()]);
    }
    let merged = |own: &&[usize]| match is_repeated_whole || own.len() <= options.tuning.replicates {
        true => vec![(own[0], own.len())],
        false => own.iter().map(|&row| (row, 1)).collect(),
    };
    copies.iter().flat_map(merged).unzip()
}

fn compare_cells(values: &Values, a: usize, b: usize) -> Ordering {
    match values {
        Values::Numeric(x) | Values::Time(x) => x[a].partial_cmp(&x[b]).unwrap_or(x[a].is_nan().cmp(&x[b].is_nan())),
        Values::Categorical(labels) => labels.get(a).cmp(&labels.get(b)),
        Values::Sparse(x) => x.get(a).total_cmp(&x.get(b)),
    }
}

/// Cells so much wider than the spread of replicates that few of them are parted. A row's cell follows from the row
/// alone, so it keeps replicates together in rows that no machine holds at once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Lattice {
    /// Inputs, each with the width of its cells. Each label is a cell.
    axes: Vec<(usize, f64)>,
}

impl Lattice {
    /// The widest that still tells most settings of a sample apart, if the sample has replicates. `rows` are the
    /// sample's, with labels coded as in the chunks.
    pub(super) fn of(sample: &Table, rows: &Rows, tuning: &Tuning) -> Option<Self> {
        let points = Coordinates::new(sample);
        let radius = points.radius(tuning)?;
        let (_, settings) = clustered(&points, radius, tuning)?;
        let with_cells = |radii: f64| {
            let share = (radii * f64::from(radius)).max(1e-9);
            let axis = |&(input, width): &(usize, Option<f64>)| (input, width.map_or(1.0, |width| share * width));
            Self { axes: points.widths.iter().map(axis).collect() }
        };
        let cells = |own: &Self| folds::renumber((0..rows.len()).map(|row| own.cell(|t| rows.get(row, t)))).1;
        [32.0, 16.0, 8.0, 4.0].into_iter().map(with_cells).find(|own| 2 * cells(own) > settings)
    }

    /// A hash of the cell of the row with these inputs. The cells' walls avoid round numbers, where settings lie.
    pub fn cell(&self, input: impl Fn(usize) -> f64) -> u32 {
        let index = |&(position, width): &(usize, f64)| (input(position) / width + FRAC_1_PI).floor() as i64 as u64;
        self.axes.iter().map(index).fold(0, folds::key) as u32
    }
}

/// Each row's setting and their number, if enough rows are replicates.
pub(super) fn settings(inputs: &Table, tuning: &Tuning) -> Option<(Vec<u32>, usize)> {
    let points = Coordinates::new(inputs);
    clustered(&points, points.radius(tuning)?, tuning)
}

fn clustered(points: &Coordinates, radius: f32, tuning: &Tuning) -> Option<(Vec<u32>, usize)> {
    let mut settings = points.clusters(radius);
    let mut sizes = vec![0; points.rows];
    settings.iter().for_each(|&leader| sizes[leader as usize] += 1);
    let count = sizes.iter().filter(|&&size| size > 0).count();
    if count <= tuning.replicates || points.may_coincide(radius, count) {
        return None;
    }
    for (setting, row) in
        settings.iter_mut().zip(0..).filter(|(leader, _)| sizes[**leader as usize] > tuning.replicates)
    {
        *setting = row;
    }
    Some(folds::renumber(settings.into_iter()))
}

/// Some inputs, each in units of its width. Different labels, or a blank and a number, are far apart.
struct Coordinates {
    rows: usize,
    columns: Vec<Vec<f32>>,
    /// The position of each, and its width unless it has labels.
    widths: Vec<(usize, Option<f64>)>,
    /// The most labels of any input.
    labels: usize,
}

impl Coordinates {
    fn new(inputs: &Table) -> Self {
        let (all, rows) = (inputs.columns(), inputs.rows());
        let mut widths = Vec::new();
        let column = |position: usize| match &all[position].values {
            Values::Categorical(labels) => {
                widths.push((position, None));
                // Codes follow the order of the file, so they are replaced by the labels' ranks.
                let mut sorted = Vec::from_iter(&labels.names);
                sorted.sort_unstable();
                let ranks: Vec<usize> =
                    labels.names.iter().map(|name| sorted.partition_point(|&other| other < name)).collect();
                labels
                    .codes
                    .iter()
                    .map(|&code| ranks.get(code as usize).map_or(-2.0, |&rank| 2.0 * rank as f32))
                    .collect()
            }
            values => {
                let x = &values.to_numbers().unwrap_or_default();
                let mut sample = Vec::from_iter(thinned(x, rows, SAMPLE).copied().filter(|x| !x.is_nan()));
                sample.sort_unstable_by(f64::total_cmp);
                sample.dedup();
                let at = |position: usize| sample.get(position).copied().unwrap_or(0.0);
                let (low, high) = (at(sample.len() / 20), at(sample.len() * 19 / 20));
                let width = if high > low { high - low } else { 1.0 };
                widths.push((position, Some(width)));
                x.iter().map(|x| if x.is_nan() { -1e3 } else { ((x - low) / width).clamp(-1e9, 1e9) as f32 }).collect()
            }
        };
        let labels = |values: &Values| match values {
            Values::Categorical(labels) => labels.names.len(),
            _ => 0,
        };
        Self {
            rows,
            columns: thinned(0..all.len(), all.len(), INPUTS).map(column).collect(),
            widths,
            labels: all.iter().map(|column| labels(&column.values)).max().unwrap_or(0),
        }
    }

    /// Whether one of so many settings would have another within `radius` if the inputs were independent. If an input
    /// has about a label for each setting, new rows will have these settings too.
    fn may_coincide(&self, radius: f32, settings: usize) -> bool {
        let chance_of_a_tie = |column: &Vec<f32>| {
            let mut sample = Vec::from_iter(thinned(column, self.rows, SAMPLE).copied());
            sample.sort_unstable_by(f32::total_cmp);
            let near =
                |&x: &f32| sample.partition_point(|&y| y <= x + radius) - sample.partition_point(|&y| y < x - radius);
            sample.iter().map(near).sum::<usize>() as f64 / sample.len().pow(2) as f64
        };
        2 * self.labels > settings
            || 2.0 * settings as f64 * self.columns.iter().map(chance_of_a_tie).product::<f64>() > 1.0
    }

    /// The sorted distances from a row to its `count` nearest others.
    fn nearest(&self, row: usize, count: usize) -> Vec<f32> {
        let mut squares = vec![0.0_f32; self.rows];
        vectorised(
            #[inline(always)]
            || {
                for column in &self.columns {
                    squares.iter_mut().zip(column).for_each(|(sum, x)| *sum += (x - column[row]) * (x - column[row]));
                }
            },
        );
        squares.swap_remove(row);
        let reach = (Tuning::REPLICATE_GAP * Tuning::REPLICATE_RADIUS).powi(2) * self.columns.len() as f32;
        squares.retain(|&square| square <= reach);
        if squares.len() > count {
            squares.select_nth_unstable_by(count, f32::total_cmp);
            squares.truncate(count);
        }
        squares.sort_unstable_by(f32::total_cmp);
        squares.into_iter().map(f32::sqrt).collect()
    }

    /// The smallest radius within which enough rows have a few neighbours, and beyond which they find hardly any more.
    fn radius(&self, tuning: &Tuning) -> Option<f32> {
        let probes = Vec::from_iter(thinned(0..self.rows, self.rows, PROBES));
        let nearest: Vec<Vec<f32>> = probes.par_iter().map(|&row| self.nearest(row, 2 * tuning.replicates)).collect();
        let within = |distances: &[f32], radius: f32| distances.partition_point(|&distance| distance <= radius);
        let is_isolating = |&radius: &f32| {
            let sets = nearest.iter().filter(|distances| within(distances, radius) < tuning.replicates);
            let (mut replicated, mut inside, mut around) = (0, 0, 0);
            for distances in sets {
                let (own, wider) = (within(distances, radius), within(distances, Tuning::REPLICATE_GAP * radius));
                (replicated, inside, around) = (replicated + usize::from(own > 0), inside + own, around + wider - own);
            }
            replicated as f64 >= tuning.replicated_share * probes.len() as f64 && 10 * around <= inside
        };
        let largest = Tuning::REPLICATE_RADIUS * (self.columns.len() as f32).sqrt();
        let radii = [0.0].into_iter().chain((0..60).rev().map(|step| largest * 0.8_f32.powi(step)));
        radii.into_iter().find(is_isolating).map(|radius| Tuning::REPLICATE_GAP.sqrt() * radius)
    }

    /// For each row, the first that lies within `radius` of it. Only rows that are as close along one line are compared.
    fn clusters(&self, radius: f32) -> Vec<u32> {
        let direction: Vec<f64> = (1..=self.columns.len()).map(|t| (t as f64).sin()).collect();
        let reach = f64::from(radius) * direction.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
        let along = |row: usize| self.columns.iter().zip(&direction).map(|(x, entry)| f64::from(x[row]) * entry).sum();
        let mut order: Vec<(f64, usize)> = (0..self.rows).map(|row| (along(row), row)).collect();
        order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let is_near = |a: usize, b: usize| {
            let add = |sum: f32, x: &Vec<f32>| Some(sum + (x[a] - x[b]).powi(2)).filter(|&sum| sum <= radius * radius);
            self.columns.iter().try_fold(0.0, add).is_some()
        };
        let (mut leaders, mut settings) = (Vec::<(f64, usize)>::new(), vec![0; self.rows]);
        for (place, row) in order {
            let mut window = leaders.iter().rev().take_while(|leader| place - leader.0 <= reach);
            let leader = window.find(|leader| is_near(leader.1, row)).map(|leader| leader.1);
            leaders.extend(leader.is_none().then_some((place, row)));
            settings[row] = leader.unwrap_or(row) as u32;
        }
        settings
    }
}
