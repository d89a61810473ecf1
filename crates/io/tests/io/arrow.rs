//! Record batches, Arrow IPC and Parquet.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use opticom_io::{ReadOptions, Source, TableReader, Want};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::{CLEAN_SHOWN, assert_refused, read, shown};

fn batch(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

fn clean() -> RecordBatch {
    batch(vec![
        ("day", Arc::new(Date32Array::from(vec![19_753, 19_754, 19_797]))),
        ("city", Arc::new(StringArray::from(vec![Some("New York"), Some("Köln"), None]))),
        ("size", Arc::new(Float32Array::from(vec![Some(1234.5), None, Some(-0.5)]))),
        ("price", Arc::new(Decimal128Array::from(vec![1000, 2025, 3000]).with_precision_and_scale(9, 2).unwrap())),
        ("__index_level_0__", Arc::new(Int64Array::from(vec![7, 8, 9]))),
    ])
}

fn parquet(batch: &RecordBatch, compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn files_give_the_clean_table() {
    let batch = clean();
    let codecs = [
        Compression::SNAPPY,
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
        Compression::LZ4_RAW,
    ];
    codecs.into_iter().for_each(|codec| assert_eq!(read("standard input", parquet(&batch, codec)), CLEAN_SHOWN));
    assert_refused(
        "t.parquet",
        &parquet(&batch, Compression::SNAPPY)[..200],
        "t.parquet: cannot read the file as Parquet",
    );

    let mut file = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    for part in [batch.slice(0, 1), batch.slice(1, 2)] {
        file.write(&part).unwrap();
        stream.write(&part).unwrap();
    }
    assert_eq!(read("t.arrow", file.into_inner().unwrap()), CLEAN_SHOWN);
    assert_eq!(read("standard input", stream.into_inner().unwrap()), CLEAN_SHOWN);
}

#[test]
fn each_type_has_its_meaning() {
    let batch = batch(vec![
        ("flag", Arc::new(BooleanArray::from(vec![Some(true), None]))),
        ("stamp", Arc::new(TimestampMillisecondArray::from(vec![1_706_659_200_500, -1000]).with_timezone("+02:00"))),
        ("span", Arc::new(DurationMicrosecondArray::from(vec![1_500_000, 0]))),
        ("kind", Arc::new([Some("1.5"), None].into_iter().collect::<DictionaryArray<Int8Type>>())),
        ("zip", Arc::new(StringViewArray::from(vec!["02134", "10115"]))),
        ("date", Arc::new(LargeStringArray::from(vec!["2024-01-31", "NA"]))),
        ("amount", Arc::new(StringArray::from(vec!["1.5", "?"]))),
        ("key", Arc::new(UInt64Array::from(vec![u64::MAX, 1]))),
    ]);
    let mut reader =
        TableReader::from_arrow("frame", RecordBatchIterator::new([Ok(batch.clone())], batch.schema())).unwrap();
    (0..7).for_each(|column| reader.want(column, Want::Any));
    reader.want(7, Want::Labels);
    let expected = [
        "flag: 1 _",
        "stamp: [2024-01-31 00:00:00.500] [1969-12-31 23:59:59]",
        "span: 1.5 0",
        "kind: '1.5' _",
        "zip: '02134' '10115'",
        "date: [2024-01-31] _",
        "amount: 1.5 _",
        "key: '18446744073709551615' '1'",
    ];
    assert_eq!(shown(&reader.batches().unwrap().into_table(|_| ()).unwrap()), expected);
}

#[test]
fn only_wanted_columns_can_fail() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), None]);
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("list", Arc::new(lists)),
        ("wild", Arc::new(Float64Array::from(vec![1.0, f64::INFINITY]))),
        ("fine", Arc::new(Int16Array::from(vec![3, 4]))),
    ];
    let source = Source::bytes("t.parquet", parquet(&batch(columns), Compression::UNCOMPRESSED));
    let only = |column| {
        let mut reader = TableReader::open(&source, &ReadOptions::default()).unwrap();
        reader.want(column, Want::Any);
        reader.batches().unwrap().into_table(|_| ()).map(|table| shown(&table)).map_err(|error| error.to_string())
    };
    assert!(only(0).unwrap_err().starts_with("t.parquet:1: column 1 (\"list\"): values of type List"));
    assert_eq!(only(1).unwrap_err(), "t.parquet:2: column 2 (\"wild\"): \"inf\" is infinite");
    assert_eq!(only(2).unwrap(), ["fine: 3 4"]);
}

#[test]
fn given_marks_match_stored_numbers_by_value() {
    let columns: [(&str, ArrayRef); 3] = [
        ("whole", Arc::new(Int32Array::from(vec![-999, 1]))),
        ("single", Arc::new(Float32Array::from(vec![2.0, -99.9]))),
        ("double", Arc::new(Float64Array::from(vec![-999.0, -99.9]))),
    ];
    let file = parquet(&RecordBatch::try_from_iter(columns).unwrap(), Compression::SNAPPY);
    let options = crate::missing::marks(&["-999", "-99.9"]);
    assert_eq!(crate::read_with("t.parquet", file, &options), ["whole: _ 1", "single: 2 _", "double: _ _"]);
}
