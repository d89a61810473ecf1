//! The kernels of the paper's method, on one thread: `cargo bench -p opticom-benchmarks --bench paper [FILTER]`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput};
use opticom_assemble::{BLOCK_ROWS, Block, NormalEquations, NormalSums, Source, Stiffness, Unwatched, accumulate};
use opticom_combine::{GradientProduct, Settings, fit, gradient_products};
use opticom_grid::simd::vectorised;
use opticom_grid::{Basis, Cells, Grid, GridSum, IndexSet, Level, Simplices, Term};
use opticom_solve::{ConjugateGradients, Jacobi, Limits};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 100_000;
const LAMBDA: f64 = 1e-4;

/// Typical grids of Friedman2 and Friedman1 at level 3. The d-linear basis is meant for few dimensions.
fn grids() -> [(&'static str, Basis, Level); 3] {
    [
        ("simplicial/4", Basis::Simplicial, [2, 0, 1, 0].into()),
        ("simplicial/10", Basis::Simplicial, [0, 1, 0, 0, 1, 0, 0, 1, 0, 0].into()),
        ("multilinear/4", Basis::Multilinear, [2, 0, 1, 0].into()),
    ]
}

fn sample(dimension: usize, rows: usize) -> Vec<Block> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    Block::from_rows((0..rows).map(|_| {
        let point: Vec<f64> = (0..dimension).map(|_| rng.random()).collect();
        let target = (3.0 * point[0] * point[1]).sin() - rng.random::<f64>();
        (point, target)
    }))
}

fn random_values(count: usize) -> Vec<f64> {
    ChaCha8Rng::seed_from_u64(1).random_iter().take(count).collect()
}

fn random_sum(levels: impl IntoIterator<Item = Level>, basis: Basis) -> GridSum {
    let term = |level: Level| {
        let shape = level.shape().unwrap();
        let values = random_values(shape.nodes());
        Term { coefficient: 1.0, grid: Grid::dense(shape, basis, values).unwrap() }
    };
    GridSum { terms: levels.into_iter().map(term).collect() }
}

fn regular_sum(dimension: usize, basis: Basis) -> GridSum {
    random_sum(IndexSet::regular(dimension, 3).scheme().into_iter().map(|(level, _)| level), basis)
}

fn assembled(rows: &dyn Source, level: &Level, basis: Basis) -> NormalEquations {
    let mut sums = [NormalSums::new(level, basis, rows.rows()).unwrap()];
    accumulate(rows, &mut sums, |_| {}).unwrap();
    let [sums] = sums;
    sums.finish()
}

fn lookup(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("lookup");
    for (name, basis, level) in grids() {
        let (rows, shape) = (sample(level.len(), BLOCK_ROWS), level.shape().unwrap());
        let (points, mut simplices, mut cells) = (rows[0].points(), Simplices::default(), Cells::default());
        group.throughput(Throughput::Elements(BLOCK_ROWS as u64)).bench_function(name, |bencher| {
            bencher.iter(|| {
                vectorised(
                    #[inline(always)]
                    || {
                        for block in points.blocks() {
                            if basis == Basis::Simplicial {
                                black_box(&mut simplices).locate(&shape, points.slice(block));
                            } else {
                                cells.locate(&shape, points.slice(block));
                                black_box(cells.corner_weights());
                            }
                        }
                    },
                )
            });
        });
    }
}

fn assembly(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("assembly");
    for (name, basis, level) in grids() {
        let rows = sample(level.len(), ROWS);
        group.throughput(Throughput::Elements(ROWS as u64));
        group.bench_function(name, |bencher| bencher.iter(|| assembled(&rows, &level, basis)));
    }
}

fn stencil(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("stencil");
    for (name, basis, level) in grids() {
        let (mut stiffness, x) =
            (Stiffness::new(&level, basis).unwrap(), random_values(level.shape().unwrap().nodes()));
        let mut out = vec![0.0; x.len()];
        group.throughput(Throughput::Elements(x.len() as u64));
        group.bench_function(name, |bencher| bencher.iter(|| stiffness.add_product(1.0, black_box(&x), &mut out)));
    }
}

fn conjugate_gradients(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("cg");
    for (name, basis, level) in grids() {
        let (normal, factor) = (assembled(&sample(level.len(), ROWS), &level, basis), LAMBDA * ROWS as f64);
        let (mut stiffness, mut solver) = (Stiffness::new(&level, basis).unwrap(), ConjugateGradients::default());
        let mut jacobi = Jacobi::new(normal.diagonal().iter().zip(stiffness.diagonal()).map(|(b, c)| b + factor * c));
        let mut matrix = |x: &[f64], out: &mut [f64]| {
            normal.product(x, out).unwrap();
            stiffness.add_product(factor, x, out).unwrap();
        };
        let (rhs, limits) = (normal.rhs(), Limits { tolerance: 1e-8, iterations: 1000 });
        group.bench_function(name, |bencher| {
            bencher.iter(|| solver.solve(&mut matrix, &mut jacobi, rhs, &mut vec![0.0; rhs.len()], limits));
        });
    }
}

/// The grids (n, 0) and (0, n) have O(2ⁿ) nodes, and their joint grid O(4ⁿ).
fn gradient_product_growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("gradient-growth");
    for n in [2, 4, 6, 8, 10] {
        let pair = random_sum([[n, 0].into(), [0, n].into()], Basis::Multilinear);
        for (name, product) in [("zeros", GradientProduct::StructuralZeros), ("joint", GradientProduct::JointGrid)] {
            group.bench_function(BenchmarkId::new(name, n), |bencher| {
                bencher.iter(|| gradient_products(&pair, product))
            });
        }
    }
}

fn gradient_matrix(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("gradient-matrix");
    for (name, basis, level) in grids() {
        let sum = regular_sum(level.len(), basis);
        group
            .bench_function(name, |bencher| bencher.iter(|| gradient_products(&sum, GradientProduct::StructuralZeros)));
    }
}

fn prediction(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("prediction");
    for (name, basis, level) in grids() {
        let (sum, rows) = (regular_sum(level.len(), basis), sample(level.len(), BLOCK_ROWS));
        group.throughput(Throughput::Elements(BLOCK_ROWS as u64));
        group.bench_function(name, |bencher| bencher.iter(|| sum.values(rows[0].points())));
    }
}

fn fit_by_rows(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fit");
    let settings = Settings { level: Some(3), lambda: Some(LAMBDA), ..Settings::default() };
    for count in [10_000, 100_000, 1_000_000] {
        let rows = sample(4, count);
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(count.to_string(), |bencher| {
            bencher.iter(|| fit(&[&rows], &settings, &Unwatched).unwrap())
        });
    }
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300));
    let mut criterion = brief.measurement_time(Duration::from_secs(1)).configure_from_args();
    let kernels = [lookup, assembly, stencil, conjugate_gradients, gradient_product_growth, gradient_matrix];
    kernels.into_iter().chain([prediction, fit_by_rows]).for_each(|benchmark| benchmark(&mut criterion));
    criterion.final_summary();
}
