//! The synthetic sets of Friedman (1991), as section 5 of Garcke (2006) states them.

use std::f64::consts::PI;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use opticom::io::{CsvText, OutputFile};
use opticom::{Column, Dataset, Model, Table};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// Training and test rows come from different streams of one seed.
const TRAINING: u64 = 0;
const TEST: u64 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Friedman {
    /// Ten inputs, of which five are noise
    #[value(name = "friedman1", alias = "1")]
    One,
    /// The impedance of a circuit, from four inputs
    #[value(name = "friedman2", alias = "2")]
    Two,
    /// Its phase shift
    #[value(name = "friedman3", alias = "3")]
    Three,
    /// The rows of friedman1 with only the five inputs that matter
    #[value(name = "friedman1-five", alias = "1-five")]
    OneWithoutNoiseInputs,
}

struct Row {
    inputs: Vec<f64>,
    exact: f64,
    noisy: f64,
}

/// Rows of one set, by columns.
pub struct Sample {
    columns: Vec<Vec<f64>>,
    /// The function's values.
    pub exact: Vec<f64>,
    /// The targets.
    pub noisy: Vec<f64>,
}

impl Friedman {
    pub fn name(self) -> String {
        self.to_possible_value().expect("no set is hidden").get_name().to_owned()
    }

    fn dimension(self) -> usize {
        match self {
            Self::One => 10,
            Self::OneWithoutNoiseInputs => 5,
            Self::Two | Self::Three => 4,
        }
    }

    fn ranges(self) -> &'static [(f64, f64)] {
        match self {
            Self::One | Self::OneWithoutNoiseInputs => &[(0.0, 1.0); 10],
            Self::Two | Self::Three => &[(0.0, 100.0), (40.0 * PI, 560.0 * PI), (0.0, 1.0), (1.0, 11.0)],
        }
    }

    /// The function's value, and the standard deviation of the noise.
    fn truth(self, x: &[f64]) -> (f64, f64) {
        let reactance = || x[1] * x[2] - 1.0 / (x[1] * x[3]);
        match self {
            Self::One | Self::OneWithoutNoiseInputs => {
                (10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4], 1.0)
            }
            Self::Two => (x[0].hypot(reactance()), 125.0),
            Self::Three => (reactance().atan2(x[0]), 0.1),
        }
    }

    /// Endless rows, so that a shorter sample is the start of a longer one.
    fn rows(self, seed: u64, stream: u64) -> impl Iterator<Item = Row> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(stream);
        std::iter::repeat_with(move || {
            let mut inputs = Vec::from_iter(self.ranges().iter().map(|&(low, high)| rng.random_range(low..high)));
            let (exact, noise) = self.truth(&inputs);
            inputs.truncate(self.dimension());
            Row { inputs, exact, noisy: exact + noise * rng.sample::<f64, _>(StandardNormal) }
        })
    }

    /// The root mean square error of a model's gradient at the sample's rows, with each input scaled to \[0, 1\].
    pub fn gradient_error(self, model: &Model, sample: &Sample) -> Result<f64> {
        let gradients = model.gradient(&sample.inputs()?)?;
        let square = |((row, input), found): ((usize, usize), &f64)| {
            let width = self.ranges()[input].1 - self.ranges()[input].0;
            let at = |step: f64| {
                let mut x = Vec::from_iter(sample.columns.iter().map(|column| column[row]));
                x[input] += step * width;
                self.truth(&x).0
            };
            (found * width - (at(1e-6) - at(-1e-6)) / 2e-6).powi(2)
        };
        Ok((gradients.indexed_iter().map(square).sum::<f64>() / gradients.len() as f64).sqrt())
    }

    pub fn sample(self, rows: usize, seed: u64) -> Sample {
        Sample::new(self.dimension(), self.rows(seed, TRAINING).take(rows))
    }

    /// Rows that [`Friedman::sample`] does not give.
    pub fn test_sample(self, rows: usize, seed: u64) -> Sample {
        Sample::new(self.dimension(), self.rows(seed, TEST).take(rows))
    }
}

fn input_name(input: usize) -> String {
    format!("x{}", input + 1)
}

impl Sample {
    fn new(dimension: usize, rows: impl Iterator<Item = Row>) -> Self {
        let mut sample = Self { columns: vec![Vec::new(); dimension], exact: Vec::new(), noisy: Vec::new() };
        for row in rows {
            sample.columns.iter_mut().zip(row.inputs).for_each(|(column, value)| column.push(value));
            sample.exact.push(row.exact);
            sample.noisy.push(row.noisy);
        }
        sample
    }

    pub fn inputs(&self) -> Result<Table<'static>> {
        let column = |(input, values): (usize, &Vec<f64>)| Column::numeric(input_name(input), values.iter().copied());
        Ok(Table::new(self.columns.iter().enumerate().map(column).collect())?)
    }

    pub fn dataset(&self) -> Result<Dataset<'static>> {
        Ok(Dataset::new(self.inputs()?, Column::numeric("y", self.noisy.iter().copied()), None, None)?)
    }
}

#[derive(clap::Args)]
pub struct CsvArgs {
    /// The set
    set: Friedman,
    /// The file to write
    #[arg(short, long)]
    output: PathBuf,
    /// The number of rows
    #[arg(long, default_value_t = 100_000)]
    n: usize,
    /// The seed of the rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the seed's test rows instead of its training rows
    #[arg(long)]
    test: bool,
    /// Leave the noise out of the target
    #[arg(long)]
    exact: bool,
}

/// Writes the columns `x1`, `x2`, … and `y`, in constant memory.
pub fn write_csv(args: &CsvArgs) -> Result<()> {
    const BUFFER: usize = 1 << 20;
    let (mut file, mut text) = (OutputFile::create(&args.output)?, CsvText::default());
    (0..args.set.dimension()).map(input_name).chain(["y".to_owned()]).for_each(|name| text.text(&name));
    text.end_row();
    for row in args.set.rows(args.seed, if args.test { TEST } else { TRAINING }).take(args.n) {
        row.inputs.into_iter().chain([if args.exact { row.exact } else { row.noisy }]).for_each(|x| text.number(x));
        text.end_row();
        if text.as_bytes().len() >= BUFFER {
            file.write(std::mem::take(&mut text).as_bytes())?;
        }
    }
    file.write(text.as_bytes())?;
    Ok(file.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_functions_take_their_known_values() {
        assert_eq!(Friedman::One.truth(&[1.0, 0.5, 0.0, 0.1, 0.2]).0, 10.0 + 5.0 + 1.0 + 1.0);
        assert_eq!(Friedman::Two.truth(&[3.0, 1.0, 4.5, 2.0]).0, 5.0);
        assert_eq!(Friedman::Three.truth(&[4.0, 1.0, 4.5, 2.0]).0, PI / 4.0);
    }

    #[test]
    fn the_noise_has_its_stated_size_and_test_rows_are_new() {
        for (set, deviation) in [(Friedman::One, 1.0), (Friedman::Two, 125.0), (Friedman::Three, 0.1)] {
            let sample = set.sample(10_000, 3);
            let rmse = opticom::Score::new(&sample.exact, &sample.noisy, None).rmse();
            assert!((rmse / deviation - 1.0).abs() < 0.03);
            assert!(set.test_sample(10, 3).columns[0].iter().all(|x| !sample.columns[0].contains(x)));
        }
        assert_eq!(Friedman::One.sample(9, 0).noisy, Friedman::OneWithoutNoiseInputs.sample(9, 0).noisy);
    }
}
