//! Evaluates a model on a sparse table in time that is linear in the entries.
//!
//! Most sparse inputs have only a straight line in each head. The sum of those lines is a constant plus a term for each
//! entry. That sum becomes one dense column, and a small model reads it in their place.

use opticom_grid::{Axis, Basis, Grid, GridSum, NodeValues, Shape, Term};
use opticom_table::MOST_DENSE_COLUMNS;

use crate::{
    Column, Feature, FitReport, Head, Input, InputError, InputKind, Model, ModelParts, NumericInput, Sparse, Table,
    Warp, find_names,
};

/// The rows that stand for the distribution of a sum.
const QUANTILES: usize = 128;

/// A model and a table that give the same outputs and intervals as a wider pair.
#[derive(Debug)]
pub struct Folded<'a> {
    /// Its inputs are those that were kept, then one sum for each head, then a flag for a folded input outside its range.
    pub model: Model,
    /// Its rows.
    pub table: Table<'a>,
    /// The wide model's position of each input that was kept.
    pub kept: Vec<usize>,
    /// For each head, the folded inputs, each with the sum of the squares of what its entries add.
    energies: Vec<Vec<(usize, f64)>>,
    inputs: usize,
}

impl<'a> Folded<'a> {
    /// `None` unless the table has many sparse columns to fold.
    pub fn new(model: &ModelParts, table: &'a Table) -> Result<Option<Self>, InputError> {
        Self::keeping(model, table, &[])
    }

    /// The same, but it leaves some inputs as they are in any case.
    pub fn keeping(model: &ModelParts, table: &'a Table, inputs: &[usize]) -> Result<Option<Self>, InputError> {
        if model.inputs.len() <= MOST_DENSE_COLUMNS || !model.lags.terms.is_empty() || !table.has_sparse_columns() {
            return Ok(None);
        }
        let names = Vec::from_iter(table.columns().iter().map(|column| column.name.as_str()));
        let positions = find_names(&names, model.inputs.iter().map(|input| input.name.as_str()))?;
        let mut folded = foldable(model, positions.iter().map(|&position| table.columns()[position].values.sparse()));
        inputs.iter().for_each(|&input| folded[input] = None);
        let kept = Vec::from_iter((0..folded.len()).filter(|&input| folded[input].is_none()));

        let mut is_folded = vec![false; names.len()];
        positions.iter().zip(&folded).for_each(|(&position, own)| is_folded[position] = own.is_some());
        let others = table.columns().iter().zip(is_folded).filter(|own| !own.1).map(|own| own.0);
        let mut columns =
            Vec::from_iter(others.map(|own| Column { name: own.name.clone(), values: own.values.borrowed() }));
        let (mut parts, mut energies) = (without(model, &folded, &kept), Vec::new());
        let mut add = |parts: &mut ModelParts, name: String, reach: f64, cells: Vec<f64>| {
            let mut quantiles =
                Vec::from_iter(cells.iter().step_by(cells.len().div_ceil(QUANTILES).max(1)).map(|x| x.min(reach)));
            quantiles.extend(cells.is_empty().then_some(0.0));
            quantiles.sort_unstable_by(f64::total_cmp);
            let kind = InputKind::Numeric(NumericInput { time: false, min: -reach, max: reach, quantiles });
            parts.inputs.push(Input { name: name.clone(), kind, missing_share: 0.0 });
            columns.push(Column { name, values: cells.into() });
        };
        for (position, head) in model.heads.iter().enumerate() {
            let Sums { cells, reach, energy } = Sums::new(model, head, &folded, table.rows());
            let Ok(warp) = Warp::linear(-reach, reach) else { return Ok(None) };
            let shape = Shape::new([(parts.features.len(), Axis::line(0))]).expect("one line is a shape");
            let grid = Grid::dense(shape, Basis::Multilinear, vec![-reach, reach]).expect("it has two nodes");
            parts.heads[position].grids.terms.push(Term { coefficient: 1.0, grid });
            parts.features.push(Feature::Number { input: parts.inputs.len(), warp, missing: 0.5 });
            add(&mut parts, format!("\0sum {position}"), reach, cells);
            energies.push(energy);
        }
        add(&mut parts, "\0outside".into(), 0.0, outside(model, &folded, table)?);
        let table = table.with_columns(columns).expect("the columns are equally long");
        Ok(Model::new(parts).ok().map(|own| Self { model: own, table, kept, energies, inputs: model.inputs.len() }))
    }

    /// Turns a head's shares of its small model's inputs into those of the wide model's. That of the sum is divided by the
    /// squares of what each input adds to it.
    pub fn unfold_shares(&self, head: usize, shares: &[f64]) -> Vec<f64> {
        let (mut all, energies) = (vec![0.0; self.inputs], &self.energies[head]);
        self.kept.iter().zip(shares).for_each(|(&input, &share)| all[input] = share);
        let total = energies.iter().map(|own| own.1).sum::<f64>().max(f64::MIN_POSITIVE);
        energies.iter().for_each(|&(input, own)| all[input] += shares[self.kept.len() + head] * (own / total));
        all
    }
}

