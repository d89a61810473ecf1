//! Builds the lagged inputs of a NARX model from a table in time order.

use ndarray::Array1;

use crate::{
    Column, DataError, Labels, Lag, LagError, LagRange, Lags, MAX_LAGS, Role, Runs, SkippedColumn, Table, Values,
    find_name,
};

/// A table with its lags as further columns, less the rows whose history is incomplete.
pub(crate) struct Lagged {
    pub table: Table<'static>,
    pub roles: Vec<Role>,
    pub lags: Lags,
    pub skipped: Vec<SkippedColumn>,
}

impl Lagged {
    /// `roles` has one role for each column.
    pub fn new(table: &Table, roles: &[Role], ranges: &[LagRange]) -> Result<Self, DataError> {
        let columns = || table.columns().iter().zip(roles.iter().copied());
        let group = columns().find(|&(_, role)| role == Role::Group).map(|(column, _)| column);
        let runs = Runs::new(table.rows(), group.map(|group| &group.values));
        let is_signal =
            |role: Role| role.is_target() || matches!(role, Role::Input | Role::Numeric | Role::Categorical);
        let signals: Vec<_> = columns().filter(|&(_, role)| is_signal(role)).collect();
        let mut named = vec![Vec::new(); signals.len()];
        for range in ranges {
            let Some(name) = &range.column else { continue };
            let names = signals.iter().map(|(column, _)| column.name.as_str());
            named[find_name(names, name).map_err(LagError::Column)?].push(range);
        }
        let general: Vec<_> = ranges.iter().filter(|range| range.column.is_none()).collect();

        let mut built: Vec<_> = columns().filter(|&(_, role)| !is_signal(role)).map(|(c, r)| (c.clone(), r)).collect();
        let (mut terms, mut skipped) = (Vec::new(), Vec::new());
        for (&(column, role), named) in signals.iter().zip(&named) {
            if role == Role::Input && is_clock(column, &runs)? && named.is_empty() {
                skipped.push(SkippedColumn { name: column.name.clone(), reason: "the clock of the series".into() });
                continue;
            }
            let ranges = if named.is_empty() { &general } else { named };
            let is_wanted = |steps: &usize| ranges.iter().any(|range| range.steps.contains(steps));
            if role.is_target() || ranges.is_empty() || is_wanted(&0) {
                built.push((column.clone(), role));
            }
            for steps in (1..=MAX_LAGS).filter(is_wanted) {
                if terms.len() == MAX_LAGS {
                    return Err(LagError::TooMany.into());
                }
                let lag = Lag { column: column.name.clone(), steps };
                let lagged = Column { name: lag.name(), values: shifted(&column.values, &runs, steps) };
                let as_input = if lagged.values.numbers().is_some() { Role::Numeric } else { Role::Categorical };
                built.push((lagged, if role.is_target() { as_input } else { role }));
                terms.push(lag);
            }
        }

        let lags = Lags { terms, group: group.map(|group| group.name.clone()) };
        let mut complete: Vec<usize> = runs.0.iter().flat_map(|run| run.iter().skip(lags.depth())).copied().collect();
        if complete.is_empty() {
            return Err(LagError::TooShort(lags.depth()).into());
        }
        complete.sort_unstable();
        let (columns, roles) = built.into_iter().unzip();
        let table = table.with_columns(columns)?.select(&complete);
        Ok(Self { table, roles, lags, skipped })
    }
}

pub(crate) fn shifted(values: &Values, runs: &Runs, steps: usize) -> Values<'static> {
    match values {
        Values::Numeric(numbers) => runs.shift(steps, f64::NAN, |row| numbers[row]).into(),
        Values::Time(seconds) => Values::Time(Array1::from(runs.shift(steps, f64::NAN, |row| seconds[row])).into()),
        Values::Categorical(Labels { names, codes }) => Values::Categorical(Labels {
            names: names.clone(),
            codes: runs.shift(steps, Labels::MISSING, |row| codes[row]),
        }),
        Values::Sparse(sparse) => runs.shift(steps, f64::NAN, |row| sparse.get(row)).into(),
    }
}

/// Whether a column only counts time: dates that never fall, or numbers that rise in steps of about one size.
fn is_clock(column: &Column, runs: &Runs) -> Result<bool, LagError> {
    let Some(numbers) = column.values.numbers() else { return Ok(false) };
    let steps = runs.0.iter().flat_map(|run| run.windows(2)).map(|rows| numbers[rows[1]] - numbers[rows[0]]);
    let (least, most) = steps.fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), step| (a.min(step), b.max(step)));
    match column.values {
        Values::Time(_) if most <= 0.0 && least < 0.0 => Err(LagError::Backwards(column.name.clone())),
        Values::Time(_) => Ok(least >= 0.0),
        _ => Ok(least > 0.0 && most <= 10.0 * least),
    }
}
