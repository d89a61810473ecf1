//! Fits to any number of rows: a search on a sample, then a few passes of sums over all rows.
//!
//! Every step that touches rows merges, so the rows may lie in memory, in a temporary file or on many machines:
//!
//! 1. A [`Schema`] settles the columns from the first rows.
//! 2. A [`Survey`] collects ranges, labels and a uniform sample. Surveys merge.
//! 3. [`Survey::search`] finds a model on the sample.
//! 4. A [`Refinement`] hands out each [`Step`], and takes the total of its sums over the rows.
//! 5. [`Survey::finish`] measures the error on rows that chose nothing.
//!
//! [`fit`](crate::fit) takes this path by itself for a large table, and [`Spilled`] does for rows on disk.

mod budget;
mod chunks;
mod dealer;
mod pool;
mod refinement;
mod schema;
mod search;
mod spill;
mod spilled;
mod survey;
mod wire;

use opticom_model::ModelParts;

pub(crate) use self::budget::Budget;
use self::chunks::InMemory;
pub(crate) use self::chunks::{Chunk, Chunks};
pub(crate) use self::dealer::Dealer;
pub use self::refinement::{Refined, Refinement, Step};
pub use self::schema::Schema;
pub use self::search::{Draft, Searched};
pub use self::spilled::Spilled;
pub use self::survey::Survey;
pub use self::wire::Message;
use crate::{Dataset, Error, Monitor, Options};

/// The adaptive method on a table in memory that has too many rows to search.
pub(crate) fn fit_table(data: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<ModelParts, Error> {
    let mut survey = Survey::new(Schema::of(data), options, Some(data.rows() as u64));
    survey.add(data, 0)?;
    let draft = survey.draft(options, monitor)?;
    let chunks = InMemory::new(data, &draft.model.inputs, 0)?;
    let refined = Refinement::new(draft.clone(), options).run(&chunks, monitor)?;
    survey.measured(refined, options)
}
