//! What a refinement must know of the rows, and its limits.

use opticom_grid::Axis;
use opticom_loss::Loss;

use crate::{Coordinate, Effort, Tuning};

/// The settings of a [`Refiner`](super::Refiner).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// Sets the number of rounds, and the work that each may spend on a row.
    pub effort: Effort,
    /// That of the search.
    pub loss: Loss,
    /// The model's score for a [standardised](opticom_loss::Standardisation) score of 1.
    pub unit: f64,
    /// The mean squared error of the standardised targets.
    pub noise: f64,
    /// The number of all rows. More rows get finer grids.
    pub rows: u64,
    /// The number of rows on which the model was searched.
    pub searched_rows: usize,
    /// Whether rows come in groups.
    pub related: bool,
    /// The most node values that may be added to the model, if its size is limited.
    pub max_nodes: Option<usize>,
    /// The bytes that the sums of a pass may take.
    pub sum_bytes: usize,
    /// The constants.
    pub tuning: Tuning,
}

impl Settings {
    /// The most passes that a refinement takes. It ends sooner once a round gains little.
    pub fn passes(&self) -> usize {
        match self.effort {
            Effort::Fast => 4,
            Effort::Default => 6,
            Effort::Thorough => 10,
        }
    }

    /// The share of the rows that a pass needs if it only [judges](super::Pass::judges): a few coefficients take far fewer
    /// than the grids did. But a share could miss the rows of a group, of a rare label or of a rare blank, which alone
    /// show what their node is worth.
    pub fn judged_share(&self, coordinates: &[Coordinate]) -> f64 {
        let is_even = coordinates.iter().all(|own| matches!(own.finest, Axis::Line { missing: false, .. }));
        if self.related || !is_even { 1.0 } else { (Tuning::JUDGED_ROWS / self.rows as f64).clamp(0.25, 1.0) }
    }

    pub(super) fn added_nodes(&self) -> usize {
        self.max_nodes.map_or(Tuning::NODES[1], |nodes| nodes.min(Tuning::NODES[1]))
    }
}
