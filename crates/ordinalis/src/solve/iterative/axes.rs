//! The principal axes of a block of columns, along which conjugate gradients take few steps.
//!
//! With `X = U S V'`, the scores `X w` are `U S z` for `z = V' w`, and `z` has the same normal prior. So
//! a fit may use the orthogonal columns `Z = U S` (Hastie and Tibshirani 2004). With `W = U / S`, the
//! weights are then `X' W z`.
//!
//! A large block gets only its leading axes, by Nyström's method, beside the rest `X - Z W' X`. That is
//! the same model for any `Z = X X' W` with `W' Z = I`, however rough the axes are.

use faer::{Mat, Side};

use super::stored::{Entry, Stored};
use crate::data::SparseRows;
use crate::num::{Lanes, Merge, Squares, Symmetric, add_to, reduce_chunks, scrambled, vectorized};

/// How many vectors go through one pass over the block.
const LANES: usize = 16;

pub(super) struct Axes {
    /// `Z` and `W`.
    pub(super) scores: Stored,
    duals: Stored,
    pub(super) count: usize,
    /// Whether the block has more in it than these.
    pub(super) leave_rest: bool,
}

impl Axes {
    /// As many as save time, if any do. `variance` is the sum of the columns' variances.
    pub(super) fn find(block: &Stored, variance: f64) -> Option<Self> {
        let Stored::Sparse(sides @ [rows, _]) = block else { return None };
        let work = (rows.stored() + 16 * rows.width()) as f64;
        let rank = rows.rows().min(rows.width()) as f64;
        // All axes take cubic time and dense columns, against some thousand products with the block.
        if rank > 1.0 && rank.powi(3) <= 4000.0 * work && rank * rows.rows() as f64 <= 16.0 * work {
            return Self::all(block, sides, variance);
        }
        // On 5,000 paragraphs, 64 axes more than halve the steps.
        let count = (rows.stored() / rows.rows().max(1) / 4).min(64) / LANES * LANES;
        (count > 0).then(|| Self::leading(block, (rows.rows(), count)))?
    }

    /// `None` if single precision would lose some of the variance, as beside a column with a huge mean.
    fn all(block: &Stored, [rows, columns]: &[SparseRows; 2], variance: f64) -> Option<Self> {
        /// An eigenvalue that is a smaller share of the largest is rounding.
        const ROUNDING: f64 = 1e-6;

        let is_wide = rows.rows() <= rows.width();
        let products = outer_products(if is_wide { columns } else { rows });
        let (vectors, values) = eigen(&products, ROUNDING)?;
        if ROUNDING * values.last()? * products.nrows() as f64
            >= 0.01 * variance * rows.rows() as f64
        {
            return None;
        }
        let scores = match is_wide {
            true => scaled(&vectors, &values, 0.5),
            false => by_lanes(&vectors, |some| block.times(some)),
        };
        Some(Self::new(&scores, &scaled(&scores, &values, -1.0), false))
    }

    /// One step of orthogonal iteration from random signs (Halko, Martinsson and Tropp 2011).
    fn leading(block: &Stored, (items, count): (usize, usize)) -> Option<Self> {
        let covaried =
            |matrix: &_| by_lanes(matrix, |some| block.times(&block.transposed_times(some)));
        let sign = |item: usize, axis: usize| {
            f64::from(scrambled(item as u32, scrambled(axis as u32, 1)) as i32).signum()
        };
        let rough = covaried(&Mat::from_fn(items, count, sign));
        let (vectors, values) = eigen(&(rough.transpose() * &rough), 1e-10)?;
        let basis = rough * scaled(&vectors, &values, -0.5);
        let moved = covaried(&basis);
        // Below this share of the largest, `W' Z = I` would not hold in single precision.
        let (vectors, values) = eigen(&(basis.transpose() * &moved), 1e-4)?;
        let [scores, duals] = [moved, basis].map(|one| one * scaled(&vectors, &values, -0.5));
        let (rotation, _) = eigen(&(scores.transpose() * &scores), 0.0)?;
        Some(Self::new(&(scores * &rotation), &(duals * &rotation), true))
    }

    fn new(scores: &Mat<f64>, duals: &Mat<f64>, leave_rest: bool) -> Self {
        let (count, [scores, duals]) = (scores.ncols(), [scores, duals].map(Stored::of_matrix));
        Self { scores, duals, count, leave_rest }
    }

