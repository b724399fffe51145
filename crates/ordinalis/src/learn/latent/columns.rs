//! The blocks of features as one matrix, which is multiplied from both sides.

use std::borrow::Cow;
use std::ops::Range;

use crate::data::SparseRows;
use crate::num::{Lanes, add_to};

pub(super) struct Columns<'a> {
    items: usize,
    pub(super) blocks: Vec<Block<'a>>,
}

/// Columns whose weights share one prior. Those without an entry are left out.
pub(super) struct Block<'a> {
    rows: Cow<'a, SparseRows>,
    transposed: SparseRows,
    /// Where its weights are among all.
    pub(super) range: Range<usize>,
    /// The width before columns were left out, and each kept column's place in it.
    original: (usize, Vec<usize>),
    /// Each column's variance, if above 1. It multiplies the penalty, so that no column of a sparse
    /// matrix drowns the others by its unit alone.
    pub(super) excess: Vec<f64>,
    /// The variance of the scores under a prior of unit variance.
    pub(super) size: f64,
}

impl<'a> Columns<'a> {
    /// `weights` is how much each item counts towards a column's variance.
    pub(super) fn new(blocks: Vec<Cow<'a, SparseRows>>, weights: &[f64]) -> Self {
        let mut width = 0;
        let place = |rows| {
            let block = Block::new(rows, width, weights);
            width = block.range.end;
            block
        };
        Self { items: weights.len(), blocks: blocks.into_iter().map(place).collect() }
    }

    pub(super) fn width(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.range.end)
    }

    pub(super) fn stored(&self) -> usize {
        self.blocks.iter().map(|block| block.rows.stored()).sum()
    }

    fn filled(&self) -> impl Iterator<Item = &Block<'a>> {
        self.blocks.iter().filter(|block| !block.range.is_empty())
    }

    /// Each item's weighted sum, in double precision.
    pub(super) fn scores(&self, weights: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.items];
        self.filled().for_each(|block| {
            add_to(&mut scores, &block.rows.scores(&weights[block.range.clone()]));
        });
        scores
    }

    /// `X weights`
    pub(super) fn spread<const N: usize>(&self, weights: &[Lanes<N>]) -> Vec<Lanes<N>> {
        let parts = self.filled().map(|block| block.rows.times(&weights[block.range.clone()]));
        let total = parts.reduce(|mut total, part| {
            add_to(&mut total, &part);
            total
        });
        total.unwrap_or_else(|| vec![Lanes::ZERO; self.items])
    }

    /// `X' by_item`
    pub(super) fn gather<const N: usize>(&self, by_item: &[Lanes<N>]) -> Vec<Lanes<N>> {
        self.filled().flat_map(|block| block.transposed.times(by_item)).collect()
    }

    /// The diagonal of `X' diag(by_item) X`.
    pub(super) fn squares(&self, by_item: &[f32]) -> impl Iterator<Item = f32> {
        let term = |&(item, value): &(u32, f32)| by_item[item as usize] * value * value;
        self.filled().flat_map(move |block| {
            (0..block.range.len())
                .map(move |column| block.transposed.row(column).iter().map(term).sum())
        })
    }

    /// The weights block by block, with zeros for the columns that were left out.
    pub(super) fn restore(&self, weights: &[f64]) -> Vec<Vec<f64>> {
        let restore = |Block { range, original: (width, places), .. }: &Block| {
            let mut all = vec![0.0; *width];
            places.iter().zip(&weights[range.clone()]).for_each(|(&at, &weight)| all[at] = weight);
            all
        };
        self.blocks.iter().map(restore).collect()
    }
}

impl<'a> Block<'a> {
    fn new(mut rows: Cow<'a, SparseRows>, first: usize, weights: &[f64]) -> Self {
        let (width, mut transposed) = (rows.width(), rows.transposed());
        let places: Vec<usize> = (0..width).filter(|&at| !transposed.row(at).is_empty()).collect();
        if places.len() < width {
            transposed = transposed.take(places.iter().copied());
            rows = Cow::Owned(transposed.transposed());
        }
        let total: f64 = weights.iter().sum();
        let variance = |column| {
            let moments = transposed.row(column).iter().fold([0.0; 2], |[one, two], &(item, x)| {
                let weighted = weights[item as usize] / total * f64::from(x);
                [one + weighted, two + weighted * f64::from(x)]
            });
            (moments[1] - moments[0] * moments[0]).max(0.0)
        };
        let variances: Vec<f64> = (0..places.len()).map(variance).collect();
        Self {
            range: first..first + places.len(),
            excess: variances.iter().map(|variance| variance.max(1.0)).collect(),
            size: variances.iter().map(|variance| variance.min(1.0)).sum(),
            original: (width, places),
            rows,
            transposed,
        }
    }
}
