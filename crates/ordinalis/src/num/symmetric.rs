//! Symmetric matrices stored by their envelope, and their Cholesky factor.
//!
//! Each row of the lower triangle is kept from its first non-zero entry on. The factor has the same
//! shape, so a tridiagonal block of thresholds with a dense border costs time linear in its size.

use serde::{Deserialize, Serialize};

use super::{Direction, Merge, add_scaled, add_to, along, dot, vectorized};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "Vec<Vec<f64>>", try_from = "Vec<Vec<f64>>")]
pub(crate) struct Symmetric {
    values: Vec<f64>,
    /// Where each row's last entry, the diagonal one, is in `values`.
    diagonals: Vec<usize>,
}

impl Merge for Symmetric {
    /// The sum's envelope covers both.
    fn merge(&mut self, other: Self) {
        let mut sum = Self::default();
        for row in 0..self.size().min(other.size()) {
            let mut rows = [self.row(row), other.row(row)];
            rows.sort_by_key(|entries| entries.len());
            sum.push_row(rows[1].iter().copied());
            let first = sum.values.len() - rows[0].len();
            add_to(&mut sum.values[first..], rows[0]);
        }
        *self = sum;
    }
}

impl Symmetric {
    /// Zeros, given the first column of each row.
    pub(crate) fn zeros(first_columns: impl IntoIterator<Item = usize>) -> Self {
        let mut matrix = Self::default();
        for first in first_columns {
            matrix.push_row(std::iter::repeat_n(0.0, matrix.size() + 1 - first));
        }
        matrix
    }

    /// Zeros with every entry stored.
    pub(crate) fn dense(size: usize) -> Self {
        let mut matrix = Self::default();
        matrix.push_zero_rows(size);
        matrix
    }

    /// Adds a row and column, given the entries that end on the diagonal.
    pub(crate) fn push_row(&mut self, entries: impl IntoIterator<Item = f64>) {
        self.values.extend(entries);
        self.diagonals.push(self.values.len() - 1);
    }

    /// Adds rows and columns of zeros, with every entry stored.
    pub(crate) fn push_zero_rows(&mut self, count: usize) {
        self.values.reserve_exact(count * self.size() + count * (count + 1) / 2);
        (0..count).for_each(|_| self.push_row(std::iter::repeat_n(0.0, self.size() + 1)));
    }

    pub(crate) fn size(&self) -> usize {
        self.diagonals.len()
    }

    /// The stored entries of a row, which end on the diagonal.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[self.row_start(row)..=self.diagonals[row]]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f64] {
        let start = self.row_start(row);
        &mut self.values[start..=self.diagonals[row]]
    }

    pub(crate) fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// Adds `factor a b'` on and below the diagonal, where each vector starts at some index and `b`
    /// not after `a`.
    #[inline(always)]
    pub(crate) fn add_outer(
        &mut self,
        factor: f64,
        (first_row, a): (usize, &[f64]),
        (first, b): (usize, &[f64]),
    ) {
        for (row, value) in (first_row..).zip(a) {
            let (start, count) =
                (self.diagonals[row] - (row - first), b.len().min(row + 1 - first));
            add_scaled(&mut self.values[start..start + count], factor * value, b);
        }
    }

    /// `D' A D`, for the matrix `D` with these columns.
    pub(crate) fn along(&self, directions: &[Direction]) -> Self {
        let mut product = Self::default();
        for (row, a) in directions.iter().enumerate() {
            let entry = |column| a.iter().map(|&(at, factor)| factor * self.get(at, column)).sum();
            let half: Vec<f64> = (0..self.size()).map(entry).collect();
            product.push_row(directions[..=row].iter().map(|b| along(b, &half)));
        }
        product
    }

    /// `A v`.
    pub(crate) fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.size()];
        for row in 0..self.size() {
            let entries = self.row(row);
            let first = row + 1 - entries.len();
            product[row] = dot(entries, &vector[first..=row]);
            add_scaled(&mut product[first..row], vector[row], entries);
        }
        product
    }

    /// A whole row, on both sides of the diagonal.
    pub(crate) fn whole_row(&self, row: usize) -> Vec<f64> {
        (0..self.size()).map(|column| self.get(row, column)).collect()
    }

    /// An entry within the envelope, with `column <= row`.
    #[inline(always)]
    pub(crate) fn at(&mut self, row: usize, column: usize) -> &mut f64 {
        debug_assert!(row - column < self.row(row).len());
        &mut self.values[self.diagonals[row] - (row - column)]
    }

    /// Any entry; zero outside the envelope.
    pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
        let entries = self.row(row.max(column));
        (entries.len() - 1).checked_sub(row.abs_diff(column)).map_or(0.0, |at| entries[at])
    }

    pub(crate) fn diagonal(&self, row: usize) -> f64 {
        self.values[self.diagonals[row]]
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
    }

    /// Factors the matrix. A row whose pivot is not above `floor(row)` depends on the earlier rows,
    /// or makes the matrix indefinite: it is left out, and listed in [`Cholesky::singular`].
    pub(crate) fn cholesky(&self, floor: impl Fn(usize) -> f64) -> Cholesky {
        /// So many rows are factored together, so that each earlier one is read from memory once for all.
        const ROWS: usize = 16;

        let (mut factor, mut singular) = (self.clone(), Vec::new());
        let first = |row: usize| row + 1 - self.row(row).len();
        vectorized(
            #[inline(always)]
            || {
                for start in (0..self.size()).step_by(ROWS) {
                    let end = self.size().min(start + ROWS);
                    for column in (start..end).map(first).min().unwrap_or(0)..end {
                        if column >= start && !factor.find_pivot(column, floor(column)) {
                            singular.push(column);
                        }
                        for row in (column + 1).max(start)..end {
                            factor.eliminate(row, column);
                        }
                    }
                }
            },
        );
        Cholesky { factor, singular }
    }

    /// Turns an entry into the factor's, given those of the earlier columns and that column's pivot.
    #[inline(always)]
    fn eliminate(&mut self, row: usize, column: usize) {
        let (start, earlier) =
            (self.row_start(row), self.row_start(column)..self.diagonals[column]);
        let Some(index) = (self.diagonals[row] - start).checked_sub(row - column) else { return };
        let ((done, entries), shared) = (self.values.split_at_mut(start), index.min(earlier.len()));
        let known = dot(&entries[index - shared..index], &done[earlier.end - shared..earlier.end]);
        entries[index] = (entries[index] - known) / done[earlier.end];
    }

    /// The same for the last entry of a row. It says whether the pivot was above the floor.
    #[inline(always)]
    fn find_pivot(&mut self, row: usize, floor: f64) -> bool {
        let (pivot, entries) = self.row_mut(row).split_last_mut().expect("no row is empty");
        let remaining = *pivot - dot(entries, entries);
        // Dividing by infinity gives this unknown, and its effect on the others, zero.
        *pivot = if remaining > floor { remaining.sqrt() } else { f64::INFINITY };
        remaining > floor
    }

    #[inline(always)]
    fn row_start(&self, row: usize) -> usize {
        if row == 0 { 0 } else { self.diagonals[row - 1] + 1 }
    }
}

