//! Adds one rule at a time to a regression, as boosting adds trees, but keeps only cuts at which the target jumps.

use super::column::{Column, Cut, Tally};
use super::profile::Profile;
use super::regression::{ROUNDING_NOISE, Regression};
use super::{MAX_CONDITIONS, MAX_RULES};

/// The pursuit ends after so many paths in a row that find no jump of a continuous input, and no large one.
const PATIENCE: usize = 5;
/// A rule is large if it removes this share of the error.
const LARGE: f64 = 0.05;
/// After so many such jumps the target is evidently stepwise, and a cut needs less proof.
const STEPWISE: usize = 3;
/// The most terms, rules included.
const MAX_TERMS: usize = 2 * MAX_RULES;
/// The share of the rows on either side of a jump that a smooth model gets most wrong.
const EDGE: f64 = 0.02;
/// A ramp leaves out this share of the chance of a jump's place at either end.
const RAMP_TAIL: f64 = 0.1;

/// A product of conditions, each a cut's number and whether rows lie above it, and of centred columns. The latter are what
/// is smooth in the target. They only keep it from hiding jumps, and being continuous, they make none.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Product {
    pub conditions: Vec<(usize, bool)>,
    pub columns: Vec<usize>,
}

impl Product {
    pub fn is_rule(&self) -> bool {
        self.columns.is_empty() && !self.conditions.is_empty()
    }
}

pub(super) struct Pursuit {
    pub columns: Vec<Column>,
    pub cuts: Vec<Cut>,
    pub regression: Regression<Product>,
    /// The gain, in rows' noise, that chance hardly gives any cut.
    least: f64,
}

type Path = Vec<(Cut, bool)>;

impl Pursuit {
    /// Follows at most so many paths. The target is standardised.
    pub fn run(columns: Vec<Column>, target: Vec<f32>, paths: usize) -> Self {
        let least = 2.0 * (64.0 * columns.len() as f64).ln() + 4.0;
        let regression = Regression::new(target);
        let mut pursuit = Self { columns, cuts: Vec::new(), regression, least };
        pursuit.add([Product::default()]);
        let (mut tried, mut found) = (Vec::new(), 0_usize);
        for _ in 0..paths {
            let Regression { terms, noise, .. } = &pursuit.regression;
            let rules = terms.iter().filter(|term| term.name.is_rule()).count();
            let is_full = rules + MAX_CONDITIONS >= MAX_RULES || terms.len() >= MAX_TERMS;
            if is_full || *noise <= ROUNDING_NOISE || tried.len() >= PATIENCE + found.min(PATIENCE) {
                break;
            }
            let (before, path) = (*noise, pursuit.descend(&tried));
            let Some(&(Cut { column: first, .. }, _)) = path.first() else { break };
            let (is_rule, is_continuous) = pursuit.take(path, found >= STEPWISE);
            let gain = 1.0 - pursuit.regression.noise / before;
            if is_continuous && gain * pursuit.rows() as f64 > pursuit.least {
                (found, tried) = (found + 1, Vec::new());
                if found.is_multiple_of(4) {
                    pursuit.polish();
                }
            } else if is_rule && (gain > LARGE || (found >= STEPWISE && gain * pursuit.rows() as f64 > pursuit.least)) {
                tried.clear();
            } else if gain <= LARGE {
                tried.push(first);
            }
        }
        (0..2).take_while(|_| found > 0).for_each(|_| pursuit.polish());
        pursuit
    }

    fn rows(&self) -> usize {
        self.regression.residuals.len()
    }

    fn is_significant(&self, gain: f64) -> bool {
        gain > self.least * self.regression.noise
    }

    /// One branch of a regression tree on the residuals, which does not start on a column that was `tried`. The first cut
    /// needs no gain, since a checkerboard has none, and the others little until the whole path shows what they are worth.
    fn descend(&self, tried: &[usize]) -> Path {
        let (mut rows, mut path) = (Vec::from_iter((0..).zip(self.regression.residuals.iter().copied())), Path::new());
        while path.len() < MAX_CONDITIONS {
            let open = self.columns.iter().enumerate().filter(|(at, _)| !(path.is_empty() && tried.contains(at)));
            let best = open.map(|(at, own)| (at, own.best_bin(&rows))).max_by(|a, b| a.1.1.total_cmp(&b.1.1));
            let Some((column, (at, _))) = best.filter(|own| path.is_empty() || self.is_significant(3.0 * own.1.1))
            else {
                break;
            };
            let (cut, mut sides) = (Cut { column, at, missing_above: false }, [Tally::default(); 2]);
            let is_above = |row: u32| self.columns[column].is_above(row as usize, &cut);
            rows.iter().for_each(|&(row, residual)| sides[usize::from(is_above(row))].add(residual));
            let above = sides[1].1 * sides[1].mean() > sides[0].1 * sides[0].mean();
            let mut count = 0;
            for i in 0..rows.len() {
                rows[count] = rows[i];
                count += usize::from(is_above(rows[i].0) == above);
            }
            rows.truncate(count);
            path.push((cut, above));
        }
        path
    }

