//! The loss of a model of any shape on some data, and its minimum.

use std::ops::Range;

use rayon::prelude::*;

use super::groups::{Groups, Mode};
use super::subspace::Restricted;
use super::sums::Sums;
use super::{Direction, Rows, Shape};
use crate::base::{Progress, Result};
use crate::evidence::{Evidence, Likelihood, VoteModel};
use crate::features::Features;
use crate::learn::linear::objective::RowLoss;
use crate::learn::linear::remote::{Form, RemoteLoss};
use crate::num::newton::{Curve, Objective, Outcome, Search, Stop};
use crate::num::{Symmetric, dot, reduce_chunks, vectorized};
use crate::remote::Remote;

/// A shape with its data.
pub(crate) struct Problem<'a> {
    pub(crate) rows: Rows<'a>,
    pub(crate) evidence: &'a Evidence,
    pub(crate) likelihood: Likelihood<'a>,
    pub(crate) groups: Option<Groups>,
    /// The likelihood that is left to the tuned kernels when they cannot take the grades.
    votes_only: Likelihood<'a>,
    /// Each parameter adds `ridge * value^2 / 2 + tilt * value` to the loss.
    pub(crate) ridge: Vec<f64>,
    pub(crate) tilt: Vec<f64>,
    /// Where the rows are, if those here are only their aggregate.
    pub(crate) remote: Option<&'a Remote<'a>>,
    pub(crate) progress: &'a Progress,
}

/// Where a search ended.
pub(crate) struct Optimum {
    pub(crate) point: Vec<f64>,
    /// With the penalty and the votes' priors.
    pub(crate) loss: f64,
    pub(crate) log_likelihood: f64,
    /// The Hessian by the distances along the directions.
    pub(crate) information: Symmetric,
    pub(crate) steps: usize,
    pub(crate) outcome: Outcome,
}

impl<'a> Problem<'a> {
    /// `groups` has each item's group and their number, if the shape has a random intercept.
    pub(crate) fn new(
        shape: &'a Shape,
        (features, evidence): (&'a Features<'a>, &'a Evidence),
        groups: Option<(&[u32], usize)>,
        likelihood: Likelihood<'a>,
        progress: &'a Progress,
    ) -> Self {
        let groups = groups.zip(shape.quadrature.zip(shape.group_spread()));
        Self {
            rows: Rows::new(shape, features),
            evidence,
            groups: groups.map(|(codes, (points, spread))| {
                Groups::new(likelihood.observed(), codes, points, spread)
            }),
            votes_only: likelihood.votes_only(),
            likelihood,
            ridge: vec![0.0; shape.size()],
            tilt: vec![0.0; shape.size()],
            remote: None,
            progress,
        }
    }

    /// The least loss among the points that these directions reach from `start`.
    pub(crate) fn minimise(&self, start: &[f64], directions: &[Direction]) -> Result<Optimum> {
        let mut restricted = Restricted { objective: self.objective(), origin: start, directions };
        let mut search = Search::start(&mut restricted, vec![0.0; directions.len()])?;
        let outcome = match search.value.is_finite() {
            true => search.run(&mut restricted, Stop::EXACT, self.progress)?,
            false => Outcome::Stalled,
        };
        let point = restricted.point(&search.point);
        Ok(Optimum {
            loss: search.value,
            log_likelihood: self.prior_loss(&point) - search.value,
            point,
            information: search.curve.hessian,
            steps: search.steps,
            outcome,
        })
    }

    pub(crate) fn votes_at(&self, point: &[f64]) -> VoteModel {
        self.votes_only.unpack(&point[self.rows.shape.votes()]).votes
    }

    /// Each group's mode at a point.
    pub(crate) fn modes(&self, point: &[f64]) -> Result<Vec<Mode>> {
        let mut objective = self.objective();
        objective.value(point)?;
        Ok(objective.modes)
    }

    /// The derivatives of the loss of some groups, given every group's mode.
    pub(crate) fn sum_groups(
        &self,
        chosen: impl Iterator<Item = usize>,
        point: &[f64],
        modes: &[Mode],
    ) -> Sums {
        let mut sums = Sums::zeros(point.len() + 1);
        if let (Some(groups), Some(spread)) = (&self.groups, self.rows.shape.group_spread()) {
            let (mut row, mut room) = (self.rows.cursor(point), groups.workspace(point.len()));
            vectorized(
                #[inline(always)]
                || {
                    for group in chosen.take_while(|_| self.progress.check().is_ok()) {
                        groups.add(
                            group,
                            &mut row,
                            (point[spread], modes[group]),
                            &mut room,
                            &mut sums,
                        );
                    }
                },
            );
        }
        sums
    }

    /// Whether the curves of some graded item cross.
    pub(crate) fn crosses(&self, point: &[f64]) -> bool {
        let (mut row, mut room) = (self.rows.cursor(point), vec![0.0; self.rows.shape.cuts + 1]);
        self.evidence.observed.iter().any(|one| {
            row.load(one.item as usize);
            row.probabilities(0.0, &mut room)
        })
    }

    pub(crate) fn objective(&self) -> Loss<'_> {
        let shape = self.rows.shape;
        let here = |part| RowLoss::new(self.rows.score.clone(), part, self.progress);
        let delegate: Option<(usize, Box<dyn Objective>)> = match self.remote {
            Some(remote) => Some((
                0,
                Box::new(RemoteLoss::new(remote, Form::Shaped(shape.clone()), &self.likelihood)),
            )),
            None if shape.is_tuned() => Some((0, Box::new(here(&self.likelihood)))),
            None if self.evidence.has_votes() => {
                Some((shape.votes().start, Box::new(here(&self.votes_only))))
            }
            None => None,
        };
        Loss {
            problem: self,
            delegate,
            modes: vec![Mode::default(); self.groups.as_ref().map_or(0, Groups::len)],
        }
    }

