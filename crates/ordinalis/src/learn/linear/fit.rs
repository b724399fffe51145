//! From settings to a fitted model: the rows, the terms, the plain fit and then any variation of it.

use std::borrow::Cow;

use super::fallback::{Attempt, or_tamer};
use super::fitted::Ending;
use super::inference::{Examiner, Findings};
use super::model::{DenseModel, GroupEffects};
use super::plan::Plan;
use super::robust::Errors;
use super::sample::{Sample, categories, usable};
use super::solve::{Solution, Source, leading};
use super::terms::Terms;
use super::uncertainty::Uncertainty;
use super::variant::{MAX_PARAMETERS, Problem, Shape};
use super::{LinearSettings, Penalty, StandardErrors, plain};
use crate::error::{Error, Result};
use crate::evidence::{Family, Likelihood, Parameters};
use crate::learn::Task;
use crate::learn::encoding::Encoding;
use crate::message::Notice;
use crate::num::newton::Outcome;

pub(super) fn fit(
    settings: &LinearSettings,
    table: &Task,
    notices: &mut Vec<Notice>,
) -> Result<DenseModel> {
    let attempt = |settings: &_, notices: &mut _| attempt(settings, table, notices);
    or_tamer(settings, table.evidence.has_votes(), notices, attempt)
}

fn attempt(settings: &LinearSettings, table: &Task, notices: &mut Vec<Notice>) -> Result<Attempt> {
    table.progress.begin("Newton steps", None);
    let plan = Plan::new(settings, table)?;
    let expanded =
        plan.expansion.as_ref().map(|expansion| expansion.apply(table.features)).transpose()?;
    let schema = plan.expansion.as_ref().map_or(table.schema, |expansion| &expansion.schema);
    let all = Task { schema, features: expanded.as_ref().unwrap_or(table.features), ..*table };
    let mut encoding = encode(&all, settings)?;
    let (evidence, sample) = usable(settings, &plan, (table, &all), &encoding, notices)?;
    let terms = Task { evidence: &evidence, ..all };
    if let Cow::Owned(_) = evidence {
        encoding = encode(&terms, settings)?;
    }
    let fitter = Fitter {
        settings,
        plan: &plan,
        table,
        terms,
        source: Source::Here(terms.features),
        sample,
    };
    let mut model = match fitter.attempt(encoding, notices)? {
        Ok(model) => model,
        Err(cause) => return Ok(Err(cause)),
    };
    notices.extend(model.ending.notice());
    model.findings = fitter.examine(&mut model, notices)?;
    if evidence.has_grades() && evidence.has_votes() {
        notices.extend(evidence.reversal(&model.predict(table.features)?.scores));
    }
    Ok(Ok(model))
}

fn encode(task: &Task, settings: &LinearSettings) -> Result<Encoding> {
    Encoding::new(task.features, task.schema, &task.evidence.item_weights(), settings.levels())
}

/// All that is settled before the terms are.
pub(super) struct Fitter<'a> {
    pub(super) settings: &'a LinearSettings,
    pub(super) plan: &'a Plan,
    /// The table's own features, with all the evidence.
    pub(super) table: &'a Task<'a>,
    /// The plan's features, with the evidence that is used.
    pub(super) terms: Task<'a>,
    pub(super) source: Source<'a>,
    pub(super) sample: Sample,
}

impl<'a> Fitter<'a> {
    pub(super) fn attempt(&self, all: Encoding, notices: &mut Vec<Notice>) -> Result<Attempt> {
        let mut terms = Terms::new(all, self.plan, &self.terms, notices)?;
        let solution = match plain::fit(self, &mut terms.score, notices)? {
            Ok(solution) => solution,
            Err(cause) => return Ok(Err(cause)),
        };
        let likelihood = Likelihood::new(self.terms.evidence, self.settings.votes());
        let shape = terms.into_shape(self.settings, self.plan, &likelihood);
        let parameters = Parameters {
            thresholds: solution.cumulative.thresholds.clone(),
            votes: solution.votes,
        };
        let Solution {
            weights,
            cumulative,
            votes,
            log_likelihood,
            steps,
            converged,
            information,
            ..
        } = solution;
        let mut model = DenseModel {
            expansion: self.plan.expansion.clone(),
            point: [likelihood.pack(&parameters), weights].concat(),
            grades: cumulative.grades,
            present: cumulative.present,
            groups: None,
            votes: self.terms.evidence.has_votes().then_some(votes),
            penalty: solution.penalty,
            ending: Ending { log_likelihood, converged, iterations: steps },
            sample: self.sample.clone(),
            parameters: shape.size(),
            uncertainty: Uncertainty::Information(information),
            errors: Errors::Model,
            confidence: self.settings.confidence,
            findings: Findings::default(),
            shape,
        };
        if model.shape.is_plain() {
            return Ok(Ok(model));
        }
        self.ensure_possible(&model.shape)?;
        Ok(self.vary(&mut model, notices)?.map(|()| model))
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

    pub(super) fn problem<'p>(&'p self, shape: &'p Shape) -> Problem<'p> {
        let groups = self.plan.group.map(|group| categories(self.table.features, group));
        let data = (self.terms.features, self.terms.evidence);
        let likelihood = Likelihood::new(self.terms.evidence, self.settings.votes());
        let mut problem = Problem::new(shape, data, groups, likelihood, self.terms.progress);
        if let Source::There(remote) = self.source {
            problem.remote = Some(remote);
        }
        problem
    }

    /// Takes a model whose point is the plain fit's to the optimum of its own shape.
    fn vary(
        &self,
        model: &mut DenseModel,
        notices: &mut Vec<Notice>,
    ) -> Result<Result<(), String>> {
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

    /// Gives the model the standard errors that were asked for, and then makes its tests.
    fn examine(&self, model: &mut DenseModel, notices: &mut Vec<Notice>) -> Result<Findings> {
        let asked = self.errors(model);
        if asked != Errors::Model {
            let of_model = std::mem::replace(&mut model.uncertainty, Uncertainty::Unknown);
            (model.uncertainty, model.errors) = asked.measure(
                &self.problem(&model.shape),
                &model.point,
                of_model,
                self.clusters(),
            )?;
            if model.errors == Errors::Model {
                notices.push(Notice::warning(
                    "the data is too small for robust standard errors, so these are the model's",
                ));
            }
        }
        Examiner { fitter: self, model }.findings()
    }

    pub(super) fn clusters(&self) -> Option<&'a [u32]> {
        self.plan.cluster.map(|cluster| categories(self.table.features, cluster).0)
    }

    fn errors(&self, model: &DenseModel) -> Errors {
        /// With fewer clusters, the sandwich is itself too noisy to be the default.
        const FEWEST_ITEMS: usize = 40;

        let evidence = self.terms.evidence;
        let shares_items = evidence.has_votes() || evidence.observed.len() > model.sample.rows;
        let by_default = shares_items
            && model.penalty == 0.0
            && model.sample.rows >= FEWEST_ITEMS
            && model.point.len() <= MAX_PARAMETERS;
        let clustered = Errors::Cluster { column: self.settings.cluster.clone(), clusters: 0 };
        match self.settings.errors {
            Some(StandardErrors::Model) => Errors::Model,
            Some(StandardErrors::Robust) if !evidence.has_votes() && model.groups.is_none() => {
                Errors::Robust
            }
            None if !by_default && self.settings.cluster.is_none() => Errors::Model,
            _ => clustered,
        }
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
