//! Seeded random tests. `PROPTEST_CASES=1000000 PROPTEST_RNG_SEED=1` turns them into a fuzzer.

use opticom_io::{ReadOptions, Remedy, Source, TableReader, Want, read_table};
use opticom_table::{Column, Table, Values};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{CLEAN, shown, try_read};

fn config() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(2006) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..config }
}

const FILES: [(&str, &str); 9] = [
    (
        "t.csv",
        "k,a,b\n,kg,m\nx,1 kg,Jan-15\ny,2 kg,2015Q2\nk,a,b\nx,***,21/03/01\nTotal,3 kg,\n\nSource: é, 2020\n(3 rows)",
    ),
    (
        "t.txt",
        "Some prose, é.\n\nData:  a    b  name\n     1.5    2  Old Mill\n     2.5       Ford\n     3.5   MM  Ford\n----\n",
    ),
    ("t.csv", "a,b,c\n1,2\n3,4,x, y\n5,6\n7,8,z\n9,1\n2,3\n4,5,x\n"),
    (
        "t",
        "@relation r\n@attribute d date \"yy/MM/dd'T'HH\"\n@attribute y real\n@data\n19/01/02T03,1,{2} % c\n{1 2},{3}\n",
    ),
    ("t.csv", CLEAN),
    ("t.csv", "Title;;\n\n;\"a\";b\n0;1.234,5;31/01/2024 1:30 PM\n1;(2,5 €);\"1 Feb 24 10:00:00.5+01:00\"\n"),
    ("t.txt", "# a b c\n1 \"x y\" 10:30\n2\tz 11:45\n"),
    (
        "t",
        "@relation r\n@attribute a real\n@attribute 'b c' {x,'y z'}\n@attribute d date\n@data\n1,x,?\n{0 2, 1 'y z'}\n",
    ),
    ("t", "1 1:2 3:4 # c\n-1 qid:1 2:.5\n"),
];
const PIECES: [&str; 30] = [
    "\n", "\r", "\"", "'", ",", ";", " ", "\t", "{", "}", ":", "#", "%", "\\", "\0", "é", "-", ".", "0", "99999", "NA",
    "@data\n", "sep=", "/", "Total", "  ", "Q1", " kg", "\n\n", "\u{feff}",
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

/// One way to save a table.
#[derive(Debug, Clone)]
struct Untidiness {
    delimiter: &'static str,
    title: &'static str,
    has_units_row: bool,
    unit: &'static str,
    mark: &'static str,
    /// The row before which the header comes again.
    repeat: Option<Index>,
    has_total: bool,
    footer: &'static str,
    line_end: &'static str,
}

fn untidiness() -> impl Strategy<Value = Untidiness> {
    let titles = ["", "Beam tests\n", "Beam tests, second series\nLaboratory 4\n\n", "# written by a logger\n"];
    let footers = ["", "(n rows)\n", "\nSource: the annual report, page 4\nEnd of file\n", "* figures are provisional"];
    let around =
        (select(titles.to_vec()), any::<bool>(), any::<Option<Index>>(), any::<bool>(), select(footers.to_vec()));
    let cells = (select(vec!["", " kg", "mm"]), select(vec!["", "NA", "---", "***", "MM", "#N/A"]));
    (select(vec![",", ";", "\t", "|"]), select(vec!["\n", "\r\n"]), around, cells).prop_map(
        |(delimiter, line_end, (title, has_units_row, repeat, has_total, footer), (unit, mark))| Untidiness {
            delimiter,
            title,
            has_units_row,
            unit,
            mark,
            repeat,
            has_total,
            footer,
            line_end,
        },
    )
}

/// A label, two numbers in hundredths of which the first may be missing, and a whole number.
type Beam = (&'static str, Option<u32>, u32, u32);

fn saved(beams: &[Beam], how: &Untidiness) -> String {
    let row = |cells: [&str; 4]| cells.join(how.delimiter) + "\n";
    let decimal = |hundredths: u32| format!("{}.{:02}", hundredths / 100, hundredths % 100);
    let beam = |&(kind, depth, mass, load): &Beam| {
        row([kind, &depth.map_or(how.mark.into(), decimal), &(decimal(mass) + how.unit), &load.to_string()])
    };
    let units = if how.has_units_row { row(["", "m", "kg", "kN"]) } else { String::new() };
    let header = row(["kind", "depth", "mass", "load"]) + &units;
    let mut lines = Vec::from_iter(beams.iter().map(beam));
    how.repeat.iter().for_each(|at| lines.insert(1 + at.index(beams.len() - 1), header.clone()));
    let sum = |part: fn(&Beam) -> u32| beams.iter().map(part).sum();
    let total = ("Total", Some(sum(|beam| beam.1.unwrap_or(0))), sum(|beam| beam.2), sum(|beam| beam.3));
    lines.extend(how.has_total.then(|| beam(&total)));
    [how.title, &header, &lines.concat(), how.footer].concat().replace('\n', how.line_end)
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
    fn an_untidy_table_reads_back(
        beams in vec((select(vec!["oak", "ash", "red pine"]), prop::option::weighted(0.8, 0..9999_u32), 100..99_999_u32, 0..500_u32), 20..80),
        how in untidiness(),
    ) {
        let table = try_read("t.csv", saved(&beams, &how)).map_err(|error| TestCaseError::fail(error.to_string()))?;
        let hundredths = |count: Option<u32>| count.map_or(f64::NAN, |count| f64::from(count) / 100.0);
        let columns = vec![
            Column::categorical("kind", beams.iter().map(|beam| beam.0)),
            Column::numeric("depth", beams.iter().map(|beam| hundredths(beam.1))),
            Column::numeric("mass", beams.iter().map(|beam| hundredths(Some(beam.2)))),
            Column::numeric("load", beams.iter().map(|beam| beam.3.into())),
        ];
        prop_assert_eq!(shown(&table), shown(&Table::new(columns).unwrap()));
    }

    #[test]
    fn a_series_of_dates_reads_back_or_is_refused(
        (start, step, count) in (-9000..15_000_i64, 1..60_i64, 40..150_i64),
        pattern in select(vec!["%d/%m/%y", "%m/%d/%y", "%-d.%-m.%y", "%d-%b-%y", "%y/%m/%d", "%y-%m-%d", "%b %-d, %Y"]),
    ) {
        let times = Vec::from_iter((0..count).map(|row| (start + row * step) * 86_400));
        let row = |&time: &i64| format!("{};1\n", chrono::DateTime::from_timestamp(time, 0).unwrap().format(pattern));
        match try_read("t.csv", format!("day;y\n{}", times.iter().map(row).collect::<String>())) {
            Ok(table) => {
                let read = table.columns()[0].values.numbers().map(|times| Vec::from_iter(times.iter().map(|&time| time as i64)));
                prop_assert_eq!(read, Some(times));
            }
            Err(error) => prop_assert_eq!(error.remedy(), Some(Remedy::DateOrder)),
        }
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
