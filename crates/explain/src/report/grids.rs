//! The report's table of the grids that a model uses.

use std::collections::{BTreeMap, BTreeSet};

use opticom_grid::{Grid, NodeValues};
use opticom_model::Model;

use super::text::{counted, escape, grouped, section};

/// The rows that are open at first, and all that are listed.
const ROWS: [usize; 2] = [8, 200];
/// The inputs that a row names.
const NAMES: usize = 12;

pub(super) fn listing(model: &Model) -> String {
    let mut by_inputs = BTreeMap::<(BTreeSet<usize>, &str), Vec<&Grid>>::new();
    for grid in model.terms().map(|term| &term.grid) {
        let kind = if matches!(grid.values(), NodeValues::Sparse(_)) { "sparse simplicial" } else { grid.kind() };
        let inputs = grid.shape().axes().iter().map(|axis| model.features[axis.coordinate].input()).collect();
        by_inputs.entry((inputs, kind)).or_default().push(grid);
    }
    let mut groups: Vec<_> = by_inputs.iter().collect();
    groups.sort_by_key(|((inputs, _), _)| inputs.len());
    let rows: Vec<_> = groups.iter().map(|((inputs, kind), grids)| row(model, inputs, kind, grids)).collect();
    let table = |rows: &[String]| {
        let head = "<thead><tr><th>Inputs<th>Kind<th>Finest grid<th>Grids<th>Values</thead>";
        format!("<table class='grids'>{head}{}</table>", rows.concat())
    };
    let (open, folded) = rows[..rows.len().min(ROWS[1])].split_at(rows.len().min(ROWS[0]));
    let mut body = if open.is_empty() { String::new() } else { table(open) };
    if !folded.is_empty() {
        let more = format!("{} more of {}", folded.len(), counted(rows.len(), "set"));
        body += &format!("<details><summary>{more} of inputs</summary>{}</details>", table(folded));
    }
    let (grids, values) = (counted(model.terms().count(), "grid"), counted(model.stored_nodes(), "value"));
    let lead =
        format!("The model is a sum of {grids} with {values} at their nodes, listed here by the inputs they read.");
    section("The grids", &lead, &body)
}

fn row(model: &Model, inputs: &BTreeSet<usize>, kind: &str, grids: &[&Grid]) -> String {
    let mut names: Vec<_> = inputs.iter().take(NAMES).map(|&input| escape(&model.inputs[input].name)).collect();
    names.extend((inputs.len() > NAMES).then(|| format!("and {} more", inputs.len() - NAMES)));
    let finest =
        grids.iter().map(|grid| grid.shape()).filter(|shape| shape.nodes() > 0).max_by_key(|shape| shape.nodes());
    let sides: Vec<_> =
        finest.iter().flat_map(|shape| shape.axes()).map(|side| side.axis.nodes().to_string()).collect();
    let values = grouped(grids.iter().map(|grid| grid.stored_nodes() as u64).sum());
    format!("<tr><th>{}<td>{kind}<td>{}<td>{}<td>{values}</tr>", names.join(", "), sides.join(" × "), grids.len())
}
