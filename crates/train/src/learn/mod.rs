//! Turns what a fit is asked for into searches on the unit cube.

mod blend;
mod link;
pub(crate) mod mean;
mod pilot;
mod quantiles;
mod series;
mod temperature;

use opticom_adapt::{Fit, Plan, Problem, fit_with_loss};
use opticom_loss::Loss;
use opticom_model::{Feature, Link, Objective};

pub(crate) use self::blend::Blend;
use crate::calibrate::Doubts;
use crate::goal::Goal;
use crate::{Error, Monitor, Options};

/// One fit for each head, and the scale of their scores.
pub(crate) struct Learned {
    pub fits: Vec<Fit>,
    pub link: Link,
    /// The features of a series, which follow those of the search, and what it knows of its error.
    pub features: Vec<Feature>,
    pub doubts: Option<Doubts>,
    /// The rows of a series that stands alone, if it left out rows with blanks.
    pub whole_rows: Option<Vec<usize>>,
}

impl Learned {
    fn new(fits: Vec<Fit>, link: Link) -> Self {
        Self { fits, link, features: Vec::new(), doubts: None, whole_rows: None }
    }
}

const LOG: Link = Link::Log { shift: 0.0 };

/// The position of the class whose indicator is the target of one of so many heads.
pub(crate) fn indicated_class(head: usize, heads: usize) -> f64 {
    if heads == 1 { 1.0 } else { head as f64 }
}

/// The problem's targets are positions among so many `classes`, if there are any.
pub(crate) fn learn(
    problem: &Problem,
    plan: &Plan,
    goal: &Goal,
    classes: usize,
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Learned, Error> {
    let with = |loss, link| Ok(Learned::new(fit_with_loss(problem, loss, plan, monitor)?, link));
    match (goal.loss, goal.power) {
        (_, Some(power)) => with(Loss::Tweedie { power: power as f32 }, LOG),
        (Objective::LogLoss, _) => {
            let (heads, loss) = if classes > 2 { (classes, Loss::Softmax) } else { (1, Loss::Logistic) };
            let indicators = |head| problem.target.iter().map(move |&y| f64::from(y == indicated_class(head, heads)));
            let target = &Vec::from_iter((0..heads).flat_map(indicators));
            let mut fits = fit_with_loss(&Problem { target, ..*problem }, loss, plan, monitor)?;
            temperature::calibrate(&mut fits, problem);
            Ok(Learned::new(fits, Link::Identity))
        }
        (Objective::Huber, _) => with(Loss::HUBER, Link::Identity),
        (Objective::Absolute | Objective::Quantile, _) => {
            quantiles::fit(problem, plan, &goal.levels, &options.tuning, monitor)
        }
        _ => with(Loss::Squared, Link::Identity),
    }
}
