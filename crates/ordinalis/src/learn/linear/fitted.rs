//! The two forms of a fitted linear model, and the one view of them that callers get.

use serde::{Deserialize, Serialize};

use super::model::DenseModel;
use super::wide::WideModel;
use super::{LinearSettings, Penalty, fit};
use crate::data::{Features, Scale, Schema};
use crate::error::Result;
use crate::learn::latent::Layout;
use crate::learn::{Forecast, Predict, Task};
use crate::message::Notice;
use crate::model::Section;
use crate::progress::Progress;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LinearFit {
    Dense(Box<DenseModel>),
    Wide(Box<WideModel>),
}

impl LinearFit {
    pub(super) fn new(
        settings: &LinearSettings,
        task: &Task,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        Ok(if WideModel::suits(settings, task) {
            Self::Wide(WideModel::fit(settings, task, notices)?.into())
        } else {
            Self::Dense(fit::fit(settings, task, notices)?.into())
        })
    }

    /// Settings that hold what this fit had to search for, so that a fit to like data is quick.
    pub(crate) fn settled(&self) -> LinearSettings {
        match self {
            Self::Dense(model) => model.settled(),
            Self::Wide(_) => LinearSettings { penalty: Penalty::Auto, ..LinearSettings::default() },
        }
    }

    fn form(&self) -> &dyn Predict {
        match self {
            Self::Dense(model) => &**model,
            Self::Wide(model) => &**model,
        }
    }
}

impl Predict for LinearFit {
    fn forecast(&self, features: &Features, progress: &Progress) -> Result<Forecast> {
        self.form().forecast(features, progress)
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.form().validate(schema, grades)
    }

    fn summary(&self, schema: &Schema, scale: Option<&Scale>) -> Section {
        self.form().summary(schema, scale)
    }
}

/// The estimates of `P(grade <= k) = F(threshold_k - coefficients · features)`.
#[derive(Clone, Copy, Debug)]
pub struct LinearModel<'a> {
    pub(crate) fit: &'a LinearFit,
    pub(crate) schema: &'a Schema,
}

impl<'a> LinearModel<'a> {
    /// The name of each coefficient: `age`, `country=Norway` or `age (missing)`.
    pub fn terms(&self) -> Vec<String> {
        match self.fit {
            LinearFit::Dense(model) => model.terms(),
            LinearFit::Wide(_) => Layout::names(self.schema).collect(),
        }
    }

    /// The coefficients, in the units of the features. A positive one raises the grade.
    pub fn coefficients(&self) -> Vec<f64> {
        match self.fit {
            LinearFit::Dense(model) => model.coefficients(),
            LinearFit::Wide(model) => model.coefficients(),
        }
    }

    /// The thresholds between the grades that occurred in training, rising.
    pub fn thresholds(&self) -> Vec<f64> {
        match self.fit {
            LinearFit::Dense(model) => model.thresholds(),
            LinearFit::Wide(model) => model.cumulative.thresholds.clone(),
        }
    }

    /// The covariance of the thresholds and then the coefficients, row by row. `None` for a model of
    /// wide data, or if the likelihood is flat in some direction.
    pub fn covariance(&self) -> Option<Vec<f64>> {
        self.dense()?.covariance()
    }

    /// The square roots of the diagonal of [`covariance`](Self::covariance).
    pub fn standard_errors(&self) -> Option<Vec<f64>> {
        self.dense()?.standard_errors()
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

    fn ending(&self) -> Ending {
        match self.fit {
            LinearFit::Dense(model) => model.ending,
            LinearFit::Wide(model) => model.ending,
        }
    }

    pub(super) fn dense(&self) -> Option<&'a DenseModel> {
        match self.fit {
            LinearFit::Dense(model) => Some(model),
            LinearFit::Wide(_) => None,
        }
    }
}

/// How a fit ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Ending {
    pub(super) log_likelihood: f64,
    pub(super) converged: bool,
    pub(super) iterations: usize,
}

impl Ending {
    pub(super) fn notice(self) -> Option<Notice> {
        (!self.converged).then(|| {
            Notice::warning(format!(
                "the fit did not converge in {} steps, so its estimates are rough; a larger penalty usually helps",
                self.iterations
            ))
        })
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ending = if self.converged { "converged" } else { "did NOT converge" };
        let steps = crate::message::counted(self.iterations, "step");
        write!(f, "log-likelihood {:.3}; {ending} in {steps}", self.log_likelihood)
    }
}
