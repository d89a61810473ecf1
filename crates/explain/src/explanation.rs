//! Everything that is known about a model as a whole, as plain data.

use ndarray::Axis;
use opticom_model::{Folded, InputError, Model, Response, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::classes::ClassQuality;
use crate::contributions::Shapley;
use crate::effects::{Background, CycleEffect, Effect, Surface};
use crate::local::LocalEffect;
use crate::margins::{margins, noise};
use crate::measure::{Purpose, draw, stream};
use crate::part::Part;
use crate::population::Population;
use crate::quality::Quality;
use crate::sobol::{Indices, promising_pairs, variances};
use crate::waterfall::{Waterfall, waterfalls};
use crate::worst::{Miss, worst};
use crate::{importance, sparse};

/// The interactions that are listed, and those of them that get a surface.
const INTERACTIONS: [usize; 2] = [20, 6];
/// The shares of the variance below which a pair is not worth listing, and not worth a surface.
const NEGLIGIBLE: [f64; 2] = [1e-4, 1e-3];
/// The most important inputs, which the report shows and which get a local effect.
pub(crate) const LEADING_INPUTS: usize = 24;
/// The most classes or quantiles that are explained one by one.
const HEADS: usize = 12;
/// The worst predicted rows that get a waterfall.
const WATERFALLS: usize = 3;

/// What a model has learned. Every `error` is the standard error of sampling, not the uncertainty of the fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// The predicted column.
    pub target: String,
    /// The class whose log-odds, or the level whose quantile, the effects describe.
    pub output: Option<String>,
    /// The distribution behind the means, effects and Sobol indices, in words.
    pub measure: String,
    /// The mean prediction under that distribution.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
    /// The pairs of drawn rows behind the Sobol indices.
    pub samples: usize,
    /// The seed of all draws.
    pub seed: u64,
    /// Every input, in the model's order.
    pub inputs: Vec<InputSummary>,
    /// The strongest pairs of inputs, strongest first.
    pub interactions: Vec<Interaction>,
    /// The typical error of one per-row contribution, in the target's units. It is 0 where they are exact.
    pub contribution_error: f64,
    /// The errors on the given rows, if they have targets.
    pub quality: Option<Quality>,
    /// The same for a classifier.
    pub classification: Option<ClassQuality>,
    /// The given rows of the largest loss on the first target, if they have one.
    pub worst: Vec<Miss>,
    /// Those of the three worst rows. Set them to any other [`waterfalls`] before making a report.
    pub waterfalls: Vec<Waterfall>,
    /// Of a model with several heads: each target, or up to twelve quantiles or commonest classes. The importances above are
    /// the mean of theirs, and all else is the leading one's.
    pub heads: Vec<Explanation>,
}

/// What one input does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InputSummary {
    /// The column.
    pub name: String,
    /// Its share of what the model explains on real rows; see [`importances`](crate::importances).
    pub importance: f64,
    /// Unknown where the importance is the one that the fit stored.
    pub importance_error: Option<f64>,
    /// The share of the prediction's variance that it explains alone.
    pub sobol_first: f64,
    /// The same with all its interactions.
    pub sobol_total: f64,
    /// The larger of the two indices' errors.
    pub sobol_error: f64,
    /// Its effect curve.
    pub effect: Effect,
    /// For a date, the effects of its cycles. The curve above is then its trend.
    pub cycles: Vec<CycleEffect>,
    /// The same curve near the given rows. Only the most important numeric inputs have one.
    pub local_effect: Option<LocalEffect>,
}

/// What two inputs do together, beyond the sum of their effects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Interaction {
    /// The two columns.
    pub inputs: [String; 2],
    /// The share of the prediction's variance in all interactions that involve both.
    pub strength: f64,
    /// The share in the interaction of these two alone.
    pub sobol_second: f64,
    /// The larger of the two shares' errors.
    pub error: f64,
    /// Their joint effect. Only the strongest pairs have one.
    pub surface: Option<Surface>,
}

/// Explains a model, on the current thread pool. `data` adds the errors on its rows and measures importances on them.
pub fn explain(model: &Model, data: Option<&Table>, seed: u64) -> Result<Explanation, InputError> {
    explain_weighted(model, data, None, seed)
}

