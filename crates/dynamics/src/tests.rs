//! Runs and their derivatives, against closed forms and differences.

use crate::form::Form;
use crate::structure::{Reads, Structure};
use crate::whitening::Moments;
use crate::{Record, Regressor};

const LAGS: [Regressor; 5] = {
    const fn lag(signal: usize, steps: usize) -> Regressor {
        Regressor { signal, steps }
    }
    [lag(0, 1), lag(0, 3), lag(1, 1), lag(2, 0), lag(2, 1)]
};

/// Two outputs and one input, in two runs.
fn record() -> Record {
    let signal =
        |own: usize, t: usize| 0.5 + 0.4 * ((0.2 + 0.17 * own as f64) * t as f64).sin() * (0.05 * t as f64).cos();
    let regressors = (3..83).flat_map(|t| LAGS.map(|lag| signal(lag.signal, t - lag.steps))).collect();
    let outputs = (3..83).flat_map(|t| [signal(0, t), signal(1, t)]).collect();
    let record = Record::new(&LAGS, regressors, outputs, vec![0..50, 50..80]).unwrap();
    record.weighted((0..80).map(|row| 1.0 + f64::from(row % 3)).collect()).unwrap()
}

#[test]
fn the_normal_equations_have_the_slope_of_the_error() {
    let record = record();
    let moments = Moments::of(&record);
    for (reads, is_cubic, horizon) in [(Reads::Both, false, 100), (Reads::Outputs, true, 7), (Reads::Inputs, false, 1)]
    {
        let structure =
            Structure { reads, is_cubic, ridges: 5, increments: vec![2], ..Structure::linear(&record, 0..5) };
        let whitening = moments.whitening(&record, &structure, 0.1, 0.1).unwrap();
        let form = Form { record: &record, means: &moments.means, structure, whitening, amplitudes: vec![0.05, 0.02] };
        let mut parameters = crate::refine::start(&form, &vec![0.0; form.len()], 3);
        parameters[form.of_output(0)].fill(1.5);
        let gram = form.normal_equations(&form.system(&parameters), record.runs(), horizon, &[1.0, 2.0]);
        let cost = |parameters: &[f64]| {
            let squares = form.system(parameters).squares(&record, record.runs(), horizon);
            squares[0] + squares[1] / 4.0
        };
        assert!((gram[(form.len(), form.len())] / cost(&parameters) - 1.0).abs() < 1e-12);
        let used = Vec::from_iter((0..form.len()).filter(|&i| gram[(i, i)] > 0.0));
        // The output that integrates has one regressor, and so no difference of them.
        let unused = 2 + if reads == Reads::Inputs { 0 } else { 5 };
        assert_eq!(used.len() + unused, form.structure.parameters(2));
        for i in used {
            let [below, above] = [-1e-6, 1e-6].map(|step| {
                let mut moved = parameters.clone();
                moved[i] += step;
                cost(&moved)
            });
            assert!(((below - above) / 4e-6 - gram[(form.len(), i)]).abs() < 1e-7, "{reads:?}, parameter {i}");
        }
        let (system, x, mut outputs) = (form.system(&parameters), [0.1, 0.9, 2.0, -1.0, 0.4], [0.0; 2]);
        system.step(&x, &mut outputs);
        let terms = opticom_grid::GridSum { terms: system.terms(1) };
        assert!((terms.value_at(|t| x[t]) - outputs[1]).abs() < 1e-12);
    }
}

#[test]
fn a_free_run_feeds_back_its_own_outputs() {
    // y stays at 1, and the model halves it: each run errs by ½, ¾ and, at the bound, by 0.8.
    let lags = [Regressor { signal: 0, steps: 1 }];
    let record = Record::new(&lags, vec![1.0; 6], vec![1.0; 6], vec![0..3, 3..6]).unwrap().bounded(&[[0.2, 9.0]]);
    let errors = record.errors(record.runs(), |_, x, y| y[0] = x[0] / 2.0);
    assert!((errors.free_run[0] - (0.25 + 0.5625 + 0.64) / 3.0).abs() < 1e-15);
    assert_eq!(errors.one_step, [0.25]);
}

#[test]
fn wrong_records_are_refused() {
    let accepts =
        |steps, x: &[f64], runs| Record::new(&[Regressor { signal: 0, steps }], x.to_vec(), vec![0.0; 2], runs).is_ok();
    assert!(accepts(1, &[0.0, 1.0], vec![0..1, 1..2]));
    assert!(!accepts(0, &[0.0, 1.0], vec![0..1, 1..2]) && !accepts(1, &[0.0, f64::NAN], vec![0..1, 1..2]));
    assert!(!accepts(1, &[0.0], vec![0..1, 1..2]) && !accepts(1, &[0.0, 1.0], vec![1..2, 0..1]));
}
