//! The settings of a fit. The defaults need no tuning.

use std::time::Duration;

use opticom_adapt::Plan;
use opticom_model::Objective;

use crate::{Basis, Dataset, Effort, Extrapolation, Method, Tuning};

/// Every half percent.
const MAX_QUANTILES: usize = 199;

/// How to fit. Write `Options { effort: Effort::Fast, ..Options::default() }`; a fit checks them before it starts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Left unset, it is adaptive, or opticom once `level`, `lambda` or `basis` is given.
    pub method: Option<Method>,
    /// A regression's loss. Left unset, it is the squared error, or what `quantiles`, `power` or an exposure imply.
    pub loss: Option<Objective>,
    /// The variance power of Tweedie's loss, from 1 to 2. Left unset, it is 1.5.
    pub power: Option<f64>,
    /// The levels of the quantiles to fit, in any order. Under the quantile loss, none means 0.5.
    pub quantiles: Vec<f64>,
    /// Numeric inputs with which the prediction never falls. Of two classes, that is the probability of the second.
    pub increasing: Vec<String>,
    /// Those with which it never rises.
    pub decreasing: Vec<String>,
    /// The paper's level n. Left unset, it is chosen on held-out rows.
    pub level: Option<u8>,
    /// The highest level that the paper's methods may choose.
    pub max_level: Option<u8>,
    /// The weight λ of the smoothness term in the paper's eq. 1. Left unset, it is chosen on held-out rows.
    pub lambda: Option<f64>,
    /// The basis of the paper's methods. Left unset, it is simplicial.
    pub basis: Option<Basis>,
    /// How long the adaptive method searches.
    pub effort: Effort,
    /// Whether neighbouring rows are related, and so belong in one fold.
    pub ordered: bool,
    /// Whether the rows are in time order, oldest first, although no column of dates shows it.
    pub forward: bool,
    /// Whether new rows will be drawn just as these were. No time order, replicates or design are then looked for.
    pub independent: bool,
    /// The targets that mean "missing". Left unset, the adaptive method finds codes such as −999 by itself.
    pub missing_targets: Option<Vec<f64>>,
    /// The cells that the reader was told to take as missing. The model remembers them for the tables that it predicts.
    pub missing_marks: Option<Vec<String>>,
    /// What the model does outside the training range. The linear part of a model of many inputs goes a little further
    /// before it holds, if held-out rows show that this matters.
    pub extrapolation: Extrapolation,
    /// Forbids that exception.
    pub always_hold: bool,
    /// Ends the search after this long, and keeps the best model so far.
    pub time_limit: Option<Duration>,
    /// The largest model file, in bytes, that the adaptive method may produce.
    pub max_size: Option<u64>,
    /// The memory budget in bytes. Left unset, it is a share of what is available.
    pub memory: Option<u64>,
    /// The seed of every random choice.
    pub seed: u64,
    /// The number of threads. Left unset, the current thread pool is used. The model does not depend on it.
    pub threads: Option<usize>,
    /// The constants of the adaptive method, for experiments.
    pub tuning: Tuning,
}

/// Settings that no data could satisfy.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum OptionsError {
    /// λ is not a positive number.
    #[error("lambda must be a positive number, not {0}")]
    Lambda(f64),
    /// A setting of the paper's methods was given to the adaptive one.
    #[error("level, lambda and basis belong to the methods opticom and classical; adaptive chooses its own")]
    NotAdaptive,
    /// A size limit was given to one of the paper's methods.
    #[error("a maximum size needs the adaptive method; the size of the paper's grids follows from the level")]
    SizeOfPaperMethod,
    /// Rows cannot be both independent and in time order.
    #[error("rows cannot be independent and also be validated forward")]
    IndependentAndForward,
    /// One of the paper's methods was asked for more than least squares.
    #[error("the paper's methods only fit the squared error; {0} the adaptive method")]
    OnlySquares(&'static str),
    /// Tweedie's power is out of its range.
    #[error("Tweedie's power must lie from 1 to 2, not be {0}")]
    Power(f64),
    /// A level is no probability.
    #[error("a quantile must lie between 0 and 1, such as 0.9, and not be {0}")]
    Level(f64),
    /// The settings do not suit the loss or the target.
    #[error("{0}")]
    Loss(&'static str),
    /// An input cannot be monotone.
    #[error("column {name:?} cannot be monotone: {fault}")]
    Monotone {
        /// The name that was given.
        name: String,
        /// Why not.
        fault: String,
    },
    /// No thread would do the work.
    #[error("at least one thread is needed")]
    NoThreads,
}

impl Options {
    /// The plan of a search on these rows, whose groups are numbered without gaps.
    pub(crate) fn plan(&self, data: &Dataset) -> Plan {
        let units = data.groups.iter().flatten().max().map_or(data.rows(), |&last| last as usize + 1);
        let plan = Plan::with_tuning(self.effort, data.rows(), units, self.seed, self.tuning.search);
        let [narrow_work, wide_work] = [plan.narrow_work, plan.wide_work].map(|work| self.tuning.work * work);
        Plan { narrow_work, wide_work, ..plan }.with_memory(self.memory.unwrap_or(u64::MAX))
    }

    /// The loss that the settings name or imply, if they do.
    pub fn checked_loss(&self) -> Result<Option<Objective>, OptionsError> {
        let implied =
            (!self.quantiles.is_empty()).then_some(Objective::Quantile).or(self.power.map(|_| Objective::Tweedie));
        match (self.loss.or(implied), self.power, self.quantiles.iter().find(|&&level| !(0.0 < level && level < 1.0))) {
            (_, _, Some(&level)) => Err(OptionsError::Level(level)),
            (_, Some(power), _) if !(1.0..=2.0).contains(&power) => Err(OptionsError::Power(power)),
            (loss, Some(_), _) if loss != Some(Objective::Tweedie) => {
                Err(OptionsError::Loss("a power belongs to Tweedie's loss"))
            }
            (loss, ..) if loss != Some(Objective::Quantile) && !self.quantiles.is_empty() => {
                Err(OptionsError::Loss("quantiles belong to the quantile loss"))
            }
            _ if self.quantiles.len() > MAX_QUANTILES => Err(OptionsError::Loss("at most 199 quantiles can be fitted")),
            (loss, ..) => Ok(loss),
        }
    }

    /// Checks the settings, and returns the method that they name or imply.
    pub fn checked_method(&self) -> Result<Method, OptionsError> {
        let paper = self.level.is_some() || self.lambda.is_some() || self.basis.is_some();
        let method = self.method.unwrap_or(if paper { Method::Opticom } else { Method::Adaptive });
        let loss = self.checked_loss()?;
        let is_monotone = !(self.increasing.is_empty() && self.decreasing.is_empty());
        match self.lambda {
            _ if method != Method::Adaptive && loss.is_some_and(|loss| loss != Objective::Squared) => {
                Err(OptionsError::OnlySquares("other losses need"))
            }
            _ if method != Method::Adaptive && is_monotone => Err(OptionsError::OnlySquares("monotone inputs need")),
            Some(lambda) if !(lambda.is_finite() && lambda > 0.0) => Err(OptionsError::Lambda(lambda)),
            _ if paper && method == Method::Adaptive => Err(OptionsError::NotAdaptive),
            _ if self.max_size.is_some() && method != Method::Adaptive => Err(OptionsError::SizeOfPaperMethod),
            _ if self.independent && self.forward => Err(OptionsError::IndependentAndForward),
            _ if self.threads == Some(0) => Err(OptionsError::NoThreads),
            _ => Ok(method),
        }
    }
}
