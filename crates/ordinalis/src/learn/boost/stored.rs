//! A run of binned training rows that is short enough for the processor's cache.
//!
//! Histograms read whole rows, and a split reads one column. A second copy by column would double the
//! memory, so only the bins' leading bits have one, as a bit-sliced index (O'Neil and Quass 1997).
//! That settles most rows of a split 64 at a time, and the others are looked up.

use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bins::BinnedColumn;
use super::page::{BLOCK, Page};
use super::row_set::RowList;
use crate::features::Features;
use crate::num::vectorized;
use crate::remote::as_bytes;

/// The columns whose histograms are summed together, which just fill the first-level cache.
pub(super) const GROUP: usize = 8;
/// The leading bits in the index, which divide a column's bins into eight runs.
const SLICES: usize = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPage {
    pub(super) rows: usize,
    /// One row after another, each padded to whole groups.
    #[serde(with = "as_bytes")]
    pub(super) by_row: Vec<[u8; GROUP]>,
    /// By column: its lowest and its highest bin here.
    extents: Vec<[u8; 2]>,
    /// For each column and each bit of a run's number, the set of the rows that have it.
    #[serde(with = "as_bytes")]
    slices: Vec<u64>,
}

impl StoredPage {
    /// Rows are numbered in 16 bits.
    pub(super) const ROWS: usize = 8192;

    pub(super) fn all(columns: &[BinnedColumn], features: &Features) -> Vec<Arc<Self>> {
        let page = |first: usize| {
            Arc::new(Self::new(columns, features, first..features.rows.min(first + Self::ROWS)))
        };
        (0..features.rows).into_par_iter().step_by(Self::ROWS).map(page).collect()
    }

    fn new(columns: &[BinnedColumn], features: &Features, rows: Range<usize>) -> Self {
        let (page, groups) = (Page::new(columns, features, rows), columns.len().div_ceil(GROUP));
        let mut by_row = vec![[0; GROUP]; page.rows * groups];
        let mut slices = Vec::with_capacity(columns.len() * SLICES * page.rows.div_ceil(BLOCK));
        let mut extents = Vec::new();
        for column in 0..columns.len() {
            let bins = &page.column(column)[..page.rows];
            for (row, &bin) in by_row.chunks_exact_mut(groups).zip(bins) {
                row.as_flattened_mut()[column] = bin;
            }
            let extent =
                bins.iter().fold([u8::MAX, 0], |[low, high], &bin| [low.min(bin), high.max(bin)]);
            vectorized(
                #[inline(always)]
                || {
                    for bit in (run_bits(extent)..).take(SLICES) {
                        for block in page.column(column).as_chunks::<BLOCK>().0 {
                            let has = |row: usize| {
                                u64::from(block[row].wrapping_sub(extent[0]) >> bit & 1)
                            };
                            slices.push((0..BLOCK).fold(0, |set, row| set | has(row) << row));
                        }
                    }
                },
            );
            extents.push(extent);
        }
        Self { rows: page.rows, by_row, extents, slices }
    }

    /// Keeps those of a set of rows whose bin in a column `passes`, which is all ones or zero for each.
    #[inline(always)]
    pub(super) fn filter(
        &self,
        set: &mut [u64],
        column: usize,
        passes: &[u8; 256],
        doubtful: &mut RowList,
    ) {
        let (extent, words) = (self.extents[column], set.len());
        let (mut all_pass, mut some_pass) = ([0; 1 << SLICES], [0; 1 << SLICES]);
        let runs = passes[extent[0].into()..=extent[1].into()].chunks(1 << run_bits(extent));
        for (run, (all, some)) in runs.zip(all_pass.iter_mut().zip(&mut some_pass)) {
            let whole = |holds: bool| if holds { u64::MAX } else { 0 };
            (*all, *some) = (
                whole(run.iter().fold(1, |a, b| a & b) != 0),
                whole(run.iter().fold(0, |a, b| a | b) != 0),
            );
        }
        let slices: [&[u64]; SLICES] =
            from_fn(|bit| &self.slices[(column * SLICES + bit) * words..][..words]);
        let mut unsure = [0; Self::ROWS / BLOCK];
        for (word, (set, unsure)) in (0..words).zip(set.iter_mut().zip(&mut unsure)) {
            let bits = [slices[0][word], slices[1][word], slices[2][word]];
            let sure = by_run(&all_pass, bits);
            *unsure = *set & by_run(&some_pass, bits) & !sure;
            *set &= sure;
        }
        let (bins, width) =
            (self.by_row.as_flattened(), self.extents.len().next_multiple_of(GROUP));
        doubtful.read(&unsure[..words]);
        for row in doubtful.rows().iter().map(|&row| usize::from(row)) {
            set[row / BLOCK] |=
                u64::from(passes[usize::from(bins[row * width + column])] & 1) << (row % BLOCK);
        }
    }
}

/// The trailing bits in which the bins of one run differ.
#[inline(always)]
fn run_bits([low, high]: [u8; 2]) -> u32 {
    (u8::BITS - (high - low).leading_zeros()).saturating_sub(SLICES as u32)
}

/// For 64 rows, the value of the run whose number these bits spell.
#[inline(always)]
fn by_run(values: &[u64; 1 << SLICES], [low, middle, high]: [u64; SLICES]) -> u64 {
    let pick = |bit: u64, clear: u64, set: u64| clear ^ (bit & (clear ^ set));
    let of_two = |first: usize| pick(low, values[first], values[first + 1]);
    pick(high, pick(middle, of_two(0), of_two(2)), pick(middle, of_two(4), of_two(6)))
}
