//! The loss of some rows as a function of one vector: the likelihood's parameters, then the weights.

use std::ops::Range;

use super::Loss;
use super::levels::Levels;
use crate::base::{Progress, Result};
use crate::evidence::{Derivatives, Likelihood, Order};
use crate::features::{Design, KeptRows};
use crate::num::newton::{Curve, Objective};
use crate::num::{Matrix, Product, add_scaled, add_to, reduce_chunks, vectorized};

pub(super) struct RowLoss<'a> {
    design: Design<'a>,
    levels: Option<Levels<'a>>,
    /// The dense terms of the items that were compared.
    compared: KeptRows,
    parameters: usize,
    scores: Vec<f64>,
    pub(super) derivatives: Derivatives<'a>,
    progress: &'a Progress,
}

/// The derivatives that involve the weights, summed over some rows.
struct WeightSums {
    gradient: Matrix<f64>,
    /// One row for each of the likelihood's parameters.
    cross: Matrix<f64>,
    /// Right on and below the diagonal.
    hessian: Matrix<f64>,
}

/// The second derivative by a parameter and the score of one of a block's rows.
#[derive(Clone, Copy, Default)]
struct Crossed {
    index: usize,
    parameter: usize,
    value: f64,
}

impl WeightSums {
    #[inline(always)]
    fn add(&mut self, Crossed { index, parameter, value }: Crossed, block: &Matrix<f64>) {
        if value != 0.0 {
            add_scaled(self.cross.row_mut(parameter), value, block.row(index));
        }
    }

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
        likelihood: Likelihood<'a>,
        progress: &'a Progress,
    ) -> Self {
        let (parameters, scores) = (likelihood.layout.size(), vec![0.0; design.rows()]);
        let levels = Levels::new(design.encoding, design.features);
        let compared = KeptRows::new(&dense(&design, &levels), &likelihood.compared());
        let derivatives = Derivatives::new(likelihood);
        Self { design, levels, compared, parameters, scores, derivatives, progress }
    }

    /// Forms `X' (H X)` a block of rows at a time, where `H` is the sparse Hessian by the scores.
    #[inline(always)]
    fn sum_rows(&self, design: &Design, rows: Range<usize>) -> Result<WeightSums> {
        let width = design.width();
        let [gradient, cross, hessian] =
            [1, self.parameters, width].map(|rows| Matrix::zeros(rows, width));
        let mut sums = WeightSums { gradient, cross, hessian };
        let (mut block, mut product, mut linked) = (design.block(), design.block(), design.block());
        let (mut links, mut waiting) = (Vec::new(), Vec::new());
        for rows in Design::blocks(rows) {
            self.progress.check()?;
            design.read(rows.clone(), &mut block);
            product.set_rows(rows.len());
            links.clear();
            let mut own = [[0.0; 2]; Design::BLOCK];
            for terms in &self.derivatives.terms {
                // An item's comparisons mostly have the same parameters, so their entries are summed first.
                waiting.resize(terms.width(), Crossed::default());
                terms.for_items(
                    rows.clone(),
                    #[inline(always)]
                    |one| {
                        let (index, [slope, curvature]) =
                            (one.item - rows.start, terms.slopes(one.term));
                        own[index] = [own[index][0] + one.sign * slope, own[index][1] + curvature];
                        let Some(other) = one.other else {
                            for (parameter, value) in terms.by_parameter(one.term) {
                                sums.add(Crossed { index, parameter, value }, &block);
                            }
                            return;
                        };
                        if one.sign > 0.0 {
                            self.compared.fetch(other as usize);
                            links.push((index, other as usize, -curvature));
                        }
                        let entries = waiting.iter_mut().zip(terms.by_parameter(one.term));
                        for (sum, (parameter, value)) in entries {
                            if (sum.index, sum.parameter) != (index, parameter) {
                                sums.add(*sum, &block);
                                *sum = Crossed { index, parameter, value: 0.0 };
                            }
                            sum.value += one.sign * value;
                        }
                    },
                );
                for sum in waiting.drain(..) {
                    sums.add(sum, &block);
                }
            }
            for ((index, item), [slope, curvature]) in rows.clone().enumerate().zip(own) {
                design.fetch_after(item);
                let row = block.row(index).as_chunks::<8>().0;
                let gradient = sums.gradient.row_mut(0).as_chunks_mut::<8>().0;
                let product = product.row_mut(index).as_chunks_mut::<8>().0;
                for ((cells, gradient), product) in row.iter().zip(gradient).zip(product) {
                    let (cells, mut sum, mut scaled) = (*cells, *gradient, [0.0; 8]);
                    for lane in 0..8 {
                        sum[lane] += slope * cells[lane];
                        scaled[lane] = curvature * cells[lane];
                    }
                    (*gradient, *product) = (sum, scaled);
                }
            }
            // The entries of `H` off its diagonal are symmetric, so each comparison's other item is read once.
            if !links.is_empty() {
                linked.set_rows(rows.len());
                linked.values_mut().fill(0.0);
                for &(index, other, value) in &links {
                    add_scaled(linked.row_mut(index), value, self.compared.row(other));
                }
                add_to(product.values_mut(), linked.values());
                sums.hessian.multiply(Product::AddTransposedLower, &linked, &block);
            }
            sums.hessian.multiply(Product::AddTransposedLower, &block, &product);
        }
        Ok(sums)
    }
}

