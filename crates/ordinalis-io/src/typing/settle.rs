//! Settling a column's type once all its cells are known.

use std::collections::HashSet;

use indexmap::IndexSet;
use ordinalis::{Column, Error, Notice, Result, Scale, quoted};

use super::{Cells, ColumnType, DateOrder, DecimalMark, Numerals, dates};
use crate::limits::{MAX_CELL_BYTES, too_long};

/// What R, pandas, SQL, Stata, Weka and spreadsheets write for a missing number. `None` is not among
/// them: it may as well mean zero.
const MISSING_SPELLINGS: &[&str] = &[
    "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "\\n", ".", "?", "-",
    "–", "—",
];

/// More distinct numbers than this are measurements rather than the names of categories.
const MOST_NUMERIC_CATEGORIES: usize = 12;

/// One column on its way to a type.
pub(crate) struct Typing<'a> {
    pub(crate) name: &'a str,
    pub(crate) lines: &'a [u64],
    pub(crate) numerals: Numerals,
    /// Learned from the first date that shows it, and kept for later batches.
    pub(crate) date_order: &'a mut Option<DateOrder>,
}

/// What a word is. Numbers have a reading for each decimal mark, and dates one for each order.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Missing,
    Truth(bool),
    Number([Option<f64>; 2]),
    Date([Option<f64>; 2]),
    Other,
}

/// How many cells of a column have each meaning.
#[derive(Default)]
struct Census {
    numbers: usize,
    dates: usize,
    truths: usize,
    others: usize,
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
        let Census { numbers, dates, truths, others } = Census::of(&cells, &meanings);
        let filled = numbers + dates + truths + others;
        let numeric = numbers.max(dates);
        let strays = filled - numeric;
        let few_strays = strays == 0 || numeric > strays && (strays == 1 || 10 * strays <= filled);
        let measurements = || 10 * numeric >= filled && has_many_values(&cells, &meanings);
        let other_mark = || {
            let mut others = cells
                .words
                .iter()
                .zip(&meanings)
                .filter(|(_, meaning)| **meaning == Meaning::Other);
            others.all(|(word, _)| is_number_somewhere(word))
        };
        if others == 0 || few_strays || measurements() || other_mark() {
            return Ok((self.numbers(cells, &meanings, true)?, None));
        }
        let notice = cells.first_word(|word| meanings[word] == Meaning::Other).filter(|_| 20 * numeric >= filled).map(
            |(_, word)| {
                let (name, word) = (quoted(self.name), quoted(word));
                Notice::note(format!("column {name} mixes numbers with words such as {word}, so it is read as categories"))
            },
        );
        Ok((self.labels(&cells, |word| self.numerals.label(word))?, notice))
    }

    fn meanings(&self, cells: &Cells) -> Vec<Meaning> {
        let meaning = |word: &str| {
            if is_missing(word) {
                return Meaning::Missing;
            }
            if let Some(truth) =
                ["false", "true"].iter().position(|truth| truth.eq_ignore_ascii_case(word))
            {
                return Meaning::Truth(truth == 1);
            }
            let some = |readings: [Option<f64>; 2]| (readings != [None; 2]).then_some(readings);
            let number = some(self.numerals.readings(word)).map(Meaning::Number);
            number
                .or_else(|| some(dates::readings(word)).map(Meaning::Date))
                .unwrap_or(Meaning::Other)
        };
        cells.words.iter().map(|word| meaning(word)).collect()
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
        let (one, many) = if of_dates { ("a date", "dates") } else { ("a number", "numbers") };
        let error = Error::data(format!("{} is not {one}, in a column of {many}", quoted(word)));
        let fix = "correct the cell or leave it empty";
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

impl Meaning {
    /// The order in which this must have been written, if it is a date in one order only.
    fn date_order(&self) -> Option<DateOrder> {
        match self {
            Self::Date([Some(_), None]) => Some(DateOrder::DayFirst),
            Self::Date([None, Some(_)]) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

impl Census {
    fn of(cells: &Cells, meanings: &[Meaning]) -> Self {
        let mut census = Self {
            numbers: cells.numbers.iter().filter(|x| !x.is_nan()).count(),
            ..Self::default()
        };
        for &(_, word) in &cells.word_cells {
            match meanings[word as usize] {
                Meaning::Missing => {}
                Meaning::Truth(_) => census.truths += 1,
                Meaning::Number(_) => census.numbers += 1,
                Meaning::Date(_) => census.dates += 1,
                Meaning::Other => census.others += 1,
            }
        }
        census
    }
}

fn has_many_values(cells: &Cells, meanings: &[Meaning]) -> bool {
    let words = meanings
        .iter()
        .filter(|meaning| matches!(meaning, Meaning::Number(_) | Meaning::Date(_)))
        .count();
    let mut seen = HashSet::new();
    let distinct =
        cells.numbers.iter().filter(|number| !number.is_nan() && seen.insert(number.to_bits()));
    words + distinct.take(MOST_NUMERIC_CATEGORIES + 1).count() > MOST_NUMERIC_CATEGORIES
}

fn is_missing(word: &str) -> bool {
    MISSING_SPELLINGS.iter().any(|spelling| spelling.eq_ignore_ascii_case(word))
}

fn is_number_somewhere(word: &str) -> bool {
    DecimalMark::Point.read(word).or_else(|| DecimalMark::Comma.read(word)).is_some()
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
