//! How features become bytes. Bin 0 is a missing cell.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::{Feature, FeatureKind, Features, MISSING, Numbers, Schema};
use crate::error::{Result, ensure_intact};
use crate::num::spread_evenly;

/// The most bins that a column has besides the missing one.
pub(super) const MAX_BINS: usize = 255;
/// A column of categories keeps its last bin for those that other columns hold.
const LEVELS_PER_COLUMN: usize = MAX_BINS - 1;
/// Of a feature with more categories than this many columns hold, the rarest share one bin.
const COLUMNS_PER_FEATURE: usize = 32;
/// The rows that the edges of a long table's bins are taken from.
const SAMPLE: usize = 1 << 17;

/// One byte of each row. A feature has none if it is constant, and several if it has many categories.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Column {
    pub(super) feature: usize,
    #[serde(flatten)]
    pub(super) bins: Bins,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Bins {
    /// Rising. A number's bin is one more than the count of edges below it.
    Edges(Vec<f64>),
    /// Rising codes. These categories have the bins from 1, and all others the bin after them.
    Levels(Vec<u32>),
}

pub(super) fn columns(features: &Features, max_bins: usize) -> Vec<Column> {
    let mut sample: Vec<usize> = match features.rows {
        ..=SAMPLE => (0..features.rows).collect(),
        _ => spread_evenly(SAMPLE, features.rows).collect(),
    };
    sample.sort_unstable();
    let of_feature = |(feature, values): (usize, &Feature)| {
        let bins = match values {
            Feature::Number(numbers) => Vec::from_iter(edges(numbers, &sample, max_bins)),
            Feature::Category { codes, levels } => commonest_levels(codes, *levels),
            Feature::Sparse(_) => Vec::new(),
        };
        bins.into_iter().map(move |bins| Column { feature, bins })
    };
    features.columns.par_iter().enumerate().flat_map_iter(of_feature).collect()
}

/// Edges midway between values, with about as many rows in each bin. `None` for a constant.
fn edges(numbers: &Numbers, sample: &[usize], max_bins: usize) -> Option<Bins> {
    let present = sample.iter().map(|&row| numbers.get(row)).filter(|value| !value.is_nan());
    let mut values: Vec<f64> = present.collect();
    values.sort_unstable_by(f64::total_cmp);
    let runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
    let (mut edges, mut in_bin, mut to_place) = (Vec::new(), 0, values.len());
    for (index, pair) in runs.windows(2).enumerate() {
        in_bin += pair[0].len();
        let bins_left = max_bins - edges.len();
        // The share is of the rows that are left, so a very common value costs one bin, not many.
        let is_full = (in_bin + pair[1].len() / 2) * bins_left >= to_place;
        if bins_left > 1 && (is_full || runs.len() - index <= bins_left) {
            let (below, above) = (pair[0][0], pair[1][0]);
            edges.push(Some(below.midpoint(above)).filter(|&edge| edge < above).unwrap_or(below));
            (to_place, in_bin) = (to_place - in_bin, 0);
        }
    }
    let partly_missing = (1..sample.len()).contains(&values.len());
    (partly_missing || !edges.is_empty()).then_some(Bins::Edges(edges))
}

fn commonest_levels(codes: &[u32], levels: usize) -> Vec<Bins> {
    let mut counts = vec![0usize; levels];
    codes.iter().filter(|&&code| code != MISSING).for_each(|&code| counts[code as usize] += 1);
    let varies = |&level: &u32| (1..codes.len()).contains(&counts[level as usize]);
    let mut used: Vec<u32> = (0..levels as u32).filter(varies).collect();
    used.sort_by_key(|&level| Reverse(counts[level as usize]));
    let column = |levels: &mut [u32]| {
        levels.sort_unstable();
        Bins::Levels(levels.to_vec())
    };
    used.chunks_mut(LEVELS_PER_COLUMN).take(COLUMNS_PER_FEATURE).map(column).collect()
}

impl Column {
    /// The number of bins, with the missing one.
    pub(super) fn len(&self) -> usize {
        match &self.bins {
            Bins::Edges(edges) => edges.len() + 2,
            Bins::Levels(levels) => levels.len() + 2,
        }
    }

    /// Writes the bins of the rows from `first`.
    pub(super) fn read(&self, features: &Features, first: usize, bins: &mut [u8]) {
        match (&self.bins, &features.columns[self.feature]) {
            (Bins::Edges(edges), Feature::Number(numbers)) => {
                for (row, bin) in (first..).zip(bins) {
                    let value = numbers.get(row);
                    *bin = edges.partition_point(|&edge| edge < value) as u8
                        + u8::from(!value.is_nan());
                }
            }
            (Bins::Levels(levels), Feature::Category { codes, .. }) => {
                for (code, bin) in codes[first..].iter().zip(bins) {
                    let index = levels.binary_search(code).unwrap_or(levels.len());
                    *bin = if *code == MISSING { 0 } else { index as u8 + 1 };
                }
            }
            _ => unreachable!("a column has the kind of its feature"),
        }
    }

    pub(super) fn validate(&self, schema: &Schema) -> Result<()> {
        let kind = schema.fields.get(self.feature).map(|field| field.kind);
        let fits = match &self.bins {
            Bins::Edges(edges) => kind == Some(FeatureKind::Number) && edges.is_sorted(),
            Bins::Levels(levels) => kind == Some(FeatureKind::Category) && levels.is_sorted(),
        };
        ensure_intact(fits && self.len() <= MAX_BINS + 1, "its bins do not fit its features")
    }
}
