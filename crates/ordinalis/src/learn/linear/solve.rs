//! Finding the weights of given terms: where Newton starts, its two stages, and the choice of penalty.

use super::Penalty;
use super::objective::{RowLoss, RowSum};
use super::penalised::Penalised;
use super::remote::{Form, RemoteLoss};
use crate::base::{Progress, Result};
use crate::evidence::{Cumulative, Evidence, Likelihood, Parameters, VoteModel, VoteSettings};
use crate::features::{Design, Encoding, Features};
use crate::num::newton::{Outcome, Search, Stop};
use crate::num::{Symmetric, dot, spread_evenly};
use crate::remote::Remote;

/// Where the rows of a fit are.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Here(&'a Features<'a>),
    /// The evidence at hand is then only the rows' aggregate.
    There(&'a Remote<'a>),
}

/// A linear problem whose terms are settled.
#[derive(Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub(crate) encoding: &'a Encoding,
    pub(crate) source: Source<'a>,
    pub(crate) evidence: &'a Evidence,
    pub(crate) votes: VoteSettings,
    pub(crate) stop: Stop,
    pub(crate) progress: &'a Progress,
}

/// The end of a search, in terms of the standardised features.
pub(crate) struct Solution {
    pub(crate) weights: Vec<f64>,
    pub(crate) cumulative: Cumulative,
    pub(crate) votes: VoteModel,
    pub(crate) penalty: f64,
    pub(crate) log_likelihood: f64,
    /// The Hessian by the likelihood's parameters and then the weights.
    pub(crate) information: Symmetric,
    pub(crate) steps: usize,
    pub(crate) converged: bool,
}

/// Why there is no one maximum of the likelihood, with the terms to blame.
pub(crate) enum Obstacle {
    /// These terms add nothing to those before them.
    Dependent(Vec<usize>),
    /// The likelihood rises for ever along these terms, the strongest first.
    Separated(Vec<usize>),
}

impl Solver<'_> {
    /// The maximum-likelihood fit, if there is one.
    pub(crate) fn unpenalised(&self) -> Result<Result<Solution, Obstacle>> {
        let held = Likelihood::new(self.evidence, self.votes.held());
        let mut objective = self.objective(&held, 0.0);
        let mut search = Search::start(&mut objective, self.starting_point(&held)?)?;
        let dependent = dependent_terms(&search.curve.hessian, held.parameter_count());
        if !dependent.is_empty() {
            return Ok(Err(Obstacle::Dependent(dependent)));
        }
        let outcome = search.run(&mut objective, self.first_stop(), self.progress)?;
        if !self.evidence.has_votes() || matches!(outcome, Outcome::Unbounded(_)) {
            return Ok(maximum(&objective, search, outcome));
        }
        drop(objective);
        let free = Likelihood::new(self.evidence, self.votes);
        let mut objective = self.objective(&free, 0.0);
        search = Search {
            steps: search.steps,
            ..Search::start(&mut objective, freed(&search.point, &held, &free))?
        };
        let outcome = search.run(&mut objective, self.stop, self.progress)?;
        Ok(maximum(&objective, search, outcome))
    }

    /// The fit under the same penalty as an earlier one to the same evidence and number of terms,
    /// starting from it. When the features have changed little, that takes a step or two.
    pub(crate) fn resumed(&self, earlier: &Solution) -> Result<Solution> {
        let likelihood = Likelihood::new(self.evidence, self.votes);
        let mut objective = self.objective(&likelihood, earlier.penalty);
        let parameters =
            Parameters { thresholds: earlier.cumulative.thresholds.clone(), votes: earlier.votes };
        let mut search = Search::start(
            &mut objective,
            [likelihood.pack(&parameters), earlier.weights.clone()].concat(),
        )?;
        let outcome = search.run(&mut objective, self.stop, self.progress)?;
        Ok(solution(&objective, search, &outcome))
    }

    /// The fit under a penalty above zero, which always exists.
    pub(crate) fn penalised(&self, penalty: Penalty) -> Result<Solution> {
        let mut strength = match penalty {
            Penalty::Fixed(strength) => strength,
            // A prior under which the score has a spread of about 2.
            Penalty::Auto => (self.encoding.terms.len() as f64 / 4.0).max(1.0),
        };
        let likelihood = Likelihood::new(self.evidence, self.votes);
        let held = Likelihood::new(self.evidence, self.votes.held());
        let (mut point, mut steps) = (self.starting_point(&held)?, 0);
        if self.evidence.has_votes() {
            let mut objective = self.objective(&held, strength);
            let mut search = Search::start(&mut objective, point)?;
            search.run(&mut objective, Stop::ROUGH, self.progress)?;
            (point, steps) = (freed(&search.point, &held, &likelihood), search.steps);
        }
        let mut objective = self.objective(&likelihood, strength);
        let mut search = Search { steps, ..Search::start(&mut objective, point)? };
        for _ in (0..30).take_while(|_| penalty == Penalty::Auto) {
            search.run(&mut objective, Stop::ROUGH, self.progress)?;
            let determined = determined_weights(&search, likelihood.parameter_count(), strength);
            objective.integrate_out(determined);
            let likelier =
                likelier_strength(determined, &search.point[likelihood.parameter_count()..]);
            let settled = (likelier / strength).ln().abs() < 0.02;
            strength = likelier;
            objective.penalty = strength;
            search = Search { steps: search.steps, ..Search::start(&mut objective, search.point)? };
            if settled {
                break;
            }
        }
        let outcome = search.run(&mut objective, self.stop, self.progress)?;
        Ok(solution(&objective, search, &outcome))
    }

    fn objective<'l>(&'l self, likelihood: &'l Likelihood, penalty: f64) -> Penalised<'l> {
        let rows: Box<dyn RowSum> = match self.source {
            Source::Here(features) => Box::new(RowLoss::new(
                Design::new(self.encoding, features),
                likelihood,
                self.progress,
            )),
            Source::There(remote) => {
                Box::new(RemoteLoss::new(remote, Form::Plain(self.encoding.clone()), likelihood))
            }
        };
        Penalised::new(rows, likelihood, penalty)
    }

    /// With votes, the first stage holds their sharpness and lapse, and only finds a start.
    fn first_stop(&self) -> Stop {
        if self.evidence.has_votes() { Stop::ROUGH } else { self.stop }
    }

    /// Zero weights or, for a long table of grades, the fit to a sample of it, which saves about half
    /// of the passes over the whole.
    fn starting_point(&self, likelihood: &Likelihood) -> Result<Vec<f64>> {
        let width = self.encoding.terms.len();
        let graded = self.evidence.observed.len();
        // Beyond some hundreds of rows a term, a larger sample would save no further pass.
        let sample_size = (graded / 12).clamp(100 * width, 400 * width).max(4096);
        if let Source::Here(features) = self.source
            && !self.evidence.has_votes()
            && graded > 8 * sample_size
        {
            let mut rows: Vec<u32> = spread_evenly(sample_size, graded)
                .map(|at| self.evidence.observed[at].item)
                .collect();
            rows.sort_unstable();
            rows.dedup();
            let (features, evidence) = (&features.take(&rows), &self.evidence.take(&rows));
            let sample = Solver {
                source: Source::Here(features),
                evidence,
                stop: Stop::ROUGH,
                progress: &self.progress.nested(),
                ..*self
            };
            // A fit that separates the sample would be a bad start for the rest.
            if let Ok(fit) = sample.unpenalised()?
                && fit.cumulative.thresholds.len() == likelihood.threshold_count()
            {
                return Ok([fit.cumulative.thresholds, fit.weights].concat());
            }
        }
        Ok([likelihood.pack(&likelihood.initial()), vec![0.0; width]].concat())
    }
}

