//! Builds lags for a table that comes in parts, from the last rows of each run so far.

use foldhash::HashMap;

use crate::lagged::shifted;
use crate::{Column, Labels, Lags, NameError, Table, Values};

/// What the earlier parts of a table pass on to the next. It holds [`Lags::depth`] rows for each run.
#[derive(Debug, Clone)]
pub struct History {
    lags: Lags,
    /// By the run's label.
    tails: HashMap<Option<String>, Tail>,
}

#[derive(Debug, Clone, Default)]
struct Tail {
    rows: usize,
    /// For each lagged column, its last cells, the newest first.
    cells: Vec<Vec<Cell>>,
}

#[derive(Debug, Clone)]
enum Cell {
    Number(f64),
    Label(Option<String>),
}

impl History {
    /// That of no rows.
    pub fn new(lags: Lags) -> Self {
        Self { lags, tails: HashMap::default() }
    }

    /// The next part, with one more column for each lag of a column that it has. Also returns the rows whose history is
    /// complete, in order. Every part must have the same columns.
    pub fn extend(&mut self, table: Table<'static>) -> Result<(Table<'static>, Vec<usize>), NameError> {
        let (runs, depth) = (self.lags.runs(&table)?, self.lags.depth());
        let group = self.lags.group.as_ref().and_then(|name| table.column(name).ok());
        let labels = group.map(|own| own.values.labels().into_owned().tidied());
        let label = |run: &Vec<usize>| Some(labels.as_ref()?.get(*run.first()?)?.to_owned());
        let mut tails = Vec::from_iter(runs.0.iter().map(|run| self.tails.remove(&label(run)).unwrap_or_default()));

        let (mut added, by_column) = (Vec::new(), self.lags.terms.chunk_by(|a, b| a.column == b.column));
        let present = by_column.filter_map(|lags| Some((lags, &table.column(&lags[0].column).ok()?.values)));
        for (position, (lags, values)) in present.enumerate() {
            tails.iter_mut().for_each(|tail| tail.cells.resize(tail.cells.len().max(position + 1), Vec::new()));
            for lag in lags {
                let mut own = shifted(values, &runs, lag.steps);
                for (run, tail) in runs.0.iter().zip(&tails) {
                    for (&row, back) in run.iter().zip((0..lag.steps).rev()) {
                        tail.cells[position].get(back).into_iter().for_each(|cell| cell.write(&mut own, row));
                    }
                }
                added.push(Column { name: lag.name(), values: own });
            }
            for (run, tail) in runs.0.iter().zip(&mut tails) {
                let newest = run.iter().rev().map(|&row| Cell::read(values, row));
                tail.cells[position] = newest.chain(std::mem::take(&mut tail.cells[position])).take(depth).collect();
            }
        }
        let mut complete = Vec::new();
        for (run, tail) in runs.0.iter().zip(tails) {
            complete.extend(run.iter().skip(depth.saturating_sub(tail.rows)));
            self.tails.insert(label(run), Tail { rows: tail.rows + run.len(), ..tail });
        }
        complete.sort_unstable();
        let mut table = table;
        let columns = table.take_columns().into_iter().chain(added).collect();
        Ok((table.with_columns(columns).expect("a lag is as long as its column"), complete))
    }
}

impl Cell {
    fn read(values: &Values, row: usize) -> Self {
        match values {
            Values::Numeric(numbers) | Values::Time(numbers) => Self::Number(numbers[row]),
            Values::Sparse(sparse) => Self::Number(sparse.get(row)),
            Values::Categorical(labels) => Self::Label(labels.get(row).map(str::to_owned)),
        }
    }

    fn write(&self, values: &mut Values, row: usize) {
        match (self, values) {
            (&Self::Number(number), Values::Numeric(numbers) | Values::Time(numbers)) => numbers[row] = number,
            (Self::Label(Some(label)), Values::Categorical(Labels { names, codes })) => {
                let code = names.iter().position(|own| own == label).unwrap_or(names.len());
                names.extend((code == names.len()).then(|| label.clone()));
                codes[row] = code as u32;
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Lag, TableBuilder};

    #[test]
    fn parts_of_any_length_get_the_lags_of_the_whole() {
        let (rows, run) = (Vec::from_iter(0..40), |row: usize| ["a", "b", "a"][row % 3]);
        let table = |rows: &[usize]| {
            let texts = |of: &dyn Fn(usize) -> String| Vec::from_iter(rows.iter().map(|&row| of(row)));
            let x = Column::numeric("x", rows.iter().map(|&row| row as f64));
            let (runs, names) = (texts(&|row| run(row).into()), texts(&|row| format!("n{row}")));
            Table::new(vec![x, Column::categorical("run", runs), Column::categorical("name", names)]).unwrap()
        };
        let terms = [("x", 1), ("x", 3), ("name", 2)].map(|(column, steps)| Lag { column: column.into(), steps });
        let earlier = |row: usize, steps: usize| (0..row).rev().filter(|&own| run(own) == run(row)).nth(steps - 1);
        for length in [1, 2, 7, 40] {
            let mut history = History::new(Lags { terms: terms.to_vec(), group: Some("run".into()) });
            let (mut all, mut complete) = (TableBuilder::default(), Vec::new());
            for part in rows.chunks(length) {
                let (table, own) = history.extend(table(part)).unwrap();
                complete.extend(own.into_iter().map(|row| part[row]));
                all.append(table).unwrap();
            }
            let all = all.finish();
            let cell = |name: &str, row: usize| all.column(name).unwrap().values.labels().get(row).map(str::to_owned);
            for &row in &rows {
                assert_eq!(cell("x[t-3]", row), earlier(row, 3).map(|own| own.to_string()));
                assert_eq!(cell("name[t-2]", row), earlier(row, 2).map(|own| format!("n{own}")));
                assert_eq!(complete.contains(&row), earlier(row, 3).is_some());
            }
        }
    }
}
