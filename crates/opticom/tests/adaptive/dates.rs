//! The cycles of a date.

use std::f64::consts::TAU;

use opticom::Values;
use opticom::explain::explain;
use opticom::model::Feature;

use super::*;

const DAY: f64 = 86_400.0;
/// Monday, 4 January 2021.
const START: f64 = 18_631.0 * DAY;

/// A daily wave that is higher at weekends, and a yearly one.
fn demand(time: f64) -> f64 {
    let is_weekend = (time - START) / DAY % 7.0 >= 5.0;
    (TAU * time / DAY).sin() * if is_weekend { 3.0 } else { 1.0 } + 2.0 * (TAU * time / (365.25 * DAY)).cos()
}

fn table(times: &[f64]) -> Table<'static> {
    let Values::Numeric(seconds) = Values::from(times.to_vec()) else { unreachable!() };
    Table::new(vec![Column { name: "when".into(), values: Values::Time(seconds) }]).unwrap()
}

fn fit(truth: fn(f64) -> f64, options: &Options) -> Model {
    let (times, mut rng) = (Vec::from_iter((0..9000).map(|step| START + f64::from(step) * 10_007.0)), rng(1));
    let target = Column::numeric("y", times.iter().map(|&time| truth(time) + 0.5 * normal(&mut rng)));
    opticom::fit(&Dataset::new(table(&times), target, None, None).unwrap(), options).unwrap()
}

#[test]
fn cycles_carry_into_the_next_year_and_have_no_seam() {
    let future = Vec::from_iter((0..2000).map(|step| START + 1100.0 * DAY + f64::from(step) * 15_013.0));
    for options in both_ways() {
        let model = fit(demand, &options);
        let truth = Vec::from_iter(future.iter().copied().map(demand));
        assert_below(rmse(&model.predict(&table(&future)).unwrap().values, &truth), 0.15);
        // Both ends of a Tuesday, since Wednesday is another label. Then the turn of the mean year.
        let gap = |a: f64, b: f64| (model.predict_row(&[a + 0.01]) - model.predict_row(&[b - 0.01])).abs();
        assert_below(gap(START + DAY, START + 2.0 * DAY), 0.05);
        assert_below(gap(52.0 * 365.2425 * DAY, 52.0 * 365.2425 * DAY), 1e-4);
        let (time, slope) = (future[7] + 3.0, |time| model.gradient(&table(&[time])).unwrap()[(0, 0)]);
        assert_below((model.predict_row(&[time + 1.0]) - model.predict_row(&[time]) - slope(time)).abs(), 1e-7);
    }
}

#[test]
fn cycles_are_explained_as_parts_of_their_column() {
    let explanation = explain(&fit(demand, &Options::default()), None, 0).unwrap();
    let cycles = &explanation.inputs[0].cycles;
    assert_eq!(Vec::from_iter(cycles.iter().map(|own| own.cycle.as_str())), ["hour", "weekday", "day of the year"]);
    // Over a week the daily wave has a height of 11/7.
    assert_between(2.6, cycles[0].values[6] - cycles[0].values[18], 3.7);
    assert_between(3.6, cycles[2].values[0] - cycles[2].values[36], 4.4);
}

#[test]
fn a_trend_alone_admits_no_cycle_worth_the_name() {
    let model = fit(|time| (time - START) / (300.0 * DAY), &Options::default());
    let has_cycles = model.features.iter().any(|feature| matches!(feature, Feature::Cycle { .. }));
    let week =
        Vec::from_iter((0..700).map(|step| model.predict_row(&[START + (2000.0 + f64::from(step) / 2.0) * DAY])));
    assert_below(rmse(&week, &[mean(&week); 700]), if has_cycles { 0.03 } else { 1e-9 });
}
