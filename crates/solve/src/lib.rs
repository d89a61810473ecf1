//! Preconditioned conjugate gradients over SIMD lanes, and small direct solves.
