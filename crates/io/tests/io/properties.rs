//! Seeded random tests. `PROPTEST_CASES=1000000 PROPTEST_RNG_SEED=1` turns them into a fuzzer.

use opticom_io::{ReadOptions, Source, TableReader, Want, read_table};
use opticom_table::Values;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{CLEAN, try_read};

fn config() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(2006) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..config }
}

const FILES: [(&str, &str); 5] = [
    ("t.csv", CLEAN),
    ("t.csv", "Title;;\n\n;\"a\";b\n0;1.234,5;31/01/2024 1:30 PM\n1;(2,5 €);\"1 Feb 24 10:00:00.5+01:00\"\n"),
    ("t.txt", "# a b c\n1 \"x y\" 10:30\n2\tz 11:45\n"),
    (
        "t",
        "@relation r\n@attribute a real\n@attribute 'b c' {x,'y z'}\n@attribute d date\n@data\n1,x,?\n{0 2, 1 'y z'}\n",
    ),
    ("t", "1 1:2 3:4 # c\n-1 qid:1 2:.5\n"),
];
const PIECES: [&str; 24] = [
    "\n", "\r", "\"", "'", ",", ";", " ", "\t", "{", "}", ":", "#", "%", "\\", "\0", "é", "-", ".", "0", "99999", "NA",
    "@data\n", "sep=", "/",
];

/// Each edit removes a few bytes and inserts others.
fn edited(bytes: &[u8], edits: Vec<(Index, usize, Vec<u8>)>) -> Vec<u8> {
    edits.into_iter().fold(bytes.to_vec(), |mut bytes, (at, removed, inserted)| {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + removed), inserted);
        bytes
    })
}

fn written(rows: &[(f64, String)], delimiter: u8, crlf: bool, always_quote: bool) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(delimiter)
        .terminator(if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') })
        .quote_style(if always_quote { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary })
        .from_writer(Vec::new());
    writer.write_record(["number", "text", "last"]).unwrap();
    rows.iter().for_each(|(number, text)| writer.write_record([&format!("{number:e}"), text, "0.5"]).unwrap());
    writer.into_inner().unwrap()
}

fn assert_reads_back(rows: &[(f64, String)], bytes: Vec<u8>) {
    let table = try_read("t.csv", bytes).unwrap();
    let [Values::Numeric(numbers), Values::Categorical(texts)] = [0, 1].map(|column| &table.columns()[column].values)
    else {
        panic!("wrong types: {table:?}");
    };
    assert_eq!(table.rows(), rows.len());
    let mut line = 2;
    for (row, (number, text)) in rows.iter().enumerate() {
        assert_eq!((numbers[row], texts.get(row), table.lines.line(row)), (*number, Some(text.as_str()), line));
        line += 1 + text.matches('\n').count() as u64;
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_the_csv_crate_writes_reads_back(
        rows in vec((prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL, "x[a-c0-9,;|\t\n \"'#é]{0,8}x"), 1..20),
        delimiter in select(&b",;\t|"[..]),
        crlf: bool,
        always_quote: bool,
    ) {
        assert_reads_back(&rows, written(&rows, delimiter, crlf, always_quote));
    }

    #[test]
    fn damaged_text_is_read_or_refused_by_name(
        (name, text) in select(&FILES[..]),
        edits in vec((any::<Index>(), prop_oneof![0..3_usize, 0..40_usize], prop_oneof![
            4 => select(&PIECES[..]).prop_map(|piece| piece.as_bytes().to_vec()),
            1 => vec(any::<u8>(), 0..3),
        ]), 1..8),
    ) {
        let bytes = edited(text.as_bytes(), edits);
        let lines = bytes.iter().filter(|byte| b"\r\n".contains(byte)).count() as u64 + 1;
        match try_read(name, &bytes) {
            Ok(table) => {
                prop_assert!((0..table.rows()).all(|row| table.lines.line(row) <= lines));
                let mut numbers = table.columns().iter().filter_map(|column| column.values.numbers());
                prop_assert!(numbers.all(|numbers| !numbers.iter().any(|number| number.is_infinite())));
            }
            Err(error) => prop_assert!(error.file == name && error.line.is_none_or(|line| line <= lines), "{error}"),
        }
    }

}

#[test]
fn blocks_are_cut_between_rows_whatever_the_threads() {
    let rows: Vec<_> =
        (0..60_000).map(|row| (f64::from(row), format!("a\n{}\",\n\"b", "c".repeat(row as usize % 50)))).collect();
    let bytes = written(&rows, b',', true, false);
    let source = Source::bytes("t.csv", &bytes);
    let mut reader = TableReader::open(&source, &ReadOptions::default()).unwrap();
    reader.want(0, Want::Any);
    let mut batches = 0;
    reader.batches().unwrap().into_table(|_| batches += 1).unwrap();
    assert!(batches > 2);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| read_table(&source, &ReadOptions::default()).unwrap())
    };
    assert_eq!(on(1), on(3));
    assert_reads_back(&rows, bytes);
}
