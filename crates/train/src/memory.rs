//! How much memory a fit may take.

use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Options;

/// The share of the available memory that is the default budget.
const SHARE: f64 = 0.6;
/// The budget on a system that does not say what is available.
const UNKNOWN: u64 = 4 << 30;

impl Options {
    /// The memory budget in bytes: the given one, or a share of what the machine and the process's cgroup have free now.
    pub fn memory_budget(&self) -> u64 {
        self.memory.or_else(|| Some((SHARE * available()? as f64) as u64)).unwrap_or(UNKNOWN)
    }
}

/// Hands freed memory back to the system. glibc keeps it for the thread that had it, which adds up the stages' peaks.
pub(crate) fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It takes no pointer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}

fn available() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let in_cgroup = cgroup_limits(&mut system).map_or(u64::MAX, |limits| left_by(&limits));
    Some(system.available_memory().min(in_cgroup)).filter(|&bytes| bytes > 0)
}

/// The tightest limit of this process's cgroup and its ancestors, in version 1 or 2. A container that hides the path
/// to that cgroup still shows its limit at the root.
fn cgroup_limits(system: &mut System) -> Option<CGroupLimits> {
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    own.or_else(|| system.cgroup_limits())
}

/// Cached files count as free, since the kernel gives them up first. A full cgroup leaves one byte, not "unknown".
fn left_by(limits: &CGroupLimits) -> u64 {
    limits.total_memory.saturating_sub(limits.rss).max(1)
}

#[cfg(test)]
mod tests {
    use std::fs::read_to_string;
    use std::path::Path;

    use super::*;

    #[test]
    fn cached_files_count_as_free() {
        let limits = CGroupLimits { total_memory: 1000, free_memory: 10, free_swap: 0, rss: 300 };
        assert_eq!(left_by(&limits), 700);
    }

    /// It checks something only where the tests run under a limit.
    #[test]
    fn the_default_budget_is_within_every_limit_above_this_process() {
        let budget = Options::default().memory_budget();
        for line in read_to_string("/proc/self/cgroup").unwrap_or_default().lines() {
            let (root, file, path) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
                [_, "memory", path] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", path),
                [_, "", path] => ("/sys/fs/cgroup", "memory.max", path),
                _ => continue,
            };
            for group in Path::new(path).ancestors() {
                let limit = read_to_string(format!("{root}{}/{file}", group.display())).unwrap_or_default();
                let limit: f64 = limit.trim().parse().unwrap_or(f64::INFINITY);
                assert!(budget as f64 <= SHARE * limit, "{budget} bytes under a limit of {limit}");
            }
        }
    }
}
