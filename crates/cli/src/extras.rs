//! The columns that `predict` can add after the prediction.

use opticom::explain::Contributor;
use opticom::model::Response;
use opticom::{Model, Table};

#[derive(clap::Args)]
pub(crate) struct ExtraArgs {
    /// Add lower and upper: an interval that holds the target with this probability, such as 0.9
    #[arg(long, value_name = "P", value_parser = parse_coverage)]
    pub interval: Option<f64>,
    /// Add std: the standard deviation of the error to expect on that row
    #[arg(long)]
    pub std: bool,
    /// Add gradient_<input>: the prediction's derivative by each numeric input, in log-odds for classes
    #[arg(long)]
    gradient: bool,
    /// Add baseline and contribution_<input>, which sum to the prediction, or to the log-odds of classes
    #[arg(long)]
    contributions: bool,
}

impl ExtraArgs {
    pub fn has_one_for_each_input(&self) -> bool {
        self.gradient || self.contributions
    }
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
        let (model, mut columns) = (self.model, Vec::new());
        let suffixes = match model.heads.len() {
            1 => vec![String::new()],
            _ => model.head_names().iter().map(|name| format!("_{name}")).collect(),
        };
        if let Some(coverage) = self.args.interval {
            let ends = model.interval(table, coverage)?;
            let suffixes = if ends.ncols() > 2 { &suffixes[..] } else { &[String::new()] };
            let names = suffixes.iter().flat_map(|suffix| [format!("lower{suffix}"), format!("upper{suffix}")]);
            columns.extend(names.zip(ends.columns().into_iter().map(|column| column.to_vec())));
        }
        if self.args.std {
            let deviations = model.deviations(table)?;
            let suffixes = if deviations.ncols() > 1 { &suffixes[..] } else { &[String::new()] };
            let names = suffixes.iter().map(|suffix| format!("std{suffix}"));
            columns.extend(names.zip(deviations.columns().into_iter().map(|column| column.to_vec())));
        }
        // The plain names belong to `prediction`, which of several quantiles is the leading one.
        let heads = |all: Vec<_>| {
            let lead = matches!(model.response, Response::Quantiles(_)) && all.len() > 1;
            let lead = lead.then(|| (String::new(), Clone::clone(&all[model.response.lead()])));
            lead.into_iter().chain(suffixes.iter().cloned().zip(all))
        };
        for (suffix, gradients) in
            self.args.gradient.then(|| model.gradients(table)).transpose()?.into_iter().flat_map(heads)
        {
            let numeric = model.inputs.iter().zip(gradients.columns()).filter(|(input, _)| input.numeric().is_some());
            columns
                .extend(numeric.map(|(input, column)| (format!("gradient_{}{suffix}", input.name), column.to_vec())));
        }
        let contributions = self.contributor.as_ref().map(|own| own.with_baselines(table)).transpose()?;
        for (suffix, shares) in contributions.into_iter().flat_map(heads) {
            columns.push((format!("baseline{suffix}"), shares.column(model.inputs.len()).to_vec()));
            let named = model.inputs.iter().map(|input| format!("contribution_{}{suffix}", input.name));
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
