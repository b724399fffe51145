//! One item under any grading: its probabilities, and the chain rule to the score and the parameters.

use super::family::GradeLoss;
use super::{Grading, Link, is_centred};
use crate::data::Span;
use crate::evidence::Order;
use crate::features::{Design, Features};
use crate::num::newton::Curve;
use crate::num::{Matrix, dot};

/// A cursor on one item, at one point of the common parameters.
pub(crate) struct Row<'a> {
    grading: &'a Grading,
    point: &'a [f64],
    /// Those of the non-parallel terms and of the dispersion.
    designs: [(Design<'a>, Matrix<f64>); 2],
    /// How a threshold's own parameters move it.
    by_cut: Vec<f64>,
    z: Vec<f64>,
    /// One over the dispersion.
    shrink: f64,
    loss: GradeLoss,
    cuts: Vec<usize>,
    distances: Vec<f64>,
}

impl<'a> Row<'a> {
    pub(crate) fn new(grading: &'a Grading, features: &'a Features<'a>, point: &'a [f64]) -> Self {
        Self {
            grading,
            point,
            designs: [&grading.non_parallel, &grading.dispersion].map(|encoding| {
                (Design::new(encoding, features), Matrix::zeros(1, encoding.terms.len()))
            }),
            by_cut: vec![1.0; grading.threshold(1)],
            z: vec![0.0; grading.dispersion.terms.len()],
            shrink: 1.0,
            loss: GradeLoss::new(grading.link, grading.family, grading.cuts()),
            cuts: Vec::new(),
            distances: Vec::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn load(&mut self, item: usize) {
        let [(non_parallel, x), (dispersion, z)] = &mut self.designs;
        if self.by_cut.len() > 1 {
            non_parallel.read(item..item + 1, x);
            self.by_cut[1..].iter_mut().zip(x.row(0)).for_each(|(factor, x)| *factor = -x);
        }
        if !self.z.is_empty() {
            dispersion.read(item..item + 1, z);
            let terms = z.row(0).iter().zip(&self.grading.dispersion.terms);
            for (z, (centred, term)) in self.z.iter_mut().zip(terms) {
                *z = centred + if is_centred(term) { 0.0 } else { term.centre * term.scale };
            }
            let log_dispersion = dot(&self.z, &self.point[self.grading.dispersions()]);
            self.shrink = (-log_dispersion).clamp(-100.0, 100.0).exp();
        }
    }

    /// The negative log-probability of a grade. The methods below give its derivatives.
    #[inline(always)]
    pub(crate) fn evaluate(&mut self, span: Span, score: f64) -> f64 {
        self.measure(self.loss.cuts_of(span), score);
        self.loss.evaluate(span, &self.distances)
    }

    /// Writes each grade's probability, and says whether curves that cross had to be repaired.
    pub(crate) fn probabilities(&mut self, score: f64, probabilities: &mut [f64]) -> bool {
        self.measure(0..self.grading.cuts(), score);
        self.loss.probabilities(&mut self.distances, probabilities)
    }

    #[inline(always)]
    fn measure(&mut self, cuts: impl Iterator<Item = usize>, score: f64) {
        /// Further than any link can tell apart, but with a square that is finite.
        const FARTHEST: f64 = 1e150;
        self.cuts.clear();
        self.distances.clear();
        for cut in cuts {
            let threshold = dot(&self.by_cut, &self.point[self.grading.threshold(cut)..]);
            self.cuts.push(cut);
            self.distances.push(((threshold - score) * self.shrink).clamp(-FARTHEST, FARTHEST));
        }
    }

    /// The first and second derivative by the score.
    #[inline(always)]
    pub(crate) fn by_score(&self) -> [f64; 2] {
        let [slope, curvature] =
            [&self.loss.gradient, &self.loss.hessian].map(|part| part.iter().sum::<f64>());
        [-self.shrink * slope, self.shrink * self.shrink * curvature]
    }

    /// Visits each parameter that the loss depends on, with the slope by it.
    #[inline(always)]
    pub(crate) fn gradient(&self, visit: impl FnMut(usize, f64)) {
        let slopes = &self.loss.gradient;
        self.chain(|cut| self.shrink * slopes[cut], -dot(slopes, &self.distances), visit);
    }

    /// The same, with the second derivative by the parameter and the score.
    #[inline(always)]
    pub(crate) fn by_score_and_parameter(&self, order: Order, visit: impl FnMut(usize, f64)) {
        let by_cut = |cut| -self.shrink * self.shrink * self.curvatures(cut).iter().sum::<f64>();
        let by_dispersion = (0..self.cuts.len()).map(|cut| self.with_dispersion(cut, order));
        self.chain(by_cut, self.shrink * by_dispersion.sum::<f64>(), visit);
    }

    /// From derivatives by each threshold and by the log dispersion to those by their parameters.
    #[inline(always)]
    fn chain(
        &self,
        by_cut: impl Fn(usize) -> f64,
        by_dispersion: f64,
        mut visit: impl FnMut(usize, f64),
    ) {
        for (index, &cut) in self.cuts.iter().enumerate() {
            let (parameters, value) = (self.grading.threshold(cut).., by_cut(index));
            parameters.zip(&self.by_cut).for_each(|(at, factor)| visit(at, value * factor));
        }
        self.grading.dispersions().zip(&self.z).for_each(|(at, z)| visit(at, by_dispersion * z));
    }

    #[inline(always)]
    fn curvatures(&self, cut: usize) -> &[f64] {
        &self.loss.hessian[cut * self.cuts.len()..][..self.cuts.len()]
    }

    /// A wider dispersion shrinks every distance, and with them the slope by this one.
    #[inline(always)]
    fn with_dispersion(&self, cut: usize, order: Order) -> f64 {
        let second_order = if order == Order::GaussNewton { 0.0 } else { self.loss.gradient[cut] };
        dot(self.curvatures(cut), &self.distances) + second_order
    }

    /// Adds the first and second derivatives by the parameters.
    #[inline(always)]
    pub(crate) fn add_derivatives(&mut self, weight: f64, order: Order, curve: &mut Curve) {
        if order == Order::GaussNewton && self.grading.link == Link::Cauchit {
            // Its loss is not convex, so the slopes' outer product stands in (Berndt et al. 1974).
            let GradeLoss { gradient, hessian, .. } = &mut self.loss;
            hessian.clear();
            hessian.extend(gradient.iter().flat_map(|a| gradient.iter().map(move |b| a * b)));
        }
        self.gradient(|at, slope| curve.gradient[at] += weight * slope);
        let (hessian, shrink) = (&mut curve.hessian, self.shrink);
        let cut = |index: usize| (self.grading.threshold(self.cuts[index]), &self.by_cut[..]);
        let (z, mut z_z) = ((self.grading.dispersions().start, &self.z[..]), 0.0);
        for index in 0..self.cuts.len() {
            for (other, curvature) in self.curvatures(index)[..=index].iter().enumerate() {
                hessian.add_outer(weight * shrink * shrink * curvature, cut(index), cut(other));
            }
            let by_both = weight * self.with_dispersion(index, order);
            hessian.add_outer(-shrink * by_both, z, cut(index));
            z_z += by_both * self.distances[index];
        }
        hessian.add_outer(z_z, z, z);
    }
}
