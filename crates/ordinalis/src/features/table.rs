//! A table as learners see it: checked numbers and category codes, in the schema's order.

use std::borrow::Cow;

use crate::data::{MISSING, Numbers, SparseRows};

pub(crate) struct Features<'a> {
    pub(crate) rows: usize,
    pub(crate) columns: Vec<Feature<'a>>,
    /// The same values as one row-major matrix, where they came as one.
    pub(crate) matrix: Option<&'a [f64]>,
}

#[derive(Clone)]
pub(crate) enum Feature<'a> {
    /// Finite, or NaN where missing.
    Number(Numbers<'a>),
    /// Codes below `levels`, or [`MISSING`].
    Category { codes: Vec<u32>, levels: usize },
    /// The terms of a text, or a sparse matrix.
    Sparse(Cow<'a, SparseRows>),
}

impl Features<'_> {
    pub(crate) fn has_sparse(&self) -> bool {
        self.columns.iter().any(|feature| matches!(feature, Feature::Sparse(_)))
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