    /// Whether the grades' loss is left to the tuned kernels or to a cluster.
    fn delegates_grades(&self) -> bool {
        self.rows.shape.is_tuned() || self.remote.is_some()
    }

    fn penalty(&self, point: &[f64]) -> f64 {
        let squares = point.iter().zip(&self.ridge).map(|(value, ridge)| ridge * value * value);
        squares.sum::<f64>() / 2.0 + dot(point, &self.tilt)
    }

    fn prior_loss(&self, point: &[f64]) -> f64 {
        self.penalty(point) + self.votes_only.prior_loss(&point[self.rows.shape.votes()])
    }

    fn value_of_rows(&self, observed: Range<usize>, point: &[f64]) -> f64 {
        let mut row = self.rows.cursor(point);
        self.likelihood.observed()[observed].iter().fold(0.0, |loss, one| {
            row.load(one.item as usize);
            loss + one.weight * row.evaluate(one.span, -f64::from(one.severity))
        })
    }

    fn sum_rows(&self, observed: Range<usize>, point: &[f64]) -> Sums {
        let (mut row, mut sums) = (self.rows.cursor(point), Sums::zeros(point.len() + 1));
        vectorized(
            #[inline(always)]
            || {
                for one in self.likelihood.observed()[observed]
                    .iter()
                    .take_while(|_| self.progress.check().is_ok())
                {
                    row.load(one.item as usize);
                    row.add(one.span, one.weight, -f64::from(one.severity), &mut sums);
                }
            },
        );
        sums
    }
}

/// A problem's loss, with what it keeps between a value and its derivatives.
pub(crate) struct Loss<'a> {
    problem: &'a Problem<'a>,
    /// The part for the tuned kernels or a cluster, and the first parameter that it reads.
    delegate: Option<(usize, Box<dyn Objective + 'a>)>,
    modes: Vec<Mode>,
}

/// Each chunk has sums of its own to clear and merge, so there are at most 32.
fn chunk(count: usize, fewest: usize) -> usize {
    count.div_ceil(32).max(fewest)
}

impl Objective for Loss<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        let (problem, shape) = (self.problem, self.problem.rows.shape);
        problem.progress.check()?;
        let mut value = problem.penalty(point);
        if let Some((first, delegate)) = &mut self.delegate {
            value += delegate.value(&point[*first..])?;
        }
        if let (Some(groups), Some(spread)) = (&problem.groups, shape.group_spread()) {
            let values = self.modes.par_iter_mut().enumerate().map_init(
                || problem.rows.cursor(point),
                |row, (group, mode)| groups.value(group, row, point[spread], mode),
            );
            value += values.collect::<Vec<_>>().iter().sum::<f64>();
        } else if !problem.delegates_grades() {
            let all = 0..problem.likelihood.observed().len();
            value +=
                reduce_chunks(all, 1024, &|part| problem.value_of_rows(part, point), &|a, b| a + b);
        }
        Ok(if value.is_finite() { value } else { f64::INFINITY })
    }

    fn curve(&mut self, point: &[f64]) -> Result<Curve> {
        let (problem, modes) = (self.problem, &self.modes);
        let count = problem.likelihood.observed().len();
        let mut sums = if problem.groups.is_some() {
            let of_groups = |part: Range<usize>| problem.sum_groups(part, point, modes);
            reduce_chunks(0..modes.len(), chunk(modes.len(), 1), &of_groups, &Sums::merge)
        } else if problem.delegates_grades() {
            Sums::zeros(point.len())
        } else {
            reduce_chunks(
                0..count,
                chunk(count, 512),
                &|part| problem.sum_rows(part, point),
                &Sums::merge,
            )
        };
        problem.progress.check()?;
        if let Some((first, delegate)) = &mut self.delegate {
            sums.add_curve(*first, &delegate.curve(&point[*first..])?);
        }
        for (index, value) in point.iter().enumerate() {
            sums.gradient[index] += problem.ridge[index] * value + problem.tilt[index];
            sums.row_mut(index)[index] += problem.ridge[index];
        }
        Ok(sums.into_curve(point.len()))
    }
}
