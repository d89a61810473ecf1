//! A complete description of a model as JSON. Numbers read back exactly; `null` stands for NaN and for no bound.

use opticom_grid::{Axis, GridSum, NodeValues, Ridge, ShapeAxis, Term};
use opticom_model::{
    Curve, Cycle, Feature, Head, Input, InputKind, Lag, Link, Model, NumericInput, Output, Response, Spread, Warp,
};
use serde_json::{Value, json};

/// The JSON text of a model. A regression of one target has the keys of its head at the top.
pub fn export_json(model: &Model) -> String {
    let has_cycles = model.features.iter().any(|feature| matches!(feature, Feature::Cycle { .. }));
    let has_nodes = model.terms().all(|term| term.grid.shape().nodes() > 0);
    let mut description = json!({
        "format": "opticom",
        "version": if model.is_one_target() && model.exposure.is_none() && !has_cycles && has_nodes { 1 } else { 2 },
        "target": model.target,
        "inputs": model.inputs.iter().map(input).collect::<Value>(),
        "features": model.features.iter().map(feature).collect::<Value>(),
        "exposure": model.exposure,
        "extrapolation": if model.continues_each_rows_trend() { "linear" } else { "hold" },
        "lags": model.lags.terms.iter().map(lag).collect::<Value>(),
        "lag_group": model.lags.group,
        "report": model.report,
    });
    match &model.response {
        Response::Targets => {}
        Response::Quantiles(levels) => description["quantiles"] = json!(levels),
        Response::Classes(classes) => {
            (description["classes"], description["label_type"]) = (json!(classes.labels), json!(classes.label_type));
        }
    }
    if model.is_one_target() {
        head(model, model).into_iter().for_each(|(key, value)| description[key] = value);
    } else {
        description["heads"] = model.heads.iter().map(|own| Value::from_iter(head(model, own))).collect();
    }
    description.to_string() + "\n"
}

fn head(model: &Model, Head { target, grids: sum, output, spread }: &Head) -> [(&'static str, Value); 4] {
    let Output { offset, link, floor, ceiling } = output;
    let mut output = json!({"offset": offset, "link": link.name(), "shift": 0.0, "floor": floor, "ceiling": ceiling});
    match link {
        Link::Identity => {}
        Link::Log { shift } => output["shift"] = json!(shift),
        Link::Learned(Curve { knots, slopes, start }) => {
            output["curve"] = json!({"knots": knots, "slopes": slopes, "start": start});
        }
    }
    [
        ("target", json!(target)),
        ("output", output),
        ("intervals", spread.as_ref().map(|spread| intervals(model, spread)).into()),
        ("grids", grids(sum)),
    ]
}

fn lag(lag: &Lag) -> Value {
    json!({"input": lag.name(), "column": lag.column, "steps": lag.steps})
}

fn intervals(
    model: &Model,
    Spread { features, scales: [below, above], doubts, quantiles, range, whole }: &Spread,
) -> Value {
    json!({
        "levels": quantiles.knots(), "quantiles": quantiles.values(), "range": range, "whole": whole,
        "features": features.iter().map(feature).collect::<Value>(), "below": grids(below), "above": grids(above),
        "doubts": grids(doubts), "widened": model.report.widens_intervals, "unlearned_blanks": model.unlearned_blanks(),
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
        Feature::Cycle { input, cycle, missing } => {
            let kind = if *cycle == Cycle::Week { "weekday" } else { "cycle" };
            json!({"kind": kind, "input": input, "period": cycle.period(), "missing": missing})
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
    let features = || grid.shape().axes().iter().map(|entry| entry.coordinate).collect::<Value>();
    let (nodes, values): (Option<Vec<u32>>, Value) = match grid.values() {
        NodeValues::Dense(values) => (None, json!(values)),
        NodeValues::Sparse(table) => {
            let (nodes, values): (_, Vec<f32>) = table.entries().into_iter().unzip();
            (Some(nodes), values.into_iter().map(f64::from).collect())
        }
        NodeValues::Series(series) => {
            let (indices, values): (Vec<_>, Vec<_>) = series.terms().into_iter().unzip();
            return json!({
                "coefficient": coefficient, "basis": grid.kind(), "features": features(),
                "indices": indices, "values": values,
            });
        }
        NodeValues::Ridge(Ridge { offset, weights, profile }) => {
            return json!({
                "coefficient": coefficient, "basis": grid.kind(), "features": features(),
                "offset": offset, "weights": weights, "values": profile,
            });
        }
    };
    json!({
        "coefficient": coefficient,
        "basis": grid.kind(),
        "axes": grid.shape().axes().iter().map(axis).collect::<Value>(),
        "nodes": nodes,
        "values": values,
    })
}
