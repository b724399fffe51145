//! The rows of each leaf of the growing tree. This is all of a tree's work that touches rows.

use std::ops::Add;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bins::BinnedColumn;
use super::histogram::{Accumulator, BinSums, Histogram, LeafRows, Units};
use super::page::BLOCK;
use super::row_set::{Leaves, RowList};
use super::stored::StoredPage;
use super::tree::Split;
use crate::num::{add_to, keep_awake, scrambled, vectorized};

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
    /// A leaf's rows in the page that is being summed, and in the next.
    lists: [RowList; 2],
    sums: Vec<BinSums>,
}

struct PageRows {
    page: Arc<StoredPage>,
    first: usize,
    leaves: Leaves,
    /// The set of the rows that the tree is grown on.
    sampled: Vec<u64>,
}

/// Each row's slope and curvature, and the units in which they are summed.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    pub(super) slopes: &'a [[f32; 2]],
    pub(super) units: Units,
}

impl Rows {
    pub(super) fn new(
        columns: Arc<[BinnedColumn]>,
        pages: &[Arc<StoredPage>],
        threads: usize,
    ) -> Self {
        let count = threads.min(pages.len().div_ceil(2)).max(1);
        let rows = pages.first().map_or(0, |page| page.rows);
        let share = |index: usize| Workload {
            pages: (index * pages.len() / count..(index + 1) * pages.len() / count)
                .map(|page| PageRows::new(Arc::clone(&pages[page]), page * StoredPage::ROWS))
                .collect(),
            accumulator: Accumulator::new(&columns),
            histogram: Histogram::new(&columns),
            lists: [(); 2].map(|()| RowList::new(rows)),
            sums: vec![BinSums::default(); rows],
        };
        Self { shares: (0..count).map(share).collect(), columns }
    }

    /// Puts a sample of the rows into leaf 0, and writes its histogram if that is asked for.
    pub(super) fn start(
        &mut self,
        targets: Targets,
        sample: Subsample,
        root: Option<&mut Histogram>,
    ) {
        if self.shares.len() > 1 {
            keep_awake();
        }
        self.change(
            |page, _| page.start(targets.slopes, sample),
            targets,
            root.map(|root| (0, root)),
        );
    }

    /// Makes a split, and writes the histogram of the leaf that is asked for.
    pub(super) fn split(
        &mut self,
        split: &Split,
        targets: Targets,
        wanted: Option<(usize, &mut Histogram)>,
    ) {
        let passes = &split.test.by_bin();
        self.change(|own, room| own.leaves.split(&own.page, split, passes, room), targets, wanted);
    }

    pub(super) fn histogram(&mut self, leaf: usize, targets: Targets) -> Histogram {
        let mut histogram = Histogram::new(&self.columns);
        self.change(|_, _| (), targets, Some((leaf, &mut histogram)));
        histogram
    }

    /// How many of the sampled rows each of the tree's leaves has.
    pub(super) fn counts(&mut self, leaves: usize) -> Vec<u32> {
        let of_share = |share: &mut Workload| {
            let mut counts = vec![0; leaves];
            vectorized(
                #[inline(always)]
                || {
                    for page in &mut share.pages {
                        for (leaf, count) in counts.iter_mut().enumerate() {
                            page.of_leaf(leaf).iter().for_each(|set| *count += set.count_ones());
                        }
                    }
                },
            );
            counts
        };
        let sum = |mut all: Vec<u32>, part: Vec<u32>| {
            add_to(&mut all, &part);
            all
        };
        self.shares.par_iter_mut().map(of_share).reduce(|| vec![0; leaves], sum)
    }

    /// Adds the value of its leaf to every row's score, whether it was sampled or not.
    pub(super) fn add_to(&self, values: &[f32], scores: &mut [f64]) {
        let pages: Vec<&PageRows> = self.shares.iter().flat_map(|share| &share.pages).collect();
        let pages = scores.par_chunks_mut(StoredPage::ROWS).zip(pages);
        pages.for_each(|(scores, page)| page.leaves.add_to(values, scores));
    }

    fn change(
        &mut self,
        change: impl Fn(&mut PageRows, &mut RowList) + Sync,
        targets: Targets,
        wanted: Option<(usize, &mut Histogram)>,
    ) {
        let leaf = wanted.as_ref().map(|(leaf, _)| *leaf);
        let parts = self.shares.par_iter_mut().filter_map(|share| {
            share.pages.iter_mut().for_each(|page| change(page, &mut share.lists[0]));
            share.sum(leaf?, targets);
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

impl Workload {
    /// Adds a leaf's rows to the accumulator.
    fn sum(&mut self, leaf: usize, Targets { slopes, units }: Targets) {
        let [own, next] = &mut self.lists;
        self.pages.iter_mut().take(1).for_each(|first| first.list(leaf, next));
        for index in 0..self.pages.len() {
            std::mem::swap(own, next);
            self.pages.get_mut(index + 1).into_iter().for_each(|page| page.list(leaf, next));
            let rows_of = |index: usize, rows| {
                let PageRows { page, first, .. } = self.pages.get(index)?;
                Some(LeafRows { page, slopes: &slopes[*first..], rows })
            };
            let (rows, next) = (rows_of(index, own.rows()), rows_of(index + 1, next.rows()));
            let rows = rows.expect("the page exists");
            rows.count(units, &mut self.sums);
            self.accumulator.add(rows, &self.sums, next);
        }
    }
}

impl PageRows {
    fn new(page: Arc<StoredPage>, first: usize) -> Self {
        let sampled = vec![0; page.rows.div_ceil(BLOCK)];
        Self { leaves: Leaves::new(page.rows), page, first, sampled }
    }

    /// The set of a leaf's sampled rows.
    #[inline(always)]
    fn of_leaf(&mut self, leaf: usize) -> &[u64] {
        let set = self.leaves.set(leaf);
        set.iter_mut().zip(&self.sampled).for_each(|(set, sampled)| *set &= sampled);
        set
    }

    fn list(&mut self, leaf: usize, list: &mut RowList) {
        vectorized(
            #[inline(always)]
            || list.read(self.of_leaf(leaf)),
        );
    }

    /// A row with nothing to say, such as one that is held out, is never sampled.
    fn start(&mut self, slopes: &[[f32; 2]], sample: Subsample) {
        self.leaves.reset();
        let blocks = slopes[self.first..][..self.page.rows].chunks(BLOCK);
        vectorized(
            #[inline(always)]
            || {
                for (index, (set, slopes)) in self.sampled.iter_mut().zip(blocks).enumerate() {
                    let (first, mut sampled) = (self.first + index * BLOCK, 0);
                    for (row, &[slope, curvature]) in slopes.iter().enumerate() {
                        let counts = (slope != 0.0) | (curvature != 0.0);
                        sampled |= u64::from(counts & sample.has((first + row) as u32)) << row;
                    }
                    *set = sampled;
                }
            },
        );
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
