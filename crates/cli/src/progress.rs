//! The terminal's side of long work: a progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use opticom::Monitor;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

/// Work that ends sooner shows no bar.
const QUIET: Duration = Duration::from_millis(300);
const BAR: &str = "{msg:12} {wide_bar} {percent:>3}%  {prefix}{elapsed} gone, {eta} left";
const SPINNER: &str = "{msg:12} {spinner} {prefix}{elapsed}";

/// Draws on standard error if that is a terminal, and clears the line when dropped.
pub(crate) struct Progress {
    started: Instant,
    bar: Mutex<Option<ProgressBar>>,
    /// The rows to show with the next progress, or 0.
    rows: AtomicU64,
    interrupted: Arc<AtomicBool>,
}

impl Progress {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: Mutex::default(), rows: 0.into(), interrupted: Arc::default() }
    }

    /// Runs `work`, which the first Ctrl-C asks to stop. A second one, or one after the work, ends the process.
    pub fn catching_interrupt<T>(&self, work: impl FnOnce() -> T) -> std::io::Result<T> {
        flag::register_conditional_default(SIGINT, self.interrupted.clone())?;
        flag::register(SIGINT, self.interrupted.clone())?;
        let result = work();
        if self.interrupted.swap(true, Ordering::Relaxed) {
            self.clear();
            crate::output::tell("note", "interrupted");
        }
        Ok(result)
    }

    fn clear(&self) {
        if let Ok(Some(bar)) = self.bar.lock().map(|mut bar| bar.take()) {
            bar.finish_and_clear();
        }
    }
}

impl Monitor for Progress {
    fn progress(&self, stage: &str, done: u64, total: u64) {
        let rows = self.rows.swap(0, Ordering::Relaxed);
        // A thread that finds another one drawing has nothing to add.
        let (Ok(mut bar), true) = (self.bar.try_lock(), self.started.elapsed() >= QUIET) else { return };
        let bar = bar.get_or_insert_with(ProgressBar::no_length);
        if bar.message() != stage {
            let style = ProgressStyle::with_template(if total > 0 { BAR } else { SPINNER });
            bar.set_style(style.expect("the templates are valid"));
            bar.set_message(stage.to_owned());
            bar.reset_eta();
        }
        bar.set_prefix(if rows > 0 { format!("{} rows, ", HumanCount(rows)) } else { String::new() });
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }

    fn rows(&self, rows: u64) {
        self.rows.store(rows, Ordering::Relaxed);
    }

    fn should_stop(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
