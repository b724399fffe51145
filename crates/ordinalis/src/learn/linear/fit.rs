//! From settings to a fitted model: the rows, the terms, the plain fit and then any variation of it.

use std::borrow::Cow;

use super::fallback::{Attempt, with_fallback};
use super::fitted::Ending;
use super::inference::{Findings, Inference};
use super::model::DenseModel;
use super::plan::TermPlan;
use super::robust::Errors;
use super::sample::{Sample, categories, usable};
use super::solve::{Solution, Source};
use super::terms::Terms;
use super::uncertainty::Uncertainty;
use super::variant::{MAX_PARAMETERS, Problem, Shape};
use super::{LinearSettings, StandardErrors, plain};
use crate::base::{Notice, Result};
use crate::evidence::{Likelihood, Parameters};
use crate::features::Encoding;
use crate::solve::Task;

pub(super) fn fit(
    settings: &LinearSettings,
    table: &Task,
    notices: &mut Vec<Notice>,
) -> Result<DenseModel> {
    let attempt = |settings: &_, notices: &mut _| attempt(settings, table, notices);
    with_fallback(settings, table.evidence.has_votes(), notices, attempt)
}

fn attempt(settings: &LinearSettings, table: &Task, notices: &mut Vec<Notice>) -> Result<Attempt> {
    table.progress.begin("Newton steps", None);
    let plan = TermPlan::new(settings, table)?;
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
    pub(super) plan: &'a TermPlan,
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
        Ok(self.vary(&mut model, notices)?.map(|()| model))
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
        Inference { fitter: self, model }.findings()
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
