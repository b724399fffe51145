//! The loss of some rows as a function of one vector: the likelihood's parameters, then the weights.

use std::ops::Range;

use crate::base::{Progress, Result};
use crate::evidence::{Derivatives, Likelihood};
use crate::features::Design;
use crate::num::newton::{Curve, Objective};
use crate::num::{Matrix, Product, add_scaled, add_to, reduce_chunks, vectorized};

/// A loss that is a sum over rows, wherever they are.
pub(super) trait RowSum: Objective {
    /// The whole curvature by the scores that the grades give, and that the votes give.
    fn curvatures(&self) -> [f64; 2];
}

pub(super) struct RowLoss<'a> {
    design: Design<'a>,
    parameters: usize,
    scores: Vec<f64>,
    derivatives: Derivatives<'a>,
    progress: &'a Progress,
}

/// The derivatives that involve the weights, summed over some rows.
struct Sums {
    gradient: Matrix<f64>,
    /// One row for each of the likelihood's parameters.
    cross: Matrix<f64>,
    /// Right on and below the diagonal.
    hessian: Matrix<f64>,
}

impl Sums {
    fn merge(mut self, other: Self) -> Self {
        add_to(self.gradient.values_mut(), other.gradient.values());
        add_to(self.cross.values_mut(), other.cross.values());
        add_to(self.hessian.values_mut(), other.hessian.values());
        self
    }
}

impl<'a> RowLoss<'a> {
    pub(super) fn new(
        design: Design<'a>,
        likelihood: &'a Likelihood,
        progress: &'a Progress,
    ) -> Self {
        let (scores, derivatives) = (vec![0.0; design.rows()], Derivatives::new(likelihood));
        Self { design, parameters: likelihood.parameter_count(), scores, derivatives, progress }
    }

    /// Forms `X' (H X)` a block of rows at a time, where `H` is the sparse Hessian by the scores.
    #[inline(always)]
    fn sum_rows(&self, rows: Range<usize>) -> Result<Sums> {
        let (design, width) = (&self.design, self.design.width());
        let [gradient, cross, hessian] =
            [1, self.parameters, width].map(|rows| Matrix::zeros(rows, width));
        let mut sums = Sums { gradient, cross, hessian };
        let (mut block, mut bent, mut linked) = (design.block(), design.block(), design.block());
        let mut own = [[0.0; 2]; Design::BLOCK];
        let mut links = Vec::new();
        for rows in Design::blocks(rows) {
            self.progress.check()?;
            design.read(rows.clone(), &mut block);
            self.derivatives.by_own_score(rows.clone(), &mut own);
            bent.set_rows(rows.len());
            links.clear();
            for ((index, item), [slope, curvature]) in rows.clone().enumerate().zip(own) {
                design.fetch_after(item);
                let row = block.row(index).as_chunks::<8>().0;
                let gradient = sums.gradient.row_mut(0).as_chunks_mut::<8>().0;
                let bent = bent.row_mut(index).as_chunks_mut::<8>().0;
                for ((cells, gradient), bent) in row.iter().zip(gradient).zip(bent) {
                    *gradient = std::array::from_fn(|lane| gradient[lane] + slope * cells[lane]);
                    *bent = cells.map(|cell| curvature * cell);
                }
                links.extend(
                    self.derivatives
                        .by_two_scores(item)
                        .map(|(other, value)| (index, other, value)),
                );
            }
            for links in links.chunks(Design::BLOCK) {
                design.read(links.iter().map(|&(_, other, _)| other as usize), &mut linked);
                for (at, &(index, _, value)) in links.iter().enumerate() {
                    add_scaled(bent.row_mut(index), value, linked.row(at));
                }
            }
            self.derivatives.by_score_and_parameter(
                rows.clone(),
                #[inline(always)]
                |item, parameter, value| {
                    add_scaled(sums.cross.row_mut(parameter), value, block.row(item - rows.start))
                },
            );
            sums.hessian.multiply(Product::AddTransposedLower, &block, &bent);
        }
        Ok(sums)
    }
}

impl RowSum for RowLoss<'_> {
    fn curvatures(&self) -> [f64; 2] {
        self.derivatives.curvatures()
    }
}

impl Objective for RowLoss<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        self.progress.check()?;
        self.design.multiply(&point[self.parameters..], &mut self.scores);
        Ok(self.derivatives.update(&self.scores, point))
    }

    fn curve(&mut self, _: &[f64]) -> Result<Curve> {
        let (rows, width) = (self.design.rows(), self.design.width());
        let sum_rows = |rows| {
            vectorized(
                #[inline(always)]
                || self.sum_rows(rows),
            )
        };
        // Each chunk has sums of its own to clear and merge, so it needs many more rows than they have.
        let chunk = rows.div_ceil(64).max(1024).max(8 * self.parameters);
        let sums = reduce_chunks(0..rows, chunk, &sum_rows, &|a, b| Ok(a?.merge(b?)))?;
        let mut curve = self.derivatives.by_parameters.clone();
        for term in 0..width {
            curve.gradient.push(sums.gradient.row(0)[term]);
            let cross = (0..self.parameters).map(|parameter| sums.cross.row(parameter)[term]);
            curve.hessian.push_row(cross.chain(sums.hessian.row(term)[..=term].iter().copied()));
        }
        Ok(curve)
    }
}
