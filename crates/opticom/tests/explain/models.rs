//! Models and tables that the tests share.

use opticom::grid::{Axis, Basis, Grid, GridSum, Ridge, Shape, Term};
use opticom::model::{
    CategoricalInput, Classes, Curve, Cycle, Feature, Head, Input, InputKind, LabelType, Link, ModelParts,
    NumericInput, Output, Response, Warp,
};
use opticom::{Column, Dataset, Effort, Extrapolation, Model, Options, Roles, Table, Values};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

pub const LABELS: [&str; 3] = ["\"??/ */ \\", "<script>alert(1)</script>", "grün"];
pub const NAMES: [&str; 5] = ["a", "b */ \"??/\n#error", "c<img src=x>", "kind", "unused"];
pub const UNUSED: usize = 4;

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Nearly normal, with mean 0 and variance 1.
pub fn noise(rng: &mut ChaCha8Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// Each input's values with their probabilities. They are few, so that every mean can be enumerated.
pub fn atoms(model: &Model) -> Vec<Vec<(f64, f64)>> {
    let of_input = |input: &Input| {
        let present: Vec<_> = match &input.kind {
            InputKind::Numeric(numeric) => numeric.quantiles.iter().map(|&x| (x, 0.25)).collect(),
            InputKind::Categorical(known) => known.shares.iter().zip(0..).map(|(&p, i)| (f64::from(i), p)).collect(),
        };
        let present = present.into_iter().map(|(x, p)| (x, p * (1.0 - input.missing_share)));
        present.chain((input.missing_share > 0.0).then_some((f64::NAN, input.missing_share))).collect()
    };
    model.inputs.iter().map(of_input).collect()
}

/// The mean of `f` over the inputs that are not in the bit set `held`.
pub fn mean_over(atoms: &[Vec<(f64, f64)>], row: &[f64], held: usize, f: &dyn Fn(&[f64]) -> f64) -> f64 {
    let Some(free) = (0..row.len()).find(|input| held >> input & 1 == 0) else { return f(row) };
    let at = |x: f64| [&row[..free], &[x], &row[free + 1..]].concat();
    atoms[free].iter().map(|&(x, p)| p * mean_over(atoms, &at(x), held | 1 << free, f)).sum()
}

/// Random values on every kind of axis. Unless it is `narrow`, also on every kind of feature and grid.
pub fn awkward(narrow: bool) -> ModelParts {
    let numeric = |quantiles: [f64; 4]| {
        InputKind::Numeric(NumericInput { time: false, min: -2.0, max: 6.0, quantiles: quantiles.into() })
    };
    let labels = CategoricalInput { labels: LABELS.map(String::from).into(), shares: vec![0.5, 0.125, 0.375] };
    let kinds = [
        (numeric([-1.5, 0.3, 1.1, 5.0]), 0.2),
        (numeric([-1.0, 2.1, 3.3, 4.0]), 0.0),
        (numeric([0.1, 0.7, 2.9, 5.5]), 0.0),
        (InputKind::Categorical(labels), 0.1),
        (numeric([0.0, 1.0, 2.0, 3.0]), 0.0),
    ];
    let input = |(name, (kind, missing_share)): (&str, _)| Input { name: name.into(), kind, missing_share };
    let warp = |middle: f64, value: f64| Warp::new(vec![-2.0, middle, 6.0], vec![0.0, value, 1.0]).unwrap();
    let features = vec![
        Feature::Number { input: 0, warp: warp(0.0, 0.6), missing: f64::NAN },
        Feature::Number { input: 0, warp: warp(3.0, 0.4), missing: 0.3 },
        Feature::Number { input: 1, warp: warp(1.0, 0.2), missing: 0.55 },
        Feature::Number { input: 2, warp: warp(2.0, 0.7), missing: 0.45 },
        Feature::Label { input: 3, coordinates: vec![0.0, 1.0, 2.0], missing: 3.0, unseen: 4.0 },
        Feature::Label { input: 3, coordinates: vec![0.0, 0.5, 1.0], missing: 0.5, unseen: 0.0 },
        Feature::Number { input: 1, warp: warp(4.0, 0.5), missing: 0.25 },
    ];
    let (line, gaps, kind) = (Axis::line, (0, Axis::Line { level: 2, missing: true }), (4, Axis::Labels { count: 4 }));
    let shapes = [
        (vec![kind], Some(Basis::Multilinear)),
        (vec![(2, line(3))], Some(Basis::Simplicial)),
        (vec![kind, gaps, (3, line(1))], Some(Basis::Multilinear)),
        (vec![gaps, (2, line(1)), (1, line(1)), (5, line(1))], Some(Basis::Multilinear)),
        (vec![(6, line(2)), (3, line(0))], Some(Basis::Multilinear)),
        (vec![gaps, (2, line(1)), (5, line(1))], Some(Basis::Simplicial)),
        (vec![kind, (1, line(1)), (2, line(2)), (3, line(1))], None),
    ];
    let rng = &mut rng(1);
    let term = |(axes, basis): (Vec<_>, Option<Basis>)| {
        let shape = Shape::new(axes).unwrap();
        let values: Vec<f64> = (0..shape.nodes()).map(|_| rng.random_range(-1.0..1.0)).collect();
        let stored: Vec<_> = (0..).zip(&values).filter(|(node, _)| node % 3 > 0).map(|(n, &v)| (n, v as f32)).collect();
        let grid = basis.map_or(Grid::sparse(shape.clone(), &stored), |basis| Grid::dense(shape, basis, values));
        Term { coefficient: rng.random_range(0.5..1.5), grid: grid.unwrap() }
    };
    let mut grids = GridSum { terms: shapes.into_iter().take(if narrow { 4 } else { 7 }).map(term).collect() };
    if !narrow {
        let indices = [vec![], vec![(0, 2)], vec![(0, 1), (1, 3)], vec![(0, 1), (1, 1), (2, 1)], vec![(1, 4)]];
        let series = Grid::series(&[0, 3, 5], indices.into_iter().zip([0.1, -0.3, 0.2, 0.25, 0.15]));
        let profile = vec![0.3, -0.2, 0.4, 0.1, 0.2];
        let ridge = Grid::ridge(&[2, 1], Ridge { offset: 0.5, weights: vec![3.0, -2.0], profile });
        grids.terms.extend([series, ridge].map(|grid| Term { coefficient: 0.7, grid: grid.unwrap() }));
    }
    let inputs = NAMES.into_iter().zip(kinds).map(input).collect();
    ModelParts::regression("</title><script>alert(2)</script>".into(), inputs, features, grids, Output::shifted(0.5))
}

pub fn with_grids(mut parts: ModelParts, grids: GridSum) -> ModelParts {
    parts.grids = grids;
    parts
}

/// The awkward model with further heads, of its grids in other multiples: as targets, as quantiles that cross, and as two
/// and three classes. The last also reads its first input as a time with cycles.
pub fn with_heads() -> Vec<Model> {
    let head = |number: usize| {
        let mut head = awkward(false).heads.remove(0);
        for (position, term) in head.grids.terms.iter_mut().enumerate() {
            term.coefficient *= ((1 + number * position) as f64).cos();
            term.grid
                .dense_values_mut()
                .into_iter()
                .flatten()
                .step_by(2)
                .for_each(|value| *value += number as f64 / 4.0);
        }
        Head { target: format!("t{number}"), ..head }
    };
    let classes = |count| Classes { labels: LABELS.map(String::from)[..count].to_vec(), label_type: LabelType::Text };
    let with = |response, heads: usize, extrapolation| ModelParts {
        response,
        heads: (0..heads).map(head).collect(),
        extrapolation,
        ..awkward(false)
    };
    let mut dated = with(Response::Classes(classes(3)), 3, Extrapolation::Hold);
    for (cycle, axis) in [(Cycle::Day, Axis::line(2)), (Cycle::Week, Axis::Labels { count: 7 })] {
        let shape = Shape::new([(dated.features.len(), axis)]).unwrap();
        let values = (0..shape.nodes()).map(|node| (node * node % 4) as f64).collect();
        dated.features.push(Feature::Cycle { input: 0, cycle, missing: 0.0 });
        dated
            .grids
            .terms
            .push(Term { coefficient: 1.0, grid: Grid::dense(shape, Basis::Multilinear, values).unwrap() });
    }
    let all = [
        with(Response::Targets, 2, Extrapolation::Linear),
        with(Response::Quantiles(vec![0.1, 0.5, 0.9]), 3, Extrapolation::Hold),
        with(Response::Classes(classes(2)), 1, Extrapolation::Linear),
        dated,
    ];
    let mut models = Vec::from(all.map(|parts| Model::new(parts).unwrap()));
    models.push(models[3].clone().with_extrapolation(Extrapolation::Linear));
    models
}

/// The awkward model, plain, through a bounded log link and through a learned one, under both rules of extrapolation.
pub fn variants() -> Vec<Model> {
    let bounded = Output { offset: 0.5, link: Link::Log { shift: 0.4 }, floor: 0.0, ceiling: 5.0 };
    let knots = [-1.5, -0.7, -0.2, 0.0, 0.4, 0.5, 1.1, 1.6, 2.0];
    let curve = Curve { knots, slopes: [0.1, 0.3, 1.0, 2.0, 1.5, 1.5, 0.4, 0.6, 0.2], start: -1.0 };
    let learned = Output { link: Link::Learned(curve), ..Output::shifted(0.5) };
    let with = |output, extrapolation| {
        let mut parts = ModelParts { extrapolation, ..awkward(false) };
        parts.output = output;
        Model::new(parts).unwrap()
    };
    let rules = [Extrapolation::Hold, Extrapolation::Linear];
    [Output::shifted(0.5), bounded, learned]
        .into_iter()
        .flat_map(|output| rules.map(|rule| with(output, rule)))
        .collect()
}

/// Coded rows for the awkward model: ordinary, missing, unseen and out of range.
pub fn awkward_rows(count: usize) -> Vec<Vec<f64>> {
    let rng = &mut rng(2);
    let mut cell = |input| match (rng.random_bool(0.1), input) {
        (true, _) => f64::NAN,
        (false, 3) => f64::from(rng.random_range(-1..3)),
        (false, _) => rng.random_range(-3.0..7.0),
    };
    (0..count).map(|_| (0..NAMES.len()).map(&mut cell).collect()).collect()
}

pub fn label(code: f64) -> Option<&'static str> {
    (!code.is_nan()).then(|| if code < 0.0 { "new" } else { LABELS[code as usize] })
}

