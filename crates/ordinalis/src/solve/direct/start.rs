//! Where Newton's method starts: at the fit of a simpler problem, or of a sample of the rows.

use super::Direct;
use crate::base::Result;
use crate::evidence::{Evidence, Grading, Layout, VoteModel, VoteSettings};
use crate::num::newton::{Outcome, Stop};
use crate::num::{scrambled, spread_evenly};
use crate::solve::fit::Solver;
use crate::solve::hyperparameters::Hyperparameters;
use crate::solve::{Obstacle, Penalty, Problem, Source};

impl Problem<'_> {
    /// Whether the loss is the convex one of proportional odds, with nothing else to fit.
    pub(super) fn is_simple(&self) -> bool {
        let Layout { grading, voting } = &self.layout;
        grading.is_tuned()
            && !grading.is_equidistant()
            && self.layout.raters() == 0
            && voting.sharpness().or(voting.lapse()).is_none()
    }

    /// The simple problem with the same dense terms.
    pub(in crate::solve) fn simplified(&self) -> Self {
        let Layout { grading, voting } = &self.layout;
        let lapse = if voting.lapse().is_some() { 0.0 } else { voting.initial.lapse };
        let held = VoteSettings { sharpness: Some(voting.initial.sharpness), lapse: Some(lapse) };
        let mut simple = Self::plain(self.source, self.evidence, self.terms, held, self.progress);
        simple.layout.grading =
            Grading { present: grading.present.clone(), ..simple.layout.grading };
        Self { offsets: self.offsets, penalty: self.penalty, ..simple }
    }

    /// Whether a sample says much of every unknown, as it would not of raters and groups.
    fn can_be_sampled(&self) -> bool {
        self.layout.raters() == 0 && self.groups.is_none() && self.random.is_empty()
    }

    /// The parameters and the dense weights with which a fit begins.
    pub(in crate::solve) fn initial_point(&self) -> Vec<f64> {
        let parameters = self.layout.initial(self.evidence);
        [parameters, vec![0.0; self.free_terms().len()], vec![1.0; self.offsets]].concat()
    }
}

/// With the number of steps that it took.
pub(super) fn starting_point(problem: &Problem) -> Result<Result<(Vec<f64>, usize), Obstacle>> {
    if let Some(point) = from_sample(problem)? {
        return Ok(Ok((point, 0)));
    }
    if problem.is_simple() {
        return Ok(Ok((problem.initial_point(), 0)));
    }
    let simple = problem.simplified();
    let sampled = if problem.can_be_sampled() { None } else { from_sample(&simple)? };
    let mut point = sampled.unwrap_or_else(|| simple.initial_point());
    let (outcome, steps) = roughly(&simple, &mut point)?;
    if let Err(obstacle) = outcome {
        return Ok(Err(obstacle));
    }
    let (layout, unit) = (&problem.layout, problem.layout.grading.unit_of_start());
    let (initial, found) = (layout.voting.initial, simple.layout.votes(&point));
    let sharpness = initial.sharpness / layout.grading.link.unit();
    let votes = VoteModel { lapse: initial.lapse, sharpness, ..found };
    let mut weights = point.split_off(simple.layout.size());
    weights[problem.free_terms()].iter_mut().for_each(|weight| *weight *= unit);
    let mut start = [layout.pack(&point[..layout.grading.cuts()], votes), weights].concat();
    problem.start_spreads(&mut start);
    Ok(Ok((start, steps)))
}

/// Moves near to the mode of a problem under its initial priors, and says if it got there.
fn roughly(problem: &Problem, point: &mut Vec<f64>) -> Result<(Result<bool, Obstacle>, usize)> {
    let mut solver = Direct::new(problem, problem.directions())?;
    solver.checks_rank = problem.is_simple() && !problem.is_penalised();
    let prior = Hyperparameters::new(problem, solver.unknowns(), solver.blocks()).prior;
    let descent = solver.minimise(point, &prior, Stop::ROUGH)?;
    let outcome =
        solver.obstacle(&descent.outcome).map_or(Ok(descent.outcome == Outcome::Converged), Err);
    Ok((outcome, descent.steps))
}

/// For much evidence, the fit to a sample of it, which saves most of the passes over the whole.
fn from_sample(problem: &Problem) -> Result<Option<Vec<f64>>> {
    let drawn = match problem.source {
        _ if !problem.can_be_sampled() => None,
        Source::Local(features) => sample(problem.evidence, problem.terms.terms.len())
            .map(|(items, evidence)| (features.take(&items), evidence)),
        // A fitted penalty depends a little on where its rounds begin, and is to be the local fit's.
        Source::Cluster(remote) => remote.sample().filter(|_| problem.penalty != Penalty::Auto),
    };
    let Some((features, evidence)) = drawn else { return Ok(None) };
    let (source, progress) = (Source::Local(&features), &problem.progress.nested());
    let sample = Problem { source, evidence: &evidence, progress, ..problem.clone() };
    // A fit that separates the sample would be a bad start for the rest.
    let Ok((mut point, _)) = starting_point(&sample)? else { return Ok(None) };
    Ok(matches!(roughly(&sample, &mut point)?.0, Ok(true)).then_some(point))
}

/// Some items and evidence about them, if a small part of the whole is enough for so many terms.
fn sample(evidence: &Evidence, terms: usize) -> Option<(Vec<u32>, Evidence)> {
    const PARTS: usize = 12;

    let (least, pairs) = ((100 * terms).max(4096), evidence.pairs());
    if evidence.has_votes() {
        let is_drawn = |left: usize, right: usize| {
            scrambled(left as u32, scrambled(right as u32, 1)) < u32::MAX / PARTS as u32
        };
        let drawn = (pairs.voted().len() > 8 * least && pairs.ranked() == 0.0)
            .then(|| evidence.filter(|_| true, is_drawn))
            .filter(|drawn| (least / 2..pairs.len() / 2).contains(&drawn.pairs().len()))?;
        let items = drawn.known_items();
        let taken = drawn.take(&items);
        return Some((items, taken));
    }
    // Beyond some hundreds of grades a term, a larger sample would save no further pass.
    let observed = evidence.observed();
    let size = (observed.len() / PARTS).min(400 * terms).max(least);
    (observed.len() > 8 * size).then(|| {
        let mut items =
            Vec::from_iter(spread_evenly(size, observed.len()).map(|at| observed[at].item));
        items.sort_unstable();
        items.dedup();
        let taken = evidence.take(&items);
        (items, taken)
    })
}
