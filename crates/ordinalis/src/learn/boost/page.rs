//! A run of binned rows that is short enough for the processor's cache.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bins::BinnedColumn;
use crate::features::Features;
use crate::remote::as_bytes;

/// The rows that pass through a tree together, as one vector of bytes.
pub(super) const BLOCK: usize = 64;
/// The columns whose histograms are summed together, which just fill the first-level cache.
pub(super) const GROUP: usize = 8;

#[derive(Serialize, Deserialize)]
pub(super) struct Page {
    pub(super) rows: usize,
    /// One column after another, each padded to whole blocks: for testing one column of many rows.
    #[serde(with = "as_bytes")]
    by_column: Vec<[u8; BLOCK]>,
    /// One row after another, each padded to whole groups: for histograms. Empty in prediction.
    #[serde(with = "as_bytes")]
    pub(super) by_row: Vec<[u8; GROUP]>,
}

impl Page {
    /// The rows of a page in training, which numbers them in 16 bits.
    pub(super) const ROWS: usize = 8192;

    pub(super) fn new(columns: &[BinnedColumn], features: &Features, rows: Range<usize>) -> Self {
        let blocks = rows.len().div_ceil(BLOCK);
        let mut by_column = vec![[0; BLOCK]; blocks * columns.len()];
        // Block by block, so that the columns of a row-major matrix find their rows in the cache.
        for (block, first) in rows.clone().step_by(BLOCK).enumerate() {
            for (index, column) in columns.iter().enumerate() {
                let bins = &mut by_column[index * blocks + block][..BLOCK.min(rows.end - first)];
                column.read(features, first, bins);
            }
        }
        Self { rows: rows.len(), by_column, by_row: Vec::new() }
    }

    /// Every row, in both layouts.
    pub(super) fn for_training(columns: &[BinnedColumn], features: &Features) -> Vec<Arc<Self>> {
        let groups = columns.len().div_ceil(GROUP);
        let page = |first: usize| {
            let page = Self::new(columns, features, first..features.rows.min(first + Self::ROWS));
            let mut by_row = vec![[0; GROUP]; page.rows * groups];
            for column in 0..columns.len() {
                for (row, &bin) in by_row.chunks_exact_mut(groups).zip(page.column(column)) {
                    row.as_flattened_mut()[column] = bin;
                }
            }
            Arc::new(Self { by_row, ..page })
        };
        (0..features.rows).into_par_iter().step_by(Self::ROWS).map(page).collect()
    }

    pub(super) fn column(&self, column: usize) -> &[u8] {
        let blocks = self.rows.div_ceil(BLOCK);
        self.by_column[column * blocks..][..blocks].as_flattened()
    }

    #[inline(always)]
    pub(super) fn block(&self, column: usize, block: usize) -> &[u8; BLOCK] {
        &self.by_column[column * self.rows.div_ceil(BLOCK) + block]
    }
}
