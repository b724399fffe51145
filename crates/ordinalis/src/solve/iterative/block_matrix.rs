//! One block of a score's columns, in the form whose products and solves are quickest.

use super::axes::Axes;
use super::stored::{Entry, Stored};
use crate::data::SparseRows;
use crate::num::add_to;

/// Its weights are those along any axes, and then those of the columns unless the axes span them all.
pub(crate) struct BlockMatrix {
    /// Those that are not empty, each times its factor.
    columns: Stored,
    factors: Vec<f64>,
    axes: Option<Axes>,
    /// Among those, the place of each column that was given.
    pub(super) places: Vec<Option<usize>>,
    /// The variance that it gives the scores under a prior of unit variance.
    pub(super) size: f64,
}

impl BlockMatrix {
    /// Columns that are taken as they are.
    pub(super) fn plain(rows: SparseRows) -> Self {
        let (factors, places) = (vec![1.0; rows.width()], (0..rows.width()).map(Some).collect());
        Self { size: rows.width() as f64, columns: Stored::new(rows), factors, axes: None, places }
    }

    /// `weights` is how much each item counts towards a column's variance. With `limits_variance`, a
    /// column is scaled down to a variance of 1, so that none drowns the others by its unit alone.
    pub(super) fn new(rows: &SparseRows, weights: &[f64], limits_variance: bool) -> Self {
        let (all, total) = (rows.transposed(), weights.iter().sum::<f64>());
        let (mut kept, mut factors) = (SparseRows::new(rows.rows()), Vec::new());
        let (mut places, mut size) = (vec![None; rows.width()], 0.0);
        for column in (0..rows.width()).filter(|&at| !all.row(at).is_empty()) {
            let [mean, square] = all.row(column).iter().fold([0.0; 2], |[one, two], &(item, x)| {
                let weighted = weights[item as usize] / total * f64::from(x);
                [one + weighted, two + weighted * f64::from(x)]
            });
            let variance = (square - mean * mean).max(0.0);
            let factor = if limits_variance { variance.max(1.0).sqrt().recip() } else { 1.0 };
            kept.push_row(all.row(column).iter().map(|&(item, x)| (item, factor as f32 * x)));
            places[column] = Some(factors.len());
            factors.push(factor);
            size += variance.min(1.0);
        }
        drop(all);
        let columns = Stored::Sparse([kept.transposed(), kept]);
        Self { columns, factors, axes: None, places, size }
    }

    /// The same with its principal axes, as far as they save time.
    pub(super) fn with_axes(self) -> Self {
        Self { axes: Axes::find(&self.columns, self.size), ..self }
    }

    /// How many weights it has.
    pub(super) fn width(&self) -> usize {
        match &self.axes {
            Some(axes) if !axes.leave_rest => axes.count,
            axes => axes.as_ref().map_or(0, |axes| axes.count) + self.factors.len(),
        }
    }

    /// About how many entries a product touches.
    pub(super) fn entries(&self) -> usize {
        let complete = self.axes.as_ref().filter(|axes| !axes.leave_rest);
        complete.map_or(&self.columns, |axes| &axes.scores).entries()
    }

    pub(super) fn times<T: Entry>(&self, weights: &[T]) -> Vec<T> {
        match &self.axes {
            None => self.columns.times(weights),
            Some(axes) if !axes.leave_rest => axes.scores.times(weights),
            Some(axes) => {
                axes.times(&weights[..axes.count], self.columns.times(&weights[axes.count..]))
            }
        }
    }

    /// Adds `X' by_item` to `totals`.
    pub(super) fn add_transposed<T: Entry>(&self, by_item: &[T], totals: &mut [T]) {
        match &self.axes {
            None => add_to(totals, &self.columns.transposed_times(by_item)),
            Some(axes) if !axes.leave_rest => {
                add_to(totals, &axes.scores.transposed_times(by_item))
            }
            Some(axes) => {
                let [along, rest] = axes.split(by_item);
                add_to(totals, &along);
                add_to(&mut totals[axes.count..], &self.columns.transposed_times(&rest));
            }
        }
    }

    /// The diagonal of `X' diag(by_item) X`, or what preconditions better in its place.
    pub(super) fn squares(&self, by_item: &[f32]) -> Vec<f32> {
        let Some(axes) = &self.axes else { return self.columns.squares(by_item) };
        let mut squares = axes.scores.squares(by_item);
        if axes.leave_rest {
            // Rare columns act together, with about the curvature of one item.
            let rest = self.columns.squares(by_item);
            let least = rest.iter().sum::<f32>() / by_item.len() as f32;
            squares.extend(rest.into_iter().map(|square| square.max(least)));
        }
        squares
    }

    /// The weights of the columns as they were given.
    pub(super) fn given_weights(&self, weights: &[f64]) -> Vec<f64> {
        let unrotated = self.axes.as_ref().map(|axes| {
            let (along, rest) = weights.split_at(axes.count);
            let plain = axes.leave_rest.then(|| self.columns.times(rest));
            let mut all = self.columns.transposed_times(&axes.dual_weights(along, plain));
            add_to(&mut all, rest);
            all
        });
        let weights = unrotated.as_deref().unwrap_or(weights);
        self.places.iter().map(|at| at.map_or(0.0, |at| self.factors[at] * weights[at])).collect()
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::num::{dot, scrambled};

    /// Some share of the cells are filled. One column is empty, one is constant, one has a large unit, and
    /// two rows are equal.
    fn block((items, width, share): (usize, usize, f32), constant: f32) -> BlockMatrix {
        let mut rows = SparseRows::new(width);
        for item in (0..items as u32).map(|item| item.max(1)) {
            let cell = |at: u32| {
                let drawn = scrambled(item, scrambled(at, 1)) as f32 / u32::MAX as f32 / share;
                (drawn < 1.0).then_some((at, drawn * if at == 2 { 500.0 } else { 0.3 }))
            };
            rows.push_row((2..width as u32).filter_map(cell).chain([(0, constant)]));
        }
        BlockMatrix::new(&rows, &vec![1.0; items], true)
    }

    /// The prior covariance of one item's score with each item's, and the weights that give those scores.
    fn covariances(block: &BlockMatrix, items: usize, item: usize) -> [Vec<f64>; 2] {
        let mut weights = vec![0.0; block.width()];
        block.add_transposed(
            &Vec::from_iter((0..items).map(|at| f64::from(at == item))),
            &mut weights,
        );
        [block.times(&weights), block.given_weights(&weights)]
    }

    #[test]
    fn axes_leave_the_model_as_it_is() {
        for (shape, leave_rest) in [
            ((40, 300, 0.3), false),
            ((40, 300, 0.1), false),
            ((150, 25, 0.3), false),
            ((2000, 2000, 0.04), true),
        ] {
            let (plain, rotated) = (block(shape, 0.5), block(shape, 0.5).with_axes());
            assert_eq!(rotated.axes.as_ref().map(|axes| axes.leave_rest), Some(leave_rest));
            for item in [0, 7, shape.0 - 1] {
                let [expected, found] =
                    [&plain, &rotated].map(|one| covariances(one, shape.0, item));
                for (expected, found) in expected.iter().zip(found) {
                    assert!(dot(expected, expected) > 0.1);
                    assert_relative_eq!(found[..], expected[..], epsilon = 1e-3);
                }
            }
        }
    }

    #[test]
    fn a_block_that_rounding_would_harm_gets_no_axes() {
        for constant in [1e4, 1e30] {
            assert!(block((40, 300, 0.3), constant).with_axes().axes.is_none());
        }
    }
}
