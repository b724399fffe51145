//! From settings to a fitted model: the rows, the terms, the problem that they pose, and its solution.

use std::borrow::Cow;

use rayon::prelude::*;

use super::LinearSettings;
use super::contrasts::Grid;
use super::fallback::{Attempt, with_fallback};
use super::inference::{Findings, Inference};
use super::model::{Ending, LinearFit, SparseWeights};
use super::plan::TermPlan;
use super::random::Groupings;
use super::robust::Errors;
use super::sample::{Sample, categories, usable};
use super::shape::Shape;
use super::survey::SurveyDesign;
use super::terms::Terms;
use crate::base::{Error, Notice, Result, listed};
use crate::evidence::{Family, Grading};
use crate::features::{Encoding, Moments, Term};
use crate::num::Standard;
use crate::resample::{Folds, HeldOut, Pooled, Tested};
use crate::solve::{
    Agreement, Fit, MAX_PARAMETERS, Obstacle, Penalty, Problem, Refit, Source, Task,
};

pub(super) fn fit(
    settings: &LinearSettings,
    table: &Task,
    notices: &mut Vec<Notice>,
) -> Result<LinearFit> {
    let mut settings = Cow::Borrowed(settings);
    let has_judges = !table.evidence.judges().is_empty();
    if settings.penalty == Penalty::Fixed(0.0)
        && (has_judges || table.features.sparse().next().is_some())
    {
        let what = if has_judges { "judges" } else { "text and sparse columns" };
        notices
            .push(Notice::note(format!("{what} need a penalty, so the fit used penalty=\"auto\"")));
        settings.to_mut().penalty = Penalty::Auto;
    }
    with_fallback(&settings, table.evidence.has_votes(), notices, |settings, notices| {
        Fitter::with(settings, table, notices, |fitter, encoding, notices| {
            let fitter = &fitter;
            let (mut model, fit) = match fitter.solve(encoding.clone(), notices)? {
                Ok(solved) => solved,
                Err(cause) => return Ok(Err(cause)),
            };
            Inference::complete(fitter, &mut model, &fit, notices)?;
            if model.penalty == Some(0.0) {
                model.findings.grid = Grid::of(fitter, &model, &encoding);
            }
            Ok(Ok(model.for_new_items(fit.new_item_variance)))
        })
    })
}

