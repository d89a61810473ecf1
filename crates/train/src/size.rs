//! Keeps a model's file within a limit.

use opticom_adapt::Plan;
use opticom_grid::{Grid, NodeValues};
use opticom_model::{Extrapolation, Input, InputKind, Model};
use opticom_store::encoded_size;

use crate::Error;
use crate::Tuning;
use crate::draft::Draft;

/// A stored node takes four bytes, and its share of the rest about one more.
const BYTES_PER_NODE: u64 = 5;
/// A term of a series takes the room of this many nodes, with its index and in double precision.
pub(crate) const NODES_PER_TERM: usize = 3;
/// What a smaller model keeps of each list: an input's quantiles, or the lines of coded targets.
const FEW: usize = 16;

/// The node values that a model may store, if they are limited. All else that it keeps shrinks with them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance(pub Option<usize>);

impl Allowance {
    pub fn of(bytes: Option<u64>) -> Self {
        Self(bytes.map(|bytes| (bytes / BYTES_PER_NODE) as usize))
    }

    pub fn is_ample(self) -> bool {
        self.0.is_none_or(|nodes| nodes >= Tuning::AMPLE_NODES)
    }

    /// Searches are averaged only if each has ample nodes.
    pub fn limit(self, plan: Plan) -> Plan {
        let limited = |nodes: usize| Plan {
            searches: (nodes / Tuning::AMPLE_NODES).clamp(1, plan.searches),
            most_searches: (nodes / Tuning::AMPLE_NODES).min(plan.most_searches),
            max_nodes: nodes,
            ..plan
        };
        self.0.map_or(plan, limited)
    }

    /// The first of the items, or all.
    pub fn some<T>(self, mut items: Vec<T>) -> Vec<T> {
        items.truncate(if self.is_ample() { usize::MAX } else { FEW });
        items
    }

    /// Keeps fewer quantiles of the inputs.
    pub fn thin(self, inputs: &mut [Input]) {
        for input in inputs.iter_mut().filter(|_| !self.is_ample()) {
            if let InputKind::Numeric(numeric) = &mut input.kind {
                let (all, kept) = (numeric.quantiles.len(), numeric.quantiles.len().min(FEW));
                numeric.quantiles = (0..kept).map(|i| numeric.quantiles[(2 * i + 1) * all / (2 * kept)]).collect();
            }
        }
    }
}

/// The model with the grids that its rule outside the training range needs, which are measured on the others.
pub(crate) fn with_trends(model: Model) -> Model {
    let needs_grids = model.extrapolation == Extrapolation::Linear && !model.continues_each_rows_trend();
    if needs_grids { model.with_extrapolation(Extrapolation::Linear) } else { model }
}

/// The size of the file of a model that may have unused features, and lacks those grids.
pub(crate) fn bytes(model: &Model) -> u64 {
    encoded_size(&with_trends(model.clone()).into_parts().compact())
}

/// The part of an allowance that a grid takes.
fn cost(grid: &Grid) -> usize {
    grid.stored_nodes() * if matches!(grid.values(), NodeValues::Series(_)) { NODES_PER_TERM } else { 1 }
}

/// Calls `fit` with smaller and smaller allowances until the model's file is small enough.
pub(crate) fn within(max_size: Option<u64>, fit: impl Fn(Allowance) -> Result<Draft, Error>) -> Result<Draft, Error> {
    let mut allowance = Allowance::of(max_size);
    loop {
        let draft = fit(allowance)?;
        let Some((limit, nodes)) = max_size.zip(allowance.0) else { return Ok(draft) };
        let size = bytes(&draft.model.0);
        if size <= limit {
            return Ok(draft);
        }
        if nodes == 0 {
            return Err(Error::TooSmall { limit, needed: size });
        }
        let used = nodes.min(draft.model.0.terms().map(|term| cost(&term.grid)).sum());
        allowance.0 =
            Some(used.saturating_sub(((size - limit) / BYTES_PER_NODE) as usize).clamp(used / 2, used * 4 / 5));
    }
}
