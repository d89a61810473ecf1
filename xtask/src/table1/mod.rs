//! Table 1 of Garcke (2006): mean squared errors on six public sets.

use std::time::Instant;

use anyhow::Result;
use opticom::{Dataset, Folds, Roles, Score, cross_validate};

use crate::datasets::{Cache, Choice};
use crate::report::{Contender, Methods, Table, say, significant};

const FOLDS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sets: Choice,
    #[command(flatten)]
    methods: Methods,
    /// The number of ten-fold cross-validations
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    /// Choose the level within the training rows too, instead of taking the paper's. This takes hours
    #[arg(long)]
    search_level: bool,
}

/// A row of the paper's table: the set, the level, ct, opticom, and the best other method of Meyer et al. (2003).
const PUBLISHED: [(&str, u8, &str, &str, &str); 6] = [
    ("abalone", 1, "4.33 (0.32)", "4.20 (0.32)", "4.31 nnet"),
    ("auto-mpg", 2, "6.92 (0.34)", "6.21 (0.46)", "7.11 svm"),
    ("boston-housing", 1, "12.23 (1.31)", "8.92 (0.72)", "9.60 svm"),
    ("cpu", 1, "2300 (550)", "1730 (190)", "3160 ppr"),
    ("cpu-small", 2, "56.14 (1.98)", "8.74 (0.12)", "7.55 mart"),
    ("slid", 3, "39.67 (0.85)", "38.64 (0.72)", "34.13 rForest"),
];

pub fn run(args: &Args) -> Result<()> {
    let (cache, methods, mut sets) = (Cache::of_repository(), &args.methods.methods, Vec::new());
    for set in args.sets.chosen()? {
        if let Some(published) = PUBLISHED.iter().find(|(name, ..)| *name == set.name) {
            sets.push((published, Dataset::read(cache.prepared(&set)?, &Roles::default())?));
        }
    }
    say(&format!(
        "Mean squared error of {} × {FOLDS}-fold cross-validation (standard deviation of the repeats)\n",
        args.repeats
    ))?;
    let ours = methods.iter().map(|method| (method.name(), 13));
    let theirs = [("paper's ct", 12), ("paper's opticom", 12), ("best other", 13), ("seconds", 0)];
    let table = Table::start(&Vec::from_iter([("set", 14), ("level", 6)].into_iter().chain(ours).chain(theirs)))?;
    let mut notes = Vec::new();
    for (&(name, level, ct, opticom, other), data) in sets {
        let (start, level) = (Instant::now(), (!args.search_level).then_some(level));
        let mut cells = vec![name.to_owned(), level.map_or("chosen".to_owned(), |level| level.to_string())];
        for method in methods {
            let folds = Folds { count: FOLDS, repeats: args.repeats.into() };
            let result = cross_validate(&data, &Contender::options(*method, level), folds)?;
            cells.push(mean_and_deviation(&Vec::from_iter(result.folds.chunks(FOLDS).map(pooled_mse))));
            notes.extend(result.notes.iter().map(|note| format!("{name}, {}: {note}", method.name())));
        }
        cells.extend([ct, opticom, other].map(String::from));
        table.row(cells.into_iter().chain([format!("{:.1}", start.elapsed().as_secs_f64())]))?;
    }
    notes.iter().for_each(|note| eprintln!("note: {note}"));
    Ok(())
}

fn pooled_mse(folds: &[Score]) -> f64 {
    let mut pooled = Score::default();
    folds.iter().for_each(|fold| pooled.merge(fold));
    pooled.mse()
}

fn mean_and_deviation(errors: &[f64]) -> String {
    let count = errors.len() as f64;
    let mean = errors.iter().sum::<f64>() / count;
    let deviation = (errors.iter().map(|error| (error - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    match errors.len() {
        1 => significant(mean, 4),
        _ => format!("{} ({})", significant(mean, 4), significant(deviation, 2)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_has_the_mean_and_the_sample_deviation() {
        assert_eq!(mean_and_deviation(&[4.0, 4.5, 5.0]), "4.500 (0.50)");
        assert_eq!(mean_and_deviation(&[12345.6]), "12346");
    }
}
