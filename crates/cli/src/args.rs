//! The arguments that several commands share, and what they mean to the library.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use opticom::io::{DateOrder, Decimal, Format, Header};
use opticom::{Basis, Effort, Extrapolation, LagRange, Method, Objective, Options, ReadOptions, Roles, Task};

use crate::WrongCall;

/// The names of the methods.
pub const METHODS: &[(&str, Method)] =
    &[("adaptive", Method::Adaptive), ("opticom", Method::Opticom), ("classical", Method::Classical)];
/// The names of the bases.
pub const BASES: &[(&str, Basis)] = &[("simplicial", Basis::Simplicial), ("multilinear", Basis::Multilinear)];
/// The names of the efforts.
pub const EFFORTS: &[(&str, Effort)] =
    &[("fast", Effort::Fast), ("default", Effort::Default), ("thorough", Effort::Thorough)];
/// The names of the rules outside the training range.
pub const EXTRAPOLATIONS: &[(&str, Extrapolation)] =
    &[("hold", Extrapolation::Hold), ("linear", Extrapolation::Linear)];
/// The names of a regression's losses.
pub const LOSSES: &[(&str, Objective)] = &[
    ("squared", Objective::Squared),
    ("absolute", Objective::Absolute),
    ("huber", Objective::Huber),
    ("poisson", Objective::Poisson),
    ("gamma", Objective::Gamma),
    ("tweedie", Objective::Tweedie),
    ("quantile", Objective::Quantile),
];
const TASKS: &[(&str, Task)] = &[("regression", Task::Regression), ("classification", Task::Classification)];
const DECIMALS: &[(&str, Decimal)] = &[("point", Decimal::Point), ("comma", Decimal::Comma)];
const DATE_ORDERS: &[(&str, DateOrder)] =
    &[("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst), ("ymd", DateOrder::YearFirst)];
const FORMATS: &[(&str, Format)] = &[
    ("csv", Format::Csv),
    ("tsv", Format::Tsv),
    ("txt", Format::Csv),
    ("parquet", Format::Parquet),
    ("arrow", Format::Arrow),
    ("xlsx", Format::Xlsx),
    ("arff", Format::Arff),
    ("libsvm", Format::Libsvm),
];

/// A table and how to read it.
#[derive(clap::Args)]
pub(crate) struct DataArgs {
    /// The table: CSV, TSV, text, Parquet, Arrow, xlsx, ARFF or LIBSVM, plain or as .gz or .zst; - for standard input
    #[arg(id = "data", value_name = "DATA")]
    pub path: PathBuf,
    #[command(flatten)]
    reading: ReadArgs,
}

/// Overrides for what a reader finds by itself.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading (found from the file unless given)")]
pub(crate) struct ReadArgs {
    /// The file's format
    #[arg(long, ignore_case = true, value_parser = one_of(FORMATS))]
    format: Option<Format>,
    /// The character between fields, or tab, or space for any run of blanks
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<u8>,
    /// The line with the column names
    #[arg(long, value_name = "LINE", value_parser = clap::value_parser!(u64).range(1..))]
    header: Option<u64>,
    /// No line has column names; call them x1, x2 and so on
    #[arg(long, conflicts_with = "header")]
    no_header: bool,
    /// The decimal mark
    #[arg(long, value_name = "MARK", ignore_case = true, value_parser = one_of(DECIMALS))]
    decimal: Option<Decimal>,
    /// Whether 01/02/03 has the day, the month or the year first
    #[arg(long, value_name = "ORDER", ignore_case = true, value_parser = one_of(DATE_ORDERS))]
    dates: Option<DateOrder>,
    /// The text's encoding, such as windows-1252 [default: UTF-8, or UTF-16 after a byte-order mark]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The worksheet of an xlsx file [default: the first with a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The cells that mean "missing" beside empty ones, such as -999,unknown; or none [default: NA, ? and the like]
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Option<Vec<String>>,
}

impl DataArgs {
    pub fn options(&self) -> ReadOptions {
        self.reading.options()
    }
}

impl ReadArgs {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.format,
            delimiter: self.delimiter,
            header: self.header.map(Header::Line).or(self.no_header.then_some(Header::Absent)),
            decimal: self.decimal,
            dates: self.dates,
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            missing: self.missing.clone().map(|marks| if marks == ["none"] { Vec::new() } else { marks }),
        }
    }
}

/// A model to predict with.
#[derive(clap::Args)]
pub(crate) struct ModelArgs {
    /// The model file
    #[arg(id = "model", value_name = "MODEL")]
    pub path: PathBuf,
    /// Outside the training range, hold the edge value or continue the trend [default: as in the fit]
    #[arg(long, value_name = "RULE", ignore_case = true, value_parser = one_of(EXTRAPOLATIONS))]
    pub extrapolate: Option<Extrapolation>,
}

/// What to learn, and how.
#[derive(clap::Args)]
#[command(next_help_heading = "Fitting")]
pub(crate) struct FitArgs {
    /// The column to predict; repeat it for several [default: the last]
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    target: Vec<String>,
    /// The target is a rate times this column, such as the years that a policy ran
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    exposure: Option<String>,
    /// The column of row weights; a weight of 0 drops the row
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    weights: Option<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    ignore: Vec<String>,
    /// Read these inputs as labels [default: the text columns]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    categorical: Vec<String>,
    /// Read these inputs as numbers, even if they look like identifiers
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    numeric: Vec<String>,
    /// Keep rows with equal values of this column in one fold; it is not an input
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    group: Option<String>,
    /// Add earlier rows of the inputs and the target as inputs: 3 for up to three rows back, or y:1-2,u:0-4
    #[arg(long, value_name = "LAGS", value_delimiter = ',', help_heading = "Columns")]
    lags: Vec<LagRange>,

