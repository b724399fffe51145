//! Which columns a model reads, and how it turns them into features.

mod vectors;

use std::borrow::Cow;
use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Feature, Features, Vocabulary};
use crate::base::{Error, Notice, Progress, Result, listed, quoted};
use crate::data::{Cells, label_number, number_label, number_spelling};
use crate::data::{Column, MISSING, Numbers, Table, Vectors};

/// How a model reads one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FeatureKind {
    /// As numbers.
    Number,
    /// As unordered categories.
    Category,
    /// As free text.
    Text,
    /// As the rows of a sparse matrix.
    Sparse,
    /// As a vector for each item, from the places of a list.
    Vectors,
}

/// The features of a model, saved with it so that new tables are read as the first one was.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Schema {
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) kind: FeatureKind,
    /// The categories in sorted order; a cell's code is its index here.
    pub(crate) levels: Vec<String>,
    /// The terms of free text.
    pub(crate) vocabulary: Option<Vocabulary>,
    /// A cluster has none, so they are never sent.
    #[serde(skip)]
    pub(crate) vectors: Option<Box<Vectors>>,
    /// The number of columns of a sparse matrix.
    pub(crate) width: Option<usize>,
    /// Whether these are the groups of a random intercept, which new items may lack or add to.
    pub(crate) is_group: bool,
    /// Whether a value reads the same from every frame and file format. The models of release 0.1
    /// lack it, and keep the reading that they were fitted with.
    pub(crate) uniform_reading: bool,
    /// The numbers that count as missing cells.
    pub(crate) missing_codes: Vec<f64>,
    /// The rising codes of the categories that no row of the fit had, which count as unseen.
    pub(crate) unused_levels: Vec<u32>,
}

impl Schema {
    /// Makes a feature of every column. Text is categorical unless it is named in `text`, and so are
    /// the numbers in `categorical`.
    pub(crate) fn infer(
        table: &Table,
        categorical: &[String],
        text: &[String],
        progress: &Progress,
    ) -> Result<Self> {
        table.select(categorical.iter().chain(text).map(String::as_str))?;
        if let Some(both) = text.iter().find(|name| categorical.contains(name)) {
            let fault = format!("column {} cannot be both text and categorical", quoted(both));
            return Err(Error::setting(fault));
        }
        let field = |column: &Column| {
            let named_in = |names: &[String]| names.iter().any(|name| name == column.name());
            let field = |kind| Field::new(column.name(), kind);
            Ok(match &column.cells {
                Cells::Sparse(rows) => {
                    Field { width: Some(rows.width()), ..field(FeatureKind::Sparse) }
                }
                _ if named_in(text) => Field {
                    vocabulary: Some(Vocabulary::of(&column.tidied().as_text(), progress)?),
                    ..field(FeatureKind::Text)
                },
                Cells::Numbers(_) if !named_in(categorical) => field(FeatureKind::Number),
                _ => {
                    let (levels, filled) = column.levels();
                    Field::category(column.name(), levels, filled, named_in(categorical))
                        .map_err(|error| table.origin().blame(error))?
                }
            })
        };
        Ok(Self { fields: table.columns().iter().map(field).collect::<Result<_>>()? })
    }

    /// Marks the categories that none of these rows has: a fit to them says nothing about those.
    pub(crate) fn mark_unused_levels(&mut self, features: &Features, rows: &[u32]) {
        for (field, feature) in self.fields.iter_mut().zip(&features.columns) {
            let Feature::Category { codes, levels } = feature else { continue };
            let mut is_used = vec![false; *levels];
            let filled =
                rows.iter().map(|&row| codes[row as usize]).filter(|&code| code != MISSING);
            filled.for_each(|code| is_used[code as usize] = true);
            field.unused_levels =
                (0..*levels as u32).filter(|&code| !is_used[code as usize]).collect();
        }
    }