impl From<Symmetric> for Vec<Vec<f64>> {
    fn from(matrix: Symmetric) -> Self {
        (0..matrix.size()).map(|row| matrix.row(row).to_vec()).collect()
    }
}

impl TryFrom<Vec<Vec<f64>>> for Symmetric {
    type Error = &'static str;

    fn try_from(rows: Vec<Vec<f64>>) -> Result<Self, Self::Error> {
        let mut matrix = Self::default();
        for row in rows {
            if row.is_empty() || row.len() > matrix.size() + 1 {
                return Err("a row of a symmetric matrix has the wrong length");
            }
            matrix.push_row(row);
        }
        Ok(matrix)
    }
}

/// The lower triangular `L` with `L L' = A`.
pub(crate) struct Cholesky {
    factor: Symmetric,
    pub(crate) singular: Vec<usize>,
}

impl Cholesky {
    /// Solves `A x = b`.
    pub(crate) fn solve(&self, mut b: Vec<f64>) -> Vec<f64> {
        self.forward(&mut b, 0);
        self.backward(b)
    }

    /// Solves `L' x = b`. Where `b` is cut short, the rest of both is zero.
    pub(crate) fn backward(&self, mut b: Vec<f64>) -> Vec<f64> {
        vectorized(
            #[inline(always)]
            || {
                for row in (0..b.len()).rev() {
                    let (pivot, entries) =
                        self.factor.row(row).split_last().expect("no row is empty");
                    let solved = b[row] / pivot;
                    b[row] = solved;
                    add_scaled(&mut b[row - entries.len()..row], -solved, entries);
                }
            },
        );
        b
    }

    /// `v' A^-1 v`: the variance of `v' x` when `A` is the information about `x`.
    pub(crate) fn variance(&self, mut v: Vec<f64>) -> f64 {
        let first = v.iter().position(|&value| value != 0.0).unwrap_or(v.len());
        self.forward(&mut v, first);
        dot(&v, &v)
    }

    /// An entry of `L`; zero for the pivot of a row that was left out.
    pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
        Some(self.factor.get(row, column))
            .filter(|entry| column <= row && entry.is_finite())
            .unwrap_or(0.0)
    }

    /// The entries of a row of `L` with their columns. A row that was left out has no pivot.
    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.factor.row(row);
        (row + 1 - entries.len()..)
            .zip(entries.iter().copied())
            .filter(|(_, value)| value.is_normal())
    }

    /// Solves `L x = b` in place, where `b` is zero before `first`.
    fn forward(&self, b: &mut [f64], first: usize) {
        vectorized(
            #[inline(always)]
            || {
                for row in first..b.len() {
                    let (pivot, entries) =
                        self.factor.row(row).split_last().expect("no row is empty");
                    let used = entries.len().min(row - first);
                    b[row] = (b[row] - dot(&entries[entries.len() - used..], &b[row - used..row]))
                        / pivot;
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn solves_a_tridiagonal_matrix_with_a_border() {
        let rows = vec![vec![4.0], vec![1.0, 4.0], vec![1.0, 4.0], vec![0.5, -1.0, 2.0, 9.0]];
        let cholesky = Symmetric::try_from(rows).unwrap().cholesky(|_| 0.0);
        // The product of the matrix and (1, 2, 3, 4), by hand.
        let b = vec![8.0, 8.0, 22.0, 40.5];
        assert_relative_eq!(
            cholesky.solve(b.clone())[..],
            [1.0, 2.0, 3.0, 4.0][..],
            epsilon = 1e-12
        );
        assert_relative_eq!(cholesky.variance(b), 8.0 + 16.0 + 66.0 + 162.0, epsilon = 1e-10);
    }

    #[test]
    fn names_a_dependent_row_and_solves_without_it() {
        let rows = vec![vec![1.0], vec![2.0, 4.0], vec![0.0, 0.0, 2.0]];
        let cholesky = Symmetric::try_from(rows).unwrap().cholesky(|_| 1e-12);
        assert_eq!(cholesky.singular, [1]);
        assert_relative_eq!(
            cholesky.solve(vec![1.0, 2.0, 4.0])[..],
            [1.0, 0.0, 2.0][..],
            epsilon = 1e-12
        );
    }
}
