use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use opticom::{Model, Options};
use rand::RngExt;

use crate::models::*;

#[test]
fn gradients_agree_with_finite_differences() {
    let rows = awkward_rows(1500);
    for model in variants() {
        let gradients = model.gradient(&awkward_table(&rows)).unwrap();
        for (row, gradient) in rows.iter().zip(gradients.rows()) {
            for input in [0, 1, 2, UNUSED] {
                let at =
                    |step: f64| model.predict_row(&[&row[..input], &[row[input] + step], &row[input + 1..]].concat());
                let (found, expected) = (gradient[input], (at(1e-7) - at(-1e-7)) / 2e-7);
                assert!((found - expected).abs() < 1e-6, "{found} for {expected}: input {input} of {row:?}");
            }
            assert_eq!(gradient[3], 0.0);
        }
    }
}

#[test]
fn a_fitted_gradient_is_near_the_true_one() {
    let rng = &mut rng(3);
    let mut row = || {
        let [a, b, c] = [(); 3].map(|()| rng.random::<f64>());
        vec![a, 100.0 * b, c, (3.0 * a).sin() * (1.0 + b) + c * c + 0.1 * noise(rng)]
    };
    let rows: Vec<_> = (0..10_000).map(|_| row()).collect();
    let gradients = fit(&rows, &Options::default()).gradient(&table(&rows)).unwrap();
    let (mut error, mut size) = (0.0, 0.0);
    for (x, found) in rows.iter().zip(gradients.rows()) {
        let truth = [3.0 * (3.0 * x[0]).cos() * (1.0 + x[1] / 100.0), (3.0 * x[0]).sin(), 2.0 * x[2]];
        for (truth, found) in truth.into_iter().zip([found[0], 100.0 * found[1], found[2]]) {
            (error, size) = (error + (found - truth).powi(2), size + truth * truth);
        }
    }
    assert!((error / size).sqrt() < 0.1, "{}", (error / size).sqrt());
}

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn threads_share_a_model_and_predict_a_row_without_allocating() {
    let (models, rows): (Vec<Model>, _) = (variants(), awkward_rows(100));
    let predict = || {
        let before = ALLOCATIONS.get();
        let total: f64 = models.iter().flat_map(|model| rows.iter().map(|row| model.predict_row(row))).sum();
        (total.is_finite(), ALLOCATIONS.get() - before)
    };
    assert_eq!(std::thread::scope(|scope| scope.spawn(predict).join().unwrap()), (true, 0));
}
