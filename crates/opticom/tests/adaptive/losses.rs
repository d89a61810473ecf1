//! Counts, costs, robust centres and quantiles.

use opticom::explain::Contributor;
use opticom::{Error, Objective};
use rand_distr::{Gamma, Poisson};

use super::*;

fn rate(x: &[f64]) -> f64 {
    (-1.0 + 2.0 * x[0] * x[1] + (4.0 * x[2]).sin()).exp()
}

/// Compound Poisson claims with their exposures: counted, or summed with gamma sizes of mean 1.
fn claims(rows: usize, sized: bool, seed: u64) -> (Rows, Column<'static>) {
    let (mut all, mut rng) = (Rows::draw(rows, 4, rate, 0.0, seed), rng(!seed));
    let years = Vec::from_iter((0..rows).map(|_| rng.random_range(0.05..2.0)));
    for (y, years) in all.y.iter_mut().zip(&years) {
        let count: f64 = rng.sample(Poisson::new(*y * years).unwrap());
        *y = if sized && count > 0.0 { rng.sample(Gamma::new(2.0 * count, 0.5).unwrap()) } else { count };
    }
    (all, Column::numeric("years", years))
}

fn exposed() -> Roles {
    Roles { exposure: Some("years".into()), ..Roles::default() }
}

fn log_error(model: &Model) -> f64 {
    let new = Rows::draw(2000, 4, |x| rate(x).ln(), 0.0, 99);
    rmse(&Vec::from_iter(new.predicted(model).iter().map(|own| own.ln())), &new.y)
}

#[test]
fn rates_are_found_and_keep_the_total() {
    for (loss, options) in
        [None, Some(Objective::Tweedie)].into_iter().flat_map(|loss| both_ways().map(|own| (loss, own)))
    {
        let (rows, years) = claims(20_000, loss.is_some(), 1);
        let model =
            opticom::fit(&rows.with_roles(vec![years.clone()], exposed()).unwrap(), &Options { loss, ..options })
                .unwrap();
        assert_eq!(model.report.loss, loss.unwrap_or(Objective::Poisson));
        assert_below(log_error(&model), 0.1);
        let table = Table::new([rows.table().into_columns(), vec![years]].concat()).unwrap();
        let predictions = model.predict(&table).unwrap().values;
        assert_between(0.999, mean(&predictions) / mean(&rows.y), 1.001);
        let shares = Contributor::new(&model, 0).with_baselines(&table).unwrap().remove(0);
        assert_below(rmse(&Vec::from_iter(shares.rows().into_iter().map(|row| row.sum())), &predictions), 1e-9);
        let ends = model.interval(&table, 0.9).unwrap();
        let held = rows.y.iter().zip(ends.rows()).filter(|&(y, ends)| (ends[0]..=ends[1]).contains(y)).count();
        assert_between(0.87, held as f64 / 20_000.0, 0.97);
    }
}

#[test]
fn gamma_costs_are_found_in_any_unit() {
    let (mut rows, mut rng) = (Rows::draw(5000, 4, rate, 0.0, 1), rng(2));
    rows.y.iter_mut().for_each(|y| *y *= rng.sample(Gamma::new(2.0, 0.5).unwrap()));
    let options = Options { loss: Some(Objective::Gamma), ..Options::default() };
    let model = rows.fit_with(&options);
    assert_below(log_error(&model), 0.09);
    assert_between(0.999, mean(&rows.predicted(&model)) / mean(&rows.y), 1.001);
    rows.y.iter_mut().for_each(|y| *y *= 1024.0);
    assert_between(1023.0, mean(&rows.predicted(&rows.fit_with(&options))) / mean(&rows.predicted(&model)), 1025.0);
}

