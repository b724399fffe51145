//! What the words of a column stand for.

use std::collections::HashSet;

use super::{Cells, DateOrder, DecimalMark, Numerals, dates};

/// What R, pandas, SQL, Stata, Weka and spreadsheets write for a missing number. `None` is not among
/// them: it may as well mean zero.
const MISSING_SPELLINGS: &[&str] = &[
    "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "\\n", ".", "?", "-",
    "–", "—",
];

/// More distinct numbers than this are measurements rather than the names of categories.
const MOST_NUMERIC_CATEGORIES: usize = 12;

/// What a word is. Numbers have a reading for each decimal mark, and dates one for each order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Missing,
    Truth(bool),
    Number([Option<f64>; 2]),
    Date([Option<f64>; 2]),
    /// A number with a unit, such as `12 kg`.
    Quantity,
    Other,
}

impl Meaning {
    pub(super) fn of(word: &str, numerals: Numerals) -> Self {
        if is_missing(word) {
            return Self::Missing;
        }
        if let Some(truth) = ["false", "true"].iter().position(|it| it.eq_ignore_ascii_case(word)) {
            return Self::Truth(truth == 1);
        }
        let some = |readings: [Option<f64>; 2]| (readings != [None; 2]).then_some(readings);
        (some(numerals.readings(word)).map(Self::Number))
            .or_else(|| some(dates::readings(word)).map(Self::Date))
            .unwrap_or_else(|| if is_quantity(word) { Self::Quantity } else { Self::Other })
    }

    /// Whether it has no value as a number.
    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Quantity | Self::Other)
    }

    /// The order in which this must have been written, if it is a date in one order only.
    pub(super) fn date_order(&self) -> Option<DateOrder> {
        match self {
            Self::Date([Some(_), None]) => Some(DateOrder::DayFirst),
            Self::Date([None, Some(_)]) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

/// How many cells of a column have each meaning.
#[derive(Default)]
pub(super) struct Census {
    pub(super) numbers: usize,
    pub(super) dates: usize,
    pub(super) truths: usize,
    pub(super) quantities: usize,
    pub(super) others: usize,
}

impl Census {
    pub(super) fn of(cells: &Cells, meanings: &[Meaning]) -> Self {
        let numbers = cells.numbers.iter().filter(|number| !number.is_nan()).count();
        let mut census = Self { numbers, ..Self::default() };
        for &(_, word) in &cells.word_cells {
            match meanings[word as usize] {
                Meaning::Missing => {}
                Meaning::Truth(_) => census.truths += 1,
                Meaning::Number(_) => census.numbers += 1,
                Meaning::Date(_) => census.dates += 1,
                Meaning::Quantity => census.quantities += 1,
                Meaning::Other => census.others += 1,
            }
        }
        census
    }

    pub(super) fn filled(&self) -> usize {
        self.numbers + self.dates + self.truths + self.quantities + self.others
    }

    /// Whether the column is meant to hold numbers or dates, so that any other cell is a fault.
    pub(super) fn is_numeric(&self, cells: &Cells, meanings: &[Meaning]) -> bool {
        let (filled, numeric) = (self.filled(), self.numbers.max(self.dates));
        let strays = filled - numeric;
        let few_strays = numeric > strays && (strays == 1 || 10 * strays <= filled);
        let measured = 10 * numeric >= filled || 2 * self.quantities > filled;
        let mut texts = cells.words.iter().zip(meanings).filter(|(_, meaning)| meaning.is_text());
        few_strays
            || texts.all(|(word, _)| is_number_somewhere(word))
            || measured && has_many_values(cells, meanings)
    }
}

fn has_many_values(cells: &Cells, meanings: &[Meaning]) -> bool {
    let has_value = |meaning: &&Meaning| {
        matches!(meaning, Meaning::Number(_) | Meaning::Date(_) | Meaning::Quantity)
    };
    let mut seen = HashSet::new();
    let distinct =
        cells.numbers.iter().filter(|number| !number.is_nan() && seen.insert(number.to_bits()));
    meanings.iter().filter(has_value).count() + distinct.take(MOST_NUMERIC_CATEGORIES + 1).count()
        > MOST_NUMERIC_CATEGORIES
}

pub(super) fn is_missing(word: &str) -> bool {
    MISSING_SPELLINGS.iter().any(|spelling| spelling.eq_ignore_ascii_case(word))
}

pub(super) fn is_number_somewhere(word: &str) -> bool {
    DecimalMark::Point.read(word).or_else(|| DecimalMark::Comma.read(word)).is_some()
}

/// One capital right after the digits is more often a code, such as seat `12A`, than a unit.
fn is_quantity(word: &str) -> bool {
    let number = word.trim_end_matches(|c: char| c.is_alphabetic() || "°℃℉㎡/²³".contains(c));
    let is_code =
        matches!(word.as_bytes()[number.len()..], [b'A'..=b'Z']) && !number.ends_with(' ');
    number.len() < word.len() && !is_code && is_number_somewhere(number)
}
