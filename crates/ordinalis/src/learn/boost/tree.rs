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

/// On arrays of fixed length, the compiler would cut the vectors into odd pieces.
#[inline(always)]
fn move_rows(leaves: &mut [u8], bins: &[u8], [from, to]: [u8; 2], passes: impl Fn(u8) -> bool) {
    for (leaf, &bin) in leaves.iter_mut().zip(bins) {
        *leaf ^= (from ^ to) & u8::from((*leaf == from) & passes(bin)).wrapping_neg();
    }
}

impl Tree {
    /// Adds each row's leaf value to its score.
    pub(super) fn add_to(&self, page: &Page, scores: &mut [f64]) {
        /// So few rows would waste most of a block's work.
        const FEW: usize = 4;
        const ROWS: usize = 8 * BLOCK;
        if scores.len() <= FEW {
            let rows = scores.iter_mut().enumerate();
            return rows
                .for_each(|(row, score)| *score += f64::from(self.values[self.leaf(page, row)]));
        }
        vectorized(
            #[inline(always)]
            || {
                let mut room = [0; ROWS];
                for (first, scores) in (0..).step_by(ROWS).zip(scores.chunks_mut(ROWS)) {
                    let leaves = &mut room[..scores.len().next_multiple_of(BLOCK)];
                    self.find_leaves(page, first, leaves);
                    let values = &self.values[..];
                    for (score, &leaf) in scores.iter_mut().zip(&*leaves) {
                        *score += f64::from(values[usize::from(leaf)]);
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

    /// Writes the leaf of each row from `first`.
    ///
    /// Every row meets every split. That is more tests than a walk from the root, but a whole block
    /// takes each in a few instructions, with no branch to mispredict.
    #[inline(always)]
    fn find_leaves(&self, page: &Page, first: usize, leaves: &mut [u8]) {
        leaves.fill(0);
        for (index, split) in self.splits.iter().enumerate() {
            let (bins, path) =
                (&page.column(split.column)[first..], [split.leaf, (index + 1) as u8]);
            match &split.test {
                &Test::Above(last) => move_rows(leaves, bins, path, |bin| bin > last),
                &Test::AboveOrMissing(last) => {
                    move_rows(leaves, bins, path, |bin| (bin > last) | (bin == 0))
                }
                Test::Among(chosen) => {
                    for &one in chosen {
                        move_rows(leaves, bins, path, |bin| bin == one);
                    }
                }
            }
        }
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
