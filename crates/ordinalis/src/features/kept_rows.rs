//! The standardised terms of some items, kept whole so that they can be read in any order.

use super::Design;
use crate::num::{Matrix, prefetch_all};

pub(crate) struct KeptRows {
    /// The row of each item that is kept.
    places: Vec<u32>,
    rows: Matrix<f64>,
}

impl KeptRows {
    /// `items` rise.
    pub(crate) fn new(design: &Design, items: &[u32]) -> Self {
        let mut places = vec![0; items.last().map_or(0, |&last| last as usize + 1)];
        items.iter().zip(0..).for_each(|(&item, place)| places[item as usize] = place);
        Self { places, rows: design.to_matrix(items) }
    }

    /// With its padding.
    #[inline(always)]
    pub(crate) fn row(&self, item: usize) -> &[f64] {
        self.rows.row(self.places[item] as usize)
    }

    /// For a row that will soon be read.
    #[inline(always)]
    pub(crate) fn fetch(&self, item: usize) {
        let row = self.row(item);
        prefetch_all(&row[..row.len().min(64)]);
    }

    /// Adds `factor` times one item's terms less another's.
    #[inline(always)]
    pub(crate) fn add_gap(&self, (item, other): (usize, usize), factor: f64, total: &mut [f64]) {
        let gaps = self.row(item).iter().zip(self.row(other));
        total
            .iter_mut()
            .zip(gaps)
            .for_each(|(total, (own, other))| *total += factor * (own - other));
    }
}
