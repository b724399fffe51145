//! The tuned kernels of proportional odds: the loss of grades and its derivatives, a batch at a time.

use std::slice::ChunksExactMut;

use super::Observed;
use super::cumulative::padded;
use crate::evidence::kind::{BATCH, Point, by_chunk};
use crate::num::newton::Curve;
use crate::num::{Symmetric, add_to, exp, ln, sum, vectorized};

/// What one bound contributes. `beyond` is how far the score is on its wrong side.
struct Bound {
    /// The loss is `excess + ln(factor)`, which lets two bounds share one logarithm.
    excess: f64,
    factor: f64,
    slope: f64,
    curvature: f64,
}

#[inline(always)]
fn bound(beyond: f64) -> Bound {
    let small = exp(-beyond.abs());
    let inverse = 1.0 / (1.0 + small);
    let (excess, slope) = if beyond > 0.0 { (beyond, inverse) } else { (0.0, small * inverse) };
    Bound { excess, factor: 1.0 + small, slope, curvature: small * inverse * inverse }
}

/// A batch of observations by column: the distances from each score to its two thresholds.
struct Batch {
    lower: [f64; BATCH],
    upper: [f64; BATCH],
    weight: [f64; BATCH],
}

impl Batch {
    #[inline(always)]
    fn gather(observed: &[Observed], point: Point, bounds: &[f64]) -> Self {
        let mut batch = Self { lower: [-1.0; BATCH], upper: [1.0; BATCH], weight: [0.0; BATCH] };
        for (at, one) in (0..BATCH).zip(observed) {
            let score = one.seen_score(point.scores, point.raters);
            batch.lower[at] = bounds[usize::from(one.span.low)] - score;
            batch.upper[at] = bounds[usize::from(one.span.high) + 1] - score;
            batch.weight[at] = one.weight;
        }
        batch
    }
}

/// The loss and its derivatives by the thresholds; those that involve scores go to `terms`, unless
/// it is empty.
///
/// With `l` and `u` the distances to the thresholds below and above, the probability is
/// `F(u) (1 - F(l)) (1 - e^(l - u))`. Its logarithm is a sum of three terms, exact in both tails.
pub(super) fn evaluate(observed: &[Observed], at: Point, terms: &mut [f64]) -> (f64, Curve) {
    let (bounds, stride) = (padded(at.common), (terms.len() / observed.len().max(1)).max(4));
    let parts = by_chunk(observed.len(), terms, |chunk, terms| {
        let (mut sums, mut terms) =
            (ThresholdSums::zeros(bounds.len()), terms.chunks_mut(BATCH * stride));
        for observed in observed[chunk].chunks(BATCH) {
            let terms = terms.next().unwrap_or_default().chunks_exact_mut(stride);
            vectorized(
                #[inline(always)]
                || sums.add_batch(observed, &Batch::gather(observed, at, &bounds), terms),
            );
        }
        sums
    });
    let total = parts.into_iter().fold(ThresholdSums::zeros(bounds.len()), ThresholdSums::merge);
    (total.loss, total.into_curve())
}

/// Adds each observation's first and second derivative by the score to its item's entry in `slopes`,
/// which start at the item `first`.
pub(super) fn add_slopes(
    observed: &[Observed],
    point: Point,
    bounds: &[f64],
    first: usize,
    slopes: &mut [[f32; 2]],
) {
    vectorized(
        #[inline(always)]
        || {
            for observed in observed.chunks(BATCH) {
                let batch = Batch::gather(observed, point, bounds);
                let mut terms = [[0.0; 2]; BATCH];
                for (at, term) in terms.iter_mut().enumerate() {
                    let (below, above, weight) =
                        (bound(batch.lower[at]), bound(-batch.upper[at]), batch.weight[at]);
                    *term = [
                        (weight * (above.slope - below.slope)) as f32,
                        (weight * (below.curvature + above.curvature)) as f32,
                    ];
                }
                for (one, term) in observed.iter().zip(&terms) {
                    add_to(&mut slopes[one.item as usize - first], term);
                }
            }
        },
    );
}

