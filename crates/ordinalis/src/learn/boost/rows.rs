//! The rows of each leaf of the growing tree. This is all of a tree's work that touches rows.

use std::ops::{Add, Range};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bins::BinnedColumn;
use super::histogram::{Accumulator, BinSums, Histogram, LeafRows, Units};
use super::page::Page;
use super::tree::Split;
use crate::num::{keep_awake, scrambled, vectorized};

pub(super) struct Rows {
    columns: Arc<[BinnedColumn]>,
    /// One for each thread. BinSums are exact, so their number changes no result.
    shares: Vec<Workload>,
}

/// Which rows a tree is grown on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Subsample {
    pub(super) key: u32,
    pub(super) share: f64,
}

/// The pages of one thread, and its room to work.
struct Workload {
    pages: Vec<PageRows>,
    accumulator: Accumulator,
    histogram: Histogram,
    spare: Vec<u16>,
}

struct PageRows {
    page: Arc<Page>,
    first: usize,
    sums: Vec<BinSums>,
    /// Each leaf's rows lie together, in rising order.
    order: Vec<u16>,
    leaves: Vec<Range<usize>>,
}

impl Rows {
    pub(super) fn new(columns: Arc<[BinnedColumn]>, pages: &[Arc<Page>], threads: usize) -> Self {
        let count = threads.min(pages.len().div_ceil(2)).max(1);
        let share = |index: usize| Workload {
            pages: (index * pages.len() / count..(index + 1) * pages.len() / count)
                .map(|page| PageRows::new(Arc::clone(&pages[page]), page * Page::ROWS))
                .collect(),
            accumulator: Accumulator::new(&columns),
            histogram: Histogram::new(&columns),
            spare: vec![0; pages.first().map_or(0, |page| page.rows)],
        };
        Self { shares: (0..count).map(share).collect(), columns }
    }

    /// Puts a sample of the rows into leaf 0, and writes its histogram if that is asked for.
    pub(super) fn start(
        &mut self,
        slopes: &[[f32; 2]],
        units: Units,
        sample: Subsample,
        root: Option<&mut Histogram>,
    ) {
        if self.shares.len() > 1 {
            keep_awake();
        }
        self.change(|page, _| page.start(slopes, units, sample), root.map(|root| (0, root)));
    }

    /// Makes a split, and writes the histogram of the leaf that is asked for.
    pub(super) fn split(&mut self, split: &Split, wanted: Option<(usize, &mut Histogram)>) {
        let passes = split.test.mask(&const { every_byte() });
        self.change(|page, spare| page.split(split, &passes, spare), wanted);
    }

    pub(super) fn histogram(&mut self, leaf: usize) -> Histogram {
        let mut histogram = Histogram::new(&self.columns);
        self.change(|_, _| (), Some((leaf, &mut histogram)));
        histogram
    }

    pub(super) fn count(&self, leaf: usize) -> u32 {
        let pages = self.shares.iter().flat_map(|share| &share.pages);
        pages.map(|page| page.leaves[leaf].len() as u32).sum()
    }

    fn change(
        &mut self,
        change: impl Fn(&mut PageRows, &mut [u16]) + Sync,
        wanted: Option<(usize, &mut Histogram)>,
    ) {
        let leaf = wanted.as_ref().map(|(leaf, _)| *leaf);
        let parts = self.shares.par_iter_mut().filter_map(|share| {
            share.pages.iter_mut().for_each(|page| change(page, &mut share.spare));
            let leaf = leaf?;
            let mut pages = share.pages.iter().map(|page| page.of_leaf(leaf)).peekable();
            while let Some(rows) = pages.next() {
                share.accumulator.add(rows, pages.peek().copied());
            }
            share.accumulator.empty_into(&self.columns, &mut share.histogram);
            Some(&mut share.histogram)
        });
        let whole = parts.reduce_with(|first, second| {
            first.combine(second, Add::add);
            first
        });
        if let (Some(whole), Some((_, wanted))) = (whole, wanted) {
            std::mem::swap(whole, wanted);
        }
    }
}

impl PageRows {
    fn new(page: Arc<Page>, first: usize) -> Self {
        let (sums, order) = (vec![BinSums::default(); page.rows], vec![0; page.rows]);
        Self { page, first, sums, order, leaves: Vec::new() }
    }

    fn of_leaf(&self, leaf: usize) -> LeafRows<'_> {
        LeafRows {
            page: &self.page,
            sums: &self.sums,
            rows: &self.order[self.leaves[leaf].clone()],
        }
    }

    fn start(&mut self, slopes: &[[f32; 2]], units: Units, sample: Subsample) {
        vectorized(
            #[inline(always)]
            || {
                let rows = (self.first as u32..self.first as u32 + self.page.rows as u32)
                    .zip(&slopes[self.first..]);
                for (sums, (row, &slopes)) in self.sums.iter_mut().zip(rows) {
                    let counted = units.count(slopes);
                    *sums = if sample.has(row) { counted } else { BinSums::default() };
                }
            },
        );
        // A row with nothing to say, such as one that is held out, is in no leaf.
        let mut count = 0;
        for (row, &sums) in self.sums.iter().enumerate() {
            self.order[count] = row as u16;
            count += usize::from(sums != BinSums::default());
        }
        self.leaves.clear();
        self.leaves.push(0..count);
    }

    fn split(&mut self, split: &Split, passes: &[u8; 256], spare: &mut [u16]) {
        let leaf = &mut self.leaves[usize::from(split.leaf)];
        let (rows, bins) = (&mut self.order[leaf.clone()], self.page.column(split.column));
        // Each row is written to both sides and one of them advances: no branch to mispredict.
        let mut moved = 0;
        for index in 0..rows.len() {
            let row = rows[index];
            (rows[index - moved], spare[moved]) = (row, row);
            moved += usize::from(passes[usize::from(bins[usize::from(row)])] & 1);
        }
        let stayed = rows.len() - moved;
        rows[stayed..].copy_from_slice(&spare[..moved]);
        let new_leaf = leaf.end - moved..leaf.end;
        leaf.end = new_leaf.start;
        self.leaves.push(new_leaf);
    }
}

impl Subsample {
    pub(super) const ALL: Self = Self { key: 0, share: 1.0 };

    /// Decided by a hash of the key and the row, so that no thread depends on another's draws.
    #[inline(always)]
    pub(super) fn has(self, row: u32) -> bool {
        scrambled(row, self.key) <= (self.share * f64::from(u32::MAX)) as u32
    }
}

const fn every_byte() -> [u8; 256] {
    let (mut bytes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        bytes[byte] = byte as u8;
        byte += 1;
    }
    bytes
}
