//! Files past the limits are refused before they cost much.

use opticom_io::limits::{COLUMNS, LINE_BYTES};

use crate::{assert_refused, try_read};

#[test]
fn columns_are_limited() {
    let row = |columns| vec!["1"; columns].join(",") + "\n";
    assert_eq!(try_read("t.csv", row(COLUMNS).repeat(2)).unwrap().columns().len(), COLUMNS);
    assert_refused("t.csv", row(COLUMNS + 1), "t.csv:1: the table has more than 100000 columns");
    assert_refused("t.libsvm", "1 1:1\n1 4000000000:1\n", "t.libsvm:2: the table has more than 2097152 columns");
}

#[test]
fn rows_are_limited_in_length() {
    let rows = "1,x\n".repeat(50);
    assert_refused(
        "t.csv",
        format!("a,b\n{rows}2,{}\n", "x".repeat(LINE_BYTES)),
        "t.csv:52: the row is longer than 16 MiB",
    );
}

#[test]
fn sparse_files_are_limited_in_what_they_unfold_to() {
    let header = String::from_iter((0..10_000).map(|column| format!("@attribute a{column} numeric\n")));
    let arff = format!("@relation r\n{header}@data\n{}", "{7 1}\n".repeat(200_000));
    assert_refused("t.arff", arff, "t.arff: the file has more than 500 million cells");
}

#[test]
fn a_wide_libsvm_file_does_not_unfold() {
    let table = try_read("t.libsvm", "1 7:2 1000:1\n2 1000:3\n".repeat(300_000)).unwrap();
    let entries = |column: usize| Vec::from_iter(table.columns()[column].values.sparse().unwrap().entries());
    assert!(entries(6).into_iter().eq((0..600_000).step_by(2).map(|row| (row, 2.0))));
    assert!(entries(999).into_iter().eq((0..600_000).zip([1.0, 3.0].into_iter().cycle())));
    assert_eq!((entries(0), table.columns()[1000].values.numbers().unwrap().sum()), (Vec::new(), 900_000.0));
}

#[cfg(feature = "zstd")]
#[test]
fn compressed_files_are_limited_in_what_they_unpack_to() {
    let frame = zstd::encode_all(format!("1,{}\n", " ".repeat(1 << 19)).as_bytes(), 1).unwrap();
    let bomb = [zstd::encode_all(&b"a,b\n"[..], 1).unwrap(), frame.repeat(10_000)].concat();
    assert_refused("t.csv.zst", bomb, "t.csv.zst: the file has more than 4000 million bytes of unpacked text");
    let honest = [zstd::encode_all(&b"a,b\n"[..], 1).unwrap(), frame.repeat(150)].concat();
    assert_eq!(try_read("t.csv.zst", honest).unwrap().rows(), 150);
}
