//! Few runs of a smooth function: the series, and the error bars.

use opticom::Values;
use opticom::io::{decode_model, encode_model};

use crate::*;

fn smooth(x: &[f64]) -> f64 {
    (3.0 * x[0]).sin() * (1.0 + x[1] * x[1]) + 1.0 / (1.5 + x[0] - x[2])
}

fn deviations(model: &Model, points: &[&[f64]]) -> Vec<f64> {
    let rows = Rows { x: points.iter().map(|x| x.to_vec()).collect(), y: Vec::new() };
    model.deviations(&rows.table()).unwrap().column(0).to_vec()
}

#[test]
fn exact_runs_converge_faster_than_any_grid() {
    let [few, more] =
        [100, 400].map(|rows| decode_model(&encode_model(&Rows::draw(rows, 4, smooth, 0.0, 1).fit())).unwrap());
    assert_below(excess(&few, smooth), 3e-3);
    assert_below(excess(&more, smooth), 3e-5);
    let (x, y, z): (f64, f64, f64) = (0.3, 0.6, 0.8);
    let pole = (1.5 + x - z).powi(-2);
    let truth = [3.0 * (3.0 * x).cos() * (1.0 + y * y) - pole, 2.0 * y * (3.0 * x).sin(), pole, 0.0];
    assert_below(rmse(&more.gradient_block(&[x, y, z, 0.5], 1), &truth), 1e-4);
}

#[test]
fn the_threads_change_no_bit_of_a_series() {
    // One has more terms than rows and the other fewer, and both have several panels.
    for rows in [250, 1400] {
        let rows = Rows::draw(rows, 3, smooth, 0.0, 1);
        let [one, three] = [1, 3].map(|count| rows.fit_with(&Options { threads: Some(count), ..Options::default() }));
        assert_below(excess(&one, smooth), 1e-3);
        assert!(one == three);
    }
}

#[test]
fn labels_and_blanks_stand_beside_the_series() {
    let level = |x: &[f64]| (3.0 * x[3]) as usize;
    let truth = |x: &[f64]| smooth(x) + [0.0, 2.0 * x[1], -1.0][level(x)];
    let table = |rows: &Rows| {
        let labels = Values::Categorical(rows.x.iter().map(|x| Some(["a", "b", "c"][level(x)])).collect());
        let mut columns = rows.table().into_columns();
        columns[3].values = labels;
        Table::new(columns).unwrap()
    };
    let (mut rows, mut new) = (Rows::draw(500, 4, truth, 0.0, 2), Rows::draw(1000, 4, truth, 0.0, 3));
    rows.x.iter_mut().step_by(10).for_each(|x| x[2] = f64::NAN);
    let data = Dataset::new(table(&rows), Column::numeric("y", rows.y), None, None).unwrap();
    let model = opticom::fit(&data, &Options::default()).unwrap();
    assert_below(rmse(&model.predict(&table(&new)).unwrap().values, &new.y), 2e-3);
    // Not knowing the input costs 0.2.
    new.x.iter_mut().for_each(|x| x[2] = f64::NAN);
    assert_below(rmse(&model.predict(&table(&new)).unwrap().values, &new.y), 0.25);
}

#[test]
fn intervals_and_error_bars_have_the_size_of_the_errors() {
    for (count, noise) in [(100, 0.0), (400, 0.0), (400, 0.01)] {
        let of_seed = |seed: u64| {
            let (model, new) =
                (Rows::draw(count, 3, smooth, noise, seed).fit(), Rows::draw(2000, 3, smooth, noise, 99));
            let (ends, sizes) = (model.interval(&new.table(), 0.9).unwrap(), model.deviations(&new.table()).unwrap());
            let errors = new.predicted(&model).into_iter().zip(&new.y).map(|(own, y)| (own - y).abs());
            // Half of all normal errors are below 0.67 deviations, and fewer of those with long tails.
            assert_between(
                0.1,
                errors.zip(sizes).filter(|(error, size)| *error > 0.67 * size).count() as f64 / 2000.0,
                0.7,
            );
            ends.rows().into_iter().zip(&new.y).filter(|(own, y)| (own[0]..=own[1]).contains(y)).count() as f64 / 2000.0
        };
        assert_between(0.85, mean(&[1, 2, 3, 4].map(of_seed)), 0.96);
    }
}

