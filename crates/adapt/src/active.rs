//! The rows that decide one of several classes.
//!
//! Most rows are plainly not of a given class, and have next to no slope or curvature for it. So each class draws its rows
//! with a chance in proportion to those, and weighs them by its inverse. The sums of a trial keep their means, and take
//! far less than one pass over the rows for each class.

use opticom_grid::simd::{F32x8, Lanes};
use opticom_grid::{Points, Shape};

use crate::Tuning;
use crate::folds::key;
use crate::hessians::Hessians;
use crate::lanes::{FINAL, Split};

/// The drawn rows, each with what an output has for every row.
#[derive(Default)]
pub(crate) struct Active {
    pub rows: Vec<u32>,
    pub classes: Vec<u8>,
    pub descent: Vec<F32x8>,
    pub scales: Vec<f32>,
    pub residuals: Vec<f32>,
    pub hessians: Hessians,
}

impl Active {
    /// Draws from an output's descent and Hessians, and its scales and residuals.
    pub fn new(
        [descent, hessians]: [&[F32x8]; 2],
        [scales, residuals]: [&[f32]; 2],
        split: &Split,
        share: f32,
        seed: u64,
    ) -> Self {
        let size = |row: usize| {
            hessians[row].0[FINAL].max(descent[row].0[FINAL].abs()).max((scales[row] * residuals[row]).abs())
        };
        let sizes = Vec::from_iter((0..descent.len()).map(size));
        let (fewest, least_chance) = Tuning::FEWEST_ACTIVE;
        let certain = share.min(sizes.iter().sum::<f32>() / fewest);
        let (mut active, mut drawn) = (Self::default(), Vec::new());
        for (row, size) in sizes.into_iter().enumerate() {
            let chance = (size / certain).clamp(least_chance, 1.0);
            if (key(seed, row as u64) >> 40) as f32 <= chance * (1 << 24) as f32 {
                let (weight, root) = (chance.recip(), chance.sqrt().recip());
                active.rows.push(row as u32);
                active.classes.push(split.classes[row]);
                active.descent.push(descent[row].scale(weight));
                active.scales.push(root * scales[row]);
                active.residuals.push(root * residuals[row]);
                drawn.push(hessians[row].scale(weight));
            }
        }
        Self { hessians: Hessians::new(drawn, &active.classes), ..active }
    }

    /// Calls `work` with a copy of the rows' coordinates that a shape reads, and that shape on the copy.
    pub fn on<T>(&self, shape: &Shape, points: Points<f32>, work: impl FnOnce(&Shape, Points<f32>) -> T) -> T {
        let mut own = Vec::with_capacity(shape.axes().len() * self.rows.len());
        for all in shape.axes().iter().map(|entry| points.coordinate(entry.coordinate)) {
            own.extend(self.rows.iter().map(|&row| all[row as usize]));
        }
        let local = Shape::new(shape.axes().iter().map(|entry| entry.axis).enumerate()).expect("the axes are the same");
        work(&local, Points::new(&own, self.rows.len()))
    }
}