/// [`explain`], where each row of `data` counts by its weight in the errors, the importances and the local effects.
pub fn explain_weighted(
    model: &Model,
    data: Option<&Table>,
    weights: Option<&[f64]>,
    seed: u64,
) -> Result<Explanation, InputError> {
    let rows = data.map(|table| Population::new(model, table, weights)).transpose()?;
    let rows = rows.filter(|real| !real.rows.is_empty());
    let (positions, names) = (explained_heads(model), model.head_names());
    let of_head = |&position: &usize| {
        let head = &model.regressions()[position];
        let mut own = explain_sparse(head, data.filter(|_| rows.is_some()), weights, seed)?
            .unwrap_or_else(|| explain_head(head, rows.as_ref(), seed));
        own.output = (model.response != Response::Targets).then(|| names[position].clone());
        if let Some(noise) = noise(model, position) {
            own.inputs
                .iter_mut()
                .for_each(|input| input.effect.margins = margins(&input.effect.at, head.report.rows, noise));
        }
        Ok(own)
    };
    let mut heads = positions.iter().map(of_head).collect::<Result<Vec<_>, InputError>>()?;
    let lead = positions.iter().position(|&position| position == model.response.lead()).unwrap_or(0);
    if let Some((table, rows)) = data.zip(rows.as_ref()) {
        let outputs = model.outputs(table)?.values;
        let weights =
            weights.map_or(vec![1.0; table.rows()], |_| (0..table.rows()).map(|row| rows.weight(row)).collect());
        for (position, name) in model.targets().into_iter().enumerate() {
            let Some(truth) = table.column(name).ok().and_then(|column| model.truth(column)) else { continue };
            if position == 0 {
                heads[lead].worst = worst(model, table, &outputs, &truth, &weights);
                let rows = Vec::from_iter(heads[lead].worst.iter().take(WATERFALLS).map(|own| own.row));
                heads[lead].waterfalls = waterfalls(model, table, &rows, seed)?;
            }
            match model.response {
                Response::Classes(_) => {
                    heads[lead].classification = ClassQuality::new(model, &outputs, &truth, &weights, &positions)
                }
                Response::Quantiles(_) => heads[lead].quality = Quality::new(model, &outputs, &truth, &weights, seed),
                Response::Targets => {
                    let (model, outputs) = (&model.regressions()[position], outputs.select(Axis(1), &[position]));
                    heads[position].quality = Quality::new(model, &outputs, &truth, &weights, seed);
                }
            }
        }
    }
    if heads.len() == 1 {
        return Ok(heads.swap_remove(0));
    }
    let mut whole = heads[lead].clone();
    let sums = Vec::from_iter(
        (0..model.inputs.len()).map(|input| heads.iter().map(|own| own.inputs[input].importance).sum::<f64>()),
    );
    let total = sums.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    whole.inputs.iter_mut().zip(sums).for_each(|(input, sum)| input.importance = sum / total);
    heads[lead].classification = None;
    Ok(Explanation { heads, ..whole })
}

/// Their positions, rising.
fn explained_heads(model: &Model) -> Vec<usize> {
    let (mut positions, shares) = (Vec::from_iter(0..model.heads.len()), &model.report.class_shares);
    let (last, step) = (positions.len() - 1, positions.len().div_ceil(HEADS - 2));
    match model.response {
        Response::Classes(_) if positions.len() > HEADS => {
            positions.sort_by(|&a, &b| shares.get(b).unwrap_or(&0.0).total_cmp(shares.get(a).unwrap_or(&0.0)));
            positions.truncate(HEADS);
            positions.sort_unstable();
        }
        Response::Quantiles(_) if positions.len() > HEADS => {
            positions.retain(|&position| position % step == 0 || position == last || position == model.response.lead());
        }
        _ => {}
    }
    positions
}

/// The same as [`explain_head`] for a model of many sparse inputs, most of which count as one sum. `None` for any other.
fn explain_sparse(
    model: &Model,
    data: Option<&Table>,
    weights: Option<&[f64]>,
    seed: u64,
) -> Result<Option<Explanation>, InputError> {
    let typical = data.is_none().then(|| sparse::typical_row(model));
    let table = data.or(typical.as_ref()).expect("one of them is set");
    let Some(folded) = Folded::keeping(model, table, &sparse::leading(model))? else { return Ok(None) };
    let small = folded.model.clone().with_importances(vec![0.0; folded.model.inputs.len()]);
    let rows = data.map(|_| Population::new(&small, &folded.table, weights)).transpose()?;
    let mut own = explain_head(&small, rows.as_ref(), seed);
    let shares = match data {
        Some(_) => folded.unfold_shares(0, &Vec::from_iter(own.inputs.iter().map(|input| input.importance))),
        None => model.report.importances.clone(),
    };
    let sums = own.inputs.split_off(folded.kept.len());
    own.interactions.retain(|pair| sums.iter().all(|sum| !pair.inputs.contains(&sum.name)));
    let (mut kept, part) = (folded.kept.iter().zip(own.inputs).peekable(), Part::whole(model));
    let of_line = |input: usize| InputSummary {
        name: model.inputs[input].name.clone(),
        importance: 0.0,
        importance_error: None,
        sobol_first: 0.0,
        sobol_total: 0.0,
        sobol_error: 0.0,
        effect: sparse::effect(&part, input, own.mean),
        cycles: Vec::new(),
        local_effect: None,
    };
    let summary = |input: usize| InputSummary {
        importance: shares.get(input).copied().unwrap_or(0.0),
        ..kept.next_if(|own| *own.0 == input).map_or_else(|| of_line(input), |own| own.1)
    };
    Ok(Some(Explanation { inputs: (0..model.inputs.len()).map(summary).collect(), ..own }))
}

