//! Inputs that are earlier values of a column, and running a model on its own outputs.

use std::collections::HashMap;

use crate::{Column, InputError, Labels, Model, NameError, Rows, Table, Values};

/// A column as it was some rows earlier.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lag {
    /// The column, which may be the target.
    pub column: String,
    /// How many rows earlier: at least 1.
    pub steps: usize,
}

impl Lag {
    /// The name of the input, such as `u[t-2]`.
    pub fn name(&self) -> String {
        format!("{}[t-{}]", self.column, self.steps)
    }
}

/// The inputs that a model builds from a table in time order. A model of independent rows has none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lags {
    /// Each belongs to the input of its [name](Lag::name).
    pub terms: Vec<Lag>,
    /// The column that tells separate runs apart. A table without it is one run.
    pub group: Option<String>,
}

impl Lags {
    /// The rows at the start of a run whose history is incomplete.
    pub fn depth(&self) -> usize {
        self.terms.iter().map(|lag| lag.steps).max().unwrap_or(0)
    }

    /// The lag behind each input's name.
    pub fn by_name(&self) -> HashMap<String, &Lag> {
        self.terms.iter().map(|lag| (lag.name(), lag)).collect()
    }

    pub(crate) fn runs(&self, table: &Table) -> Result<Runs, NameError> {
        match self.group.as_deref().map(|name| table.column(name)) {
            None | Some(Err(NameError::Missing { .. })) => Ok(Runs::new(table.rows(), None)),
            Some(group) => Ok(Runs::new(table.rows(), Some(&group?.values))),
        }
    }
}

/// The rows of each separate time series in a table, oldest first.
#[derive(Debug, Clone)]
pub struct Runs(pub Vec<Vec<usize>>);

impl Runs {
    /// Rows with equal values of `group` form a run. They need not be neighbours.
    pub fn new(rows: usize, group: Option<&Values>) -> Self {
        let codes = match group {
            None => return Self(vec![(0..rows).collect()]),
            Some(Values::Categorical(labels)) => labels.clone().tidied().codes,
            Some(Values::Numeric(keys) | Values::Time(keys)) => Labels::from_numbers(keys.iter().copied()).codes,
        };
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_by_key(|&row| codes[row]);
        Self(order.chunk_by(|&a, &b| codes[a] == codes[b]).map(<[usize]>::to_vec).collect())
    }

    /// For each row, the cell `steps` rows earlier in its run, or `missing`.
    pub fn shift<T: Copy>(&self, steps: usize, missing: T, cell: impl Fn(usize) -> T) -> Vec<T> {
        let mut shifted = vec![missing; self.0.iter().map(Vec::len).sum()];
        for run in &self.0 {
            run.iter().zip(run.iter().skip(steps)).for_each(|(&earlier, &row)| shifted[row] = cell(earlier));
        }
        shifted
    }
}

/// A free run of a model.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Simulation {
    /// One output a row, in the table's order.
    pub values: Vec<f64>,
    /// The table's targets, to compare with: NaN where there is none, or where it served as an initial value.
    pub measured: Vec<f64>,
}

impl Model {
    /// Runs the model on its own earlier outputs. Each run starts from the table's first [`Lags::depth`] targets; where
    /// they are absent, the model predicts them from the history that there is.
    pub fn simulate(&self, table: &Table) -> Result<Simulation, InputError> {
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
