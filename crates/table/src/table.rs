//! Named columns of numbers and labels: what a fit and a prediction read.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ndarray::{Array1, ArrayBase, ArrayView1, ArrayView2, Axis, CowRepr, Ix1};

use crate::sparse::Selection;
use crate::time::format_time;
use crate::{Labels, MOST_DENSE_COLUMNS, NameError, Sparse, find_name, find_names};

/// A numeric column, owned or borrowed with any stride. NaN marks a missing value.
// Naming the element type, which the alias `CowArray` leaves to a projection, keeps tables covariant in `'a`.
pub type Numbers<'a> = ArrayBase<CowRepr<'a, f64>, Ix1, f64>;

/// The unit that each column's numbers were written with, by the column's name.
pub type Units = BTreeMap<String, String>;

/// The cells of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum Values<'a> {
    /// Numbers.
    Numeric(Numbers<'a>),
    /// Dates or timestamps, as seconds since 1970-01-01 00:00 UTC.
    Time(Numbers<'a>),
    /// Labels.
    Categorical(Labels),
    /// Numbers, most of which are left out.
    Sparse(Sparse),
}

impl From<Vec<f64>> for Values<'_> {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Numeric(Array1::from(numbers).into())
    }
}

impl Values<'_> {
    /// The number of cells.
    pub fn rows(&self) -> usize {
        match self {
            Self::Numeric(numbers) | Self::Time(numbers) => numbers.len(),
            Self::Categorical(labels) => labels.codes.len(),
            Self::Sparse(sparse) => sparse.rows(),
        }
    }

    /// The numbers of a numeric or time column that stores all of them.
    pub fn numbers(&self) -> Option<ArrayView1<'_, f64>> {
        match self {
            Self::Numeric(numbers) | Self::Time(numbers) => Some(numbers.view()),
            Self::Categorical(_) | Self::Sparse(_) => None,
        }
    }

    /// The entries of a sparse column.
    pub fn sparse(&self) -> Option<&Sparse> {
        if let Self::Sparse(sparse) = self { Some(sparse) } else { None }
    }

    /// A copy of the numbers of any column but one of labels.
    pub fn to_numbers(&self) -> Option<Vec<f64>> {
        self.numbers().map(|own| own.to_vec()).or_else(|| self.sparse().map(Sparse::to_vec))
    }

    /// The same cells, with those that a sparse column leaves out.
    #[must_use]
    pub fn into_dense(self) -> Self {
        if let Self::Sparse(sparse) = self { sparse.to_vec().into() } else { self }
    }

    /// A copy that borrows the numbers.
    pub fn borrowed(&self) -> Values<'_> {
        match self {
            Self::Numeric(numbers) => Values::Numeric(numbers.view().into()),
            Self::Time(seconds) => Values::Time(seconds.view().into()),
            Self::Categorical(labels) => Values::Categorical(labels.clone()),
            Self::Sparse(sparse) => Values::Sparse(sparse.clone()),
        }
    }

    /// The cells as labels. Numbers and times get their shortest spelling.
    pub fn labels(&self) -> Cow<'_, Labels> {
        match self {
            Self::Numeric(numbers) => Cow::Owned(Labels::from_numbers(numbers.iter().copied())),
            Self::Time(seconds) => Cow::Owned(Labels::spelled(seconds.iter().copied(), format_time)),
            Self::Categorical(labels) => Cow::Borrowed(labels),
            Self::Sparse(sparse) => Cow::Owned(Labels::from_numbers(sparse.to_vec())),
        }
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Values<'static> {
        match self {
            Self::Numeric(numbers) => Values::Numeric(numbers.select(Axis(0), rows).into()),
            Self::Time(numbers) => Values::Time(numbers.select(Axis(0), rows).into()),
            Self::Categorical(Labels { names, codes }) => Values::Categorical(Labels {
                names: names.clone(),
                codes: rows.iter().map(|&row| codes[row]).collect(),
            }),
            Self::Sparse(sparse) => Values::Sparse(sparse.select(&Selection::new(rows, sparse.rows()))),
        }
    }
}

