//! The threads and the time that a fit may use.

use std::time::Instant;

use crate::{Error, Monitor, Options};

/// Runs `work` on a pool of its own with that many threads, or on the current pool if no number is given.
pub fn with_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    match threads {
        Some(threads) => Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work)),
        None => Ok(work()),
    }
}

/// Runs `work` on the threads that the options name, with a monitor that also keeps their time limit.
pub(crate) fn within_limits<T: Send>(
    options: &Options,
    monitor: &dyn Monitor,
    work: impl FnOnce(&dyn Monitor) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let deadline = options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    with_threads(options.threads, || work(&WithDeadline { monitor, deadline }))?
}

struct WithDeadline<'a> {
    monitor: &'a dyn Monitor,
    deadline: Option<Instant>,
}

impl Monitor for WithDeadline<'_> {
    fn progress(&self, stage: &str, done: u64, total: u64) {
        self.monitor.progress(stage, done, total);
    }

    fn rows(&self, rows: u64) {
        self.monitor.rows(rows);
    }

    fn should_stop(&self) -> bool {
        self.monitor.should_stop() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// Hides the progress of a fit within a fit.
pub(crate) struct OnlyStop<'a>(pub &'a dyn Monitor);

impl Monitor for OnlyStop<'_> {
    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}
