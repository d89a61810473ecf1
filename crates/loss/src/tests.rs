use super::*;

const LOSSES: [Loss; 3] = [Loss::Squared, Loss::Logistic, Loss::Tweedie { power: 1.4 }];

/// The definitions, in double precision.
fn exact(loss: Loss, y: f64, s: f64) -> f64 {
    match loss {
        Loss::Squared => 0.5 * (y - s).powi(2),
        Loss::Logistic => s.exp().ln_1p() - y * s,
        Loss::Tweedie { .. } => y * (-0.4 * s).exp() / 0.4 + (0.6 * s).exp() / 0.6,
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
            let wanted = [middle, (high - low) / 2e-4, (high - 2.0 * middle + low) / 1e-8];
            assert!(
                found.iter().zip(wanted).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-4),
                "{loss:?} {found:?} {wanted:?}"
            );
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
