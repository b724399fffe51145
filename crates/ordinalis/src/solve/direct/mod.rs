//! The direct solver: Newton's method on a Cholesky factor of the whole Hessian.

mod cursor;
mod laplace;
mod levels;
mod marginal;
mod quadrature;
mod remote;
mod rows;
mod separation;
mod start;

pub(crate) use cursor::Cursor;
pub(crate) use marginal::Marginal;
pub(crate) use quadrature::MAX_QUADRATURE;
pub(crate) use remote::LossAt;

use super::fit::{Descent, GroupEstimates, Mode, Solver};
use super::hyperparameters::{Block, Moments};
use super::problem::Unknowns;
use super::{Fit, Obstacle, Penalty, Prior, Problem, RandomEstimates, Source};
use crate::base::Result;
use crate::features::{Design, Term};
use crate::num::newton::{Curve, Objective, Outcome, Search, Stop};
use crate::num::{Direction, Symmetric, along};
use laplace::LaplaceLoss;
use quadrature::GroupLoss;
use remote::RemoteLoss;
use rows::RowLoss;

/// The most parameters of a model whose Hessian is held whole, several times on each thread.
pub(crate) const MAX_PARAMETERS: usize = 2_000;

/// The negative log-likelihood as a function of all unknowns, wherever the rows are.
trait Loss: Objective {
    /// The whole curvature by the scores that the grades give, and that the votes give.
    fn curvatures(&self) -> [f64; 2];

    /// For a loss whose exact Hessian is dear: whether to give that, or a rough one.
    fn make_exact(&mut self, _is_exact: bool) {}

    /// Moves a point from which a search would go badly, and says if it did.
    fn restart(&mut self, _point: &mut [f64]) -> Result<bool> {
        Ok(false)
    }

    /// The problem's random effects at a point.
    fn random_effects(&mut self, _point: &[f64]) -> Result<RandomEstimates> {
        Ok(RandomEstimates::default())
    }
}

/// Where a search ended.
pub(crate) struct Optimum {
    pub(crate) point: Vec<f64>,
    /// With the prior's.
    pub(crate) loss: f64,
    pub(crate) log_likelihood: f64,
    pub(crate) marginal: Marginal,
    pub(crate) outcome: Outcome,
}

struct Direct<'a> {
    problem: &'a Problem<'a>,
    loss: Box<dyn Loss + 'a>,
    /// The moves that the common parameters and the weights may make.
    directions: Vec<Direction>,
    /// By all unknowns and with the prior's, at the point where the last search ended.
    hessian: Symmetric,
    /// Whether that must be exact after a whole search, as standard errors need.
    needs_hessian: bool,
    /// Whether the next search first looks for terms that depend on others, and those that it found.
    checks_rank: bool,
    dependent: Vec<usize>,
}

