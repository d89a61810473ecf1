//! Cross-validation of a table that does not fit in memory. Each fold reads it once to learn, and once to be scored.

use std::collections::{BTreeSet, HashMap};

use opticom_adapt::folds::key;
use opticom_table::{LaggedParts, Role, hash_groups};

use super::assignment::{Folds, is_cut};
use super::outcome::CrossValidation;
use crate::relation::Relation;
use crate::scoring::Truths;
use crate::spilled::Spilled;
use crate::{DataError, Error, Monitor, Options, Score, Table};

/// Takes the next rows of a table.
pub type Take<'a> = &'a mut (dyn FnMut(Table<'static>) -> Result<(), Error> + Send);

/// [`cross_validate_watched`](crate::cross_validate_watched) for the rows that `all` was given, with these `roles` and
/// lags. `read` shows them again, in the same order.
pub fn cross_validate_in_passes<E: From<Error> + Send>(
    (all, roles, lagged): (Spilled, &[Role], Option<&LaggedParts>),
    read: impl Fn(Take) -> Result<(), E> + Sync,
    options: &Options,
    folds: Folds,
    monitor: &dyn Monitor,
) -> Result<CrossValidation, E> {
    let ((sample, _), (targets, rows)) = (all.sample(0)?, all.size());
    let (result, own) = CrossValidation::start(&sample, targets, options)?;
    let relation = Relation::of(&sample.data, options).0;
    let is_cut = is_cut(relation, &sample.data, options);
    let position = |role: Role| roles.iter().position(|&own| own == role);
    let group = position(Role::Group).filter(|_| !matches!(relation, Relation::Forward { .. }));
    let groups = BTreeSet::from_iter(all.sampled_groups());
    folds
        .check(relation, if group.is_some() { groups.len() } else { rows as usize }, group.is_some())
        .map_err(Error::from)?;
    drop((sample, all));

    result.run(folds, &own, monitor, |[repeat, fold], own, monitor| {
        let seed = key(options.seed, repeat as u64);
        let at_random = |unit: u64| (key(seed, unit) % folds.count as u64) as usize;
        // The groups of the sample are dealt out in turn, so that a few of them leave no fold empty.
        let mut dealt = Vec::from_iter(groups.iter().copied());
        dealt.sort_by_key(|&own| key(seed, own.into()));
        let dealt: HashMap<u32, usize> = dealt.into_iter().zip((0..folds.count).cycle()).collect();
        let runs = folds.runs(relation, rows as usize, repeat);
        let read_where = |is_wanted: &(dyn Fn(usize) -> bool + Sync), take: Take| {
            let mut first = 0;
            read(&mut |table| {
                let hashes = group.map(|column| hash_groups(table.columns()[column].values.borrowed()));
                let fold_of = |row: usize| match &hashes {
                    Some(own) => dealt.get(&own[row]).copied().unwrap_or_else(|| at_random(own[row].into())),
                    None if is_cut => runs((first + row).min(rows as usize - 1)),
                    None => at_random((first + row) as u64),
                };
                let wanted = Vec::from_iter((0..table.rows()).filter(|&row| is_wanted(fold_of(row))));
                first += table.rows();
                if wanted.is_empty() { Ok(()) } else { take(table.select(&wanted)) }
            })
        };

        let mut spilled: Option<Spilled> = None;
        read_where(&|other| folds.learns_from(relation, fold, other), &mut |table| match &mut spilled {
            Some(spilled) => spilled.add(table),
            None => Spilled::start(table, roles, lagged, own).map(|first| spilled = Some(first)),
        })?;
        let too_few = DataError::Folds { folds: folds.count, unit: "rows", count: rows as usize };
        let mut spilled = spilled.ok_or(Error::Data(too_few))?;
        spilled.finish()?;
        let (model, mut score) = (spilled.fit(own, monitor)?, Score::default());
        drop(spilled);
        read_where(&|other| other == fold, &mut |table| {
            let weights = position(Role::Weights).map(|column| table.columns()[column].name.as_str());
            score.merge(&Truths::new(&model, &table, &model.targets(), weights)?.score(&model, &table)?);
            Ok(())
        })?;
        Ok((model, score))
    })
}
