use std::io;
use std::sync::atomic::{AtomicU32, Ordering};

use opticom_assemble::{Block, Source, Unwatched};
use opticom_combine::Technique::{Classical, Optimised};
use opticom_combine::{CombineError, Settings, fit};
use opticom_grid::Basis;

use crate::{BASES, fitted, fixed, sample, wave};

/// Stands for a file: shows one block at a time, and counts its passes.
struct Stream {
    blocks: Vec<Block>,
    passes: AtomicU32,
    fails: bool,
}

impl Stream {
    fn new(blocks: Vec<Block>) -> Self {
        Self { blocks, passes: 0.into(), fails: false }
    }

    fn take_passes(&self) -> u32 {
        self.passes.swap(0, Ordering::Relaxed)
    }
}

impl Source for Stream {
    fn dimension(&self) -> usize {
        self.blocks.dimension()
    }

    fn rows(&self) -> u64 {
        self.blocks.rows()
    }

    fn replay(&self, visit: &mut dyn FnMut(&[Block])) -> io::Result<()> {
        self.passes.fetch_add(1, Ordering::Relaxed);
        self.blocks.chunks(1).for_each(visit);
        if self.fails { Err(io::Error::other("the file has changed")) } else { Ok(()) }
    }
}

#[test]
fn a_stream_is_read_once_or_twice_and_gives_the_same_bits() {
    let stream = Stream::new(sample(20_000, 1, 0.1, wave));
    for (technique, passes) in [(Classical, 1), (Optimised, 2)] {
        let settings = fixed(technique, Basis::Simplicial, 3, 1e-4);
        assert_eq!(fitted(&stream, settings), fitted(&stream.blocks, settings));
        assert_eq!(stream.take_passes(), passes);
    }
    let broken = fit(&[&Stream { fails: true, ..stream }], &fixed(Optimised, Basis::Simplicial, 1, 1e-4), &Unwatched);
    assert_eq!(broken.unwrap_err().to_string(), "cannot read the rows: the file has changed");
}

#[test]
fn a_search_assembles_each_grid_once() {
    let [training, held_out] = [1, 2].map(|seed| Stream::new(sample(2000, seed, 0.1, wave)));
    let settings = Settings { technique: Classical, level: Some(2), ..Settings::default() };
    let trials = fit(&[&training, &held_out], &settings, &Unwatched).unwrap().search.unwrap().trials;
    // Each fold is read once more for the final fit.
    assert!(trials >= 3 && (training.take_passes(), held_out.take_passes()) == (2, trials + 1));
}

#[test]
fn little_memory_costs_passes_but_no_bit() {
    let stream = Stream::new(sample(3000, 1, 0.1, wave));
    let settings = fixed(Classical, Basis::Simplicial, 4, 1e-4);
    assert_eq!(fitted(&stream, Settings { memory: 100_000, ..settings }), fitted(&stream.blocks, settings));
    assert!(stream.take_passes() > 1);
}

#[test]
fn the_thread_count_changes_no_bit() {
    let [a, b] = [1, 2].map(|seed| sample(9000, seed, 0.1, wave));
    for basis in BASES {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                fit(&[&a, &b], &Settings { basis, level: Some(2), ..Settings::default() }, &Unwatched).unwrap()
            })
        };
        assert_eq!(on(1), on(5));
    }
}

#[test]
fn grids_too_large_are_refused_with_their_size_before_any_row_is_read() {
    let stream = Stream::new(sample(10, 1, 0.1, |[x, ..]: [f64; 30]| x));
    let error = fit(&[&stream], &fixed(Classical, Basis::Simplicial, 1, 1e-4), &Unwatched).unwrap_err();
    assert_eq!(stream.take_passes(), 0);
    // 46·2³⁰ nodes in three copies, and 14 vectors on the largest grid of 1.5·2³⁰.
    let message =
        "level 1 on 30 inputs needs 1.2 TiB of memory, but 4.0 GiB is allowed; use a lower level or fewer inputs";
    assert_eq!(error.to_string(), message);
    for (dimension, level) in [(2, 255), (100, 50), (100_000, 255), (5000, 0)] {
        let refusal = fixed(Optimised, Basis::Multilinear, level, 1e-4).check_size(dimension, 1000).unwrap_err();
        assert!(matches!(refusal, CombineError::TooLarge { needed, .. } if needed > 1e30), "{refusal}");
    }
}

#[test]
fn targets_that_are_not_finite_are_an_error() {
    let rows = Block::from_rows([([0.2], 1.0), ([0.7], f64::NAN)]);
    for technique in [Classical, Optimised] {
        let result = fit(&[&rows], &fixed(technique, Basis::Simplicial, 1, 1e-4), &Unwatched);
        std::assert_matches!(result, Err(CombineError::NotFinite));
    }
}
