//! A model as an ONNX graph of standard operators, in double precision.

mod features;
mod graph;
mod grids;
mod proto;

use std::collections::BTreeSet;

use opticom_model::{Curve, Feature, Head, Link, Model, NumericInput, Response};
use prost::Message;
use serde_json::json;

use self::graph::{Graph, Tensor};

/// Those of ONNX 1.12.
const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;

/// The bytes of an ONNX file. Its input `x` has a row for each prediction, laid out as for C. Its output `prediction` has a
/// column for each target, quantile or class's probability.
pub fn export_onnx(model: &Model) -> Vec<u8> {
    let graph = Graph::default();
    let mut heads = heads(model, graph.input().transposed());
    if heads.len() < model.output_count() {
        heads.insert(0, heads[0] * 0.0);
    }
    let outputs = graph.stack(&heads);
    match model.response {
        Response::Targets => outputs,
        Response::Quantiles(_) => outputs.sorted(heads.len(), false)[0],
        Response::Classes(_) => outputs.apply("Softmax", &[], &[("axis", 0)]),
    }
    .transposed();

    let input =
        |own: &opticom_model::Input| json!({"name": own.name, "labels": own.categorical().map(|own| &own.labels)});
    let metadata = [("inputs", model.inputs.iter().map(input).collect()), ("outputs", json!(model.output_names()))];
    let entry = |(key, value): (&str, serde_json::Value)| proto::StringStringEntryProto {
        key: key.into(),
        value: value.to_string(),
    };
    let (input, output) = (matrix(Graph::INPUT, model.inputs.len()), matrix(Graph::OUTPUT, heads.len()));
    proto::ModelProto {
        ir_version: IR_VERSION,
        producer_name: "opticom".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: proto::GraphProto { name: "opticom".into(), input: vec![input], output: vec![output], ..graph.finish() },
        opset_import: vec![proto::OperatorSetIdProto { domain: String::new(), version: OPSET }],
        metadata_props: metadata.map(entry).into(),
    }
    .encode_to_vec()
}

/// Doubles in any number of rows.
fn matrix(name: &str, columns: usize) -> proto::ValueInfoProto {
    let rows = proto::Dimension { dim_value: None, dim_param: Some("rows".into()) };
    let shape = proto::TensorShapeProto {
        dim: vec![rows, proto::Dimension { dim_value: Some(columns as i64), dim_param: None }],
    };
    let tensor_type = proto::Tensor { elem_type: proto::DOUBLE, shape };
    proto::ValueInfoProto { name: name.into(), r#type: proto::TypeProto { tensor_type } }
}

/// Each head's values, as one row. Linear extrapolation takes one more copy of the rows for each numeric input, in which
/// that input has moved inside its range.
fn heads<'g>(model: &Model, inputs: Tensor<'g>) -> Vec<Tensor<'g>> {
    let (graph, width) = (inputs.graph, model.inputs.len());
    let read = BTreeSet::from_iter(model.features.iter().map(Feature::input));
    let with_range = |input: usize| Some((input, model.inputs[input].numeric().filter(|own| own.trend_span() > 0.0)?));
    let continued: Vec<(usize, &NumericInput)> = read.into_iter().filter_map(with_range).collect();
    if !model.continues_each_rows_trend() || continued.is_empty() {
        return held(model, inputs);
    }
    let [min, max] = [graph.column(&continued, |own| own.1.min), graph.column(&continued, |own| own.1.max)];
    let (span, copies) = (graph.column(&continued, |own| own.1.trend_span()), continued.len() + 1);
    let x = inputs.pick(&[continued.len()], continued.iter().map(|own| own.0));
    let x = x.is_nan().choose(min, x);
    let times = (x - x.clamp(min, max)).apply("Abs", &[], &[]) / span;
    let rows = graph.stack(&[inputs, x.with("Less", min).choose(min + span, max - span)]);
    let source =
        |input: usize, copy: usize| if copy > 0 && continued[copy - 1].0 == input { width + copy - 1 } else { input };
    let rows =
        rows.pick(&[width, copies], (0..width).flat_map(|input| (0..copies).map(move |copy| source(input, copy))));
    let with_trends = |(values, head): (Tensor<'g>, &Head)| {
        let values = values.with("Reshape", graph.list(&[copies as i64, -1]));
        let at_edge = values.slice(0..1);
        (at_edge + (times * (at_edge - values.slice(1..copies))).sum()).with("Max", graph.real(head.output.floor))
    };
    held(model, rows.with("Reshape", graph.list(&[width as i64, -1])))
        .into_iter()
        .zip(&model.heads)
        .map(with_trends)
        .collect()
}

/// The same where the edges of the range are held.
fn held<'g>(model: &Model, inputs: Tensor<'g>) -> Vec<Tensor<'g>> {
    let (graph, coordinates) = (inputs.graph, features::coordinates(&model.features, inputs));
    let zeros = inputs.is_nan().to_real().sum() * 0.0;
    let value = |Head { grids, output, .. }: &Head| {
        let score = grids::sum(grids, coordinates, zeros + output.offset);
        let value = match &output.link {
            Link::Identity => score,
            Link::Log { shift } => score.apply("Exp", &[], &[]) - *shift,
            Link::Learned(curve) => on_curve(curve, score),
        };
        value.clamp(graph.real(output.floor), graph.real(output.ceiling))
    };
    model.heads.iter().map(value).collect()
}

/// As [`Curve::at`].
fn on_curve<'g>(Curve { knots, slopes, start }: &Curve, score: Tensor<'g>) -> Tensor<'g> {
    let (graph, last, cells) = (score.graph, Curve::KNOTS - 1, Vec::from_iter(0..Curve::KNOTS - 1));
    let (zero, widths) = (graph.real(0.0), graph.column(&cells, |&k| knots[k + 1] - knots[k]));
    let inside = (score - graph.column(&cells, |&k| knots[k])).clamp(zero, widths);
    let bends = graph.column(&cells, |&k| slopes[k + 1] - slopes[k]) / widths;
    let beyond =
        (score - knots[0]).with("Min", zero) * slopes[0] + (score - knots[last]).with("Max", zero) * slopes[last];
    (inside * (graph.column(&cells, |&k| slopes[k]) + bends * inside * 0.5)).sum() + beyond + *start
}
