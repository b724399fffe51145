//! Reading bytes, and looking at what came of them.

use std::io::{Cursor, Write};
use std::path::Path;

use ordinalis::{Caller, Result, Table};
use ordinalis_io::{ColumnType, ReadOptions, TableReader};

/// The table that most tests save in other ways.
pub(crate) const CLEAN: &str = "\
id,size,kind,sold,day,grade
007,1.5,café crème,true,2024-01-31,1
8,,\"tea, iced\",false,2024-02-01,2.5
x9,-1234.25,,,,
10,3,café crème,true,1999-12-31,3
";

/// What [`CLEAN`] holds. The days are those that a spreadsheet shows for these dates.
const EXPECTED: [&str; 5] = [
    "id|size|kind|sold|day|grade",
    "007|1.5|café crème|1|45322|1",
    "8||tea, iced|0|45323|2.5",
    "x9|-1234.25||||",
    "10|3|café crème|1|36525|3",
];

#[derive(Debug)]
pub(crate) struct Read {
    /// The header and each row, with `|` between cells.
    pub(crate) rows: Vec<String>,
    pub(crate) notices: String,
}

pub(crate) fn options(set: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    set(&mut options);
    options
}

/// A reader that knows `id` and `grade`, as the command line's does.
pub(crate) fn open(file: impl AsRef<[u8]>, options: &ReadOptions) -> Result<TableReader> {
    let mut reader = TableReader::new("file", Cursor::new(file.as_ref().to_vec()), options)?;
    for (name, column_type) in [("id", ColumnType::Text), ("grade", ColumnType::Grade(None))] {
        if reader.has_undeclared(name) {
            reader.read_as(name, column_type)?;
        }
    }
    Ok(reader)
}

pub(crate) fn rows(table: &Table) -> Vec<String> {
    let columns = || table.columns().iter();
    let header: Vec<_> = columns().map(|column| column.name()).collect();
    let row = |row| {
        columns().map(|column| column.label(row).unwrap_or_default()).collect::<Vec<_>>().join("|")
    };
    std::iter::once(header.join("|")).chain((0..table.rows()).map(row)).collect()
}

pub(crate) fn read_with(file: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Read> {
    let mut reader = open(file, options)?;
    let rows = rows(&reader.read_all()?);
    let notices = reader.take_notices().iter().map(|notice| format!("{notice}\n")).collect();
    Ok(Read { rows, notices })
}

#[track_caller]
pub(crate) fn read(file: impl AsRef<[u8]>) -> Read {
    read_with(file, &ReadOptions::default()).unwrap()
}

/// Asserts that a file holds the table [`CLEAN`], and gives its notices.
#[track_caller]
pub(crate) fn assert_clean(file: impl AsRef<[u8]>) -> String {
    let Read { rows, notices } = read(file);
    assert_eq!(rows, EXPECTED);
    notices
}

#[track_caller]
pub(crate) fn assert_refused(file: impl AsRef<[u8]>, parts: &[&str]) {
    assert_error(read_with(file, &ReadOptions::default()), parts);
}

/// Asserts that the message and the command line's hint have each of `parts`.
#[track_caller]
pub(crate) fn assert_error<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("no error with {parts:?}") };
    let text =
        format!("{}\n{}", error.message(), error.hint(Caller::CommandLine).unwrap_or_default());
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}

/// A file that `fixtures/generate.py` wrote.
pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

pub(crate) fn gzip(file: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(file.as_ref()).unwrap();
    encoder.finish().unwrap()
}
