//! A model's outputs as its users see them: their names, their true values, and the exposure that scales them.

use ndarray::{Array2, Axis};
use opticom_table::Want;

use crate::{Classes, Column, InputError, Model, ModelParts, NameError, Response, Table};

impl ModelParts {
    /// The number of targets, quantiles or classes.
    pub fn output_count(&self) -> usize {
        self.response.outputs(self.heads.len())
    }

    /// Whether it is a regression with one number for each row.
    pub fn is_one_target(&self) -> bool {
        self.heads.len() == 1 && self.response == Response::Targets
    }

    /// The classes of a classifier.
    pub fn classes(&self) -> Option<&Classes> {
        if let Response::Classes(classes) = &self.response { Some(classes) } else { None }
    }

    /// The names of the predicted columns.
    pub fn targets(&self) -> Vec<&str> {
        let count = if self.response == Response::Targets { self.heads.len() } else { 1 };
        self.heads[..count].iter().map(|head| head.target.as_str()).collect()
    }

    /// What tells each output from the others: its target, its level or its label.
    pub fn output_names(&self) -> Vec<String> {
        match &self.response {
            Response::Targets => self.heads.iter().map(|head| head.target.clone()).collect(),
            Response::Quantiles(levels) => levels.iter().map(f64::to_string).collect(),
            Response::Classes(classes) => classes.labels.clone(),
        }
    }

    /// The same for each head.
    pub fn head_names(&self) -> Vec<String> {
        self.output_names().split_off(self.output_count() - self.heads.len())
    }

    /// How a reader must read the true values of a target.
    pub fn target_want(&self) -> Want {
        if self.classes().is_some() { Want::Labels } else { Want::Numbers }
    }

    /// A column of true values as [`Score::of`](crate::Score::of) takes them, unless it has labels where numbers are needed.
    pub fn truth(&self, column: &Column) -> Option<Vec<f64>> {
        let Some(classes) = self.classes() else { return column.values.to_numbers() };
        let labels = column.values.labels();
        let positions = classes.positions(&labels.names);
        Some(labels.codes.iter().map(|&code| *positions.get(code as usize).unwrap_or(&f64::NAN)).collect())
    }

    /// Each row's exposure, if the model has one and the table has that column.
    pub fn exposures(&self, table: &Table) -> Result<Option<Vec<f64>>, InputError> {
        let column = match self.exposure.as_ref().map(|name| table.column(name)) {
            None | Some(Err(NameError::Missing { .. })) => return Ok(None),
            Some(found) => found?,
        };
        let name = || column.name.clone();
        let kind = || InputError::Kind { name: name(), expected: "numbers", found: "labels" };
        let exposures = column.values.to_numbers().ok_or_else(kind)?;
        match exposures.iter().position(|exposure| !(0.0..f64::INFINITY).contains(exposure)) {
            Some(row) => Err(InputError::Exposure { line: table.lines.line(row), name: name() }),
            None => Ok(Some(exposures)),
        }
    }

    /// Multiplies each row of the matrices by its exposure.
    pub(crate) fn expose<'m>(
        &self,
        table: &Table,
        matrices: impl IntoIterator<Item = &'m mut Array2<f64>>,
    ) -> Result<(), InputError> {
        let Some(exposures) = self.exposures(table)? else { return Ok(()) };
        let exposures = ndarray::aview1(&exposures).insert_axis(Axis(1));
        matrices.into_iter().for_each(|matrix| *matrix *= &exposures);
        Ok(())
    }
}

impl Model {
    /// Turns what is linear in each head's value, such as its gradient on the table's rows, into the same for the outputs:
    /// rates are multiplied by the exposure, and quantiles that cross change places.
    pub fn arrange(&self, table: &Table, mut heads: Vec<Array2<f64>>) -> Result<Vec<Array2<f64>>, InputError> {
        self.expose(table, &mut heads)?;
        if matches!(self.response, Response::Quantiles(_)) {
            for (row, values) in self.head_values(table)?.rows().into_iter().enumerate() {
                if !values.iter().is_sorted() {
                    let mut own = Vec::from_iter(values.iter().zip(heads.iter().map(|head| head.row(row).to_owned())));
                    own.sort_by(|a, b| a.0.total_cmp(b.0));
                    heads.iter_mut().zip(own).for_each(|(head, (_, own))| head.row_mut(row).assign(&own));
                }
            }
        }
        Ok(heads)
    }
}
