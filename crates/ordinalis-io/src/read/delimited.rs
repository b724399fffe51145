//! CSV, TSV and their relatives.

use std::ops::ControlFlow;

use csv::{ReaderBuilder, StringRecord, Terminator};
use ordinalis::{Error, Result, counted};

use super::blocks::{Block, Blocks};
use super::format::Stream;
use super::header::{
    Header, SAMPLE_ROWS, SampleRow, cell_without_column, ensure_not_totals, is_blank,
};
use super::source::{Opened, Plan, Rows, Source};
use crate::limits::ensure_columns;
use crate::typing::Numerals;

struct Delimited {
    blocks: Blocks,
    layout: Layout,
    /// What is wrong with the latest row, should it turn out to be the last.
    as_last_row: Result<()>,
}

struct Layout {
    delimiter: u8,
    header_line: u64,
    /// The cells in every row. It is more than the named columns if rows end in a delimiter.
    width: usize,
}

pub(super) fn open(text: Stream, delimiter: u8) -> Result<Opened> {
    let blocks = Blocks::new(text, Some(delimiter))?;
    let mut sample = Vec::new();
    if let Some(first) = blocks.ahead().first() {
        for_each_row(first, delimiter, |line, record| {
            ensure_columns(record.len())?;
            if !record.iter().all(is_blank) {
                sample.push(sample_row(line, record));
            }
            Ok(if sample.len() < SAMPLE_ROWS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
    }
    let Header { line, headings, notices, body } = Header::find(&sample)?;
    let mut widths: Vec<usize> = body.iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    let usual_width = widths.get(widths.len().saturating_sub(1) / 2).copied().unwrap_or(0);
    let layout = Layout { delimiter, header_line: line, width: usual_width.max(headings.len()) };
    let numerals = Numerals::sniff(
        body.iter().flat_map(|row| &row.cells).map(String::as_str),
        Some(delimiter),
    );
    Ok(Opened {
        headings,
        numerals,
        notices,
        source: Box::new(Delimited { blocks, layout, as_last_row: Ok(()) }),
    })
}

impl Source for Delimited {
    fn read(&mut self, plan: &Plan) -> Result<Vec<Rows>> {
        let (parts, last_rows): (Vec<_>, Vec<_>) =
            self.blocks.parse(|block| self.layout.parse(block, plan))?.into_iter().unzip();
        if let Some(latest) = last_rows.iter().flatten().next_back() {
            self.as_last_row = ensure_not_totals(latest);
        }
        if self.blocks.ahead().is_empty() {
            self.as_last_row.clone()?;
        }
        Ok(parts)
    }
}

impl Layout {
    /// A block's rows, and the last of them as text.
    fn parse(&self, block: &Block, plan: &Plan) -> Result<(Rows, Option<SampleRow>)> {
        let mut rows = Rows::new(plan);
        let mut last = StringRecord::new();
        for_each_row(block, self.delimiter, |line, record| {
            if line <= self.header_line {
                return Ok(ControlFlow::Continue(()));
            }
            if record.iter().all(is_blank) {
                rows.first_empty.get_or_insert(line);
            } else {
                self.ensure_shape(line, record, plan.types.len())?;
                rows.lines.push(line);
                for (cell, cells) in record.iter().zip(&mut rows.columns) {
                    if let Some(cells) = cells {
                        cells.push_text(cell);
                    }
                }
                std::mem::swap(record, &mut last);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let last = rows.lines.last().map(|&line| sample_row(line, &last));
        Ok((rows, last))
    }

    /// A row with a cell too many or too few has shifted, even if the odd cell is empty.
    fn ensure_shape(&self, line: u64, record: &StringRecord, named: usize) -> Result<()> {
        let beyond =
            (named..record.len()).map(|index| &record[index]).find(|cell| !cell.trim().is_empty());
        if record.len() == self.width && beyond.is_none() {
            return Ok(());
        }
        if let Some(cell) = beyond.filter(|_| record.len() == self.width) {
            return Err(cell_without_column(line, cell));
        }
        let delimiter = char::from(self.delimiter);
        let fix = if record.len() > self.width {
            format!("put quotes around a cell that holds {delimiter:?}")
        } else {
            format!("complete or remove the row; an empty cell still needs its {delimiter:?}")
        };
        let fault = format!(
            "the row has {}, but the table has {}",
            counted(record.len(), "cell"),
            self.width
        );
        Err(Error::data(fault)
            .at_line(line)
            .with_hints(format!("{fix}, or name another --delimiter"), fix))
    }
}

fn sample_row(line: u64, record: &StringRecord) -> SampleRow {
    SampleRow { line, cells: record.iter().map(str::to_owned).collect() }
}

/// Visits each row but empty lines, with the line on which it starts.
fn for_each_row(
    block: &Block,
    delimiter: u8,
    mut visit: impl FnMut(u64, &mut StringRecord) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .terminator(Terminator::Any(b'\n'))
        .has_headers(false)
        .flexible(true)
        .from_reader(block.bytes.as_slice());
    let mut record = StringRecord::new();
    loop {
        let position = reader.position();
        let empty_lines = block.bytes[position.byte() as usize..]
            .iter()
            .take_while(|&&byte| byte == b'\n')
            .count();
        let line = block.first_line + position.line() - 1 + empty_lines as u64;
        if !reader.read_record(&mut record).map_err(|_| not_utf8().at_line(line))? {
            return Ok(());
        }
        if visit(line, &mut record)?.is_break() {
            return Ok(());
        }
    }
}

fn not_utf8() -> Error {
    Error::data("the text is not UTF-8").with_hints(
        "save the file as UTF-8, or name its encoding, as in --encoding windows-1252",
        "save the file as UTF-8, or set its encoding",
    )
}
