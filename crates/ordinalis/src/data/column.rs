//! One named column of numbers or text.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{MISSING, SparseRows, tidy};
use crate::base::{Error, Result};

/// A named column. Numbers may be borrowed; NaN and empty text are missing cells.
#[derive(Clone, Debug)]
pub struct Column<'a> {
    name: String,
    pub(crate) cells: Cells<'a>,
    /// The same cells as text, if they are integers too long for a float to tell apart.
    digits: Option<Box<Column<'static>>>,
    is_in_list: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Cells<'a> {
    Numbers(Numbers<'a>),
    Text(Text),
    Sparse(SparseRows),
}

/// Every `stride`-th value of a slice, so that a column of a row-major matrix needs no copy.
#[derive(Clone, Debug)]
pub(crate) struct Numbers<'a> {
    values: Cow<'a, [f64]>,
    stride: usize,
}

/// Dictionary-encoded text: each cell is an index into `levels`, or [`MISSING`].
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub(crate) levels: Vec<String>,
    pub(crate) codes: Vec<u32>,
}

impl<'a> Column<'a> {
    fn new(name: impl Into<String>, cells: Cells<'a>) -> Self {
        Self { name: name.into(), cells, digits: None, is_in_list: false }
    }

    /// A column of numbers, borrowed or owned.
    pub fn numbers(name: impl Into<String>, values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self::new(name, Cells::Numbers(Numbers::new(values)))
    }

    /// These numbers with the digits of each, which keep long integers apart as categories.
    #[doc(hidden)]
    pub fn with_digits<S: AsRef<str>>(self, digits: impl IntoIterator<Item = S>) -> Self {
        Self { digits: Some(Box::new(Column::text("", digits))), ..self }
    }

    /// Marks a column named `v_0`, `v_1`... as one place of the vector `v`. The places stand side by
    /// side in the table, and a model with fitted priors reads them as one feature.
    pub fn in_list(self) -> Self {
        Self { is_in_list: true, ..self }
    }

    /// The name of the list that it is a place of.
    pub(crate) fn list(&self) -> Option<&str> {
        Some(self.name.rsplit_once('_').filter(|_| self.is_in_list)?.0)
    }

    /// A column of text.
    pub fn text<S: AsRef<str>>(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::new(name, Cells::Text(Text::encode(cells)))
    }

    /// A column of text that is already encoded: each cell is an index into `levels`, which must
    /// all differ, or `None` if it is missing.
    pub fn coded(
        name: impl Into<String>,
        levels: Vec<String>,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let name = name.into();
        let checked = codes.into_iter().enumerate().map(|(row, code)| match code {
            None => Ok(MISSING),
            Some(code) => match levels.get(code as usize) {
                Some(level) => Ok(if level.is_empty() { MISSING } else { code }),
                None => Err(Error::data(format!("code {code} has no level"))
                    .at_row(row)
                    .in_column(&name)),
            },
        });
        let codes = checked.collect::<Result<_>>()?;
        Ok(Self::new(name, Cells::Text(Text { levels, codes })))
    }

    /// Many numeric features, mostly zero, as one column. Row `i` has the `values` and `columns` at
    /// `starts[i]..starts[i + 1]`, as in SciPy's CSR matrices. Values are kept in single precision.
    pub fn sparse(
        name: impl Into<String>,
        width: usize,
        starts: &[usize],
        columns: &[u32],
        values: &[f64],
    ) -> Result<Self> {
        let rows = SparseRows::from_parts(width, starts, columns, values)?;
        Ok(Self::new(name, Cells::Sparse(rows)))
    }

