//! What a fitted model has learned: effects, importances, Sobol indices, contributions, and a report of them.
//!
//! Means and variances take the inputs as independent, each distributed as in training. Only [`importances`] and
//! [`Quality`] look at real rows, which may have weights. Whatever is sampled follows from a seed, on any number of threads.
//!
//! ```
//! use opticom_explain::{Contributor, explain, html_report};
//! use opticom_model::{InputError, Model, Table};
//!
//! fn describe(model: &Model, table: &Table) -> Result<String, InputError> {
//!     let contributor = Contributor::new(model, 0);
//!     println!("{} + {}", contributor.baseline(), contributor.contributions(table)?.row(0));
//!     Ok(html_report(model, &explain(model, Some(table), 0)?))
//! }
//! ```

mod anova;
mod baseline;
mod classes;
mod contributions;
mod effects;
mod explanation;
mod importance;
mod local;
mod margins;
mod measure;
mod part;
mod population;
mod products;
mod quality;
mod report;
mod sample;
mod sobol;
mod sparse;
mod waterfall;
mod worst;

pub use classes::{ClassCurves, ClassQuality};
pub use contributions::Contributor;
pub use effects::{CycleEffect, Effect, Positions, Surface};
pub use explanation::{Explanation, InputSummary, Interaction, explain, explain_weighted};
pub use importance::{importances, weighted_importances};
pub use local::LocalEffect;
pub use quality::Quality;
pub use report::html_report;
pub use waterfall::{Step, Waterfall, waterfalls};
pub use worst::Miss;
