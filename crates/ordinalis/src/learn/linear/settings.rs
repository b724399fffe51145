//! The linear model's settings.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::LinearFit;
use crate::error::{Result, ensure_setting};
use crate::evidence::VoteSettings;
use crate::learn::{Learn, Task};
use crate::message::Notice;

/// The settings of the `linear` model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LinearSettings {
    /// The ridge penalty. The default is none: exact maximum likelihood.
    pub penalty: Penalty,
    /// How sharply votes follow a gap in score. `None` fits it, or holds it at 1 without grades.
    pub sharpness: Option<f64>,
    /// The share of votes that are guesses. `None` fits it.
    pub lapse: Option<f64>,
}

/// A ridge penalty: `penalty * |w|^2 / 2` on the coefficients of the standardised features.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Value", try_from = "Value")]
#[non_exhaustive]
pub enum Penalty {
    /// This strength; zero is no penalty.
    Fixed(f64),
    /// The strength under which the data is likeliest.
    Auto,
}

impl Default for Penalty {
    fn default() -> Self {
        Self::Fixed(0.0)
    }
}

impl From<Penalty> for Value {
    fn from(penalty: Penalty) -> Self {
        match penalty {
            Penalty::Fixed(strength) => strength.into(),
            Penalty::Auto => "auto".into(),
        }
    }
}

impl TryFrom<Value> for Penalty {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        if value == "auto" {
            Ok(Self::Auto)
        } else {
            value.as_f64().map(Self::Fixed).ok_or("expected a number or \"auto\"")
        }
    }
}

impl LinearSettings {
    pub(super) fn votes(&self) -> VoteSettings {
        VoteSettings { sharpness: self.sharpness, lapse: self.lapse }
    }
}

impl Learn for LinearSettings {
    type Model = LinearFit;

    fn check(&self) -> Result<()> {
        if let Penalty::Fixed(strength) = self.penalty {
            ensure_setting(
                strength.is_finite() && strength >= 0.0,
                "penalty",
                "0 or more, or \"auto\"",
            )?;
        }
        self.votes().check()
    }

    fn takes_sparse(&self) -> bool {
        true
    }

    fn fit(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<LinearFit> {
        LinearFit::new(self, task, notices)
    }
}
