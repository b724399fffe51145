//! A fitted linear model, and its estimates in the user's units.

use serde::{Deserialize, Serialize};

use super::fitted::Ending;
use super::solve::Solution;
use super::summary::LinearSummary;
use crate::data::{Features, Scale, Schema};
use crate::error::{Result, ensure_intact};
use crate::evidence::{Cumulative, VoteModel};
use crate::learn::design::Design;
use crate::learn::encoding::Encoding;
use crate::learn::{Forecast, Predict, Task};
use crate::model::Section;
use crate::num::{Cholesky, Symmetric, dot};
use crate::progress::Progress;

/// The estimates of `P(grade <= k) = logistic(threshold_k - coefficients · features)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DenseModel {
    names: Vec<String>,
    encoding: Encoding,
    /// The coefficients of the standardised terms.
    weights: Vec<f64>,
    pub(super) cumulative: Cumulative,
    pub(super) votes: Option<VoteModel>,
    pub(super) penalty: f64,
    pub(super) ending: Ending,
    /// The Hessian by the thresholds, the vote parameters and the weights. Unlike its inverse, the
    /// covariance, its size is linear in the number of grades.
    information: Symmetric,
}

impl DenseModel {
    pub(super) fn new(encoding: Encoding, solution: Solution, task: &Task) -> Self {
        let mut model = Self {
            names: encoding.terms.iter().map(|term| term.name(task.schema)).collect(),
            encoding,
            weights: solution.weights,
            cumulative: Cumulative::default(),
            votes: task.evidence.has_votes().then_some(solution.votes),
            penalty: solution.penalty,
            ending: Ending {
                log_likelihood: solution.log_likelihood,
                iterations: solution.steps,
                converged: solution.converged,
            },
            information: solution.information,
        };
        model.cumulative = solution.cumulative.shifted(model.mean_score());
        model
    }

    /// The name of each coefficient: `age`, `country=Norway` or `age (missing)`.
    pub(super) fn terms(&self) -> Vec<String> {
        self.names.clone()
    }

    /// The coefficients, in the units of the features. A positive one raises the grade.
    pub(super) fn coefficients(&self) -> Vec<f64> {
        self.weights
            .iter()
            .zip(&self.encoding.terms)
            .map(|(weight, term)| weight * term.scale)
            .collect()
    }

    /// The thresholds between the grades that occurred in training, rising.
    pub(super) fn thresholds(&self) -> Vec<f64> {
        self.cumulative.thresholds.clone()
    }

    /// The covariance of the thresholds and then the coefficients, row by row: the inverse of the
    /// observed information, with the penalty in it. `None` if that has no inverse.
    pub(super) fn covariance(&self) -> Option<Vec<f64>> {
        let cholesky = self.factor()?;
        let (thresholds, first_weight) = (self.cumulative.thresholds.len(), self.first_weight());
        let centres = self.standardised_centres();
        let mut covariance = Vec::new();
        for estimate in 0..self.estimate_count() {
            let column = cholesky.solve(self.contrast(estimate));
            let shift = dot(&centres, &column[first_weight..]);
            covariance.extend(column[..thresholds].iter().map(|value| value + shift));
            covariance.extend(
                column[first_weight..]
                    .iter()
                    .zip(&self.encoding.terms)
                    .map(|(value, term)| value * term.scale),
            );
        }
        Some(covariance)
    }

    /// The square roots of the diagonal of [`covariance`](Self::covariance).
    pub(super) fn standard_errors(&self) -> Option<Vec<f64>> {
        let cholesky = self.factor()?;
        Some(
            (0..self.estimate_count())
                .map(|estimate| cholesky.variance(self.contrast(estimate)).sqrt())
                .collect(),
        )
    }

    /// Settings that hold what this fit had to search for, so that a fit to like data is quick.
    pub(crate) fn settled(&self) -> super::LinearSettings {
        super::LinearSettings {
            penalty: super::Penalty::Fixed(self.penalty),
            sharpness: self.votes.map(|votes| votes.sharpness),
            lapse: self.votes.map(|votes| votes.lapse),
            ..Default::default()
        }
    }

    pub(super) fn scores(&self, features: &Features) -> Vec<f64> {
        let mut scores = vec![0.0; features.rows];
        Design::new(&self.encoding, features).multiply(&self.weights, &mut scores);
        let mean = self.mean_score();
        scores.iter_mut().for_each(|score| *score += mean);
        scores
    }

    /// The score of an item with every feature at its mean, which centring took out.
    fn mean_score(&self) -> f64 {
        dot(&self.standardised_centres(), &self.weights)
    }

    fn standardised_centres(&self) -> Vec<f64> {
        self.encoding.terms.iter().map(|term| term.centre * term.scale).collect()
    }

    fn estimate_count(&self) -> usize {
        self.cumulative.thresholds.len() + self.weights.len()
    }

    fn first_weight(&self) -> usize {
        self.information.size() - self.weights.len()
    }

    fn factor(&self) -> Option<Cholesky> {
        Some(self.information.cholesky(|_| 0.0)).filter(|cholesky| cholesky.singular.is_empty())
    }

    /// A threshold or coefficient in the user's units, as a combination of the fitted parameters.
    fn contrast(&self, estimate: usize) -> Vec<f64> {
        let mut contrast = vec![0.0; self.information.size()];
        match estimate.checked_sub(self.cumulative.thresholds.len()) {
            Some(term) => contrast[self.first_weight() + term] = self.encoding.terms[term].scale,
            None => {
                contrast[estimate] = 1.0;
                contrast[self.first_weight()..].copy_from_slice(&self.standardised_centres());
            }
        }
        contrast
    }
}

impl Predict for DenseModel {
    fn forecast(&self, features: &Features, _: &Progress) -> Result<Forecast> {
        Ok(Forecast::of_scores(self.scores(features), &self.cumulative))
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.encoding.validate(schema)?;
        self.cumulative.validate(grades)?;
        let terms = self.encoding.terms.len();
        let sized = self.weights.len() == terms
            && self.names.len() == terms
            && self.information.size() >= self.estimate_count();
        ensure_intact(sized, "its coefficients do not fit its terms")
    }

    fn summary(&self, _: &Schema, scale: Option<&Scale>) -> Section {
        Section::new(&LinearSummary::new(self, scale))
    }
}
