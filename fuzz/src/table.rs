//! Reading a table and settling the types of its columns. The first byte chooses the options.

use std::io::Cursor;

use ordinalis::{Result, Table};
use ordinalis_io::{ColumnType, DateOrder, DecimalMark, ReadOptions, TableReader};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{Random, Target, splice_word};

const WORDS: &[&str] = &[
    "", ",", ";", "\t", "\n", "\r", "\"", " ", ".", "-", "+", "%", "$", "'=", "0", "000", "e308",
    "NA", "inf", "true", "kg", "Total", "31/01/24", "T12:00Z", "e\u{301}", "\u{feff}", "\u{2212}",
    "{", "}", "[", "]", ":", "null",
];

/// The table reader.
pub struct TableTarget;

impl Target for TableTarget {
    fn seeds() -> Vec<Vec<u8>> {
        let files: [(u8, &[u8]); 11] = [
            (0, b"Title\n\nid,x,kind\n007,1.5,\"a, b\"\n8,NA,c\n"),
            (1, b"x,sold,doors\n\"1,234.5\",true,2\n-3e2,FALSE,more\n12%,,many\n"),
            (
                2,
                b"x;day;size\r\n1.234,5;31.01.2024;64 GB\r\n2,5;2024-02-01 12:00;1,5\r\n?;;big\r\n",
            ),
            (3, b"day\tx\n1/31/2024 6:00 PM\t$1\nFeb 1, 2024\t03\n"),
            (4, b"{\"a\":{\"b\":1},\"v\":[1,null]}\n{\"kind\":\"x\",\"v\":[2,3.5]}\n"),
            (5, include_bytes!("../../crates/ordinalis-io/tests/fixtures/items.parquet")),
            (5, include_bytes!("../../crates/ordinalis-io/tests/fixtures/types.parquet")),
            (64, include_bytes!("../../crates/ordinalis-io/tests/fixtures/labelled.sav")),
            (64, include_bytes!("../../crates/ordinalis-io/tests/fixtures/labelled.zsav")),
            (64, include_bytes!("../../crates/ordinalis-io/tests/fixtures/labelled-114.dta")),
            (64, include_bytes!("../../crates/ordinalis-io/tests/fixtures/labelled-117.dta")),
        ];
        files.iter().map(|(choice, file)| [&[*choice], *file].concat()).collect()
    }

    fn edit(input: &mut Vec<u8>, random: &mut Random) {
        // A binary file does not survive a shift of its bytes.
        if input.iter().skip(1).any(|&byte| byte == 0) {
            let at = random.random_range(0..input.len());
            input[at] = *[0, 1, 2, 0x7f, 0x80, 0xff, random.random()].choose(random).unwrap();
        } else {
            splice_word(input, WORDS, random);
        }
    }

    fn check(input: &[u8]) -> bool {
        let Some((&choice, file)) = input.split_first() else { return false };
        let open = || TableReader::new("file", Cursor::new(file.to_vec()), &options(choice));
        let Ok(table) = open().and_then(read_without_ids) else { return false };
        // `predict` is told each column's type and reads in batches. It must see what `fit` saw.
        for (index, column) in table.columns().iter().enumerate().take(4) {
            let read_as = |column_type, rows| in_batches(open()?, column.name(), column_type, rows);
            // Read as numbers, a labelled column would give its codes.
            let is_labelled = open().is_ok_and(|file| file.scale_of(column.name()).is_some());
            if is_labelled {
                continue;
            }
            let again = (read_as(ColumnType::Number, 2))
                .or_else(|_| read_as(ColumnType::Number, usize::MAX))
                .or_else(|_| read_as(ColumnType::Category, 2));
            let again = again.expect("the file was accepted before");
            assert_eq!(again, cells(&table, index), "column {:?}", column.name());
        }
        true
    }
}

/// Sniffing is slow and a library's work, so most choices leave nothing to it.
fn options(choice: u8) -> ReadOptions {
    let choice = usize::from(choice);
    let mut options = ReadOptions::default();
    if choice % 64 > 0 {
        options.delimiter = Some(b"|,;\t"[choice % 4]);
        options.encoding = Some("utf-8".to_owned());
    }
    options.decimal = [None, Some(DecimalMark::Point), Some(DecimalMark::Comma)][choice / 8 % 3];
    options.dates = [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)][choice / 24 % 3];
    options
}

fn read_without_ids(mut reader: TableReader) -> Result<Table<'static>> {
    if reader.has_undeclared("id") {
        reader.read_as("id", ColumnType::Skip)?;
    }
    reader.read_all()
}

fn in_batches(
    mut reader: TableReader,
    column: &str,
    column_type: ColumnType,
    rows: usize,
) -> Result<Vec<String>> {
    reader.read_rest_as(ColumnType::Skip);
    reader.read_as(column, column_type)?;
    let mut all = Vec::new();
    while let Some(batch) = reader.next_batch(rows)? {
        let index = batch.columns().iter().position(|found| found.name() == column);
        all.extend(cells(&batch, index.expect("the column was declared")));
    }
    Ok(all)
}

/// A column's cells, with numbers in one spelling, since a model matches categories so.
fn cells(table: &Table, column: usize) -> Vec<String> {
    let cell = |row| {
        let label = table.columns()[column].label(row).unwrap_or_default();
        label.parse::<f64>().map_or_else(|_| label.to_string(), |number| (number + 0.0).to_string())
    };
    (0..table.rows()).map(cell).collect()
}
