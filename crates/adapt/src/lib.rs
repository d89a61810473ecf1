//! Dimension-adaptive search for a sum of grids, steered by cross-validation.

/// How long the search runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// A first look.
    Fast,
    /// The usual trade.
    #[default]
    Default,
    /// Several searches, averaged.
    Thorough,
}
