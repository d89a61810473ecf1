//! What the stages of one search share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use opticom_assemble::Monitor;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use crate::Plan;
use crate::node_budget::NodeBudget;
use crate::state::State;

/// What an input has done for the model so far.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Importance {
    /// The gains of its grids, in units of the noise. Zero until a grid on it has been accepted.
    pub gain: f64,
    /// The number of its grids that read other inputs too.
    pub interactions: usize,
}

pub(crate) struct Search<'a> {
    pub state: State<'a>,
    pub plan: &'a Plan,
    pub rng: ChaCha8Rng,
    pub progress: &'a Progress<'a>,
    /// One for each input.
    pub importances: Vec<Importance>,
    pub budget: NodeBudget,
    /// The work of all its stages.
    pub spent: f64,
}

impl<'a> Search<'a> {
    /// The `index`-th search of a plan, which may store so many nodes.
    pub fn new(state: State<'a>, plan: &'a Plan, index: usize, nodes: usize, progress: &'a Progress) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(plan.seed);
        rng.set_stream(!(index as u64));
        let importances = vec![Importance::default(); state.problem.inputs()];
        let budget = NodeBudget::new(nodes / state.outputs.len());
        Self { state, plan, rng, progress, importances, budget, spent: 0.0 }
    }

    pub fn spend(&mut self, work: f64, trials: usize) {
        self.spent += work;
        self.progress.add(work, trials);
    }

    /// The importance of the input that a coordinate shows.
    pub fn importance(&self, coordinate: usize) -> Importance {
        self.importances[self.state.problem.coordinates[coordinate].input]
    }

    /// Records an accepted grid on these inputs.
    pub fn credit(&mut self, inputs: &[usize], gain: f64) {
        for &input in inputs {
            self.importances[input].gain += gain;
            self.importances[input].interactions += usize::from(inputs.len() > 1);
        }
    }
}

/// The work of all searches of a fit, and their line to the monitor.
pub(crate) struct Progress<'a> {
    monitor: &'a dyn Monitor,
    total: u64,
    work: AtomicU64,
    trials: AtomicU64,
    stopped: AtomicBool,
}

impl<'a> Progress<'a> {
    pub fn new(plan: &Plan, monitor: &'a dyn Monitor) -> Self {
        let total = (plan.searches as f64 * (plan.narrow_work + plan.wide_work)) as u64;
        Self { monitor, total, work: 0.into(), trials: 0.into(), stopped: false.into() }
    }

    fn add(&self, work: f64, trials: usize) {
        self.trials.fetch_add(trials as u64, Relaxed);
        let done = self.work.fetch_add(work as u64, Relaxed) + work as u64;
        self.monitor.progress("searching for grids", done.min(self.total), self.total);
    }

    /// Asks the monitor, and remembers if it says so.
    pub fn should_stop(&self) -> bool {
        self.stopped.fetch_or(self.monitor.should_stop(), Relaxed);
        self.was_stopped()
    }

    pub fn was_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn trials(&self) -> u64 {
        self.trials.load(Relaxed)
    }
}
