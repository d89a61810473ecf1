//! Rows that are not in memory, as the folds of the paper's methods.

use std::io;

use opticom_assemble::{BLOCK_ROWS, Block, Source};
use opticom_model::Feature;
use rayon::prelude::*;

use super::scaling::{Target, block};
use crate::prepare::Classes;
use crate::rows::{Chunk, Chunks, Population};

/// The chunks that are turned into blocks at a time.
const WAVE: usize = 4;

/// All rows, of which a fit also has a sample.
pub(super) struct Streamed<'a> {
    pub chunks: &'a dyn Chunks,
    pub population: &'a Population,
    pub classes: Classes,
}

impl Streamed<'_> {
    /// The sample's rows in each of so many folds.
    pub(super) fn sample_folds(&self, folds: usize) -> Vec<Vec<usize>> {
        let Population { numbers, groups, .. } = self.population;
        let is_in = |row: usize, fold: usize| self.classes.fold(numbers[row], groups[row], folds) == fold;
        (0..folds).map(|fold| (0..numbers.len()).filter(|&row| is_in(row, fold)).collect()).collect()
    }

    /// So many folds of all rows. Counting their rows takes a pass.
    pub(super) fn folds<'a>(
        &'a self,
        folds: usize,
        features: &'a [Feature],
        target: &'a Target,
    ) -> io::Result<Vec<Box<dyn Source + 'a>>> {
        let mut all: Vec<Fold> =
            (0..folds).map(|fold| Fold { all: self, features, target, fold, folds, rows: 0 }).collect();
        for index in 0..self.chunks.count() {
            let chunk = self.chunks.get(index)?;
            all.iter_mut().for_each(|fold| fold.rows += fold.members(&chunk).len() as u64);
        }
        Ok(all.into_iter().map(|fold| Box::new(fold) as _).collect())
    }
}

struct Fold<'a> {
    all: &'a Streamed<'a>,
    features: &'a [Feature],
    target: &'a Target<'a>,
    fold: usize,
    folds: usize,
    rows: u64,
}

impl Fold<'_> {
    fn members(&self, chunk: &Chunk) -> Vec<usize> {
        let fold = |row: usize| self.all.classes.fold(chunk.first + row as u64, chunk.group(row), self.folds);
        (0..chunk.rows()).filter(|&row| fold(row) == self.fold).collect()
    }

    fn blocks(&self, chunk: &Chunk) -> Vec<Block> {
        let cell = |row: usize, input: usize| chunk.cells[input * chunk.rows() + row];
        let outcome = |row: usize| self.target.rescale(chunk.target[row], chunk.weight(row));
        self.members(chunk).chunks(BLOCK_ROWS).map(|rows| block(rows, self.features, cell, outcome)).collect()
    }
}

impl Source for Fold<'_> {
    fn dimension(&self) -> usize {
        self.features.len()
    }

    fn rows(&self) -> u64 {
        self.rows
    }

    fn replay(&self, visit: &mut dyn FnMut(&[Block])) -> io::Result<()> {
        let chunks = self.all.chunks;
        for start in (0..chunks.count()).step_by(WAVE) {
            let wave = (start..chunks.count().min(start + WAVE)).into_par_iter();
            let blocks = wave.map(|index| Ok(self.blocks(&chunks.get(index)?))).collect::<io::Result<Vec<_>>>()?;
            visit(&Vec::from_iter(blocks.into_iter().flatten()));
        }
        Ok(())
    }
}
