//! How well the votes and the grades agree on what is better.

use std::fmt;

use serde::Serialize;

use super::{Fit, Penalty, Problem, Source, Uncertainty};
use crate::base::{Notice, Progress, Result};
use crate::evidence::{Evidence, VoteSettings};
use crate::features::{Encoding, Moments};
use crate::num::{ChiSquaredTest, Direction, Standard, Symmetric, dot, sparse};

/// The most parameters of a fit whose agreement is tested, which takes cubic time.
const MOST_TESTED: usize = 500;

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Agreement {
    /// Over the items, between the score that the grades define and the one that the votes see.
    pub(crate) correlation: f64,
    /// The spread, in logits, of the part of the grades' fitted score that the votes' does not explain.
    pub(crate) departure: f64,
    /// For a fit that gives both one score: the test that they share it.
    pub(crate) test: Option<ChiSquaredTest>,
}

impl Agreement {
    /// From the variances of the grades' score and of the votes', and their covariance: those of the
    /// estimates, and what their errors add. `None` if either score is constant.
    pub(crate) fn of_moments(estimates: [f64; 3], errors: [f64; 3]) -> Option<Self> {
        let [graded, voted, both] = std::array::from_fn(|at| estimates[at] + errors[at]);
        let explained = estimates[2].powi(2) / estimates[1].max(f64::MIN_POSITIVE);
        (graded * voted > 0.0).then(|| Self {
            correlation: (both / (graded * voted).sqrt()).clamp(-1.0, 1.0),
            departure: (estimates[0] - explained).max(0.0).sqrt(),
            test: None,
        })
    }

    /// The variances of two scores, and their covariance.
    pub(crate) fn moments(graded: &[f64], voted: &[f64]) -> [f64; 3] {
        let centred = |scores: &[f64]| {
            let centre = Standard::of(scores).centre;
            scores.iter().map(|score| score - centre).collect::<Vec<_>>()
        };
        let (graded, voted) = (centred(graded), centred(voted));
        [dot(&graded, &graded), dot(&voted, &voted), dot(&graded, &voted)]
            .map(|sum| sum / graded.len() as f64)
    }

    /// A warning if they clearly differ much. A score that they share suffers from a smaller difference.
    pub(crate) fn warning(&self) -> Option<Notice> {
        let (correlation, is_large) = (self.correlation, self.departure > 0.5);
        let outcome = match self.test {
            None if is_large && correlation.abs() < 0.8 => {
                "the grades set the score, and the votes help only as far as they agree"
            }
            Some(test) if is_large && correlation < 0.9 && test.p_value < 1e-4 => {
                "this fit gives both one score, so the votes bias it. On one machine, the default model, early \
                 stopping and penalty=\"auto\" let the grades set the score"
            }
            _ => return None,
        };
        Some(Notice::warning(format!(
            "the votes measure something other than the grades (correlation {correlation:.2}): {outcome}"
        )))
    }

    /// The [`test`](Self::test) on a linear fit, for a learner that gives both one score and has no
    /// held-out grades to say otherwise.
    pub(crate) fn of_linear_fit(
        source: Source,
        evidence: &Evidence,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        /// It only keeps the weights finite.
        const PENALTY: f64 = 0.01;
        if !evidence.has_two_sources() {
            return Ok(None);
        }
        let terms = Encoding::for_ridge(&match source {
            Source::Local(features) => Moments::of_each(features, &evidence.item_weights()),
            Source::Cluster(remote) => remote.moments.clone(),
        });
        let (votes, progress) =
            (VoteSettings { sharpness: None, lapse: Some(0.0) }, &progress.nested());
        let problem = Problem {
            penalty: Penalty::Fixed(PENALTY),
            ..Problem::plain(source, evidence, &terms, votes, progress)
        };
        match (problem.common_size() <= MOST_TESTED).then(|| problem.fit()).transpose()? {
            Some(Ok(fit)) => Self::test(&problem, &fit, &fit.uncertainty),
            _ => Ok(None),
        }
    }