pub fn awkward_table(rows: &[Vec<f64>]) -> Table<'static> {
    let column = |(input, name): (usize, &str)| match input {
        3 => Column { name: name.into(), values: Values::Categorical(rows.iter().map(|row| label(row[3])).collect()) },
        _ => Column::numeric(name, rows.iter().map(|row| row[input])),
    };
    Table::new(NAMES.into_iter().enumerate().map(column).collect()).unwrap()
}

/// Columns `x0`, `x1`, … and `y`, from rows that end with their target.
pub fn table(rows: &[Vec<f64>]) -> Table<'static> {
    let name = |column: usize| if column + 1 == rows[0].len() { "y".to_owned() } else { format!("x{column}") };
    Table::new((0..rows[0].len()).map(|j| Column::numeric(name(j), rows.iter().map(|row| row[j]))).collect()).unwrap()
}

pub fn fit(rows: &[Vec<f64>], options: &Options) -> Model {
    opticom::fit(&Dataset::from_table(table(rows), &Default::default()).unwrap(), options).unwrap()
}

pub fn fast() -> Options {
    Options { effort: Effort::Fast, ..Options::default() }
}

pub fn weighted_fit(rows: &[Vec<f64>], weights: &[f64], options: &Options) -> Model {
    let mut columns = table(rows).into_columns();
    columns.push(Column::numeric("w", weights.iter().copied()));
    let roles = Roles { target: Some("y".into()), weights: Some("w".into()), ..Roles::default() };
    opticom::fit(&Dataset::from_table(Table::new(columns).unwrap(), &roles).unwrap(), options).unwrap()
}
