//! Columns, labels, roles and lags: the tables that opticom learns from.
//!
//! A [`Table`] has named columns of numbers, times and [`Labels`]. [`Roles`] say what each does, and a [`Dataset`] is a
//! table that has been split by them and checked. This crate neither fits nor opens files.

mod builder;
mod classes;
mod dataset;
mod error;
mod history;
mod identifiers;
mod labels;
mod lagged;
mod lagged_parts;
mod lags;
mod names;
mod precedents;
mod remedy;
mod roles;
mod row_sample;
mod sparse;
mod spellings;
mod summaries;
mod table;
mod targets;
pub mod time;
mod want;

pub use builder::TableBuilder;
pub use classes::{Classes, LabelType};
pub use dataset::{Dataset, DatasetParts, Extent, Series, hash_groups};
pub use error::{DataError, LagError, MAX_CLASSES, MAX_LABELS, MAX_LAGS};
pub use history::History;
pub use identifiers::{SkippedColumn, are_identifiers, counts_rows};
pub use labels::{Labels, number_label};
pub use lagged_parts::LaggedParts;
pub use lags::{Lag, LagRange, Lags, Runs};
pub use names::{NameError, find_name, find_names};
pub use precedents::Precedents;
pub use remedy::Remedy;
pub use roles::{Role, Roles, Task};
pub use row_sample::RowSample;
pub use sparse::{MOST_DENSE_COLUMNS, Sparse};
pub use spellings::{LabelMatch, MISSING_MARKS, Spellings, find_labels};
pub use summaries::{ColumnTotals, Summaries, is_summary_label};
pub use table::{Column, Numbers, RowLines, Table, TableError, Units, Values};
pub use targets::Targets;
pub use want::{ExpectedColumns, Kind, Want};
