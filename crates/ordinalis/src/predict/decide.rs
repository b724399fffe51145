//! From probabilities to one grade.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::CutPoints;
use super::Forecast;
use crate::base::{Error, Result};
use crate::data::Scale;
use crate::num::add_scaled;

/// The rule that picks a grade from an item's probabilities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Value", try_from = "Value")]
#[non_exhaustive]
pub enum Decide {
    /// The median, which minimises the mean absolute error.
    Median,
    /// The likeliest grade, which minimises the share of wrong grades.
    Mode,
    /// Cut-points on the expected position that maximise the quadratic weighted kappa of held-out
    /// items. Finding them takes five more fits.
    Qwk,
    /// The grade with the least expected cost. There is a row for each true grade and a column for
    /// each predicted one, both lowest first.
    Costs(Vec<Vec<f64>>),
}

impl From<Decide> for Value {
    fn from(rule: Decide) -> Self {
        match rule {
            Decide::Median => "median".into(),
            Decide::Mode => "mode".into(),
            Decide::Qwk => "qwk".into(),
            Decide::Costs(costs) => costs.into(),
        }
    }
}

impl TryFrom<Value> for Decide {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value.as_str() {
            Some("median") => Ok(Self::Median),
            Some("mode") => Ok(Self::Mode),
            Some("qwk") => Ok(Self::Qwk),
            _ => serde_json::from_value(value).map(Self::Costs).map_err(
                |_| "expected median, mode, qwk or a matrix of finite costs such as [[0,1],[5,0]]",
            ),
        }
    }
}

impl fmt::Display for Decide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Median => "the median",
            Self::Mode => "the likeliest grade",
            Self::Qwk => "cut-points on the expected position, tuned for qwk",
            Self::Costs(_) => "the grade with the least expected cost",
        })
    }
}

impl Decide {
    /// Fails unless the rule can be used on this scale.
    pub(crate) fn check(&self, scale: Option<&Scale>) -> Result<()> {
        match (self, scale) {
            (Self::Qwk | Self::Costs(_), None) => {
                Err(Error::setting("decide picks among grades, and there are only votes")
                    .with_hint("grade a few items, or leave decide out"))
            }
            (Self::Costs(costs), Some(scale)) => check_costs(costs, scale),
            _ => Ok(()),
        }
    }
}

fn check_costs(costs: &[Vec<f64>], scale: &Scale) -> Result<()> {
    let grades = scale.len();
    let refuse = |fault: String| {
        Err(Error::setting(fault).with_hint(format!(
            "give a row for each true grade and a column for each predicted one, in the order {scale}"
        )))
    };
    if costs.len() != grades || costs.iter().any(|row| row.len() != grades) {
        return refuse(format!("the costs in decide must be {grades} rows of {grades} numbers"));
    }
    if !costs.iter().flatten().all(|cost| cost.is_finite()) {
        return refuse("the costs in decide must be finite".into());
    }
    // Gains mistaken for costs would silently give the worst grades.
    let right_is_dearest =
        |(truth, row): (usize, &Vec<f64>)| row.iter().all(|&cost| cost <= row[truth]);
    if costs.iter().enumerate().all(right_is_dearest) {
        return refuse(
            "by the costs in decide, no wrong grade costs more than the right one".into(),
        );
    }
    Ok(())
}

/// Each item's grade under `rule`, or under the learner's own rule if there is none. The rule `qwk`
/// needs its `cut_points`.
pub(crate) fn decide(
    forecast: &Forecast,
    rule: Option<&Decide>,
    cut_points: Option<&CutPoints>,
) -> Vec<u16> {
    match rule {
        None => forecast.own_grades.clone().unwrap_or_else(|| forecast.medians()),
        Some(Decide::Median) => forecast.medians(),
        Some(Decide::Mode) => forecast.map_rows(mode),
        Some(Decide::Qwk) => {
            let cut_points = cut_points.expect("a fit with this rule finds its cut-points");
            forecast.map_rows(|probabilities| cut_points.grade(probabilities))
        }
        Some(Decide::Costs(costs)) => {
            forecast.map_rows(|probabilities| cheapest(probabilities, costs))
        }
    }
}

/// The lowest grade at which the cumulative probability reaches one half.
pub(crate) fn median(probabilities: &[f64]) -> u16 {
    let mut below = 0.0;
    let reaches_half = |probability: &f64| {
        below += probability;
        below >= 0.5
    };
    probabilities.iter().position(reaches_half).unwrap_or(probabilities.len() - 1) as u16
}

/// The lowest of the likeliest grades.
fn mode(probabilities: &[f64]) -> u16 {
    let likelier = |best: usize, grade: usize| {
        if probabilities[grade] > probabilities[best] { grade } else { best }
    };
    (0..probabilities.len()).fold(0, likelier) as u16
}

/// The lowest of the grades with the least expected cost.
fn cheapest(probabilities: &[f64], costs: &[Vec<f64>]) -> u16 {
    let mut gains = vec![0.0; probabilities.len()];
    for (probability, costs) in probabilities.iter().zip(costs) {
        add_scaled(&mut gains, -probability, costs);
    }
    mode(&gains)
}
