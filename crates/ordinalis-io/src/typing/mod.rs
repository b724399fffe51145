//! From the cells of a file to a column of numbers or of text.
//!
//! Reading gathers each column into [`Cells`]: plain numbers are parsed at once, and all else is
//! kept as distinct words. The column's type is settled afterwards, once for each word.

mod cells;
mod dates;
mod doubts;
mod durations;
mod meaning;
mod numerals;
mod settle;

use ordinalis::{FeatureKind, Scale};

pub(crate) use cells::{Cells, tidy};
pub use dates::DateOrder;
pub use numerals::DecimalMark;
pub(crate) use numerals::Numerals;
pub(crate) use settle::Typing;

/// How a column is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnType {
    /// As [`Number`](Self::Number) if its cells are numbers, dates or booleans, and else as text.
    #[default]
    Infer,
    /// As numbers. `NA` and its spellings are missing, booleans are 0 and 1, and a date is its days
    /// since 30 December 1899, as in a spreadsheet.
    Number,
    /// As text, in which `3.0` is `3`.
    Category,
    /// Like [`Category`](Self::Category), but `NA` and its spellings are missing unless the scale has them.
    Grade(Option<Scale>),
    /// As text that keeps its spelling, as ids need.
    Text,
    /// Not at all.
    Skip,
}

impl From<FeatureKind> for ColumnType {
    fn from(kind: FeatureKind) -> Self {
        match kind {
            FeatureKind::Number => Self::Number,
            FeatureKind::Category => Self::Category,
            _ => Self::Text,
        }
    }
}
