//! Dimension-adaptive search for a sum of grids, steered by cross-validation.

mod blend;
mod candidate;
mod evidence;
mod folds;
mod merge;
mod narrow;
mod plan;
mod polynomial;
mod problem;
mod queue;
mod rough;
mod screen;
mod search;
mod smooth;
mod state;
mod wide;

pub use plan::{Effort, Plan};
pub use problem::{Coordinate, Problem, Role};
pub use search::{Fit, fit};

/// Temporary.
pub fn knob(name: &str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        let text = std::env::var("K").unwrap_or_default();
        text.split(',').filter_map(|pair| pair.split_once('=')).map(|(k, v)| (k.into(), v.parse().unwrap())).collect()
    });
    KNOBS.iter().find(|(key, _)| key == name).map_or(default, |pair| pair.1)
}
