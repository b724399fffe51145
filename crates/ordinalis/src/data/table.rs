//! Named columns of equal length, and where they came from.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::by_name;
use super::column::{Cells, Column, Numbers, label_number};
use crate::base::{Error, Result, listed, quoted};

/// Named columns of equal length, one row an item.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    columns: Vec<Column<'a>>,
    rows: usize,
    origin: Origin,
    /// The row-major matrix that the columns are views of, which learners read fastest.
    pub(crate) matrix: Option<&'a [f64]>,
}

/// Where a table came from, so that an error can name the file and the line.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    source: Option<Arc<str>>,
    lines: Option<Arc<Vec<u64>>>,
    /// For a table that was taken from another, each row's place in the first.
    rows: Option<Arc<Vec<usize>>>,
}

impl Origin {
    /// An argument or a file without lines, whose rows are counted from 0.
    pub fn named(source: &str) -> Self {
        Self { source: Some(source.into()), ..Self::default() }
    }

    /// A file, with the line on which each row starts.
    pub fn file(source: &str, lines: Vec<u64>) -> Self {
        Self { source: Some(source.into()), lines: Some(Arc::new(lines)), rows: None }
    }

    /// Places an error in the table as a whole.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match &self.source {
            Some(source) => error.in_source(&**source),
            None => error,
        }
    }

    /// Places an error in one row.
    pub(crate) fn blame_row(&self, row: usize, error: Error) -> Error {
        let row = self.first_row(row);
        match self.lines.as_ref().and_then(|lines| lines.get(row)) {
            Some(&line) => self.blame(error).at_line(line),
            None => self.blame(error).at_row(row),
        }
    }

    /// Places a learner's error, which can name only a row of the features that it was given.
    pub(crate) fn locate(&self, error: Error) -> Error {
        match error.bare_row() {
            Some(row) => self.blame_row(row, error),
            None => error,
        }
    }

    fn first_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }
}

impl<'a> Table<'a> {
    /// The most rows that a table may have: items are numbered with 32 bits.
    const MAX_ROWS: usize = i32::MAX as usize;

    /// A table of columns that have one length and different names.
    pub fn new(columns: Vec<Column<'a>>) -> Result<Self> {
        let rows = columns.first().map_or(0, Column::rows);
        let mut names = HashSet::new();
        for column in &columns {
            if column.rows() != rows {
                let fault =
                    format!("it has {} rows, but the first column has {rows}", column.rows());
                return Err(Error::data(fault).in_column(column.name()));
            }
            if !names.insert(column.name()) {
                let fault = format!("two columns are named {}", quoted(column.name()));
                return Err(Error::data(fault).with_hint("rename or remove one of them"));
            }
        }
        Ok(Self { columns, ..Self::without_columns(rows)? })
    }

    /// A view, without a copy, of a row-major matrix that has one column for each name.
    pub fn from_matrix(names: Vec<String>, values: &'a [f64]) -> Result<Self> {
        let width = names.len();
        if width == 0 || !values.len().is_multiple_of(width) {
            let fault = format!("{} values do not fill rows of {width} columns", values.len());
            return Err(Error::data(fault));
        }
        let view = |(index, name)| Column::strided(name, values.get(index..).unwrap_or(&[]), width);
        let table = Self::new(names.into_iter().enumerate().map(view).collect())?;
        Ok(Self { matrix: Some(values), ..table })
    }

