//! A dense matrix in single precision, stored for products with a few vectors at once.

use std::ops::Add;

use rayon::prelude::*;

use super::{Lanes, Matrix, Product, vectorized};

/// The rows of a panel: as many as the product's kernel holds in registers.
const HEIGHT: usize = 64;

pub(crate) struct Panels {
    rows: usize,
    width: usize,
    /// Each is the transpose of some consecutive rows.
    panels: Vec<Matrix<f32>>,
}

impl Panels {
    /// `entries` gives the columns and values of a row.
    pub(crate) fn new<I: Iterator<Item = (usize, f32)>>(
        (rows, width): (usize, usize),
        entries: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let panel = |first: usize| {
            let own = first..rows.min(first + HEIGHT);
            let mut panel = Matrix::zeros(width, own.len());
            for row in own {
                entries(row).for_each(|(at, value)| panel.row_mut(at)[row - first] += value);
            }
            panel
        };
        Self { rows, width, panels: (0..rows).into_par_iter().step_by(HEIGHT).map(panel).collect() }
    }

    pub(crate) fn stored(&self) -> usize {
        self.rows * self.width
    }

    /// The product with several vectors at once.
    pub(crate) fn times<const N: usize>(&self, vectors: &[Lanes<N>]) -> Vec<Lanes<N>> {
        let mut by_lane = Matrix::zeros(N, self.width);
        for lane in 0..N {
            let cells = by_lane.row_mut(lane).iter_mut().zip(vectors);
            cells.for_each(|(cell, vector)| *cell = vector.0[lane]);
        }
        self.by_panel(Lanes::ZERO, |panel, totals| {
            let mut product = Matrix::zeros(N, totals.len());
            product.multiply(Product::Plain, &by_lane, panel);
            for lane in 0..N {
                let cells = totals.iter_mut().zip(product.row(lane));
                cells.for_each(|(total, &cell)| total.0[lane] = cell);
            }
        })
    }

    /// Each row's sum of `term(column, value)`.
    pub(crate) fn products<T>(&self, zero: T, term: impl Fn(usize, f32) -> T + Sync) -> Vec<T>
    where
        T: Copy + Send + Sync + Add<Output = T>,
    {
        self.by_panel(zero, |panel, totals| {
            vectorized(
                #[inline(always)]
                || {
                    for column in 0..self.width {
                        let cells = totals.iter_mut().zip(panel.row(column));
                        cells.for_each(|(total, &value)| *total = *total + term(column, value));
                    }
                },
            );
        })
    }

    /// A value for each row, which `write` gives a panel at a time.
    fn by_panel<T: Copy + Send>(
        &self,
        zero: T,
        write: impl Fn(&Matrix<f32>, &mut [T]) + Sync,
    ) -> Vec<T> {
        /// About so many entries are worth a thread's turn.
        const ENTRIES: usize = 1 << 16;

        let mut totals = vec![zero; self.rows];
        (self.panels.par_iter().zip(totals.par_chunks_mut(HEIGHT)))
            .with_min_len((ENTRIES / (HEIGHT * self.width.max(1))).max(1))
            .for_each(|(panel, totals)| write(panel, totals));
        totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_match_two_loops() {
        let entry = |row: usize, column: usize| ((7 * row + 3 * column) % 11) as f32 - 5.0;
        for (rows, width) in [(1, 1), (70, 5), (129, 40), (3, 0)] {
            let panels =
                Panels::new((rows, width), |row| (0..width).map(move |at| (at, entry(row, at))));
            let vectors = Vec::from_iter((0..width).map(|at| Lanes([1.0, at as f32])));
            let (found, sums) = (panels.times(&vectors), panels.products(0.0, |_, value| value));
            for row in 0..rows {
                let plain: f32 = (0..width).map(|at| entry(row, at)).sum();
                let weighted: f32 = (0..width).map(|at| entry(row, at) * at as f32).sum();
                assert_eq!((found[row].0, sums[row]), ([plain, weighted], plain));
            }
        }
    }
}
