//! The iterative solver's result: the posterior of the items' scores, and the estimates for new items.

use std::ops::Range;

use super::{Draws, Iterative, JudgeFit, System};
use crate::base::{Notice, Result};
use crate::data::SparseRows;
use crate::evidence::{Cumulative, Layout, VoteModel};
use crate::num::newton::{Outcome, Stop};
use crate::num::{Direction, Lanes, Symmetric, add_scaled, along, attenuation};
use crate::solve::fit::{GroupEstimates, Mode, Refit, Solver};
use crate::solve::hyperparameters::Role;
use crate::solve::{Agreement, Fit, Problem, RaterEstimates, Task, Uncertainty};
use crate::solve::{Penalty, Prior, Source, VotedScore};

pub(crate) struct Posterior<'a> {
    /// As it was posed. The solver's has a pair for each outcome of a vote.
    pub(super) problem: &'a Problem<'a>,
    pub(super) solver: Iterative<'a>,
    pub(super) judges: Vec<JudgeFit>,
    mode: Mode<'a>,
}

impl Posterior<'_> {
    /// Gives what `read` makes of the posterior of a task's own items, under fitted priors.
    pub(crate) fn of_items<T>(
        task: &Task,
        read: impl FnOnce(&Posterior) -> Result<T>,
    ) -> Result<T> {
        let terms = task.ridge_terms();
        let source = Source::Local(task.features);
        let mut problem = Problem::new(task, source, &terms, (Penalty::Auto, Default::default()));
        // With nothing else to tell the items apart, their own effects must.
        let is_bare = terms.terms.is_empty()
            && problem.sparse.is_empty()
            && task.evidence.judges().is_empty();
        problem.item_effects |= !task.evidence.has_grades() || is_bare;
        task.progress.begin("Newton steps", None);
        Posterior::with(&problem, read)
    }

    pub(crate) fn with<T>(
        problem: &Problem,
        read: impl FnOnce(&Posterior) -> Result<T>,
    ) -> Result<T> {
        let evidence = problem.has_random_effects().then(|| problem.evidence.by_outcome());
        let evidence = evidence.as_ref().unwrap_or(problem.evidence);
        let split = Problem { evidence, parts: problem.sparse_parts(), ..problem.clone() };
        let judges = JudgeFit::all(&split)?;
        let mut solver = Iterative::new(&split, &judges);
        let start = solver.starting_point();
        let mode = Mode::find(&split, &mut solver, start, Stop::CLOSE)?;
        read(&Posterior { problem, solver, judges, mode })
    }

    pub(in crate::solve) fn scores_from(problem: &Problem, whole: &Fit) -> Result<Refit> {
        let judges = JudgeFit::refit(&whole.judges, problem)?;
        let (mut solver, mut point) = (Iterative::new(problem, &judges), whole.mode.clone());
        solver.minimise(&mut point, &whole.prior, Stop::ROUGH)?;
        let of_block = |block: Range<usize>| {
            let mut alone = solver.for_unjudged(&point);
            for score in 0..solver.unknowns.scores {
                let weights = &mut alone[solver.unknowns.weights(score)];
                weights[..block.start].fill(0.0);
                weights[block.end..].fill(0.0);
            }
            solver.scores_at(&alone, false).swap_remove(0)
        };
        let by_sparse = solver.columns.ranges().skip(1).take(problem.sparse.len()).map(of_block);
        Ok(Refit { scores: solver.scores_at(&point, false), by_sparse: by_sparse.collect() })
    }

    /// All unknowns, with their prior.
    pub(super) fn mode(&self) -> (&[f64], &Prior) {
        (&self.mode.point, &self.mode.hyperparameters.prior)
    }

    pub(crate) fn converged(&self) -> bool {
        self.mode.descent.outcome == Outcome::Converged
    }

    /// Each item's score, and where those are among the nodes.
    pub(crate) fn scores(&self) -> (&[f64], Range<usize>) {
        (&self.solver.scores[0], self.solver.nodes(0))
    }

    /// The same as the votes see them.
    pub(crate) fn voted_scores(&self) -> (&[f64], Range<usize>) {
        let last = self.solver.unknowns.scores - 1;
        (&self.solver.scores[last], self.solver.nodes(last))
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.problem.layout
    }

    /// Those of the likelihood.
    pub(crate) fn parameters(&self) -> &[f64] {
        &self.mode.point[..self.problem.layout.size()]
    }

    pub(crate) fn log_likelihood(&self) -> f64 {
        let scores: Vec<&[f64]> = self.solver.scores.iter().map(Vec::as_slice).collect();
        -self.problem.likelihood().loss(&scores, &self.mode.point)
    }

    /// The prior variance of the items' own effects.
    pub(crate) fn own_variance(&self) -> f64 {
        self.variance(Role::Items)
    }

    pub(crate) fn votes(&self) -> VoteModel {
        self.problem.layout.votes(&self.mode.point)
    }

    /// With the node of the first threshold.
    pub(crate) fn cumulative(&self) -> (Cumulative, usize) {
        (self.problem.layout.cumulative(&self.mode.point), self.problem.layout.raters())
    }

    /// The square root of the evidence's information about the nodes, and its rows that are votes.
    pub(crate) fn jacobian(&self) -> (SparseRows, Range<usize>) {
        let [grades, votes] = self.solver.derivatives.terms.each_ref().map(|terms| terms.len());
        (self.solver.jacobian(), grades..grades + votes)
    }

    /// The posterior that some information would give in place of the evidence's.
    pub(crate) fn system<'s>(&'s self, jacobian: &'s SparseRows) -> System<'s> {
        System::new(&self.solver, jacobian, &self.mode.point, &self.mode.hyperparameters.prior)
    }

    /// With the factor that takes the severities to a score without the items' own effects.
    pub(crate) fn raters(&self) -> (RaterEstimates, f64) {
        (self.bare_fit().raters, attenuation(self.variance(Role::Items)))
    }

    fn bare_fit(&self) -> Fit {
        self.mode.to_fit(self.problem, |rater| {
            self.solver.draws.as_ref().map_or(0.0, |draws| draws.of_node(rater))
        })
    }

    fn variance(&self, role: Role) -> f64 {
        self.mode.hyperparameters.variance(role, &self.mode.point).unwrap_or(0.0)
    }

    /// Over the items, the variances of the parts of the first and the last score that the features
    /// explain, and their covariance: those of the estimates, and of their errors.
    fn explained_moments(&self) -> [[f64; 3]; 2] {
        let (solver, point) = (&self.solver, &self.mode.point);
        let (layout, known) = (solver.unknowns, self.problem.evidence.known_items());
        let of_known =
            |scores: &[f64]| known.iter().map(|&item| scores[item as usize]).collect::<Vec<_>>();
        let (scores, last) = (solver.scores_at(point, false), layout.scores - 1);
        let loading = layout.loading().map_or(0.0, |at| point[at]);
        let mut errors = [0.0; 3];
        let batches = solver.draws.iter().flat_map(|draws| &draws.batches);
        let count = (batches.clone().count() * Draws::LANES) as f64;
        for (batch, lane) in
            batches.flat_map(|batch| (0..Draws::LANES).map(move |lane| (batch, lane)))
        {
            let unknown = |at: usize| f64::from(batch.values.unknowns[at].0[lane]);
            let explained = |score: usize, item: usize| {
                let own = unknown(layout.own(score).start + item);
                let related = layout.loading().filter(|_| score == 0).map_or(0.0, |at| {
                    loading * unknown(layout.own(1).start + item)
                        + unknown(at) * point[layout.own(1).start + item]
                });
                f64::from(batch.values.nodes[solver.nodes(score).start + item].0[lane])
                    - own
                    - related
            };
            let [graded, voted] = [0, last].map(|score| {
                known.iter().map(|&item| explained(score, item as usize)).collect::<Vec<_>>()
            });
            add_scaled(&mut errors, 1.0 / count, &Agreement::moments(&graded, &voted));
        }
        [Agreement::moments(&of_known(&scores[0]), &of_known(&scores[last])), errors]
    }

    /// A warning if the votes' own score runs against the grades.
    pub(crate) fn reversal(&self) -> Option<Notice> {
        let evidence = self.problem.evidence;
        // Reversed raters have been found out, and their votes count the other way.
        let is_plain = evidence.has_two_sources() && self.problem.layout.voting.raters == 0;
        is_plain.then(|| evidence.reversal(self.voted_scores().0))?
    }

    pub(crate) fn agreement(&self) -> Option<Agreement> {
        let [estimates, errors] = self.problem.related.then(|| self.explained_moments())?;
        let agreement = Agreement::of_moments(estimates, errors)
            .filter(|_| self.solver.columns.width() > self.solver.columns.judged.len())?;
        Some(Agreement {
            departure: agreement.departure / self.problem.layout.grading.link.unit(),
            ..agreement
        })
    }

    /// One of the weights of the grades' score for a new item, and its first-order dependence on the
    /// unknowns.
    fn weight(&self, at: usize) -> (f64, Direction) {
        let (mut value, mut rates) = self.column_weight(at);
        for (column, explaining) in &self.solver.columns.judged {
            let Some(&factor) = explaining.get(at) else { continue };
            let (passed, more) = self.column_weight(*column);
            value += factor * passed;
            rates.extend(more.into_iter().map(|(at, rate)| (at, factor * rate)));
        }
        (value, rates)
    }

    fn column_weight(&self, at: usize) -> (f64, Direction) {
        let (layout, point) = (self.solver.unknowns, &self.mode.point);
        let own = layout.weights(0).start + at;
        let Some(loading) = layout.loading() else { return (point[own], vec![(own, 1.0)]) };
        let related = layout.weights(1).start + at;
        let value = point[own] + point[loading] * point[related];
        (value, vec![(own, 1.0), (related, point[loading]), (loading, point[related])])
    }

    pub(in crate::solve) fn fit(&self) -> Result<Fit> {
        /// A covariance takes a solve for every eight estimates.
        const MOST_COVARIANCES: usize = 512;
        let (problem, solver, mut fit) = (self.problem, &self.solver, self.bare_fit());
        let layout = &problem.layout;
        let weights: Vec<f64> = (0..solver.columns.width()).map(|at| self.weight(at).0).collect();
        let dense = 0..problem.terms.terms.len();
        let mut contrasts: Vec<Direction> =
            (layout.raters()..layout.size()).map(|at| vec![(at, 1.0)]).collect();
        fit.point[contrasts.len()..].copy_from_slice(&weights[dense.clone()]);
        // The columns leave the indicators uncentred, which the thresholds have taken up.
        let shift = &solver.columns.shift;
        let has_covariance = !problem.only_predicts
            && fit.point.len() <= MOST_COVARIANCES
            && problem.sparse.is_empty();
        for at in (0..layout.grading.cuts()).map(|cut| layout.grading.threshold(cut)) {
            fit.point[at] -= along(shift, &weights);
            for &(term, centre) in shift.iter().filter(|_| has_covariance) {
                contrasts[at]
                    .extend(self.weight(term).1.into_iter().map(|(at, rate)| (at, -centre * rate)));
            }
        }
        if has_covariance {
            contrasts.extend(dense.map(|at| self.weight(at).1));
            fit.uncertainty = Uncertainty::Covariance(self.covariance(&contrasts)?);
        }
        (fit.reversal, fit.raters, fit.judges) =
            (self.reversal(), self.rater_effects()?, self.judges.clone());
        (fit.log_likelihood, fit.parts) = (self.log_likelihood(), solver.problem.parts.clone());
        (fit.sparse, fit.groups, fit.agreement) =
            (solver.columns.sparse_weights(&weights), self.groups(), self.agreement());
        if problem.penalty == Penalty::Auto || problem.item_effects || !self.judges.is_empty() {
            let [graded_by_judges, voted_by_judges] = self.judged_variances();
            let [[graded, voted, both], errors] = self.explained_moments();
            let factor =
                self.mode.out_of_sample(solver.unknowns, problem.evidence.known_items().len());
            fit.new_item_variance =
                self.variance(Role::Items) + graded_by_judges + factor * errors[0];
            let own = self.mode.hyperparameters.voted_variance(Role::Items) + voted_by_judges;
            let explained = solver.scores_at(&self.mode.point, false);
            // A new pair's votes follow a score less sharply for all that it leaves out.
            let following = |score: usize, slope: f64, left: f64| {
                let variance =
                    2.0 * fit.votes.sharpness.powi(2) * (left + own + factor * errors[1]);
                let sharpness = fit.votes.sharpness * slope * attenuation(variance);
                VoteModel { sharpness, ..fit.votes }
                    .keeping_tie_rate(problem.evidence.pairs(), &explained[score])
            };
            let slope = if problem.related { both / graded.max(f64::MIN_POSITIVE) } else { 1.0 };
            let voted_score = problem.related.then(|| self.voted_score(following(1, 1.0, 0.0)));
            (fit.votes, fit.voted) =
                (following(0, slope, (voted - slope * both).max(0.0)), voted_score);
        }
        Ok(fit)
    }

    fn voted_score(&self, votes: VoteModel) -> VotedScore {
        let (solver, point) = (&self.solver, self.solver.for_unjudged(&self.mode.point));
        let weights = &point[solver.unknowns.weights(1)];
        let narrowed = |all: Vec<f64>| all.into_iter().map(|weight| weight as f32).collect();
        let sparse = solver.columns.sparse_weights(weights).into_iter().map(narrowed).collect();
        VotedScore { dense: weights[..self.problem.terms.terms.len()].to_vec(), sparse, votes }
    }

    /// The variance of what the judges know of each item beside its features, in the first score and the last.
    fn judged_variances(&self) -> [f64; 2] {
        let (solver, point) = (&self.solver, &self.mode.point);
        let unjudged = solver.scores_at(&solver.for_unjudged(point), true);
        [0, unjudged.len() - 1].map(|score| {
            let mut own = solver.scores[score].clone();
            add_scaled(&mut own, -1.0, &unjudged[score]);
            Agreement::moments(&own, &own)[0]
        })
    }

    pub(super) fn covariance(&self, contrasts: &[Direction]) -> Result<Symmetric> {
        let root = self.solver.root();
        let (system, mut covariance) = (self.system(root), Symmetric::default());
        for some in contrasts.chunks(Draws::LANES) {
            let mut right = system.zeros::<{ Draws::LANES }>();
            for (lane, contrast) in some.iter().enumerate() {
                contrast
                    .iter()
                    .for_each(|&(at, factor)| right.unknowns[at].0[lane] += factor as f32);
            }
            let solved = system.solve(right, 1e-3)?.unknowns;
            for lane in 0..some.len() {
                let entry = |other: &Direction| {
                    other.iter().map(|&(at, factor)| factor * f64::from(solved[at].0[lane])).sum()
                };
                covariance.push_row(contrasts[..=covariance.size()].iter().map(entry));
            }
        }
        Ok(covariance)
    }

    fn groups(&self) -> Option<GroupEstimates> {
        let (draws, variance) = (self.solver.draws.as_ref()?, self.variance(Role::Groups));
        let effect = |at: usize| {
            let (value, contrast) = self.weight(at);
            let drawn = |batch: &super::draws::Batch| {
                let terms =
                    contrast.iter().map(|&(at, factor)| batch.values.unknowns[at] * factor as f32);
                terms.fold(Lanes::ZERO, |sum, term| sum + term).mean_square()
            };
            [value, draws.mean(drawn).sqrt()]
        };
        let effects: Vec<_> =
            self.solver.columns.group_places()?.map(|at| at.map(effect)).collect();
        // The information about a variance is half the sum of the squared degrees of freedom.
        let freedom = effects
            .iter()
            .flatten()
            .map(|[_, error]| (1.0 - error * error / variance).max(0.0).powi(2));
        let of_spread = variance / (2.0 * freedom.sum::<f64>()).max(1.0);
        Some(GroupEstimates { spread: variance.sqrt(), variance: Some(of_spread), effects })
    }
}