    /// Records where the table came from.
    pub fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// The column of this name, or an error that lists the names there are.
    pub fn column(&self, name: &str) -> Result<&Column<'a>> {
        self.columns.iter().find(|column| column.name() == name).ok_or_else(|| self.no_column(name))
    }

    /// The table without these columns, which must exist. It keeps its rows even with none left.
    pub fn without<S: AsRef<str>>(mut self, names: impl IntoIterator<Item = S>) -> Result<Self> {
        let names: Vec<S> = names.into_iter().collect();
        for name in &names {
            self.column(name.as_ref())?;
            self.matrix = None;
        }
        self.columns.retain(|column| names.iter().all(|name| name.as_ref() != column.name()));
        Ok(self)
    }

    /// Items of which only their number is known.
    pub fn without_columns(rows: usize) -> Result<Self> {
        if rows > Self::MAX_ROWS {
            return Err(Error::data(format!("a table may have at most {} rows", Self::MAX_ROWS)));
        }
        Ok(Self { columns: Vec::new(), rows, origin: Origin::default(), matrix: None })
    }

    /// A copy of some columns, with the table's rows even if there are none.
    pub fn only<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<Self> {
        let columns = self.select(names.into_iter())?.into_iter().cloned().collect();
        Ok(Self { columns, rows: self.rows, origin: self.origin.clone(), matrix: None })
    }

    /// A copy of a column's numbers, with NaN for missing cells.
    #[doc(hidden)]
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.as_numbers(self.column(name)?)?.iter().collect())
    }

    /// Moves a column into a table of its own, which has the same origin.
    #[doc(hidden)]
    pub fn split_off(&mut self, name: &str) -> Result<Self> {
        self.column(name)?;
        self.matrix = None;
        let columns = self.columns.extract_if(.., |column| column.name() == name).collect();
        Ok(Self { columns, rows: self.rows, origin: self.origin.clone(), matrix: None })
    }

    /// The table with only some columns, each given by its new name and its old one.
    #[doc(hidden)]
    pub fn renamed(&self, names: &[(String, String)]) -> Result<Self> {
        let mut table = self.only(names.iter().map(|(_, old)| old.as_str()))?;
        table.columns.iter_mut().zip(names).for_each(|(column, (new, _))| column.rename(new));
        Ok(table)
    }

    /// The table with each column as `change` gives it. It is copied only if one is changed.
    pub(super) fn map_columns<'t>(
        &'t self,
        change: impl Fn(&'t Column<'a>) -> Cow<'t, Column<'a>>,
    ) -> Cow<'t, Self> {
        let columns: Vec<_> = self.columns.iter().map(change).collect();
        if columns.iter().all(|column| matches!(column, Cow::Borrowed(_))) {
            return Cow::Borrowed(self);
        }
        let columns = columns.into_iter().map(Cow::into_owned).collect();
        Cow::Owned(Self { columns, rows: self.rows, origin: self.origin.clone(), matrix: None })
    }

    /// A copy of some rows, whose errors still name their places in this table.
    pub(crate) fn take(&self, rows: &[usize]) -> Table<'static> {
        self.take_by(rows, |column| column.take(rows))
    }

    /// Like [`take`](Self::take), but it leaves the other rows' texts behind.
    pub(crate) fn part(&self, rows: Range<usize>) -> Table<'static> {
        let rows = &Vec::from_iter(rows);
        self.take_by(rows, |column| match &column.cells {
            Cells::Text(text) => {
                Column::text(column.name(), rows.iter().map(|&row| text.get(row).unwrap_or("")))
            }
            _ => column.take(rows),
        })
    }

    fn take_by(&self, rows: &[usize], take: impl Fn(&Column) -> Column<'static>) -> Table<'static> {
        let first_rows = rows.iter().map(|&row| self.origin.first_row(row)).collect();
        Table {
            columns: self.columns.iter().map(take).collect(),
            rows: rows.len(),
            origin: Origin { rows: Some(Arc::new(first_rows)), ..self.origin.clone() },
            matrix: None,
        }
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The column of this name, or else of another spelling of it.
    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Option<&Column<'a>> {
        by_name(name, self.columns.iter().map(|column| (column.name(), column)))
    }

    /// Looks up many columns at once, in time linear in their number.
    pub(crate) fn select<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<Vec<&Column<'a>>> {
        let by_name: HashMap<_, _> =
            self.columns.iter().map(|column| (column.name(), column)).collect();
        names.map(|name| by_name.get(name).copied().ok_or_else(|| self.no_column(name))).collect()
    }

    /// One of this table's columns as numbers. Text must spell numbers.
    pub(crate) fn as_numbers<'t>(&self, column: &'t Column) -> Result<Numbers<'t>> {
        match &column.cells {
            Cells::Numbers(numbers) => Ok(numbers.borrowed()),
            Cells::Sparse(_) => Err(self
                .origin
                .blame(Error::data("it is sparse, not one number a row").in_column(column.name()))),
            Cells::Text(text) => {
                let parse = |row, cell: &str| {
                    label_number(cell).ok_or_else(|| {
                        let error = Error::data(format!("{} is not a number", quoted(cell)));
                        self.blame_cell(
                            row,
                            column,
                            error.with_hint("correct the cell, or leave it empty"),
                        )
                    })
                };
                Ok(Numbers::new(text.translate(f64::NAN, parse)?))
            }
        }
    }

    pub(crate) fn blame_cell(&self, row: usize, column: &Column, error: Error) -> Error {
        self.origin.blame_row(row, error).in_column(column.name())
    }

    fn no_column(&self, name: &str) -> Error {
        let hint = match self.find(name) {
            Some(meant) => format!("spell it {}, as the table does", quoted(meant.name())),
            None => format!("its columns are {}", listed(self.columns.iter().map(Column::name))),
        };
        self.origin
            .blame(Error::data(format!("there is no column {}", quoted(name))).with_hint(hint))
    }
}
