//! One tree, as the flat list of the splits that made it.

use serde::{Deserialize, Serialize};

use super::page::{BLOCK, Page};
use crate::base::{Result, ensure_intact};
use crate::num::vectorized;

/// Leaves are numbered in one byte.
pub(super) const MAX_LEAVES: usize = 256;

/// Every row starts in leaf 0. Split `i` moves the rows of its leaf that pass its test to leaf `i + 1`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub(crate) splits: Vec<Split>,
    /// What each leaf adds to the score.
    pub(crate) values: Vec<f32>,
    /// How many training rows each leaf had.
    pub(crate) rows: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Split {
    pub(crate) leaf: u8,
    pub(crate) column: usize,
    pub(crate) test: Test,
}

/// Which bins pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Test {
    Above(u8),
    AboveOrMissing(u8),
    Among(Vec<u8>),
}

impl Test {
    /// The [`mask`](Self::mask) of every bin.
    pub(super) fn by_bin(&self) -> [u8; 256] {
        self.mask(&std::array::from_fn(|bin| bin as u8))
    }

    /// All ones for each bin that passes, and zero for the others.
    #[inline(always)]
    pub(super) fn mask<const N: usize>(&self, bins: &[u8; N]) -> [u8; N] {
        let mut mask = [0; N];
        match self {
            Self::Above(last) => mark(&mut mask, bins, |bin| bin > *last),
            Self::AboveOrMissing(last) => mark(&mut mask, bins, |bin| (bin > *last) | (bin == 0)),
            Self::Among(chosen) => {
                for &one in chosen {
                    mark(&mut mask, bins, |bin| bin == one);
                }
            }
        }
        mask
    }
}

#[inline(always)]
fn mark<const N: usize>(mask: &mut [u8; N], bins: &[u8; N], passes: impl Fn(u8) -> bool) {
    for (mask, &bin) in mask.iter_mut().zip(bins) {
        *mask |= if passes(bin) { u8::MAX } else { 0 };
    }
}

impl Tree {
    /// Adds each row's leaf value to its score.
    pub(super) fn add_to(&self, page: &Page, scores: &mut [f64]) {
        /// So few rows would waste most of a block's work.
        const FEW: usize = 4;
        if scores.len() <= FEW {
            let rows = scores.iter_mut().enumerate();
            return rows
                .for_each(|(row, score)| *score += f64::from(self.values[self.leaf(page, row)]));
        }
        vectorized(
            #[inline(always)]
            || {
                for (block, scores) in scores.chunks_mut(BLOCK).enumerate() {
                    for (score, leaf) in scores.iter_mut().zip(self.leaves(page, block)) {
                        *score += f64::from(self.values[usize::from(leaf)]);
                    }
                }
            },
        );
    }

    fn leaf(&self, page: &Page, row: usize) -> usize {
        let mut leaf = 0;
        for (index, split) in self.splits.iter().enumerate() {
            if usize::from(split.leaf) == leaf
                && split.test.mask(&[page.column(split.column)[row]]) != [0]
            {
                leaf = index + 1;
            }
        }
        leaf
    }

    /// The leaf of each row of a block.
    ///
    /// Every row meets every split. That is more tests than a walk from the root, but a whole block
    /// takes each in a few instructions, with no branch to mispredict.
    #[inline(always)]
    fn leaves(&self, page: &Page, block: usize) -> [u8; BLOCK] {
        let mut leaves = [0u8; BLOCK];
        for (index, split) in self.splits.iter().enumerate() {
            let mask = split.test.mask(page.block(split.column, block));
            let change = split.leaf ^ (index + 1) as u8;
            for (leaf, passes) in leaves.iter_mut().zip(mask) {
                *leaf ^= passes & if *leaf == split.leaf { change } else { 0 };
            }
        }
        leaves
    }

    pub(super) fn scale(&mut self, factor: f64) {
        self.values.iter_mut().for_each(|value| *value *= factor as f32);
    }

    pub(super) fn validate(&self, columns: usize) -> Result<()> {
        let leaves = self.splits.len() + 1;
        let exists = |(index, split): (usize, &Split)| {
            usize::from(split.leaf) <= index && split.column < columns
        };
        let whole = leaves <= MAX_LEAVES
            && [self.values.len(), self.rows.len()] == [leaves; 2]
            && self.splits.iter().enumerate().all(exists)
            && self.values.iter().all(|value| value.is_finite())
            && !self.rows.contains(&0);
        ensure_intact(whole, "one of its trees is not whole")
    }
}