    /// Whether the target holds numbers or classes [default: classes if it holds labels or flags]
    #[arg(long, ignore_case = true, value_parser = one_of(TASKS), help_heading = "What to predict")]
    task: Option<Task>,
    /// A regression's loss [default: squared; poisson with --exposure; quantile with --quantiles]
    #[arg(long, ignore_case = true, value_parser = one_of(LOSSES), help_heading = "What to predict")]
    loss: Option<Objective>,
    /// Tweedie's variance power, from 1 to 2 [default: 1.5]
    #[arg(long, value_name = "P", allow_hyphen_values = true, help_heading = "What to predict")]
    power: Option<f64>,
    /// The quantiles to fit, such as 0.1,0.5,0.9 [default: 0.5]
    #[arg(long, value_name = "P,Q", value_delimiter = ',', help_heading = "What to predict")]
    quantiles: Vec<f64>,
    /// The prediction never falls with these inputs
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "What to predict")]
    increasing: Vec<String>,
    /// The prediction never rises with these inputs
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "What to predict")]
    decreasing: Vec<String>,

    /// The method [default: adaptive, or opticom once --level, --lambda or --basis is given]
    #[arg(long, ignore_case = true, value_parser = one_of(METHODS))]
    method: Option<Method>,
    /// How long the adaptive method searches
    #[arg(long, default_value = "default", ignore_case = true, value_parser = one_of(EFFORTS))]
    effort: Effort,
    /// Keep neighbouring rows in one fold, as a time series needs
    #[arg(long)]
    ordered: bool,
    /// The rows are in time order, oldest first: predict later rows from earlier ones [default: if dates show it]
    #[arg(long, conflicts_with = "independent")]
    forward: bool,
    /// New rows will be drawn just as these were, although the table is in time order, has replicates or is a design
    #[arg(long)]
    independent: bool,
    /// Outside the training range, hold the edge value or continue the trend [default: hold, unless that spoils a model of
    /// many inputs]
    #[arg(long, value_name = "RULE", ignore_case = true, value_parser = one_of(EXTRAPOLATIONS))]
    extrapolate: Option<Extrapolation>,
    /// End the search after this long and keep the best model so far: seconds, or 500ms, 5min, 1h
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// The largest model file that the adaptive method may write, such as 64KiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
    /// The memory budget, such as 1GiB [default: a share of what is available]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The level n [default: chosen on held-out rows]
    #[arg(long, value_name = "N", help_heading = "The paper's methods")]
    level: Option<u8>,
    /// The weight λ of the smoothness term [default: chosen on held-out rows]
    #[arg(long, value_name = "X", allow_hyphen_values = true, help_heading = "The paper's methods")]
    lambda: Option<f64>,
    /// The basis [default: simplicial]
    #[arg(long, ignore_case = true, value_parser = one_of(BASES), help_heading = "The paper's methods")]
    basis: Option<Basis>,
}

impl FitArgs {
    fn has_loss(&self) -> bool {
        self.loss.is_some() || self.power.is_some() || !self.quantiles.is_empty()
    }

    pub fn roles(&self) -> Roles {
        Roles {
            target: self.target.first().cloned(),
            further_targets: self.target.iter().skip(1).cloned().collect(),
            task: self.task.unwrap_or(if self.has_loss() { Task::Regression } else { Task::Inferred }),
            exposure: self.exposure.clone(),
            weights: self.weights.clone(),
            group: self.group.clone(),
            ignore: self.ignore.clone(),
            categorical: self.categorical.clone(),
            numeric: self.numeric.clone(),
            lags: self.lags.clone(),
        }
    }

    /// The checked settings. Threads are those of the pool on which every command runs.
    pub fn options(&self, reading: &ReadOptions) -> Result<Options, WrongCall> {
        let &Self { method, level, lambda, basis, effort, ordered, time_limit, max_size, memory, seed, .. } = self;
        if self.task == Some(Task::Classification) && self.has_loss() {
            return Err(WrongCall(
                "a loss, a power and quantiles belong to a regression; classes have the log loss".into(),
            ));
        }
        let extrapolation = self.extrapolate.unwrap_or_default();
        let number = |mark: &String| mark.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let options = Options {
            method,
            level,
            lambda,
            basis,
            effort,
            ordered,
            extrapolation,
            time_limit,
            max_size,
            memory,
            seed,
            loss: self.loss,
            power: self.power,
            quantiles: self.quantiles.clone(),
            increasing: self.increasing.clone(),
            decreasing: self.decreasing.clone(),
            always_hold: self.extrapolate.is_some(),
            forward: self.forward,
            independent: self.independent,
            missing_targets: reading.missing.as_ref().map(|marks| marks.iter().filter_map(number).collect()),
            missing_marks: reading.missing.clone(),
            ..Options::default()
        };
        options.checked_method().map(|_| options).map_err(|error| WrongCall(error.to_string()))
    }
}

/// Parses one of a few names into the library's own value.
pub(crate) fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(|name| {
        choices
            .iter()
            .find(|choice| choice.0.eq_ignore_ascii_case(&name))
            .map(|choice| choice.1)
            .ok_or("unknown choice")
    })
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" | b"whitespace" => Ok(b' '),
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\n\r.+-".contains(&byte) => Ok(byte),
        _ => Err("expected tab, space, or one ASCII character that cannot be part of a number"),
    }
}

fn parse_duration(text: &str) -> anyhow::Result<Duration> {
    Ok(match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    })
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<bytesize::ByteSize>().ok().filter(|size| size.0 > 0);
    size.map(|size| size.0).ok_or("expected a size such as 500000, 64KiB or 1.5GB")
}
