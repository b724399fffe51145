//! A table as learners see it: checked numbers and category codes, in the schema's order.

use std::borrow::Cow;

use super::Field;
use crate::data::{MISSING, Numbers, SparseRows};
use crate::num::spread_evenly;

pub(crate) struct Features<'a> {
    pub(crate) rows: usize,
    pub(crate) columns: Vec<Feature<'a>>,
    /// The same values as one row-major matrix, where they came as one.
    pub(crate) matrix: Option<&'a [f64]>,
}

pub(crate) static NO_FEATURES: Features = Features { rows: 0, columns: Vec::new(), matrix: None };

#[derive(Clone)]
pub(crate) enum Feature<'a> {
    /// Finite, or NaN where missing.
    Number(Numbers<'a>),
    /// Codes below `levels`, or [`MISSING`].
    Category { codes: Vec<u32>, levels: usize },
    /// The terms of a text, a sparse matrix, or vectors.
    Sparse(Cow<'a, SparseRows>),
}

impl Feature<'_> {
    /// A number or a category's code; NaN if it is missing.
    #[inline]
    pub(crate) fn cell(&self, row: usize) -> f64 {
        match self {
            Self::Number(numbers) => numbers.get(row),
            Self::Category { codes, .. } if codes[row] != MISSING => codes[row].into(),
            _ => f64::NAN,
        }
    }
}

impl Features<'_> {
    /// The columns of text and sparse matrices, each with its place among the features.
    pub(crate) fn sparse(&self) -> impl Iterator<Item = (usize, &SparseRows)> {
        self.columns.iter().enumerate().filter_map(|(at, feature)| match feature {
            Feature::Sparse(rows) => Some((at, &**rows)),
            _ => None,
        })
    }

    /// Whether a row has a cell in each of these features.
    pub(crate) fn is_complete(&self, row: usize, required: &[usize]) -> bool {
        required.iter().all(|&feature| match &self.columns[feature] {
            Feature::Number(numbers) => !numbers.get(row).is_nan(),
            Feature::Category { codes, .. } => codes[row] != MISSING,
            Feature::Sparse(_) => true,
        })
    }

    /// A copy of some rows.
    pub(crate) fn take(&self, rows: &[u32]) -> Features<'static> {
        let take = |feature: &Feature| match feature {
            Feature::Number(numbers) => Feature::Number(numbers.take(rows)),
            Feature::Category { codes, levels } => Feature::Category {
                codes: rows.iter().map(|&row| codes[row as usize]).collect(),
                levels: *levels,
            },
            Feature::Sparse(all) => {
                Feature::Sparse(Cow::Owned(all.take(rows.iter().map(|&row| row as usize))))
            }
        };
        Features {
            rows: rows.len(),
            columns: self.columns.iter().map(take).collect(),
            matrix: None,
        }
    }
}

impl Field {
    /// The name of one column of a sparse feature that is no embedding.
    pub(crate) fn column_name(&self, column: usize) -> String {
        match (&self.vocabulary, &self.vectors) {
            (_, Some(vectors)) => vectors.columns[column].clone(),
            (Some(vocabulary), _) => format!("{}: {}", self.name, vocabulary.name(column)),
            _ => format!("x{column}"),
        }
    }
}

/// At most so many positions below `len`, rising: all of them if they are few.
pub(crate) fn sample_of(most: usize, len: usize) -> Vec<u32> {
    if len <= most {
        return (0..len as u32).collect();
    }
    let mut positions: Vec<u32> = spread_evenly(most, len).map(|at| at as u32).collect();
    positions.sort_unstable();
    positions.dedup();
    positions
}
