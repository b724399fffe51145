//! Profile intervals: the values of a coefficient that a likelihood-ratio test would not reject.
//!
//! Tilting the loss by a multiple of the coefficient moves its minimum along the profile, so each end
//! is a search for one multiple.

use super::Inference;
use crate::base::{Error, Result};
use crate::learn::linear::estimates::{Estimate, Kind};
use crate::learn::linear::robust::Errors;
use crate::num::newton::Outcome;
use crate::num::{along, normal_reach};

impl Inference<'_> {
    pub(super) fn profile(&self) -> Result<Vec<[Option<f64>; 2]>> {
        if self.model.errors != Errors::Model {
            return Err(Error::setting(
                "profile intervals trust the model, and robust or clustered errors do not",
            )
            .with_hint("set errors to \"model\", or leave the intervals at \"wald\""));
        }
        let Some(covariance) = self.model.uncertainty.covariance() else { return Ok(Vec::new()) };
        let estimates = self.model.slopes(self.fitter.table.schema, None);
        let ends = |estimate: &Estimate| {
            let error = covariance.variance(&estimate.contrast).sqrt();
            Ok([self.end(estimate, 1.0 / error)?, self.end(estimate, -1.0 / error)?])
        };
        estimates
            .iter()
            .filter(|one| one.kind == Kind::Coefficient && one.is_fitted())
            .map(ends)
            .collect()
    }

    /// `unit` is the tilt that would move the estimate by one standard error.
    fn end(&self, estimate: &Estimate, unit: f64) -> Result<Option<f64>> {
        let (model, reach) = (self.model, normal_reach(self.model.confidence));
        let directions = self.directions(&model.shape);
        let least = self.refit(&model.shape, &model.point, &directions, &[])?.loss;
        let (mut strength, mut too_weak, mut too_strong) = (reach, 0.0, f64::INFINITY);
        for _ in 0..60 {
            let tilt: Vec<_> = estimate
                .contrast
                .iter()
                .map(|&(at, factor)| (at, strength * unit * factor))
                .collect();
            let optimum = self.refit(&model.shape, &model.point, &directions, &tilt)?;
            let value = along(
                &estimate.contrast,
                &optimum.point[optimum.point.len() - model.point.len()..],
            );
            let root = match optimum.outcome {
                Outcome::Converged => {
                    (2.0 * (optimum.loss - strength * unit * value - least)).max(0.0).sqrt()
                }
                _ => f64::INFINITY,
            };
            if (root - reach).abs() < 1e-4 {
                // The tilt is the profile's slope there, which gives the rest of the way.
                return Ok(Some(value - (reach * reach - root * root) / (2.0 * strength * unit)));
            }
            *if root < reach { &mut too_weak } else { &mut too_strong } = strength;
            let guess = strength * (reach / root).min(4.0);
            strength = if too_weak < guess && guess < too_strong {
                guess
            } else {
                (too_weak + too_strong) / 2.0
            };
        }
        Ok(None)
    }
}
