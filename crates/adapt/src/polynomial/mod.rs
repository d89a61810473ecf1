//! Ridge regression on a linear or a quadratic polynomial, tried in every round beside the narrow grids.
//!
//! It is one joint solve over many grids of level 0. So it finds a sum of effects that are each too small to pass the
//! test of evidence, and it resolves nearly collinear inputs, on which one grid at a time converges slowly.

pub(crate) mod direct;
pub(crate) mod iterative;
mod monomials;

use opticom_grid::simd::{F32x8, Lanes};

use self::direct::{F64x8, Triangle};
pub(crate) use self::monomials::{Monomials, Variable};
use crate::evidence::Evidence;
use crate::lambda::{self, Walk};
use crate::lanes::FINAL;
use crate::search::Search;
use crate::state::State;
use crate::trial::{Grids, Solution, Trial};
use crate::{Coordinate, Role, Tuning, rules};

/// About the solves of a search for λ, and the passes over the rows of one by conjugate gradients.
const SOLVES: f64 = 6.0;
const PASSES: f64 = 10.0;

pub(crate) struct Polynomial {
    monomials: Monomials,
    lambda: f64,
    /// The factorised system, unless conjugate gradients are cheaper.
    factor: Option<Triangle>,
    /// The sum of the Hessians in that system.
    mass: f32,
    /// The best trial of the search for λ, until the first round takes it.
    first: Option<Trial>,
}

/// The polynomials of a search, and the work that they count for. `relevance` is each input's gain in screening.
///
/// The linear one has all inputs, whatever it costs. Quadratic ones need two rows a term and a share of the work: one
/// has all lines, and one those that screening found, if that is a real choice. The last has the
/// [rules], the most relevant lines, and cubics in those that have steps.
pub(crate) fn propose(search: &Search, relevance: &[f64]) -> (Vec<Polynomial>, f64) {
    let (problem, rows) = (&search.state.problem, search.state.rows());
    let (coordinates, allowance) = (problem.coordinates, search.plan.tuning.polynomial_work * search.plan.narrow_work);
    if allowance == 0.0 {
        return (Vec::new(), 0.0);
    }
    let variables = |&t: &usize| Variable::of(t, coordinates[t].finest, problem.points);
    let mut lines: Vec<usize> = (0..coordinates.len()).filter(|&t| coordinates[t].linear).collect();
    lines.sort_by(|&a, &b| relevance[coordinates[b].input].total_cmp(&relevance[coordinates[a].input]));
    let has_few_labels = |t: &usize| {
        coordinates[*t].finest.level().is_none() && coordinates[*t].finest.nodes() <= Tuning::LINEAR_LABELS + 1
    };
    let labels = Vec::from_iter((0..coordinates.len()).filter(has_few_labels));
    let linear =
        Monomials { variables: lines.iter().chain(&labels).flat_map(variables).collect(), ..Monomials::default() };

    let fits = |&count: &usize| {
        let size = (count + 1) * (count + 2) / 2;
        let [gram, factor] = direct::costs(size, rows);
        2 * size < rows + 20 && gram + SOLVES * (factor + 1.5 * iterative::cost(size, rows)) <= allowance
    };
    let most = (1..=lines.len()).take_while(fits).count();
    let relevant = lines.partition_point(|&t| relevance[coordinates[t].input] > 0.0).min(most);
    let counts = [(most, most == lines.len()), (relevant, most < lines.len() || 5 * relevant <= 4 * most)];
    let quadratic = |&(count, _): &(usize, bool)| Monomials {
        variables: linear.variables[..count].to_vec(),
        pairs: (0..count).flat_map(|b| (0..=b).map(move |a| [a, b])).collect(),
        products: Vec::new(),
    };
    let quadratics: Vec<_> = counts.iter().filter(|(_, is_wanted)| *is_wanted).map(quadratic).collect();

    let rules = Vec::from_iter(rules::of(coordinates).iter().map(|rule| Variable::of_rule(rule, problem.points)));
    let variables = linear.variables[..lines.len().min(Tuning::LINES_BESIDE_RULES)].to_vec();
    let is_step_on = |own: &Coordinate, input: usize| own.input == input && matches!(own.role, Role::Step { .. });
    let has_step = |line: &&Variable| coordinates.iter().any(|own| is_step_on(own, coordinates[line.coordinate].input));
    let powers = Vec::from_iter(variables.iter().filter(has_step).flat_map(|&own| [vec![own; 2], vec![own; 3]]));
    let rules =
        (!rules.is_empty()).then(|| Monomials { variables, products: [powers, rules].concat(), pairs: Vec::new() });

    let wanted = [linear].into_iter().chain(quadratics).chain(rules).filter(|monomials| monomials.len() > 1);
    let solved =
        wanted.take_while(|_| !search.progress.should_stop()).map(|monomials| Polynomial::new(monomials, search));
    let (polynomials, works): (Vec<_>, Vec<f64>) = solved.unzip();
    (polynomials, works.iter().map(|work| work.min(allowance)).sum())
}

