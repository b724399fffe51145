//! The linear model's part of a summary.

use std::fmt;

use serde::Serialize;

use super::model::DenseModel;
use crate::data::Scale;
use crate::evidence::VoteModel;
use crate::message::decimal;
use crate::model::text_table;
use crate::num::normal_two_sided;

#[derive(Serialize)]
pub(super) struct LinearSummary {
    coefficients: Vec<Estimate>,
    thresholds: Vec<Estimate>,
    votes: Option<VoteModel>,
    penalty: f64,
    #[serde(flatten)]
    ending: super::fitted::Ending,
}

#[derive(Serialize)]
struct Estimate {
    name: String,
    estimate: f64,
    std_error: Option<f64>,
    z: Option<f64>,
    p_value: Option<f64>,
}

impl LinearSummary {
    pub(super) fn new(model: &DenseModel, scale: Option<&Scale>) -> Self {
        let mut errors = model.standard_errors().into_iter().flatten();
        let mut estimates = |names: Vec<String>, values: Vec<f64>, tested: bool| {
            let estimate = |(name, estimate): (String, f64)| {
                let std_error = errors.next();
                let z = std_error.filter(|_| tested).map(|error| estimate / error);
                Estimate { name, estimate, std_error, z, p_value: z.map(normal_two_sided) }
            };
            names.into_iter().zip(values).map(estimate).collect()
        };
        let threshold_names =
            scale.map(|scale| model.cumulative.names(scale.labels())).unwrap_or_default();
        Self {
            thresholds: estimates(threshold_names, model.thresholds(), false),
            // A penalty biases the estimates, so a test of them would not hold its level.
            coefficients: estimates(model.terms(), model.coefficients(), model.penalty == 0.0),
            votes: model.votes,
            penalty: model.penalty,
            ending: model.ending,
        }
    }
}

impl fmt::Display for LinearSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(votes) = &self.votes {
            writeln!(f, "Votes:   {votes}")?;
        }
        if self.penalty > 0.0 {
            writeln!(f, "Penalty: {}", decimal(self.penalty))?;
        }
        writeln!(f, "Fit:     {}", self.ending)?;
        for (title, estimates) in [("Term", &self.coefficients), ("Threshold", &self.thresholds)] {
            let rows: Vec<_> = estimates.iter().map(Estimate::cells).collect();
            if let Some(first) = rows.first() {
                let header = &[title, "estimate", "std. error", "z", "p"][..first.len()];
                writeln!(f, "\n{}", text_table(header, rows))?;
            }
        }
        Ok(())
    }
}

impl Estimate {
    fn cells(&self) -> Vec<String> {
        let p_value =
            self.p_value.map(|p| if p < 1e-4 { "<0.0001".to_owned() } else { format!("{p:.4}") });
        let numbers = [
            Some(decimal(self.estimate)),
            self.std_error.map(decimal),
            self.z.map(|z| format!("{z:.2}")),
            p_value,
        ];
        std::iter::once(self.name.clone()).chain(numbers.into_iter().flatten()).collect()
    }
}
