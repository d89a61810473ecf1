//! The entries of `datasets/manifest.toml`, which explains the fields, and how each becomes a CSV file.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use opticom::io::CsvText;
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Set {
    pub name: String,
    pub file: String,
    pub url: String,
    pub sha256: String,
    pub licence: String,
    pub credit: String,
    pub separator: char,
    #[serde(default)]
    pub header: bool,
    pub columns: Vec<String>,
    #[serde(default)]
    pub labels: BTreeMap<String, BTreeMap<String, String>>,
    #[serde(default)]
    pub missing: String,
    pub target: String,
    pub rows: usize,
}

impl Set {
    pub fn all() -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Manifest {
            set: Vec<Set>,
        }
        let manifest: Manifest =
            toml::from_str(&std::fs::read_to_string(crate::root().join("datasets/manifest.toml"))?)?;
        Ok(manifest.set)
    }

    /// The complete rows of the upstream file, with a header and the target last.
    pub fn prepare(&self, upstream: &[u8]) -> Result<CsvText> {
        let mut kept: Vec<_> = self.columns.iter().enumerate().filter(|(_, name)| !name.is_empty()).collect();
        kept.sort_by_key(|&(_, name)| *name == self.target);
        let (mut csv, mut rows) = (CsvText::default(), 0);
        kept.iter().for_each(|(_, name)| csv.text(name));
        csv.end_row();
        let lines = str::from_utf8(upstream)?.lines().enumerate().skip(self.header.into());
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            let fields: Vec<&str> = match self.separator {
                ' ' => line.split_whitespace().collect(),
                separator => line.split(separator).map(str::trim).collect(),
            };
            let fields =
                fields.get(..self.columns.len()).with_context(|| format!("line {} is too short", number + 1))?;
            if kept.iter().any(|&(column, _)| fields[column].is_empty() || fields[column] == self.missing) {
                continue;
            }
            for &(column, name) in &kept {
                let label = self.labels.get(name).and_then(|labels| labels.get(fields[column]));
                csv.text(label.map_or(fields[column], String::as_str));
            }
            csv.end_row();
            rows += 1;
        }
        ensure!(rows == self.rows, "it has {rows} complete rows, but the manifest has {}", self.rows);
        Ok(csv)
    }
}
