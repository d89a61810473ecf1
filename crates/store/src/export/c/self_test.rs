//! Rows with their results, by which a build checks itself.

use opticom_model::{CategoricalInput, Input, InputKind, Model, Response};

use super::source::Source;

const TESTS: usize = 6;

pub(super) fn write(source: &mut Source, model: &Model) {
    let (mut numbers, mut scale) = (Vec::new(), model.report.target_deviation);
    for test in 0..TESTS {
        let mut row = test_row(model, test);
        row.iter_mut().filter(|_| source.is_single).for_each(|x| *x = f64::from(*x as f32));
        let mut outputs = vec![0.0; model.output_count()];
        model.output_block(&row, &mut outputs);
        let mut heads = Vec::from_iter(model.regressions().iter().map(|head| (head.predict_row(&row), head)));
        if matches!(model.response, Response::Quantiles(_)) {
            heads.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        scale = heads.iter().fold(scale, |most, head| most.max(head.0.abs()));
        let gradient = (!source.is_single).then(|| heads[model.response.lead()].1.gradient_block(&row, 1));
        numbers.extend([row, outputs, gradient.unwrap_or_default()].concat());
    }
    source.reals("tests", &numbers);
    source.define("TESTS", TESTS);
    source.flag("TESTS_GRADIENT", !source.is_single);
    source.define("SCALE", source.real(scale));
    source.define("TOLERANCE", source.real(if source.is_single { 1e-3 } else { 1e-9 }));
}

/// Four ordinary rows, one with missing values, and one with unseen labels and numbers out of range. Numbers keep
/// off the quantiles: at a kink, a rounding error would choose the other side's derivative.
fn test_row(model: &Model, test: usize) -> Vec<f64> {
    let value = |(position, input): (usize, &Input)| {
        let spread = |step: f64| (step * (1 + test + TESTS * position) as f64).fract();
        let (rank, odd) = (spread(0.618_033_988_749_895), position.is_multiple_of(2));
        match (&input.kind, test) {
            (_, 4) if odd => f64::NAN,
            (InputKind::Categorical(_), 5) => CategoricalInput::UNSEEN,
            (InputKind::Categorical(known), _) => (rank * known.labels.len() as f64).floor(),
            (InputKind::Numeric(numeric), 5) if odd => numeric.max + rank * (numeric.max - numeric.min),
            (InputKind::Numeric(numeric), _) => {
                let quantile = numeric.quantiles[(rank * numeric.quantiles.len() as f64) as usize];
                0.99 * quantile + 0.01 * (numeric.min + spread(std::f64::consts::SQRT_2) * (numeric.max - numeric.min))
            }
        }
    };
    model.inputs.iter().enumerate().map(value).collect()
}
