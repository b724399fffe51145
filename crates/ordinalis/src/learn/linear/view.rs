//! What callers see of a fitted linear model.

use super::LinearFit;
use super::estimates::{Estimate, Kind};
use super::fitted::Ending;
use super::inference::ChiSquaredTest;
use super::model::DenseModel;
use crate::base::{Error, Result};
use crate::data::{Scale, Table};
use crate::features::Schema;
use crate::learn::latent::Layout;

/// The estimates of `P(grade <= k) = F(threshold_k - coefficients · features)`, or of a relative.
#[derive(Clone, Copy, Debug)]
pub struct LinearModel<'a> {
    pub(crate) fit: &'a LinearFit,
    pub(crate) schema: &'a Schema,
    pub(crate) scale: Option<&'a Scale>,
}

impl<'a> LinearModel<'a> {
    /// The name of each coefficient: `age`, `country=Norway`, `age (missing)` or, for a term that has
    /// a slope at each threshold, `age @ low|mid`.
    pub fn terms(&self) -> Vec<String> {
        match self.fit {
            LinearFit::Dense(model) => {
                self.of_kind(model, Kind::Coefficient).map(|one| one.name).collect()
            }
            LinearFit::Wide(_) => Layout::names(self.schema).collect(),
        }
    }

    /// The coefficients, in the units of the features. A positive one raises the grade.
    pub fn coefficients(&self) -> Vec<f64> {
        match self.fit {
            LinearFit::Dense(model) => {
                self.of_kind(model, Kind::Coefficient).map(|one| one.value).collect()
            }
            LinearFit::Wide(model) => model.coefficients(),
        }
    }

    /// The thresholds between the grades that occurred in training.
    pub fn thresholds(&self) -> Vec<f64> {
        match self.fit {
            LinearFit::Dense(model) => model.thresholds(),
            LinearFit::Wide(model) => model.cumulative.thresholds.clone(),
        }
    }

    /// Row by row, the covariance of the thresholds, the coefficients, any of the dispersion and the
    /// spread of any random intercept. `None` on wide data, or if the likelihood is flat somewhere.
    pub fn covariance(&self) -> Option<Vec<f64>> {
        let model = self.dense().ok()?;
        let contrasts: Vec<_> =
            model.estimates(self.schema, self.scale).map(|one| one.contrast).collect();
        let (matrix, size) = (model.uncertainty.covariance()?.among(&contrasts), contrasts.len());
        Some((0..size * size).map(|at| matrix.get(at / size, at % size)).collect())
    }

    /// The square roots of the diagonal of [`covariance`](Self::covariance).
    pub fn standard_errors(&self) -> Option<Vec<f64>> {
        let model = self.dense().ok()?;
        let covariance = model.uncertainty.covariance()?;
        Some(
            model
                .estimates(self.schema, self.scale)
                .map(|one| covariance.variance(&one.contrast).sqrt())
                .collect(),
        )
    }

    /// The log-likelihood of the grades and votes at the estimates, without penalty or prior.
    pub fn log_likelihood(&self) -> f64 {
        self.ending().log_likelihood
    }

    /// Whether the fit reached a maximum.
    pub fn converged(&self) -> bool {
        self.ending().converged
    }

    /// The number of Newton steps or, on wide data, of rounds.
    pub fn iterations(&self) -> usize {
        self.ending().iterations
    }

    /// Brant's test that every slope is the same at every threshold, or why there is none.
    pub fn brant_test(&self) -> Result<ChiSquaredTest> {
        self.dense()?.findings.brant()
    }

    /// The likelihood-ratio test between this model and another of the same data, one of which is a
    /// special case of the other.
    pub fn likelihood_ratio_test(&self, other: &LinearModel) -> Result<ChiSquaredTest> {
        super::inference::between([(self.dense()?, self.schema), (other.dense()?, other.schema)])
    }

    /// For one item after another and each of its grades, the two ends of a confidence interval for
    /// the probability.
    pub fn probability_intervals(&self, items: &Table) -> Result<Vec<[f64; 2]>> {
        let (model, features) = (self.dense()?, self.schema.encode(items, &mut Vec::new())?);
        model.probability_intervals(&features).map_err(|error| items.origin().locate(error))
    }

    fn of_kind(&self, model: &'a DenseModel, kind: Kind) -> impl Iterator<Item = Estimate> + 'a {
        model.slopes(self.schema, self.scale).into_iter().filter(move |one| one.kind == kind)
    }

    fn ending(&self) -> Ending {
        match self.fit {
            LinearFit::Dense(model) => model.ending,
            LinearFit::Wide(model) => model.ending,
        }
    }

    fn dense(&self) -> Result<&'a DenseModel> {
        match self.fit {
            LinearFit::Dense(model) => Ok(model),
            LinearFit::Wide(_) => {
                Err(Error::data("a model of text or wide data has no tests or intervals"))
            }
        }
    }
}
