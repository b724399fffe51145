//! SPSS system files, plain or compressed.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use ambers::{MissingSpec, Scanner, SpssMetadata, Value, scan_sav_from_reader};
use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, DurationMicrosecondType, Float64Type, TimestampMicrosecondType,
};
use ordinalis::{Notice, Result, quoted};

use super::{Cases, Cell, Variable, rewound, rows_at_once};
use crate::read::guard::guarded;
use crate::read::source::Opened;

const MICROSECONDS_A_DAY: f64 = 86_400e6;

struct Spss {
    scanner: Scanner<BufReader<File>>,
}

pub(in crate::read) fn open(file: File) -> Result<Opened> {
    check_blocks(rewound(&file)?).map_err(Spss::damaged)?;
    let start = |rows| {
        Ok(Spss { scanner: scan_sav_from_reader(rewound(&file)?, rows).map_err(Spss::damaged)? })
    };
    let metadata = guarded(Spss::damaged, || start(1))?.scanner.metadata().clone();
    let variables: Vec<_> =
        metadata.variable_names.iter().map(|name| variable(name, &metadata)).collect();
    let mut notices: Vec<_> = metadata.warnings.iter().map(Notice::warning).collect();
    notices.extend(metadata.weight_variable.iter().map(|name| {
        Notice::note(format!(
            "SPSS weights it by {}, which counts here only if it is named as the weight",
            quoted(name)
        ))
    }));
    let rows = rows_at_once(variables.len());
    super::open(variables, notices, || start(rows))
}

/// Refuses a `.zsav` file with a block that claims to hold more than it can, since the reader
/// reserves that much. The blocks are listed at the file's end, after a record that counts them.
fn check_blocks(mut file: BufReader<File>) -> io::Result<()> {
    const RECORD: u64 = 24;
    /// The most that zlib can compress.
    const RATIO: u64 = 1032;

    let mut head = [0; 68];
    file.read_exact(&mut head)?;
    if !head.starts_with(b"$FL3") {
        return Ok(());
    }
    // The header ends with a small number, which shows the order of bytes.
    let number = if head[67] == 0 { u32::from_le_bytes } else { u32::from_be_bytes };
    let length = file.seek(SeekFrom::End(0))?;
    for blocks in 0..length / RECORD {
        let mut sizes = [[0; 4]; 2];
        file.seek(SeekFrom::Start(length - blocks * RECORD - 8))?;
        file.read_exact(sizes.as_flattened_mut())?;
        match sizes.map(|bytes| u64::from(number(bytes))) {
            [_, count] if count == blocks => return Ok(()),
            [whole, packed] if whole <= RATIO * packed && packed < length => {}
            _ => break,
        }
    }
    Err(io::Error::other("the list of its blocks is damaged"))
}

fn variable(name: &str, metadata: &SpssMetadata) -> Variable {
    let labels =
        metadata.value_labels(name).into_iter().flatten().filter_map(
            |(value, label)| match value {
                Value::Numeric(code) => Some((*code, label.clone())),
                Value::String(_) => None,
            },
        );
    let missing =
        metadata.variable_missing_values.get(name).into_iter().flatten().filter_map(|spec| {
            match *spec {
                MissingSpec::Value(code) => Some([code; 2]),
                MissingSpec::Range { lo, hi } => Some([lo, hi]),
                MissingSpec::StringValue(_) => None,
            }
        });
    Variable { name: name.to_owned(), labels: labels.collect(), missing: missing.collect() }
}

impl Cases for Spss {
    const FORMAT: &str = "an SPSS file";

    fn read(&mut self, mut visit: impl FnMut(usize, Cell)) -> Result<usize> {
        let Some(batch) = self.scanner.next_batch().map_err(Self::damaged)? else {
            let (found, declared) =
                (self.scanner.rows_read() as i64, self.scanner.metadata().number_rows);
            return match declared.filter(|&declared| declared > found) {
                Some(declared) => {
                    Err(Self::damaged(format!("it ends after {found} of its {declared} rows")))
                }
                None => Ok(0),
            };
        };
        let metadata = self.scanner.metadata();
        for (column, (array, name)) in
            batch.columns().iter().zip(&metadata.variable_names).enumerate()
        {
            for row in 0..array.len() {
                let cell = match cell(array, row) {
                    Some(Cell::Text(text)) => text_cell(text, name, metadata),
                    cell => cell.ok_or_else(|| {
                        Self::damaged(format!("{} has a value of no known type", quoted(name)))
                    })?,
                };
                visit(column, cell);
            }
        }
        Ok(batch.num_rows())
    }
}

fn cell(array: &dyn Array, row: usize) -> Option<Cell<'_>> {
    if array.is_null(row) {
        Some(Cell::Missing)
    } else if let Some(numbers) = array.as_primitive_opt::<Float64Type>() {
        Some(Cell::Number(numbers.value(row)))
    } else if let Some(dates) = array.as_primitive_opt::<Date32Type>() {
        dates.value_as_datetime(row).map(Cell::Date)
    } else if let Some(times) = array.as_primitive_opt::<TimestampMicrosecondType>() {
        times.value_as_datetime(row).map(Cell::Date)
    } else if let Some(durations) = array.as_primitive_opt::<DurationMicrosecondType>() {
        Some(Cell::Number(durations.value(row) as f64 / MICROSECONDS_A_DAY))
    } else {
        array.as_string_view_opt().map(|texts| Cell::Text(texts.value(row)))
    }
}

/// Short texts may be codes too.
fn text_cell<'a>(text: &'a str, name: &str, metadata: &'a SpssMetadata) -> Cell<'a> {
    let mut missing = metadata.variable_missing_values.get(name).into_iter().flatten();
    if missing.any(|spec| matches!(spec, MissingSpec::StringValue(code) if code == text)) {
        return Cell::Missing;
    }
    let label =
        metadata.value_labels(name).and_then(|labels| labels.get(&Value::String(text.to_owned())));
    Cell::Text(label.map_or(text, String::as_str))
}
