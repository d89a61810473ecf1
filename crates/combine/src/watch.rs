//! A monitor, as one combination sees it.

use std::sync::atomic::{AtomicU64, Ordering};

use opticom_assemble::Monitor;

pub(crate) struct Watch<'a> {
    pub monitor: &'a dyn Monitor,
    /// Goes before the name of each stage.
    pub prefix: String,
    /// Whether the caller has something to return if this combination is given up.
    pub can_stop: bool,
}

impl<'a> Watch<'a> {
    /// For a combination that has to be finished.
    pub fn to_the_end(monitor: &'a dyn Monitor) -> Self {
        Self { monitor, prefix: String::new(), can_stop: false }
    }

    pub fn should_stop(&self) -> bool {
        self.can_stop && self.monitor.should_stop()
    }

    /// Starts a stage, and returns the function that takes the number of units done so far.
    pub fn stage(&self, name: &str, total: u64) -> impl Fn(u64) + Sync + use<'a> {
        let (monitor, stage) = (self.monitor, format!("{}{name}", self.prefix));
        monitor.progress(&stage, 0, total);
        move |done| monitor.progress(&stage, done, total)
    }

    /// The same, for a function that takes the number of units just finished.
    pub fn counted_stage(&self, name: &str, total: u64) -> impl Fn(u64) + Sync + use<'a> {
        let (report, done) = (self.stage(name, total), AtomicU64::new(0));
        move |units| report(done.fetch_add(units, Ordering::Relaxed) + units)
    }
}