pub(super) fn fit(problem: &Problem) -> Result<Result<Fit, Obstacle>> {
    /// Beyond so many rows, a further pass costs much and changes nothing that matters.
    const MANY_ROWS: usize = 30_000;
    let extreme = problem.extreme_categories();
    if !extreme.is_empty() {
        return Ok(Err(Obstacle::Separated(extreme)));
    }
    let (point, steps) = match start::starting_point(problem)? {
        Ok(start) => start,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let rows = match problem.source {
        Source::Local(_) => problem.evidence.known_items().len(),
        Source::Cluster(remote) => remote.known,
    };
    let stop = match problem.source {
        Source::Cluster(_) if rows > MANY_ROWS => Stop::NEAR,
        _ if rows > MANY_ROWS || problem.penalty == Penalty::Auto => Stop::CLOSE,
        _ => Stop::EXACT,
    };
    let mut solver = Direct { needs_hessian: true, ..Direct::new(problem, problem.directions())? };
    solver.checks_rank = problem.is_simple() && !problem.is_penalised();
    let mode = Mode::find(problem, &mut solver, point, stop)?;
    if let Some(obstacle) = solver.obstacle(&mode.descent.outcome) {
        return Ok(Err(obstacle));
    }
    let marginal = Marginal::new(
        std::mem::take(&mut solver.hessian),
        problem.layout.raters(),
        &mode.hyperparameters.prior,
    );
    let uncertainty = marginal.uncertainty(&solver.directions);
    let covariance = (problem.layout.raters() > 0).then(|| uncertainty.covariance()).flatten();
    let mut fit = mode.to_fit(problem, |rater| marginal.variance(rater, covariance.as_ref()));
    fit.raters.read_controls(&problem.layout, &fit.point, &uncertainty);
    if problem.penalty == Penalty::Auto && !mode.moments.determined.is_empty() {
        // Weighted by curvature, the scores' mean variance is the weights' degrees of freedom over it.
        let freedom: f64 = mode.moments.determined[solver.unknowns().weights(0)].iter().sum();
        let curvature = solver.loss.curvatures().iter().sum::<f64>().max(freedom / 4.0).max(1e-12);
        fit.new_item_variance = freedom / curvature * mode.out_of_sample(solver.unknowns(), rows);
    }
    if matches!(problem.source, Source::Local(_))
        && problem.evidence.has_two_sources()
        && problem.layout.voting.raters == 0
    {
        fit.reversal = problem.evidence.reversal(&solver.voted_scores(&mode.point));
    }
    if let Some(at) = problem.layout.grading.group_spread() {
        let effects = GroupLoss::new(problem).effects(&mode.point)?;
        fit.groups = Some(GroupEstimates { spread: mode.point[at].abs(), variance: None, effects });
    }
    fit.random = solver.loss.random_effects(&mode.point)?;
    Ok(Ok(Fit { uncertainty, marginal: Some(marginal), steps: steps + fit.steps, ..fit }))
}

pub(super) fn scores_from(problem: &Problem, whole: &Fit) -> Result<Vec<f64>> {
    let (mut solver, mut point) = (Direct::new(problem, problem.directions())?, whole.mode.clone());
    solver.minimise(&mut point, &whole.prior, Stop::ROUGH)?;
    Ok(solver.voted_scores(&point))
}

impl Problem<'_> {
    /// The least loss among the points that the raters and these directions reach from `point`.
    pub(crate) fn minimise(
        &self,
        mut point: Vec<f64>,
        prior: &Prior,
        directions: &[Direction],
        stop: Stop,
    ) -> Result<Optimum> {
        let mut solver = Direct::new(self, directions.to_vec())?;
        let Descent { loss, outcome, .. } = solver.minimise(&mut point, prior, stop)?;
        let marginal = Marginal::new(solver.hessian, self.layout.raters(), prior);
        Ok(Optimum { loss, log_likelihood: prior.loss(&point) - loss, point, marginal, outcome })
    }

    /// The likelihood's gradient and information by the common parameters and the weights, and its
    /// curvature by the scores.
    pub(super) fn derivatives(
        &self,
        point: &[f64],
        prior: &Prior,
    ) -> Result<(Vec<f64>, Symmetric, f64)> {
        let (mut loss, raters) = (Direct::new(self, Vec::new())?.loss, self.layout.raters());
        loss.make_exact(true);
        let Curve { mut gradient, mut hessian } = Search::start(&mut *loss, point.to_vec())?.curve;
        (0..raters).for_each(|at| *hessian.at(at, at) += prior.normals[at].precision);
        let information = Marginal::new(hessian, raters, prior).information;
        Ok((gradient.split_off(raters), information, loss.curvatures().iter().sum()))
    }

    /// With a random intercept by quadrature: each group's items, and the gradient of its loss.
    pub(crate) fn group_gradients(&self, point: &[f64]) -> Result<Vec<(Vec<u32>, Vec<f64>)>> {
        GroupLoss::new(self).gradients(point)
    }
}

