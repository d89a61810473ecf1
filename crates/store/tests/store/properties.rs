//! Seeded random tests. `PROPTEST_CASES=1000000 PROPTEST_RNG_SEED=1` turns them into a fuzzer.

use opticom_store::{decode_model, encode_model};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::model_file::{later_samples, resealed, sample};

fn config() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(2006) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..config }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_altered_model_with_a_matching_checksum_is_refused_or_sound(
        edits in vec((any::<Index>(), any::<u8>(), prop_oneof![Just(1_usize), 0..3_usize]), 1..4),
        kind in 0..6_usize,
    ) {
        let mut bytes = encode_model(&later_samples().into_iter().nth(kind).map_or_else(sample, |own| own.1));
        for (at, byte, removed) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + removed), [if byte < 128 { byte % 4 } else { byte }]);
        }
        if let Ok(model) = decode_model(&resealed(bytes)) {
            for value in [f64::NAN, -1.0, 0.0, 1.0, 1e300] {
                let mut batch = [0.0; 2];
                model.predict_block(&vec![value; 2 * model.inputs.len()], &mut batch);
                let alone = model.predict_row(&vec![value; model.inputs.len()]);
                // Several heads are summed in another order.
                let is_close = model.heads.len() > 1 && (alone - batch[0]).abs() <= 1e-9 * alone.abs();
                prop_assert!(alone == batch[0] || is_close || (alone.is_nan() && batch[0].is_nan()));
            }
        }
    }
}
