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
    // Three of the errors, four effects, and two views of six pairs.
    assert_eq!(page.matches("<svg").count(), 19);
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