    pub(crate) fn strided(name: String, values: &'a [f64], stride: usize) -> Self {
        Self::new(name, Cells::Numbers(Numbers { values: values.into(), stride }))
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.name);
    }

    /// A cell as text, or `None` if it is missing. Whole numbers have no decimal point.
    ///
    /// # Panics
    /// If the column has no such row.
    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        match self.spelled() {
            Cells::Numbers(numbers) => {
                Some(numbers.get(row)).filter(|x| !x.is_nan()).map(|x| number_label(x).into())
            }
            Cells::Text(text) => text.get(row).map(Cow::Borrowed),
            Cells::Sparse(_) => None,
        }
    }

    /// A cell as a number, if it is one or spells one.
    #[doc(hidden)]
    #[inline]
    pub fn number(&self, row: usize) -> Option<f64> {
        match &self.cells {
            Cells::Numbers(numbers) => Some(numbers.get(row)).filter(|number| !number.is_nan()),
            Cells::Text(text) => text.get(row).and_then(label_number),
            Cells::Sparse(_) => None,
        }
    }

    /// A copy of some rows, in the order given.
    ///
    /// # Panics
    /// If the column has no such row.
    pub fn take(&self, rows: &[usize]) -> Column<'static> {
        let cells = match &self.cells {
            Cells::Numbers(numbers) => Cells::Numbers(Numbers::new(Vec::from_iter(
                rows.iter().map(|&row| numbers.get(row)),
            ))),
            Cells::Text(Text { levels, codes }) => Cells::Text(Text {
                levels: levels.clone(),
                codes: rows.iter().map(|&row| codes[row]).collect(),
            }),
            Cells::Sparse(all) => Cells::Sparse(all.take(rows.iter().copied())),
        };
        let digits = self.digits.as_ref().map(|digits| Box::new(digits.take(rows)));
        Column { name: self.name.clone(), cells, digits, is_in_list: self.is_in_list }
    }

    pub(super) fn has_digits(&self) -> bool {
        self.digits.is_some()
    }

    /// The cells from which labels are made.
    fn spelled(&self) -> &Cells<'a> {
        self.digits.as_ref().map_or(&self.cells, |digits| &digits.cells)
    }

    /// The column as floats hold it, in which long integers are rounded.
    pub(crate) fn without_digits(&self) -> Cow<'_, Self> {
        match self.digits {
            Some(_) => Cow::Owned(Self::new(&self.name, self.cells.clone())),
            None => Cow::Borrowed(self),
        }
    }

    /// The column with any text [`tidy`].
    pub(crate) fn tidied(&self) -> Cow<'_, Self> {
        match &self.cells {
            Cells::Text(text) if text.levels.iter().any(|level| tidy(level) != **level) => {
                let cells = (0..self.rows()).map(|row| tidy(text.get(row).unwrap_or_default()));
                Cow::Owned(Self::text(&self.name, cells))
            }
            _ => Cow::Borrowed(self),
        }
    }

    /// The number of cells.
    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Numbers(numbers) => numbers.len(),
            Cells::Text(text) => text.codes.len(),
            Cells::Sparse(rows) => rows.rows(),
        }
    }

    /// The rows that share each value. A missing cell is in no group.
    pub(crate) fn groups(&self, rows: usize) -> Result<Vec<Vec<usize>>> {
        if self.rows() != rows {
            return Err(Error::data(format!("there are {} groups for {rows} items", self.rows())));
        }
        let text = self.as_text();
        let mut groups = vec![Vec::new(); text.levels.len()];
        for row in (0..rows).filter(|&row| text.get(row).is_some()) {
            groups[text.codes[row] as usize].push(row);
        }
        Ok(groups)
    }

    /// Whether the cells are numbers, and not text that may spell them.
    #[doc(hidden)]
    pub fn holds_numbers(&self) -> bool {
        matches!(self.cells, Cells::Numbers(_))
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.cells, Cells::Sparse(_))
    }

    /// The cells, if they came as numbers.
    pub(crate) fn as_given_numbers(&self) -> Option<&Numbers<'_>> {
        match &self.cells {
            Cells::Numbers(numbers) => Some(numbers),
            _ => None,
        }
    }

    /// The different [`tidy`] labels that occur, and how many cells hold one.
    pub(crate) fn levels(&self) -> (Vec<String>, usize) {
        let tidied = self.tidied();
        let text = tidied.as_text();
        let levels = text.used_levels().into_iter().map(|(_, level)| level.to_owned()).collect();
        (levels, text.codes.iter().filter(|&&code| code != MISSING).count())
    }

    /// The cells as text, whatever their type.
    pub(crate) fn as_text(&self) -> Cow<'_, Text> {
        match self.spelled() {
            Cells::Text(text) => Cow::Borrowed(text),
            Cells::Numbers(numbers) => Cow::Owned(Text::of_numbers(numbers)),
            Cells::Sparse(rows) => {
                Cow::Owned(Text { levels: Vec::new(), codes: vec![MISSING; rows.rows()] })
            }
        }
    }
}

