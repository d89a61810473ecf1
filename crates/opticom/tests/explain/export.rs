use std::fs;
use std::path::Path;
use std::process::Command;

use opticom::io::{FloatError, export_c, export_c_float, export_json};
use opticom::model::ModelParts;
use opticom::{Basis, Column, Dataset, Model, Options, Roles, Table, Values};

use crate::models::*;

const FLAGS: &str = "-pedantic -O2 -Wall -Wextra -Wshadow -Wconversion -Werror main.c -o main -lm";
const C: &str = "cc -std=c99 -Wmissing-prototypes";
const CPP: &str = "c++ -x c++ -std=c++11";
/// As with MSVC and avr-gcc, the special values are no constant expressions.
const NO_CONSTANTS: &str = "#include <math.h>\n#undef NAN\n#undef HUGE_VAL\nstatic volatile double zero;
#define NAN (zero / zero)\n#define HUGE_VAL (1 / zero)\n";
/// Prints the failed test vectors, then each row's prediction and gradient, then the code of each label.
const DRIVER: &str = r#"#include "model.c"
#include <stdio.h>
int main(int count, char **words) {
    double x[9], gradient[9];
    FILE *rows = fopen("rows", "rb");
    size_t inputs = (size_t)my_input_count, i;
    int word;
    printf("%d\n", my_self_test());
    while (inputs && fread(x, sizeof *x, inputs, rows) == inputs) {
        my_gradient(x, gradient);
        printf("%.17g\n", my_predict(x));
        for (i = 0; i < inputs; i++) printf("%.17g\n", gradient[i]);
    }
    for (word = 1; word < count; word++) printf("%d\n", my_label(3, words[word]));
    return 0;
}
"#;

/// Prints the failed test vectors, then each row's prediction and outputs, and the gradient of each that has a head.
const OUTPUTS_DRIVER: &str = r#"#include "model.c"
#include <stdio.h>
int main(void) {
    double x[5], out[5];
    FILE *rows = fopen("rows", "rb");
    int output, i;
    printf("%d\n", my_self_test());
    while (fread(x, sizeof *x, 5, rows) == 5) {
        my_predict_all(x, out);
        printf("%.17g\n", my_predict(x));
        for (output = 0; output < my_output_count; output++) printf("%.17g\n", out[output]);
        for (output = my_OUTPUTS - my_HEADS; output < my_output_count; output++) {
            my_gradient_of(output, x, out);
            for (i = 0; i < 5; i++) printf("%.17g\n", out[i]);
        }
    }
    return 0;
}
"#;

fn numbers(command: &mut Command, folder: &Path) -> Vec<f64> {
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().split_terminator([',', '\n']).map(|word| word.parse().unwrap()).collect()
}

fn run_c(compiler: &str, [source, driver]: [&str; 2], rows: &[Vec<f64>], labels: &[&str]) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("model.c"), source).unwrap();
    fs::write(path("main.c"), driver).unwrap();
    fs::write(path("rows"), rows.iter().flatten().flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>()).unwrap();
    let mut words = compiler.split(' ').chain(FLAGS.split(' '));
    numbers(Command::new(words.next().unwrap()).args(words), folder.path());
    numbers(Command::new(path("main")).args(labels), folder.path())
}

fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < 1e-10_f64.max(1e-13 * expected.abs()), "number {i}: {found} for {expected}");
    }
}

fn assert_c_agrees(model: &Model, rows: &[Vec<f64>], labels: &[(&str, f64)]) {
    let of_row = |row: &Vec<f64>| [vec![model.predict_row(row)], model.gradient_block(row, 1)].concat();
    let (labels, codes): (Vec<_>, Vec<_>) = labels.iter().copied().unzip();
    let expected = [vec![0.0], rows.iter().flat_map(of_row).collect(), codes].concat();
    let source = export_c(model, "my").unwrap();
    for (compiler, preamble) in [(C, ""), (C, NO_CONSTANTS), (CPP, "")] {
        assert_close(&run_c(compiler, [&format!("{preamble}{source}"), DRIVER], rows, &labels), &expected);
    }
}

#[test]
fn c_agrees_on_ordinary_missing_unseen_and_outside_rows() {
    let mut rows = awkward_rows(300);
    rows.extend([vec![6.0, -2.0, 6.0, 2.0, 0.0], vec![f64::INFINITY, 1.0, f64::NEG_INFINITY, 7.0, 0.0]]);
    let labels = [(LABELS[0], 0.0), (LABELS[1], 1.0), (LABELS[2], 2.0), ("grü", -1.0), ("", -1.0)];
    for model in variants() {
        assert_c_agrees(&model, &rows, &labels);
    }
}

