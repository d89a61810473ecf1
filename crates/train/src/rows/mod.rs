//! The rows of a table of any length: a bounded summary of them, and chunks that can be read again and again.

mod budget;
mod chunks;
mod extremes;
mod pool;
mod sample;
mod schema;
mod spill;
mod stretches;
mod survey;
mod tally;

pub(crate) use self::budget::{Budget, chunk_rows};
pub(crate) use self::chunks::{Chunk, Chunks, InMemory, Recodings};
pub(crate) use self::extremes::{Extreme, Extremes};
pub(crate) use self::sample::{Population, Sample};
pub use self::schema::Schema;
pub(crate) use self::spill::Spill;
pub(crate) use self::stretches::Stretches;
pub use self::survey::Survey;
