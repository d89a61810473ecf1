//! Compiles the Rust examples of the manual, as doc tests.

#[cfg(doctest)]
#[doc = include_str!("../../docs/tables.md")]
struct Tables;

#[cfg(doctest)]
#[doc = include_str!("../../docs/model-format.md")]
struct ModelFormat;
