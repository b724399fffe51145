//! A matrix that is stored by rows and by columns, so that it can be multiplied from both sides.

use std::ops::{Add, AddAssign, Sub};

use crate::data::SparseRows;
use crate::num::{Lanes, Panels};

pub(super) enum Stored {
    Sparse([SparseRows; 2]),
    Dense([Panels; 2]),
}

/// An entry of the vectors that are multiplied: of one in double precision, or of several in single.
pub(super) trait Entry: Copy + AddAssign + Sub<Output = Self> {
    /// The product with the matrix or, for side 1, with its transpose.
    fn product(matrix: &Stored, side: usize, vectors: &[Self]) -> Vec<Self>;
}

impl Entry for f64 {
    fn product(matrix: &Stored, side: usize, vector: &[Self]) -> Vec<Self> {
        matrix.sums(side, 0.0, |at, value| vector[at] * f64::from(value))
    }
}

impl<const N: usize> Entry for Lanes<N> {
    fn product(matrix: &Stored, side: usize, vectors: &[Self]) -> Vec<Self> {
        match matrix {
            Stored::Sparse(sides) => sides[side].times(vectors),
            Stored::Dense(sides) => sides[side].times(vectors),
        }
    }
}

impl Stored {
    /// Dense if that is quicker.
    pub(super) fn new(rows: SparseRows) -> Self {
        let is_dense = rows.width() >= 32 && 2 * rows.stored() >= rows.rows() * rows.width();
        let columns = rows.transposed();
        let dense = |side: SparseRows| {
            let entries = |row| side.row(row).iter().map(|&(at, value)| (at as usize, value));
            Panels::new((side.rows(), side.width()), entries)
        };
        if is_dense {
            Self::Dense([rows, columns].map(dense))
        } else {
            Self::Sparse([rows, columns])
        }
    }

    pub(super) fn of_matrix(matrix: &faer::Mat<f64>) -> Self {
        Self::Dense([matrix.as_ref(), matrix.transpose()].map(|side| {
            let entries = |row| (0..side.ncols()).map(move |at| (at, side[(row, at)] as f32));
            Panels::new(side.shape(), entries)
        }))
    }

    pub(super) fn entries(&self) -> usize {
        match self {
            Self::Sparse([rows, _]) => rows.stored(),
            Self::Dense([rows, _]) => rows.stored(),
        }
    }

    pub(super) fn times<T: Entry>(&self, vectors: &[T]) -> Vec<T> {
        T::product(self, 0, vectors)
    }

    pub(super) fn transposed_times<T: Entry>(&self, vectors: &[T]) -> Vec<T> {
        T::product(self, 1, vectors)
    }

    /// The diagonal of `X' diag(by_row) X`.
    pub(super) fn squares(&self, by_row: &[f32]) -> Vec<f32> {
        self.sums(1, 0.0, |row, value| by_row[row] * value * value)
    }

    fn sums<T>(&self, side: usize, zero: T, term: impl Fn(usize, f32) -> T + Sync) -> Vec<T>
    where
        T: Copy + Send + Sync + Add<Output = T>,
    {
        match self {
            Self::Sparse(sides) => sides[side].products(zero, term),
            Self::Dense(sides) => sides[side].products(zero, term),
        }
    }
}
