use opticom::explain::importances;
use opticom::grid::{Axis, Basis, Grid, GridSum, Shape, Term};
use opticom::model::{Feature, Input, InputKind, ModelParts, NumericInput, Warp};
use opticom::{Column, Model, Table};
use rand::RngExt;

use crate::models::*;

#[test]
fn ten_thousand_additive_inputs_get_their_squared_slopes() {
    let (width, rng) = (10_000, &mut rng(6));
    let slope = |input: usize| if input.is_multiple_of(2) { 1.0 } else { 3.0 };
    let kind = InputKind::Numeric(NumericInput { time: false, min: 0.0, max: 1.0, quantiles: vec![0.5] });
    let input = |input| Input { name: format!("x{input}"), kind: kind.clone(), missing_share: 0.0 };
    let feature = |input| Feature::Number { input, warp: Warp::linear(0.0, 1.0).unwrap(), missing: 0.5 };
    let term = |input| {
        let grid = Grid::dense(Shape::new([(input, Axis::line(0))]).unwrap(), Basis::Multilinear, vec![0.0, 1.0]);
        Term { coefficient: slope(input), grid: grid.unwrap() }
    };
    let model = Model::new(with_grids(
        ModelParts {
            inputs: (0..width).map(input).collect(),
            features: (0..width).map(feature).collect(),
            ..awkward(true)
        },
        GridSum { terms: (0..width).map(term).collect() },
    ));
    let column = |input| Column::numeric(format!("x{input}"), (0..300).map(|_| rng.random()));
    let (model, table) = (model.unwrap(), Table::new((0..width).map(column).collect()).unwrap());
    let shares = importances(&model, &table, 0).unwrap();
    assert!((shares.iter().step_by(2).sum::<f64>() - 0.1).abs() < 0.005);
}
