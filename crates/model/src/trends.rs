//! Linear extrapolation for models in which a row's own trend would mislead.
//!
//! That trend varies with the other inputs, so far out it could turn a monotone effect round. For a date it would mix in
//! the phases of the cycles. Such a model continues each input's mean trend instead, as one more grid on either side.

use opticom_grid::{Axis, Basis, Grid, Points, Shape, Term};

use crate::{Extrapolation, Feature, InputKind, ModelParts, Warp};

/// The rows over which a trend is averaged.
const ROWS: usize = 64;
/// A trend is continued for this many of the spans that it was measured over.
const SPANS: f64 = 1e4;

impl ModelParts {
    /// Whether prediction must add each row's trends to what the grids give.
    #[inline]
    pub fn continues_each_rows_trend(&self) -> bool {
        self.extrapolation == Extrapolation::Linear
            && self.report.increasing.is_empty()
            && self.report.decreasing.is_empty()
            && !self.features.iter().any(|feature| matches!(feature, Feature::Cycle { .. }))
    }

    /// Whether some feature goes on beyond its input's training range.
    pub fn passes_edges(&self) -> bool {
        self.features.iter().any(|feature| match (feature, self.inputs[feature.input()].numeric()) {
            (Feature::Number { warp, .. }, Some(range)) => warp.restricted(range.min, range.max) != *warp,
            _ => false,
        })
    }

    /// Adds the grids. They are zero within the training range.
    pub(crate) fn add_mean_trends(&mut self) {
        let cell = |(position, row): (usize, usize)| {
            let rank = ((row + 1) as f64 * ((position + 2) as f64).sqrt() * std::f64::consts::E).fract();
            match &self.inputs[position].kind {
                InputKind::Numeric(numeric) => numeric.quantiles[(rank * numeric.quantiles.len() as f64) as usize],
                InputKind::Categorical(known) => (rank * known.labels.len() as f64).floor(),
            }
        };
        let cells = (0..self.inputs.len()).flat_map(|position| (0..ROWS).map(move |row| (position, row)));
        let usual = Feature::coordinates(&self.features, &Vec::from_iter(cells.map(cell)), ROWS);
        let mut added: Vec<(Feature, Vec<[f64; 2]>)> = Vec::new();
        for (input, numeric) in self.inputs.iter().enumerate().filter_map(|(at, own)| Some((at, own.numeric()?))) {
            let means_at = |x: f64| {
                let mut coordinates = usual.clone();
                for (feature, out) in self.features.iter().zip(coordinates.chunks_mut(ROWS)) {
                    if matches!(feature, Feature::Number { .. }) && feature.input() == input {
                        out.fill(feature.coordinate(x));
                    }
                }
                let sums = self.heads.iter().map(|head| head.grids.values(Points::new(&coordinates, ROWS)));
                Vec::from_iter(sums.map(|sums| sums.iter().sum::<f64>() / ROWS as f64))
            };
            for (edge, outwards) in [(numeric.min, -numeric.trend_span()), (numeric.max, numeric.trend_span())] {
                let rises = means_at(edge).into_iter().zip(means_at(edge - outwards)).map(|(at, inside)| at - inside);
                let nodes = Vec::from_iter(rises.map(|rise| [0.0, SPANS * rise]));
                let (far, ends) = (edge + SPANS * outwards, if outwards < 0.0 { [1.0, 0.0] } else { [0.0, 1.0] });
                if let Ok(warp) = Warp::new(vec![edge.min(far), edge.max(far)], ends.into())
                    && nodes.iter().any(|own| own[1] != 0.0)
                {
                    added.push((Feature::Number { input, warp, missing: 0.0 }, nodes));
                }
            }
        }
        for (feature, nodes) in added {
            let shape = Shape::new([(self.features.len(), Axis::line(0))]).expect("one line is a shape");
            for (head, nodes) in self.heads.iter_mut().zip(nodes) {
                let grid = Grid::dense(shape.clone(), Basis::Multilinear, nodes.into()).expect("it has two nodes");
                head.grids.terms.push(Term { coefficient: 1.0, grid });
            }
            self.features.push(feature);
        }
    }
}