#[test]
fn a_target_outside_the_domain_is_named_by_its_line() {
    for (loss, wrong) in [(Objective::Poisson, -1.0), (Objective::Tweedie, -999.0), (Objective::Gamma, 0.0)] {
        let mut rows = Rows::draw(6000, 4, rate, 0.0, 1);
        rows.y[5432] = wrong;
        for options in both_ways() {
            let error = opticom::fit(&rows.dataset(), &Options { loss: Some(loss), ..options }).unwrap_err();
            assert!(matches!(error, Error::Data(DataError::Value { line: 5433, .. })), "{error}");
        }
    }
}

#[test]
fn gross_errors_hardly_move_a_robust_fit() {
    let mut rows = Rows::draw(8000, 5, friedman, 1.0, 1);
    rows.y.iter_mut().step_by(20).zip(1..).for_each(|(y, step)| *y += 1e4 * f64::from(step));
    for loss in [Objective::Absolute, Objective::Huber] {
        for options in both_ways() {
            assert_below(excess(&rows.fit_with(&Options { loss: Some(loss), ..options }), friedman), 0.3);
        }
    }
}

#[test]
fn a_median_follows_the_few_rows_that_are_not_zero() {
    let truth = |x: &[f64]| 100.0 * (x[0] - 0.8).max(0.0);
    let options = Options { loss: Some(Objective::Absolute), ..Options::default() };
    assert_below(excess(&Rows::draw(2000, 3, truth, 0.0, 1).fit_with(&options), truth), 0.1);
}

#[test]
fn quantiles_follow_the_spread_in_any_unit_and_never_cross() {
    let (centre, spread) = (|x: &[f64]| 4.0 * (3.0 * x[0]).sin() * x[1], |x: &[f64]| 0.2 + x[2]);
    let mut rows = Rows::draw(12_000, 4, |_| 0.0, 1.0, 1);
    rows.y.iter_mut().zip(&rows.x).for_each(|(y, x)| *y = centre(x) + spread(x) * *y);
    let mut new = Rows::draw(2000, 4, centre, 0.0, 2);
    let in_units = Rows { y: rows.y.iter().map(|y| 1e6 * y - 7e8).collect(), ..rows.clone() };
    for options in both_ways() {
        let options = Options { quantiles: vec![0.9, 0.1, 0.5], ..options };
        let [found, scaled] =
            [&rows, &in_units].map(|own| own.fit_with(&options).outputs(&new.table()).unwrap().values);
        for (level, deviate) in [-1.2816, 0.0, 1.2816].into_iter().enumerate() {
            let truth = Vec::from_iter(new.x.iter().map(|x| centre(x) + deviate * spread(x)));
            assert_below(rmse(&found.column(level).to_vec(), &truth), 0.09);
        }
        assert_below(rmse(found.as_slice().unwrap(), &Vec::from_iter(scaled.iter().map(|y| (y + 7e8) / 1e6))), 0.02);
    }
    new.x.iter_mut().flatten().for_each(|x| *x = 9.0 * *x - 4.0);
    let close = Options {
        quantiles: vec![0.49, 0.5, 0.51],
        extrapolation: opticom::Extrapolation::Linear,
        ..Options::default()
    };
    assert!(
        rows.fit_with(&close)
            .outputs(&new.table())
            .unwrap()
            .values
            .rows()
            .into_iter()
            .all(|own| own.iter().is_sorted())
    );
}

#[test]
fn quantiles_of_a_skewed_target_multiply() {
    let mut rows = Rows::draw(10_000, 4, |x| 2.0 * rate(x).ln(), 0.5, 1);
    rows.y.iter_mut().for_each(|y| *y = y.exp());
    let new = Rows::draw(2000, 4, |x| 2.0 * rate(x).ln() + 0.5 * 1.2816, 0.0, 2);
    for options in both_ways() {
        let found = new.predicted(&rows.fit_with(&Options { quantiles: vec![0.9], ..options }));
        assert_below(rmse(&Vec::from_iter(found.iter().map(|own| own.ln())), &new.y), 0.07);
    }
}
