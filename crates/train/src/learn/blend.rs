//! Weighs a series against the grids by their held-out values.

use opticom_adapt::{Plan, folds, share_by_evidence};
use opticom_grid::{Grid, GridSum, Points, Term};
use opticom_loss::Loss;
use opticom_model::{Input, Link, Rows};

use super::series::{Growing, Proposal, SeriesRows};
use super::{LOG, Learned};
use crate::calibrate::Doubts;
use crate::prepare::variables::coordinates;
use crate::{Dataset, Error, Monitor, Options, Tuning};

/// All that a blend needs besides the searches.
pub(crate) struct Blend<'a> {
    pub series: &'a SeriesRows,
    pub inputs: &'a [Input],
    pub data: &'a Dataset<'a>,
    /// The features of the grids, which those of the series follow.
    pub features: usize,
    pub draws: usize,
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
    /// The grids that `search` finds, a series, or a mean of both. A series is only completed where a small one on a few
    /// rows shows promise, and it spares the search if it is far ahead of a pilot.
    pub fn learn(&self, plan: &Plan, search: impl Fn(&Plan) -> Result<Learned, Error>) -> Result<Learned, Error> {
        let (data, tuning, seed) = (self.data, &self.options.tuning, self.options.seed);
        let mut small = self.series.screen(data, self.monitor);
        let Some(screened) = small.first().and_then(|own| own.proposal(data, 0, seed)) else { return search(plan) };
        let complete = |own: Growing| own.complete(self.monitor)?.proposal(data, self.draws, seed);
        let lead = |grids: &Learned, own: &Proposal| self.pairs(grids, own.link, &own.rows).lead(data);
        let (is_rising, mut series) = (small[0].is_rising(), None);
        if data.rows() <= tuning.series_rows {
            let pilot = search(&plan.pilot(data.rows()))?;
            if is_rising || lead(&pilot, &screened) > tuning.series_lead.sqrt() {
                series = complete(small.remove(0));
            }
            if let Some(own) =
                series.take_if(|own| own.rows.len() == data.rows() && lead(&pilot, own) > tuning.series_lead)
            {
                let rows = own.rows.clone();
                return Ok(self.blended(pilot, own, &rows, 1.0));
            }
        }
        let grids = search(plan)?;
        let is_promising = |own: &Growing| {
            let screened = own.proposal(data, 0, seed).filter(|_| !self.monitor.should_stop());
            screened.is_some_and(|screened| {
                own.is_rising()
                    || self.share(&self.pairs(&grids, own.link, &screened.rows), own.link == grids.link) > 0.0
            })
        };
        series = series.filter(|own| own.link == grids.link || lead(&grids, own) > Tuning::CLEAR_LEAD);
        let Some(series) = series.or_else(|| small.into_iter().find(is_promising).and_then(complete)) else {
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
        let prediction = |link: Link, score: f64| if link == LOG { score.exp().min(runaway) } else { score };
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
        grid.renumber(|own| self.features + own);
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