/// A name and its cells.
#[derive(Debug, Clone, PartialEq)]
pub struct Column<'a> {
    /// The name by which a model finds the column.
    pub name: String,
    /// The cells.
    pub values: Values<'a>,
}

impl Column<'_> {
    /// A numeric column that owns its numbers.
    pub fn numeric(name: impl Into<String>, numbers: impl IntoIterator<Item = f64>) -> Self {
        Self { name: name.into(), values: Values::Numeric(Array1::from_iter(numbers).into()) }
    }

    /// A categorical column without missing labels.
    pub fn categorical(name: impl Into<String>, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { name: name.into(), values: Values::Categorical(labels.into_iter().map(Some).collect()) }
    }
}

/// The line of its file that each row came from, kept as runs of consecutive lines.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RowLines {
    /// The first row of each run, with its line.
    runs: Vec<(usize, u64)>,
}

impl RowLines {
    /// Records the lines of another table whose first row becomes `first_row`.
    pub fn append(&mut self, first_row: usize, other: &Self) {
        self.set(first_row, other.line(0));
        other.runs.iter().for_each(|&(row, line)| self.set(first_row + row, line));
    }

    /// Records that `row` starts on `line`, and so on for later rows. Rows must come in rising order.
    #[inline]
    pub fn set(&mut self, row: usize, line: u64) {
        let (first, first_line) = self.runs.last().copied().unwrap_or((0, 1));
        if first_line + (row - first) as u64 != line {
            self.runs.push((row, line));
        }
    }

    /// The line of a row. Where none was recorded, row 0 is line 1.
    pub fn line(&self, row: usize) -> u64 {
        let runs = &self.runs[..self.runs.partition_point(|&(first, _)| first <= row)];
        let (first, line) = runs.last().copied().unwrap_or((0, 1));
        line + (row - first) as u64
    }
}

/// Columns of equal length.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table<'a> {
    columns: Vec<Column<'a>>,
    rows: usize,
    /// Where the rows came from, for messages.
    pub lines: RowLines,
    /// Whether labels such as `NA` and `?` may stand for missing values. A reader leaves that open, since it takes the
    /// whole column or a model to tell. Otherwise they are labels like any other.
    pub has_missing_marks: bool,
    /// What the reader took off the numbers, such as `kg`.
    pub units: Units,
    /// In a batch, a guess at the rows of all batches, for a [`TableBuilder`](crate::TableBuilder). Otherwise 0.
    pub expected_rows: usize,
}

/// Columns that do not form a table.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("column {name:?} has {found} rows, but the table has {expected}")]
pub struct TableError {
    name: String,
    found: usize,
    expected: usize,
}

impl<'a> Table<'a> {
    /// Checks that the columns are equally long.
    pub fn new(columns: Vec<Column<'a>>) -> Result<Self, TableError> {
        let rows = columns.first().map_or(0, |column| column.values.rows());
        Self::with_lines(columns, rows, RowLines::default())
    }

    /// Like [`Table::new`], for rows of known number and origin. There may be no column.
    pub fn with_lines(columns: Vec<Column<'a>>, rows: usize, lines: RowLines) -> Result<Self, TableError> {
        let table = Self { columns, rows, lines, ..Self::default() };
        table.columns.iter().try_for_each(|column| table.check_length(column))?;
        Ok(table)
    }

