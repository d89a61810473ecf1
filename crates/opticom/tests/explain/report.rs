use opticom::explain::{Explanation, explain, html_report};
use opticom::{Column, Model, Table};

use crate::models::*;

#[test]
fn names_stay_text_and_nothing_is_loaded() {
    let (model, rows) = (variants().remove(3), awkward_rows(200));
    let target = Column::numeric(&model.target, rows.iter().map(|row| model.predict_row(row) + 0.25));
    let table = Table::new([awkward_table(&rows).into_columns(), vec![target]].concat()).unwrap();
    let explanation = explain(&model, Some(&table), 0).unwrap();
    assert!((explanation.quality.as_ref().unwrap().rmse - 0.25).abs() < 1e-12);
    let page = html_report(&model, &explanation);
    for forbidden in ["<script", "<img", "href", "url(", "//", "NaN", "inf"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
    assert!(page.contains("&lt;/title&gt;&lt;script&gt;alert(2)") && page.contains("c&lt;img src=x&gt;"));
    // Three of the errors, four effects, two views of six pairs, and three waterfalls.
    assert_eq!(page.matches("<svg").count(), 22);
    let json = serde_json::to_string(&explanation).unwrap();
    assert_eq!(serde_json::from_str::<Explanation>(&json).unwrap(), explanation);
}

#[test]
fn a_constant_model_has_a_report() {
    let rows: Vec<_> = (0..30).map(|i| vec![f64::from(i).sin(), 1.0, 7.0]).collect();
    let model: Model = fit(&rows, &fast());
    for data in [None, Some(table(&rows)), Some(table(&rows).select(&[]))] {
        let explanation = explain(&model, data.as_ref(), 0).unwrap();
        assert!(explanation.inputs.iter().all(|input| input.importance == 0.0 && input.sobol_total == 0.0));
        let page = html_report(&model, &explanation);
        assert!(page.contains("the model is a constant") && !page.contains("NaN"));
    }
}

#[test]
fn the_worst_rows_are_listed_and_their_waterfalls_add_up() {
    let (model, rows) = (variants().remove(3), awkward_rows(200));
    let error = |row: usize| [(17, 5.0), (120, -9.0)].into_iter().find(|own| own.0 == row).map_or(0.1, |own| own.1);
    let target = rows.iter().enumerate().map(|(at, row)| model.predict_row(row) + error(at));
    let table =
        Table::new([awkward_table(&rows).into_columns(), vec![Column::numeric(&model.target, target)]].concat())
            .unwrap();
    let Explanation { worst, waterfalls, .. } = explain(&model, Some(&table), 0).unwrap();
    assert_eq!([worst[0].line, worst[1].line, waterfalls[0].line], [121, 18, 121]);
    for (own, miss) in waterfalls.iter().zip(&worst) {
        let end = own.baseline + own.rest + own.steps.iter().map(|step| step.value).sum::<f64>();
        assert!((end - miss.predicted).abs() < 1e-10);
    }
}

#[test]
fn the_label_chart_has_the_largest_effect_however_rare() {
    let label = |row: u32| if row.is_multiple_of(100) { "rare".to_owned() } else { format!("common{}", row % 13) };
    let target = Column::numeric("y", (0..2000).map(|row| f64::from(row % 13) + 50.0 * f64::from(row % 100 == 0)));
    let inputs = Table::new(vec![Column::categorical("kind", (0..2000).map(label))]).unwrap();
    let model = opticom::fit(&opticom::Dataset::new(inputs, target, None, None).unwrap(), &fast()).unwrap();
    assert!(html_report(&model, &explain(&model, None, 0).unwrap()).contains(">rare<"));
}

#[test]
fn margins_hold_the_true_effect_about_as_often_as_they_say() {
    let (mut inside, mut all, mut errors, mut widths) = (0.0, 0.0, 0.0, 0.0);
    for seed in 0..6 {
        let rng = &mut rng(seed);
        let mut row = || {
            let [a, b, c] = [(); 3].map(|()| rand::RngExt::random::<f64>(rng));
            vec![a, b, c, (7.0 * a).sin() + b * b + 0.5 * c + 0.5 * noise(rng)]
        };
        let model = fit(&Vec::from_iter((0..2500).map(|_| row())), &opticom::Options::default());
        let effect = explain(&model, None, 0).unwrap().inputs.swap_remove(0).effect;
        for ((x, value), margin) in effect.at.x.iter().zip(effect.values).zip(effect.margins) {
            let error = (value - (7.0 * x).sin() + (1.0 - 7_f64.cos()) / 7.0).abs();
            (inside, all, errors, widths) =
                (inside + f64::from(error < margin), all + 1.0, errors + error, widths + margin);
        }
    }
    assert!(inside > 0.85 * all && widths < 4.0 * errors, "{inside} of {all}, {widths} for {errors}");
}
