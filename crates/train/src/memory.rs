//! How much memory a fit may take.

use sysinfo::System;

use crate::Options;

/// The share of the available memory that is the default budget.
const SHARE: f64 = 0.6;
/// The budget on a system that does not say what is available.
const UNKNOWN: u64 = 4 << 30;

impl Options {
    /// The memory budget in bytes: the given one, or a share of what the machine or its container has free now.
    pub fn memory_budget(&self) -> u64 {
        self.memory.or_else(|| Some((SHARE * available()? as f64) as u64)).unwrap_or(UNKNOWN)
    }
}

fn available() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(in_container)).filter(|&bytes| bytes > 0)
}
