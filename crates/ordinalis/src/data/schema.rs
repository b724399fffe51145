//! Which columns a model reads, and how it turns them into features.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::column::{Cells, label_number, number_label};
use super::{Column, Feature, Features, MISSING, Table};
use crate::error::{Error, Result};
use crate::message::{Notice, listed, quoted};

/// How a model reads one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FeatureKind {
    /// As numbers.
    Number,
    /// As unordered categories.
    Category,
}

/// The features of a model, saved with it so that new tables are read as the first one was.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Schema {
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) kind: FeatureKind,
    /// The categories in sorted order; a cell's code is its index here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) levels: Vec<String>,
}

impl Schema {
    /// Makes a feature of every column: text is categorical, and so are the numbers in `categorical`.
    pub(crate) fn infer(table: &Table, categorical: &[String]) -> Result<Self> {
        table.select(categorical.iter().map(String::as_str))?;
        let field = |column: &Column| {
            let name = column.name().to_owned();
            let declared = categorical.contains(&name);
            if matches!(column.cells, Cells::Numbers(_)) && !declared {
                return Ok(Field { name, kind: FeatureKind::Number, levels: Vec::new() });
            }
            let levels =
                sorted_levels(column, declared).map_err(|error| table.origin().blame(error))?;
            Ok(Field { name, kind: FeatureKind::Category, levels })
        };
        Ok(Self { fields: table.columns().iter().map(field).collect::<Result<_>>()? })
    }

    /// Finds each feature by name. A category that the schema lacks counts as missing, with a notice.
    pub(crate) fn encode<'t>(
        &self,
        table: &'t Table,
        notices: &mut Vec<Notice>,
    ) -> Result<Features<'t>> {
        let found = table.select(self.fields.iter().map(|field| field.name.as_str()))?;
        let mut unseen = Vec::new();
        let mut columns = Vec::with_capacity(found.len());
        for (field, column) in self.fields.iter().zip(&found) {
            columns.push(match field.kind {
                FeatureKind::Number => Feature::Number(table.as_numbers(column)?),
                FeatureKind::Category => field.encode_categories(column, &mut unseen)?,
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
                field.name == column.name() && field.kind == FeatureKind::Number
            });
        let features =
            Features { rows: table.rows(), columns, matrix: table.matrix.filter(|_| as_given) };
        if let Some((row, index)) = first_infinity(&features) {
            let error = Error::data("the value is infinite")
                .with_hint("use a finite number, or leave the cell empty");
            return Err(table.blame_cell(row, found[index], error));
        }
        Ok(features)
    }
}

impl Field {
    fn encode_categories(
        &self,
        column: &Column,
        unseen: &mut Vec<String>,
    ) -> Result<Feature<'static>> {
        // A category that is a number may come back in another spelling, such as 3.0 for 3.
        let as_number = |label: &str| label_number(label).map(number_label);
        let exact: HashMap<&str, u32> = self.levels.iter().map(String::as_str).zip(0..).collect();
        let numbers: HashMap<String, u32> = self
            .levels
            .iter()
            .zip(0..)
            .filter_map(|(level, code)| Some((as_number(level)?, code)))
            .collect();
        let mut unknown = Vec::new();
        let codes = column.as_text().translate(MISSING, |_, cell| {
            let code = exact.get(cell).or_else(|| numbers.get(&as_number(cell)?));
            if code.is_none() {
                unknown.push(cell.to_owned());
            }
            Ok(code.copied().unwrap_or(MISSING))
        })?;
        if !unknown.is_empty() {
            unseen.push(format!("{} in column {}", listed(unknown), quoted(&self.name)));
        }
        Ok(Feature::Category { codes, levels: self.levels.len() })
    }
}

/// The levels that occur, in numeric order if they are all numbers and else in alphabetical order.
fn sorted_levels(column: &Column, declared: bool) -> Result<Vec<String>> {
    /// A few different values among as few rows say nothing about what the column is.
    const FEWEST_TO_REFUSE: usize = 20;

    let text = column.as_text();
    let mut levels: Vec<&str> = text.used_levels().into_iter().map(|(_, level)| level).collect();
    let filled = text.codes.iter().filter(|&&code| code != MISSING).count();
    if !declared && levels.len() >= FEWEST_TO_REFUSE && 10 * levels.len() > 9 * filled {
        let name = column.name();
        let fault = format!(
            "{} of its {filled} values differ, so it is not a column of categories",
            levels.len()
        );
        return Err(Error::data(fault).in_column(name).with_hints(
            format!("use --id {0} if it names the items, or --ignore {0}", quoted(name)),
            "drop the column, or name it in categorical= if it does hold categories",
        ));
    }
    levels.sort_by_cached_key(|level| (level.to_lowercase(), *level));
    if levels.iter().all(|level| label_number(level).is_some()) {
        levels.sort_by(|a, b| {
            label_number(a).partial_cmp(&label_number(b)).expect("both are finite")
        });
    }
    Ok(levels.into_iter().map(str::to_owned).collect())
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
        Feature::Category { .. } => None,
    };
    features.columns.par_iter().enumerate().filter_map(in_column).min()
}