    /// The features of an empty table, if all are dense.
    pub(crate) fn without_rows(&self) -> Features<'static> {
        let feature = |field: &Field| match field.kind {
            FeatureKind::Category => {
                Feature::Category { codes: Vec::new(), levels: field.levels.len() }
            }
            _ => Feature::Number(Numbers::new(Vec::new())),
        };
        Features { rows: 0, columns: self.fields.iter().map(feature).collect(), matrix: None }
    }

    /// Finds each feature by name. A category that the schema lacks counts as missing, with a notice.
    pub(crate) fn encode<'t>(
        &self,
        table: &'t Table,
        notices: &mut Vec<Notice>,
    ) -> Result<Features<'t>> {
        self.encode_with(table, notices, &Progress::default())
    }

    /// Like [`encode`](Self::encode), but it can be cancelled, as long texts need.
    pub(crate) fn encode_with<'t>(
        &self,
        table: &'t Table,
        notices: &mut Vec<Notice>,
        progress: &Progress,
    ) -> Result<Features<'t>> {
        let is_given = |field: &&Field| {
            field.vectors.is_none() && (!field.is_group || table.column(&field.name).is_ok())
        };
        let mut found = table
            .select(self.fields.iter().filter(is_given).map(|field| field.name.as_str()))?
            .into_iter();
        let mut unseen = Vec::new();
        let mut columns = Vec::with_capacity(self.fields.len());
        for field in &self.fields {
            if let Some(vectors) = &field.vectors {
                let rows = vectors.encode(table, &field.name, &field.missing_codes, progress)?;
                columns.push(Feature::Sparse(Cow::Owned(rows)));
                continue;
            }
            let Some(column) = is_given(&field).then(|| found.next()).flatten() else {
                columns.push(Feature::Category {
                    codes: vec![MISSING; table.rows()],
                    levels: field.levels.len(),
                });
                continue;
            };
            let answers = column.without_codes(&field.missing_codes);
            columns.push(match (field.kind, &field.vocabulary) {
                (FeatureKind::Number, _) => Feature::Number(match answers {
                    Cow::Borrowed(column) => table.as_numbers(column)?,
                    Cow::Owned(column) => {
                        Numbers::new(Vec::from_iter(table.as_numbers(&column)?.iter()))
                    }
                }),
                (FeatureKind::Category, _) => field.encode_categories(&answers, &mut unseen)?,
                (FeatureKind::Text, Some(vocabulary)) if !column.is_sparse() => Feature::Sparse(
                    Cow::Owned(vocabulary.encode(&field.labelled(&answers).as_text(), progress)?),
                ),
                _ => field.encode_sparse(column).map_err(|error| table.origin().blame(error))?,
            });
        }
        if !unseen.is_empty() {
            notices.push(Notice::note(format!(
                "categories not seen in training count as missing: {}",
                unseen.join("; ")
            )));
        }
        let as_given = self.fields.len() == table.columns().len()
            && (self.fields.iter().zip(table.columns())).all(|(field, column)| {
                field.name == column.name()
                    && field.kind == FeatureKind::Number
                    && field.missing_codes.is_empty()
            });
        let features =
            Features { rows: table.rows(), columns, matrix: table.matrix.filter(|_| as_given) };
        if let Some((row, index)) = first_infinity(&features) {
            let error = Error::data("the value is infinite")
                .with_hint("use a finite number, or leave the cell empty");
            return Err(table.blame_cell(row, table.column(&self.fields[index].name)?, error));
        }
        Ok(features)
    }
}

impl FeatureKind {
    /// Whether so many different values in `filled` cells are rather ids or free text.
    #[doc(hidden)]
    pub fn are_too_distinct_for_categories(values: usize, filled: usize) -> bool {
        /// A few different values among as few rows say nothing about what the column is.
        const FEWEST: usize = 20;

        values >= FEWEST && 10 * values > 9 * filled
    }
}

