//! Dense matrices and their product.
//!
//! Our products are small or thin: a block of rows in the cache times its transpose, or a batch
//! times a layer. A general library spends as long packing those as multiplying them, so rows are
//! kept padded and aligned, and one register-tiled kernel reads them in place.

use bytemuck::Pod;
use pulp::{Simd, WithSimd};

/// The width of the widest vector, and of a cache line.
const LINE_BYTES: usize = 64;
/// The rows of the result that the kernel holds in registers.
const TILE_ROWS: usize = 4;

/// A floating-point type that the kernel can multiply.
pub(crate) trait Element: Pod + Default + Send + Sync {
    type Vector<S: Simd>: Pod;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn mul_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

macro_rules! element {
    ($type:ty, $vector:ident, $splat:ident, $mul_add:ident) => {
        impl Element for $type {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn mul_add<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                sum: S::$vector,
            ) -> S::$vector {
                simd.$mul_add(a, b, sum)
            }
        }
    };
}

element!(f32, f32s, splat_f32s, mul_add_e_f32s);
element!(f64, f64s, splat_f64s, mul_add_e_f64s);

/// A row-major matrix whose rows are padded with zeros to whole cache lines.
#[derive(Debug)]
pub(crate) struct Matrix<T> {
    storage: Vec<T>,
    /// Where the first cache line starts in `storage`.
    offset: usize,
    rows: usize,
    stride: usize,
}

impl<T: Element> Matrix<T> {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        let line = LINE_BYTES / size_of::<T>();
        let stride = columns.max(1).next_multiple_of(line);
        let storage = vec![T::default(); rows * stride + line];
        let offset = storage.as_ptr().align_offset(LINE_BYTES).min(line);
        Self { storage, offset, rows, stride }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row with its padding.
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    /// Changes the number of rows, to at most as many as the matrix was made with.
    pub(crate) fn set_rows(&mut self, rows: usize) {
        assert!(self.offset + rows * self.stride <= self.storage.len());
        self.rows = rows;
    }

    /// A row with its padding.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.storage[self.offset + row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.storage[self.offset + row * self.stride..][..self.stride]
    }

    /// All rows with their padding.
    #[inline(always)]
    pub(crate) fn values(&self) -> &[T] {
        &self.storage[self.offset..][..self.rows * self.stride]
    }

    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.offset..][..self.rows * self.stride]
    }

    /// Becomes the transpose of `other`, which must have a column for each of these rows.
    pub(crate) fn transpose(&mut self, other: &Self) {
        let stride = self.stride;
        for column in 0..other.rows {
            for (row, &value) in self.values_mut().chunks_exact_mut(stride).zip(other.row(column)) {
                row[column] = value;
            }
        }
    }

    /// Stores or adds a product of `a` and `b`, which must have this matrix's width.
    pub(crate) fn multiply(&mut self, product: Product, a: &Self, b: &Self) {
        assert_eq!(self.stride, b.stride);
        pulp::Arch::new().dispatch(Multiply { result: self, product, a, b });
    }
}

impl<T: Element> Clone for Matrix<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.rows, self.stride);
        copy.values_mut().copy_from_slice(self.values());
        copy
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Product {
    /// `C = A B`.
    Plain,
    /// `C = A' B`.
    Transposed,
    /// `C += A' B`, right on and below the diagonal only: half the work, for symmetric results.
    AddTransposedLower,
}

struct Multiply<'a, T> {
    result: &'a mut Matrix<T>,
    product: Product,
    a: &'a Matrix<T>,
    b: &'a Matrix<T>,
}

impl<T: Element> WithSimd for Multiply<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let lanes = size_of::<T::Vector<S>>() / size_of::<T>();
        for row in (0..self.result.rows).step_by(TILE_ROWS) {
            let columns = match self.product {
                Product::AddTransposedLower => self.result.stride.min(row + TILE_ROWS),
                _ => self.result.stride,
            };
            let (mut first, end) = (0, columns.div_ceil(lanes));
            while first < end {
                first += match end - first {
                    1 => self.tile::<S, 1>(simd, row, first),
                    // With sixteen registers, a wider tile would spill its sums to memory.
                    3 if S::REGISTER_COUNT >= 32 => self.tile::<S, 3>(simd, row, first),
                    4.. if S::REGISTER_COUNT >= 32 => self.tile::<S, 4>(simd, row, first),
                    _ => self.tile::<S, 2>(simd, row, first),
                };
            }
        }
    }
}

