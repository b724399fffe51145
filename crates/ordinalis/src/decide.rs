//! From probabilities to one grade.

use serde::{Deserialize, Serialize};

use crate::learn::Forecast;

/// The rule that picks a grade from an item's probabilities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decide {
    /// The median, which minimises the mean absolute error.
    Median,
    /// The likeliest grade, which minimises the share of wrong grades.
    Mode,
}

/// Each item's grade under `rule`, or under the learner's own rule if there is none.
pub(crate) fn decide(forecast: &Forecast, rule: Option<&Decide>) -> Vec<u16> {
    match rule {
        None => forecast.own_grades.clone().unwrap_or_else(|| forecast.medians()),
        Some(Decide::Median) => forecast.medians(),
        Some(Decide::Mode) => forecast.map_rows(mode),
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