impl<'a> Direct<'a> {
    fn new(problem: &'a Problem<'a>, directions: Vec<Direction>) -> Result<Self> {
        let loss: Box<dyn Loss> = match problem.source {
            Source::Cluster(remote) => Box::new(RemoteLoss::new(remote, problem)),
            Source::Local(_) if problem.groups.is_some() => Box::new(GroupLoss::new(problem)),
            Source::Local(_) if !problem.random.is_empty() => Box::new(LaplaceLoss::new(problem)?),
            Source::Local(features) => {
                let design = Design::new(problem.terms, features);
                Box::new(RowLoss::new(design, problem.likelihood(), problem.progress))
            }
        };
        Ok(Self {
            problem,
            loss,
            directions,
            hessian: Symmetric::default(),
            needs_hessian: false,
            checks_rank: false,
            dependent: Vec::new(),
        })
    }

    fn search(&mut self, point: &mut Vec<f64>, prior: &Prior, stop: Stop) -> Result<Descent> {
        let raters = self.problem.layout.raters();
        let shifted =
            |one: &Direction| one.iter().map(|&(at, factor)| (raters + at, factor)).collect();
        let moves = (raters + self.directions.len() < point.len()).then(|| {
            (0..raters)
                .map(|at| vec![(at, 1.0)])
                .chain(self.directions.iter().map(shifted))
                .collect::<Vec<_>>()
        });
        let start = vec![0.0; moves.as_ref().map_or(point.len(), Vec::len)];
        let mut posterior =
            Restricted { loss: &mut *self.loss, prior, origin: point, moves, hessian: None };
        let value = posterior.value(&start)?;
        if value.is_infinite() {
            self.hessian = Symmetric::zeros(0..point.len());
            return Ok(Descent { loss: value, gain: 0.0, steps: 0, outcome: Outcome::Stalled });
        }
        let mut search = Search { curve: posterior.curve(&start)?, point: start, value, steps: 0 };
        if std::mem::take(&mut self.checks_rank) {
            let hessian = &search.curve.hessian;
            self.dependent =
                dependent_terms(hessian, hessian.size() - self.problem.free_terms().len());
        }
        let outcome = match self.dependent.is_empty() {
            true => search.run(&mut posterior, stop, self.problem.progress)?,
            false => Outcome::Stalled,
        };
        self.hessian = posterior.hessian.take().unwrap_or(search.curve.hessian);
        *point = posterior.point(&search.point);
        Ok(Descent { loss: search.value, gain: value - search.value, steps: search.steps, outcome })
    }

    /// What keeps an unpenalised fit from its maximum.
    fn obstacle(&mut self, outcome: &Outcome) -> Option<Obstacle> {
        if !self.dependent.is_empty() {
            return Some(Obstacle::Dependent(std::mem::take(&mut self.dependent)));
        }
        let (Problem { layout, terms, .. }, Outcome::Unbounded(step)) = (self.problem, outcome)
        else {
            return None;
        };
        let term = |at: usize| match (layout.raters() + at).checked_sub(layout.size()) {
            Some(weight) => terms.terms.get(weight),
            None => layout.grading.term_of(at),
        };
        let moves = self.directions.iter().zip(&step[layout.raters()..]);
        let mut moved: Vec<(f64, &Term)> = moves
            .filter_map(|(direction, change)| Some((change.abs(), term(direction[0].0)?)))
            .collect();
        moved.sort_by(|a, b| b.0.total_cmp(&a.0));
        let leading = moved.iter().filter(|(size, _)| *size > 0.1 * moved[0].0);
        (!self.problem.is_penalised())
            .then(|| Obstacle::Separated(leading.map(|&(_, term)| term.clone()).collect()))
    }
}

