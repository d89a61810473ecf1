//! What to fit.

use opticom_grid::Basis;

/// How the solutions on the full grids are combined.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Technique {
    /// With the coefficients that minimise the functional (section 4).
    #[default]
    Optimised,
    /// With the fixed coefficients `(−1)^q·binom(d − 1, q)` (section 3).
    Classical,
}

/// The settings of a fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// How the grids are combined.
    pub technique: Technique,
    /// How each grid interpolates.
    pub basis: Basis,
    /// The level n. Left unset, it is chosen on held-out rows.
    pub level: Option<u8>,
    /// The highest level that may be chosen.
    pub max_level: u8,
    /// The weight λ of the smoothness term. Left unset, it is chosen on held-out rows.
    pub lambda: Option<f64>,
    /// The bytes that the grids and their systems may take, 4 GiB by default. The rows are not counted.
    pub memory: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            technique: Technique::default(),
            basis: Basis::default(),
            level: None,
            max_level: u8::MAX,
            lambda: None,
            memory: 4 << 30,
        }
    }
}