impl Loss for RowLoss<'_> {
    fn curvatures(&self) -> [f64; 2] {
        self.derivatives.curvatures()
    }
}

impl Objective for RowLoss<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        self.progress.check()?;
        self.design.multiply(&point[self.parameters..], &mut self.scores);
        Ok(self.derivatives.update(&[&self.scores], point, Order::Exact))
    }

    fn curve(&mut self, _: &[f64]) -> Result<Curve> {
        let design = dense(&self.design, &self.levels);
        let (rows, width) = (design.rows(), design.width());
        let sum_rows = |rows| {
            vectorized(
                #[inline(always)]
                || self.sum_rows(&design, rows),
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
        Ok(match &self.levels {
            Some(levels) => levels.widen(&curve, &self.derivatives, (&design, &self.compared)),
            None => curve,
        })
    }
}

/// The terms that are multiplied as a matrix.
fn dense<'d>(design: &Design<'d>, levels: &'d Option<Levels>) -> Design<'d> {
    Design::new(levels.as_ref().map_or(design.encoding, |some| &some.dense), design.features)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::data::{MISSING, Numbers, Span, Vote};
    use crate::evidence::{Evidence, Observed, VoteSettings};
    use crate::features::{Encoding, Feature, Features, Levels as Kept, Moments};

    #[test]
    fn indexed_categories_give_the_derivatives_of_dense_columns() {
        const ITEMS: usize = 150;
        let category = |levels: usize, gaps: usize| {
            let code = |item| if item % gaps == 3 { MISSING } else { (item * 7 % levels) as u32 };
            Feature::Category { codes: (0..ITEMS).map(code).collect(), levels }
        };
        let number = Numbers::new(Vec::from_iter((0..ITEMS).map(|item| (item as f64).sin())));
        let columns =
            vec![category(20, 11), Feature::Number(number), category(3, 9), category(17, ITEMS)];
        let features = Features { rows: ITEMS, columns, matrix: None };
        let graded = (0..90).map(|item| Observed::new(item, Span::exact(item as u16 % 4), 1.5));
        let votes = (0..300).map(|at| {
            let left = at % ITEMS;
            Vote::new(left, (left + 1 + at % 41) % ITEMS, (at % 3) as f64, 1.0).with_ties(0.5)
        });
        let evidence = Evidence::new(ITEMS, 4, graded.collect(), votes);
        let moments = Moments::of_each(&features, &evidence.item_weights());
        let (terms, progress) =
            (Encoding::of_moments(&moments, Kept::AllButFirst), Progress::default());
        let likelihood = || Likelihood::plain(&evidence, VoteSettings::default());
        let loss = || RowLoss::new(Design::new(&terms, &features), likelihood(), &progress);
        let compared = KeptRows::new(&loss().design, &likelihood().compared());
        let mut point = likelihood().initial();
        point.extend((0..terms.terms.len()).map(|at| (at as f64).cos() / 2.0));

        assert!(loss().levels.is_some());
        let [indexed, dense] = [loss(), RowLoss { levels: None, compared, ..loss() }]
            .map(|mut one| one.value(&point).and_then(|_| one.curve(&point)).unwrap());
        assert_relative_eq!(indexed.gradient[..], dense.gradient[..], epsilon = 1e-10);
        for row in 0..point.len() {
            let [found, expected] = [&indexed, &dense].map(|one| one.hessian.whole_row(row));
            assert_relative_eq!(found[..], expected[..], epsilon = 1e-10);
        }
    }
}
