//! Numbers that stand for "no answer", such as 98 and 99 in a survey.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Column, Table, folded};

/// The numbers that count as missing cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "give a list of numbers, or such lists by column")]
pub enum MissingCodes {
    /// In the grades and in every feature.
    Everywhere(Vec<f64>),
    /// By the name of the column, or [`EVERY_COLUMN`](Self::EVERY_COLUMN).
    ByColumn(BTreeMap<String, Vec<f64>>),
}

impl MissingCodes {
    /// Says that there are no codes, whatever the numbers look like.
    pub const NONE: Self = Self::Everywhere(Vec::new());
    /// The name for codes that hold in every column.
    pub const EVERY_COLUMN: &str = "*";

    /// The codes of a column, which may be named in any spelling that no other of the `items` has.
    pub fn of(&self, column: &str, items: &Table) -> Vec<f64> {
        let is_meant = |name: &str| {
            [column, Self::EVERY_COLUMN].contains(&name)
                || folded(name) == folded(column) && items.column(name).is_err()
        };
        match self {
            Self::Everywhere(codes) => codes.clone(),
            Self::ByColumn(all) => all
                .iter()
                .filter(|(name, _)| is_meant(name))
                .flat_map(|one| one.1)
                .copied()
                .collect(),
        }
    }

    /// The items with every code made a missing cell.
    pub fn blank<'t, 'a>(&self, items: &'t Table<'a>) -> Cow<'t, Table<'a>> {
        items.map_columns(|column| column.without_codes(&self.of(column.name(), items)))
    }

    /// Whether surveys commonly use this number as a code.
    pub fn is_usual(value: f64) -> bool {
        let is_whole = value == f64::from(value as i32);
        is_whole
            && (matches!(value as i32, -9..=-7)
                || matches!(
                    (value as i32).unsigned_abs(),
                    77 | 88 | 96..=99 | 777 | 888 | 996..=999 | 7777 | 8888 | 9996..=9999 | 99_999
                ))
    }
}

impl Column<'_> {
    /// The column with these numbers made missing cells. A sparse matrix has none.
    #[doc(hidden)]
    pub fn without_codes(&self, codes: &[f64]) -> Cow<'_, Self> {
        let is_code = |row| self.number(row).is_some_and(|number| codes.contains(&number));
        let rows = 0..self.rows();
        if codes.is_empty() || !rows.clone().any(is_code) {
            return Cow::Borrowed(self);
        }
        let labels =
            rows.clone().map(|row| self.label(row).filter(|_| !is_code(row)).unwrap_or_default());
        let Some(numbers) = self.as_given_numbers() else {
            return Cow::Owned(Self::text(self.name(), labels));
        };
        let number = |row| if is_code(row) { f64::NAN } else { numbers.get(row) };
        let column = Self::numbers(self.name(), rows.map(number).collect::<Vec<_>>());
        Cow::Owned(if self.has_digits() { column.with_digits(labels) } else { column })
    }
}
