//! What a model costs beyond its prediction, on one thread: `cargo bench -p opticom-benchmarks --bench explain`.

use criterion::{Criterion, Throughput};
use opticom::explain::{Contributor, importances};
use opticom::{Column, Dataset, Options, Table};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 10_000;

/// Friedman's first function of five inputs, with noise and a sixth input.
fn data() -> Dataset<'static> {
    let rows: Vec<[f64; 7]> = ChaCha8Rng::seed_from_u64(0).random_iter().take(ROWS).collect();
    let target = |x: &[f64; 7]| {
        10.0 * (std::f64::consts::PI * x[0] * x[1]).sin()
            + 20.0 * (x[2] - 0.5).powi(2)
            + 10.0 * x[3]
            + 5.0 * x[4]
            + x[6]
    };
    let inputs = (0..6).map(|j| Column::numeric(format!("x{j}"), rows.iter().map(|row| row[j]))).collect();
    Dataset::new(Table::new(inputs).unwrap(), Column::numeric("y", rows.iter().map(target)), None, None).unwrap()
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let (mut criterion, data) = (Criterion::default().sample_size(10).configure_from_args(), data());
    for (name, level) in [("adaptive", None), ("opticom", Some(2))] {
        let (model, table) = (opticom::fit(&data, &Options { level, ..Options::default() }).unwrap(), data.inputs());
        let (mut group, contributor) = (criterion.benchmark_group(name), Contributor::new(&model, 0));
        group.throughput(Throughput::Elements(ROWS as u64));
        group.bench_function("predict", |bench| bench.iter(|| model.predict(table)));
        group.bench_function("gradient", |bench| bench.iter(|| model.gradient(table)));
        group.bench_function("interval", |bench| bench.iter(|| model.interval(table, 0.9)));
        group.bench_function("contributions", |bench| bench.iter(|| contributor.contributions(table)));
        group.bench_function("importances", |bench| bench.iter(|| importances(&model, table, 0)));
    }
}