impl<'a> Numbers<'a> {
    pub(crate) fn new(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self { values: values.into(), stride: 1 }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len().div_ceil(self.stride)
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> f64 {
        self.values[row * self.stride]
    }

    /// Asks for a row ahead of its use. It may be past the end.
    #[inline(always)]
    pub(crate) fn fetch(&self, row: usize) {
        if let Some(value) = self.values.get(row * self.stride) {
            crate::num::prefetch(value);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = f64> + '_ {
        self.values.iter().step_by(self.stride).copied()
    }

    pub(crate) fn borrowed(&self) -> Numbers<'_> {
        Numbers { values: Cow::Borrowed(&self.values), stride: self.stride }
    }

    pub(crate) fn take(&self, rows: &[u32]) -> Numbers<'static> {
        Numbers::new(rows.iter().map(|&row| self.get(row as usize)).collect::<Vec<_>>())
    }
}

impl Text {
    fn encode<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> Self {
        let mut levels = Vec::new();
        let mut known = HashMap::from([(String::new(), MISSING)]);
        let code = |cell: S| {
            let cell = cell.as_ref();
            known.get(cell).copied().unwrap_or_else(|| {
                known.insert(cell.to_owned(), levels.len() as u32);
                levels.push(cell.to_owned());
                levels.len() as u32 - 1
            })
        };
        let codes = cells.into_iter().map(code).collect();
        Self { levels, codes }
    }

    fn of_numbers(numbers: &Numbers) -> Self {
        let mut levels = Vec::new();
        let mut known = HashMap::new();
        // Grades are mostly small whole numbers, which this spares the hashing.
        let mut recent = [(f64::NAN, MISSING); 1024];
        let code = |value: f64| {
            let (last, code) = &mut recent[value as usize % 1024];
            if value.is_nan() {
                return MISSING;
            }
            if *last != value {
                *last = value;
                *code = *known.entry((value + 0.0).to_bits()).or_insert_with(|| {
                    levels.push(number_label(value));
                    levels.len() as u32 - 1
                });
            }
            *code
        };
        let codes = numbers.iter().map(code).collect();
        Self { levels, codes }
    }

    pub(crate) fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(self.codes[row] as usize).map(String::as_str)
    }

    /// Each level that some cell holds, with the first such row, in the order of those rows.
    pub(crate) fn used_levels(&self) -> Vec<(usize, &str)> {
        let mut seen = vec![false; self.levels.len()];
        let first = |(row, &code): (usize, &u32)| {
            let seen = seen.get_mut(code as usize)?;
            (!std::mem::replace(seen, true)).then(|| (row, self.levels[code as usize].as_str()))
        };
        self.codes.iter().enumerate().filter_map(first).collect()
    }

    /// Translates each used level once, given its first row, and then every cell.
    pub(crate) fn translate<T: Copy>(
        &self,
        missing: T,
        mut translate: impl FnMut(usize, &str) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut translated = vec![missing; self.levels.len()];
        for (row, level) in self.used_levels() {
            translated[self.codes[row] as usize] = translate(row, level)?;
        }
        let cell = |&code: &u32| translated.get(code as usize).copied().unwrap_or(missing);
        Ok(self.codes.iter().map(cell).collect())
    }
}

/// How a number is spelled as a label. Adding zero turns -0 into 0.
pub(crate) fn number_label(value: f64) -> String {
    (value + 0.0).to_string()
}

/// The finite number that a label spells, if any.
pub(crate) fn label_number(label: &str) -> Option<f64> {
    label.trim().parse().ok().filter(|value: &f64| value.is_finite())
}
