//! Sums of outer products.

use std::ops::Range;

use super::{Matrix, Merge, Product, Symmetric, add_scaled, reduce_chunks};

/// The sum of the outer products that `add` gives for each part of `0..count`.
pub(crate) fn sum_squares(
    count: usize,
    size: usize,
    add: impl Fn(Range<usize>, &mut Squares) + Sync,
) -> Symmetric {
    let of_part = |part| {
        let mut squares = Squares::new(size);
        add(part, &mut squares);
        squares.total()
    };
    reduce_chunks(0..count, count.div_ceil(32).max(256), &of_part, &Merge::merged)
}

/// A weighted sum of outer products, formed a block of vectors at a time.
pub(crate) struct Squares {
    sum: Matrix<f64>,
    vectors: Matrix<f64>,
    weighted: Matrix<f64>,
    waiting: usize,
}

impl Squares {
    const BLOCK: usize = 64;

    pub(crate) fn new(size: usize) -> Self {
        let [sum, vectors, weighted] =
            [size, Self::BLOCK, Self::BLOCK].map(|rows| Matrix::zeros(rows, size));
        Self { sum, vectors, weighted, waiting: 0 }
    }

    /// Adds `weight v v'`, where `write` makes `v` out of zeros.
    #[inline(always)]
    pub(crate) fn add(&mut self, weight: f64, write: impl FnOnce(&mut [f64])) {
        write(&mut self.vectors.row_mut(self.waiting)[..self.sum.rows()]);
        add_scaled(self.weighted.row_mut(self.waiting), weight, self.vectors.row(self.waiting));
        self.waiting += 1;
        if self.waiting == Self::BLOCK {
            self.flush();
        }
    }

    pub(crate) fn total(mut self) -> Symmetric {
        self.flush();
        let mut total = Symmetric::default();
        (0..self.sum.rows())
            .for_each(|row| total.push_row(self.sum.row(row)[..=row].iter().copied()));
        total
    }

    fn flush(&mut self) {
        self.sum.multiply(Product::AddTransposedLower, &self.vectors, &self.weighted);
        self.vectors.values_mut().fill(0.0);
        self.weighted.values_mut().fill(0.0);
        self.waiting = 0;
    }
}