impl Solver for Direct<'_> {
    fn unknowns(&self) -> Unknowns {
        let Problem { layout, terms, .. } = self.problem;
        Unknowns { parameters: layout.size(), weights: terms.terms.len(), items: 0, scores: 1 }
    }

    fn blocks(&self) -> Vec<Block> {
        Block::of_terms(self.problem)
    }

    fn minimise(&mut self, point: &mut Vec<f64>, prior: &Prior, stop: Stop) -> Result<Descent> {
        match self.problem.random {
            [] => self.search(point, prior, stop),
            _ => self.search_in_stages(point, prior, stop),
        }
    }

    fn moments(&mut self, point: &[f64], prior: &Prior) -> Result<Moments> {
        let (raters, weights) = (self.problem.layout.raters(), self.unknowns().weights(0));
        let marginal = Marginal::new(self.hessian.clone(), raters, prior);
        let uncertainty = marginal.uncertainty(&self.directions);
        let covariance = uncertainty.covariance();
        let variance = |at: usize| match (at.checked_sub(raters), &covariance) {
            (None, _) => marginal.variance(at, covariance.as_ref()),
            (Some(at), Some(covariance)) => covariance.variance(&[(at, 1.0)]),
            (Some(at), None) => 1.0 / marginal.information.diagonal(at),
        };
        let mut determined = vec![0.0; point.len()];
        for at in (0..raters).chain(weights.clone()).filter(|&at| prior.normals[at].precision > 0.0)
        {
            determined[at] = (1.0 - prior.normals[at].precision * variance(at)).clamp(0.0, 1.0);
        }
        // Votes fix only sharpness times weights, so each weight that they determine adds one.
        let [grades, votes] = self.loss.curvatures();
        let by_votes = votes.max(0.0) / (votes + grades).max(f64::MIN_POSITIVE);
        let sharpness_slope = by_votes * determined[weights].iter().sum::<f64>();
        let curvature = |at: usize| self.hessian.diagonal(at) - prior.normals[at].precision;
        let rater_curvature = (0..raters).map(curvature).collect();
        Ok(Moments { determined, rater_curvature, sharpness_slope, ..Moments::default() })
    }

    fn voted_scores(&self, point: &[f64]) -> Vec<f64> {
        Design::new(self.problem.terms, self.problem.features())
            .scores(&point[self.unknowns().weights(0)])
    }
}

/// The loss with its prior, as a function of the distances moved from some origin.
struct Restricted<'a> {
    loss: &'a mut dyn Loss,
    prior: &'a Prior,
    origin: &'a [f64],
    /// `None` if every unknown is free.
    moves: Option<Vec<Direction>>,
    /// The last one by all unknowns, if that is not the one by the distances.
    hessian: Option<Symmetric>,
}

impl Restricted<'_> {
    fn point(&self, distances: &[f64]) -> Vec<f64> {
        let mut point = self.origin.to_vec();
        for (at, distance) in distances.iter().enumerate() {
            match &self.moves {
                Some(moves) => {
                    moves[at].iter().for_each(|&(at, factor)| point[at] += factor * distance)
                }
                None => point[at] += distance,
            }
        }
        point
    }
}

impl Objective for Restricted<'_> {
    fn constraints(&self) -> &[Direction] {
        &self.prior.constraints
    }

    fn value(&mut self, distances: &[f64]) -> Result<f64> {
        let point = self.point(distances);
        let value = self.loss.value(&point)? + self.prior.loss(&point);
        Ok(if value.is_finite() { value } else { f64::INFINITY })
    }

    fn curve(&mut self, distances: &[f64]) -> Result<Curve> {
        let point = self.point(distances);
        let mut whole = self.loss.curve(&point)?;
        self.prior.add_derivatives(&point, &mut whole);
        let Some(moves) = &self.moves else { return Ok(whole) };
        let gradient = moves.iter().map(|direction| along(direction, &whole.gradient)).collect();
        Ok(Curve { gradient, hessian: self.hessian.insert(whole.hessian).along(moves) })
    }
}

fn dependent_terms(hessian: &Symmetric, parameters: usize) -> Vec<usize> {
    // A term that is constant within every pair has a diagonal of mere rounding, so its own is no yardstick.
    let largest = (parameters..hessian.size()).map(|row| hessian.diagonal(row)).fold(0.0, f64::max);
    let floor = |row| match row < parameters {
        true => 0.0,
        false => 1e-10 * hessian.diagonal(row) + 1e-13 * largest.max(1e-3),
    };
    let singular = hessian.cholesky(floor).singular.into_iter();
    singular.filter_map(|row| row.checked_sub(parameters)).collect()
}
