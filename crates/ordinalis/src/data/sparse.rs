//! Wide rows of which only the entries that are not zero are stored.

use std::ops::Range;

use crate::error::{Error, Result};

/// A matrix in compressed rows.
#[derive(Clone, Debug)]
pub(crate) struct SparseRows {
    width: usize,
    /// Where each row starts in `entries`, and where the last one ends.
    starts: Vec<usize>,
    /// Column and value. Products are bound by memory, so single precision makes them faster.
    entries: Vec<(u32, f32)>,
}

impl SparseRows {
    /// The most columns: a fit holds a dozen vectors of this length.
    pub(crate) const MAX_WIDTH: usize = 1 << 24;

    /// A matrix without rows.
    pub(crate) fn new(width: usize) -> Self {
        Self { width, starts: vec![0], entries: Vec::new() }
    }

    /// Checks and copies a matrix in SciPy's CSR layout.
    pub(super) fn from_parts(
        width: usize,
        starts: &[usize],
        columns: &[u32],
        values: &[f64],
    ) -> Result<Self> {
        if width > Self::MAX_WIDTH {
            let fault = format!("{width} columns are more than the limit of {}", Self::MAX_WIDTH);
            return Err(Error::data(fault).with_hint("hash them into fewer, or drop empty ones"));
        }
        let consistent = starts.first() == Some(&0)
            && starts.is_sorted()
            && [columns.len(), values.len()] == [starts[starts.len() - 1]; 2]
            && columns.iter().all(|&column| (column as usize) < width);
        if !consistent {
            return Err(Error::data("the parts of the sparse matrix do not fit together"));
        }
        if let Some(at) = values.iter().position(|&value| !(value as f32).is_finite()) {
            let fault = format!("entry {} of the sparse row is {:e}", columns[at], values[at]);
            return Err(Error::data(fault)
                .at_row(starts.partition_point(|&start| start <= at) - 1)
                .with_hint("a sparse matrix holds numbers below 1e38, and no NaN or infinity"));
        }
        let entries = columns.iter().zip(values).map(|(&column, &value)| (column, value as f32));
        Ok(Self { width, starts: starts.to_vec(), entries: entries.collect() })
    }

    pub(crate) fn push_row(&mut self, entries: impl IntoIterator<Item = (u32, f32)>) {
        self.entries.extend(entries);
        self.starts.push(self.entries.len());
    }

    pub(crate) fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// How many entries are stored.
    pub(crate) fn stored(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// A copy of some rows.
    pub(crate) fn take(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut taken = Self::new(self.width);
        rows.into_iter().for_each(|row| taken.push_row(self.row(row).iter().copied()));
        taken
    }

    /// One row's dot product with `weights`.
    #[inline]
    pub(crate) fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        let product = |&(column, value): &(u32, f32)| weights[column as usize] * f64::from(value);
        // Four sums, so that no addition waits for the one before.
        let (fours, rest) = self.row(row).as_chunks::<4>();
        let sums = fours.iter().fold([0.0; 4], |sums: [f64; 4], four| {
            std::array::from_fn(|lane| sums[lane] + product(&four[lane]))
        });
        sums.into_iter().chain(rest.iter().map(product)).sum()
    }

    /// For each column, the sum over some rows of the row's factor times `map` of its entry.
    pub(crate) fn column_sums(
        &self,
        rows: Range<usize>,
        factors: &[f64],
        map: impl Fn(f64) -> f64,
    ) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        for (row, &factor) in rows.clone().zip(&factors[rows]) {
            for &(column, value) in self.row(row) {
                sums[column as usize] += factor * map(f64::from(value));
            }
        }
        sums
    }
}
