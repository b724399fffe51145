//! The iterative solver: Gauss-Newton steps and posterior draws by conjugate gradients. It forms no
//! matrix of items by items or of columns by columns, so it takes text and items' own effects.

mod axes;
mod block_matrix;
mod columns;
mod draws;
mod effects;
mod errors;
mod judges;

mod posterior;
mod relaxation;
mod root;
mod stored;
mod system;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use block_matrix::BlockMatrix;
pub(crate) use draws::Draws;
pub(crate) use errors::Errors;
pub(crate) use judges::JudgeFit;
pub(crate) use posterior::Posterior;
pub(crate) use system::{System, Vectors};

use super::fit::{Descent, Solver};
use super::hyperparameters::{Block, Moments, Role};
use super::problem::Unknowns;
use super::{Prior, Problem};
use crate::base::Result;
use crate::data::SparseRows;
use crate::evidence::{Derivatives, Order};
use crate::num::newton::{Outcome, Stop};
use crate::num::{Direction, Lanes, add_scaled, add_to};
use columns::Columns;
use relaxation::Relaxation;

pub(super) struct Iterative<'a> {
    problem: &'a Problem<'a>,
    columns: Columns,
    unknowns: Unknowns,
    /// The moves that the likelihood's parameters may make, the raters' first.
    directions: Vec<Direction>,
    /// Each score of each item at the last point, and the derivatives there.
    scores: Vec<Vec<f64>>,
    derivatives: Derivatives<'a>,
    /// That point with the likelihood's loss, unless propagation has changed the likelihood since.
    evaluated: Option<(Vec<f64>, f64)>,
    /// The square root of those derivatives' information, once it has been asked for.
    root: OnceLock<SparseRows>,
    has_sites: bool,
    relaxation: Relaxation,
    /// Those of the last round.
    draws: Option<Draws>,
}

impl<'a> Iterative<'a> {
    fn new(problem: &'a Problem<'a>, judges: &[JudgeFit]) -> Self {
        let (layout, columns) =
            (&problem.layout, Columns::new(problem, JudgeFit::covariates(judges)));
        let (raters, parameters) = (layout.raters(), layout.size());
        let free = |places: Range<usize>| places.map(|at| vec![(at, 1.0)]);
        let shifted =
            |one: Direction| one.into_iter().map(|(at, factor)| (raters + at, factor)).collect();
        let of_grading = layout.grading.directions().into_iter().map(shifted);
        let directions = free(0..raters)
            .chain(of_grading)
            .chain(free(raters + layout.grading.size()..parameters));
        let (items, scores) = (problem.evidence.items(), 1 + usize::from(problem.related));
        Self {
            unknowns: Unknowns { parameters, weights: columns.width(), items, scores },
            directions: directions.collect(),
            scores: Vec::new(),
            derivatives: Derivatives::new(problem.likelihood()),
            evaluated: None,
            root: OnceLock::new(),
            has_sites: false,
            relaxation: Relaxation::default(),
            draws: None,
            problem,
            columns,
        }
    }

    fn starting_point(&self) -> Vec<f64> {
        let (layout, mut point) = (&self.problem.layout, self.problem.initial_point());
        point.resize(self.unknowns.size(), 0.0);
        self.unknowns
            .loading()
            .into_iter()
            .for_each(|at| point[at] = 0.5 * layout.grading.link.unit());
        point
    }

    /// The nodes of one score.
    fn nodes(&self, score: usize) -> Range<usize> {
        let start = self.unknowns.parameters + score * self.unknowns.items;
        start..start + self.unknowns.items
    }

    /// The places of the offsets among a score's weights.
    fn offsets(&self) -> Range<usize> {
        self.problem.free_terms().end..self.problem.terms.terms.len()
    }

    /// Each score of each item, or only the part of it that the features and groups explain.
    fn scores_at(&self, point: &[f64], with_own: bool) -> Vec<Vec<f64>> {
        let unjudged = (!with_own).then(|| self.for_unjudged(point));
        let point = unjudged.as_deref().unwrap_or(point);
        let own_score = |score| {
            let mut scores = self.columns.scores(&point[self.unknowns.weights(score)]);
            add_to(&mut scores, if with_own { &point[self.unknowns.own(score)] } else { &[] });
            scores
        };
        let mut scores: Vec<Vec<f64>> = (0..self.unknowns.scores).map(own_score).collect();
        if let (Some(at), [graded, related]) = (self.unknowns.loading(), &mut scores[..]) {
            add_scaled(graded, point[at], related);
        }
        scores
    }

