//! A table's columns, matched by name to a model's inputs.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{Array1, Array2};
use rayon::prelude::*;

use crate::history::fill;
use crate::{
    CategoricalInput, Input, InputKind, ModelParts, NameError, Numbers, RowLines, Sparse, Table, Values, find_names,
};

/// These take 2 GiB.
const MOST_DENSE_CELLS: usize = 1 << 28;

/// A table that does not have a model's inputs.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InputError {
    /// An input's name picks no column, or several.
    #[error(transparent)]
    Name(#[from] NameError),
    /// A column has the wrong kind of values.
    #[error("column {name:?} held {expected} in training, but holds {found} here")]
    Kind {
        /// The input's name.
        name: String,
        /// What training saw.
        expected: &'static str,
        /// What the table has.
        found: &'static str,
    },
    /// A cell is infinite.
    #[error("line {line}: column {name:?}: the value is infinite")]
    Infinite {
        /// The line of the file, or the row counted from 1.
        line: u64,
        /// The input's name.
        name: String,
    },
    /// A row's weight is missing, negative or infinite.
    #[error("line {line}: a weight must be a finite number of at least 0")]
    Weight {
        /// The line of the file, or the row counted from 1.
        line: u64,
    },
    /// A row's exposure is missing, negative or infinite.
    #[error("line {line}: column {name:?}: an exposure must be a finite number of at least 0")]
    Exposure {
        /// The line of the file, or the row counted from 1.
        line: u64,
        /// The column's name.
        name: String,
    },
    /// The model cannot run on its own outputs.
    #[error("only a regression without an exposure can be simulated")]
    NoFeedback,
    /// The weights are more or fewer than the rows.
    #[error("there are {found} weights for {rows} rows")]
    WeightCount {
        /// The number of weights.
        found: usize,
        /// The number of rows.
        rows: usize,
    },
    /// The table is sparse, and the result is not.
    #[error("the result has a number for every cell of this sparse table; ask for at most {0} rows at a time")]
    TooManyRows(usize),
    /// All weights are zero.
    #[error("no row has a weight above zero")]
    NoWeight,
}

