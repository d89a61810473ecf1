//! Table 1 of Garcke (2006): mean squared errors on six public sets.

mod protocol;

use anyhow::Result;
use opticom::{Dataset, Options, Roles};
use serde_json::json;

use self::protocol::{FOLDS, Outcome, Protocol};
use crate::datasets::{Cache, Choice};
use crate::report::{Contender, Methods, Table, say, significant};

const REPEATS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sets: Choice,
    #[command(flatten)]
    methods: Methods,
    /// Run only this protocol [default: both, or with --json the paper's]
    #[arg(long)]
    protocol: Option<Protocol>,
    /// Print each set's mean squared errors as JSON
    #[arg(long)]
    json: bool,
    /// The number of ten-fold cross-validations [default: 10, and fewer for the costliest nested ones]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: Option<u16>,
    /// Allow levels above the paper's too. The nested protocol then takes hours
    #[arg(long)]
    search_level: bool,
}

/// A row of the paper's table.
struct Published {
    name: &'static str,
    /// That of opticom. The paper gives none for ct.
    level: u8,
    /// ct, opticom, and the best other method of Meyer et al. (2003).
    errors: [&'static str; 3],
    /// How often the methods that search in every fold are repeated by default.
    nested_repeats: usize,
}

const PUBLISHED: [Published; 6] = [
    Published { name: "abalone", level: 1, errors: ["4.33", "4.20", "4.31 nnet"], nested_repeats: 10 },
    Published { name: "auto-mpg", level: 2, errors: ["6.92", "6.21", "7.11 svm"], nested_repeats: 10 },
    Published { name: "boston-housing", level: 1, errors: ["12.23", "8.92", "9.60 svm"], nested_repeats: 3 },
    Published { name: "cpu", level: 1, errors: ["2300", "1730", "3160 ppr"], nested_repeats: 10 },
    Published { name: "cpu-small", level: 2, errors: ["56.14", "8.74", "7.55 mart"], nested_repeats: 2 },
    Published { name: "slid", level: 3, errors: ["39.67", "38.64", "34.13 rForest"], nested_repeats: 10 },
];

struct Set {
    published: &'static Published,
    data: Dataset<'static>,
    /// The adaptive method has nothing to scale or choose beforehand, so one run serves both protocols.
    adaptive: Option<Outcome>,
}

impl Set {
    fn outcome(&mut self, protocol: Protocol, method: Contender, args: &Args) -> Result<Outcome> {
        let (Self { published, data, adaptive }, repeats) = (self, |usual| args.repeats.map_or(usual, usize::from));
        let options = Options { max_level: (!args.search_level).then_some(published.level), ..method.options(None) };
        let nested = || protocol::nested(data, &options, repeats(published.nested_repeats));
        match (method, protocol) {
            (Contender::Adaptive, _) => {
                let outcome = adaptive.take().map_or_else(nested, Ok)?;
                Ok(adaptive.insert(outcome).clone())
            }
            (_, Protocol::Nested) => nested(),
            (_, Protocol::Paper) => protocol::paper(data, &options, repeats(REPEATS)),
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (cache, mut sets) = (Cache::of_repository(), Vec::new());
    for set in args.sets.chosen()? {
        if let Some(published) = PUBLISHED.iter().find(|own| own.name == set.name) {
            sets.push(Set {
                published,
                data: Dataset::read(cache.prepared(&set)?, &Roles::default())?,
                adaptive: None,
            });
        }
    }
    if args.json {
        let mut json = json!({});
        for set in &mut sets {
            for &method in &args.methods.methods {
                let outcome = set.outcome(args.protocol.unwrap_or(Protocol::Paper), method, args)?;
                json[set.published.name][method.name()] = mean(&outcome.errors).into();
            }
        }
        return Ok(say(&format!("{json:#}"))?);
    }
    say(&format!(
        "Mean squared error of repeated {FOLDS}-fold cross-validation (standard deviation of the repeats) × repeats"
    ))?;
    let protocols = [Protocol::Paper, Protocol::Nested].into_iter();
    protocols
        .filter(|&own| args.protocol.is_none_or(|chosen| chosen == own))
        .try_for_each(|own| print(own, &mut sets, args))
}

fn print(protocol: Protocol, sets: &mut [Set], args: &Args) -> Result<()> {
    say(match protocol {
        Protocol::Paper => {
            "\nThe paper's protocol. It lets the test rows into the scaling and into the choice of the level and λ, which\n\
             flatters ct and opticom. The adaptive method never sees them.\n"
        }
        Protocol::Nested => {
            "\nThe nested protocol. No test row enters the scaling or any choice. A level is the folds' commonest.\n"
        }
    })?;
    let methods = &args.methods.methods;
    let ours = methods
        .iter()
        .flat_map(|&method| [(method.name(), 18)].into_iter().chain(has_level(method).then_some(("level", 0))));
    let theirs = [("paper's ct", 0), ("paper's opticom", 0), ("level", 0), ("best other", 13)];
    let table = Table::start(&Vec::from_iter([("set", 14)].into_iter().chain(ours).chain(theirs)))?;
    for set in sets {
        let Published { name, level, errors: [ct, opticom, other], .. } = set.published;
        let mut cells = vec![name.to_string()];
        for &method in methods {
            let Outcome { errors, level } = set.outcome(protocol, method, args)?;
            cells.push(format!("{} × {}", mean_and_deviation(&errors), errors.len()));
            cells.extend(level.map(|level| level.to_string()));
        }
        table.row(cells.into_iter().chain([
            ct.to_string(),
            opticom.to_string(),
            level.to_string(),
            other.to_string(),
        ]))?;
    }
    Ok(())
}

fn has_level(method: Contender) -> bool {
    method != Contender::Adaptive
}

fn mean(errors: &[f64]) -> f64 {
    errors.iter().sum::<f64>() / errors.len() as f64
}

fn mean_and_deviation(errors: &[f64]) -> String {
    let (count, mean) = (errors.len() as f64, mean(errors));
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