    /// Moves to a point, and gives the loss with the prior's.
    fn evaluate(&mut self, point: &[f64], prior: &Prior) -> f64 {
        if let Some((_, loss)) = self.evaluated.as_ref().filter(|(last, _)| last == point) {
            return loss + prior.loss(point);
        }
        (self.scores, self.root) = (self.scores_at(point, true), OnceLock::new());
        let scores: Vec<&[f64]> = self.scores.iter().map(Vec::as_slice).collect();
        let of_evidence = self.derivatives.update(&scores, point, Order::GaussNewton);
        let loss = of_evidence + prior.loss(point);
        self.evaluated = loss.is_finite().then(|| (point.to_vec(), of_evidence));
        if !loss.is_finite() {
            return f64::INFINITY;
        }
        prior.add_evenness(point, &mut self.derivatives.by_parameters);
        loss
    }

    /// The square root `J` of the information about the nodes: a row for each term of each kind, and
    /// then a Cholesky factor of what those leave of the parameters' own block.
    fn jacobian(&self) -> SparseRows {
        let (hessian, width) =
            (&self.derivatives.by_parameters.hessian, self.nodes(self.unknowns.scores).start);
        let (mut rows, mut rest, mut entries) =
            (SparseRows::new(width), hessian.clone(), Vec::new());
        for (kind, terms) in self.derivatives.terms.iter().enumerate() {
            let first = self.nodes(kind.min(self.unknowns.scores - 1)).start;
            for term in 0..terms.len() {
                let (root, (left, right)) =
                    (terms.slopes(term)[1].max(1e-30).sqrt(), terms.items(term));
                entries.clear();
                let crossed =
                    terms.by_parameter(term).filter(|&(_, cross)| cross != 0.0 && root > 1e-12);
                entries.extend(crossed.map(|(at, cross)| (at, cross / root)));
                for (index, &(at, value)) in entries.iter().enumerate() {
                    for &(other, factor) in &entries[..=index] {
                        *rest.at(at.max(other), at.min(other)) -= value * factor;
                    }
                }
                entries.push((first + left, root));
                entries.extend(right.map(|right| (first + right, -root)));
                rows.push_row(entries.iter().map(|&(at, value)| (at as u32, value as f32)));
            }
        }
        root::push_factor(&rest, hessian, &mut rows);
        rows
    }

    /// The Gauss-Newton step from the last point, and the fall in the loss that it promises.
    fn step(&self, point: &[f64], prior: &Prior) -> Result<(Vec<f64>, f64)> {
        let mut by_node = self.derivatives.by_parameters.gradient.clone();
        by_node.resize(self.nodes(self.unknowns.scores).start, 0.0);
        for (kind, terms) in self.derivatives.terms.iter().enumerate() {
            let by_score = &mut by_node[self.nodes(kind.min(self.unknowns.scores - 1))];
            for term in 0..terms.len() {
                let ([slope, _], (left, right)) = (terms.slopes(term), terms.items(term));
                by_score[left] += slope;
                right.into_iter().for_each(|right| by_score[right] -= slope);
            }
        }
        let descent =
            |slopes: Vec<f64>| slopes.into_iter().map(|slope| Lanes([-slope as f32])).collect();
        let system = System::new(self, self.root(), point, prior);
        let right = system.contract(
            Vectors { unknowns: descent(prior.slopes(point)), nodes: descent(by_node) },
            true,
        );
        let centred = system.solve_centred(right.clone(), 0.03)?;
        let [gain] = Lanes::total(right.len(), |at| right[at] * centred[at]);
        Ok((
            system.expand(&centred).unknowns.iter().map(|one| f64::from(one.0[0])).collect(),
            gain / 2.0,
        ))
    }
}

