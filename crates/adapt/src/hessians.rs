//! The diagonal H in `(BᵀHB + λC) α = −Bᵀg`. It only sets the length of a step: where steps lead is up to the gradient.

use opticom_assemble::CellGram;
use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Points, Shape};

use crate::lanes::{FINAL, FOLDS, Split, lane_sums};

/// Each row's `w·h`.
#[derive(Default)]
pub(crate) struct Hessians {
    /// In the lanes that train on the row. It is empty if they all have the mean.
    lanes: Vec<F32x8>,
    /// The mean over those of the folds' lanes, which know no audit row.
    pub means: Vec<f32>,
    /// The sum over the rows, in each lane.
    pub mass: F32x8,
}

impl Hessians {
    /// Where h is 1.
    pub fn of_weights(split: &Split) -> Self {
        let mass = lane_sums((0..split.weights.len()).map(|row| split.training_weight(row)));
        Self { lanes: Vec::new(), means: split.weights.clone(), mass }
    }

    pub fn new(lanes: Vec<F32x8>, classes: &[u8]) -> Self {
        let mean = |(own, &class): (&F32x8, &u8)| match usize::from(class) {
            FINAL => own.0[FINAL],
            _ => own.0[..FOLDS].iter().sum::<f32>() / (FOLDS - 1) as f32,
        };
        Self { means: lanes.iter().zip(classes).map(mean).collect(), mass: lane_sums(lanes.iter().copied()), lanes }
    }

    /// One row's entry in each lane.
    #[inline(always)]
    pub fn at(&self, row: usize, split: &Split) -> F32x8 {
        self.lanes.get(row).copied().unwrap_or_else(|| split.trains[split.class(row)].scale(self.means[row]))
    }

    /// `BᵀHB` on the rows with these points and classes.
    ///
    /// The mean is summed fastest. But through it a lane learns of its held-out rows, which matters where a node has few.
    pub fn gram(&self, shape: &Shape, points: Points<f32>, classes: &[u8], split: &Split) -> CellGram<F32x8> {
        let (mut gram, has_many) = (CellGram::new(shape), shape.lines().len() > 1 && 8 * shape.nodes() < points.len());
        if self.lanes.is_empty() || has_many {
            gram.add_classed_rows(shape, points, (classes, &self.means), &split.trains);
        } else {
            gram.add_rows(shape, points, |row| self.lanes[row]);
        }
        gram
    }
}
