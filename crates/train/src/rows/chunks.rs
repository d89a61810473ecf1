//! Rows in chunks that any thread can fetch, any number of times.

use std::ops::Range;

use opticom_model::{Classes, Input, Rows};

use super::budget::chunk_rows;
use crate::{Dataset, Error};

/// Some consecutive rows.
pub(crate) struct Chunk {
    /// The number of the first among all rows, counted from 0.
    pub first: u64,
    /// The inputs column by column, coded as in [`Rows`].
    pub cells: Vec<f64>,
    pub target: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    pub groups: Option<Vec<u32>>,
}

impl Chunk {
    /// `cells` are those of the `rows` of `data`, whose first row has the number `first`.
    pub(super) fn of(data: &Dataset, first: u64, rows: Range<usize>, cells: Vec<f64>) -> Self {
        Self {
            first: first + rows.start as u64,
            cells,
            target: data.target[rows.clone()].to_vec(),
            weights: data.weights().map(|weights| weights[rows.clone()].to_vec()),
            groups: data.groups.as_ref().map(|groups| groups[rows].to_vec()),
        }
    }

    /// Gives each class another code. Without any codes, the target stays as it is.
    pub(super) fn with_classes(mut self, codes: &[f64]) -> Self {
        self.target.iter_mut().for_each(|target| *target = Recoding::apply(codes, *target));
        self
    }

    pub fn rows(&self) -> usize {
        self.target.len()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn group(&self, row: usize) -> u32 {
        self.groups.as_ref().map_or(0, |groups| groups[row])
    }
}

/// Where an input lies among the surveyed columns, and the model's code for each of the survey's if it has labels.
pub(crate) struct Recoding {
    pub position: usize,
    pub codes: Vec<f64>,
}

/// How the surveyed rows become those of a model.
pub(crate) struct Recodings {
    pub inputs: Vec<Recoding>,
    /// The model's position for each of the survey's classes, if there are any.
    pub classes: Vec<f64>,
}

impl Recoding {
    #[inline]
    pub(super) fn apply(codes: &[f64], cell: f64) -> f64 {
        if codes.is_empty() || cell.is_nan() { cell } else { codes[cell as usize] }
    }
}

pub(crate) trait Chunks: Sync {
    fn count(&self) -> usize;

    fn get(&self, index: usize) -> std::io::Result<Chunk>;
}

/// The rows of a chunk, among `rows` with so many inputs.
pub(super) fn chunk_range(index: usize, rows: usize, inputs: usize) -> Range<usize> {
    index * chunk_rows(inputs)..rows.min((index + 1) * chunk_rows(inputs))
}

pub(crate) struct InMemory<'a> {
    data: &'a Dataset<'a>,
    rows: Rows<'a>,
    inputs: usize,
    /// The model's position for each of the rows' own classes, if they have any.
    classes: Vec<f64>,
    first: u64,
}

impl<'a> InMemory<'a> {
    pub fn new(data: &'a Dataset<'a>, inputs: &[Input], classes: Option<&Classes>, first: u64) -> Result<Self, Error> {
        let classes =
            classes.zip(data.classes.as_ref()).map_or(Vec::new(), |(known, own)| known.positions(&own.labels));
        Ok(Self { data, rows: Rows::new(inputs, &data.inputs)?, inputs: inputs.len(), classes, first })
    }
}

impl Chunks for InMemory<'_> {
    fn count(&self) -> usize {
        self.data.rows().div_ceil(chunk_rows(self.inputs))
    }

    fn get(&self, index: usize) -> std::io::Result<Chunk> {
        let rows = chunk_range(index, self.data.rows(), self.inputs);
        Ok(Chunk::of(self.data, self.first, rows.clone(), self.rows.block(rows)).with_classes(&self.classes))
    }
}
