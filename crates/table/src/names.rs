//! Finding a column by a name that a person typed.

use foldhash::{HashMap, HashMapExt};
use unicode_normalization::UnicodeNormalization;

/// A name that does not pick exactly one column.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// No column has the name.
    #[error("there is no column {name:?}; the columns are {available}")]
    Missing {
        /// The name that was asked for.
        name: String,
        /// The first few names that exist.
        available: String,
    },
    /// Several columns have the name.
    #[error("more than one column is named {0:?}")]
    Doubled(String),
    /// Both, which is how a mistyped header looks.
    #[error("there is no column {missing:?}, and more than one is named {doubled:?}")]
    MissingAndDoubled {
        /// The name that no column has.
        missing: String,
        /// The name that several have.
        doubled: String,
    },
}

/// The position of `wanted` among `names`. An exact match wins; otherwise letter case and padding are ignored.
pub fn find_name<'n>(names: impl Iterator<Item = &'n str> + Clone, wanted: &str) -> Result<usize, NameError> {
    const NAMES_SHOWN: usize = 12;
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        names.clone().enumerate().filter(|(_, name)| same(name)).map(|(position, _)| position).collect()
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() {
        let folded = fold(wanted);
        found = matching(&|name| fold(name) == folded);
    }
    match found[..] {
        [position] => Ok(position),
        [] => {
            let positions = index(names.clone());
            if let Some(doubled) = names.clone().find(|name| positions[name].is_none()) {
                return Err(NameError::MissingAndDoubled { missing: wanted.to_owned(), doubled: doubled.to_owned() });
            }
            let mut shown: Vec<String> = names.clone().take(NAMES_SHOWN).map(|name| format!("{name:?}")).collect();
            shown.extend(names.clone().nth(NAMES_SHOWN).map(|_| "…".to_owned()));
            Err(NameError::Missing { name: wanted.to_owned(), available: shown.join(", ") })
        }
        _ => Err(NameError::Doubled(wanted.to_owned())),
    }
}

/// [`find_name`] for many names, in time linear in their number.
pub fn find_names<'w>(
    names: &[impl AsRef<str>],
    wanted: impl IntoIterator<Item = &'w str>,
) -> Result<Vec<usize>, NameError> {
    let names = || names.iter().map(AsRef::as_ref);
    let exact = index(names());
    let folded = std::cell::LazyCell::new(|| index(names().map(fold)));
    let mut wanted = wanted.into_iter().map(|name| (name, exact.get(name).or_else(|| folded.get(&fold(name)))));
    let mut positions = Vec::new();
    while let Some((name, found)) = wanted.next() {
        match found {
            Some(&Some(position)) => positions.push(position),
            Some(None) => {
                let (doubled, missing) = (name.to_owned(), wanted.find(|(_, found)| found.is_none()));
                return Err(match missing {
                    Some((missing, _)) => NameError::MissingAndDoubled { missing: missing.to_owned(), doubled },
                    None => NameError::Doubled(doubled),
                });
            }
            None => positions.push(find_name(names(), name)?),
        }
    }
    Ok(positions)
}

/// The position of each key, or `None` if it has several.
pub(crate) fn index<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> HashMap<K, Option<usize>> {
    let mut positions = HashMap::with_capacity(keys.size_hint().0);
    for (position, key) in keys.enumerate() {
        positions.entry(key).and_modify(|found| *found = None).or_insert(Some(position));
    }
    positions
}

/// Text without its padding, letter case and Unicode spelling.
pub(crate) fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").nfkc().collect::<String>().to_lowercase()
}
