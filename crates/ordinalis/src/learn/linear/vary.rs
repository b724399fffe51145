//! From the fit of proportional odds to that of another link, family or shape.

use super::fit::Fitter;
use super::fitted::Ending;
use super::model::{DenseModel, GroupEffects};
use super::solve::leading;
use super::uncertainty::Uncertainty;
use super::variant::{MAX_PARAMETERS, Shape};
use super::{Penalty, plain};
use crate::base::{Error, Notice, Result};
use crate::evidence::Family;
use crate::num::newton::Outcome;

impl Fitter<'_> {
    /// Takes a model whose point is the plain fit's to the optimum of its own shape.
    pub(super) fn vary(
        &self,
        model: &mut DenseModel,
        notices: &mut Vec<Notice>,
    ) -> Result<Result<(), String>> {
        self.ensure_possible(&model.shape)?;
        let (shape, directions) = (&model.shape, model.shape.directions());
        if self.settings.penalty == Penalty::Auto {
            model.penalty /= shape.link.unit().powi(2);
        }
        let mut problem = self.problem(shape);
        for (parameter, ridge) in problem.ridge.iter_mut().enumerate() {
            let is_slope = shape.term_of(parameter).is_some_and(|term| term < shape.fitted_terms());
            *ridge = if is_slope || shape.dispersions().contains(&parameter) {
                model.penalty
            } else {
                0.0
            };
        }
        let optimum = problem.minimise(&start(shape, &model.point), &directions)?;
        if let Outcome::Unbounded(step) = &optimum.outcome {
            return Ok(Err(
                self.runaway(shape, leading(step).into_iter().map(|at| directions[at][0].0))
            ));
        }
        if !optimum.loss.is_finite() {
            return Err(Error::data("some grades are impossible where the fit starts")
                .with_hint("check the units of the offset, or use the logit link"));
        }
        if let Some((feature, spread)) = self.plan.group.zip(shape.group_spread()) {
            let (groups, spread) = (problem.groups.iter(), optimum.point[spread]);
            let sizes = groups
                .flat_map(|groups| (0..groups.len()).map(|group| groups.members(group).len()));
            let effects =
                problem.modes(&optimum.point)?.into_iter().zip(sizes).map(|(mode, size)| {
                    (size > 0).then(|| [spread * mode.at, spread.abs() / mode.curvature.sqrt()])
                });
            model.groups = Some(GroupEffects { feature, effects: effects.collect() });
        }
        if shape.family == Family::Cumulative
            && !shape.non_parallel.is_empty()
            && problem.crosses(&optimum.point)
        {
            notices.push(Notice::warning(
                "the non-parallel curves cross inside the data, so the fit is no true model there; \
                 the adjacent and sequential families cannot cross",
            ));
        }
        model.votes = model.votes.map(|_| problem.votes_at(&optimum.point));
        model.ending = Ending {
            log_likelihood: optimum.log_likelihood,
            converged: optimum.outcome == Outcome::Converged,
            iterations: model.ending.iterations + optimum.steps,
        };
        model.uncertainty = Uncertainty::within(optimum.information, &directions, shape.size());
        (model.parameters, model.point) = (directions.len(), optimum.point);
        Ok(Ok(()))
    }

    /// Why these parameters grow without end.
    fn runaway(&self, shape: &Shape, parameters: impl Iterator<Item = usize>) -> String {
        let mut names = Vec::new();
        for parameter in parameters {
            let of_dispersion =
                || shape.dispersion.terms.get(parameter.checked_sub(shape.dispersions().start)?);
            let term = shape
                .term_of(parameter)
                .map(|term| &shape.score.terms[term])
                .or_else(of_dispersion);
            names.extend(
                term.map(|term| term.name(self.terms.schema)).filter(|name| !names.contains(name)),
            );
        }
        let group = self.plan.group.map(|group| self.table.schema.fields[group].name.clone());
        plain::separation(
            if names.is_empty() { group.into_iter().collect() } else { names },
            &self.terms,
        )
    }

    fn ensure_possible(&self, shape: &Shape) -> Result<()> {
        if shape.cuts == 0 && !shape.is_tuned() {
            return Err(Error::data(
                "a link, a family, a dispersion and groups need grades, and there are only votes",
            ));
        }
        if shape.quadrature.is_some() && self.terms.evidence.has_votes() {
            return Err(Error::setting("a random intercept cannot be fitted together with votes")
                .with_hint(
                    "make the groups an ordinary term, with penalty=\"auto\" if they are many",
                ));
        }
        if shape.size() > MAX_PARAMETERS {
            return Err(Error::data(format!(
                "this model has {} parameters, but only plain proportional odds may have more than {MAX_PARAMETERS}",
                shape.size()
            ))
            .with_hint("use fewer terms or merge grades"));
        }
        Ok(())
    }
}

/// A point of this shape near `plain`: the thresholds, vote parameters and weights of proportional odds.
fn start(shape: &Shape, plain: &[f64]) -> Vec<f64> {
    let (thresholds, rest) = plain.split_at(shape.cuts);
    let (votes, weights) = rest.split_at(shape.vote_parameters);
    // The other families' losses are convex, and their parameters have another size altogether.
    let unit = if shape.family == Family::Cumulative { shape.link.unit() } else { 0.0 };
    let mut point = vec![0.0; shape.size()];
    for (cut, &threshold) in thresholds.iter().enumerate() {
        let even = || {
            thresholds[0]
                + (thresholds[shape.cuts - 1] - thresholds[0]) * cut as f64
                    / (shape.cuts - 1) as f64
        };
        point[shape.threshold(cut)] =
            unit * if shape.is_equidistant() { even() } else { threshold };
    }
    shape.group_spread().into_iter().for_each(|spread| point[spread] = 0.7 * shape.link.unit());
    point[shape.votes()].copy_from_slice(votes);
    let slopes = weights.iter().map(|weight| unit * weight).chain(std::iter::repeat(1.0));
    point[shape.weights()].iter_mut().zip(slopes).for_each(|(entry, slope)| *entry = slope);
    point
}
