//! The entry points: check, choose what is left open, and fit all rows.

use opticom_assemble::{Monitor, Source};
use opticom_grid::{Basis, GridSum, IndexSet, Level};

use crate::checks::{check_lambda, check_rows};
use crate::combination::Recipe;
use crate::partials::Partials;
use crate::search::search;
use crate::size::{Room, Size};
use crate::watch::Watch;
use crate::{Combination, CombineError, Search, Settings};

/// CG's relative residual in a fit that is returned. The d-linear mass matrix is worse conditioned, by up to 3^d.
fn tolerance(basis: Basis) -> f64 {
    match basis {
        Basis::Simplicial => 1e-8,
        Basis::Multilinear => 1e-10,
    }
}

/// A fitted sparse grid. It reads as its [`Combination`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The function, fitted to all rows.
    pub combination: Combination,
    /// The level n.
    pub level: u8,
    /// The weight λ of the smoothness term.
    pub lambda: f64,
    /// Set if the level or λ was chosen on held-out rows.
    pub search: Option<Search>,
    /// After a search, the functions at this level and λ that were fitted without one fold, from the last fold with rows
    /// backwards.
    pub without_fold: Vec<GridSum>,
}

impl std::ops::Deref for Fit {
    type Target = Combination;

    fn deref(&self) -> &Combination {
        &self.combination
    }
}

impl Settings {
    /// Refuses, without a look at any row, what [`fit`] would refuse for its size.
    pub fn check_size(&self, dimension: usize, rows: u64) -> Result<(), CombineError> {
        Size::regular(dimension, self.level.unwrap_or(0)).room(self, rows, 1).map(drop)
    }
}

/// Fits the regular sparse grid to the rows of all `folds`.
///
/// If the level or λ is left open, the last fold is held out to choose it, or each fold in turn if the rows are few.
/// Three folds give the paper's 2:1 split. A monitor can end that search; the final fit always runs to its end.
pub fn fit(folds: &[&dyn Source], settings: &Settings, monitor: &dyn Monitor) -> Result<Fit, CombineError> {
    let folds: Vec<&dyn Source> = folds.iter().copied().filter(|fold| fold.rows() > 0).collect();
    folds.iter().try_for_each(|&fold| check_rows(fold, folds[0].dimension()))?;
    settings.lambda.map_or(Ok(()), check_lambda)?;
    let (level, lambda, without_fold, search) = match (settings.level, settings.lambda, folds.len()) {
        (Some(level), Some(lambda), 1..) => (level, lambda, Vec::new(), None),
        (_, _, 2..) => {
            let (best, search) = search(&folds, settings, monitor)?;
            (best.level, best.lambda, best.grids, Some(search))
        }
        _ => return Err(CombineError::TooFewRows),
    };
    let room = Size::regular(folds.dimension(), level).room(settings, folds.rows(), 1)?;
    let mut partials = Partials::new(&folds, settings.basis);
    without_fold.iter().take(1).try_for_each(|grids| partials.start_from(grids))?;
    let scheme = IndexSet::regular(folds.dimension(), level).scheme();
    Ok(Fit {
        combination: finish(partials, &scheme, lambda, settings, room, monitor)?,
        level,
        lambda,
        search,
        without_fold,
    })
}

/// Fits any downward-closed index set, on the grids to which the classical technique gives a coefficient.
///
/// The level and λ of `settings` are not read.
pub fn fit_index_set(
    rows: &dyn Source,
    set: &IndexSet,
    lambda: f64,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Combination, CombineError> {
    check_lambda(lambda)?;
    check_rows(rows, set.dimension())?;
    let scheme = set.scheme();
    let room = Size::of(&scheme).room(settings, rows.rows(), 1)?;
    finish(Partials::new(rows, settings.basis), &scheme, lambda, settings, room, monitor)
}

fn finish(
    mut partials: Partials,
    scheme: &[(Level, f64)],
    lambda: f64,
    settings: &Settings,
    room: Room,
    monitor: &dyn Monitor,
) -> Result<Combination, CombineError> {
    // No system is needed twice.
    let room = Room { working: room.working + room.kept, kept: 0.0, ..room };
    let recipe = Recipe { scheme, technique: settings.technique, lambda, tolerance: tolerance(settings.basis), room };
    let combination = recipe.combine(&mut partials, &Watch::to_the_end(monitor))?;
    Ok(combination.expect("this watch never stops"))
}
