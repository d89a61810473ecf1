//! The cycles that a column of times can show. The search admits each by its evidence, like any other input.

use opticom_grid::Axis;
use opticom_model::{Cycle, Feature};

use crate::Tuning;

/// The cycles that the times pass through more than once and differ in, each with its finest axis.
pub(super) fn of(input: usize, times: &[f64]) -> Vec<(Feature, Axis)> {
    let present = || times.iter().copied().filter(|time| !time.is_nan());
    let span = present().fold(f64::NEG_INFINITY, f64::max) - present().fold(f64::INFINITY, f64::min);
    let has_gaps = (times.len() - present().count()) as f64 >= Tuning::FEWEST_MISSING;
    let offer = |cycle: Cycle| {
        let first = cycle.coordinate(present().next()?);
        let varies = present().any(|time| (cycle.coordinate(time) - first).abs() > 1e-9);
        let (axis, missing) = match cycle {
            // The node for other labels gets the mean of the days.
            Cycle::Week => (Axis::Labels { count: 7 }, 7.0),
            // About five minutes, and under a day.
            Cycle::Day => (Axis::Line { level: 8, missing: has_gaps }, if has_gaps { f64::NAN } else { first }),
            Cycle::Year => (Axis::Line { level: 9, missing: has_gaps }, if has_gaps { f64::NAN } else { first }),
        };
        (varies && span >= Tuning::PERIODS * cycle.period()).then_some((Feature::Cycle { input, cycle, missing }, axis))
    };
    Cycle::ALL.into_iter().filter_map(offer).collect()
}
