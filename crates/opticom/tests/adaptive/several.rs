//! Several targets in one model.

use opticom::{Folds, Values};

use super::*;

#[test]
fn each_target_is_predicted_as_if_it_were_alone() {
    let rows = Rows::draw(6000, 5, friedman, 1.0, 1);
    let kinds = Column::categorical("kind", (0..6000).map(|row| ["a", "b", "c"][row % 3]));
    // The second target is in other units, and never sees the label b.
    let cost = |(row, x): (usize, &Vec<f64>)| if row % 3 == 1 { f64::NAN } else { 1e6 * (x[0] + (row % 3) as f64) };
    let costs = Column::numeric("cost", rows.x.iter().enumerate().map(cost));
    let gappy = Rows { y: (0..6000).map(|row| if row % 5 == 0 { f64::NAN } else { rows.y[row] }).collect(), ..rows };
    let roles = Roles { further_targets: vec!["cost".into()], ..Roles::default() };
    let data = gappy.with_roles(vec![costs, kinds], roles).unwrap();
    assert_eq!((data.rows(), data.rows_without_target), (5600, 400));
    std::assert_matches!(data.inputs.columns()[5].values, Values::Categorical(_));
    for options in both_ways() {
        let model = opticom::fit(&data, &options).unwrap();
        let (outputs, ends) = (model.outputs(&data.inputs).unwrap().values, model.interval(&data.inputs, 0.9).unwrap());
        assert_eq!(model.targets(), ["y", "cost"]);
        for target in 0..2 {
            let alone = opticom_train::fit(&data.for_target(target), &options).unwrap();
            let scale = alone.report.target_deviation;
            assert_below(
                rmse(&outputs.column(target).to_vec(), &alone.predict(&data.inputs).unwrap().values),
                1e-12 * scale,
            );
            assert_eq!(model.regressions()[target].report.estimated_rmse, alone.report.estimated_rmse);
            let own = alone.interval(&data.inputs, 0.9).unwrap();
            assert_below((ends[(0, 2 * target + 1)] - own[(0, 1)]).abs(), 1e-12 * scale);
        }
    }
    let fast = Options { effort: opticom::Effort::Fast, ..Options::default() };
    let pooled = opticom::cross_validate(&data, &fast, Folds { count: 2, repeats: 1 }).unwrap().pooled;
    assert_eq!(Vec::from_iter(pooled.targets().iter().map(|own| own.rows())), [4800, 4000]);
    assert!(pooled.targets().iter().all(|own| own.r2() > 0.9));
}