/// The model under fitted priors, with held-out scores from its fits to each fold under those priors.
///
/// `blocks` picks blocks of that model, as [`LinearFit::block_scores`] names them. For each, every
/// item gets the standardised score of a fit that did not see it.
pub(in crate::learn) fn on_folds(
    task: &Task,
    held: &HeldOut,
    notices: &mut Vec<Notice>,
    blocks: impl FnOnce(&LinearFit) -> Vec<Option<usize>>,
) -> Result<(Tested<LinearFit>, BlockScores)> {
    /// For the items that `held` never holds out.
    const FURTHER_FOLDS: usize = 4;

    task.progress.begin("linear fits", None);
    let settings = LinearSettings { penalty: Penalty::Auto, ..LinearSettings::default() };
    let quiet = Task { progress: &task.progress.nested(), ..*task };
    Fitter::with(&settings, &quiet, notices, |fitter, encoding, notices| {
        let fitter = Fitter { only_predicts: true, ..fitter };
        let (model, fit) = fitter.solve(encoding, notices)?.map_err(Error::data)?;
        let problem = fitter.problem(&model.shape);
        let refit = |folds: &Folds, evidence| -> Result<Vec<Refit>> {
            let of_fold =
                |part| task.progress.advance(1).and_then(|()| problem.scores_given(part, &fit));
            folds.training(evidence).par_iter().map(of_fold).collect()
        };
        let refits = refit(&held.folds, task.evidence)?;
        let pooled = |score: usize| {
            Pooled::new(
                &refits.iter().map(|fold| &fold.scores[score][..]).collect::<Vec<_>>(),
                held,
            )
            .held_out
        };
        let (held_out, voted) = (pooled(0), problem.related.then(|| pooled(1)));
        let blocks = blocks(&model);
        let mut columns = vec![vec![0.0; task.features.rows]; blocks.len()];
        let mut write = |refits: &[Refit], fold_of: &dyn Fn(usize) -> Option<usize>| {
            for (fold, refit) in refits.iter().enumerate() {
                for (column, &block) in columns.iter_mut().zip(&blocks) {
                    let scores = model.block_scores_of(refit, block);
                    let standard = Standard::of(&scores);
                    let own = (0..column.len()).filter(|&item| fold_of(item) == Some(fold));
                    own.for_each(|item| column[item] = standard.apply(scores[item]));
                }
            }
        };
        write(&refits, &|item| held.folds.of(item));
        if !blocks.is_empty() && held.items.len() < task.features.rows {
            let is_left = |item| held.folds.of(item).is_none();
            let rest = task.evidence.filter(is_left, |left, right| is_left(left) && is_left(right));
            let folds = Folds::covering(task, &rest, FURTHER_FOLDS);
            write(&refit(&folds, &rest)?, &|item| {
                is_left(item).then(|| folds.of(item).unwrap_or(0))
            });
        }
        let of_dense = |refit| {
            let scores = model.block_scores_of(refit, None);
            let standard = Standard::of(&scores);
            scores.into_iter().map(|score| standard.apply(score)).collect()
        };
        let dense_by_fit = refits.iter().filter(|_| blocks.contains(&None)).map(of_dense).collect();
        let model = model.for_new_items(fit.new_item_variance);
        let scores = BlockScores { out_of_fold: columns, dense_by_fit };
        Ok((Tested { model, held_out, voted, forecast: None }, scores))
    })
}

/// Every item's standardised scores for some blocks of the features.
pub(in crate::learn) struct BlockScores {
    /// By block, from a fit that did not see the item.
    pub(in crate::learn) out_of_fold: Vec<Vec<f64>>,
    /// Under each fold's fit, if the dense features are one of the blocks.
    pub(in crate::learn) dense_by_fit: Vec<Vec<f64>>,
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
    pub(super) groupings: Groupings,
    /// As a member of a blend, which shows no standard errors.
    pub(super) only_predicts: bool,
}

impl<'a> Fitter<'a> {
    /// Runs `work` with the fitter of a table, and the encoding of all its plan's features.
    fn with<T>(
        settings: &LinearSettings,
        table: &Task,
        notices: &mut Vec<Notice>,
        work: impl FnOnce(Fitter, Encoding, &mut Vec<Notice>) -> Result<T>,
    ) -> Result<T> {
        table.progress.begin("Newton steps", None);
        let plan = TermPlan::new(settings, table)?;
        plan.ensure_design(settings, table)?;
        let expanded =
            plan.expansion.as_ref().map(|expansion| expansion.apply(table.features)).transpose()?;
        let schema = plan.expansion.as_ref().map_or(table.schema, |expansion| &expansion.schema);
        let all = Task { schema, features: expanded.as_ref().unwrap_or(table.features), ..*table };
        let encode = |task: &Task| {
            settings.encode(&Moments::of_each(task.features, &task.evidence.item_weights()), schema)
        };
        let mut encoding = encode(&all)?;
        let (evidence, sample) = usable(settings, &plan, (table, &all), &encoding, notices)?;
        let terms = Task { evidence: &evidence, ..all };
        if let Cow::Owned(_) = evidence {
            encoding = encode(&terms)?;
        }
        let source = Source::Local(terms.features);
        let groupings = plan.random.groupings(table, &evidence)?;
        let fitter = Fitter {
            settings,
            plan: &plan,
            table,
            terms,
            source,
            sample,
            groupings,
            only_predicts: false,
        };
        fitter.check_random_effects(notices)?;
        work(fitter, encoding, notices)
    }

