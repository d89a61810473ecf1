//! Tables that are folders of files.

use std::fs;

use opticom_io::{ReadOptions, Shards};
use opticom_table::{Roles, TableBuilder};

use crate::shown;

fn read(files: &[(&str, &str)]) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let shards = Shards::new([folder.path()], ReadOptions::default()).map_err(|error| error.to_string())?;
    let mut all = TableBuilder::default();
    let append = |piece: opticom_io::Piece| Ok(all.append(piece.table)?);
    let done: Result<_, Box<dyn std::error::Error + Send + Sync>> =
        shards.read(&Roles::default(), |_| (), &mut |_, _| (), append);
    done.map(|_| shown(&all.finish())).map_err(|error| error.to_string())
}

#[test]
fn hive_partitions_are_leading_columns() {
    let files = [
        ("year=2020/city=Bad%20Ems/0.csv", "a,y\n1,2\n"),
        ("year=2021/city=__HIVE_DEFAULT_PARTITION__/0.csv", "a,y\n3,4\n"),
        ("_SUCCESS", ""),
    ];
    assert_eq!(read(&files).unwrap(), ["year: 2020 2021", "city: 'Bad Ems' _", "a: 1 3", "y: 2 4"]);
}

#[test]
fn a_delta_table_has_the_files_of_its_log() {
    let (first, second) = ("_delta_log/00000000000000000000.json", "_delta_log/00000000000000000001.json");
    let mut files = vec![
        ("old.csv", "a,y\n1,2\n"),
        ("new.csv", "a,y\n3,4\n"),
        ("never-committed.csv", "a,y\n5,6\n"),
        (second, r#"{"remove":{"path":"old.csv"}} {"add":{"path":"new.csv","partitionValues":{"k":"x"}}}"#),
    ];
    assert!(read(&files).unwrap_err().contains("Delta Lake table lacks the start of its log"));
    files.push((first, r#"{"protocol":{"minReaderVersion":1}} {"add":{"path":"old.csv"}}"#));
    assert_eq!(read(&files).unwrap(), ["k: 'x'", "a: 3", "y: 4"]);
    files[4].1 = r#"{"protocol":{"minReaderVersion":3}}"#;
    assert!(read(&files).unwrap_err().contains("deletion vectors"));
    files[4].1 = r#"{"add":{"path":"../other.csv"}}"#;
    assert!(read(&files).unwrap_err().contains("outside its folder"));
    assert!(
        read(&[("data/0.csv", "a,y\n1,2\n"), ("metadata/v1.metadata.json", "{}")]).unwrap_err().contains("Iceberg")
    );
}

#[test]
fn later_shards_settle_an_empty_column() {
    let files = [("0.csv", "day,kind,y\n,,1\n"), ("1.csv", "day,kind,y\n2024-01-31,oak,2\n")];
    assert_eq!(read(&files).unwrap(), ["day: _ [2024-01-31]", "kind: _ 'oak'", "y: 1 2"]);
}

#[test]
fn sparse_shards_share_their_indices() {
    let files = [("0.libsvm", "1 1:2\n"), ("1.libsvm", "2 0:5 2:3\n")];
    assert_eq!(read(&files).unwrap(), ["x0: 0 5", "x1: 2 0", "x2: 0 3", "y: 1 2"]);
}

#[test]
fn shards_must_agree_on_a_unit() {
    let error = read(&[("0.csv", "a,y\n1.5 kg,1\n2 kg,1\n"), ("1.csv", "a,y\n300 g,2\n400 g,2\n")]).unwrap_err();
    assert!(error.contains("1.csv:2") && error.contains("kg"), "{error}");
}
