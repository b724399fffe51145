//! CSV, TSV and their relatives.

use std::ops::ControlFlow::{self, Break, Continue};

use csv::{ReaderBuilder, StringRecord, Terminator};
use memchr::memchr;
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
        for_each_row(first, delimiter, |line, row| {
            ensure_columns(row.len())?;
            if !row.iter().copied().all(is_blank) {
                sample
                    .push(SampleRow { line, cells: row.iter().map(|&cell| cell.into()).collect() });
            }
            Ok(if sample.len() < SAMPLE_ROWS { Continue(()) } else { Break(()) })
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
        let mut parts = Vec::new();
        for (rows, as_last_row) in self.blocks.parse(|block| self.layout.parse(block, plan))? {
            if !rows.lines.is_empty() {
                self.as_last_row = as_last_row;
            }
            parts.push(rows);
        }
        if self.blocks.ahead().is_empty() {
            self.as_last_row.clone()?;
        }
        Ok(parts)
    }
}

impl Layout {
    /// A block's rows, and what would be wrong with the last of them as the file's last.
    fn parse(&self, block: &Block, plan: &Plan) -> Result<(Rows, Result<()>)> {
        let (mut rows, mut as_last_row) = (Rows::new(plan), Ok(()));
        for_each_row(block, self.delimiter, |line, row| {
            if line <= self.header_line {
                return Ok(Continue(()));
            }
            if row.iter().copied().all(is_blank) {
                rows.first_empty.get_or_insert(line);
                return Ok(Continue(()));
            }
            self.ensure_shape(line, row, plan.types.len())?;
            as_last_row = ensure_not_totals(line, row);
            rows.lines.push(line);
            for (cell, cells) in row.iter().zip(&mut rows.columns) {
                if let Some(cells) = cells {
                    cells.push_text(cell);
                }
            }
            Ok(Continue(()))
        })?;
        Ok((rows, as_last_row))
    }

    /// A row with a cell too many or too few has shifted, even if the odd cell is empty.
    fn ensure_shape(&self, line: u64, row: &[&str], named: usize) -> Result<()> {
        if row.len() == self.width {
            let beyond = row[named..].iter().find(|cell| !cell.trim().is_empty());
            return beyond.map_or(Ok(()), |cell| Err(cell_without_column(line, cell)));
        }
        let delimiter = char::from(self.delimiter);
        let fix = if row.len() > self.width {
            format!("put quotes around a cell that holds {delimiter:?}")
        } else {
            format!("complete or remove the row; an empty cell still needs its {delimiter:?}")
        };
        let fault =
            format!("the row has {}, but the table has {}", counted(row.len(), "cell"), self.width);
        Err(Error::data(fault)
            .at_line(line)
            .with_hints(format!("{fix}, or name another --delimiter"), fix))
    }
}

/// Visits each row but empty lines, with the line on which it starts.
fn for_each_row(
    block: &Block,
    delimiter: u8,
    mut visit: impl FnMut(u64, &[&str]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    // Without quotes, a row is a line and a cell ends at the next delimiter, which is much quicker.
    let is_plain = delimiter.is_ascii() && memchr(b'"', &block.bytes).is_none();
    let Some(Ok(text)) = is_plain.then(|| str::from_utf8(&block.bytes)) else {
        return for_each_quoted_row(block, delimiter, visit);
    };
    let mut row = Vec::new();
    for (text, line) in text.split('\n').zip(block.first_line..) {
        split_cells(text, delimiter, &mut row);
        if !text.is_empty() && visit(line, &row)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// Cells are too short for a search to pay, so the delimiters are marked 64 bytes at a time.
fn split_cells<'l>(line: &'l str, delimiter: u8, cells: &mut Vec<&'l str>) {
    let (chunks, rest) = line.as_bytes().as_chunks::<64>();
    let mut last = [!delimiter; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut start = 0;
    cells.clear();
    for (chunk, first) in chunks.iter().chain([&last]).zip((0..).step_by(64)) {
        let mut marks = places_of(delimiter, chunk);
        while marks != 0 {
            let end = first + marks.trailing_zeros() as usize;
            cells.push(&line[start..end]);
            (start, marks) = (end + 1, marks & (marks - 1));
        }
    }
    cells.push(&line[start..]);
}

/// A bit for each place of `chunk` that holds `wanted`.
fn places_of(wanted: u8, chunk: &[u8; 64]) -> u64 {
    /// A product with this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    let hits = chunk.map(|byte| u8::from(byte == wanted));
    let eights = hits.as_chunks::<8>().0.iter().rev();
    eights
        .fold(0, |marks, &eight| marks << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56)
}

fn for_each_quoted_row(
    block: &Block,
    delimiter: u8,
    mut visit: impl FnMut(u64, &[&str]) -> Result<ControlFlow<()>>,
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
        let rest = &block.bytes[position.byte() as usize..];
        let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        let line = block.first_line + position.line() - 1 + empty_lines as u64;
        if !reader.read_record(&mut record).map_err(|_| not_utf8().at_line(line))?
            || visit(line, &record.iter().collect::<Vec<_>>())?.is_break()
        {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn cells_are_split_as_the_standard_library_splits_them(line in "[,,1é]{0,200}") {
            let mut cells = vec!["left over"];
            super::split_cells(&line, b',', &mut cells);
            prop_assert_eq!(cells, line.split(',').collect::<Vec<_>>());
        }
    }
}
