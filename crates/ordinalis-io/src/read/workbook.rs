//! One sheet of an XLSX workbook.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use ordinalis::{Error, Notice, Result, listed, quoted};

use super::guard::guarded;
use super::header::{
    Header, SAMPLE_ROWS, SampleRow, cell_without_column, ensure_not_totals, is_blank,
};
use super::source::{Opened, Plan, Rows, Source};
use crate::limits::{MAX_SHEET_CELLS, ensure_columns, ensure_expansion};
use crate::typing::{Cells, ColumnType, Numerals};
use crate::unreadable;

/// A sample keeps this much of a cell, as one long text may be shared by any number of them.
const SAMPLE_CELL_CHARS: usize = 1024;
const SAMPLE_CELLS: usize = 200_000;

struct Book {
    xlsx: Xlsx<BufReader<File>>,
    /// The size of its file.
    packed: u64,
}

struct Sheet {
    /// Gone once the rows are read.
    book: Option<Book>,
    name: String,
    header_line: u64,
    columns: Vec<String>,
}

pub(super) fn open(file: File, sheet: Option<&str>) -> Result<Opened> {
    let packed = file.metadata().map_err(unreadable)?.len();
    let mut file = BufReader::new(file);
    ensure_small_enough(&mut file, packed)?;
    let mut book = Book { xlsx: guarded(damaged, || Xlsx::new(file).map_err(damaged))?, packed };
    let (name, choice) = choose_sheet(&mut book, sheet)?;
    let (sample, texts) = sample(&mut book, &name)?;
    let Header { line, headings, mut notices, .. } = Header::find(&sample)?;
    notices.extend(choice);
    let texts = texts.iter().filter(|row| row.line > line).flat_map(SampleRow::filled);
    let columns = headings.iter().map(|heading| heading.name.clone()).collect();
    let source = Box::new(Sheet { book: Some(book), name, header_line: line, columns });
    Ok(Opened { headings, numerals: Numerals::sniff(texts, None), notices, source })
}

/// Unpacks every part into nothing, since the sizes that an archive declares need not be true.
fn ensure_small_enough(file: &mut BufReader<File>, packed: u64) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
    let mut unpacked = 0_u64;
    for index in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    ensure_expansion(packed, unpacked)?;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let declared = part.size();
        if io::copy(&mut part.take(declared + 1), &mut io::sink()).map_err(damaged)? > declared {
            return Err(damaged("a part is larger than it says"));
        }
    }
    Ok(())
}

/// The sheet asked for or else the first visible one with a table, and a notice if there was a choice.
fn choose_sheet(book: &mut Book, asked: Option<&str>) -> Result<(String, Option<Notice>)> {
    let sheets: Vec<_> = book
        .xlsx
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .cloned()
        .collect();
    if let Some(asked) = asked {
        let names = || sheets.iter().map(|sheet| &sheet.name);
        let found = names()
            .find(|name| name.trim().to_lowercase() == asked.trim().to_lowercase())
            .ok_or_else(|| {
                Error::data(format!("there is no sheet {}", quoted(asked)))
                    .with_hint(format!("its sheets are {}", listed(names())))
            })?;
        return Ok((found.clone(), None));
    }
    let visible: Vec<_> = sheets
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
        .map(|sheet| &sheet.name)
        .collect();
    let mut has_table = |name: &str| {
        sample(book, name).is_ok_and(|(rows, _)| {
            rows.iter().filter(|row| row.filled().nth(1).is_some()).nth(1).is_some()
        })
    };
    match visible.as_slice() {
        [] => Err(Error::data("the workbook has no visible sheet")),
        [only] => Ok(((*only).clone(), None)),
        [first, ..] => {
            let name = visible.iter().find(|name| has_table(name)).unwrap_or(first);
            let notice = format!("reading the sheet {}, out of {}", quoted(name), listed(&visible));
            Ok(((*name).clone(), Some(Notice::note(notice))))
        }
    }
}

