//! The main job of a project that depends on `opticom`.

use opticom::{Dataset, Effort, Options, Roles, Score};

fn main() -> Result<(), opticom::Error> {
    let data = Dataset::read("houses.csv", &Roles::default())?;
    let model = opticom::fit(&data, &Options { effort: Effort::Fast, ..Options::default() })?;
    let score = Score::new(&model.predict(data.inputs())?.values, data.target(), None);
    assert!(score.rmse() < 0.5 * model.report.target_deviation);
    Ok(())
}
