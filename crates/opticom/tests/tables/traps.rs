//! Inputs on which other libraries have gone wrong, under the adaptive method and under opticom.

use opticom::{Column, Model, Table};

use crate::{fitted, methods, spread, table};

const ROWS: usize = 400;

/// `y = offset + 3a + sin 3b`, with each input in its own units.
fn smooth(a_unit: f64, b_unit: f64, offset: f64) -> Table<'static> {
    let (a, b) = (spread(ROWS, 0), spread(ROWS, 1));
    let y = a.iter().zip(&b).map(|(a, b)| offset + (3.0 * a + (3.0 * b).sin()));
    table([
        Column::numeric("a", a.iter().map(|a| a * a_unit)),
        Column::numeric("b", b.iter().map(|b| b * b_unit)),
        Column::numeric("y", y),
    ])
}

fn at(model: &Model, a: f64, b: f64) -> f64 {
    model.predict(&table([Column::numeric("B ", [b]), Column::numeric("a", [a])])).unwrap().values[0]
}

#[test]
fn extreme_units_fit_as_well_as_any() {
    for options in methods() {
        let rmse = |data: Table| opticom::score(&fitted(&data, &options), &data, None).unwrap().rmse();
        let plain = rmse(smooth(1.0, 1.0, 0.0));
        assert!(plain < 0.05, "{plain}");
        // Doubles near 1e12 are 1e-4 apart.
        for extreme in [rmse(smooth(1e-19, 1e19, 0.0)), rmse(smooth(1.0, 1.0, 1e12))] {
            assert!(extreme < 1.5 * plain + 2e-4, "{extreme} against {plain}");
        }
    }
}

#[test]
fn constant_columns_change_nothing() {
    let data = smooth(1.0, 1.0, 0.0);
    let constants = [
        Column::numeric("one", vec![1.0; ROWS]),
        Column::categorical("same", vec!["x"; ROWS]),
        Column::numeric("empty", vec![f64::NAN; ROWS]),
    ];
    let padded = table(constants.iter().chain(data.columns()).cloned());
    let only = table(constants.iter().chain(data.columns().last()).cloned());
    let mean = data.columns()[2].values.numbers().unwrap().mean().unwrap();
    for options in methods() {
        let predictions = |data: &Table| fitted(data, &options).predict(data).unwrap().values;
        assert_eq!(predictions(&padded), predictions(&data));
        assert!(predictions(&only).iter().all(|prediction| (prediction - mean).abs() < 1e-6));
    }
}

#[test]
fn the_edge_and_a_first_missing_value_predict_sensibly() {
    for options in methods() {
        let model = fitted(&smooth(1.0, 1.0, 0.0), &options);
        let range = model.inputs[0].numeric().unwrap();
        assert!((at(&model, range.max.next_up(), 0.5) - at(&model, range.max.next_down(), 0.5)).abs() < 1e-9);
        assert!((at(&model, range.min - 1e-9, 0.5) - at(&model, range.min, 0.5)).abs() < 1e-6);
        assert!((at(&model, f64::NAN, 0.5) - (1.5 + 1.5_f64.sin())).abs() < 0.2);
        let infinite = table([Column::numeric("a", [0.5, f64::INFINITY]), Column::numeric("b", [0.5; 2])]);
        assert_eq!(model.predict(&infinite).unwrap_err().to_string(), "line 2: column \"a\": the value is infinite");
    }
}

#[test]
fn labels_are_found_in_another_spelling_or_type() {
    let labels = ["007", "2", "North"];
    let data = table([
        Column::categorical("kind", (0..90).map(|row| labels[row % 3])),
        Column::numeric("y", (0..90).map(|row| f64::from(row % 3) * 10.0 + f64::from(row) * 1e-3)),
    ]);
    for options in methods() {
        let model = fitted(&data, &options);
        let predict = |column| model.predict(&table([column])).unwrap().values;
        let expected = predict(Column::categorical("kind", labels));
        assert!(expected[0] + 5.0 < expected[1] && expected[1] + 5.0 < expected[2]);
        assert_eq!(predict(Column::categorical("kind", ["7", "2.0", " north"])), expected);
        assert_eq!(predict(Column::numeric("kind", [7.0, 2.0])), expected[..2]);
    }
}