/// The first rows, and the same rows with only their cells that are stored as text.
fn sample(book: &mut Book, sheet: &str) -> Result<(Vec<SampleRow>, Vec<SampleRow>)> {
    let (mut rows, mut texts, mut cells) = (Vec::new(), Vec::new(), 0);
    for_each_row(
        book,
        sheet,
        |_, _| Ok(()),
        |line, row| {
            texts.push(SampleRow {
                line,
                cells: row.iter().filter(|cell| text(cell).is_some()).map(shown).collect(),
            });
            rows.push(sample_row(line, row));
            cells += row.len();
            Ok(if rows.len() < SAMPLE_ROWS && cells < SAMPLE_CELLS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        },
    )?;
    Ok((rows, texts))
}

impl Source for Sheet {
    /// All rows at once: a sheet has at most a million.
    fn read(&mut self, plan: &Plan) -> Result<Vec<Rows>> {
        let Some(mut book) = self.book.take() else { return Ok(Vec::new()) };
        let mut rows = Rows::new(plan);
        let unsaved = |line, column: usize| {
            let is_read = plan.types.get(column).is_some_and(|read| *read != ColumnType::Skip);
            if plan.first_reading || line <= self.header_line || !is_read {
                return Ok(());
            }
            Err(Error::data("the formula was saved without its value")
                .at_line(line)
                .in_column(&self.columns[column])
                .with_hint("open the workbook in a spreadsheet program and save it, which works the values out"))
        };
        let last = for_each_row(&mut book, &self.name, unsaved, |line, row| {
            if line <= self.header_line {
                return Ok(ControlFlow::Continue(()));
            }
            if let Some(beyond) =
                row.iter().skip(plan.types.len()).find(|cell| !is_blank_cell(cell))
            {
                return Err(cell_without_column(line, &shown(beyond)));
            }
            for (cell, cells) in row.iter().zip(&mut rows.columns) {
                if let Some(cells) = cells {
                    push(cell, cells);
                }
            }
            let expected = rows.lines.last().unwrap_or(&self.header_line) + 1;
            rows.first_empty = rows.first_empty.or((line > expected).then_some(expected));
            rows.end_sparse_row(line);
            Ok(ControlFlow::Continue(()))
        })?;
        if let Some(last) = last.filter(|row| row.line > self.header_line) {
            ensure_not_totals(last.line, &last.cells)?;
        }
        Ok(vec![rows])
    }
}

/// Visits each row that is not blank, with its number, and gives the last one that it visited.
/// `unsaved` is told the row and column of each formula that has no value.
fn for_each_row(
    book: &mut Book,
    sheet: &str,
    unsaved: impl Fn(u64, usize) -> Result<()>,
    mut visit: impl FnMut(u64, &[DataRef]) -> Result<ControlFlow<()>>,
) -> Result<Option<SampleRow>> {
    let mut reader = book.xlsx.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut row, mut line) = (Vec::new(), 0);
    let (mut last, mut last_line) = (Vec::new(), None);
    let (mut height, mut width, mut text_bytes) = (0, 0, 0);
    loop {
        let cell = guarded(damaged, || reader.next_cell_with_formula_metadata().map_err(damaged))?;
        let cell_line = cell.as_ref().map(|cell| u64::from(cell.pos.0) + 1);
        if cell_line != Some(line) && !row.is_empty() {
            (height, width) = (height + 1, row.len().max(width));
            if height * width > MAX_SHEET_CELLS {
                let fault = format!("the sheet has more cells than the limit of {MAX_SHEET_CELLS}");
                return Err(Error::data(fault).with_hint("save it as CSV"));
            }
            if !row.iter().all(is_blank_cell) {
                if visit(line, &row)?.is_break() {
                    break;
                }
                std::mem::swap(&mut row, &mut last);
                last_line = Some(line);
            }
            row.clear();
        }
        let (Some(cell), Some(cell_line)) = (cell, cell_line) else { break };
        line = cell_line;
        let column = cell.pos.1 as usize;
        if cell.value != DataRef::Empty {
            ensure_columns(column + 1)?;
            // A text is stored once, however many cells show it.
            text_bytes += text(&cell.value).map_or(0, str::len) as u64;
            ensure_expansion(book.packed, text_bytes)?;
            row.resize(row.len().max(column + 1), DataRef::Empty);
            row[column] = cell.value;
        } else if cell.formula.is_some() {
            unsaved(line, column)?;
        }
    }
    Ok(last_line.map(|line| sample_row(line, &last)))
}

fn push(cell: &DataRef, cells: &mut Cells) {
    match cell {
        DataRef::Empty => cells.push_missing(),
        DataRef::Int(integer) => cells.push_integer((*integer).into()),
        DataRef::Float(number) => cells.push_number(*number),
        DataRef::Bool(truth) => cells.push_bool(*truth),
        DataRef::DateTime(date) => match calendar_date(date) {
            Some(date) => cells.push_date(date),
            None => cells.push_number(date.as_f64()),
        },
        DataRef::Error(error) => cells.push_text(&error.to_string()),
        _ => cells.push_text(text(cell).unwrap_or_default()),
    }
}

/// `None` for a duration or a time of day, which are numbers of days.
fn calendar_date(date: &calamine::ExcelDateTime) -> Option<chrono::NaiveDateTime> {
    const LAST_DAY: f64 = 2_958_466.0;
    (date.is_datetime() && (1.0..LAST_DAY).contains(&date.as_f64()))
        .then(|| date.as_datetime())
        .flatten()
}

fn text<'c>(cell: &'c DataRef) -> Option<&'c str> {
    match cell {
        DataRef::SharedString(text) => Some(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Some(text)
        }
        _ => None,
    }
}

fn shown(cell: &DataRef) -> String {
    match (text(cell), cell) {
        (Some(text), _) => text.chars().take(SAMPLE_CELL_CHARS).collect(),
        (None, DataRef::DateTime(date)) => {
            calendar_date(date).map_or_else(|| date.to_string(), |date| date.date().to_string())
        }
        (None, _) => calamine::Data::from(cell.clone()).to_string(),
    }
}

fn sample_row(line: u64, row: &[DataRef]) -> SampleRow {
    SampleRow { line, cells: row.iter().map(shown).collect() }
}

fn is_blank_cell(cell: &DataRef) -> bool {
    text(cell).map_or(*cell == DataRef::Empty, is_blank)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("it cannot be read as an XLSX workbook: {cause}"))
        .with_hint("save it again as .xlsx or as CSV; unpack a ZIP archive first")
}