impl Polynomial {
    /// Searches for λ, from one row for each term. Also returns the work.
    fn new(monomials: Monomials, search: &Search) -> (Self, f64) {
        let (state, size, tuning) = (&search.state, monomials.len(), &search.plan.tuning);
        let [gram_cost, factor_cost] = direct::costs(size, state.rows());
        let is_cheaper = gram_cost + SOLVES * factor_cost <= SOLVES * PASSES * iterative::cost(size, state.rows());
        let gram = (is_cheaper || size > 1 + monomials.variables.len()).then(|| Triangle::gram(&monomials, state));
        let (right_sides, mut guesses) =
            (gram.as_ref().map(|_| right_sides(&monomials, state)), zeros(&monomials, state));
        let mut work = if gram.is_some() { gram_cost } else { 0.0 };
        let mut attempt = |lambda: f64| {
            let factor = gram.as_ref().map(|gram| gram.factorised(size, lambda));
            let (trial, own) = match factor.as_ref().zip(right_sides.as_ref()) {
                Some((factor, right_sides)) => solve_directly(&monomials, state, factor, right_sides),
                None => solve_iteratively(&monomials, state, lambda, &mut guesses),
            };
            work += own + if factor.is_some() { factor_cost } else { 0.0 };
            (factor, trial)
        };
        let first = (size as f64, Some(attempt(size as f64)));
        let unless_stopped = |lambda| (!search.progress.should_stop()).then(|| attempt(lambda));
        let evidence = |own: &Option<(_, Trial)>| own.as_ref().map(|(_, trial)| trial.evidence).unwrap_or_default();
        let (error, share) = (state.error(), tuning.lambda_margin + tuning.significance.powi(2) / state.rows() as f64);
        let margin = |best: &Evidence| share * (error - best.gain).max(0.0);
        let (lambda, best) = lambda::search(first, Walk::full(tuning, 2), unless_stopped, evidence, margin);
        let (factor, first) = best.expect("an attempt that was not made gains nothing");
        (Self { monomials, lambda, factor, mass: state.hessians.mass.0[FINAL], first: Some(first) }, work)
    }

    /// Takes a step from the present scores. Also returns the work.
    pub fn trial(&mut self, state: &State) -> (Trial, f64) {
        let (monomials, size, mut work) = (&self.monomials, self.monomials.len(), 0.0);
        if self.factor.is_some() && state.hessians.mass.0[FINAL] < Tuning::STALE_MASS * self.mass {
            self.factor = Some(Triangle::gram(monomials, state).factorised(size, self.lambda));
            (self.mass, work) = (state.hessians.mass.0[FINAL], direct::costs(size, state.rows()).iter().sum());
        }
        let (trial, solving) = match (self.first.take(), &self.factor) {
            (Some(first), _) => (first, 0.0),
            (None, Some(factor)) => solve_directly(monomials, state, factor, &right_sides(monomials, state)),
            (None, None) => solve_iteratively(monomials, state, self.lambda, &mut zeros(monomials, state)),
        };
        (trial, work + solving)
    }
}

fn right_sides(monomials: &Monomials, state: &State) -> Vec<Vec<F64x8>> {
    state.outputs.iter().map(|output| direct::project(monomials, state, &output.descent)).collect()
}

fn zeros(monomials: &Monomials, state: &State) -> Vec<Vec<F32x8>> {
    vec![vec![F32x8::ZERO; monomials.len()]; state.outputs.len()]
}

fn solve_directly(monomials: &Monomials, state: &State, factor: &Triangle, right_sides: &[Vec<F64x8>]) -> (Trial, f64) {
    let trial = state.judge(|output| {
        let coefficients = factor.solve(&right_sides[output]);
        let dense = monomials.grids(coefficients.iter().map(|lanes| lanes[FINAL]));
        Solution::Rows(direct::evaluate(monomials, state, &coefficients), Grids { dense, ..Grids::default() })
    });
    (trial, 1.5 * iterative::cost(monomials.len(), state.rows() * state.outputs.len()))
}

/// `guesses` has each output's coefficients, from which the next λ starts.
fn solve_iteratively(monomials: &Monomials, state: &State, lambda: f64, guesses: &mut [Vec<F32x8>]) -> (Trial, f64) {
    let (variables, mut passes) = (&monomials.variables, 0);
    let trial = state.judge(|output| {
        let coefficients = &mut guesses[output];
        let descent = &state.outputs[output].descent;
        passes += 2 + iterative::solve(variables, state, descent, lambda, Tuning::LINEAR_SOLVE, coefficients);
        let dense = monomials.grids(coefficients.iter().map(|lanes| lanes.0[FINAL].into()));
        Solution::Rows(
            iterative::evaluate(variables, state.problem.points, coefficients),
            Grids { dense, ..Grids::default() },
        )
    });
    (trial, passes as f64 * iterative::cost(monomials.len(), state.rows()))
}
