//! From a problem to its estimates: rounds that alternate the mode with the priors, on either solver.

use std::sync::Arc;

use super::direct::{self, Marginal};
use super::hyperparameters::{Block, Hyperparameters, Moments};
use super::iterative::{BlockMatrix, JudgeFit};
use super::problem::Unknowns;
use super::{Agreement, Normal, Posterior, Prior, Problem, RandomEstimates, Uncertainty};
use crate::base::{Notice, Result};
use crate::evidence::{Evidence, Layout, VoteModel};
use crate::features::Term;
use crate::num::logit;
use crate::num::newton::{Outcome, Stop};

/// A way to find the posterior's mode and spread.
pub(super) trait Solver {
    fn unknowns(&self) -> Unknowns;

    fn blocks(&self) -> Vec<Block>;

    /// Moves `point` towards the mode.
    fn minimise(&mut self, point: &mut Vec<f64>, prior: &Prior, stop: Stop) -> Result<Descent>;

    /// At the point that [`minimise`](Self::minimise) last left.
    fn moments(&mut self, point: &[f64], prior: &Prior) -> Result<Moments>;

    /// Whether [`moments`](Self::moments) also takes a step of expectation propagation.
    fn propagates(&self) -> bool {
        false
    }

    /// Makes that propagation start anew.
    fn forget_sites(&mut self) {}

    /// Each item's score as the votes see it.
    fn voted_scores(&self, point: &[f64]) -> Vec<f64>;
}

/// How some Newton steps went.
pub(super) struct Descent {
    /// With the prior's.
    pub(super) loss: f64,
    pub(super) gain: f64,
    pub(super) steps: usize,
    pub(super) outcome: Outcome,
}

/// The mode under the fitted priors.
pub(super) struct Mode<'a> {
    pub(super) point: Vec<f64>,
    pub(super) hyperparameters: Hyperparameters<'a>,
    /// Those of the last round, if there were rounds.
    pub(super) moments: Moments,
    pub(super) descent: Descent,
}

/// Why the likelihood has no one maximum.
pub(crate) enum Obstacle {
    /// These terms add nothing to those before them.
    Dependent(Vec<usize>),
    /// It rises for ever along these terms, the strongest first.
    Separated(Vec<Term>),
}

/// The estimates for the grades' score, in terms of the standardised features.
pub(crate) struct Fit {
    /// The common parameters, and then the dense weights.
    pub(crate) point: Vec<f64>,
    pub(crate) uncertainty: Uncertainty,
    pub(crate) sparse: Vec<Vec<f64>>,
    pub(crate) groups: Option<GroupEstimates>,
    pub(crate) random: RandomEstimates,
    pub(crate) raters: RaterEstimates,
    pub(crate) votes: VoteModel,
    /// Where the votes see a score of their own.
    pub(crate) voted: Option<VotedScore>,
    pub(crate) agreement: Option<Agreement>,
    pub(crate) reversal: Option<Notice>,
    /// The prior precision of the first block of terms.
    pub(crate) penalty: f64,
    /// The effective degrees of freedom of the raters, and of the coefficients beside the dense weights.
    pub(crate) effects_df: f64,
    /// The variance that a new item's score has beside what its features tell.
    pub(crate) new_item_variance: f64,
    pub(crate) log_likelihood: f64,
    pub(crate) steps: usize,
    pub(crate) converged: bool,
    /// All unknowns with their prior, from which a refit starts.
    pub(crate) mode: Vec<f64>,
    pub(crate) prior: Prior,
    pub(crate) judges: Vec<JudgeFit>,
    pub(crate) parts: Vec<Arc<BlockMatrix>>,
    /// `None` unless the direct solver made the fit.
    pub(crate) marginal: Option<Marginal>,
}

/// The weights of the votes' own score, and how the votes on new items follow from it.
#[derive(Clone, Debug)]
pub(crate) struct VotedScore {
    pub(crate) dense: Vec<f64>,
    pub(crate) sparse: Vec<Vec<f32>>,
    pub(crate) votes: VoteModel,
}

pub(crate) struct GroupEstimates {
    pub(crate) spread: f64,
    /// That of the spread, unless it is a parameter of the point.
    pub(crate) variance: Option<f64>,
    /// For each group that has evidence, its effect and standard deviation.
    pub(crate) effects: Vec<Option<[f64; 2]>>,
}

