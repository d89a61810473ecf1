//! Running a model on its own outputs.

use opticom_table::{Column, NameError, Table};

use crate::{InputError, Model, Response, Rows, history};

/// A free run of one target.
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
    ///
    /// Of several targets, this is the first.
    pub fn simulate(&self, table: &Table) -> Result<Simulation, InputError> {
        Ok(self.simulate_all(table)?.swap_remove(0))
    }

    /// The same for each target. They are fed back together.
    pub fn simulate_all(&self, table: &Table) -> Result<Vec<Simulation>, InputError> {
        if self.classes().is_some() || self.exposure.is_some() {
            return Err(InputError::NoFeedback);
        }
        let targets = self.targets();
        let absent = targets.iter().filter(|name| matches!(table.column(name), Err(NameError::Missing { .. })));
        let blanks = Vec::from_iter(absent.map(|&name| Column::numeric(name, vec![f64::NAN; table.rows()])));
        let whole = (!blanks.is_empty()).then(|| Table::new([table.columns(), &blanks].concat()));
        let whole = whole.transpose().expect("the columns are equally long");
        let table = whole.as_ref().unwrap_or(table);

        let (rows, depth, feedback) = (Rows::of(self, table)?, self.lags.depth(), self.feedback());
        let start = |name: &&str| {
            let values = vec![f64::NAN; rows.len()];
            let measured = table.column(name)?.values.numbers().map_or_else(|| values.clone(), |own| own.to_vec());
            Ok(Simulation { values, measured })
        };
        let mut all = targets.iter().map(start).collect::<Result<Vec<_>, InputError>>()?;
        let (histories, mut x, mut outputs) = (self.histories(), vec![0.0; self.inputs.len()], vec![0.0; all.len()]);
        for run in self.lags.runs(table)?.0 {
            for (step, &row) in run.iter().enumerate() {
                for (input, (x, feedback)) in x.iter_mut().zip(&feedback).enumerate() {
                    let output = |(target, steps): (usize, usize)| {
                        step.checked_sub(steps).map_or(f64::NAN, |earlier| all[target].values[run[earlier]])
                    };
                    *x = feedback.map_or_else(|| rows.get(row, input), output);
                }
                histories.iter().for_each(|own| history::fill(own, &mut x));
                self.target_row(&x, &mut outputs);
                for (Simulation { values, measured }, &output) in all.iter_mut().zip(&outputs) {
                    let is_initial = step < depth && measured[row].is_finite();
                    values[row] = if is_initial { std::mem::replace(&mut measured[row], f64::NAN) } else { output };
                }
            }
        }
        Ok(all)
    }

    /// For each input that is an earlier value of a target, that target's position and the steps.
    pub fn feedback(&self) -> Vec<Option<(usize, usize)>> {
        let (lags, targets) = (self.lags.by_name(), self.targets());
        let of_input = |name: &String| {
            let lag = lags.get(name)?;
            Some((targets.iter().position(|&target| target == lag.column)?, lag.steps))
        };
        self.inputs.iter().map(|input| of_input(&input.name)).collect()
    }

    /// Writes the prediction of each target for one row.
    pub fn target_row(&self, row: &[f64], out: &mut [f64]) {
        match self.response {
            Response::Targets => {
                out.iter_mut().zip(self.regressions()).for_each(|(out, own)| *out = own.predict_row(row))
            }
            _ => out[0] = self.predict_row(row),
        }
    }
}
