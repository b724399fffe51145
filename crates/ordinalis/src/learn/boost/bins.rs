//! How features become bytes. Bin 0 is a missing cell.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::spread::{SAMPLE, Spread, sample};
use crate::base::{Result, ensure_intact};
use crate::data::MISSING;
use crate::features::{Feature, FeatureKind, Features, Schema};

/// The most bins that a column has besides the missing one.
pub(super) const MAX_BINS: usize = 255;
/// A column of categories keeps its last bin for those that other columns hold.
const LEVELS_PER_COLUMN: usize = MAX_BINS - 1;
/// Of a feature with more categories than this many columns hold, the rarest share one bin.
const COLUMNS_PER_FEATURE: usize = 32;

/// One byte of each row. A feature has none if it is constant, and several if it has many categories.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BinnedColumn {
    pub(crate) feature: usize,
    pub(crate) bins: Bins,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Bins {
    /// Rising. A number's bin is one more than the count of edges below it.
    Edges(Vec<f64>),
    /// Rising codes. These categories have the bins from 1, and all others the bin after them.
    Levels(Vec<u32>),
}

pub(super) fn columns(features: &Features, max_bins: usize) -> Vec<BinnedColumn> {
    let sample = sample(SAMPLE, features.rows);
    let of_feature = |(index, feature)| Spread::of(feature, &sample).columns(index, max_bins);
    features.columns.par_iter().enumerate().flat_map_iter(of_feature).collect()
}

/// For each column that the features make with at most so many bins of numbers, the rows' bins.
pub(in crate::learn) fn coarse_bins(features: &Features, max_bins: usize) -> Vec<Vec<u8>> {
    let read = |column: &BinnedColumn| {
        let mut bins = vec![0; features.rows];
        column.read(features, 0, &mut bins);
        bins
    };
    columns(features, max_bins).par_iter().map(read).collect()
}

impl Spread {
    /// The columns of the feature at this index.
    pub(super) fn columns(&self, feature: usize, max_bins: usize) -> Vec<BinnedColumn> {
        let bins = match self.levels.is_empty() {
            true => Vec::from_iter(self.edges(max_bins)),
            false => self.commonest_levels(),
        };
        bins.into_iter().map(|bins| BinnedColumn { feature, bins }).collect()
    }

    /// Edges midway between values, with about as many rows in each bin. `None` for a constant.
    fn edges(&self, max_bins: usize) -> Option<Bins> {
        let present: usize = self.runs.iter().map(|(_, count)| count).sum();
        let (mut edges, mut in_bin, mut to_place) = (Vec::new(), 0, present);
        for (index, pair) in self.runs.windows(2).enumerate() {
            let ((below, count), (above, next_count)) = (pair[0], pair[1]);
            in_bin += count;
            let bins_left = max_bins - edges.len();
            // The share is of the rows that are left, so a very common value costs one bin, not many.
            let is_full = (in_bin + next_count / 2) * bins_left >= to_place;
            if bins_left > 1 && (is_full || self.runs.len() - index <= bins_left) {
                edges.push(
                    Some(below.midpoint(above)).filter(|&edge| edge < above).unwrap_or(below),
                );
                (to_place, in_bin) = (to_place - in_bin, 0);
            }
        }
        let partly_missing = (1..self.rows).contains(&present);
        (partly_missing || !edges.is_empty()).then_some(Bins::Edges(edges))
    }

    fn commonest_levels(&self) -> Vec<Bins> {
        let count = |level: u32| self.levels[level as usize];
        let varies = |&level: &u32| (1..self.rows).contains(&count(level));
        let mut used: Vec<u32> = (0..self.levels.len() as u32).filter(varies).collect();
        used.sort_by_key(|&level| Reverse(count(level)));
        let column = |levels: &mut [u32]| {
            levels.sort_unstable();
            Bins::Levels(levels.to_vec())
        };
        used.chunks_mut(LEVELS_PER_COLUMN).take(COLUMNS_PER_FEATURE).map(column).collect()
    }
}

impl BinnedColumn {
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
                for (first, bins) in (first..).step_by(LANES).zip(bins.chunks_mut(LANES)) {
                    let mut values = [0.0; LANES];
                    (0..bins.len()).for_each(|lane| values[lane] = numbers.get(first + lane));
                    for ((bin, below), value) in
                        bins.iter_mut().zip(count_below(edges, values)).zip(values)
                    {
                        *bin = below as u8 + u8::from(!value.is_nan());
                    }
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

/// So many binary searches run side by side, since each step of one waits for the last.
const LANES: usize = 8;

#[inline(always)]
fn count_below(edges: &[f64], values: [f64; LANES]) -> [usize; LANES] {
    let (mut below, mut open) = ([0; LANES], edges.len());
    while open > 0 {
        let half = open.div_ceil(2);
        for lane in 0..LANES {
            let is_above = edges[below[lane] + half - 1] < values[lane];
            below[lane] =
                std::hint::select_unpredictable(is_above, below[lane] + half, below[lane]);
        }
        open -= half;
    }
    below
}