#[test]
fn error_bars_grow_away_from_the_rows() {
    let mut rows = Rows::draw(300, 2, |x| (4.0 * x[0]).sin() * (3.0 * x[1]).exp(), 1e-3, 4);
    // A corner is empty, though each input by itself has no gap.
    (rows.x, rows.y) = rows.x.into_iter().zip(rows.y).filter(|(x, _)| x[0] + x[1] < 1.2).unzip();
    let sizes = deviations(&rows.fit(), &[&[0.4, 0.4], &[0.9, 0.9], &[2.0, 0.4], &[5.0, 0.4]]);
    assert!(0.0 < sizes[0] && 5.0 * sizes[0] < sizes[1] && 1.0 < sizes[2] && sizes[2] < sizes[3], "{sizes:?}");

    // Grids have no posterior, and an exact fit has no residuals.
    let x = Vec::from_iter((0..200).map(|i| vec![f64::from(i % 100) / 300.0 + f64::from(i / 100) * 0.67]));
    let model = Rows { y: x.iter().map(|x| x[0] * x[0]).collect(), x }
        .fit_with(&Options { effort: opticom::Effort::Fast, ..Options::default() });
    let sizes = deviations(&model, &[&[0.2], &[0.5], &[3.0]]);
    assert!(5.0 * sizes[0] < sizes[1] && sizes[1] < 0.2 && 2.0 < sizes[2], "{sizes:?}");
}

#[test]
fn designs_repeats_and_constant_inputs_are_harmless() {
    let quadratic = |x: &[f64]| 1.0 + x[0] - 2.0 * x[1] * x[2] + 3.0 * x[1] * x[1];
    let point = |run: u32| {
        Vec::from([f64::from(run % 3) / 2.0, f64::from(run / 3 % 3) / 2.0, f64::from(run / 9 % 3) / 2.0, 7.0])
    };
    for runs in [27, 81] {
        let x = Vec::from_iter((0..runs).map(point));
        assert_below(excess(&Rows { y: x.iter().map(|x| quadratic(x)).collect(), x }.fit(), quadratic), 1e-3);
    }
    // The polynomial through a kink at 14 even levels errs by 1 between them.
    let kink = |x: &[f64]| (x[0] - 0.42).abs() + x[1];
    let x = Vec::from_iter((0..140).map(|run| vec![f64::from(run % 14) / 13.0, f64::from(run / 14) / 9.0]));
    assert_below(excess(&Rows { y: x.iter().map(|x| kink(x)).collect(), x }.fit(), kink), 0.015);
}

#[test]
fn the_contributions_of_a_series_are_exact() {
    // With inputs of mean ½, the Shapley values of `a·b` are `(a − ½)(b + ½) / 2` and the same with a and b swapped.
    let mut rows = Rows::draw(60, 3, |_| 0.0, 0.0, 1);
    rows.x.extend(Vec::from_iter(rows.x.iter().map(|x| Vec::from_iter(x.iter().map(|x| 1.0 - x)))));
    rows.y = rows.x.iter().map(|x| x[0] * x[1] + x[2].powi(3)).collect();
    let model = rows.fit();
    let contributor = opticom::explain::Contributor::new(&model, 0);
    assert!(contributor.is_exact());
    let shares = contributor.contributions(&rows.table()).unwrap();
    let gaps =
        Vec::from_iter(rows.x.iter().zip(shares.column(0)).map(|(x, own)| own - (x[0] - 0.5) * (x[1] + 0.5) / 2.0));
    // The baseline moves each input's values by a constant.
    assert!(gaps.iter().all(|gap| (gap - gaps[0]).abs() < 1e-4), "{gaps:?}");
}
