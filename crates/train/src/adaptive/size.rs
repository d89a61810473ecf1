//! Keeps a model's file within a limit.

use opticom_model::{Input, InputKind, ModelParts};
use opticom_store::encoded_size;

use crate::Error;

/// A stored node takes four bytes, and its share of the rest about one more.
const BYTES_PER_NODE: u64 = 5;
/// The quantiles that a small model keeps of each input.
const FEW_QUANTILES: usize = 16;

/// Calls `fit` with less and less room for nodes until the model's file is small enough.
pub(super) fn within(
    max_size: Option<u64>,
    fit: impl Fn(Option<usize>) -> Result<ModelParts, Error>,
) -> Result<ModelParts, Error> {
    let Some(limit) = max_size else { return fit(None) };
    let mut room = nodes_in(limit) as u64;
    loop {
        let parts = fit(Some(room as usize))?;
        let size = encoded_size(&parts) + report_bytes(&parts);
        if size <= limit {
            return Ok(parts);
        }
        if parts.grids.terms.is_empty() {
            return Err(Error::TooSmall { limit, needed: size });
        }
        let used = room.min(parts.grids.stored_nodes() as u64);
        room = used.saturating_sub((size - limit) / BYTES_PER_NODE).clamp(used / 3, used * 4 / 5);
    }
}

/// The nodes that fit in so many bytes.
pub(crate) fn nodes_in(bytes: u64) -> usize {
    (bytes / BYTES_PER_NODE) as usize
}

/// What the report still lacks: the counts of rows, and an importance of up to 24 characters for each input.
pub(crate) fn report_bytes(parts: &ModelParts) -> u64 {
    256 + 25 * parts.inputs.len() as u64
}

/// Whether a model with this much room can afford what is kept beside its nodes.
pub(super) fn is_ample(room: usize) -> bool {
    room >= 20_000
}

/// Keeps fewer quantiles of the inputs.
pub(super) fn thin(inputs: &mut [Input]) {
    for input in inputs {
        if let InputKind::Numeric(numeric) = &mut input.kind {
            let (all, kept) = (numeric.quantiles.len(), numeric.quantiles.len().min(FEW_QUANTILES));
            numeric.quantiles = (0..kept).map(|i| numeric.quantiles[(2 * i + 1) * all / (2 * kept)]).collect();
        }
    }
}