/// The feature of a term that is one straight line in it, and its values at 0 and 1.
fn line(term: &Term) -> Option<(usize, [f64; 2])> {
    match (term.grid.shape().axes(), term.grid.values()) {
        ([own], NodeValues::Dense(values)) if own.axis == Axis::line(0) => {
            Some((own.coordinate, [0, 1].map(|node| term.coefficient * values[node])))
        }
        _ => None,
    }
}

fn is_outside(input: &Input, x: f64) -> bool {
    input.numeric().is_some_and(|range| x < range.min || x > range.max)
}

/// Each input's column, if it is sparse, and nothing but straight lines reads it.
fn foldable<'t>(model: &ModelParts, columns: impl Iterator<Item = Option<&'t Sparse>>) -> Vec<Option<&'t Sparse>> {
    let continues = model.continues_each_rows_trend();
    let may_fold = |(column, input): (Option<&'t Sparse>, &Input)| {
        column
            .filter(|own| input.numeric().is_some() && !(continues && own.position(|x| is_outside(input, x)).is_some()))
    };
    // The last place is the prediction's, which intervals read.
    let mut folded = Vec::from_iter(columns.zip(&model.inputs).map(may_fold).chain([None]));
    let curved = model.terms().filter(|term| line(term).is_none()).flat_map(|term| term.grid.shape().axes());
    let spreads = model.heads.iter().flat_map(|head| &head.spread).flat_map(|spread| &spread.features);
    curved.map(|axis| &model.features[axis.coordinate]).chain(spreads).for_each(|own| folded[own.input()] = None);
    folded.pop();
    folded
}

/// The model on the `kept` inputs alone. Its intervals look for the prediction after one input a head and one more.
fn without(model: &ModelParts, folded: &[Option<&Sparse>], kept: &[usize]) -> ModelParts {
    let moved = |feature: &Feature| {
        let mut own = feature.clone();
        own.set_input(kept.binary_search(&feature.input()).unwrap_or(kept.len() + model.heads.len() + 1));
        own
    };
    let is_kept = |feature: &usize| folded[model.features[*feature].input()].is_none();
    let features = Vec::from_iter((0..model.features.len()).filter(is_kept));
    let head = |Head { target, grids, output, spread }: &Head| {
        let terms = grids.terms.iter().filter(|term| line(term).is_none_or(|own| is_kept(&own.0)));
        let (mut terms, mut spread) = (Vec::from_iter(terms.cloned()), spread.clone());
        terms.iter_mut().for_each(|term| term.grid.renumber(|old| features.partition_point(|&own| own < old)));
        spread.iter_mut().flat_map(|own| &mut own.features).for_each(|own| *own = moved(own));
        Head { target: target.clone(), grids: GridSum { terms }, output: *output, spread }
    };
    let mut report = FitReport { importances: Vec::new(), ..model.report.clone() };
    report.heads.iter_mut().for_each(|own| own.importances = Vec::new());
    ModelParts {
        inputs: kept.iter().map(|&input| model.inputs[input].clone()).collect(),
        features: features.iter().map(|&feature| moved(&model.features[feature])).collect(),
        heads: model.heads.iter().map(head).collect(),
        response: model.response.clone(),
        exposure: model.exposure.clone(),
        extrapolation: model.extrapolation,
        lags: model.lags.clone(),
        report,
    }
}

/// The folded lines of one head.
struct Sums {
    /// Their sum on each row.
    cells: Vec<f64>,
    /// No row's sum can come near this size.
    reach: f64,
    energy: Vec<(usize, f64)>,
}

impl Sums {
    fn new(model: &ModelParts, head: &Head, folded: &[Option<&Sparse>], rows: usize) -> Self {
        let (mut sums, mut constant) = (Self { cells: vec![0.0; rows], reach: 0.0, energy: Vec::new() }, 0.0);
        for (feature, [low, high]) in head.grids.terms.iter().filter_map(line) {
            let feature = &model.features[feature];
            let Some(column) = folded[feature.input()] else { continue };
            let (origin, mut energy) = (feature.coordinate(column.fill()), 0.0);
            for (row, x) in column.entries() {
                let change = (high - low) * (feature.coordinate(x) - origin);
                sums.cells[row] += change;
                energy += change * change;
            }
            constant += low + (high - low) * origin;
            sums.reach += 2.0 * low.abs().max(high.abs());
            sums.energy.push((feature.input(), energy));
        }
        sums.cells.iter_mut().for_each(|cell| *cell += constant);
        sums
    }
}

/// 1 for each row with a folded input outside its training range.
fn outside(model: &ModelParts, folded: &[Option<&Sparse>], table: &Table) -> Result<Vec<f64>, InputError> {
    let mut flags = vec![0.0; table.rows()];
    for (input, column) in model.inputs.iter().zip(folded).filter_map(|(input, own)| Some((input, (*own)?))) {
        if let Some(row) = column.position(f64::is_infinite) {
            return Err(InputError::Infinite { line: table.lines.line(row), name: input.name.clone() });
        }
        let mut mark = |(row, x): (usize, f64)| flags[row] = f64::from(is_outside(input, x)).max(flags[row]);
        match is_outside(input, column.fill()) {
            true => column.to_vec().into_iter().enumerate().for_each(&mut mark),
            false => column.entries().for_each(&mut mark),
        }
    }
    Ok(flags)
}
