use opticom::io::{decode_model, encode_model};
use opticom::{Column, Dataset, Model, Options, Table, with_threads};
use rand::RngExt;

use crate::models::*;

/// Three uniform inputs, of which two interact, and the target through `link`.
fn rows(count: usize, seed: u64, link: fn(f64) -> f64) -> Vec<Vec<f64>> {
    let rng = &mut rng(seed);
    let mut row = || {
        let [a, b, c] = [(); 3].map(|()| rng.random::<f64>());
        vec![a, b, c, link(5.0 * a * b + 2.0 * (3.0 * c).sin() + 0.1 * noise(rng))]
    };
    (0..count).map(|_| row()).collect()
}

fn blanked(rows: &[Vec<f64>], inputs: &[usize]) -> Vec<Vec<f64>> {
    let cell = |(input, &x): (usize, &f64)| if inputs.contains(&input) { f64::NAN } else { x };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}

fn coverage(model: &Model, table: &Table) -> f64 {
    let (ends, targets) = (model.interval(table, 0.9).unwrap(), table.column("y").unwrap().values.numbers().unwrap());
    ends.rows().into_iter().zip(targets).filter(|(ends, y)| (ends[0]..=ends[1]).contains(y)).count() as f64
        / table.rows() as f64
}

#[test]
fn new_blanks_are_covered_wherever_they_matter() {
    for (link, options) in
        [(f64::exp as fn(_) -> _, fast()), (|y| y, fast()), (|y| y, Options { level: Some(3), ..fast() })]
    {
        let (model, test) = (fit(&rows(3000, 1, link), &options), rows(3000, 2, link));
        for inputs in [&[0][..], &[2], &[0, 2], &[0, 1, 2]] {
            let found = coverage(&model, &table(&blanked(&test, inputs)));
            // A blank x2 predicts its peak. The interval holds that, and so has no upper tail.
            assert!((0.87..if inputs == [2] { 0.96 } else { 0.93 }).contains(&found), "{found} for {inputs:?}");
        }
        // x0 hardly matters where x1 is small, and much where it is large.
        for part in [0.0..0.25, 0.75..1.0] {
            let part: Vec<_> = test.iter().filter(|row| part.contains(&row[1])).cloned().collect();
            let found = coverage(&model, &table(&blanked(&part, &[0])));
            assert!((0.85..0.95).contains(&found), "{found}");
        }
    }
}

#[test]
fn new_labels_are_covered_on_average() {
    for (shops, fits) in [(6, 24), (80, 3)] {
        let covered = |seed| {
            let rng = &mut rng(seed);
            let levels: Vec<f64> = (0..shops + 500).map(|_| 2.0 * noise(rng)).collect();
            let mut table = |shops: Vec<usize>| {
                let x: Vec<f64> = shops.iter().map(|_| rng.random()).collect();
                let y = shops.iter().zip(&x).map(|(&shop, x)| levels[shop] + x + 0.2 * noise(rng));
                let labels = Column::categorical("shop", shops.iter().map(|shop| format!("shop {shop}")));
                Table::new(vec![labels, Column::numeric("x", x.clone()), Column::numeric("y", y)]).unwrap()
            };
            let train = Dataset::from_table(table((0..1500).map(|row| row % shops).collect()), &Default::default());
            coverage(&opticom::fit(&train.unwrap(), &fast()).unwrap(), &table((shops..shops + 500).collect()))
        };
        let found = (0..fits).map(covered).sum::<f64>() / fits as f64;
        assert!((0.84..0.95).contains(&found), "{found} with {shops} shops");
    }
}

#[test]
fn only_unknown_cells_of_a_new_model_change_an_interval() {
    let mut train = rows(2000, 3, |y| y);
    train.iter_mut().step_by(10).for_each(|row| row[2] = f64::NAN);
    train[7][1] = f64::NAN;
    let model = decode_model(&encode_model(&fit(&train, &fast()))).unwrap();
    let mut parts = model.clone().into_parts();
    parts.report.widens_intervals = false;
    let old = Model::new(parts).unwrap();
    let cells = [&[][..], &[2], &[1], &[0, 1]].map(|inputs| blanked(&[vec![0.7, 0.7, 0.5, 0.0]], inputs)).concat();
    let [wide, narrow] = [&model, &old].map(|model| model.interval(&table(&cells), 0.9).unwrap());
    let ratio = |row: usize| (wide[[row, 1]] - wide[[row, 0]]) / (narrow[[row, 1]] - narrow[[row, 0]]);
    assert!(ratio(0) == 1.0 && ratio(1) == 1.0 && ratio(2) > 3.0 && ratio(3) > 3.0, "{wide} {narrow}");
    let alone = with_threads(Some(1), || model.interval(&table(&cells[3..]), 0.9));
    assert_eq!(alone.unwrap().unwrap().row(0), wide.row(3));

    let unknown = model.unknown_cells(&table(&cells)).unwrap();
    let note = "2 rows had a blank where training saw too few or none, in \"x0\", \"x1\"";
    assert_eq!(unknown.notes(&model, false), [note]);
    assert_eq!(unknown.notes(&model, true), [format!("{note}; the intervals were widened")]);
    assert!(unknown.notes(&old, true)[0].contains("may be too narrow"));
}
