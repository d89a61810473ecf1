//! Shares tasks of very unequal cost among threads.

use rayon::prelude::*;

/// The results of the tasks, in their order. Each free thread takes the dearest that is left, so none waits long for the last.
pub(crate) fn dearest_first<T: Send, R: Send>(
    tasks: impl IntoIterator<Item = T>,
    cost: impl Fn(&T) -> f64,
    run: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut queue = Vec::from_iter(tasks.into_iter().enumerate().map(|(place, task)| (cost(&task), place, task)));
    queue.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut done: Vec<_> = queue.into_iter().par_bridge().map(|(_, place, task)| (place, run(task))).collect();
    done.sort_unstable_by_key(|own| own.0);
    done.into_iter().map(|own| own.1).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn tasks_start_by_cost_and_return_in_order() {
        let (started, pool) = (Mutex::new(Vec::new()), rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
        let run = |task: u8| {
            started.lock().unwrap().push(task);
            2 * task
        };
        assert_eq!(pool.install(|| dearest_first([3, 9, 1, 4], |&task| task.into(), run)), [6, 18, 2, 8]);
        assert_eq!(started.into_inner().unwrap(), [9, 4, 3, 1]);
    }
}
