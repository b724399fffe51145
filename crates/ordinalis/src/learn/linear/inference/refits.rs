//! Tests of a model against itself without a term, or with a term's slopes set free.
//!
//! They are likelihood-ratio tests. Those trust the likelihood, so beside robust standard errors
//! they are Wald's instead.

use super::{CROSSING, Inference, TermTest};
use crate::base::Result;
use crate::learn::linear::LinearFit;
use crate::learn::linear::plan::Planned;
use crate::learn::linear::robust::{Errors, Sandwich};
use crate::learn::linear::shape::Shape;
use crate::num::newton::Outcome;
use crate::num::{ChiSquaredTest, Direction, Verdict};
use crate::solve::{MAX_PARAMETERS, Optimum, Uncertainty};

impl Inference<'_> {
    pub(super) fn test_terms(&self) -> Result<Vec<TermTest>> {
        let test = |planned| Ok(TermTest::new(Some(planned), self.without(planned)?));
        self.fitter.plan.terms.iter().map(test).collect()
    }

    pub(super) fn test_parallel_lines(&self) -> Result<Vec<TermTest>> {
        self.parallel_terms().map(|(planned, members)| self.freeing(planned, &members)).collect()
    }

    fn without(&self, planned: &Planned) -> Result<Verdict> {
        if let Some(interaction) = &planned.within {
            return Ok(Err(format!("it is part of {interaction}")));
        }
        let (model, members) = (self.model, self.members(planned));
        let is_own = |parameter: usize| {
            model.shape.term_of(parameter).is_some_and(|term| members.contains(&term))
        };
        let (own, others): (Vec<_>, Vec<_>) =
            self.directions(&model.shape).into_iter().partition(|direction| is_own(direction[0].0));
        if model.errors != Errors::Model || own.is_empty() {
            return Ok(model.errors.adjust(wald(&model.uncertainty, &own, &model.point)));
        }
        let point = model.point.iter().copied().enumerate();
        let optimum = if model.shape.has_long_scale() {
            // Holding the terms at zero would fill in the band, so they are taken out.
            let (mut shape, mut kept) =
                (model.shape.clone(), (0..).map(|at| !members.contains(&at)));
            shape.score.terms.retain(|_| kept.next() == Some(true));
            let start: Vec<f64> =
                point.filter(|&(at, _)| !is_own(at)).map(|(_, value)| value).collect();
            self.refit(&shape, &start, &self.directions(&shape), &[])?
        } else {
            let start: Vec<f64> =
                point.map(|(at, value)| if is_own(at) { 0.0 } else { value }).collect();
            self.refit(&model.shape, &start, &others, &[])?
        };
        Ok(match optimum.outcome {
            Outcome::Stalled => Err("the fit without it did not converge".into()),
            _ => ChiSquaredTest::of(
                Some(2.0 * (model.ending.log_likelihood - optimum.log_likelihood)),
                own.len(),
            ),
        })
    }

    /// By a refit where that holds its level, and else by the score test.
    fn freeing(&self, planned: Option<&Planned>, members: &[usize]) -> Result<TermTest> {
        let (shape, start) = self.model.shape.freeing(members, &self.model.point);
        if shape.size() > MAX_PARAMETERS {
            return Ok(TermTest::new(
                planned,
                Err("the model with free slopes has too many parameters".into()),
            ));
        }
        let added = departures(&shape, &self.directions(&shape), members);
        let refitted = match self.too_few_rows(members.len()) {
            Some(reason) => Err(reason.into()),
            None => self.against_free_slopes(&shape, &start, &added)?,
        };
        let score = refitted.is_err().then(|| self.score_statistic(&shape, &start)).flatten();
        let verdict = score.map_or(refitted, |_| ChiSquaredTest::of(score, added.len()));
        Ok(TermTest { by_score: score.is_some(), ..TermTest::new(planned, verdict) })
    }

    fn against_free_slopes(
        &self,
        shape: &Shape,
        start: &[f64],
        added: &[Direction],
    ) -> Result<Verdict> {
        let (model, directions) = (self.model, self.directions(shape));
        let optimum = self.refit(shape, start, &directions, &[])?;
        let point = optimum.point[optimum.point.len() - shape.size()..].to_vec();
        let free = LinearFit { shape: shape.clone(), point, ..model.clone() };
        Ok(match (&optimum.outcome, &model.errors) {
            _ if self.fitter.crossing(&free).is_some() => {
                Err(format!("with free slopes {CROSSING}"))
            }
            (Outcome::Stalled, _) => Err("the fit with free slopes did not converge".into()),
            // Where slopes grow without end, the likelihood has still reached its bound.
            (_, Errors::Model) => ChiSquaredTest::of(
                Some(2.0 * (optimum.log_likelihood - model.ending.log_likelihood)),
                added.len(),
            ),
            (Outcome::Unbounded(_), _) => Err("some free slopes are infinite".into()),
            (Outcome::Converged, errors) => {
                let (problem, Optimum { point, marginal, .. }) =
                    (&self.fitter.problem(shape), &optimum);
                let (sandwich, of_model) = (
                    Sandwich::new(problem, (point, marginal), self.fitter.survey_design()),
                    marginal.uncertainty(&directions),
                );
                let uncertainty =
                    sandwich.measure(errors, &of_model)?.map_or(of_model, |(measured, _)| measured);
                errors.adjust(wald(&uncertainty, added, &point[problem.layout.raters()..]))
            }
        })
    }
}

/// The directions in which these terms' slopes part from each other.
fn departures(shape: &Shape, directions: &[Direction], members: &[usize]) -> Vec<Direction> {
    let is_departure = |parameter: usize| {
        parameter < shape.grading.threshold(shape.grading.cuts())
            && shape.term_of(parameter).is_some_and(|term| members.contains(&term))
    };
    directions.iter().filter(|direction| is_departure(direction[0].0)).cloned().collect()
}

pub(super) fn wald(uncertainty: &Uncertainty, contrasts: &[Direction], point: &[f64]) -> Verdict {
    let statistic =
        uncertainty.covariance().and_then(|covariance| covariance.wald(contrasts, point));
    ChiSquaredTest::of(statistic, contrasts.len())
}
