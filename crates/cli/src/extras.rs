//! The columns that `predict` can add after the prediction.

use opticom::explain::Contributor;
use opticom::{Model, Table};

#[derive(clap::Args)]
pub(crate) struct ExtraArgs {
    /// Add lower and upper: an interval that holds the target with this probability, such as 0.9
    #[arg(long, value_name = "P", value_parser = parse_coverage)]
    pub interval: Option<f64>,
    /// Add gradient_<input>: the prediction's derivative by each numeric input
    #[arg(long)]
    gradient: bool,
    /// Add baseline and contribution_<input>, which sum to the prediction
    #[arg(long)]
    contributions: bool,
}

pub(crate) struct Extras<'a> {
    args: &'a ExtraArgs,
    model: &'a Model,
    contributor: Option<Contributor<'a>>,
}

impl<'a> Extras<'a> {
    pub fn new(args: &'a ExtraArgs, model: &'a Model) -> Self {
        Self { args, model, contributor: args.contributions.then(|| Contributor::new(model, 0)) }
    }

    pub fn columns(&self, table: &Table) -> anyhow::Result<Vec<(String, Vec<f64>)>> {
        let (inputs, mut columns) = (&self.model.inputs, Vec::new());
        if let Some(coverage) = self.args.interval {
            let ends = self.model.interval(table, coverage)?;
            columns.extend(["lower", "upper"].into_iter().zip(ends.columns()).map(|(n, c)| (n.to_owned(), c.to_vec())));
        }
        if self.args.gradient {
            let gradients = self.model.gradient(table)?;
            let numeric = inputs.iter().zip(gradients.columns()).filter(|(input, _)| input.numeric().is_some());
            columns.extend(numeric.map(|(input, column)| (format!("gradient_{}", input.name), column.to_vec())));
        }
        if let Some(contributor) = &self.contributor {
            columns.push(("baseline".to_owned(), vec![contributor.baseline(); table.rows()]));
            let shares = contributor.contributions(table)?;
            let named = inputs.iter().map(|input| format!("contribution_{}", input.name));
            columns.extend(named.zip(shares.columns().into_iter().map(|column| column.to_vec())));
        }
        Ok(columns)
    }
}

fn parse_coverage(text: &str) -> Result<f64, &'static str> {
    let coverage =
        text.strip_suffix('%').map_or_else(|| text.parse(), |percent| percent.parse().map(|p: f64| p / 100.0));
    coverage.ok().filter(|p| 0.0 < *p && *p < 1.0).ok_or("expected a probability between 0 and 1, such as 0.9")
}
