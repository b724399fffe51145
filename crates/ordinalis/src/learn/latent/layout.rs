//! Features as blocks of sparse rows: the numbers, the indicators, and then each sparse feature.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::base::{Result, ensure_intact};
use crate::data::{MISSING, Numbers, SparseRows};
use crate::features::{Feature, FeatureKind, Features, Schema};

/// The mean of each column of numbers and the inverse of its spread, which is zero for a constant.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Layout {
    pub(crate) numbers: Vec<(f64, f64)>,
}

impl Layout {
    /// Standardises over rows with these weights.
    pub(super) fn of(features: &Features, weights: &[f64]) -> Self {
        let standard = |numbers: &Numbers| {
            let cells = || numbers.iter().zip(weights).filter(|(x, w)| !x.is_nan() && **w > 0.0);
            let Some((origin, _)) = cells().next() else { return (0.0, 0.0) };
            let total: f64 = cells().map(|(_, weight)| weight).sum();
            let mean = origin + cells().map(|(x, w)| w * (x - origin)).sum::<f64>() / total;
            let variance = cells().map(|(x, w)| w * (x - mean).powi(2)).sum::<f64>() / total;
            (mean, if variance > 0.0 { 1.0 / variance.sqrt() } else { 0.0 })
        };
        Self { numbers: number_columns(features).map(standard).collect() }
    }

    pub(crate) fn blocks<'f>(&self, features: &'f Features) -> Vec<Cow<'f, SparseRows>> {
        let sparse = features.columns.iter().filter_map(|feature| match feature {
            Feature::Sparse(rows) => Some(Cow::Borrowed(&**rows)),
            _ => None,
        });
        let dense = [self.standardised(features), indicators(features)];
        dense.into_iter().map(Cow::Owned).chain(sparse).collect()
    }

    /// A missing cell is its column's mean.
    fn standardised(&self, features: &Features) -> SparseRows {
        /// So many spreads from the mean still fit single precision, and decide any grade.
        const FARTHEST: f64 = 1e30;

        let mut rows = SparseRows::new(self.numbers.len());
        for row in 0..features.rows {
            let cells =
                number_columns(features).zip(&self.numbers).map(|(numbers, (mean, scale))| {
                    ((numbers.get(row) - mean) * scale).clamp(-FARTHEST, FARTHEST) as f32
                });
            rows.push_row((0..).zip(cells).filter(|(_, value)| value.abs() > 0.0));
        }
        rows
    }

    /// The number of columns in each block.
    pub(crate) fn widths(&self, schema: &Schema) -> Vec<usize> {
        let dense = schema.fields.iter().filter(|field| field.is_dense());
        let sparse = schema.fields.iter().filter(|field| !field.is_dense());
        [self.numbers.len(), dense.map(|field| field.levels.len() + 1).sum()]
            .into_iter()
            .chain(sparse.map(|field| field.sparse_width().unwrap_or(0)))
            .collect()
    }

    /// The name of each column, block after block.
    pub(crate) fn names(schema: &Schema) -> impl Iterator<Item = String> {
        let fields = || schema.fields.iter();
        let numbers = fields().filter(|field| field.kind == FeatureKind::Number);
        let indicators = fields().filter(|field| field.is_dense()).flat_map(|field| {
            let levels = field.levels.iter().map(|level| format!("{}={level}", field.name));
            levels.chain([format!("{} (missing)", field.name)])
        });
        let sparse = fields().flat_map(|field| {
            (0..field.sparse_width().unwrap_or(0)).map(|column| match &field.vocabulary {
                Some(vocabulary) => format!("{}: {}", field.name, vocabulary.name(column)),
                None => format!("x{column}"),
            })
        });
        numbers.map(|field| field.name.clone()).chain(indicators).chain(sparse)
    }

    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        let numbers = schema.fields.iter().filter(|field| field.kind == FeatureKind::Number);
        ensure_intact(
            numbers.clone().count() == self.numbers.len()
                && numbers.flat_map(|field| &field.levels).next().is_none(),
            "its columns do not fit its features",
        )
    }
}

fn number_columns<'f>(features: &'f Features) -> impl Iterator<Item = &'f Numbers<'f>> {
    features.columns.iter().filter_map(|feature| match feature {
        Feature::Number(numbers) => Some(numbers),
        _ => None,
    })
}

/// For each feature that is not sparse, a column for each category and then one for a missing cell.
fn indicators(features: &Features) -> SparseRows {
    let mut width = 0;
    let mut first_column = |feature: &Feature| {
        let own = match feature {
            Feature::Number(_) => 1,
            Feature::Category { levels, .. } => levels + 1,
            Feature::Sparse(_) => 0,
        };
        width += own;
        (width - own) as u32
    };
    let firsts: Vec<u32> = features.columns.iter().map(&mut first_column).collect();
    let mut rows = SparseRows::new(width);
    for row in 0..features.rows {
        let columns =
            features.columns.iter().zip(&firsts).filter_map(|(feature, &first)| match feature {
                Feature::Number(numbers) => numbers.get(row).is_nan().then_some(first),
                Feature::Category { codes, levels } if codes[row] == MISSING => {
                    Some(first + *levels as u32)
                }
                Feature::Category { codes, .. } => Some(first + codes[row]),
                Feature::Sparse(_) => None,
            });
        rows.push_row(columns.map(|column| (column, 1.0)));
    }
    rows
}
