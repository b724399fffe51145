//! Wide rows of which only the entries that are not zero are stored.

use std::ops::Range;

use rayon::prelude::*;

use crate::base::{Error, Result};
use crate::num::{Lanes, add_to, reduce_chunks, vectorized};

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

    /// The entry for a standardised value. So many spreads from the mean still fit single precision,
    /// and decide any grade.
    pub(crate) fn entry(column: usize, standardised: f64) -> (u32, f32) {
        const FARTHEST: f64 = 1e30;
        (column as u32, standardised.clamp(-FARTHEST, FARTHEST) as f32)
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

    pub(crate) fn transposed(&self) -> Self {
        let mut starts = vec![0; self.width + 1];
        self.entries.iter().for_each(|&(column, _)| starts[column as usize + 1] += 1);
        (0..self.width).for_each(|column| starts[column + 1] += starts[column]);
        let (mut next, mut entries) = (starts.clone(), vec![(0, 0.0); self.entries.len()]);
        for row in 0..self.rows() {
            for &(column, value) in self.row(row) {
                entries[next[column as usize]] = (row as u32, value);
                next[column as usize] += 1;
            }
        }
        Self { width: self.rows(), starts, entries }
    }

    /// Each row's dot product with `weights`.
    pub(crate) fn scores(&self, weights: &[impl Copy + Sync + Into<f64>]) -> Vec<f64> {
        self.products(0.0, |column, value| weights[column].into() * f64::from(value))
    }

    /// The product with several vectors at once.
    pub(crate) fn times<const N: usize>(&self, vectors: &[Lanes<N>]) -> Vec<Lanes<N>> {
        self.products(Lanes::ZERO, |column, value| vectors[column] * value)
    }

    /// The sum of the squares in each column.
    pub(crate) fn column_squares(&self) -> Vec<f32> {
        let mut squares = vec![0.0; self.width];
        self.entries
            .iter()
            .for_each(|&(at, value)| squares[at as usize] += f64::from(value).powi(2));
        squares.into_iter().map(|sum| sum as f32).collect()
    }

    /// `A'A` times several vectors at once.
    pub(crate) fn gram<const N: usize>(&self, vectors: &[Lanes<N>]) -> Vec<Lanes<N>> {
        let of_rows = |rows: Range<usize>| {
            let mut totals = vec![Lanes::ZERO; self.width];
            vectorized(
                #[inline(always)]
                || {
                    for ends in self.starts[rows.start..=rows.end].windows(2) {
                        let (row, mut product) = (&self.entries[ends[0]..ends[1]], Lanes::ZERO);
                        row.iter().for_each(|&(at, value)| product += vectors[at as usize] * value);
                        row.iter().for_each(|&(at, value)| totals[at as usize] += product * value);
                    }
                },
            );
            totals
        };
        // Each chunk has sums of its own to clear and merge, so it needs many more rows than they have.
        reduce_chunks(
            0..self.rows(),
            (6 * self.width).max(1 << 13),
            &of_rows,
            &|mut totals, more| {
                add_to(&mut totals, &more);
                totals
            },
        )
    }

    /// Each row's sum of `term(column, value)`.
    pub(crate) fn products<T>(&self, zero: T, term: impl Fn(usize, f32) -> T + Sync) -> Vec<T>
    where
        T: Copy + Send + Sync + std::ops::Add<Output = T>,
    {
        /// About so many entries are worth a thread's turn.
        const ENTRIES: usize = 1 << 15;

        let mut totals = vec![zero; self.rows()];
        let chunk = (ENTRIES * self.rows() / self.stored().max(1)).max(1);
        totals.par_chunks_mut(chunk).enumerate().for_each(|(index, totals)| {
            vectorized(
                #[inline(always)]
                || {
                    for (total, row) in totals.iter_mut().zip(index * chunk..) {
                        // Four sums, so that no addition waits for the one before.
                        let (fours, rest) = self.row(row).as_chunks::<4>();
                        let mut sums = [zero; 4];
                        for four in fours {
                            for at in 0..4 {
                                sums[at] = sums[at] + term(four[at].0 as usize, four[at].1);
                            }
                        }
                        let mut last = zero;
                        for &(column, value) in rest {
                            last = last + term(column as usize, value);
                        }
                        *total = (sums[0] + sums[1]) + (sums[2] + sums[3]) + last;
                    }
                },
            );
        });
        totals
    }
}
