//! Sets of a page's rows, as a bit for each, and the leaves of a tree as such sets.

use super::page::BLOCK;
use super::stored::StoredPage;
use super::tree::{Split, Tree};
use crate::num::vectorized;

/// The rows of a set, rising.
pub(super) struct RowList {
    room: Vec<u16>,
    len: usize,
}

impl RowList {
    /// So many are written whether the set has them or not, which spares most mispredicted branches.
    const AT_ONCE: usize = 4;

    /// Room for a page of so many rows.
    pub(super) fn new(rows: usize) -> Self {
        Self { room: vec![0; rows + Self::AT_ONCE], len: 0 }
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> &[u16] {
        &self.room[..self.len]
    }

    #[inline(always)]
    pub(super) fn read(&mut self, set: &[u64]) {
        let (room, mut len) = (&mut self.room[..], 0);
        for (index, mut word) in set.iter().copied().enumerate() {
            let (first, mut next) = ((index * BLOCK) as u16, len);
            len += word.count_ones() as usize;
            loop {
                for row in &mut room[next..next + Self::AT_ONCE] {
                    *row = first + word.trailing_zeros() as u16;
                    word &= word.wrapping_sub(1);
                }
                next += Self::AT_ONCE;
                if next >= len {
                    break;
                }
            }
        }
        self.len = len;
    }
}

/// The leaf of each row of a page.
pub(super) struct Leaves {
    rows: usize,
    count: usize,
    /// For each bit of a leaf's number, the set of the rows that have it.
    slices: Vec<u64>,
    /// The set that was last asked for.
    set: Vec<u64>,
}

impl Leaves {
    /// Every row is in leaf 0.
    pub(super) fn new(rows: usize) -> Self {
        Self { rows, count: 1, slices: Vec::new(), set: vec![0; rows.div_ceil(BLOCK)] }
    }

    pub(super) fn of(tree: &Tree, page: &StoredPage) -> Self {
        let (mut leaves, mut room) = (Self::new(page.rows), RowList::new(page.rows));
        tree.splits
            .iter()
            .for_each(|split| leaves.split(page, split, &split.test.by_bin(), &mut room));
        leaves
    }

    pub(super) fn reset(&mut self) {
        self.count = 1;
        self.slices.clear();
    }

    /// The set of a leaf's rows.
    #[inline(always)]
    pub(super) fn set(&mut self, leaf: usize) -> &mut [u64] {
        let words = self.set.len();
        self.set.fill(u64::MAX);
        self.set[words - 1] >>= words * BLOCK - self.rows;
        for (bit, slice) in self.slices.chunks_exact(words).enumerate() {
            let flip = if leaf >> bit & 1 == 1 { 0 } else { u64::MAX };
            self.set.iter_mut().zip(slice).for_each(|(set, slice)| *set &= slice ^ flip);
        }
        &mut self.set
    }

    /// How many of the `first` rows a leaf has.
    pub(super) fn count(&mut self, leaf: usize, first: usize) -> usize {
        let within = |word: usize| u64::MAX >> ((word + 1) * BLOCK).saturating_sub(first);
        let words = self.set(leaf).iter().take(first.div_ceil(BLOCK)).enumerate();
        words.map(|(word, set)| (set & within(word)).count_ones() as usize).sum()
    }

    /// `passes` is the split's test by bin.
    pub(super) fn split(
        &mut self,
        page: &StoredPage,
        split: &Split,
        passes: &[u8; 256],
        room: &mut RowList,
    ) {
        let (old, new, words) = (usize::from(split.leaf), self.count, self.set.len());
        self.count += 1;
        self.slices.resize((new.ilog2() as usize + 1) * words, 0);
        vectorized(
            #[inline(always)]
            || {
                page.filter(self.set(old), split.column, passes, room);
                for (bit, slice) in self.slices.chunks_exact_mut(words).enumerate() {
                    if (old ^ new) >> bit & 1 == 1 {
                        slice.iter_mut().zip(&self.set).for_each(|(slice, moved)| *slice ^= moved);
                    }
                }
            },
        );
    }

    /// Adds each row's leaf value to its score.
    pub(super) fn add_to(&self, values: &[f32], scores: &mut [f64]) {
        /// Each bit of a byte, as a byte of its own.
        const SPREAD: [u64; 256] = {
            let (mut spread, mut byte) = ([0; 256], 1);
            while byte < 256 {
                spread[byte] = spread[byte / 2] << 8 | byte as u64 & 1;
                byte += 1;
            }
            spread
        };
        for (word, scores) in scores.chunks_mut(BLOCK).enumerate() {
            let mut leaves = [0u64; BLOCK / 8];
            for (bit, slice) in self.slices.chunks_exact(self.set.len()).enumerate() {
                for (leaves, byte) in leaves.iter_mut().zip(slice[word].to_le_bytes()) {
                    *leaves |= SPREAD[usize::from(byte)] << bit;
                }
            }
            for (score, &leaf) in scores.iter_mut().zip(leaves.map(u64::to_le_bytes).as_flattened())
            {
                *score += f64::from(values[usize::from(leaf)]);
            }
        }
    }
}
