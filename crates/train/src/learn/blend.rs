//! Weighs a series against the grids by their held-out values.

use opticom_adapt::{Plan, Problem, folds, share_by_evidence};
use opticom_grid::{Grid, GridSum, Points, Term};
use opticom_loss::Loss;
use opticom_model::{Input, Link, Rows};

use super::pilot::{Pilot, score};
use super::series::{Growing, Proposal, SeriesRows};
use super::{LOG, Learned, mean};
use crate::calibrate::Doubts;
use crate::prepare::variables::coordinates;
use crate::size::Allowance;
use crate::{Dataset, Error, Monitor, Options, Score, Tuning};

/// All that a blend needs besides the searches.
pub(crate) struct Blend<'a> {
    /// That of the grids, whose features those of the series follow.
    pub problem: &'a Problem<'a>,
    pub inputs: &'a [Input],
    pub data: &'a Dataset<'a>,
    pub allowance: Allowance,
    /// Whether the series may pass the inputs' ranges.
    pub may_continue: bool,
    pub options: &'a Options,
    pub monitor: &'a dyn Monitor,
}

/// Held-out predictions of two models for some rows.
struct Pairs {
    rows: Vec<usize>,
    grids: Vec<f64>,
    series: Vec<f64>,
}

impl Blend<'_> {
    /// The grids, a series, or a mean of both. A series is only completed where a small one on a few rows shows promise, and
    /// it spares the search if it is far ahead of the pilot.
    pub fn learn(&self, pilot: Pilot, plan: &Plan) -> Result<Learned, Error> {
        let (data, tuning) = (self.data, &self.options.tuning);
        let search = |pilot| mean::fit(self.problem, Some(pilot), plan, tuning, self.monitor);
        let series_rows = || SeriesRows::new(self.inputs, data, self.allowance, self.may_continue, self.options);
        if !(pilot.is_whole && self.is_in_reach(&pilot.score)) {
            let grids = search(pilot)?;
            let rows = self.is_in_reach(&score(self.problem, &grids)).then(series_rows).transpose()?.flatten();
            return self.weighed(grids, None, rows.as_ref().map_or(Vec::new(), |own| own.screen(data, self.monitor)));
        }
        let Some(rows) = series_rows()? else { return search(pilot) };
        let mut small = rows.screen(data, self.monitor);
        let is_early = |own: &Growing| own.is_rising() || self.leads(own, &pilot.learned, tuning.series_lead.sqrt());
        let early = small.first().is_some_and(is_early).then(|| small.remove(0));
        match early.and_then(|own| self.complete(own, &pilot.learned)) {
            Some(own) if own.rows.len() == data.rows() && self.lead(&own, &pilot.learned) > tuning.series_lead => {
                let rows = own.rows.clone();
                Ok(self.blended(pilot.learned, own, &rows, 1.0))
            }
            series => self.weighed(search(pilot)?, series, small),
        }
    }

    /// Whether a series could gain on grids with this score.
    fn is_in_reach(&self, score: &Score) -> bool {
        let (few_rows, noise) = Tuning::SERIES_REACH;
        self.data.rows() <= few_rows || score.mse() < noise * score.target_deviation().powi(2)
    }

    /// The grids' squared error over the series'.
    fn lead(&self, series: &Proposal, grids: &Learned) -> f64 {
        self.pairs(grids, series.link, &series.rows).lead(self.data)
    }

    fn leads(&self, series: &Growing, grids: &Learned, factor: f64) -> bool {
        series.proposal(self.data, 0, self.options.seed).is_some_and(|own| self.lead(&own, grids) > factor)
    }

    /// A series that trails the grids gains nothing by its finest terms.
    fn complete(&self, series: Growing, grids: &Learned) -> Option<Proposal> {
        let draws = if self.allowance.is_ample() { Tuning::DRAWS } else { 0 };
        series.complete(|own| self.leads(own, grids, 1.0), self.monitor)?.proposal(self.data, draws, self.options.seed)
    }

    /// The grids with their share of a complete series, or else of the first `small` one that shows promise.
    fn weighed(&self, grids: Learned, series: Option<Proposal>, small: Vec<Growing>) -> Result<Learned, Error> {
        let data = self.data;
        let is_promising = |own: &Growing| {
            let screened = own.proposal(data, 0, self.options.seed).filter(|_| !self.monitor.should_stop());
            screened.is_some_and(|screened| {
                own.is_rising()
                    || self.share(&self.pairs(&grids, own.link, &screened.rows), own.link == grids.link) > 0.0
            })
        };
        let series = series.filter(|own| own.link == grids.link || self.lead(own, &grids) > Tuning::CLEAR_LEAD);
        let Some(series) = series.or_else(|| self.complete(small.into_iter().find(is_promising)?, &grids)) else {
            return Ok(grids);
        };

        // Rows with a blank err more, and would hide how good the series is on the others.
        let is_blend = grids.link == series.link;
        let rows = self.all_rows(&series)?;
        let all = self.pairs(&grids, series.link, &rows);
        let [own, overall] =
            [&self.pairs(&grids, series.link, &series.rows), &all].map(|own| self.share(own, is_blend));
        let share =
            if all.square(data, own) <= Tuning::BLANK_TOLERANCE * all.square(data, overall) { own } else { overall };
        Ok(if share == 0.0 { grids } else { self.blended(grids, series, &rows, share) })
    }

    fn pairs(&self, grids: &Learned, link: Link, rows: &[(usize, f64, f64)]) -> Pairs {
        let runaway = Tuning::RUNAWAY * self.data.target.iter().copied().fold(0.0, f64::max);
        let prediction =
            |link: Link, score: f64| if link == LOG { score.exp().min(runaway) } else { link.value(score) };
        Pairs {
            rows: rows.iter().map(|own| own.0).collect(),
            grids: rows.iter().map(|own| prediction(grids.link, grids.fits[0].held_out[own.0])).collect(),
            series: rows.iter().map(|own| prediction(link, own.1)).collect(),
        }
    }

    /// The share of the series. The better model stands, and the other gets what the evidence supports. Scores on
    /// different scales cannot be averaged.
    fn share(&self, pairs: &Pairs, is_blend: bool) -> f64 {
        let (data, lead) = (self.data, pairs.lead(self.data));
        let groups = data.groups.as_ref().map(|groups| folds::renumber(pairs.rows.iter().map(|&row| groups[row])).0);
        let towards = |from: &[f64], to: &[f64]| {
            let root = |row: usize| data.weights().map_or(1.0, |weights| weights[row].sqrt());
            let of_row =
                |(i, &row): (usize, &usize)| (root(row) * (to[i] - from[i]), root(row) * (data.target[row] - from[i]));
            let (values, residuals): (Vec<_>, Vec<_>) = pairs.rows.iter().enumerate().map(of_row).unzip();
            share_by_evidence(&values, &residuals, groups.as_deref(), self.options.tuning.series_significance)
        };
        match (is_blend, lead > Tuning::CLEAR_LEAD) {
            (true, true) => 1.0 - towards(&pairs.series, &pairs.grids),
            (true, false) => towards(&pairs.grids, &pairs.series),
            (false, is_clear) => f64::from(is_clear),
        }
    }

    /// The held-out scores of all rows: those that the series never saw get its value.
    fn all_rows(&self, series: &Proposal) -> Result<Vec<(usize, f64, f64)>, Error> {
        let (mut all, cells) = (vec![None; self.data.rows()], Rows::new(self.inputs, &self.data.inputs)?);
        series.rows.iter().for_each(|&own| all[own.0] = Some(own));
        for rows in Vec::from_iter((0..all.len()).filter(|&row| all[row].is_none())).chunks(2048) {
            let (points, mut scores) = (coordinates(&series.features, &cells, rows), vec![0.0; rows.len()]);
            series.series.add_values(Points::new(&points, rows.len()), 1.0, &mut scores);
            rows.iter().zip(scores).for_each(|(&row, score)| all[row] = Some((row, score, 1.0)));
        }
        Ok(all.into_iter().flatten().collect())
    }

    /// `rows` are [all](Self::all_rows).
    fn blended(&self, mut learned: Learned, series: Proposal, rows: &[(usize, f64, f64)], share: f64) -> Learned {
        let fit = &mut learned.fits[0];
        fit.held_out.iter_mut().zip(rows).for_each(|(score, own)| *score = (1.0 - share) * *score + share * own.1);
        fit.grids.terms.iter_mut().for_each(|term| term.coefficient *= 1.0 - share);
        fit.offset *= 1.0 - share;
        if share == 1.0 {
            fit.grids.terms.clear();
            fit.audited.fill(true);
            fit.loss = if series.link == LOG {
                Loss::Tweedie { power: self.options.tuning.variance_power }
            } else {
                Loss::Squared
            };
        }
        let has_blanks = series.rows.len() < self.data.rows().min(self.options.tuning.series_rows);
        let whole_rows = (share == 1.0 && has_blanks).then(|| series.rows.iter().map(|own| own.0).collect());
        let mut grid = series.series;
        grid.renumber(|own| self.problem.coordinates.len() + own);
        fit.grids.terms.push(Term { coefficient: share, grid });
        let coefficient = share / (series.draws.len() as f64).sqrt();
        let draws = GridSum { terms: series.draws.into_iter().map(|grid: Grid| Term { coefficient, grid }).collect() };
        let inflation = rows.iter().map(|own| (1.0 + share * share * (own.2 * own.2 - 1.0)).sqrt()).collect();
        let features = series.features;
        let doubts = (!draws.terms.is_empty()).then(|| Doubts { features: features.clone(), draws, inflation });
        Learned { link: series.link, features, doubts, whole_rows, ..learned }
    }
}

impl Pairs {
    /// The weighted sum of the squared errors of a blend with this share of the series.
    fn square(&self, data: &Dataset, share: f64) -> f64 {
        let of_row = |(i, &row): (usize, &usize)| {
            let error = data.target[row] - (1.0 - share) * self.grids[i] - share * self.series[i];
            data.weights().map_or(1.0, |weights| weights[row]) * error * error
        };
        self.rows.iter().enumerate().map(of_row).sum()
    }

    /// The grids' squared error over the series'.
    fn lead(&self, data: &Dataset) -> f64 {
        self.square(data, 0.0) / self.square(data, 1.0)
    }
}