#[test]
fn c_agrees_for_fitted_and_constant_models() {
    let row = |i: i32| [f64::from(i).sin(), f64::from(i % 7), f64::from(i * i).cos()];
    let rows: Vec<_> = (0..400).map(row).map(|[a, b, c]| vec![a, b, c, a * b + c.abs()]).collect();
    let inputs: Vec<_> = rows.iter().map(|row| row[..3].to_vec()).collect();
    for options in [fast(), Options { basis: Some(Basis::Simplicial), level: Some(2), ..fast() }] {
        assert_c_agrees(&fit(&rows, &options), &inputs, &[]);
    }
    let empty =
        with_grids(ModelParts { inputs: Vec::new(), features: Vec::new(), ..awkward(true) }, Default::default());
    assert_c_agrees(&Model::new(empty).unwrap(), &[], &[]);
}

#[test]
fn c_agrees_on_several_outputs() {
    let mut rows = awkward_rows(200);
    rows.iter_mut().step_by(2).zip(0..).for_each(|(row, step)| row[0] = f64::from(step - 50) * 31_234.5);
    for model in with_heads() {
        let table = awkward_table(&rows);
        let (outputs, gradients) = (model.outputs(&table).unwrap().values, model.gradients(&table).unwrap());
        let of_row = |(position, row): (usize, &Vec<f64>)| {
            let slopes = gradients.iter().flat_map(|head| head.row(position).to_vec());
            [vec![model.predict_row(row)], outputs.row(position).to_vec(), slopes.collect()].concat()
        };
        let expected = Vec::from_iter([0.0].into_iter().chain(rows.iter().enumerate().flat_map(of_row)));
        for compiler in [C, CPP] {
            assert_close(&run_c(compiler, [&export_c(&model, "my").unwrap(), OUTPUTS_DRIVER], &rows, &[]), &expected);
        }
    }
}

/// A program that runs `body` on each row `x` of so many numbers, in the type `real`, after the self-test.
fn driver(real: &str, width: usize, before: &str, body: &str) -> String {
    format!(
        r#"#include "model.c"
#include <stdio.h>
#define SAY(value) printf("%.17g\n", (double)(value))
typedef {real} real;
int main(void) {{
    double given[{width}];
    real x[{width}], out[9];
    FILE *rows = fopen("rows", "rb");
    int i;
    {before}
    SAY(my_self_test());
    while (fread(given, sizeof *given, {width}, rows) == {width}) {{
        for (i = 0; i < {width}; i++) x[i] = (real)given[i];
        {body}
    }}
    return 0;
}}
"#
    )
}

#[test]
fn single_precision_has_no_double_and_agrees_closely() {
    let rows =
        Vec::from_iter(awkward_rows(200).iter().map(|row| Vec::from_iter(row.iter().map(|&x| f64::from(x as f32)))));
    let main = driver("float", 5, "", "my_predict_all(x, out); for (i = 0; i < my_output_count; i++) SAY(out[i]);");
    for model in variants().into_iter().chain(with_heads()) {
        let source = export_c_float(&model, "my").unwrap();
        assert!(!source.contains("double") && !source.contains("DBL_"));
        let outputs = model.outputs(&awkward_table(&rows)).unwrap().values;
        for compiler in [format!("{C} -Wdouble-promotion -Wvla"), CPP.to_owned()] {
            let found = run_c(&compiler, [&source, &main], &rows, &[]);
            assert_eq!((found[0], found.len()), (0.0, 1 + outputs.len()));
            assert!(found[1..].iter().zip(&outputs).all(|(found, own)| (found - own).abs() < 1e-4 * (1.0 + own.abs())));
        }
    }
    let mut huge = awkward(true);
    huge.output.offset = 1e39;
    assert_eq!(export_c_float(&Model::new(huge).unwrap(), "my"), Err(FloatError::Range));
}