    /// The model or, if the likelihood has no maximum, the cause. Collinear terms are dropped.
    pub(super) fn solve(
        &self,
        all: Encoding,
        notices: &mut Vec<Notice>,
    ) -> Result<Attempt<(LinearFit, Fit)>> {
        let (mut terms, mut dropped) =
            (Terms::new(all, self.plan, &self.terms, notices)?, Vec::new());
        let (rows, evidence) = (self.sample.rows, self.terms.evidence);
        loop {
            let count = terms.score.terms.len();
            if self.settings.penalty == Penalty::Fixed(0.0) && count > rows {
                return Ok(Err(format!(
                    "there are more columns ({count} terms) than rows ({rows})"
                )));
            }
            let shape = terms.shape(self.settings, self.plan, Grading::new(evidence));
            let problem = self.problem(&shape);
            self.ensure_possible(&shape, &problem)?;
            match problem.fit()? {
                Ok(fit) => {
                    let why =
                        if evidence.has_grades() { "" } else { " or never differ within a pair" };
                    notices.extend((!dropped.is_empty()).then(|| {
                        Notice::note(format!(
                            "dropped terms that are collinear with earlier ones{why}: {}",
                            listed(dropped)
                        ))
                    }));
                    return Ok(Ok((self.model(&shape, &problem, &fit, notices)?, fit)));
                }
                Err(Obstacle::Separated(terms)) => return Ok(Err(self.separation(&terms))),
                Err(Obstacle::Dependent(dependent)) => {
                    dropped.extend(
                        dependent
                            .iter()
                            .map(|&term| terms.score.terms[term].name(self.terms.schema)),
                    );
                    for &term in dependent.iter().rev() {
                        terms.score.terms.remove(term);
                    }
                }
            }
        }
    }

    pub(super) fn problem<'p>(&'p self, shape: &'p Shape) -> Problem<'p> {
        let task = Task { features: self.table.features, ..self.terms };
        let asked = (self.settings.penalty, self.settings.votes());
        let mut problem = Problem::new(&task, self.source, &shape.score, asked);
        (problem.offsets, problem.only_predicts) = (shape.offsets, self.only_predicts);
        problem.groups = self.groupings.lone_intercept().map(|term| (&term.groups[..], term.count));
        // Quadrature needs groups that share no other unknown effect, and no vote.
        let are_apart = problem.layout.raters() == 0
            && !problem.item_effects
            && problem.sparse.is_empty()
            && task.evidence.judges().is_empty()
            && !task.evidence.has_votes();
        let Grading { grades, present, raters, .. } = problem.layout.grading;
        let quadrature =
            (problem.groups.is_some() && are_apart).then_some(self.settings.quadrature);
        problem.layout.grading =
            Grading { grades, present, raters, quadrature, ..shape.grading.clone() };
        match self.groupings.joint_terms() {
            [] => problem,
            random => problem.with_random(random, self.settings.votes()),
        }
    }

    fn model(
        &self,
        shape: &Shape,
        problem: &Problem,
        fit: &Fit,
        notices: &mut Vec<Notice>,
    ) -> Result<LinearFit> {
        let grading = Grading { raters: 0, ..problem.layout.grading.clone() };
        let sparse =
            self.table.features.sparse().zip(&fit.sparse).map(|((feature, _), weights)| {
                SparseWeights {
                    feature,
                    weights: weights.iter().map(|&weight| weight as f32).collect(),
                }
            });
        let mut model = LinearFit {
            expansion: self.plan.expansion.clone(),
            shape: Shape {
                grading,
                vote_parameters: problem.layout.voting.size(),
                ..shape.clone()
            },
            point: fit.point.clone(),
            against_first_level: self.settings.penalty != Penalty::Fixed(0.0),
            dropped: self.plan.numbers_without_term(self.terms.schema, &shape.score),
            sparse: sparse.collect(),
            groups: None,
            votes: problem.evidence.has_votes().then_some(fit.votes),
            voted: fit.voted.clone(),
            agreement: fit.agreement,
            raters: fit.raters.clone(),
            penalty: Some(fit.penalty),
            ending: Ending {
                log_likelihood: fit.log_likelihood,
                converged: fit.converged,
                iterations: fit.steps,
            },
            sample: self.sample.clone(),
            parameters: problem.directions().len(),
            effects_df: fit.effects_df,
            uncertainty: fit.uncertainty.clone(),
            errors: Errors::Model,
            confidence: self.settings.confidence,
            findings: Findings::default(),
        };
        if fit.log_likelihood.is_infinite() {
            return Err(Error::data("some grades are impossible where the fit starts")
                .with_hint("check the units of the offset, or use the logit link"));
        }
        self.add_random_effects(&mut model, fit, notices);
        notices.extend(
            model
                .ending
                .notice()
                .into_iter()
                .chain(self.crossing(&model))
                .chain(fit.reversal.clone()),
        );
        Ok(model)
    }