/// For each rater by number, an estimate and its variance. A list is empty if it was not fitted.
#[derive(Clone, Debug, Default)]
pub(crate) struct RaterEstimates {
    pub(crate) severity: Vec<[f64; 2]>,
    pub(crate) reliability: Vec<[f64; 2]>,
    /// The same for each standardised control that sways them.
    pub(crate) controls: Vec<[f64; 2]>,
    pub(crate) judges: Vec<JudgeEstimates>,
}

#[derive(Clone, Debug)]
pub(crate) struct JudgeEstimates {
    /// Of its score with the people's, over the items that it judged; `None` if either is constant.
    pub(crate) correlation: Option<f64>,
    pub(crate) position_bias: f64,
    pub(crate) controls: Vec<[f64; 2]>,
    pub(crate) converged: bool,
}

impl RaterEstimates {
    /// Takes the controls from some estimates of the common parameters and the weights.
    pub(crate) fn read_controls(
        &mut self,
        layout: &Layout,
        point: &[f64],
        uncertainty: &Uncertainty,
    ) {
        let places = layout.controls().map(|at| at - layout.raters());
        let covariance = (places.len() > 0).then(|| uncertainty.covariance()).flatten();
        let variance = |at| covariance.as_ref().map_or(f64::NAN, |all| all.variance(&[(at, 1.0)]));
        self.controls = places.map(|at| [point[at], variance(at)]).collect();
    }
}

/// What the features give each item, under a fit to part of the evidence.
pub(crate) struct Refit {
    /// The grades' score, and then any of the votes' own.
    pub(crate) scores: Vec<Vec<f64>>,
    /// What each sparse feature adds to the first.
    pub(crate) by_sparse: Vec<Vec<f64>>,
}

impl Problem<'_> {
    /// Only an unpenalised fit can meet an obstacle.
    pub(crate) fn fit(&self) -> Result<Result<Fit, Obstacle>> {
        if self.suits_direct_solver() {
            return direct::fit(self);
        }
        if !self.is_penalised() {
            // Only a Cholesky factor shows dependent terms and separation.
            if let Err(obstacle) = direct::fit(&self.simplified())? {
                return Ok(Err(obstacle));
            }
        }
        Posterior::with(self, |posterior| posterior.fit()).map(Ok)
    }

    /// A fit to part of the evidence under the priors of a fit to all of it.
    pub(crate) fn scores_given(&self, evidence: &Evidence, whole: &Fit) -> Result<Refit> {
        let part = Problem { evidence, parts: whole.parts.clone(), ..self.clone() };
        match self.suits_direct_solver() {
            true => direct::scores_from(&part, whole)
                .map(|scores| Refit { scores: vec![scores], by_sparse: Vec::new() }),
            false => Posterior::scores_from(&part, whole),
        }
    }
}

impl<'a> Mode<'a> {
    pub(super) fn find(
        problem: &'a Problem<'a>,
        solver: &mut impl Solver,
        point: Vec<f64>,
        stop: Stop,
    ) -> Result<Self> {
        let hyperparameters = Hyperparameters::new(problem, solver.unknowns(), solver.blocks());
        let descent = Descent { loss: 0.0, gain: 0.0, steps: 0, outcome: Outcome::Stalled };
        let mut mode = Self { point, hyperparameters, moments: Moments::default(), descent };
        let mut settled = true;
        if mode.hyperparameters.are_free() {
            // A lapse rate stretches the scores, and so competes with their prior's spread. It stays
            // at zero unless the votes clearly show one.
            let lapse = problem.layout.voting.lapse().filter(|_| mode.hyperparameters.fit_blocks());
            let lapse = lapse.map(|at| problem.layout.places()[1].common.start + at);
            if let Some(at) = lapse {
                mode.point[at] = -1e3;
                mode.hyperparameters.prior.normals[at] = Normal::new(mode.point[at], 1.0);
            }
            settled = mode.settle(solver)?;
            // The votes alone take the majority to be right. Only grades can say otherwise.
            if problem.layout.voting.raters > 0
                && problem.evidence.grades_oppose(&solver.voted_scores(&mode.point))
            {
                mode.hyperparameters.reverse_voters(&mut mode.point);
                solver.forget_sites();
                mode.moments = Moments::default();
                settled = mode.settle(solver)?;
            }
            if let Some(at) = lapse
                && mode.try_lapse(solver, at)?
            {
                settled = mode.settle(solver)?;
            }
        }
        mode.descend(solver, stop)?;
        if !settled && mode.descent.outcome == Outcome::Converged {
            mode.descent.outcome = Outcome::Stalled;
        }
        Ok(mode)
    }

