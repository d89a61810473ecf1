//! The classical and the optimised combination technique for regression.