/// ThresholdSums by padded threshold, so that the lowest and highest grades need no branch.
struct ThresholdSums {
    loss: f64,
    gradient: Vec<f64>,
    diagonal: Vec<f64>,
    /// By grade: the coupling of its two thresholds.
    adjacent: Vec<f64>,
    /// The couplings of thresholds further apart, which intervals make: upper, lower, value.
    distant: Vec<(usize, usize, f64)>,
}

impl ThresholdSums {
    fn zeros(bounds: usize) -> Self {
        let zeros = vec![0.0; bounds];
        Self {
            loss: 0.0,
            gradient: zeros.clone(),
            diagonal: zeros.clone(),
            adjacent: zeros,
            distant: Vec::new(),
        }
    }

    #[inline(always)]
    fn add_batch(&mut self, observed: &[Observed], batch: &Batch, terms: ChunksExactMut<f64>) {
        let [mut loss, mut push, mut stiffness] = [[0.0; BATCH]; 3];
        let [mut slopes, mut curvatures] = [[[0.0; BATCH]; 2]; 2];
        for at in 0..BATCH {
            let (below, above, weight) =
                (bound(batch.lower[at]), bound(-batch.upper[at]), batch.weight[at]);
            let overlap = exp(batch.lower[at] - batch.upper[at]);
            // Thresholds that rounding has merged get a huge loss rather than an undefined one.
            let inverse_width = 1.0 / (1.0 - overlap).max(1e-100);
            loss[at] = weight
                * (below.excess + above.excess + ln(below.factor * above.factor * inverse_width));
            push[at] = weight * overlap * inverse_width;
            stiffness[at] = push[at] * inverse_width;
            [slopes[0][at], slopes[1][at]] = [weight * below.slope, weight * above.slope];
            [curvatures[0][at], curvatures[1][at]] =
                [weight * below.curvature, weight * above.curvature];
        }
        self.loss += sum(&loss);
        for (at, term) in (0..BATCH).zip(terms) {
            let (below, above) = (curvatures[0][at], curvatures[1][at]);
            term[..4].copy_from_slice(&[
                slopes[1][at] - slopes[0][at],
                below + above,
                -below,
                -above,
            ]);
        }
        for (at, one) in (0..BATCH).zip(observed) {
            let (lower, upper) = (usize::from(one.span.low), usize::from(one.span.high) + 1);
            self.gradient[lower] += slopes[0][at] + push[at];
            self.gradient[upper] -= slopes[1][at] + push[at];
            self.diagonal[lower] += curvatures[0][at] + stiffness[at];
            self.diagonal[upper] += curvatures[1][at] + stiffness[at];
            if one.span.is_exact() {
                self.adjacent[lower] -= stiffness[at];
            } else {
                self.distant.push((upper, lower, -stiffness[at]));
            }
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.loss += other.loss;
        add_to(&mut self.gradient, &other.gradient);
        add_to(&mut self.diagonal, &other.diagonal);
        add_to(&mut self.adjacent, &other.adjacent);
        self.distant.extend(other.distant);
        self
    }

    /// Drops the two infinite thresholds.
    fn into_curve(self) -> Curve {
        let count = self.gradient.len() - 2;
        let adjacent = (0..=count).map(|lower| (lower + 1, lower, self.adjacent[lower]));
        let couplings = adjacent.chain(self.distant.iter().copied());
        let finite = couplings.filter(|&(upper, lower, _)| lower > 0 && upper <= count);
        let mut first_columns: Vec<usize> = (0..count).collect();
        for (upper, lower, _) in finite.clone() {
            first_columns[upper - 1] = first_columns[upper - 1].min(lower - 1);
        }
        let mut hessian = Symmetric::zeros(first_columns);
        for (upper, lower, value) in finite.chain((1..=count).map(|at| (at, at, self.diagonal[at])))
        {
            *hessian.at(upper - 1, lower - 1) += value;
        }
        Curve { gradient: self.gradient[1..=count].to_vec(), hessian }
    }
}