    /// Other columns for the same rows.
    pub fn with_columns<'b>(&self, columns: Vec<Column<'b>>) -> Result<Table<'b>, TableError> {
        let table = Table::with_lines(columns, self.rows, self.lines.clone())?;
        Ok(Table { has_missing_marks: self.has_missing_marks, units: self.units.clone(), ..table })
    }

    /// A copy that borrows the numbers.
    pub fn borrowed(&self) -> Table<'_> {
        let columns = self.columns.iter().map(|own| Column { name: own.name.clone(), values: own.values.borrowed() });
        self.with_columns(columns.collect()).expect("the columns are equally long")
    }

    /// Whether any column is sparse.
    pub fn has_sparse_columns(&self) -> bool {
        self.columns.iter().any(|column| column.values.sparse().is_some())
    }

    /// Whether its sparse columns are [many](MOST_DENSE_COLUMNS), and store under an eighth of their cells.
    pub fn should_stay_sparse(&self) -> bool {
        let sparse = || self.columns.iter().filter_map(|column| column.values.sparse());
        let (count, stored) = (sparse().count(), sparse().map(|own| own.entries().len()).sum::<usize>());
        count > MOST_DENSE_COLUMNS && 8 * stored < self.rows * count
    }

    /// The same cells, with those that sparse columns leave out.
    #[must_use]
    pub fn into_dense(self) -> Self {
        let dense = |Column { name, values }| Column { name, values: values.into_dense() };
        Self { columns: self.columns.into_iter().map(dense).collect(), ..self }
    }

    /// Runs of rows that would take about 16 MiB each if they were dense. There is at least one.
    pub fn dense_runs(&self) -> impl Iterator<Item = Vec<usize>> + use<> {
        let (rows, step) = (self.rows, ((1 << 21) / self.columns.len().max(1)).max(1));
        (0..rows.max(1)).step_by(step).map(move |first| Vec::from_iter(first..rows.min(first + step)))
    }

    /// Takes the columns out, and leaves the rows without any.
    pub(crate) fn take_columns(&mut self) -> Vec<Column<'a>> {
        std::mem::take(&mut self.columns)
    }

    /// Checks that a column has as many rows as the table.
    pub fn check_length(&self, column: &Column) -> Result<(), TableError> {
        match column.values.rows() {
            found if found == self.rows => Ok(()),
            found => Err(TableError { name: column.name.clone(), found, expected: self.rows }),
        }
    }

    /// Rows without any column: all that a constant model needs.
    pub fn without_columns(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    /// Borrows a matrix with one row a sample. The columns are named `x0`, `x1` and so on.
    pub fn from_matrix(matrix: ArrayView2<'a, f64>) -> Self {
        let column =
            |j| Column { name: format!("x{j}"), values: Values::Numeric(matrix.index_axis_move(Axis(1), j).into()) };
        Self { columns: (0..matrix.ncols()).map(column).collect(), ..Self::without_columns(matrix.nrows()) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// Gives up the columns.
    pub fn into_columns(self) -> Vec<Column<'a>> {
        self.columns
    }

    /// The position of a column; see [`find_name`].
    pub fn position(&self, name: &str) -> Result<usize, NameError> {
        find_name(self.columns.iter().map(|column| column.name.as_str()), name)
    }

    /// A column by its name; see [`find_name`].
    pub fn column(&self, name: &str) -> Result<&Column<'a>, NameError> {
        Ok(&self.columns[self.position(name)?])
    }

    /// The named columns, in that order and spelling.
    pub fn arranged(self, names: &[impl AsRef<str>]) -> Result<Self, NameError> {
        let own: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        if own.iter().copied().eq(names.iter().map(AsRef::as_ref)) {
            return Ok(self);
        }
        let positions = find_names(&own, names.iter().map(AsRef::as_ref))?;
        let mut values: Vec<_> = self.columns.into_iter().map(|column| Some(column.values)).collect();
        let column = |(position, name): (usize, &_)| {
            Some(Column { name: AsRef::<str>::as_ref(name).to_owned(), values: values[position].take()? })
        };
        Ok(Self { columns: positions.into_iter().zip(names).filter_map(column).collect(), ..self })
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Table<'static> {
        let selection = std::cell::LazyCell::new(|| Selection::new(rows, self.rows));
        let select = |Column { name, values }: &Column| {
            let sparse = values.sparse().map(|own| Values::Sparse(own.select(&selection)));
            Column { name: name.clone(), values: sparse.unwrap_or_else(|| values.select(rows)) }
        };
        let mut lines = RowLines::default();
        rows.iter().enumerate().for_each(|(new, &old)| lines.set(new, self.lines.line(old)));
        let (columns, units) = (self.columns.iter().map(select).collect(), self.units.clone());
        Table { columns, rows: rows.len(), lines, units, expected_rows: 0, ..*self }
    }
}
