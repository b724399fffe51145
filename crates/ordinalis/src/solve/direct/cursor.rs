//! One item under a linear score and any grading, with derivatives by the parameters and the weights.

use crate::data::Span;
use crate::evidence::{Grading, Order, Row};
use crate::features::{Design, Encoding, Features};
use crate::num::newton::Curve;
use crate::num::{Matrix, add_scaled, dot};

/// Derivatives have one more entry than the point: the last is by an effect added to the score.
pub(crate) struct Cursor<'a> {
    row: Row<'a>,
    design: Design<'a>,
    weights: &'a [f64],
    /// Where the weights start.
    first: usize,
    block: Matrix<f64>,
    /// The terms of the score, and a 1 for the effect.
    x: Vec<f64>,
    score: f64,
}

impl<'a> Cursor<'a> {
    /// `point` starts with the grading's common parameters, and ends with the terms' weights.
    pub(crate) fn new(
        (grading, terms): (&'a Grading, &'a Encoding),
        features: &'a Features<'a>,
        point: &'a [f64],
    ) -> Self {
        let (width, first) = (terms.terms.len(), point.len() - terms.terms.len());
        Self {
            row: Row::new(grading, features, point),
            design: Design::new(terms, features),
            weights: &point[first..],
            first,
            block: Matrix::zeros(1, width),
            x: vec![1.0; width + 1],
            score: 0.0,
        }
    }

    #[inline(always)]
    pub(crate) fn load(&mut self, item: usize) {
        self.row.load(item);
        self.design.read(item..item + 1, &mut self.block);
        self.x[..self.weights.len()].copy_from_slice(&self.block.row(0)[..self.weights.len()]);
        self.score = dot(self.weights, &self.x);
    }

    /// The negative log-probability of a grade, with its first two derivatives by the effect.
    #[inline(always)]
    pub(super) fn evaluate(&mut self, span: Span, effect: f64) -> [f64; 3] {
        let loss = self.row.evaluate(span, self.score + effect);
        let [slope, curvature] = self.row.by_score();
        [loss, slope, curvature]
    }

    /// Writes each grade's probability, and says whether curves that cross had to be repaired.
    pub(crate) fn probabilities(&mut self, effect: f64, probabilities: &mut [f64]) -> bool {
        self.row.probabilities(self.score + effect, probabilities)
    }

    /// Adds `weight` times the gradient of a grade's probability, and returns as much of that probability.
    pub(crate) fn add_probability(
        &mut self,
        span: Span,
        effect: f64,
        weight: f64,
        gradient: &mut [f64],
    ) -> f64 {
        let [loss, slope, _] = self.evaluate(span, effect);
        let share = weight * (-loss).exp();
        if share > 0.0 {
            self.row.gradient(|at, slope| gradient[at] -= share * slope);
            add_scaled(&mut gradient[self.first..], -share * slope, &self.x);
        }
        share
    }

    /// Adds all derivatives of a grade's loss, and returns that loss.
    #[inline(always)]
    pub(super) fn add(&mut self, span: Span, weight: f64, effect: f64, curve: &mut Curve) -> f64 {
        let [loss, slope, curvature] = self.evaluate(span, effect).map(|value| weight * value);
        let x = (self.first, &self.x[..]);
        self.row.add_derivatives(weight, Order::Exact, curve);
        add_scaled(&mut curve.gradient[self.first..], slope, &self.x);
        let add_cross = |at, cross: f64| curve.hessian.add_outer(weight, x, (at, &[cross]));
        self.row.by_score_and_parameter(Order::Exact, add_cross);
        curve.hessian.add_outer(curvature, x, x);
        loss
    }
}