impl Solver for Iterative<'_> {
    fn unknowns(&self) -> Unknowns {
        self.unknowns
    }

    fn blocks(&self) -> Vec<Block> {
        let Unknowns { weights, items, .. } = self.unknowns;
        let own = self
            .problem
            .item_effects
            .then(|| Block::of(Role::Items, weights..weights + items, 1.0));
        Block::of_terms(self.problem)
            .into_iter()
            .chain(self.columns.blocks.iter().cloned())
            .chain(own)
            .collect()
    }

    fn minimise(&mut self, point: &mut Vec<f64>, prior: &Prior, stop: Stop) -> Result<Descent> {
        /// A step that gains less for each item moves none by a thousandth of its standard error.
        const NEGLIGIBLE: f64 = 1e-7;
        let has_new_sites = self.has_sites && self.evaluated.is_none();
        let first = self.evaluate(point, prior);
        let (mut loss, mut steps, mut outcome) = (first, 0, Outcome::Stalled);
        while steps < stop.steps && loss.is_finite() && outcome == Outcome::Stalled {
            let (mut step, promised) = self.step(point, prior)?;
            let of_raters = &mut step[..self.problem.layout.raters()];
            if has_new_sites && steps == 0 {
                self.relaxation.apply(of_raters);
            }
            // One rater's overshoot would hide behind the others' gains in the line search.
            of_raters.iter_mut().for_each(|change| *change = change.clamp(-0.5, 0.5));
            if promised <= stop.gain * loss.abs() + NEGLIGIBLE * self.unknowns.items as f64 {
                outcome = Outcome::Converged;
            }
            let lower = (0..40).find_map(|halvings| {
                let mut moved = point.clone();
                add_scaled(&mut moved, 0.5f64.powi(halvings), &step);
                // Without this allowance, a step at the minimum would fail on the sums' rounding.
                let value = self.evaluate(&moved, prior);
                (value <= loss + 1e-12 * loss.abs()).then_some((moved, value))
            });
            let Some(lower) = lower else {
                self.evaluate(point, prior);
                break;
            };
            ((*point, loss), steps) = (lower, steps + 1);
            self.problem.progress.advance(1)?;
        }
        Ok(Descent { loss, gain: first - loss, steps, outcome })
    }

    fn moments(&mut self, point: &[f64], prior: &Prior) -> Result<Moments> {
        let system = System::new(self, self.root(), point, prior);
        let mut draws = Draws::rough(&system, self.problem.seed)?;
        let hessian = &self.derivatives.by_parameters.hessian;
        let mut moments = Moments {
            determined: std::mem::take(&mut draws.determined),
            rater_curvature: (0..self.problem.layout.raters())
                .map(|at| hessian.diagonal(at))
                .collect(),
            ..Moments::default()
        };
        if let Some(at) = self.unknowns.loading() {
            let (variances, related) = (&draws.about_mean()[self.nodes(1)], &self.scores[1]);
            let count = related.len() as f64;
            let [_, spread, _] = super::Agreement::moments(related, related);
            moments.related_spread = (spread + variances.iter().sum::<f64>() / count).sqrt();
            let most = system.curvature[0]
                .iter()
                .zip(variances)
                .map(|(&h, variance)| f64::from(h) * variance)
                .sum();
            moments.loading_precision =
                (draws.mean(|batch| batch.loading_slope) / point[at]).min(most).max(0.0);
        }
        if self.propagates() {
            (self.evaluated, self.has_sites) = (None, true);
            let first = [0, self.unknowns.scores - 1].map(|score| self.nodes(score).start);
            let scores: Vec<&[f64]> = self.scores.iter().map(Vec::as_slice).collect();
            self.derivatives.propagate(&scores, point, |kind, terms, term, removed| {
                let (first, (left, right)) = (first[kind.min(1)], terms.items(term));
                right.map_or_else(
                    || draws.of_node(first + left),
                    |right| draws.of_cavity(first + left, first + right, removed),
                )
            });
        }
        self.draws = Some(draws);
        Ok(moments)
    }

    /// The mode is a poor summary where each of many effects has few votes. Where every score is
    /// all but known, propagation would change nothing.
    fn propagates(&self) -> bool {
        let is_needed = || {
            let information = &self.root().column_squares()[self.nodes(self.unknowns.scores - 1)];
            information
                .iter()
                .any(|&one| one > 0.0 && 2.0 / f64::from(one) > Draws::NEGLIGIBLE_VARIANCE)
        };
        self.problem.has_random_effects()
            && self.problem.evidence.has_votes()
            && (self.has_sites || is_needed())
    }

    fn forget_sites(&mut self) {
        self.derivatives = Derivatives::new(self.problem.likelihood());
        (self.evaluated, self.has_sites) = (None, false);
    }

    fn voted_scores(&self, point: &[f64]) -> Vec<f64> {
        self.scores_at(point, true).pop().expect("there is a score")
    }
}
