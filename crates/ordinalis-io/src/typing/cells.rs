//! The cells of one column, gathered before its type is known.

use std::borrow::Cow;
use std::collections::TryReserveError;
use std::ops::Range;

use chrono::{NaiveDateTime, NaiveTime};
use indexmap::IndexSet;

use super::{ColumnType, Numerals};
use crate::escape::unmarked;

pub(crate) struct Cells {
    /// `None` in a column of text, where numbers are words too.
    numerals: Option<Numerals>,
    /// One for each row; NaN where the cell is empty or a word.
    pub(super) numbers: Vec<f64>,
    /// The distinct cells that are not plain numbers, in order of appearance.
    pub(super) words: IndexSet<Box<str>, foldhash::fast::RandomState>,
    /// The row and the index in `words` of each such cell, by row.
    pub(super) word_cells: Vec<(u32, u32)>,
}

impl Cells {
    pub(crate) fn new(column_type: &ColumnType, numerals: Numerals) -> Self {
        let numerals =
            matches!(column_type, ColumnType::Infer | ColumnType::Number).then_some(numerals);
        Self { numerals, numbers: Vec::new(), words: IndexSet::default(), word_cells: Vec::new() }
    }

    #[inline]
    pub(crate) fn push_text(&mut self, cell: &str) {
        match self.numerals.and_then(|numerals| numerals.plain(cell)) {
            Some(number) => self.numbers.push(number),
            None => self.push_untidy(cell),
        }
    }

    fn push_untidy(&mut self, cell: &str) {
        let cell = tidy(cell);
        match self.numerals.and_then(|numerals| numerals.plain(&cell)) {
            Some(number) => self.numbers.push(number),
            None if cell.is_empty() => self.push_missing(),
            None => self.push_word(&cell),
        }
    }

    /// Adds a number from a file that has types.
    pub(crate) fn push_number(&mut self, number: f64) {
        if self.numerals.is_some() || number.is_nan() {
            self.numbers.push(number);
        } else {
            self.push_word(&number.to_string());
        }
    }

    /// Like [`push_number`](Self::push_number), but a long id keeps all its digits.
    pub(crate) fn push_integer(&mut self, integer: i128) {
        if self.numerals.is_some() {
            self.numbers.push(integer as f64)
        } else {
            self.push_word(&integer.to_string())
        }
    }

    /// Adds a date in the spelling that a text file would have, so that it can be a label too.
    pub(crate) fn push_date(&mut self, date: NaiveDateTime) {
        self.push_word(&if date.time() == NaiveTime::MIN {
            date.date().to_string()
        } else {
            date.to_string()
        });
    }

    pub(crate) fn push_bool(&mut self, truth: bool) {
        self.push_word(if truth { "true" } else { "false" });
    }

    pub(crate) fn push_missing(&mut self) {
        self.numbers.push(f64::NAN);
    }

    /// Adds missing cells until there are `rows`.
    pub(crate) fn pad(&mut self, rows: usize) {
        self.numbers.resize(rows, f64::NAN);
    }

    fn push_word(&mut self, word: &str) {
        let index = self.index_of(word);
        self.word_cells.push((self.numbers.len() as u32, index));
        self.push_missing();
    }

    fn index_of(&mut self, word: &str) -> u32 {
        self.words.get_index_of(word).unwrap_or_else(|| self.words.insert_full(word.into()).0)
            as u32
    }

    /// Appends some rows of another part of the same column.
    pub(crate) fn extend_from(
        &mut self,
        other: &Self,
        rows: Range<usize>,
    ) -> Result<(), TryReserveError> {
        let from = |row| other.word_cells.partition_point(|cell| (cell.0 as usize) < row);
        let word_cells = &other.word_cells[from(rows.start)..from(rows.end)];
        self.numbers.try_reserve(rows.len())?;
        self.word_cells.try_reserve(word_cells.len())?;
        let mut indices = vec![None; other.words.len()];
        for &(row, word) in word_cells {
            let index = *indices[word as usize]
                .get_or_insert_with(|| self.index_of(&other.words[word as usize]));
            self.word_cells.push(((self.numbers.len() + row as usize - rows.start) as u32, index));
        }
        self.numbers.extend_from_slice(&other.numbers[rows]);
        Ok(())
    }

    /// The first row that holds a word for whose index `wanted` is true, and that word.
    pub(super) fn first_word(&self, wanted: impl Fn(usize) -> bool) -> Option<(usize, &str)> {
        let &(row, word) = self.word_cells.iter().find(|cell| wanted(cell.1 as usize))?;
        Some((row as usize, &self.words[word as usize]))
    }
}

/// A cell that is [tidy](ordinalis::tidy), and without the mark that our own output may have given it.
pub(crate) fn tidy(cell: &str) -> Cow<'_, str> {
    match ordinalis::tidy(cell) {
        Cow::Borrowed(cell) => unmarked(cell).into(),
        Cow::Owned(cell) => unmarked(&cell).to_owned().into(),
    }
}