#[test]
fn c_gives_the_intervals_and_the_error_bars() {
    let rng = &mut rng(5);
    let mut row = |i: i32| {
        let (a, b) = (f64::from(i).sin(), f64::from(i * i).cos());
        vec![a, b, (2.0 * a).sin() * b + 0.02 * (1.5 + a) * noise(rng)]
    };
    let rows = Vec::from_iter((0..300).map(&mut row));
    let counts = Vec::from_iter(rows.iter().map(|own| vec![own[0], own[1], (9.0 * own[2]).round().abs()]));
    let new = Vec::from_iter((300..400).map(|i| row(i).iter().map(|x| 1.3 * x).collect::<Vec<_>>()));
    let body = "SAY(my_interval(0, x, 0.9, out)); SAY(out[0]); SAY(out[1]); SAY(my_std(0, x));
        SAY(my_interval(0, x, 0.99999, out) + my_interval(1, x, 0.9, out));";
    for model in [fit(&rows, &Options::default()), fit(&counts, &fast())] {
        let (ends, sizes) = (model.interval(&table(&new), 0.9).unwrap(), model.deviations(&table(&new)).unwrap());
        let of_row = |row: usize| [0.0, ends[(row, 0)], ends[(row, 1)], sizes[(row, 0)], -2.0];
        let expected = Vec::from_iter([0.0].into_iter().chain((0..new.len()).flat_map(of_row)));
        for compiler in [C, CPP] {
            let found = run_c(compiler, [&export_c(&model, "my").unwrap(), &driver("double", 3, "", body)], &new, &[]);
            assert_close(&found, &expected);
        }
    }
}

#[test]
fn c_steps_as_a_simulation_does() {
    let (mut rows, mut y, mut z) = (Vec::new(), 0.0, 0.0);
    for t in 0..400 {
        let (u, gear) = ((f64::from(t / 7) * 2.4).sin(), f64::from(t / 45 % 3));
        (y, z) = (0.8 * y + 0.1 * z + 0.2 * u * (1.0 + gear), 0.7 * z + (0.5 * y).tanh());
        rows.push(vec![u, gear, y, z]);
    }
    let table = |rows: &[Vec<f64>]| {
        let column = |(at, name): (usize, &str)| match name {
            "gear" => Column {
                name: name.into(),
                values: Values::Categorical(rows.iter().map(|row| label(row[1])).collect()),
            },
            _ => Column::numeric(name, rows.iter().map(|row| row[at])),
        };
        Table::new(["u", "gear", "y", "z"].into_iter().enumerate().map(column).collect()).unwrap()
    };
    let roles = Roles {
        target: Some("y".into()),
        further_targets: vec!["z".into()],
        lags: vec!["2".parse().unwrap()],
        ..Roles::default()
    };
    let model = opticom::fit(&Dataset::from_table(table(&rows), &roles).unwrap(), &fast()).unwrap();
    // Only the first row gives initial values, and one input is missing.
    rows[1..].iter_mut().for_each(|row| row[2..].fill(f64::NAN));
    rows[50][0] = f64::NAN;
    let runs = model.simulate_all(&table(&rows)).unwrap();
    let expected =
        Vec::from_iter([0.0].into_iter().chain((1..400).flat_map(|row| [runs[0].values[row], runs[1].values[row]])));
    let body =
        "my_step_all(&state, x, out); my_observe(&state, x + 2); if (x[2] != x[2]) { SAY(out[0]); SAY(out[1]); }";
    let main = driver("double", 4, "struct my_state state; my_reset(&state);", body);
    for compiler in [C, CPP] {
        assert_close(&run_c(compiler, [&export_c(&model, "my").unwrap(), &main], &rows, &[]), &expected);
    }
}

#[test]
fn the_self_test_notices_a_changed_model() {
    let source = export_c(&variants()[0], "my").unwrap().replacen("{0.5, 0.0, ", "{0.5001, 0.0, ", 1);
    assert_eq!(run_c(C, [&source, DRIVER], &[], &[]), [6.0]);
}

#[test]
fn a_prefix_must_be_a_name() {
    for prefix in ["", "1st", "_reserved", "a b", "x();", "größe"] {
        assert!(export_c(&variants()[0], prefix).is_err(), "{prefix}");
    }
}

#[test]
fn the_json_is_enough_to_predict() {
    let (folder, rows) = (tempfile::tempdir().unwrap(), awkward_rows(200));
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let cell = |(input, &x): (usize, &f64)| match input {
        _ if x.is_nan() => String::new(),
        3 => quoted(label(x).unwrap()),
        _ => x.to_string(),
    };
    let lines: String =
        rows.iter().map(|row| Vec::from_iter(row.iter().enumerate().map(cell)).join(",") + "\n").collect();
    fs::write(folder.path().join("rows.csv"), NAMES.map(quoted).join(",") + "\n" + &lines).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/predict_from_json.py");
    for model in variants().into_iter().chain(with_heads()) {
        fs::write(folder.path().join("model.json"), export_json(&model)).unwrap();
        let found = numbers(Command::new("python3").args([script, "model.json", "rows.csv"]), folder.path());
        assert_close(&found, model.outputs(&awkward_table(&rows)).unwrap().values.as_slice().unwrap());
    }
}
