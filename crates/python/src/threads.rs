//! Runs work without the GIL, on threads that a fork does not break, while the caller waits for signals.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use opticom::Monitor;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::guarded;

/// How often the waiting thread looks for Ctrl-C and shows progress.
const POLL: Duration = Duration::from_millis(100);

struct Pool {
    threads: usize,
    process: u32,
    pool: Arc<ThreadPool>,
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A forked child has none of the threads, and their locks may be held for ever.
        if self.process != std::process::id() {
            std::mem::forget(self.pool.clone());
        }
    }
}

/// The calling thread's own pool, with all cores if `threads` is 0. Rayon's global pool would hang after a fork, and
/// any shared one would make Python's threads wait for each other.
fn pool(threads: usize) -> PyResult<Arc<ThreadPool>> {
    thread_local!(static LAST: RefCell<Option<Pool>> = const { RefCell::new(None) });
    LAST.with_borrow_mut(|last| {
        let process = std::process::id();
        if let Some(last) = last.as_ref().filter(|last| (last.threads, last.process) == (threads, process)) {
            return Ok(last.pool.clone());
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(opticom::Error::from(error).to_string()))?;
        Ok(last.insert(Pool { threads, process, pool: Arc::new(pool) }).pool.clone())
    })
}

/// What the work and the waiting thread tell each other.
#[derive(Default)]
pub(crate) struct Watch {
    pub stop: Arc<AtomicBool>,
    latest: Mutex<Option<(String, u64, u64)>>,
}

impl Monitor for Watch {
    fn progress(&self, stage: &str, done: u64, total: u64) {
        if let Ok(mut latest) = self.latest.try_lock() {
            *latest = Some((stage.to_owned(), done, total));
        }
    }

    fn should_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

impl Watch {
    /// Runs Python's signal handlers, and passes the latest progress on.
    fn poll(&self, py: Python, progress: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let latest = self.latest.lock().ok().and_then(|mut latest| latest.take());
        progress.zip(latest).map_or(Ok(()), |(progress, latest)| progress.call1(py, latest).map(drop))
    }
}

/// Returns the result of `work`, and the exception with which a signal handler or `progress` asked it to stop.
pub(crate) fn run_watched<T: Send>(
    py: Python,
    threads: usize,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Watch) -> PyResult<T> + Send,
) -> (PyResult<T>, Option<PyErr>) {
    let (watch, mut interruption) = (&Watch::default(), None);
    let (sender, receiver) = mpsc::channel();
    let interrupted = &mut interruption;
    let result = py.detach(move || {
        pool(threads)?.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(guarded(|| work(watch)))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) if interrupted.is_none() => {
                        *interrupted = Python::attach(|py| watch.poll(py, progress)).err();
                        watch.stop.store(interrupted.is_some(), Ordering::Relaxed);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => unreachable!("guarded work always has a result"),
                }
            }
        })
    });
    (result, interruption)
}

/// Runs `work`, whose result is of no use after an interruption.
pub(crate) fn run<T: Send>(py: Python, threads: usize, work: impl FnOnce(&Watch) -> PyResult<T> + Send) -> PyResult<T> {
    let (result, interruption) = run_watched(py, threads, None, work);
    interruption.map_or(result, Err)
}
