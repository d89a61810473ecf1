//! Named columns of numbers and labels: what a fit and a prediction read.

use ndarray::{Array1, ArrayBase, ArrayView1, ArrayView2, Axis, CowRepr, Ix1};

/// A numeric column, owned or borrowed with any stride. NaN marks a missing value.
// Naming the element type, which the alias `CowArray` leaves to a projection, keeps tables covariant in `'a`.
pub type Numbers<'a> = ArrayBase<CowRepr<'a, f64>, Ix1, f64>;

/// A categorical column: each row holds the index of its name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    /// The distinct labels, in any order.
    pub names: Vec<String>,
    /// One index into `names` a row, or [`Labels::MISSING`].
    pub codes: Vec<u32>,
}

impl Labels {
    /// The code of a row without a label.
    pub const MISSING: u32 = u32::MAX;

    /// The label of a row, if it has one.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }
}

impl<S: AsRef<str>> FromIterator<Option<S>> for Labels {
    fn from_iter<I: IntoIterator<Item = Option<S>>>(rows: I) -> Self {
        let mut names = Vec::new();
        let mut known = std::collections::HashMap::new();
        let mut code = |name: &str| {
            known.get(name).copied().unwrap_or_else(|| {
                let code = names.len() as u32;
                names.push(name.to_owned());
                known.insert(name.to_owned(), code);
                code
            })
        };
        let codes = rows.into_iter().map(|row| row.map_or(Self::MISSING, |name| code(name.as_ref()))).collect();
        Self { names, codes }
    }
}

/// The cells of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum Values<'a> {
    /// Numbers.
    Numeric(Numbers<'a>),
    /// Dates or timestamps, as seconds since 1970-01-01 00:00 UTC.
    Time(Numbers<'a>),
    /// Labels.
    Categorical(Labels),
}

impl Values<'_> {
    /// The number of cells.
    pub fn rows(&self) -> usize {
        match self {
            Self::Numeric(numbers) | Self::Time(numbers) => numbers.len(),
            Self::Categorical(labels) => labels.codes.len(),
        }
    }

    /// The numbers of a numeric or time column.
    pub fn numbers(&self) -> Option<ArrayView1<'_, f64>> {
        match self {
            Self::Numeric(numbers) | Self::Time(numbers) => Some(numbers.view()),
            Self::Categorical(_) => None,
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
    /// Records that `row` starts on `line`, and so on for later rows. Rows must come in rising order.
    pub fn set(&mut self, row: usize, line: u64) {
        if self.line(row) != line {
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
}

/// Columns that do not form a table.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("column {name:?} has {found} rows, but the first column has {expected}")]
pub struct TableError {
    name: String,
    found: usize,
    expected: usize,
}

impl<'a> Table<'a> {
    /// Checks that the columns are equally long.
    pub fn new(columns: Vec<Column<'a>>) -> Result<Self, TableError> {
        let rows = columns.first().map_or(0, |column| column.values.rows());
        match columns.iter().find(|column| column.values.rows() != rows) {
            Some(odd) => Err(TableError { name: odd.name.clone(), found: odd.values.rows(), expected: rows }),
            None => Ok(Self { columns, rows, lines: RowLines::default() }),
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

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Table<'static> {
        let select = |column: &Column| Column { name: column.name.clone(), values: column.values.select(rows) };
        let mut lines = RowLines::default();
        rows.iter().enumerate().for_each(|(new, &old)| lines.set(new, self.lines.line(old)));
        Table { columns: self.columns.iter().map(select).collect(), rows: rows.len(), lines }
    }
}

/// A name that does not pick exactly one column.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// No column has the name.
    #[error("there is no column {name:?}; the columns are {available}")]
    Missing {
        /// The name that was asked for.
        name: String,
        /// The first few names that exist.
        available: String,
    },
    /// Several columns have the name.
    #[error("more than one column is named {0:?}")]
    Doubled(String),
}

/// The position of `wanted` among `names`. An exact match wins; otherwise letter case and padding are ignored.
pub fn find_name<'n>(names: impl Iterator<Item = &'n str> + Clone, wanted: &str) -> Result<usize, NameError> {
    const NAMES_SHOWN: usize = 12;
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        names.clone().enumerate().filter(|(_, name)| same(name)).map(|(position, _)| position).collect()
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() {
        let folded = wanted.trim().to_lowercase();
        found = matching(&|name| name.trim().to_lowercase() == folded);
    }
    match found[..] {
        [position] => Ok(position),
        [] => {
            let mut shown: Vec<String> = names.clone().take(NAMES_SHOWN).map(|name| format!("{name:?}")).collect();
            shown.extend(names.clone().nth(NAMES_SHOWN).map(|_| "…".to_owned()));
            Err(NameError::Missing { name: wanted.to_owned(), available: shown.join(", ") })
        }
        _ => Err(NameError::Doubled(wanted.to_owned())),
    }
}
