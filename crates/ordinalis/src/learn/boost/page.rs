//! Some binned rows by column, as prediction reads them.

use std::ops::Range;

use super::bins::BinnedColumn;
use crate::features::Features;

/// The rows that pass through a tree together, as one vector of bytes.
pub(super) const BLOCK: usize = 64;

pub(super) struct Page {
    pub(super) rows: usize,
    /// One column after another, each padded to whole blocks.
    by_column: Vec<[u8; BLOCK]>,
}

impl Page {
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
        Self { rows: rows.len(), by_column }
    }

    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> &[u8] {
        let blocks = self.rows.div_ceil(BLOCK);
        self.by_column[column * blocks..][..blocks].as_flattened()
    }
}
