//! Running a model on its own outputs.

use opticom_table::{Column, NameError, Table};

use crate::{InputError, Model, Rows};

/// A free run of a model.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Simulation {
    /// One output a row, in the table's order.
    pub values: Vec<f64>,
    /// The table's targets, to compare with: NaN where there is none, or where it served as an initial value.
    pub measured: Vec<f64>,
}

impl Model {
    /// Runs the model on its own earlier outputs. Each run starts from the table's first [`Lags::depth`](crate::Lags::depth) targets; where
    /// they are absent, the model predicts them from the history that there is.
    pub fn simulate(&self, table: &Table) -> Result<Simulation, InputError> {
        if self.classes().is_some() || self.targets().len() > 1 || self.exposure.is_some() {
            return Err(InputError::NoFeedback);
        }
        let blank;
        let table = match table.column(&self.target) {
            Err(NameError::Missing { .. }) => {
                let target = Column::numeric(&self.target, vec![f64::NAN; table.rows()]);
                blank = Table::new([table.columns(), &[target]].concat()).expect("the columns are equally long");
                &blank
            }
            _ => table,
        };
        let (rows, lags, depth) = (Rows::of(self, table)?, self.lags.by_name(), self.lags.depth());
        let feedback = |input: usize| lags.get(&self.inputs[input].name).filter(|lag| lag.column == self.target);
        let feedback: Vec<_> = (0..self.inputs.len()).map(|input| feedback(input).map(|lag| lag.steps)).collect();
        let targets = table.column(&self.target)?.values.numbers();
        let mut measured = targets.map_or_else(|| vec![f64::NAN; rows.len()], |targets| targets.to_vec());
        let (mut values, mut x) = (vec![f64::NAN; rows.len()], vec![0.0; self.inputs.len()]);
        for run in self.lags.runs(table)?.0 {
            for (step, &row) in run.iter().enumerate() {
                if step < depth && measured[row].is_finite() {
                    values[row] = std::mem::replace(&mut measured[row], f64::NAN);
                    continue;
                }
                for (input, (x, feedback)) in x.iter_mut().zip(&feedback).enumerate() {
                    let output = |steps| step.checked_sub(steps).map_or(f64::NAN, |earlier| values[run[earlier]]);
                    *x = feedback.map_or_else(|| rows.get(row, input), output);
                }
                values[row] = self.predict_row(&x);
            }
        }
        Ok(Simulation { values, measured })
    }
}
