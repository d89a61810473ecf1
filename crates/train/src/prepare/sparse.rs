//! What a search makes of sparse columns: a few are frequent enough for grids, and all get a straight line.
//!
//! Only their counts decide. A choice by the target, among so many columns, would flatter the held-out rows.

use std::cmp::Reverse;

use opticom_adapt::{Constraint, ProblemError, SparseColumns, folds};
use opticom_model::{Feature, Input, InputKind, Warp};
use opticom_table::{Column, Table, Values};

use crate::goal::Goal;
use crate::thinning::thinned;
use crate::{Dataset, DatasetParts, Error, Options, Tuning};

/// The entries from which the range of all columns is estimated, and the share of them beyond either end of it.
const POOLED: usize = 1 << 16;
const TAIL: usize = 1000;

/// The cells of a numeric column that are neither missing nor next to zero.
fn entries<'a>(values: &'a Values) -> impl Iterator<Item = (usize, f64)> + 'a {
    let dense = values.numbers().into_iter().flat_map(|own| own.into_iter().copied().enumerate());
    dense.chain(values.sparse().into_iter().flat_map(|own| own.entries())).filter(|own| own.1.is_normal())
}

/// The positions of the columns that pass a test of their count, the most frequent first.
fn by_count(table: &Table, passes: impl Fn(&Column, usize) -> bool) -> Vec<usize> {
    let counted = table.columns().iter().enumerate().map(|(at, own)| (at, entries(&own.values).count(), own));
    let mut passed = Vec::from_iter(counted.filter(|&(_, count, column)| passes(column, count)));
    passed.sort_by_key(|own| Reverse(own.1));
    passed.into_iter().map(|own| own.0).collect()
}

/// The same rows, with up to `most` frequent columns and all monotone ones made dense.
pub(crate) fn with_frequent_dense<'a>(data: &'a Dataset, goal: &Goal, most: usize, options: &Options) -> Dataset<'a> {
    let fewest = Tuning::FEWEST_ENTRIES.max((options.tuning.frequent_share * data.rows() as f64) as usize);
    let is_frequent = |column: &Column, count: usize| column.values.sparse().is_some() && count >= fewest;
    let mut frequent = by_count(&data.inputs, is_frequent);
    frequent.truncate(most.min(options.tuning.frequent_columns));
    let parts = data.borrowed();
    let column = |(position, Column { name, values }): (usize, Column<'a>)| {
        let is_dense = frequent.contains(&position) || goal.constraint(&name) != Constraint::Free;
        Column { name, values: if is_dense { values.into_dense() } else { values } }
    };
    let columns = parts.inputs.into_columns().into_iter().enumerate().map(column).collect();
    let inputs = data.inputs.with_columns(columns).expect("the columns are equally long");
    Dataset::from_checked(DatasetParts { inputs, ..parts })
}

/// Gives each sparse input the range that they have between them, within some times its own. A few entries say little
/// of a column's range, and its line would be cut off on many new rows.
pub(super) fn share_range(inputs: &mut [Input], table: &Table) {
    let sparse = || table.columns().iter().filter(|own| own.values.sparse().is_some());
    let all = || sparse().flat_map(|own| entries(&own.values)).map(|own| own.1);
    let mut pooled = Vec::from_iter(thinned(all(), all().count(), POOLED).chain([0.0]));
    pooled.sort_unstable_by(f64::total_cmp);
    let [low, high] = [pooled[pooled.len() / TAIL], pooled[pooled.len() - 1 - pooled.len() / TAIL]];
    for (input, _) in inputs.iter_mut().zip(table.columns()).filter(|own| own.1.values.sparse().is_some()) {
        if let InputKind::Numeric(own) = &mut input.kind {
            let reach = Tuning::SHARED_REACH * own.max.max(-own.min);
            (own.min, own.max) = (own.min.min(low.max(-reach)), own.max.max(high.min(reach)));
        }
    }
}

/// For each row, a hash of its sparse cells. Empty if there are none.
pub(super) fn row_keys(table: &Table) -> Vec<u64> {
    let mut keys = vec![0; if table.has_sparse_columns() { table.rows() } else { 0 }];
    for (column, position) in table.columns().iter().zip(0..).filter(|own| own.0.values.sparse().is_some()) {
        entries(&column.values)
            .for_each(|(row, x)| keys[row] = folds::key(folds::key(keys[row], position), x.to_bits()));
    }
    keys
}

/// The lines of up to `most` columns, with a feature for each. Dense columns that are mostly zero are among them, since
/// they may be collinear with the others.
pub(super) fn lines(
    inputs: &[Input],
    table: &Table,
    goal: &Goal,
    most: usize,
) -> Result<(Option<SparseColumns>, Vec<Feature>), Error> {
    let has_line = |Column { name, values }: &Column, count: usize| {
        let is_sparse = values.sparse().is_some() || (matches!(values, Values::Numeric(_)) && 2 * count < table.rows());
        count > 0 && is_sparse && goal.constraint(name) == Constraint::Free
    };
    let mut chosen = by_count(table, has_line);
    chosen.truncate(most);
    chosen.sort_unstable();
    let ends = |input: usize| inputs[input].numeric().map_or([0.0; 2], |own| [own.min.min(0.0), own.max.max(0.0)]);
    let feature = |&input: &usize| {
        let warp = Warp::linear(ends(input)[0], ends(input)[1])?;
        Ok(Feature::Number { input, missing: warp.apply(0.0), warp })
    };
    let features = chosen.iter().map(feature).collect::<Result<_, Error>>()?;
    let columns = chosen.iter().map(|&input| (ends(input), entries(&table.columns()[input].values)));
    let lines = SparseColumns::new(table.rows(), columns).ok_or(ProblemError::Sparse)?;
    Ok((Some(lines), features))
}
