//! The files of a table that is a folder, and the columns that their paths hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::Cause;

/// The name and the cell of each column that has one value in a whole file.
pub(crate) type Partition = Vec<(String, String)>;

/// The files in and below a folder. Names that start with `.` or `_` are left out, and shorter ones come first, so that
/// `part-2` precedes `part-10` and ordered rows stay in order.
pub(crate) fn files_in(folder: &Path, partition: &Partition) -> Result<Vec<(PathBuf, Partition)>, Cause> {
    if folder.join("_delta_log").is_dir() {
        return delta_files(folder);
    }
    let has_iceberg_log = folder
        .join("metadata")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| entry.file_name().to_string_lossy().ends_with(".metadata.json"));
    if let Some(format) =
        has_iceberg_log.then_some("an Iceberg").or(folder.join(".hoodie").is_dir().then_some("a Hudi"))
    {
        return Err(Cause::Format(format!(
            "this is {format} table, whose files may hold deleted rows; export it as Parquet"
        )));
    }
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| matches!(entry.file_name().as_encoded_bytes(), [first, rest @ ..] if *first != b'.' && (*first != b'_' || rest.contains(&b'='))));
    entries.sort_by_key(|entry| (entry.file_name().len(), entry.file_name()));
    let mut files = Vec::new();
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            files.extend(files_in(&path, &partition.iter().cloned().chain(hive_column(&path)).collect())?);
        } else {
            files.push((path, partition.clone()));
        }
    }
    Ok(files)
}

/// The columns that the folders directly above a file stand for.
pub(crate) fn partition_of(file: &Path) -> Partition {
    let mut partition = Vec::from_iter(file.ancestors().skip(1).map_while(hive_column));
    partition.reverse();
    partition
}

/// Hive's `name=cell`.
fn hive_column(folder: &Path) -> Option<(String, String)> {
    let (name, cell) = folder.file_name()?.to_str()?.split_once('=').filter(|(name, _)| !name.is_empty())?;
    Some((decoded(name), if cell == "__HIVE_DEFAULT_PARTITION__" { String::new() } else { decoded(cell) }))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Replays the log of a Delta Lake table: its files are those that were added and not removed since.
fn delta_files(folder: &Path) -> Result<Vec<(PathBuf, Partition)>, Cause> {
    let refused = |reason: &str| Cause::Format(format!("this Delta Lake table {reason}; export it as Parquet"));
    let log = folder.join("_delta_log");
    let version = |name: std::ffi::OsString| name.to_str()?.split_once('.')?.0.parse::<u64>().ok();
    let latest = log.read_dir()?.flatten().filter_map(|entry| version(entry.file_name())).max().unwrap_or(0);
    let mut files = BTreeMap::new();
    for version in 0..=latest {
        let commit = std::fs::read(log.join(format!("{version:020}.json")))
            .map_err(|_| refused("lacks the start of its log"))?;
        for (position, action) in serde_json::Deserializer::from_slice(&commit).into_iter::<Value>().enumerate() {
            let action = action.map_err(|_| refused("has a damaged log"))?;
            if action["protocol"]["minReaderVersion"].as_u64() > Some(1) {
                return Err(refused("needs deletion vectors, column mapping or another feature of later readers"));
            }
            if let Some(path) = action["remove"]["path"].as_str() {
                files.remove(&decoded(path));
            }
            if let Some(path) = action["add"]["path"].as_str().map(decoded) {
                if path.contains("://")
                    || !Path::new(&path).components().all(|part| matches!(part, std::path::Component::Normal(_)))
                {
                    return Err(refused("has files outside its folder"));
                }
                let cell =
                    |(name, cell): (&String, &Value)| (name.clone(), cell.as_str().unwrap_or_default().to_owned());
                let partition: Partition =
                    action["add"]["partitionValues"].as_object().into_iter().flatten().map(cell).collect();
                files.insert(path, ((version, position), partition));
            }
        }
    }
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|(_, (added, _))| *added);
    Ok(files.into_iter().map(|(path, (_, partition))| (folder.join(path), partition)).collect())
}