    fn descend(&mut self, solver: &mut impl Solver, stop: Stop) -> Result<()> {
        let descent = solver.minimise(&mut self.point, &self.hyperparameters.prior, stop)?;
        self.descent = Descent { steps: self.descent.steps + descent.steps, ..descent };
        Ok(())
    }

    /// Alternates a Newton step with an update of the priors, and says whether both came to rest.
    fn settle(&mut self, solver: &mut impl Solver) -> Result<bool> {
        const MOST_ROUNDS: usize = 100;
        /// The relative change of a prior's spread, and the move of the mode in standard errors, that
        /// no longer matter.
        const CHANGE: f64 = 0.02;
        const MOVE: f64 = 0.03;
        self.descend(solver, Stop { steps: 4, ..Stop::ROUGH })?;
        // The priors would move a long way on the mode's moments, before propagation has corrected them.
        let warm_up = if solver.propagates() && self.moments.determined.is_empty() { 2 } else { 0 };
        for _ in 0..warm_up {
            self.moments = solver.moments(&self.point, &self.hyperparameters.prior)?;
            self.descend(solver, Stop { steps: 1, ..Stop::ROUGH })?;
        }
        let mut is_still = false;
        for _ in 0..MOST_ROUNDS {
            self.moments = solver.moments(&self.point, &self.hyperparameters.prior)?;
            let change = self.hyperparameters.update(&mut self.point, &self.moments);
            self.descend(solver, Stop { steps: 1, ..Stop::ROUGH })?;
            let freedom = self.moments.determined.iter().sum::<f64>().max(10.0);
            let was_still = std::mem::replace(
                &mut is_still,
                change < CHANGE && 2.0 * self.descent.gain < MOVE * MOVE * freedom,
            );
            // One quiet round may be a turning point.
            if was_still && is_still {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Frees the lapse rate if that clearly lowers the loss.
    fn try_lapse(&mut self, solver: &mut impl Solver, at: usize) -> Result<bool> {
        /// Without lapses, chance gains so many nats less than once in a hundred times.
        const CLEAR: f64 = 3.0;
        let (mut point, mut prior) = (self.point.clone(), self.hyperparameters.prior.clone());
        (point[at], prior.normals[at]) = (logit(0.02), Normal::LAPSE);
        let trial = solver.minimise(&mut point, &prior, Stop { steps: 3, ..Stop::ROUGH })?;
        let is_clear = trial.loss < self.descent.loss - CLEAR;
        if is_clear {
            (self.point, self.hyperparameters.prior) = (point, prior);
        }
        Ok(is_clear)
    }

    /// The fit with what every solver gives alike. `variance` is a rater's.
    pub(super) fn to_fit(&self, problem: &Problem, variance: impl Fn(usize) -> f64) -> Fit {
        let (layout, point) = (&problem.layout, &self.point);
        let effects = layout.size() + problem.terms.terms.len()..point.len();
        let determined =
            (0..layout.raters()).chain(effects).filter_map(|at| self.moments.determined.get(at));
        let held = self.hyperparameters.prior.constraints.len() as f64;
        let [severity, reliability] =
            layout.places().map(|place| place.raters.map(|at| [point[at], variance(at)]).collect());
        Fit {
            point: point[layout.raters()..][..problem.common_size()].to_vec(),
            uncertainty: Uncertainty::Unknown,
            sparse: Vec::new(),
            groups: None,
            random: RandomEstimates::default(),
            raters: RaterEstimates { severity, reliability, ..RaterEstimates::default() },
            votes: layout.votes(point),
            voted: None,
            agreement: None,
            reversal: None,
            penalty: self.hyperparameters.penalty(point),
            effects_df: (determined.sum::<f64>() - held).max(0.0),
            new_item_variance: 0.0,
            log_likelihood: self.hyperparameters.prior.loss(point) - self.descent.loss,
            steps: self.descent.steps,
            converged: self.descent.outcome == Outcome::Converged,
            mode: point.clone(),
            prior: self.hyperparameters.prior.clone(),
            judges: Vec::new(),
            parts: Vec::new(),
            marginal: None,
        }
    }

    /// The factor from the variance of the fitted items' scores to that of a new item's, which had no
    /// leverage on the weights.
    pub(super) fn out_of_sample(&self, unknowns: Unknowns, items: usize) -> f64 {
        let determined = self.moments.determined.get(unknowns.weights(unknowns.scores - 1));
        let freedom: f64 = determined.unwrap_or_default().iter().sum();
        1.0 / (1.0 - (freedom / items as f64).clamp(0.0, 0.9))
    }
}
