//! Sums over the graded items' standardised features, for the linear learners that have a loss of
//! their own and so take no votes.

use std::ops::Range;

use super::Task;
use crate::base::{Progress, Result};
use crate::evidence::Observed;
use crate::features::{Design, Encoding, Levels};
use crate::num::{Matrix, Product, add_to, reduce_chunks, vectorized};

pub(crate) struct GradedRows<'a> {
    pub(crate) design: Design<'a>,
    pub(crate) observed: &'a [Observed],
    grades: usize,
    progress: &'a Progress,
}

impl<'a> GradedRows<'a> {
    /// The terms for a fit under a ridge penalty.
    pub(crate) fn encoding(task: &Task) -> Result<Encoding> {
        Encoding::new(task.features, task.schema, &task.evidence.item_weights(), Levels::All)
    }

    pub(crate) fn new(encoding: &'a Encoding, task: &Task<'a>) -> Self {
        Self {
            design: Design::new(encoding, task.features),
            observed: task.evidence.observed(),
            grades: task.evidence.grades(),
            progress: task.progress,
        }
    }

    /// Matrices of the given rows and columns, to which `add` has added every block of observations.
    /// It is given their features, a row each. Mark it `#[inline(always)]`, to have it vectorised.
    pub(crate) fn sum<const N: usize>(
        &self,
        shapes: [(usize, usize); N],
        add: impl Fn(&mut [Matrix<f64>; N], &Matrix<f64>, &[Observed]) + Sync,
    ) -> Result<[Matrix<f64>; N]> {
        let of_chunk = |chunk: Range<usize>| {
            let mut sums = shapes.map(|(rows, columns)| Matrix::zeros(rows, columns));
            let mut block = self.design.block();
            for observed in self.observed[chunk].chunks(Design::BLOCK) {
                self.progress.check()?;
                vectorized(
                    #[inline(always)]
                    || {
                        self.design.read(observed.iter().map(|one| one.item as usize), &mut block);
                        add(&mut sums, &block, observed);
                    },
                );
            }
            Ok(sums)
        };
        let merge = |total: Result<[Matrix<f64>; N]>, part: Result<[Matrix<f64>; N]>| {
            let mut total = total?;
            for (total, part) in total.iter_mut().zip(&part?) {
                add_to(total.values_mut(), part.values());
            }
            Ok(total)
        };
        // Each chunk has sums of its own to clear and merge, so there are at most 64.
        let count = self.observed.len();
        reduce_chunks(0..count, count.div_ceil(64).max(1024), &of_chunk, &merge)
    }

    /// The positions of the grades that some item has or may have, rising.
    pub(crate) fn present_grades(&self) -> Vec<u16> {
        let mut occurs = vec![false; self.grades];
        for Observed { span, .. } in self.observed {
            occurs[span.low.into()..=span.high.into()].fill(true);
        }
        (0..self.grades as u16).filter(|&grade| occurs[usize::from(grade)]).collect()
    }
}

/// Adds `X' diag(curvatures) X` to the lower triangle of `hessian`, for a block `X`.
#[inline(always)]
pub(crate) fn add_curvature(hessian: &mut Matrix<f64>, block: &Matrix<f64>, curvatures: &[f64]) {
    let mut bent = block.clone();
    for (row, curvature) in bent.values_mut().chunks_exact_mut(block.stride()).zip(curvatures) {
        row.iter_mut().for_each(|value| *value *= curvature);
    }
    hessian.multiply(Product::AddTransposedLower, block, &bent);
}