/// A point of the `held` likelihood as a point of the `free` one.
fn freed(point: &[f64], held: &Likelihood, free: &Likelihood) -> Vec<f64> {
    let mut parameters = held.unpack(point);
    parameters.votes.lapse = free.initial().votes.lapse;
    [&free.pack(&parameters), &point[held.parameter_count()..]].concat()
}

fn maximum(objective: &Penalised, search: Search, outcome: Outcome) -> Result<Solution, Obstacle> {
    match outcome {
        Outcome::Unbounded(direction) => {
            Err(Obstacle::Separated(leading(&direction[objective.likelihood.parameter_count()..])))
        }
        _ => Ok(solution(objective, search, &outcome)),
    }
}

fn solution(objective: &Penalised, search: Search, outcome: &Outcome) -> Solution {
    let likelihood = objective.likelihood;
    let parameters = likelihood.unpack(&search.point);
    let weights = search.point[likelihood.parameter_count()..].to_vec();
    Solution {
        log_likelihood: objective.prior_loss(&search.point) - search.value,
        weights,
        cumulative: likelihood.cumulative(parameters.thresholds),
        votes: parameters.votes,
        penalty: objective.penalty,
        information: search.curve.hessian,
        steps: search.steps,
        converged: *outcome == Outcome::Converged,
    }
}

fn dependent_terms(hessian: &Symmetric, parameters: usize) -> Vec<usize> {
    // A term that is constant within every pair has a diagonal of mere rounding, so its own is no yardstick.
    let largest = (parameters..hessian.size()).map(|row| hessian.diagonal(row)).fold(0.0, f64::max);
    let floor = |row| {
        if row < parameters {
            0.0
        } else {
            1e-10 * hessian.diagonal(row) + 1e-13 * largest.max(1e-3)
        }
    };
    hessian
        .cholesky(floor)
        .singular
        .into_iter()
        .filter_map(|row| row.checked_sub(parameters))
        .collect()
}

/// The terms that carry a direction, the strongest first.
pub(super) fn leading(direction: &[f64]) -> Vec<usize> {
    let largest = direction.iter().fold(0.0, |largest: f64, change| largest.max(change.abs()));
    let mut terms: Vec<usize> =
        (0..direction.len()).filter(|&term| direction[term].abs() > 0.1 * largest).collect();
    terms.sort_by(|&a, &b| direction[b].abs().total_cmp(&direction[a].abs()));
    terms
}

/// How many weights the data, rather than the penalty, determines.
fn determined_weights(search: &Search, parameters: usize, strength: f64) -> f64 {
    let size = search.point.len();
    let cholesky = search.curve.hessian.cholesky(|_| 0.0);
    let variance =
        |row| cholesky.variance((0..size).map(|other| f64::from(other == row)).collect());
    (parameters..size).map(|row| (1.0 - strength * variance(row)).max(0.0)).sum()
}

/// MacKay's update towards the penalty with the highest marginal likelihood.
fn likelier_strength(determined: f64, weights: &[f64]) -> f64 {
    /// Separated data would drive the penalty to zero, and useless features to infinity.
    const BOUNDS: (f64, f64) = (0.05, 1e6);

    (determined / dot(weights, weights).max(f64::MIN_POSITIVE)).clamp(BOUNDS.0, BOUNDS.1)
}
