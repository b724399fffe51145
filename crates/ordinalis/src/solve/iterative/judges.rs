//! Judges. Each is fitted alone, on its own scale, and its score is then a covariate of the people's.
//!
//! No information flows back to a judge's fit (a cut posterior; Plummer 2015). So however much a judge
//! has said, only the people's evidence sets its weight, and their own effects take up what it gets wrong.

use rayon::prelude::*;

use super::{Iterative, Posterior};
use crate::base::Result;
use crate::evidence::{Evidence, Layout, VoteSettings};
use crate::num::newton::Stop;
use crate::num::{Standard, add_scaled, add_to};
use crate::solve::fit::Solver;
use crate::solve::{JudgeEstimates, Penalty, Prior, Problem};

/// A judge's own fit, from which a refit to part of its evidence starts.
#[derive(Clone)]
pub(crate) struct JudgeFit {
    layout: Layout,
    mode: Vec<f64>,
    prior: Prior,
    pub(super) score: Covariate,
    /// The items' own effects in that score.
    own: Vec<f64>,
    /// The spreads of the two over the items that were judged.
    spreads: [f64; 2],
    pub(super) estimates: JudgeEstimates,
}

/// A value for each item, and the weights of the features that explain what they can of it.
#[derive(Clone)]
pub(super) struct Covariate {
    pub(super) values: Vec<f64>,
    pub(super) weights: Vec<f64>,
}

/// Covariates whose weights share a prior, and its mean.
pub(super) type CovariateBlock = (Vec<Covariate>, f64);

impl JudgeFit {
    pub(super) fn all(people: &Problem) -> Result<Vec<Self>> {
        let of_judge = |evidence: &Evidence| {
            let mut layout =
                Layout::new(evidence, VoteSettings::default()).fitting_raters(evidence);
            layout.grading.include_every_grade();
            Posterior::with(&people.of_judge(evidence, layout.clone()), |posterior| {
                let (mode, prior) = posterior.mode();
                let ((score, own), known) =
                    (posterior.solver.covariate(mode), evidence.known_items());
                let spread = |all: &[f64]| {
                    let judged = Vec::from_iter(known.iter().map(|&item| all[item as usize]));
                    Some(Standard::of(&judged).scale.recip())
                        .filter(|one| one.is_finite())
                        .unwrap_or(0.0)
                };
                let estimates = JudgeEstimates {
                    correlation: None,
                    position_bias: posterior.votes().position_bias,
                    controls: posterior.controls()?,
                    converged: posterior.converged(),
                };
                let (mode, prior, spreads) =
                    (mode.to_vec(), prior.clone(), [spread(&score.values), spread(&own)]);
                Ok(Self { layout, mode, prior, score, own, spreads, estimates })
            })
        };
        people.evidence.judges().par_iter().map(of_judge).collect()
    }

    /// The same judges under the same priors, given only the evidence of this problem.
    pub(super) fn refit(all: &[Self], people: &Problem) -> Result<Vec<Self>> {
        let refit = |(whole, evidence): (&Self, _)| {
            let problem = people.of_judge(evidence, whole.layout.clone());
            let (mut solver, mut point) = (Iterative::new(&problem, &[]), whole.mode.clone());
            solver.minimise(&mut point, &whole.prior, Stop::ROUGH)?;
            let (score, own) = solver.covariate(&point);
            Ok(Self { score, own, ..whole.clone() })
        };
        all.iter().zip(people.evidence.judges()).map(refit).collect()
    }

    /// The judges' mean standardised score, whose prior is centred on agreement. Then what lets the
    /// people depart from that: each judge's score among several, and its own effects beside features.
    pub(super) fn covariates(all: &[Self]) -> Vec<CovariateBlock> {
        /// The score of a judge that is noise has no spread, and must not be blown up.
        const LEAST_SPREAD: f64 = 0.25;
        let Some(first) = all.first() else { return Vec::new() };
        let zero = || Covariate {
            values: vec![0.0; first.own.len()],
            weights: vec![0.0; first.score.weights.len()],
        };
        let (mut mean, mut departures, count) = (zero(), Vec::new(), all.len() as f64);
        for judge in all {
            let [of_score, of_own] = judge.spreads.map(|spread| spread.max(LEAST_SPREAD).recip());
            mean.add(of_score / count, &judge.score);
            if all.len() > 1 {
                departures.push(zero());
                departures.last_mut().into_iter().for_each(|one| one.add(of_score, &judge.score));
            }
            if !judge.score.weights.is_empty() {
                let values = judge.own.iter().map(|own| of_own * own).collect();
                departures.push(Covariate { values, ..zero() });
            }
        }
        // A judge's own spread is on its own scale, and says nothing of the people's.
        let blocks = [(vec![mean], Prior::TYPICAL_SPREAD / 2.0), (departures, 0.0)];
        blocks.into_iter().filter(|(covariates, _)| !covariates.is_empty()).collect()
    }
}

impl Covariate {
    fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.values, factor, &other.values);
        add_scaled(&mut self.weights, factor, &other.weights);
    }
}

impl<'a> Problem<'a> {
    /// The problem of one judge's evidence, on the same features.
    fn of_judge(&self, evidence: &'a Evidence, layout: Layout) -> Self {
        let plain =
            Self::plain(self.source, evidence, self.terms, VoteSettings::default(), self.progress);
        Self {
            layout,
            offsets: self.offsets,
            sparse: self.sparse.clone(),
            penalty: Penalty::Auto,
            parts: self.parts.clone(),
            item_effects: true,
            seed: self.seed,
            ..plain
        }
    }
}

impl Iterative<'_> {
    /// The one score without any offsets, and the items' own effects in it.
    fn covariate(&self, point: &[f64]) -> (Covariate, Vec<f64>) {
        let (mut weights, own) =
            (point[self.unknowns.weights(0)].to_vec(), &point[self.unknowns.own(0)]);
        weights[self.offsets()].fill(0.0);
        let mut values = self.columns.scores(&weights);
        add_to(&mut values, own);
        (Covariate { values, weights }, own.to_vec())
    }

    /// The same point for items that no judge has seen: the judges' weights are passed on to the features.
    pub(super) fn for_unjudged(&self, point: &[f64]) -> Vec<f64> {
        let mut point = point.to_vec();
        for score in 0..self.unknowns.scores {
            let weights = &mut point[self.unknowns.weights(score)];
            for (at, explaining) in &self.columns.judged {
                let weight = std::mem::take(&mut weights[*at]);
                add_scaled(&mut weights[..explaining.len()], weight, explaining);
            }
        }
        point
    }
}