    /// For a fit with one score, Rao's score test that the grades alone would give other weights.
    /// `uncertainty` may allow for votes that depend on each other. `None` if there are no weights that
    /// could differ, or too many.
    pub(crate) fn test(
        problem: &Problem,
        fit: &Fit,
        uncertainty: &Uncertainty,
    ) -> Result<Option<Self>> {
        let (size, has_sharpness) = (fit.point.len(), problem.layout.voting.sharpness().is_some());
        let first = size - problem.terms.terms.len();
        let weights = first..first + problem.free_terms().len();
        let (Some(of_model), Some(actual)) =
            (fit.uncertainty.covariance(), uncertainty.covariance())
        else {
            return Ok(None);
        };
        if fit.marginal.is_none()
            || weights.len() <= usize::from(has_sharpness)
            || size > MOST_TESTED
        {
            return Ok(None);
        }
        let (gradient, information, curvature) = grades_alone(problem, fit)?;
        // The sharpness takes up a difference in the weights' size, so one of them is not tested.
        let largest =
            weights.clone().max_by(|&a, &b| fit.point[a].abs().total_cmp(&fit.point[b].abs()));
        let tested: Vec<usize> =
            weights.clone().filter(|&at| !has_sharpness || Some(at) != largest).collect();
        let rows: Vec<Direction> =
            tested.iter().map(|&at| sparse(&information.whole_row(at))).collect();
        // The gradient's variance is I - 2 I V I + I W I, with V the model's covariance and W the actual one.
        let ([shrunk, added], mut variance) =
            ([of_model, actual].map(|one| one.among(&rows)), Symmetric::default());
        for (row, &at) in tested.iter().enumerate() {
            let entry = |column| {
                information.get(at, tested[column]) - 2.0 * shrunk.get(row, column)
                    + added.get(row, column)
            };
            variance.push_row((0..=row).map(entry));
        }
        let factor = variance.cholesky(|row| 1e-7 * information.diagonal(tested[row]) + 1e-9);
        let statistic = factor.variance(tested.iter().map(|&at| gradient[at]).collect());
        let Ok(test) = ChiSquaredTest::of(Some(statistic), tested.len() - factor.singular.len())
        else {
            return Ok(None);
        };
        // In the grades' own metric: the size of the weights, and of their gap from the votes' weights
        // less what chance gives. The joint fit has already closed part of that gap.
        let row_sum = |at| {
            fit.point[at] * dot(&fit.point[weights.clone()], &information.whole_row(at)[first..])
        };
        let shared = weights.clone().map(row_sum).sum::<f64>().max(0.0);
        let open =
            information.cholesky(|at| 1e-10 * information.diagonal(at) + 1e-12).variance(gradient);
        let gap = (statistic - test.df as f64).max(0.0) * statistic / open.max(1e-12);
        Ok(Some(Self {
            correlation: (shared / (shared + gap).max(f64::MIN_POSITIVE)).sqrt(),
            departure: (gap / curvature.max(1e-12)).sqrt() / problem.layout.grading.link.unit(),
            test: Some(test),
        }))
    }
}

/// The gradient and the information that the grades alone give at a joint fit, and their curvature by
/// the scores.
fn grades_alone(problem: &Problem, fit: &Fit) -> Result<(Vec<f64>, Symmetric, f64)> {
    let (evidence, remote) = (
        problem.evidence.without_votes(),
        match problem.source {
            Source::Cluster(remote) => Some(remote.without_votes()?),
            Source::Local(_) => None,
        },
    );
    let source = remote.as_ref().map_or(problem.source, Source::Cluster);
    Problem { evidence: &evidence, source, ..problem.clone() }.derivatives(&fit.mode, &fit.prior)
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the votes' score and the grades' correlate {:.2}", self.correlation)?;
        self.test.iter().try_for_each(|test| write!(f, "; that they are one: {test}"))
    }
}
