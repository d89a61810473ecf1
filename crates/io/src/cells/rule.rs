//! The outcome of settling a column's type.

use crate::{DateOrder, Decimal, Want};

/// How a column is read, once its type is settled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Rule {
    Skip,
    /// Every row is missing, and no cell is looked at.
    Blank,
    /// Without a decimal mark, only numbers that both marks read alike, or only one reads, are accepted.
    Numbers {
        decimal: Option<Decimal>,
        /// Why numbers are expected, for the message.
        want: Want,
    },
    Times(Option<DateOrder>),
    Labels,
    /// Labels without any missing value.
    Text,
}
