//! What a search asks of its arguments.

use opticom_grid::Shape;
use opticom_loss::Loss;

use crate::{Constraint, Plan, Problem, Role};

/// Inputs and groups index arrays, so their numbers stay below this one or below the number of rows.
const INDICES: usize = 1 << 20;

/// A problem that cannot be searched. Rows count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ProblemError {
    /// There is no row, or the arrays differ in their numbers of rows.
    #[error("a problem needs rows, each with every coordinate, a target for each output, and any weight and group")]
    Lengths,
    /// This coordinate's description is wrong.
    #[error(
        "coordinate {0} needs a valid axis, and an input with exactly one main view, which is its only one under a constraint"
    )]
    Coordinate(usize),
    /// A point does not lie on its axes.
    #[error("row {row}: coordinate {coordinate} is {value}, which does not lie on its axis")]
    Point {
        /// The point's row.
        row: usize,
        /// The coordinate's number.
        coordinate: usize,
        /// Its value.
        value: f32,
    },
    /// The target of this row is wrong.
    #[error("row {0}: the target must be finite, and within the domain of the loss")]
    Target(usize),
    /// The weight of this row is wrong.
    #[error("row {0}: the weight must be positive and finite")]
    Weight(usize),
    /// The group of this row is wrong.
    #[error("row {0}: groups must be numbered from 0, without large gaps")]
    Group(usize),
    /// [`SparseColumns::new`](crate::SparseColumns::new) refused a column.
    #[error("a sparse column needs an entry that is not next to zero, and ends that enclose zero and all entries")]
    Sparse,
    /// The plan or the loss is wrong.
    #[error(
        "a plan needs a search (only one if it learns a link) and a finite amount of work, and each output a valid loss; softmax is for all or none"
    )]
    Settings,
}

/// Takes one pass over the numbers.
pub(crate) fn check(problem: &Problem, losses: &[Loss], plan: &Plan) -> Result<(), ProblemError> {
    let (&Problem { coordinates, points, target, weights, groups, sparse }, rows) = (problem, problem.rows());
    let lengths = [weights.map(<[_]>::len), groups.map(<[_]>::len), sparse.map(|own| own.rows())];
    let has_targets = rows > 0 && !target.is_empty() && target.len() == rows * losses.len();
    if !has_targets || points.dimension() < coordinates.len() || lengths.into_iter().flatten().any(|own| own != rows) {
        return Err(ProblemError::Lengths);
    }
    let has_work = [plan.narrow_work, plan.wide_work].iter().all(|work| work.is_finite() && *work >= 0.0);
    let is_valid = |loss: &Loss| loss.accepts(1.0) && (*loss == Loss::Softmax) == (losses[0] == Loss::Softmax);
    if plan.searches == 0
        || (plan.learns_link && plan.searches.max(plan.most_searches) > 1)
        || !has_work
        || !losses.iter().all(is_valid)
    {
        return Err(ProblemError::Settings);
    }
    let mut mains = foldhash::HashMap::<usize, usize>::default();
    coordinates.iter().for_each(|own| *mains.entry(own.input).or_default() += usize::from(own.role == Role::Main));
    for (coordinate, own) in coordinates.iter().enumerate() {
        let is_alone = || coordinates.iter().filter(|other| other.input == own.input).count() == 1;
        let may_be_constrained = || own.finest.level().is_some() && !own.linear && is_alone();
        if (own.constraint != Constraint::Free && !may_be_constrained())
            || own.input >= INDICES.max(coordinates.len())
            || mains[&own.input] != 1
            || Shape::new([(0, own.finest)]).is_err()
        {
            return Err(ProblemError::Coordinate(coordinate));
        }
        let values = points.coordinate(coordinate);
        let is_wrong = |&value: &f32| !own.finest.contains(value.into()) || (own.linear && value.is_nan());
        if let Some(row) = values.iter().position(is_wrong) {
            return Err(ProblemError::Point { row, coordinate, value: values[row] });
        }
    }
    let (weights, groups) = (weights.unwrap_or_default(), groups.unwrap_or_default());
    let faults = [
        (0..target.len())
            .position(|at| !losses[at / rows].accepts(target[at]))
            .map(|at| ProblemError::Target(at % rows)),
        weights.iter().position(|&weight| !(weight.is_finite() && weight > 0.0)).map(ProblemError::Weight),
        groups.iter().position(|&group| group as usize >= INDICES.max(rows)).map(ProblemError::Group),
    ];
    faults.into_iter().flatten().next().map_or(Ok(()), Err)
}