/// All but the errors of a model with one head.
fn explain_head(model: &Model, rows: Option<&Population>, seed: u64) -> Explanation {
    let part = &Part::whole(model);
    let importances: Vec<_> = if rows.is_none() && model.report.importances.len() == model.inputs.len() {
        model.report.importances.iter().map(|&share| (share, None)).collect()
    } else {
        importance::estimates(part, rows, seed).iter().map(|share| (share.value, Some(share.error))).collect()
    };
    let singles = variances(part, &[], seed);
    let mut indices = vec![Indices::default(); model.inputs.len()];
    part.players.iter().zip(&singles.inputs).for_each(|(player, &own)| indices[player.input] = own);
    let background = Background::for_curves(part, seed);
    let mut ranked = Vec::from_iter(importances.iter().map(|own| own.0));
    ranked.sort_unstable_by(|a, b| b.total_cmp(a));
    let least = ranked.get(LEADING_INPUTS - 1).copied().unwrap_or(0.0);
    let summary = |background: &mut Background, input: usize| {
        let (effect, Indices { own, total }) = (background.effect(input), indices[input]);
        let (importance, importance_error) = importances[input];
        let local = rows.zip(part.player(input)).filter(|_| importance >= least);
        InputSummary {
            name: model.inputs[input].name.clone(),
            importance,
            importance_error,
            sobol_first: own.value.clamp(0.0, 1.0),
            sobol_total: total.value.min(1.0),
            sobol_error: own.error.max(total.error),
            local_effect: local.and_then(|(rows, player)| LocalEffect::new(part, player, &effect.at, rows, seed)),
            effect,
            cycles: background.cycles(input),
        }
    };
    Explanation {
        target: model.target.clone(),
        output: None,
        measure: "independent inputs, each distributed as in training".to_owned(),
        mean: singles.mean,
        deviation: singles.deviation,
        samples: singles.samples,
        seed,
        inputs: (0..model.inputs.len()).into_par_iter().map_with(background, summary).collect(),
        interactions: interactions(part, &singles.inputs, rows, seed),
        contribution_error: contribution_error(part, seed),
        quality: None,
        classification: None,
        worst: Vec::new(),
        waterfalls: Vec::new(),
        heads: Vec::new(),
    }
}

fn interactions(part: &Part, singles: &[Indices], rows: Option<&Population>, seed: u64) -> Vec<Interaction> {
    let pairs = promising_pairs(part, singles);
    if pairs.is_empty() {
        return Vec::new();
    }
    let mut ranked: Vec<_> = pairs.iter().zip(variances(part, &pairs, seed).pairs).collect();
    ranked.retain(|(_, indices)| indices.total.value >= NEGLIGIBLE[0]);
    ranked.sort_by(|a, b| b.1.total.value.total_cmp(&a.1.total.value));
    ranked.truncate(INTERACTIONS[0]);
    let interaction = |(rank, (pair, Indices { own, total })): (usize, (&[usize; 2], Indices))| {
        let players = pair.map(|player| &part.players[player]);
        Interaction {
            inputs: players.map(|player| part.model.inputs[player.input].name.clone()),
            strength: total.value.min(1.0),
            sobol_second: own.value.clamp(0.0, 1.0),
            error: own.error.max(total.error),
            surface: (rank < INTERACTIONS[1] && total.value >= NEGLIGIBLE[1])
                .then(|| Background::for_surface(part, players, seed).surface(players, rows)),
        }
    };
    ranked.into_par_iter().enumerate().map(interaction).collect()
}

/// Two seeds give contributions that differ by √2 times the error of either.
fn contribution_error(part: &Part, seed: u64) -> f64 {
    const ROWS: usize = 128;
    let rows = draw(part, ROWS, &mut stream(seed, Purpose::Contributions, 1));
    let shares = |seed| Shapley::new(part.model, seed).shares(&rows, ROWS);
    let (a, b) = rayon::join(|| shares(seed), || shares(seed.wrapping_add(1)));
    let squares: f64 = a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum();
    (squares / (2 * ROWS * part.players.len().max(1)) as f64).sqrt()
}
