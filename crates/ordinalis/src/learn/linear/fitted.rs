//! The two forms of a fitted linear model.

use serde::{Deserialize, Serialize};

use super::model::DenseModel;
use super::wide::WideModel;
use super::{LinearSettings, Penalty, fit};
use crate::base::{Notice, Progress, Result, Section};
use crate::data::Scale;
use crate::features::{Features, Schema};
use crate::learn::Predict;
use crate::predict::Forecast;
use crate::solve::Task;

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
        let steps = crate::base::counted(self.iterations, "step");
        write!(f, "log-likelihood {:.3}; {ending} in {steps}", self.log_likelihood)
    }
}
