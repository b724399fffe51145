//! The threshold losses of Rennie and Srebro (2005): a linear score should lie on the right side of
//! the thresholds, and pays for each that it nears or crosses.

mod model;
mod objective;
mod solve;

use serde::{Deserialize, Serialize};

pub(crate) use model::MarginModel;

use super::Learn;
use crate::base::{Notice, Result, ensure_setting};
use crate::solve::Task;

/// The settings of the `margin` model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MarginSettings {
    /// Which thresholds an item pays for.
    pub loss: MarginLoss,
    /// What it pays at each of them.
    pub surrogate: Surrogate,
    /// Adds `penalty * |w|^2 / 2` to the summed loss, for the weights of the standardised features.
    pub penalty: f64,
}

/// Which thresholds an item pays for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MarginLoss {
    /// All of them, which bounds the absolute error.
    AllThreshold,
    /// The two around its grade, which bounds the share of wrong grades.
    ImmediateThreshold,
}

/// The cost of a score that is `z` on the right side of a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Surrogate {
    /// `ln(1 + e^-z)`.
    Logistic,
    /// `max(0, 1 - z)`, as in a support vector machine.
    Hinge,
}

impl Default for MarginSettings {
    fn default() -> Self {
        Self { loss: MarginLoss::AllThreshold, surrogate: Surrogate::Logistic, penalty: 1.0 }
    }
}

impl Learn for MarginSettings {
    type Model = MarginModel;

    fn check(&self) -> Result<()> {
        ensure_setting(self.penalty.is_finite() && self.penalty > 0.0, "penalty", "above 0")
    }

    fn takes_votes(&self) -> bool {
        false
    }

    fn fit(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<MarginModel> {
        MarginModel::fit(self, task, notices)
    }
}
