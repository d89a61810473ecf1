//! `BᵀHB` does not depend on the residual, so recent ones are kept. A miss costs time and changes no bit.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use opticom_assemble::CellGram;
use opticom_grid::Shape;
use opticom_grid::simd::F32x8;

use crate::state::State;

pub(super) struct GramCache {
    generations: Mutex<Generations>,
    generation_bytes: usize,
}

#[derive(Default)]
struct Generations {
    young: HashMap<Shape, Arc<CellGram<F32x8>>>,
    old: HashMap<Shape, Arc<CellGram<F32x8>>>,
    young_bytes: usize,
}

impl GramCache {
    pub fn new(generation_bytes: usize) -> Self {
        Self { generations: Mutex::default(), generation_bytes }
    }

    pub fn clear(&mut self) {
        self.generations = Mutex::default();
    }

    pub fn get(&self, shape: &Shape, state: &State) -> Arc<CellGram<F32x8>> {
        let lock = || self.generations.lock().expect("no thread panics while it holds the cache");
        if let Some(gram) = lock().young.get(shape) {
            return gram.clone();
        }
        let kept = lock().old.remove(shape);
        let State { hessians, problem, split, .. } = state;
        let gram = kept.unwrap_or_else(|| hessians.gram(shape, problem.points, &split.classes, split).into());
        let mut cache = lock();
        cache.young_bytes += gram.bytes();
        if cache.young_bytes > self.generation_bytes {
            (cache.old, cache.young_bytes) = (std::mem::take(&mut cache.young), gram.bytes());
        }
        cache.young.insert(shape.clone(), gram.clone());
        gram
    }
}