    /// Places each cut of a path given the others, and adds what it shows to the regression. Returns whether that is a
    /// rule, and whether a continuous input jumps.
    fn take(&mut self, mut path: Path, is_stepwise: bool) -> (bool, bool) {
        let mut profiles = Vec::new();
        for _ in 0..path.len().min(2) {
            profiles.clear();
            while profiles.len() < path.len() {
                let at = profiles.len();
                let others = path.iter().enumerate().filter(|own| own.0 != at).map(|own| *own.1);
                let context = indicator(&self.columns, others, self.rows());
                let profile = Profile::new(&self.columns[path[at].0.column], &context, &self.regression.residuals);
                path[at].0 = profile.moved(path[at].0);
                if self.is_significant(profile.gain(&path[at].0)) {
                    profiles.push(profile)
                } else {
                    _ = path.remove(at)
                }
            }
        }
        let (mut product, mut is_continuous) = (Product::default(), false);
        for (&(cut, above), profile) in path.iter().zip(&profiles) {
            let is_sharp = profile.is_sharp(&cut, self.regression.noise);
            is_continuous |= is_sharp && profile.is_continuous(&cut);
            if is_sharp || (is_stepwise && profile.is_more_like_a_step(&cut)) {
                product.conditions.push((self.number(cut, profile), above));
            } else {
                product.columns.push(cut.column);
            }
        }
        product.conditions.sort_unstable();
        product.columns.sort_unstable();
        let part = |left_out: usize| {
            let others = product.conditions.iter().enumerate().filter(|own| own.0 != left_out);
            Product { conditions: others.map(|own| *own.1).collect(), columns: Vec::new() }
        };
        let powers = |&column: &usize| {
            let within = move |conditions: Vec<_>| {
                (1..=3).map(move |power| Product { conditions: conditions.clone(), columns: vec![column; power] })
            };
            [Vec::new(), product.conditions.clone()].into_iter().flat_map(within)
        };
        let parts = (0..=product.conditions.len()).map(part).chain(product.columns.iter().flat_map(powers));
        self.add(Vec::from_iter(parts.chain([product.clone()])));
        (product.is_rule(), is_continuous)
    }

    /// The number of a known cut that does about as well, or else a new one.
    fn number(&mut self, cut: Cut, profile: &Profile) -> usize {
        let best = profile.gain(&cut);
        let is_alike = |own: &Cut| own.column == cut.column && !self.is_significant(2.0 * (best - profile.gain(own)));
        self.cuts.iter().position(is_alike).unwrap_or_else(|| {
            self.cuts.push(cut);
            self.cuts.len() - 1
        })
    }

    fn add(&mut self, products: impl IntoIterator<Item = Product>) {
        for product in products {
            if self.regression.terms.iter().all(|term| term.name != product) {
                let values = values(&self.columns, &self.cuts, &product, self.rows());
                self.regression.push(product, values);
            }
        }
        self.regression.solve(self.least, |product| !product.conditions.is_empty());
    }

    /// Moves each cut to its likeliest place, given all terms that have it.
    fn polish(&mut self) {
        for number in 0..self.cuts.len() {
            let (Cut { column, .. }, jumps) = (self.cuts[number], self.jumps(number));
            let Some((rank, _)) = self.places(number, &jumps).into_iter().min_by(|a, b| a.1.total_cmp(&b.1)) else {
                continue;
            };
            let (own, old) = (&self.columns[column], self.cuts[number]);
            self.cuts[number].at = own.values[own.order()[rank] as usize];
            for (row, (residual, jump)) in self.regression.residuals.iter_mut().zip(jumps).enumerate() {
                *residual +=
                    jump * (f32::from(own.is_above(row, &old)) - f32::from(own.is_above(row, &self.cuts[number])));
            }
        }
        let (columns, cuts, rows) = (&self.columns, &self.cuts, self.rows());
        self.regression.renew(|product| values(columns, cuts, product, rows));
        self.add([]);
    }

