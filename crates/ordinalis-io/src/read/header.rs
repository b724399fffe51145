//! Finding the table on a page that was laid out for people: titles above it, totals below.

use ordinalis::{Error, Notice, Result, counted, listed, quoted};

use super::source::Heading;
use crate::typing::tidy;

/// How many rows show where the header is and how numbers are written.
pub(super) const SAMPLE_ROWS: usize = 1000;

/// One of a file's first rows that are not blank.
pub(super) struct SampleRow {
    pub(super) line: u64,
    pub(super) cells: Vec<String>,
}

impl SampleRow {
    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.filled().filter_map(|cell| cell.parse().ok()).filter(|number: &f64| number.is_finite())
    }
}

pub(super) struct Header<'s> {
    pub(super) line: u64,
    pub(super) headings: Vec<Heading>,
    pub(super) notices: Vec<Notice>,
    /// The sample's rows below the header.
    pub(super) body: &'s [SampleRow],
}

impl<'s> Header<'s> {
    pub(super) fn find(sample: &'s [SampleRow]) -> Result<Self> {
        let titles = count_titles(sample);
        let Some((row, body)) = sample[titles..].split_first() else {
            return Err(Error::data("there is no table: it is empty"));
        };
        if row.filled().any(|cell| cell.trim_matches('\0').contains('\0')) {
            return Err(Error::data("it is not a table in a known format").with_hints(
                "save it as CSV, JSON Lines, Parquet or XLSX; for UTF-16 without a mark, use --encoding utf-16le",
                "save it as CSV, JSON Lines, Parquet or XLSX",
            ));
        }
        if is_data(row) {
            let error = Error::data("the first row holds numbers, not the names of the columns");
            return Err(error
                .at_line(row.line)
                .with_hint("add a first row that names each column"));
        }
        let mut notices = Vec::new();
        if titles > 0 {
            let skipped = counted(titles, "row");
            notices.push(Notice::note(format!(
                "the header is on line {}; skipped {skipped} above it",
                row.line
            )));
        }
        let named =
            row.cells.iter().rposition(|cell| !tidy(cell).is_empty()).map_or(0, |last| last + 1);
        let heading = |(index, cell): (usize, &String)| match tidy(cell) {
            name if name.is_empty() => {
                Heading { unnamed: true, ..Heading::new(format!("column {}", index + 1)) }
            }
            name => Heading::new(name),
        };
        let headings: Vec<_> = row.cells[..named].iter().enumerate().map(heading).collect();
        let is_used = |index: usize| {
            body.iter().filter_map(|row| row.cells.get(index)).any(|cell| !cell.trim().is_empty())
        };
        let unnamed: Vec<_> = (headings.iter().enumerate())
            .filter(|&(index, heading)| heading.unnamed && is_used(index))
            .map(|(_, heading)| &heading.name)
            .collect();
        if !unnamed.is_empty() {
            let names = listed(unnamed);
            let message = format!("columns without a name are read only if asked for: {names}");
            notices.push(Notice::note(message));
        }
        Ok(Self { line: row.line, headings, notices, body })
    }
}

/// How many rows come before the header: comments, and rows half as full as the table or less.
fn count_titles(sample: &[SampleRow]) -> usize {
    let top = &sample[..sample.len().min(50)];
    let fullest = top.iter().map(|row| row.filled().count()).max().unwrap_or(0);
    let is_title = |row: &SampleRow| {
        let is_comment = row.filled().next().is_some_and(|cell| cell.starts_with('#'));
        2 * row.filled().count() <= fullest || is_comment && row.filled().count() < fullest
    };
    let titles = top.iter().take_while(|row| is_title(row)).count();
    // Numbers mean that this is data already, below a header with few names.
    if top.get(titles).is_some_and(|row| row.numbers().next().is_none()) { titles } else { 0 }
}

/// Numbers can be names, as years and wavelengths are, but then they are in order.
fn is_data(row: &SampleRow) -> bool {
    2 * row.numbers().count() >= row.filled().count()
        && !(row.numbers().is_sorted_by(|a, b| a < b) || row.numbers().is_sorted_by(|a, b| a > b))
}

/// Whether a cell adds nothing to its row. Dashes alone are a rule or stand for "no unit".
pub(super) fn is_blank(cell: &str) -> bool {
    cell.chars().all(|c| c.is_whitespace() || matches!(c, '-' | '\0' | '\u{1a}' | '\u{feff}'))
}

/// Refuses a table's last row if it sums up the others, and so would pass for an item.
pub(super) fn ensure_not_totals(line: u64, row: &[impl AsRef<str>]) -> Result<()> {
    const WORDS: &[&str] =
        &["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"];
    let mut filled = row.iter().map(|cell| cell.as_ref().trim()).filter(|cell| !cell.is_empty());
    let label = filled.next().unwrap_or_default().trim_end_matches(':');
    let is_figure = |cell: &str| !cell.contains(char::is_alphabetic);
    if WORDS.iter().any(|word| word.eq_ignore_ascii_case(label)) && filled.all(is_figure) {
        return Err(Error::data(format!(
            "the last row, {}, looks like totals and not like an item",
            quoted(label)
        ))
        .at_line(line)
        .with_hint("remove the row or, if it is an item, move it up"));
    }
    Ok(())
}

pub(super) fn cell_without_column(line: u64, cell: &str) -> Error {
    Error::data(format!("the cell {} is beyond the last column that has a name", quoted(cell)))
        .at_line(line)
        .with_hint("name its column in the header, or remove it")
}
