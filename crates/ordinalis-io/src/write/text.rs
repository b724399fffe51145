//! Results as CSV, TSV or JSON Lines, formatted on all threads.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use super::{Field, Format, Values};
use crate::escape::{inert_cell, printable_json};

const ROWS_A_TASK: usize = 2048;

pub(super) fn write(
    output: &mut impl Write,
    format: Format,
    fields: &[Field],
    first: bool,
) -> io::Result<()> {
    let is_json = format == Format::JsonLines;
    let delimiter = if format == Format::Tsv { b'\t' } else { b',' };
    let columns: Vec<_> = fields.iter().map(|field| field.values.labelled(is_json)).collect();
    let keys: Vec<String> = fields.iter().map(|field| json_string(&field.name)).collect();
    if first && !is_json {
        let mut header = csv_writer(&mut *output, delimiter);
        header.write_record(fields.iter().map(|field| inert_cell(&field.name).into_owned()))?;
        header.flush()?;
    }
    let rows = columns.first().map_or(0, |values| values.len());
    let tasks = (0..rows)
        .into_par_iter()
        .step_by(ROWS_A_TASK)
        .map(|start| start..rows.min(start + ROWS_A_TASK));
    let parts: Vec<_> = tasks
        .map(|rows| {
            if is_json {
                json_rows(&keys, &columns, rows)
            } else {
                csv_rows(delimiter, &columns, rows)
            }
        })
        .collect();
    parts.into_iter().try_for_each(|part| output.write_all(&part?))
}

fn csv_writer<W: Write>(output: W, delimiter: u8) -> csv::Writer<W> {
    csv::WriterBuilder::new().delimiter(delimiter).from_writer(output)
}

fn csv_rows(delimiter: u8, columns: &[Cow<Values>], rows: Range<usize>) -> io::Result<Vec<u8>> {
    let mut writer = csv_writer(Vec::new(), delimiter);
    let (mut record, mut digits) = (csv::ByteRecord::new(), zmij::Buffer::new());
    for row in rows {
        record.clear();
        for values in columns {
            match &**values {
                Values::Text(text) => record.push_field(inert_cell(&text[row]).as_bytes()),
                Values::Numbers(numbers) if numbers[row].is_nan() => record.push_field(b""),
                Values::Numbers(numbers) => {
                    record.push_field(digits.format(numbers[row]).as_bytes())
                }
                Values::Integers(integers) => {
                    record.push_field(integers[row].to_string().as_bytes())
                }
                Values::Grades(..) => unreachable!("grades were replaced by their labels"),
            }
        }
        writer.write_byte_record(&record)?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn json_rows(keys: &[String], columns: &[Cow<Values>], rows: Range<usize>) -> io::Result<Vec<u8>> {
    let mut output = Vec::new();
    for row in rows {
        for (index, (key, values)) in keys.iter().zip(columns).enumerate() {
            write!(output, "{}{key}:", if index == 0 { '{' } else { ',' })?;
            match &**values {
                Values::Text(text) => output.extend(json_string(&text[row]).as_bytes()),
                Values::Numbers(numbers) => serde_json::to_writer(&mut output, &numbers[row])?,
                Values::Integers(integers) => serde_json::to_writer(&mut output, &integers[row])?,
                Values::Grades(..) => unreachable!("grades were replaced by their labels"),
            }
        }
        output.extend(b"}\n");
    }
    Ok(output)
}

fn json_string(text: &str) -> String {
    printable_json(&serde_json::Value::from(text).to_string()).into_owned()
}
