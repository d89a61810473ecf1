//! How long work reports its progress and learns that it should stop.

/// Watches a fit. Any thread may call it.
pub trait Monitor: Sync {
    /// `done` of `total` units of the named stage are finished. The total may be an upper bound.
    fn progress(&self, _stage: &str, _done: u64, _total: u64) {}

    /// The current stage has read this many rows. Only a stage that passes over a table says so.
    fn rows(&self, _rows: u64) {}

    /// Whether to stop as soon as there is something to return.
    fn should_stop(&self) -> bool {
        false
    }
}

/// Shows nothing and never stops.
#[derive(Debug, Clone, Copy, Default)]
pub struct Unwatched;

impl Monitor for Unwatched {}