    /// How much each row's prediction would rise from below a cut to above it.
    fn jumps(&self, number: usize) -> Vec<f32> {
        let mut jumps = vec![0.0; self.rows()];
        for term in &self.regression.terms {
            let mut others = term.name.clone();
            let Some(at) = others.conditions.iter().position(|own| own.0 == number) else { continue };
            let size = if others.conditions.remove(at).1 { term.coefficient } else { -term.coefficient } as f32;
            let values = values(&self.columns, &self.cuts, &others, self.rows());
            jumps.iter_mut().zip(values).for_each(|(jump, value)| *jump += size * value);
        }
        jumps
    }

    /// Each rank after which a cut through numbers can lie, with the squared error there, less a constant.
    fn places(&self, number: usize, jumps: &[f32]) -> Vec<(usize, f64)> {
        let (cut, mut error) = (&self.cuts[number], 0.0);
        let column = &self.columns[cut.column];
        if column.has_labels || jumps.iter().all(|&jump| jump == 0.0) {
            return Vec::new();
        }
        let of_pair = |(rank, pair): (usize, &[u32])| {
            let (row, jump) = (pair[0] as usize, jumps[pair[0] as usize]);
            let if_below = self.regression.residuals[row] + if column.is_above(row, cut) { jump } else { 0.0 };
            error += f64::from(jump * (2.0 * if_below - jump));
            (column.values[row] < column.values[pair[1] as usize]).then_some((rank, error))
        };
        column.order().windows(2).enumerate().filter_map(of_pair).collect()
    }

    /// The rows between which a cut through numbers most likely lies, and the squared error that this doubt leaves on a new
    /// row, over the target's variance. A ramp between them is the mean over those places. Also adds to the
    /// [`edges`](super::Found::edges).
    pub fn ramp(&self, number: usize, edges: &mut [f64]) -> Option<([usize; 2], f64)> {
        let (jumps, column) = (self.jumps(number), &self.columns[self.cuts[number].column]);
        let (places, order) = (self.places(number, &jumps), column.order());
        let least = places.iter().map(|place| place.1).reduce(f64::min)?;
        let chance = |place: &(usize, f64)| ((least - place.1) / (2.0 * self.regression.noise)).exp();
        let tail = RAMP_TAIL * places.iter().map(chance).sum::<f64>();
        let end = |places: &mut dyn Iterator<Item = &(usize, f64)>| {
            let mut sum = 0.0;
            places.map(|place| (place.0, (sum += chance(place), sum).1)).find(|own| own.1 > tail).map(|own| own.0)
        };
        let (low, high) = (end(&mut places.iter())?, end(&mut places.iter().rev())? + 1);
        // No new row falls between the levels of a discrete input, and grids resolve those by themselves.
        let is_continuous = 2 * places.len() > order.len();
        let (middle, reach) = (low.midpoint(high) as f64 + 0.5, EDGE * order.len() as f64 + (high - low) as f64);
        for (rank, &row) in order.iter().enumerate().filter(|_| is_continuous) {
            let distance = (rank as f64 - middle) / reach;
            edges[row as usize] += f64::from(jumps[row as usize]) * (1.0 - distance.abs()).max(0.0).copysign(distance);
        }
        // As many new rows fall on the ramp as old ones do, and two more into the gap between the rows that it moves.
        // Rules that cancel on all rows can have any jump, but no error is larger than the targets' range.
        let [lowest, highest] = [f32::min, f32::max].map(|pick| self.regression.target.iter().copied().fold(0.0, pick));
        let square = |row: usize| f64::from(jumps[row].abs().min(highest - lowest)).powi(2);
        let typical =
            (0..jumps.len()).map(square).sum::<f64>() / jumps.iter().filter(|&&own| own != 0.0).count() as f64;
        let squares = 2.0 * typical + order[low + 1..high].iter().map(|&row| square(row as usize)).sum::<f64>();
        let share = if is_continuous { squares / (6 * self.rows()) as f64 } else { 0.0 };
        Some(([order[low] as usize, order[high] as usize], share))
    }
}

fn indicator(columns: &[Column], path: impl Iterator<Item = (Cut, bool)>, rows: usize) -> Vec<f32> {
    let mut values = vec![1.0; rows];
    for (cut, above) in path {
        let column = &columns[cut.column];
        values
            .iter_mut()
            .zip(0..column.values.len())
            .for_each(|(value, row)| *value *= f32::from(column.is_above(row, &cut) == above));
    }
    values
}

fn values(columns: &[Column], cuts: &[Cut], product: &Product, rows: usize) -> Vec<f32> {
    let mut values = indicator(columns, product.conditions.iter().map(|&(cut, above)| (cuts[cut], above)), rows);
    for &column in &product.columns {
        let centred = |x: f32| if x.is_nan() { 0.0 } else { 2.0 * x - 1.0 };
        values.iter_mut().zip(&columns[column].values).for_each(|(value, &x)| *value *= centred(x));
    }
    values
}
