//! Inputs that are earlier values of a column.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::{Labels, LagError, MAX_LAGS, NameError, Table, Values};

/// The lags to offer a fit, for one column or for all that no other range names.
///
/// It parses from `3` (up to three rows back), `1-3`, `u:3` or `u:1-3`. The target's own lags start at 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LagRange {
    /// An input or the target.
    pub column: Option<String>,
    /// The numbers of rows back. 0 is the row itself.
    pub steps: RangeInclusive<usize>,
}

impl FromStr for LagRange {
    type Err = LagError;

    fn from_str(text: &str) -> Result<Self, LagError> {
        let (column, range) = text.rsplit_once([':', '=']).map_or((None, text), |(name, range)| (Some(name), range));
        let (first, last) = range.split_once('-').unwrap_or(("0", range));
        match [first, last].map(|steps| steps.trim().parse()) {
            [Ok(first), Ok(last)] if first <= last && last <= MAX_LAGS => {
                Ok(Self { column: column.map(str::to_owned), steps: first..=last })
            }
            _ => Err(LagError::Syntax),
        }
    }
}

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

    /// A function from an input's name to its column and its steps back, which are 0 unless it is a lag.
    pub fn origins(&self) -> impl Fn(&str) -> (String, usize) {
        let lags = self.by_name();
        move |name| lags.get(name).map_or((name.to_owned(), 0), |lag| (lag.column.clone(), lag.steps))
    }

    /// The separate time series of a table.
    pub fn runs(&self, table: &Table) -> Result<Runs, NameError> {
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
            Some(values @ Values::Sparse(_)) => values.labels().into_owned().codes,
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
