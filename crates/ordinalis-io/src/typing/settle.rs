//! Settling a column's type once all its cells are known.

use indexmap::IndexSet;
use ordinalis::{Column, Error, Notice, Result, Scale, quoted};

use super::meaning::{Census, Meaning, is_missing, is_number_somewhere};
use super::{Cells, ColumnType, DateOrder, Numerals, dates, doubts, durations};
use crate::limits::{MAX_CELL_BYTES, too_long};

/// One column on its way to a type.
pub(crate) struct Typing<'a> {
    pub(crate) name: &'a str,
    pub(crate) lines: &'a [u64],
    pub(crate) numerals: Numerals,
    /// Learned from the first date that shows it, and kept for later batches.
    pub(crate) date_order: &'a mut Option<DateOrder>,
}

impl Typing<'_> {
    pub(crate) fn settle(
        mut self,
        cells: Cells,
        column_type: &ColumnType,
    ) -> Result<(Column<'static>, Option<Notice>)> {
        if let Some(long) = cells.words.iter().position(|word| word.len() > MAX_CELL_BYTES) {
            return Err(self.blame(&cells, long, too_long("cell")));
        }
        let label = |word: &str| self.numerals.label(word);
        let column = match column_type {
            ColumnType::Infer => return self.infer(cells),
            ColumnType::Number => {
                let meanings = self.meanings(&cells);
                self.numbers(cells, &meanings, false)
            }
            ColumnType::Category => self.labels(&cells, label),
            ColumnType::Grade(scale) => self.labels(&cells, |word| {
                let declared = || {
                    scale
                        .iter()
                        .flat_map(Scale::labels)
                        .any(|label| label.eq_ignore_ascii_case(word))
                };
                if is_missing(word) && !declared() { String::new() } else { label(word) }
            }),
            ColumnType::Text | ColumnType::Skip => self.labels(&cells, str::to_owned),
        };
        Ok((column?, None))
    }

    fn infer(mut self, cells: Cells) -> Result<(Column<'static>, Option<Notice>)> {
        if cells.words.is_empty() {
            return Ok((Column::numbers(self.name, cells.numbers), None));
        }
        let meanings = self.meanings(&cells);
        let census = Census::of(&cells, &meanings);
        if census.is_numeric(&cells, &meanings) {
            return Ok((self.numbers(cells, &meanings, true)?, None));
        }
        let notice = doubts::about_categories(self.name, &cells, &meanings, &census);
        Ok((self.labels(&cells, |word| self.numerals.label(word))?, notice))
    }

    fn meanings(&self, cells: &Cells) -> Vec<Meaning> {
        durations::meanings(cells).unwrap_or_else(|| {
            cells.words.iter().map(|word| Meaning::of(word, self.numerals)).collect()
        })
    }

    /// The column as numbers, or an error at the first cell that is not one.
    fn numbers(
        &mut self,
        mut cells: Cells,
        meanings: &[Meaning],
        inferred: bool,
    ) -> Result<Column<'static>> {
        let census = Census::of(&cells, meanings);
        let of_dates = census.dates > census.numbers + census.truths;
        if of_dates {
            if let Some(row) = cells.numbers.iter().position(|number| !number.is_nan()) {
                return Err(self
                    .blame_row(row, self.stray(&cells.numbers[row].to_string(), true, inferred)));
            }
            *self.date_order =
                self.date_order.or_else(|| meanings.iter().find_map(Meaning::date_order));
        }
        let value = |meaning: Meaning, word: &str| match (meaning, of_dates) {
            (Meaning::Missing, _) => Ok(f64::NAN),
            (Meaning::Truth(truth), false) => Ok(f64::from(truth)),
            (Meaning::Number(readings), false) => {
                only(readings).ok_or_else(|| ambiguous_number(word))
            }
            (Meaning::Date(readings), true) => match *self.date_order {
                Some(order) => readings[order as usize].ok_or_else(|| date_in_other_order(word)),
                None => only(readings).ok_or_else(|| ambiguous_date(word)),
            },
            _ => Err(self.stray(word, of_dates, inferred)),
        };
        let values = (cells.words.iter().enumerate())
            .map(|(index, word)| {
                value(meanings[index], word).map_err(|error| self.blame(&cells, index, error))
            })
            .collect::<Result<Vec<f64>>>()?;
        for &(row, word) in &cells.word_cells {
            cells.numbers[row as usize] = values[word as usize];
        }
        Ok(Column::numbers(self.name, cells.numbers))
    }

    /// The column as text. Words with one `label` are one level, and an empty label is missing.
    fn labels(&self, cells: &Cells, label: impl Fn(&str) -> String) -> Result<Column<'static>> {
        let mut levels = IndexSet::with_capacity_and_hasher(
            cells.words.len(),
            foldhash::fast::RandomState::default(),
        );
        let mut code = |label: String| Some(levels.insert_full(label).0 as u32);
        let word_codes: Vec<_> = cells.words.iter().map(|word| code(label(word))).collect();
        let mut codes: Vec<_> = cells
            .numbers
            .iter()
            .map(|number| if number.is_nan() { None } else { code(number.to_string()) })
            .collect();
        for &(row, word) in &cells.word_cells {
            codes[row as usize] = word_codes[word as usize];
        }
        Column::coded(self.name, levels.into_iter().collect(), codes)
    }

    fn stray(&self, word: &str, of_dates: bool, inferred: bool) -> Error {
        if !of_dates && is_number_somewhere(word) && dates::readings(word) == [None; 2] {
            return Error::data(format!(
                "{} has another decimal mark than the file's other numbers",
                quoted(word)
            ))
            .with_hints(
                "use one mark throughout, or name it with --decimal",
                "use one mark throughout",
            );
        }
        let correct = "correct the cell or leave it empty";
        let (fault, fix) = match Meaning::of(word, self.numerals) {
            _ if of_dates => ("is not a date, in a column of dates", correct),
            Meaning::Quantity => {
                ("is not a bare number", "keep the unit in the column's name only")
            }
            _ => ("is not a number, in a column of numbers", correct),
        };
        let error = Error::data(format!("{} {fault}", quoted(word)));
        if !inferred {
            return error.with_hint(fix);
        }
        let name = quoted(self.name);
        error.with_hints(
            format!("{fix}; or use --categorical {name}, or --ignore {name}"),
            format!("{fix}, or read the column as categories"),
        )
    }

    /// Places an error at the first cell that holds a word.
    fn blame(&self, cells: &Cells, word: usize, error: Error) -> Error {
        let (row, _) =
            cells.first_word(|index| index == word).expect("every word came from a cell");
        self.blame_row(row, error)
    }

    fn blame_row(&self, row: usize, error: Error) -> Error {
        error.at_line(self.lines[row]).in_column(self.name)
    }
}

/// The value, unless there are two that differ.
fn only(readings: [Option<f64>; 2]) -> Option<f64> {
    match readings {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.or(other),
    }
}

fn ambiguous_number(word: &str) -> Error {
    Error::data(format!("{} may have a decimal mark or a thousands separator", quoted(word)))
        .with_hints(
            "name the decimal mark with --decimal point or --decimal comma",
            "set the decimal mark",
        )
}

fn ambiguous_date(word: &str) -> Error {
    Error::data(format!("the date {} may have the day or the month first", quoted(word)))
        .with_hints(
            "say which with --dates day-first or --dates month-first",
            "set the order of dates",
        )
}

fn date_in_other_order(word: &str) -> Error {
    Error::data(format!(
        "the date {} has its day and month in another order than the column's other dates",
        quoted(word)
    ))
    .with_hint("write all dates in one way, best as 2024-01-31")
}
