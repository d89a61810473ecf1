//! A model in forms that other programs read. See `docs/export.md`.

mod c;
mod json;

pub use c::{PrefixError, export_c};
pub use json::export_json;
