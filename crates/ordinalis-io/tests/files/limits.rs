//! Input past a limit is refused before it takes the memory. Endless streams show that.

use std::io::{self, Cursor, Read, Write};

use ordinalis_io::{ReadOptions, TableReader};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::common::{assert_error, assert_refused, fixture, read};

fn endless(start: &'static str, byte: u8) -> ordinalis::Result<()> {
    let file = start.as_bytes().chain(io::repeat(byte));
    TableReader::new("file", file, &ReadOptions::default())?.read_all().map(drop)
}

/// The workbook `items.xlsx`, with these rows of XML and this first shared string.
pub(crate) fn workbook(rows: &str, shared: &str) -> Vec<u8> {
    let mut original = ZipArchive::new(Cursor::new(fixture("items.xlsx"))).unwrap();
    let mut edited = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    for index in 0..original.len() {
        let part = original.by_index(index).unwrap();
        let name = str::from_utf8(part.name_raw()).unwrap().to_owned();
        let content = match name.as_str() {
            "xl/worksheets/sheet1.xml" => {
                format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
            }
            "xl/sharedStrings.xml" => format!("<sst><si><t>{shared}</t></si></sst>"),
            _ => io::read_to_string(part).unwrap(),
        };
        edited.start_file(name, options).unwrap();
        edited.write_all(content.as_bytes()).unwrap();
    }
    edited.finish().unwrap().into_inner()
}

#[test]
fn an_endless_row_or_cell() {
    assert_error(endless("id,x\na,1\nb,", b'7'), &["line 3", "limit of 16 MiB"]);
    assert_error(endless("id,x\na,1\nb,\"", b'\n'), &["line 3", "not closed"]);
    assert_error(endless("{\"x\": \"", b'a'), &["line 1", "limit of 16 MiB"]);
}

#[test]
fn too_many_columns() {
    let wide = |columns: usize| {
        let names: Vec<_> = (0..columns).map(|index| format!("x{index}")).collect();
        format!("{}\n{}\n", names.join(","), vec!["1"; columns].join(","))
    };
    assert_eq!(read(wide(100_000)).rows[1].len(), 199_999);
    assert_refused(wide(100_001), &["limit of 100000"]);
    assert_refused(format!("{{\"v\": {:?}}}", vec![1; 100_001]), &["limit of 100000"]);
}

#[test]
fn the_delimiter_of_a_wide_file_is_found() {
    for (delimiter, cell) in [(",", "1.250000"), (";", "1,250000"), ("\t", "1.250000")] {
        let names: Vec<_> = (0..40_000).map(|index| format!("x{index}")).collect();
        let row = vec![cell; names.len()].join(delimiter) + "\n";
        let rows = read(format!("{}\n{}", names.join(delimiter), row.repeat(4))).rows;
        assert!(rows[4] == vec!["1.25"; names.len()].join("|"), "{delimiter:?}");
    }
}

#[cfg(feature = "spss")]
#[test]
fn a_compressed_spss_file_that_overstates_a_block() {
    let whole = fixture("labelled.zsav");
    assert!(read(&whole).rows.len() > 1);
    for from_end in [8, 4] {
        let mut file = whole.clone();
        file[whole.len() - from_end..][..4].copy_from_slice(&i32::MAX.to_le_bytes());
        assert_refused(file, &["list of its blocks"]);
    }
}

#[test]
fn json_that_would_grow_as_a_table() {
    let sparse: String = (0..20_000).map(|key| format!("{{\"k{key}\": 1}}\n")).collect();
    assert_refused(sparse, &["leave out nearly all"]);
    assert_refused(format!("{{\"{}\": {{\"x\": 1}}}}", "k".repeat(300)), &["limit of 256 bytes"]);
    assert_refused("{\"k\":".repeat(100_000), &["line 1", "recursion limit"]);
}

#[test]
fn a_workbook_that_would_grow_as_a_table() {
    let shared = "<row><c t=\"s\"><v>0</v></c></row>";
    assert_eq!(read(workbook(&shared.repeat(2), "x")).rows, ["x", "x"]);
    assert_refused(workbook(shared, &"x".repeat(65 << 20)), &["200 times its size"]);
    assert_refused(workbook(&shared.repeat(100), &"x".repeat(1 << 20)), &["200 times its size"]);
    let far = |row| format!("<row r=\"{row}\"><c r=\"XFD{row}\" t=\"s\"><v>0</v></c></row>");
    assert_refused(
        workbook(&(1..7000).map(far).collect::<String>(), "x"),
        &["more cells than the limit"],
    );
}
