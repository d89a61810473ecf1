use super::*;

const LOSSES: [Loss; 5] = [
    Loss::Squared,
    Loss::Logistic,
    Loss::Tweedie { power: 1.4 },
    Loss::Tweedie { power: 1.0 },
    Loss::Tweedie { power: 2.0 },
];

/// The definitions, in double precision.
fn exact(loss: Loss, y: f64, s: f64) -> f64 {
    match loss {
        Loss::Squared => 0.5 * (y - s).powi(2),
        Loss::Linked(curve) => 0.5 * (y - curve.value(s)).powi(2),
        Loss::Logistic => s.exp().ln_1p() - y * s,
        Loss::Softmax => -y * s,
        Loss::Tweedie { power: 1.0 } => s.exp() - y * s,
        Loss::Tweedie { power: 2.0 } => s + y * (-s).exp(),
        Loss::Tweedie { .. } => y * (-0.4 * s).exp() / 0.4 + (0.6 * s).exp() / 0.6,
        Loss::Huber { .. } if (s - y).abs() < 0.5 => 0.5 * (y - s).powi(2),
        Loss::Huber { .. } => 0.5 * (s - y).abs() - 0.125,
        Loss::Quantile { .. } => {
            let pinball = |step: i32| (y - s + (f64::from(step) + 0.5) / 4000.0) * 0.9;
            (-2000..2000).map(|step| pinball(step).max(-pinball(step) / 9.0)).sum::<f64>() / 4000.0
        }
    }
}

#[test]
fn the_exponential_has_five_digits_over_its_range() {
    for x in (-8000..=8000).map(|i| i as f32 / 100.0) {
        assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 1e-5, "{x}");
    }
}

#[test]
fn values_and_derivatives_agree_with_the_definitions() {
    for loss in LOSSES {
        for (y, s) in [(0.0, -3.0), (0.3, 0.5), (1.0, 0.0), (1.0, 4.0)] {
            let [low, middle, high] = [-1e-4, 0.0, 1e-4].map(|step| exact(loss, y, s + step));
            let at = loss.derivatives(y as f32, [s as f32]);
            let found = [loss.values(&[y as f32], vec![s as f32])[0], at.gradient[0], at.hessian[0]];
            let (slope, curvature) = ((high - low) / 2e-4, (high - 2.0 * middle + low) / 1e-8);
            let wanted = [middle, slope, if loss.is_quadratic() { 1.0 } else { curvature.max(slope.abs() / 3.0) }];
            assert!(
                found.iter().zip(wanted).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-4),
                "{loss:?} {found:?} {wanted:?}"
            );
        }
    }
}

#[test]
fn the_logarithm_and_the_sum_of_exponentials_have_six_digits() {
    for x in (-800..=800).map(|i| (i as f32 / 10.0).exp()) {
        assert!((f64::from(ln(x)) - f64::from(x).ln()).abs() < 1e-6 * f64::from(x).ln().abs().max(1.0), "{x}");
    }
    let mut total = LogSumExp::default();
    [[0.0, 500.0], [1.0, -500.0], [-1.0, 500.0]].into_iter().for_each(|scores| total.add(scores));
    let [plain, large] = total.value().map(f64::from);
    assert!((plain - (1.0 + 2.0 * 1_f64.cosh()).ln()).abs() < 1e-6 && (large - 500.0 - 2_f64.ln()).abs() < 1e-4);
}

#[test]
fn the_robust_losses_agree_with_their_definitions_up_to_a_constant() {
    for loss in [Loss::Huber { threshold: 0.5 }, Loss::Quantile { level: 0.9, bandwidth: 0.5, slope: 1.0 }] {
        for (y, s) in [(0.0, -3.0), (0.3, 0.5), (1.0, 0.2), (-2.0, 4.0), (1e6, 0.25)] {
            let found =
                [loss.values(&[y as f32], vec![s as f32])[0], loss.derivatives(y as f32, [s as f32]).gradient[0]];
            let wanted =
                [exact(loss, y, s) - exact(loss, y, 0.0), (exact(loss, y, s + 0.01) - exact(loss, y, s - 0.01)) / 0.02];
            assert!(found.iter().zip(wanted).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-4), "{found:?} {wanted:?}");
        }
    }
}

#[test]
fn the_best_constant_predicts_the_mean_in_any_units() {
    let targets = [0.0, 0.1, 0.1, 1.0];
    for loss in LOSSES {
        let units = loss.standardisation(&targets);
        let standardised = targets.map(|y| units.target(y));
        let start = loss.link(f64::from(standardised.iter().sum::<f32>() / 4.0)) as f32;
        let slope: f32 = standardised.iter().map(|&y| loss.derivatives(y, [start]).gradient[0]).sum();
        assert!(slope.abs() < 1e-5 && (loss.mean(units.score(start)) - 0.3).abs() < 1e-6, "{loss:?}");
    }
}

fn bent() -> Curve {
    let knots = [-2.0, -1.0, -0.5, 0.0, 0.1, 0.4, 1.0, 1.5, 3.0];
    Curve { knots, slopes: [0.1, 0.2, 1.0, 3.0, 3.0, 0.5, 0.7, 0.1, 0.2], start: -1.0 }
}

#[test]
fn a_curve_has_its_slopes_and_its_inverse() {
    for score in (-40..50).map(|tenths| f64::from(tenths) / 10.0 + 0.013) {
        let [[value], [slope]] = bent().at([score]);
        assert!(((bent().value(score + 1e-6) - bent().value(score - 1e-6)) / 2e-6 - slope).abs() < 1e-6);
        assert!((bent().inverse(value) - score).abs() < 1e-12);
    }
}

#[test]
fn a_linked_loss_has_the_slope_of_its_definition() {
    let loss = Loss::Linked(bent());
    for (y, s) in [(0.0, -3.0), (0.3, 0.05), (1.0, 0.7), (-1.0, 4.0)] {
        let slope = (exact(loss, y, s + 1e-5) - exact(loss, y, s - 1e-5)) / 2e-5;
        assert!((f64::from(loss.derivatives(y as f32, [s as f32]).gradient[0]) - slope).abs() < 1e-5);
        assert!((f64::from(loss.values(&[y as f32], vec![s as f32])[0]) - exact(loss, y, s)).abs() < 1e-5);
    }
}

#[test]
fn a_fitted_curve_rises_even_where_its_rows_fall() {
    let rows =
        |of: fn(f64) -> f64| Vec::from_iter((-1000..=1000).map(f64::from).map(|i| [i / 400.0, of(i / 400.0), 1.0]));
    let curve = Curve::fitted(&rows(f64::tanh), None).unwrap();
    assert!(rows(f64::tanh).iter().all(|row| (curve.value(row[0]) - row[1]).abs() < 0.01));
    assert!(Curve::fitted(&rows(f64::abs), None).unwrap().slopes.iter().all(|&slope| slope > 0.0));
    assert_eq!(Curve::fitted(&[[1.0, 2.0, 1.0]; 9], None), None);
}
