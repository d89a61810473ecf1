//! What a reader tells the user about a file that it did read.

use std::fmt;

use opticom_table::Remedy;

/// Whoever is told of notes as they arise.
pub(crate) type Listener = Box<dyn Fn(&Note) + Send + Sync>;

/// Something that was skipped or assumed. It prints as its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    /// A sentence without the file's name.
    pub text: String,
    /// The setting that helps if the assumption was wrong.
    pub remedy: Option<Remedy>,
}

impl Note {
    /// The text, and then the remedy in the words that `advice` has for it.
    pub fn advised(&self, advice: fn(Remedy) -> &'static str) -> String {
        self.remedy.map_or_else(|| self.text.clone(), |remedy| format!("{}; {}", self.text, advice(remedy)))
    }
}

impl From<String> for Note {
    fn from(text: String) -> Self {
        Self { text, remedy: None }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}
