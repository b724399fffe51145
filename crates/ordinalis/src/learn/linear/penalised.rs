//! The loss of the rows together with the prior on the weights.

use super::objective::RowSum;
use crate::base::Result;
use crate::evidence::Likelihood;
use crate::num::dot;
use crate::num::newton::{Curve, Objective};

pub(super) struct Penalised<'a> {
    rows: Box<dyn RowSum + 'a>,
    pub(super) likelihood: &'a Likelihood<'a>,
    pub(super) penalty: f64,
    /// The factor on the logarithm of the sharpness.
    occam: f64,
}

impl<'a> Penalised<'a> {
    pub(super) fn new(
        rows: Box<dyn RowSum + 'a>,
        likelihood: &'a Likelihood,
        penalty: f64,
    ) -> Self {
        Self { rows, likelihood, penalty, occam: 0.0 }
    }

    /// Allows for the weights being integrated out, of which the data determines this many.
    ///
    /// Votes fix only sharpness times scores, so a joint maximum escapes the penalty by shrinking the
    /// weights and raising the sharpness. Integrating cancels that: it adds `ln(sharpness)` for each
    /// direction that the votes determine.
    pub(super) fn integrate_out(&mut self, determined: f64) {
        let [grades, votes] = self.rows.curvatures();
        self.occam = determined * votes.max(0.0) / (votes + grades).max(f64::MIN_POSITIVE);
    }

    /// The part of the value that is not the negative log-likelihood.
    pub(super) fn prior_loss(&self, point: &[f64]) -> f64 {
        self.likelihood.prior_loss(point) + self.added(point)
    }

    fn added(&self, point: &[f64]) -> f64 {
        let weights = &point[self.likelihood.parameter_count()..];
        let occam = self.likelihood.sharpness_index().map_or(0.0, |at| self.occam * point[at]);
        occam + self.penalty * dot(weights, weights) / 2.0
    }
}

impl Objective for Penalised<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        Ok(self.rows.value(point)? + self.added(point))
    }

    fn curve(&mut self, point: &[f64]) -> Result<Curve> {
        let mut curve = self.rows.curve(point)?;
        if let Some(at) = self.likelihood.sharpness_index() {
            curve.gradient[at] += self.occam;
        }
        for (at, weight) in point.iter().enumerate().skip(self.likelihood.parameter_count()) {
            curve.gradient[at] += self.penalty * weight;
            *curve.hessian.at(at, at) += self.penalty;
        }
        Ok(curve)
    }
}