    /// The scores of weights along the axes, and of weights on the rest whose scores by `X` are `plain`.
    pub(super) fn times<T: Entry>(&self, along: &[T], mut plain: Vec<T>) -> Vec<T> {
        let more = self.scores.times(&self.beyond(along, &plain));
        add_to(&mut plain, &more);
        plain
    }

    /// The transpose of that: the part along the axes, and the one that `X'` takes to the rest.
    pub(super) fn split<T: Entry>(&self, by_item: &[T]) -> [Vec<T>; 2] {
        let along = self.scores.transposed_times(by_item);
        let rest = difference(by_item, self.duals.times(&along));
        [along, rest]
    }

    /// What `X'` takes to the weights that the axes add to any on the rest.
    pub(super) fn dual_weights(&self, along: &[f64], plain: Option<Vec<f64>>) -> Vec<f64> {
        self.duals.times(&plain.map_or_else(|| along.to_vec(), |plain| self.beyond(along, &plain)))
    }

    fn beyond<T: Entry>(&self, along: &[T], plain: &[T]) -> Vec<T> {
        difference(along, self.duals.transposed_times(plain))
    }
}

fn difference<T: Entry>(whole: &[T], part: Vec<T>) -> Vec<T> {
    part.into_iter().zip(whole).map(|(part, &whole)| whole - part).collect()
}

/// The eigenvectors and rising eigenvalues that are above some share of the largest, if any are.
fn eigen(matrix: &Mat<f64>, share: f64) -> Option<(Mat<f64>, Vec<f64>)> {
    let found = matrix.is_all_finite().then(|| matrix.self_adjoint_eigen(Side::Lower))?.ok()?;
    let mut values = Vec::from_iter(found.S().column_vector().iter().copied());
    let floor = (share * values.last()?).max(0.0);
    let first = values.iter().position(|&value| value > floor)?;
    Some((found.U().get(.., first..).to_owned(), values.split_off(first)))
}

/// Each column times a power of its value.
fn scaled(matrix: &Mat<f64>, values: &[f64], power: f64) -> Mat<f64> {
    let factors = Vec::from_iter(values.iter().map(|value| value.powf(power)));
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, at| matrix[(row, at)] * factors[at])
}

/// Applies a linear map to each column.
fn by_lanes(matrix: &Mat<f64>, map: impl Fn(&[Lanes<LANES>]) -> Vec<Lanes<LANES>>) -> Mat<f64> {
    let (rows, columns) = matrix.shape();
    let of_some = |first: usize| {
        let entry = |row, at: usize| if at < columns { matrix[(row, at)] as f32 } else { 0.0 };
        let lanes = |row| Lanes(std::array::from_fn(|lane| entry(row, first + lane)));
        map(&Vec::from_iter((0..rows).map(lanes)))
    };
    let mapped = Vec::from_iter((0..columns).step_by(LANES).map(of_some));
    Mat::from_fn(mapped[0].len(), columns, |row, at| mapped[at / LANES][row].0[at % LANES].into())
}

/// The sum of each row's outer product with itself.
fn outer_products(matrix: &SparseRows) -> Mat<f64> {
    /// The fullest rows of a text's terms come first, so the threads take every so-manyth.
    const PARTS: usize = 4;

    let size = matrix.width();
    let of_part = |part: std::ops::Range<usize>| {
        let (mut of_full, mut of_sparse) = (Squares::new(size), Symmetric::dense(size));
        vectorized(
            #[inline(always)]
            || {
                for row in (part.start..matrix.rows()).step_by(PARTS).map(|row| matrix.row(row)) {
                    let entries = || row.iter().map(|&(at, value)| (at as usize, f64::from(value)));
                    if 6 * row.len() > size {
                        of_full.add(1.0, |dense| entries().for_each(|(at, x)| dense[at] += x));
                        continue;
                    }
                    for (at, value) in entries() {
                        let sums = of_sparse.row_mut(at);
                        let below = entries().take_while(|&(other, _)| other <= at);
                        below.for_each(|(other, factor)| sums[other] += value * factor);
                    }
                }
            },
        );
        of_sparse.merged(of_full.total())
    };
    let sum = reduce_chunks(0..PARTS, 1, &of_part, &Merge::merged);
    Mat::from_fn(size, size, |row, column| sum.get(row, column))
}
