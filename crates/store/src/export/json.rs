//! A complete description of a model as JSON. Numbers read back exactly; `null` stands for NaN and for no bound.

use opticom_grid::{Axis, Basis, GridSum, NodeValues, ShapeAxis, Term};
use opticom_model::{Extrapolation, Feature, Input, InputKind, Lag, Link, Model, NumericInput, Spread, Warp};
use serde_json::{Value, json};

/// The JSON text of a model.
pub fn export_json(model: &Model) -> String {
    let output = &model.output;
    let (link, shift) = match output.link {
        Link::Identity => ("identity", 0.0),
        Link::Log { shift } => ("log", shift),
    };
    let description = json!({
        "format": "opticom",
        "version": 1,
        "target": model.target,
        "inputs": model.inputs.iter().map(input).collect::<Value>(),
        "features": model.features.iter().map(feature).collect::<Value>(),
        "output": {"offset": output.offset, "link": link, "shift": shift, "floor": output.floor, "ceiling": output.ceiling},
        "extrapolation": if model.extrapolation == Extrapolation::Linear { "linear" } else { "hold" },
        "lags": model.lags.terms.iter().map(lag).collect::<Value>(),
        "lag_group": model.lags.group,
        "report": model.report,
        "intervals": model.spread.as_ref().map(|spread| intervals(model, spread)),
        "grids": grids(&model.grids),
    });
    description.to_string() + "\n"
}

fn lag(lag: &Lag) -> Value {
    json!({"input": lag.name(), "column": lag.column, "steps": lag.steps})
}

fn intervals(model: &Model, Spread { features, scales: [below, above], quantiles, range, whole }: &Spread) -> Value {
    json!({
        "levels": quantiles.knots(), "quantiles": quantiles.values(), "range": range, "whole": whole,
        "features": features.iter().map(feature).collect::<Value>(), "below": grids(below), "above": grids(above),
        "widened": model.report.widens_intervals, "unlearned_blanks": model.unlearned_blanks(),
    })
}

fn input(Input { name, kind, missing_share }: &Input) -> Value {
    match kind {
        InputKind::Numeric(NumericInput { time, min, max, quantiles }) => json!({
            "name": name, "kind": "numeric", "missing_share": missing_share,
            "time": time, "min": min, "max": max, "quantiles": quantiles,
        }),
        InputKind::Categorical(known) => json!({
            "name": name, "kind": "categorical", "missing_share": missing_share,
            "labels": known.labels, "shares": known.shares,
        }),
    }
}

fn feature(feature: &Feature) -> Value {
    let points = |warp: &Warp| json!({"knots": warp.knots(), "values": warp.values()});
    match feature {
        Feature::Number { input, warp, missing } => {
            json!({"kind": "number", "input": input, "warp": points(warp), "missing": missing})
        }
        Feature::Label { input, coordinates, missing, unseen } => {
            json!({"kind": "label", "input": input, "coordinates": coordinates, "missing": missing, "unseen": unseen})
        }
    }
}

fn grids(sum: &GridSum) -> Value {
    sum.terms.iter().map(grid).collect()
}

fn grid(Term { coefficient, grid }: &Term) -> Value {
    let axis = |entry: &ShapeAxis| match entry.axis {
        Axis::Labels { count } => json!({"feature": entry.coordinate, "stride": entry.stride, "labels": count}),
        Axis::Line { level, missing } => {
            json!({"feature": entry.coordinate, "stride": entry.stride, "level": level, "missing": missing})
        }
    };
    let (nodes, values): (Option<Vec<u32>>, Value) = match grid.values() {
        NodeValues::Dense(values) => (None, json!(values)),
        NodeValues::Sparse(table) => {
            let (nodes, values): (_, Vec<f32>) = table.entries().into_iter().unzip();
            (Some(nodes), values.into_iter().map(f64::from).collect())
        }
    };
    json!({
        "coefficient": coefficient,
        "basis": if grid.basis() == Basis::Multilinear { "multilinear" } else { "simplicial" },
        "axes": grid.shape().axes().iter().map(axis).collect::<Value>(),
        "nodes": nodes,
        "values": values,
    })
}