    /// For a fit with one score: whether the votes and the grades share it.
    pub(super) fn agreement(&self, model: &LinearFit, fit: &Fit) -> Result<Option<Agreement>> {
        match fit.marginal.is_some()
            && model.groups.is_none()
            && self.terms.evidence.has_two_sources()
        {
            true => Agreement::test(&self.problem(&model.shape), fit, &model.uncertainty),
            false => Ok(fit.agreement),
        }
    }

    /// A warning if the curves of some graded item cross.
    pub(super) fn crossing(&self, model: &LinearFit) -> Option<Notice> {
        let Shape { grading, non_parallel, .. } = &model.shape;
        if grading.family != Family::Cumulative || non_parallel.is_empty() {
            return None;
        }
        let mut row = model.cursor(self.terms.features);
        let mut room = vec![0.0; grading.present.len()];
        let crosses = self.terms.evidence.observed().iter().any(|one| {
            row.load(one.item as usize);
            row.probabilities(0.0, &mut room)
        });
        crosses.then(|| {
            Notice::warning(
                "the non-parallel curves cross inside the data, so the fit is no true model there; \
             the adjacent and sequential families cannot cross",
            )
        })
    }

    fn separation(&self, terms: &[Term]) -> String {
        let mut names = Vec::new();
        for name in terms.iter().map(|term| term.name(self.terms.schema)) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        if names.is_empty() {
            names.extend(
                self.groupings.effects.blocks.iter().map(|block| block.name(self.table.schema)),
            );
            names.dedup();
        }
        let what = if self.terms.evidence.has_grades() { "grades" } else { "votes" };
        format!("there is separation: {} can predict some {what} perfectly", listed(names))
    }

    fn ensure_possible(&self, shape: &Shape, problem: &Problem) -> Result<()> {
        let grading = &problem.layout.grading;
        if !problem.random.is_empty() && !problem.evidence.judges().is_empty() {
            return Err(Error::setting("judges cannot be combined with these random effects")
                .with_hint("keep one random intercept at most, or leave out the judges"));
        }
        if grading.cuts() == 0 && !(Grading { random: 0, ..grading.clone() }).is_tuned() {
            return Err(Error::data(
                "a link, a family and a dispersion need grades, and there are only votes",
            ));
        }
        let size = match problem.suits_direct_solver() {
            true => problem.layout.raters() + problem.common_size(),
            false => grading.size(),
        };
        if size > MAX_PARAMETERS && (!shape.is_banded() || !self.groupings.terms.is_empty()) {
            return Err(Error::data(format!(
                "this model has {size} parameters, but only one with parallel lines and free cumulative \
                 thresholds may have more than {MAX_PARAMETERS}"
            ))
            .with_hint("use fewer terms or merge grades"));
        }
        Ok(())
    }

    pub(super) fn survey_design(&self) -> SurveyDesign<'a> {
        let codes = |feature| categories(self.table.features, feature).0;
        SurveyDesign { strata: self.plan.strata.map(codes), clusters: self.plan.cluster.map(codes) }
    }
}
