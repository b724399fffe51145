//! The linear model's settings.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::LinearFit;
use super::formula::Formula;
use crate::base::{Notice, Result, ensure_setting};
use crate::evidence::{Family, Link, Spacing, VoteSettings};
use crate::features::{Encoding, Levels, Moments, Schema};
use crate::learn::Learn;
use crate::solve::{MAX_QUADRATURE, Penalty, Task};

/// The settings of the `linear` model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LinearSettings {
    /// The distribution that turns a distance from a threshold into a probability.
    pub link: Link,
    /// The ridge penalty. The default is none: exact maximum likelihood.
    pub penalty: Penalty,
    /// Which probability the link gives at each threshold.
    pub family: Family,
    /// How the thresholds are spaced.
    pub spacing: Spacing,
    /// The terms that have a slope of their own at each threshold; `"."` is all of them.
    #[serde(deserialize_with = "one_or_many")]
    pub non_parallel: Vec<String>,
    /// The terms on which the spread of the noise depends.
    #[serde(deserialize_with = "one_or_many")]
    pub dispersion: Vec<String>,
    /// The terms of the score, as in `y ~ a * b + (1 | rater)`. `None` is every column as it is.
    pub formula: Option<String>,
    /// The column of groups that each get a random intercept, like `(1 | group)` in a formula.
    pub group: Option<String>,
    /// The points of adaptive quadrature for a random intercept; 1 is Laplace's approximation.
    pub quadrature: usize,
    /// The kind of standard errors. `None` clusters them if there is a `cluster` column or there are
    /// votes on enough items, and otherwise takes the model's.
    pub errors: Option<StandardErrors>,
    /// The column of clusters, within which rows may depend on each other.
    pub cluster: Option<String>,
    /// The column of a survey's strata. The `cluster` is then its sampling unit, within a stratum.
    pub strata: Option<String>,
    /// What to do with rows that have missing cells. `None` drops them from an unpenalised fit
    /// unless that loses a grade or most of the data, and keeps them in a penalised one.
    pub missing: Option<MissingCells>,
    /// The kind of the coefficients' confidence intervals.
    pub intervals: Intervals,
    /// The confidence of every interval.
    pub confidence: f64,
    /// Whether an unpenalised fit also makes its tests and marginal effects, which take many more
    /// fits. `None` makes them unless the data is large.
    pub tests: Option<bool>,
    /// How sharply votes follow a gap in score. `None` fits it, or holds it at 1 without grades.
    pub sharpness: Option<f64>,
    /// The share of votes that are guesses. `None` fits it.
    pub lapse: Option<f64>,
}

impl Default for LinearSettings {
    fn default() -> Self {
        Self {
            link: Link::default(),
            penalty: Penalty::default(),
            family: Family::default(),
            spacing: Spacing::default(),
            non_parallel: Vec::new(),
            dispersion: Vec::new(),
            formula: None,
            group: None,
            quadrature: 1,
            errors: None,
            cluster: None,
            strata: None,
            missing: None,
            intervals: Intervals::default(),
            confidence: 0.95,
            tests: None,
            sharpness: None,
            lapse: None,
        }
    }
}

/// What standard errors assume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StandardErrors {
    /// That the model is right: the inverse of the observed information.
    Model,
    /// Only that observations are independent: the sandwich, with weights as counts.
    Robust,
    /// Only that clusters are independent. Without a column of them, each item is one, with all of
    /// its weight and votes.
    Cluster,
    /// Only that a survey's units were drawn independently within its strata. Tests and intervals have
    /// the design's degrees of freedom. Sampling weights and `strata` imply it.
    Survey,
}

/// What to do with rows that have missing cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MissingCells {
    /// Leave them out, which keeps tests valid unless being incomplete depends on the grade itself.
    Drop,
    /// Give the cell its column's mean and a term of its own, which predicts better but can bias the
    /// other coefficients.
    Indicator,
}

/// How a coefficient's confidence interval is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Intervals {
    /// From its standard error.
    #[default]
    Wald,
    /// As the values that a likelihood-ratio test would not reject.
    Profile,
}

/// A list of terms, or one text with commas between them, as people type it on a command line.
fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(call) if call.contains('(') => Ok(vec![call]),
        Value::String(list) => Ok(list.split(',').map(|name| name.trim().to_owned()).collect()),
        other => serde_json::from_value(other).map_err(serde::de::Error::custom),
    }
}

impl LinearSettings {
    /// The column of grades that the formula names, if it does.
    pub(crate) fn response(&self) -> Option<String> {
        Formula::parse(self.formula.as_ref()?, &[]).ok()?.response
    }

    pub(crate) fn named_columns(&self) -> Vec<String> {
        let formula = self.formula.as_ref().and_then(|text| Formula::parse(text, &[]).ok());
        let terms = formula.iter().flat_map(Formula::mentioned).map(str::to_owned);
        terms.chain(self.category_columns()).collect()
    }

    /// The terms of some features. Only without a penalty does a category need a reference level.
    pub(super) fn encode(&self, moments: &[Moments], schema: &Schema) -> Result<Encoding> {
        match self.penalty {
            Penalty::Fixed(0.0) => {
                Encoding::of_moments(moments, Levels::AllButFirst).narrow(schema)
            }
            _ => Ok(Encoding::for_ridge(moments)),
        }
    }

    pub(super) fn is_survey(&self) -> bool {
        self.strata.is_some() || self.errors == Some(StandardErrors::Survey)
    }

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
        let points = format!("from 1 to {MAX_QUADRATURE}");
        ensure_setting((1..=MAX_QUADRATURE).contains(&self.quadrature), "quadrature", &points)?;
        let is_share = self.confidence > 0.0 && self.confidence < 1.0;
        ensure_setting(is_share, "confidence", "between 0 and 1, such as 0.95")?;
        let clustered = self.cluster.is_none()
            || matches!(self.errors, None | Some(StandardErrors::Cluster | StandardErrors::Survey));
        ensure_setting(clustered, "errors", "\"cluster\" when there is a cluster column")?;
        let trusts_rows =
            matches!(self.errors, Some(StandardErrors::Model | StandardErrors::Robust));
        ensure_setting(
            self.strata.is_none() || !trusts_rows,
            "errors",
            "\"survey\" when there are strata",
        )?;
        self.formula.as_ref().map(|text| Formula::parse(text, &[])).transpose()?;
        self.votes().check()
    }

    fn holds_raters(&self, _: &Task) -> bool {
        false
    }

    fn takes_sparse(&self) -> bool {
        true
    }

    fn fit(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<LinearFit> {
        super::fit::fit(self, task, notices)
    }
}
