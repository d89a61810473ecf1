//! Classifiers, judged against known probabilities.

use opticom::explain::Contributor;
use opticom::{Folds, LabelType, Task};

use super::*;

/// Log-odds of each class, up to a constant.
type Scores = fn(&[f64]) -> Vec<f64>;

const TWO: Scores = |x| vec![0.0, 3.0 * (5.0 * x[0]).sin() * x[1] - 0.5];
const RARE: Scores = |x| vec![0.0, 3.0 * x[0] - 6.5];
const FIVE: Scores =
    |x| (0..5).map(|k| 5.0 * (x[0] * f64::from(k).cos() + (3.0 * x[1] + f64::from(k)).sin() * x[2])).collect();

fn chances(scores: Scores, x: &[f64]) -> Vec<f64> {
    let odds = Vec::from_iter(scores(x).into_iter().map(f64::exp));
    odds.iter().map(|own| own / odds.iter().sum::<f64>()).collect()
}

fn draw(rows: usize, scores: Scores, seed: u64) -> Rows {
    let (Rows { x, .. }, mut rng) = (Rows::draw(rows, 4, |_| 0.0, 0.0, seed), rng(!seed));
    let class = |x: &Vec<f64>| {
        let mut left: f64 = rng.random();
        chances(scores, x)
            .iter()
            .take_while(|&chance| {
                left -= chance;
                left > 0.0
            })
            .count() as f64
    };
    Rows { y: x.iter().map(class).collect(), x }
}

fn classes(rows: &Rows) -> Result<Dataset<'static>, DataError> {
    rows.with_roles(Vec::new(), Roles { task: Task::Classification, ..Roles::default() })
}

fn fit(rows: &Rows, options: &Options) -> Model {
    opticom::fit(&classes(rows).unwrap(), options).unwrap()
}

/// The Kullback–Leibler divergence from the true probabilities: the log loss above the least possible.
fn divergence(model: &Model, scores: Scores) -> f64 {
    let new = draw(3000, scores, 99);
    let found = model.outputs(&new.table()).unwrap().values;
    let of_row = |(row, x): (usize, &Vec<f64>)| {
        chances(scores, x).iter().zip(found.row(row)).map(|(p, q)| p * (p / q).ln()).sum()
    };
    mean(&Vec::from_iter(new.x.iter().enumerate().map(of_row)))
}

#[test]
fn probabilities_are_near_the_true_ones_and_the_estimate_is_honest() {
    for (scores, limit) in [(TWO, 0.002), (RARE, 0.001), (FIVE, 0.012)] {
        for options in both_ways() {
            let (model, new) = (fit(&draw(24_000, scores, 1), &options), draw(20_000, scores, 2));
            assert_below(divergence(&model, scores), limit);
            let table = Table::new([new.table().into_columns(), vec![Column::numeric("y", new.y)]].concat()).unwrap();
            let loss = opticom::score(&model, &table, None).unwrap().loss().unwrap();
            assert_between(loss - 0.06, model.report.estimated_loss.unwrap(), loss + 0.06);
        }
    }
}

#[test]
fn noise_gives_the_shares() {
    const FLAT: Scores = |_| vec![0.0, 1.0, -1.0];
    for seed in 0..4 {
        assert_below(divergence(&fit(&draw(600, FLAT, seed), &Options::default()), FLAT), 0.01);
    }
}

#[test]
fn separable_classes_are_sure_but_never_certain() {
    for count in [2.0, 4.0] {
        let of = |x: &[f64]| (count * x[0]).floor();
        let (model, new) =
            (fit(&Rows::draw(1000, 3, of, 0.0, 1), &Options::default()), Rows::draw(2000, 3, of, 0.0, 2));
        let found = model.outputs(&new.table()).unwrap().values;
        assert!(found.iter().all(|&chance| chance > 0.0));
        assert_below(
            mean(&Vec::from_iter(new.y.iter().zip(found.rows()).map(|(&y, own)| -own[y as usize].ln()))),
            0.05,
        );
    }
}

#[test]
fn a_hundred_classes_are_told_apart() {
    let of = |x: &[f64]| (10.0 * x[0]).floor() + 10.0 * (10.0 * x[1]).floor();
    let (model, new) = (fit(&Rows::draw(4000, 3, of, 0.0, 1), &Options::default()), Rows::draw(1000, 3, of, 0.0, 2));
    assert_eq!((model.output_names()[10].as_str(), model.classes().unwrap().label_type), ("10", LabelType::Integer));
    let right = new.predicted(&model).iter().zip(&new.y).filter(|(a, b)| a == b).count();
    assert!(right > 850, "{right}");
}

#[test]
fn a_class_of_one_row_stays_rare_and_a_single_class_is_refused() {
    let mut rows = draw(6000, TWO, 1);
    rows.y[17] = 2.0;
    for options in both_ways() {
        let shares = fit(&rows, &options).outputs(&rows.table()).unwrap().values.column(2).to_vec();
        assert_between(1e-5, mean(&shares), 2e-3);
    }
    let few = classes(&Rows { x: rows.x[..60].to_vec(), y: rows.y[..60].to_vec() }).unwrap();
    let result = opticom::cross_validate(&few, &Options::default(), Folds { count: 3, repeats: 1 }).unwrap();
    assert_between(0.3, result.pooled.loss().unwrap(), 1.2);
    rows.y.fill(3.0);
    std::assert_matches!(classes(&rows), Err(DataError::OneClass { .. }));
}

#[test]
fn contributions_and_gradients_are_in_log_odds() {
    for scores in [TWO, FIVE] {
        let (model, mut new) = (fit(&draw(2000, scores, 1), &Options::default()), draw(50, scores, 2));
        let (chances, table) = (model.outputs(&new.table()).unwrap().values, new.table());
        let shares = Contributor::new(&model, 0).with_baselines(&table).unwrap();
        let (values, gradients) = (model.head_values(&table).unwrap(), model.gradients(&table).unwrap());
        new.x.iter_mut().for_each(|x| x[1] += 1e-8);
        let (moved, last) = (model.head_values(&new.table()).unwrap(), model.heads.len() - 1);
        for row in 0..50 {
            let first = if last > 0 { shares[0].row(row).sum() } else { 0.0 };
            let odds = chances[(row, model.output_count() - 1)] / chances[(row, 0)];
            assert_below((shares[last].row(row).sum() - first - odds.ln()).abs(), 1e-9);
            assert_below(((moved[(row, last)] - values[(row, last)]) / 1e-8 - gradients[last][(row, 1)]).abs(), 1e-3);
        }
    }
}

#[test]
fn the_threads_change_no_bit() {
    let (rows, [_, in_passes]) = (draw(6000, FIVE, 1), both_ways());
    let [one, three] = [1, 3].map(|threads| fit(&rows, &Options { threads: Some(threads), ..in_passes.clone() }));
    assert_eq!(opticom::io::encode_model(&one), opticom::io::encode_model(&three));
}
