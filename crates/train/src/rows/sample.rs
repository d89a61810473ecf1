//! The rows that one machine holds in memory: a whole table, or a uniform sample with what is known of the rest.

use std::borrow::Cow;

use opticom_model::{Input, InputKind, Rows};

use super::extremes::Extremes;
use crate::describe::describe;
use crate::{Dataset, DatasetParts};

pub(crate) struct Sample<'a> {
    /// In the table's order.
    pub data: Cow<'a, Dataset<'a>>,
    /// Those of all rows.
    pub extremes: Extremes,
    /// Set unless `data` is the whole table.
    pub population: Option<Population>,
}

/// The table that a sample stands for.
pub(crate) struct Population {
    pub rows: u64,
    /// The position among them of each row of the sample, and its group as the chunks number it.
    pub numbers: Vec<u64>,
    pub groups: Vec<u32>,
    /// Its ranges, labels and shares. The quantiles are left to the sample.
    pub inputs: Vec<Input>,
}

impl Population {
    /// The sample's rows, with labels coded as in the chunks.
    pub fn coded<'a>(&self, sample: &'a Dataset) -> Rows<'a> {
        Rows::new(&self.inputs, &sample.inputs).expect("a sample has its table's inputs")
    }
}

impl<'a> Sample<'a> {
    pub fn whole(data: Cow<'a, Dataset<'a>>) -> Self {
        let mut extremes = Extremes::default();
        extremes.add(&data.target, |row| data.inputs.lines.line(row));
        Self { data, extremes, population: None }
    }

    /// Keeps the inputs at the marked positions.
    pub fn retain_inputs(&mut self, kept: &[bool]) {
        let columns = self.data.inputs.columns().iter().zip(kept).filter(|own| *own.1).map(|own| own.0.clone());
        let inputs = self.data.inputs.with_columns(columns.collect()).expect("the columns are equally long");
        let parts = self.data.clone().into_owned().into_parts();
        self.data = Cow::Owned(Dataset::from_checked(DatasetParts { inputs, ..parts }));
        if let Some(all) = &mut self.population {
            all.inputs = all.inputs.drain(..).zip(kept).filter(|own| *own.1).map(|own| own.0).collect();
        }
    }

    /// The number of all rows.
    pub fn rows(&self) -> u64 {
        self.population.as_ref().map_or(self.data.rows() as u64, |population| population.rows)
    }

    /// The inputs of all rows, as distributed in `part` of the sample.
    pub fn describe(&self, part: &Dataset) -> Vec<Input> {
        let mut inputs = describe(&part.inputs, part.weights());
        for (input, all) in inputs.iter_mut().zip(self.population.iter().flat_map(|population| &population.inputs)) {
            match (&mut input.kind, &all.kind) {
                (InputKind::Numeric(own), InputKind::Numeric(range)) if input.missing_share < 1.0 => {
                    (own.min, own.max) = (range.min, range.max);
                }
                _ => input.kind = all.kind.clone(),
            }
            if input.missing_share == 0.0 || input.missing_share == 1.0 {
                input.missing_share = all.missing_share;
            }
        }
        inputs
    }
}