impl<T: Element> Multiply<'_, T> {
    /// Computes `VECTORS` vectors, from the `first`, of each of four rows. Returns `VECTORS`.
    #[inline(always)]
    fn tile<S: Simd, const VECTORS: usize>(&mut self, simd: S, row: usize, first: usize) -> usize {
        // The last tile repeats its last row, which is simpler than a kernel for the remainder.
        let rows: [usize; TILE_ROWS] =
            std::array::from_fn(|index| (row + index).min(self.result.rows - 1));
        let mut sums = [[T::splat(simd, T::default()); VECTORS]; TILE_ROWS];
        if self.product == Product::AddTransposedLower {
            for index in 0..TILE_ROWS {
                sums[index] = *self.vectors::<S, VECTORS>(rows[index], first);
            }
        }
        let b: &[T::Vector<S>] = bytemuck::cast_slice(self.b.values());
        let width = self.b.stride * size_of::<T>() / size_of::<T::Vector<S>>();
        let b_rows = b.chunks_exact(width).map(|b| &b[first..][..VECTORS]);
        // Each form slices `a` so that no bound is checked inside its loop.
        if self.product == Product::Plain {
            let [a0, a1, a2, a3] = rows.map(|row| self.a.row(row));
            for (b, (((&a0, &a1), &a2), &a3)) in b_rows.zip(a0.iter().zip(a1).zip(a2).zip(a3)) {
                add_outer_product(simd, &mut sums, [a0, a1, a2, a3], b);
            }
        } else {
            for (b, a) in b_rows.zip(self.a.values().chunks_exact(self.a.stride)) {
                add_outer_product(simd, &mut sums, a.as_chunks().0[row / TILE_ROWS], b);
            }
        }
        // Only a loop of fixed length lets the sums stay in registers. A repeated row's true sums come last.
        for index in (0..TILE_ROWS).rev() {
            *self.vectors::<S, VECTORS>(rows[index], first) = sums[index];
        }
        VECTORS
    }

    /// Some vectors of one row of the result.
    #[inline(always)]
    fn vectors<S: Simd, const VECTORS: usize>(
        &mut self,
        row: usize,
        first: usize,
    ) -> &mut [T::Vector<S>; VECTORS] {
        let all = bytemuck::cast_slice_mut(self.result.row_mut(row));
        all[first..].first_chunk_mut().expect("the tile is inside the row")
    }
}

#[inline(always)]
fn add_outer_product<T: Element, S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [[T::Vector<S>; VECTORS]; TILE_ROWS],
    a: [T; TILE_ROWS],
    b: &[T::Vector<S>],
) {
    for (sums, a) in sums.iter_mut().zip(a) {
        let a = T::splat(simd, a);
        for (sum, &b) in sums.iter_mut().zip(b) {
            *sum = T::mul_add(simd, a, b, *sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, so that every order of summation gives the same result.
    fn filled(rows: usize, columns: usize, salt: usize) -> Matrix<f64> {
        let mut matrix = Matrix::zeros(rows, columns);
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            matrix.row_mut(row)[column] = ((row * 7 + column * salt) % 11) as f64 - 5.0;
        }
        matrix
    }

    #[test]
    fn products_match_three_loops() {
        for (rows, inner, columns) in [(1, 1, 1), (5, 3, 9), (13, 20, 13), (50, 7, 50), (4, 0, 3)] {
            let (a, b) = (filled(rows, inner, 3), filled(inner, columns, 5));
            let mut plain = filled(rows, columns, 2);
            plain.multiply(Product::Plain, &a, &b);
            let mut lower = filled(columns, columns, 2);
            lower.multiply(Product::AddTransposedLower, &b, &b);
            for column in 0..columns {
                for row in 0..rows {
                    let expected: f64 = (0..inner).map(|k| a.row(row)[k] * b.row(k)[column]).sum();
                    assert_eq!(plain.row(row)[column], expected);
                }
                let before = filled(columns, columns, 2);
                for row in column..columns {
                    let added: f64 = (0..inner).map(|k| b.row(k)[row] * b.row(k)[column]).sum();
                    assert_eq!(lower.row(row)[column], before.row(row)[column] + added);
                }
            }
        }
    }
}
