//! What must not change a model, and how a search is cut short.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use opticom::{Monitor, Options};

use crate::{Rows, assert_below, excess, friedman, rmse};

fn rows() -> Rows {
    let mut rows = Rows::draw(2500, 6, friedman, 1.0, 40);
    rows.x.iter_mut().for_each(|x| x[3] = (4.0 * x[3]).exp());
    rows
}

#[test]
fn the_seed_decides_every_bit_and_the_threads_none() {
    let fit = |threads, seed| rows().fit_with(&Options { threads: Some(threads), seed, ..Options::default() });
    let model = fit(1, 0);
    assert!(model == fit(3, 0));
    assert!(model != fit(1, 1));
}

#[test]
fn the_order_of_the_rows_changes_nothing() {
    let (rows, mut reversed) = (rows(), rows());
    reversed.x.reverse();
    reversed.y.reverse();
    assert_eq!(rows.predicted(&rows.fit()), rows.predicted(&reversed.fit()));
}

#[test]
fn units_change_nothing_but_the_units() {
    let (rows, mut other) = (rows(), rows());
    other.x.iter_mut().for_each(|x| (x[0], x[3]) = (1.8 * x[0] + 32.0, 1e-7 * x[3]));
    other.y.iter_mut().for_each(|y| *y *= 1e3);
    let converted: Vec<f64> = other.predicted(&other.fit()).iter().map(|y| y / 1e3).collect();
    assert_below(rmse(&rows.predicted(&rows.fit()), &converted), 1e-9);
}

/// Stops after it has been asked so many times.
struct Patience(AtomicUsize);

impl Monitor for Patience {
    fn should_stop(&self) -> bool {
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_err()
    }
}

#[test]
fn a_stopped_search_keeps_its_model_so_far() {
    let rows = Rows::draw(8000, 6, friedman, 1.0, 41);
    let at_once = rows.fit_with(&Options { time_limit: Some(Duration::ZERO), ..Options::default() });
    let later = opticom::fit_watched(&rows.dataset(), &Options::default(), &Patience(16.into())).unwrap();
    let whole = rows.fit();
    let models = [at_once, later, whole];
    assert_eq!(
        models.each_ref().map(|model| model.report.adaptive.as_ref().unwrap().stopped_early),
        [true, true, false]
    );
    let errors = models.map(|model| excess(&model, friedman));
    assert!(errors.is_sorted_by(|a, b| a > b) && errors[0] < 3.0, "{errors:?}");
}
