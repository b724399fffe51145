//! The likelihood's exact first and second derivatives, in the one form that learners read.
//!
//! The Hessian has three parts: by two parameters (small), by a score and a parameter (a few
//! entries an item), and by two scores (a diagonal, and an entry for each pair of linked items).

use std::ops::Range;

use super::grade_terms::{self, GradeTerm};
use super::vote_terms::{self, VoteTerm};
use super::{Likelihood, Observed};
use crate::num::newton::Curve;

impl Likelihood<'_> {
    /// The loss and its derivatives by the parameters. Those that involve scores go to `grades` and
    /// `votes`, unless these are empty.
    pub(super) fn evaluate(
        &self,
        scores: &[f64],
        packed: &[f64],
        grades: &mut [GradeTerm],
        votes: &mut [VoteTerm],
    ) -> (f64, Curve) {
        let parameters = self.unpack(packed);
        if !parameters.thresholds.is_sorted_by(|a, b| a < b) {
            return (f64::INFINITY, Curve::default());
        }
        let (grade_loss, mut curve) =
            grade_terms::evaluate(&self.observed, scores, &parameters.thresholds, grades);
        let votes = vote_terms::evaluate(self.pairs, scores, parameters.votes, votes);
        for (position, &index) in self.layout.free.iter().enumerate() {
            let row = curve.gradient.len();
            curve.gradient.push(votes.gradient[index]);
            curve.hessian.push_row(
                self.layout.free[..=position].iter().map(|&column| votes.hessian[index][column]),
            );
            if let Some((mean, spread)) = self.prior(index) {
                curve.gradient[row] += (packed[row] - mean) / spread.powi(2);
                *curve.hessian.at(row, row) += 1.0 / spread.powi(2);
            }
        }
        let loss = grade_loss + votes.loss + self.prior_loss(packed);
        // The vector logarithm does not pass on a NaN, but the derivatives do.
        let defined = loss.is_finite() && curve.hessian.is_finite();
        (if defined { loss } else { f64::INFINITY }, curve)
    }
}

/// The derivatives at the last point given to [`update`](Self::update), which reuses their memory.
pub(crate) struct Derivatives<'a> {
    likelihood: &'a Likelihood<'a>,
    /// By the packed parameters alone.
    pub(crate) by_parameters: Curve,
    grades: Vec<GradeTerm>,
    votes: Vec<VoteTerm>,
}

impl<'a> Derivatives<'a> {
    pub(crate) fn new(likelihood: &'a Likelihood<'a>) -> Self {
        Self {
            likelihood,
            by_parameters: Curve::default(),
            grades: vec![GradeTerm::default(); likelihood.observed.len()],
            votes: vec![VoteTerm::default(); likelihood.pairs.len()],
        }
    }

    /// Moves to new scores and packed parameters, and returns the loss there: infinite if the
    /// thresholds do not rise.
    pub(crate) fn update(&mut self, scores: &[f64], packed: &[f64]) -> f64 {
        let (loss, curve) =
            self.likelihood.evaluate(scores, packed, &mut self.grades, &mut self.votes);
        self.by_parameters = curve;
        loss
    }

    /// The whole curvature by the scores that the grades give, and that the votes give.
    pub(crate) fn curvatures(&self) -> [f64; 2] {
        [
            self.grades.iter().map(|term| -term.cross[0] - term.cross[1]).sum(),
            self.votes.iter().map(|term| 2.0 * term.curvature).sum(),
        ]
    }

    /// Writes the first and second derivative by each of these items' own score.
    #[inline(always)]
    pub(crate) fn by_own_score(&self, items: Range<usize>, derivatives: &mut [[f64; 2]]) {
        for (item, own) in items.clone().zip(derivatives.iter_mut()) {
            *own = self.votes_of(item).fold([0.0; 2], |[slope, curvature], (sign, term)| {
                [slope + sign * term.slope, curvature + term.curvature]
            });
        }
        for (one, term) in self.grades_of(&items) {
            let [slope, curvature] = &mut derivatives[one.item as usize - items.start];
            *slope += term.slope;
            *curvature -= term.cross[0] + term.cross[1];
        }
    }

    /// Calls `visit(item, parameter, value)` for the second derivatives by a score and a parameter.
    /// An entry may come in several parts.
    #[inline(always)]
    pub(crate) fn by_score_and_parameter(
        &self,
        items: Range<usize>,
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        let thresholds = self.likelihood.threshold_count();
        for (one, term) in self.grades_of(&items).filter(|_| thresholds > 0) {
            // An infinite threshold's entry is zero, so it can go to its neighbour without a branch.
            visit(one.item as usize, usize::from(one.span.low).saturating_sub(1), term.cross[0]);
            visit(one.item as usize, usize::from(one.span.high).min(thresholds - 1), term.cross[1]);
        }
        for (position, &index) in self.likelihood.layout.free.iter().enumerate() {
            for item in items.clone() {
                let value = self.votes_of(item).map(|(sign, term)| sign * term.cross[index]).sum();
                visit(item, thresholds + position, value);
            }
        }
    }

    /// The other items whose scores are linked to this one's, with the second derivative by both.
    #[inline(always)]
    pub(crate) fn by_two_scores(&self, item: usize) -> impl Iterator<Item = (u32, f64)> + '_ {
        let edges = self.likelihood.pairs.incidence.of(item).iter();
        edges.map(|edge| (edge.other, -self.votes[edge.pair()].curvature))
    }

    #[inline(always)]
    fn grades_of(&self, items: &Range<usize>) -> impl Iterator<Item = (&Observed, &GradeTerm)> {
        let observed = &self.likelihood.observed;
        let item_at = |place: usize| observed.get(place).map(|one| one.item as usize);
        let [start, end] = [items.start, items.end].map(|item| {
            // Mostly each item has one grade, which spares a search and its cache misses.
            let is_in_place =
                item_at(item) == Some(item) && item_at(item.wrapping_sub(1)) < Some(item);
            if is_in_place {
                item
            } else {
                observed.partition_point(|one| (one.item as usize) < item)
            }
        });
        observed[start..end].iter().zip(&self.grades[start..end])
    }

    /// The terms of an item's pairs, each with the sign of the item's score in the gap.
    #[inline(always)]
    fn votes_of(&self, item: usize) -> impl Iterator<Item = (f64, &VoteTerm)> {
        let edges = self.likelihood.pairs.incidence.of(item).iter();
        edges.map(|edge| (if edge.is_from_left() { 1.0 } else { -1.0 }, &self.votes[edge.pair()]))
    }
}
