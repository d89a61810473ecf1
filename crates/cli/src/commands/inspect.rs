//! `opticom inspect`

use std::path::PathBuf;

use opticom::Model;
use opticom::grid::{ShapeAxis, Term};
use opticom::model::Feature;
use serde_json::{Value, json};

use crate::output::{self, rounded};
use crate::{files, summary};

/// The text shows only the largest grids.
const GRIDS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Inspect {
    /// The model file
    model: PathBuf,
    /// Print JSON, with every grid and label
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> anyhow::Result<()> {
        let model = files::load_model(&self.model)?;
        if self.json {
            let mut json = summary::json(&model);
            json["grids"] = model.terms().map(|term| grid_json(&model, term)).collect();
            json["coefficients"] = model.terms().map(|term| term.coefficient).collect();
            json["report"] = json!(model.report);
            return output::print_json(&json);
        }
        let mut terms: Vec<&Term> = model.terms().collect();
        terms.sort_by_key(|term| std::cmp::Reverse(term.grid.stored_nodes()));
        let mut rows = vec![["Coefficient", "Nodes", "Basis", "Axes (level)"].map(str::to_owned).to_vec()];
        rows.extend(terms.iter().take(GRIDS_SHOWN).map(|term| grid_row(&model, term)));
        let mut text = summary::text(&model, usize::MAX);
        if !terms.is_empty() {
            text += &format!("\n{}", output::aligned(&rows));
        }
        if terms.len() > GRIDS_SHOWN {
            text += &format!("… and {} smaller grids; --json lists all\n", terms.len() - GRIDS_SHOWN);
        }
        output::print(&text)
    }
}

fn input_of<'m>(model: &'m Model, axis: &ShapeAxis) -> &'m str {
    &model.inputs[model.features[axis.coordinate].input()].name
}

fn cycle_of(model: &Model, axis: &ShapeAxis) -> Option<&'static str> {
    if let Feature::Cycle { cycle, .. } = model.features[axis.coordinate] { Some(cycle.name()) } else { None }
}

fn grid_json(model: &Model, term: &Term) -> Value {
    let axis = |axis: &ShapeAxis| json!({ "input": input_of(model, axis), "cycle": cycle_of(model, axis), "level": axis.axis.level(), "nodes": axis.axis.nodes() });
    let axes: Vec<_> = term.grid.shape().axes().iter().map(axis).collect();
    json!({ "coefficient": term.coefficient, "basis": term.grid.kind(), "nodes": term.grid.stored_nodes(), "axes": axes })
}

fn grid_row(model: &Model, term: &Term) -> Vec<String> {
    let axis = |axis: &ShapeAxis| {
        let cycle = cycle_of(model, axis).map(|cycle| format!(": {cycle}")).unwrap_or_default();
        let level =
            axis.axis.level().filter(|_| axis.stride > 0).map(|level| format!(" ({level})")).unwrap_or_default();
        format!("{}{cycle}{level}", input_of(model, axis))
    };
    let axes: Vec<_> = term.grid.shape().axes().iter().map(axis).collect();
    vec![rounded(term.coefficient), term.grid.stored_nodes().to_string(), term.grid.kind().to_owned(), axes.join(", ")]
}
