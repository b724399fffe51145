//! Any table comes back as it was saved, and no damage to a file causes a panic.

use ordinalis_io::{ColumnType, Field, Format, ReadOptions, TableWriter, Values};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::common::{fixture, open, read, read_with, rows};

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

/// Ids with all that needs quoting or escaping, and with nothing that would be trimmed.
fn id() -> impl Strategy<Value = String> {
    let marks = select(&["a", "7", ",", ";", "\t", "\n", "\"", " ", "é", "=", "-", "#"][..]);
    (select(&["", "=", "@", "0", "\""][..]), vec(marks, 0..6))
        .prop_map(|(start, marks)| format!("{start}i{}d", marks.concat()))
}

fn items() -> impl Strategy<Value = Vec<(String, f64)>> {
    let number = prop_oneof![-1e6..1e6, (-9..9).prop_map(f64::from), prop::num::f64::NORMAL];
    vec((id(), number), 1..12)
}

fn expected(items: &[(String, f64)]) -> Vec<String> {
    ["id|x".to_owned()].into_iter().chain(items.iter().map(|(id, x)| format!("{id}|{x}"))).collect()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn any_dialect_is_read_as_it_was_saved(
        items in items(),
        (delimiter, mark) in select(&[(b',', "."), (b';', ","), (b';', "."), (b'\t', ","), (b'\t', ".")][..]),
        quoting in select(&[csv::QuoteStyle::Necessary, csv::QuoteStyle::Always][..]),
        end in select(&["\n", "\r\n", "\r"][..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).quote_style(quoting).from_writer(Vec::new());
        writer.write_record(["id", "x"]).unwrap();
        for (id, x) in &items {
            writer.write_record([id, &format!("{x:?}").replace('.', mark)]).unwrap();
        }
        let file = String::from_utf8(writer.into_inner().unwrap()).unwrap().replace('\n', end);
        prop_assert_eq!(read(file).rows, expected(&items));
    }

    #[test]
    fn results_are_read_back_as_they_were_written(
        items in items(),
        format in select(&[Format::Csv, Format::Tsv, Format::JsonLines, Format::Parquet][..]),
    ) {
        let mut writer = TableWriter::new(Vec::new(), format);
        for batch in items.chunks(5) {
            let (ids, numbers) = batch.iter().map(|(id, x)| (id.into(), x)).unzip();
            writer.write(&[Field::new("id", Values::Text(ids)), Field::new("x", Values::Numbers(numbers))]).unwrap();
        }
        prop_assert_eq!(read(writer.finish().unwrap()).rows, expected(&items));
    }
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn a_damaged_binary_file_is_read_or_refused(
        name in select(&["items.parquet", "items-snappy.parquet", "items-zstd.parquet", "types.parquet", "items.xlsx"][..]),
        edits in vec((any::<Index>(), any::<u8>()), 1..4),
    ) {
        let mut file = fixture(name);
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut file) = *byte);
        if let Err(error) = read_with(file, &ReadOptions::default()) {
            prop_assert!(error.message().starts_with("file"), "{error}");
        }
    }
}

/// Long enough for blocks to end at every kind of place: in a quote, in a number, between `\r` and `\n`.
#[test]
fn batches_of_a_long_file_join_up() {
    let item = |row: usize| (format!("a \"{row}\"\n{}b", ",".repeat(row % 97)), row as f64 / 4.0);
    let items: Vec<_> = (0..150_000).map(item).collect();
    let row = |(id, x): &(String, f64)| format!("\"{}\",{x}\n", id.replace('"', "\"\""));
    let file = format!("id,x\n{}", items.iter().map(row).collect::<String>()).replace('\n', "\r\n");
    let mut reader = open(format!("{file}last,word\n"), &ReadOptions::default()).unwrap();
    reader.read_as("x", ColumnType::Number).unwrap();
    for batch in items.chunks(50_000) {
        assert!(rows(&reader.next_batch(50_000).unwrap().unwrap()) == expected(batch));
    }
    crate::common::assert_error(reader.next_batch(1), &["line 300002"]);
}