#[derive(Debug)]
enum Source<'a> {
    Numbers(Numbers<'a>),
    Sparse(&'a Sparse),
    /// The table's codes, and the model's code for each of them.
    Labels(Cow<'a, [u32]>, Vec<f64>),
}

/// A table as rows of numbers in the order of a model's inputs: NaN for a missing value, and for a label its index
/// among the training labels, or −1 if it is new. Nothing is copied until a range of rows is asked for.
#[derive(Debug)]
pub struct Rows<'a> {
    sources: Vec<Source<'a>>,
    len: usize,
}

impl<'a> Rows<'a> {
    /// Finds each input among the table's columns. Other columns are ignored.
    pub fn new(inputs: &[Input], table: &'a Table) -> Result<Self, InputError> {
        Self::from_columns(inputs, inputs.iter().map(|input| input.name.as_str()), table)
    }

    /// The same for a model's inputs. Its lags are built from the columns, unless the table has them already.
    /// Gaps in its [histories](ModelParts::histories) are filled.
    pub fn of(model: &ModelParts, table: &'a Table) -> Result<Self, InputError> {
        let mut rows = Self::lagged(model, table)?;
        for history in if model.lags.terms.is_empty() { Vec::new() } else { model.histories() } {
            if history.iter().any(|&input| rows.any(input, f64::is_nan)) {
                let mut cells = Array2::from_shape_fn((rows.len, history.len()), |(row, i)| rows.get(row, history[i]));
                let places = Vec::from_iter(0..history.len());
                cells.rows_mut().into_iter().flat_map(|row| row.into_slice()).for_each(|row| fill(&places, row));
                for (&input, column) in history.iter().zip(cells.columns()) {
                    rows.sources[input] = Source::Numbers(column.to_owned().into());
                }
            }
        }
        Ok(rows)
    }

    fn lagged(model: &ModelParts, table: &'a Table) -> Result<Self, InputError> {
        let lags = model.lags.by_name();
        if model.inputs.iter().all(|input| !lags.contains_key(&input.name) || table.position(&input.name).is_ok()) {
            return Self::new(&model.inputs, table);
        }
        let columns = model.inputs.iter().map(|input| lags.get(&input.name).map_or(&input.name, |lag| &lag.column));
        let mut rows = Self::from_columns(&model.inputs, columns.map(String::as_str), table)?;
        let runs = model.lags.runs(table)?;
        for (position, input) in model.inputs.iter().enumerate() {
            if let Some(lag) = lags.get(&input.name) {
                let shifted = runs.shift(lag.steps, f64::NAN, |row| rows.get(row, position));
                rows.sources[position] = Source::Numbers(Array1::from(shifted).into());
            }
        }
        Ok(rows)
    }

    fn from_columns<'n>(
        inputs: &[Input],
        columns: impl Iterator<Item = &'n str>,
        table: &'a Table,
    ) -> Result<Self, InputError> {
        let names: Vec<&str> = table.columns().iter().map(|column| column.name.as_str()).collect();
        let positions = find_names(&names, columns)?;
        let source = |(input, position): (&Input, usize)| {
            let mismatch = |expected, found| Err(InputError::Kind { name: input.name.clone(), expected, found });
            match (&input.kind, &table.columns()[position].values) {
                (InputKind::Numeric(_), Values::Numeric(numbers)) => Ok(Source::Numbers(numbers.view().into())),
                (InputKind::Numeric(_), Values::Sparse(sparse)) => Ok(Source::Sparse(sparse)),
                (InputKind::Numeric(numeric), Values::Time(seconds)) if numeric.time => {
                    Ok(Source::Numbers(seconds.view().into()))
                }
                (InputKind::Categorical(known), Values::Categorical(labels)) => {
                    Ok(Source::Labels(Cow::Borrowed(&labels.codes), known.codes(&labels.names)))
                }
                (InputKind::Categorical(known), values) => {
                    let labels = values.labels().into_owned();
                    Ok(Source::Labels(Cow::Owned(labels.codes), known.codes(&labels.names)))
                }
                // A column without any value has no type of its own.
                (InputKind::Numeric(_), Values::Categorical(labels)) if labels.names.is_empty() => {
                    Ok(Source::Labels(Cow::Borrowed(&labels.codes), Vec::new()))
                }
                (InputKind::Numeric(_), Values::Categorical(_)) => mismatch("numbers", "labels"),
                (InputKind::Numeric(_), Values::Time(_)) => mismatch("numbers", "dates"),
            }
        };
        Ok(Self { sources: inputs.iter().zip(positions).map(source).collect::<Result<_, _>>()?, len: table.rows() })
    }

    /// Refuses an infinite cell. It takes a pass over the table, which is worth it only once a row is out of range.
    pub(crate) fn check_finite(&self, inputs: &[Input], lines: &RowLines) -> Result<(), InputError> {
        let infinite = |(source, input): (&Source, &Input)| {
            let row = match source {
                Source::Numbers(numbers) if numbers.fold(false, |any, number| any | number.is_infinite()) => {
                    numbers.iter().position(|number| number.is_infinite())?
                }
                Source::Sparse(sparse) => sparse.position(f64::is_infinite)?,
                _ => return None,
            };
            Some(InputError::Infinite { line: lines.line(row), name: input.name.clone() })
        };
        self.sources.iter().zip(inputs).find_map(infinite).map_or(Ok(()), Err)
    }

    /// Whether an input's column names a label that training never saw. It may be that no row has it.
    pub(crate) fn may_have_unseen(&self, input: usize) -> bool {
        matches!(&self.sources[input], Source::Labels(_, recoded) if recoded.contains(&CategoricalInput::UNSEEN))
    }

    /// Whether any cell of an input passes `test`. The scan of numbers has no branch, so that it vectorises.
    pub(crate) fn any(&self, input: usize, test: impl Fn(f64) -> bool) -> bool {
        match &self.sources[input] {
            Source::Numbers(numbers) => numbers.fold(false, |any, &x| any | test(x)),
            Source::Sparse(sparse) => sparse.position(test).is_some(),
            Source::Labels(..) => (0..self.len).any(|row| test(self.get(row, input))),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One cell.
    #[inline]
    pub fn get(&self, row: usize, input: usize) -> f64 {
        match &self.sources[input] {
            Source::Numbers(numbers) => numbers[row],
            Source::Sparse(sparse) => sparse.get(row),
            Source::Labels(codes, recoded) => recoded.get(codes[row] as usize).copied().unwrap_or(f64::NAN),
        }
    }

    /// One input's cells in the given rows.
    pub fn column(&self, input: usize, rows: impl Iterator<Item = usize>) -> Vec<f64> {
        match &self.sources[input] {
            Source::Numbers(numbers) => {
                let numbers = numbers.view();
                rows.map(|row| numbers[row]).collect()
            }
            Source::Sparse(_) | Source::Labels(..) => rows.map(|row| self.get(row, input)).collect(),
        }
    }

    /// The rows of a block: so many, or fewer if those would take over 16 MiB.
    pub(crate) fn block_rows(&self, most: usize) -> usize {
        ((1 << 21) / self.sources.len().max(1)).clamp(1, most)
    }

    /// Refuses a result of one number for each cell of a sparse table and each of so many heads, if it is too large.
    pub fn check_dense_size(&self, heads: usize) -> Result<(), InputError> {
        let most = MOST_DENSE_CELLS / (heads * self.sources.len()).max(1);
        let is_sparse = self.sources.iter().any(|source| matches!(source, Source::Sparse(_)));
        if is_sparse && self.len > most { Err(InputError::TooManyRows(most)) } else { Ok(()) }
    }

    /// The given rows, column by column.
    pub fn block(&self, rows: Range<usize>) -> Vec<f64> {
        let mut block = Vec::with_capacity(rows.len() * self.sources.len());
        for (input, source) in self.sources.iter().enumerate() {
            match source {
                Source::Numbers(numbers) => match numbers.as_slice() {
                    Some(all) => block.extend_from_slice(&all[rows.clone()]),
                    None => block.extend(rows.clone().map(|row| numbers[row])),
                },
                Source::Sparse(sparse) => sparse.append_to(rows.clone(), &mut block),
                Source::Labels(..) => block.extend(rows.clone().map(|row| self.get(row, input))),
            }
        }
        block
    }

    /// Computes `width` numbers for each row, on the current thread pool. `work` gets a [block](Self::block) and its
    /// number of rows, and answers column by column.
    pub fn map_blocks(&self, width: usize, work: impl Fn(&[f64], usize) -> Vec<f64> + Sync) -> Array2<f64> {
        self.map_numbered_blocks(width, |block, rows| work(block, rows.len()))
    }

    /// The same, where `work` is told which rows it has.
    pub(crate) fn map_numbered_blocks(
        &self,
        width: usize,
        work: impl Fn(&[f64], Range<usize>) -> Vec<f64> + Sync,
    ) -> Array2<f64> {
        let (mut results, step) = (vec![0.0; self.len * width], self.block_rows(1024));
        results.par_chunks_mut((step * width).max(1)).enumerate().for_each(|(index, out)| {
            let len = out.len() / width;
            let rows = index * step..index * step + len;
            let columns = work(&self.block(rows.clone()), rows);
            for (row, out) in out.chunks_exact_mut(width).enumerate() {
                out.iter_mut().enumerate().for_each(|(column, out)| *out = columns[column * len + row]);
            }
        });
        Array2::from_shape_vec((self.len, width), results).expect("the length is the product")
    }
}
