use opticom::io::{decode_model, encode_model};
use opticom::{Column, DataError, Dataset, Folds, LagError, LagRange, Options, Roles, Score, Source, Table, Values};

use crate::models::*;

fn roles(lags: &str) -> Roles {
    Roles { lags: lags.split(',').map(|range| range.parse().unwrap()).collect(), ..Roles::default() }
}

fn read(source: Source) -> Table<'static> {
    opticom::read_table(&source, &Default::default()).unwrap()
}

fn example(name: &str) -> Table<'static> {
    read(format!("{}/../../examples/{name}", env!("CARGO_MANIFEST_DIR")).as_str().into())
}

fn lagged(csv: &'static str, roles: &Roles) -> Result<Dataset<'static>, DataError> {
    Dataset::from_table(read(Source::bytes("series.csv", csv)), roles)
}

fn columns(data: &Dataset) -> Vec<String> {
    let show = |column: &Column| format!("{} {:?}", column.name, column.values.numbers().unwrap().to_vec());
    data.inputs().columns().iter().map(show).collect()
}

#[test]
fn lags_count_rows_even_those_without_a_target() {
    let data = lagged("t,u,y\n1,5,10\n2,3,20\n3,8,NA\n4,1,40\n5,2,50\n", &roles("1,Y:2")).unwrap();
    assert_eq!(columns(&data), ["u [1.0, 2.0]", "u[t-1] [8.0, 1.0]", "y[t-1] [NaN, 40.0]", "y[t-2] [20.0, NaN]"]);
    assert_eq!((data.target(), data.skipped_columns()[0].name.as_str()), (&[40.0, 50.0][..], "t"));
}

#[test]
fn lags_stay_within_their_run() {
    let csv = "run,u,y\na,1,10\nb,7,70\na,4,40\nb,6,60\na,2,20\n";
    let data = lagged(csv, &Roles { group: Some("run".into()), ..roles("1-1") }).unwrap();
    assert_eq!(columns(&data), ["u[t-1] [1.0, 7.0, 4.0]", "y[t-1] [10.0, 70.0, 40.0]"]);
}

#[test]
fn impossible_lags_are_refused() {
    for text in ["", "u", "3-1", "u:-2", "2001"] {
        assert_eq!(text.parse::<LagRange>(), Err(LagError::Syntax), "{text}");
    }
    let refusal = |csv, lags| lagged(csv, &roles(lags)).unwrap_err().to_string();
    assert!(refusal("u,y\n2,1\n1,2\n", "2").contains("more than 2 rows"));
    assert!(refusal("u,y\n2,1\n1,2\n", "v:1").contains("no column \"v\""));
    assert!(refusal("u,y\n2,1\n1,2\n", "1500").contains("more than 2000 inputs"));
    assert!(refusal("day,y\n2024-01-03,1\n2024-01-02,2\n2024-01-01,4\n", "1").contains("backwards"));
}

#[test]
fn the_plant_is_identified_and_runs_freely() {
    let data = Dataset::from_table(example("plant.csv"), &roles("5")).unwrap();
    assert!(Folds::default().assign(&data, &fast(), 0).unwrap().is_sorted());
    let model = decode_model(&encode_model(&opticom::fit(&data, &Options::default()).unwrap())).unwrap();
    let shares = model.inputs.iter().zip(&model.report.importances);
    let found: Vec<_> = shares.filter(|&(_, &share)| share > 0.08).map(|(input, _)| input.name.as_str()).collect();
    assert_eq!(found, ["u[t-3]", "y[t-1]", "y[t-2]"]);

    let test = example("plant-new.csv");
    let run = model.simulate(&test).unwrap();
    let score = Score::new(&run.values, &run.measured, None);
    assert!(score.rows() == 995 && score.r2() > 0.995, "{}", score.r2());

    // Only the initial values are read, and a free run is the one-step prediction of its own outputs.
    let with_targets = |targets: Vec<f64>| {
        let y = Column { name: "y".into(), values: Values::from(targets) };
        Table::new(vec![test.column("u").unwrap().clone(), y]).unwrap()
    };
    let initial = [&run.values[..5], &[f64::NAN; 995]].concat();
    assert_eq!(model.simulate(&with_targets(initial)).unwrap().values, run.values);
    assert_eq!(model.predict(&with_targets(run.values.clone())).unwrap().values[5..], run.values[5..]);
    let from_rest = model.simulate(&Table::new(vec![test.column("u").unwrap().clone()]).unwrap()).unwrap();
    assert!((from_rest.values[999] - run.values[999]).abs() < 0.01);
}