impl Field {
    fn new(name: &str, kind: FeatureKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            levels: Vec::new(),
            vocabulary: None,
            vectors: None,
            width: None,
            is_group: false,
            uniform_reading: true,
            missing_codes: Vec::new(),
            unused_levels: Vec::new(),
        }
    }

    pub(crate) fn number(name: String) -> Self {
        Self::new(&name, FeatureKind::Number)
    }

    /// A feature of the categories that occur in `filled` cells: in numeric order if they are all
    /// numbers, and else in alphabetical order.
    pub(crate) fn category(
        name: &str,
        mut levels: Vec<String>,
        filled: usize,
        is_declared: bool,
    ) -> Result<Self> {
        if !is_declared && FeatureKind::are_too_distinct_for_categories(levels.len(), filled) {
            let fault = format!(
                "{} of its {filled} values differ, so it is not a column of categories",
                levels.len()
            );
            return Err(Error::data(fault).in_column(name).with_hints(
                format!("use --id {0} if it names the items, --text {0} if it is free text, or --ignore {0}", quoted(name)),
                "drop the column, or name it in text= if it is free text, or in categorical=",
            ));
        }
        levels.sort_by_cached_key(|level| (level.to_lowercase(), level.clone()));
        if levels.iter().all(|level| label_number(level).is_some()) {
            levels.sort_by(|a, b| {
                label_number(a).partial_cmp(&label_number(b)).expect("both are finite")
            });
        }
        Ok(Self { levels, ..Self::new(name, FeatureKind::Category) })
    }

    pub(crate) fn is_dense(&self) -> bool {
        matches!(self.kind, FeatureKind::Number | FeatureKind::Category)
    }

    /// How many columns the feature has, if it is sparse.
    pub(crate) fn sparse_width(&self) -> Option<usize> {
        match self.kind {
            FeatureKind::Text => self.vocabulary.as_ref().map(Vocabulary::width),
            FeatureKind::Sparse => self.width,
            FeatureKind::Vectors => self.vectors.as_ref().map(|vectors| vectors.width()),
            FeatureKind::Number | FeatureKind::Category => None,
        }
    }

    /// A column whose cells are labels or texts, as this field reads it.
    fn labelled<'c, 'a>(&self, column: &'c Column<'a>) -> Cow<'c, Column<'a>> {
        if self.uniform_reading { column.tidied() } else { column.without_digits() }
    }

    fn encode_sparse<'t>(&self, column: &'t Column) -> Result<Feature<'t>> {
        match &column.cells {
            Cells::Sparse(rows) if Some(rows.width()) == self.sparse_width() => {
                Ok(Feature::Sparse(Cow::Borrowed(rows)))
            }
            _ => {
                let width = self.sparse_width().unwrap_or(0);
                Err(Error::data(format!(
                    "the model was fitted to a sparse matrix of {width} columns"
                ))
                .in_column(&self.name)
                .with_hints("predict with it from Python", "give a matrix of that width"))
            }
        }
    }

    fn encode_categories(
        &self,
        column: &Column,
        unseen: &mut Vec<String>,
    ) -> Result<Feature<'static>> {
        // A category that is a number may come back in another spelling, such as 3.0 for 3.
        let spelling = number_spelling(&self.levels);
        let as_number = |label: &str| match (self.uniform_reading, label.parse::<i128>()) {
            (true, Ok(integer)) => Some(integer.to_string()),
            (true, Err(_)) => spelling(label),
            (false, _) => label_number(label).map(number_label),
        };
        let exact: HashMap<&str, u32> = self.levels.iter().map(String::as_str).zip(0..).collect();
        let numbers: HashMap<String, u32> = self
            .levels
            .iter()
            .zip(0..)
            .filter_map(|(level, code)| Some((as_number(level)?, code)))
            .collect();
        let mut unknown = Vec::new();
        let codes = self.labelled(column).as_text().translate(MISSING, |_, cell| {
            let code = exact.get(cell).or_else(|| numbers.get(&as_number(cell)?));
            let code = code.filter(|code| self.unused_levels.binary_search(code).is_err());
            if code.is_none() {
                unknown.push(cell.to_owned());
            }
            Ok(code.copied().unwrap_or(MISSING))
        })?;
        if !unknown.is_empty() && !self.is_group {
            unseen.push(format!("{} in column {}", listed(unknown), quoted(&self.name)));
        }
        Ok(Feature::Category { codes, levels: self.levels.len() })
    }
}

/// The row and column of the first infinite value.
fn first_infinity(features: &Features) -> Option<(usize, usize)> {
    const CHUNK: usize = 1 << 16;
    // No early exit, so that the loop is vectorised.
    let any_infinite =
        |values: &[f64]| values.iter().fold(false, |found, value| found | value.is_infinite());
    if features.matrix.is_some_and(|matrix| !matrix.par_chunks(CHUNK).any(any_infinite)) {
        return None;
    }
    let in_column = |(index, feature): (usize, &Feature)| match feature {
        Feature::Number(numbers) => Some((numbers.iter().position(f64::is_infinite)?, index)),
        Feature::Category { .. } | Feature::Sparse(_) => None,
    };
    features.columns.par_iter().enumerate().filter_map(in_column).min()
}
