//! Which parameters a model has, and where they are in its one vector.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Direction;
use crate::evidence::{Family, Link};
use crate::features::{Encoding, Term};
use crate::learn::Spacing;

/// The most parameters of a model whose Hessian is held whole, several times on each thread.
pub(crate) const MAX_PARAMETERS: usize = 2_000;

/// The distance of a row from threshold `k` is
/// `(threshold_k - departures_k · x - weights · x - group effect) / exp(dispersion · z)`.
///
/// The parameters are, in order: each threshold followed by its departures from the mean slopes;
/// the dispersion's coefficients; the groups' spread; the votes' parameters; the weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub(crate) link: Link,
    pub(crate) family: Family,
    pub(crate) spacing: Spacing,
    pub(crate) cuts: usize,
    /// The terms of the score, `x`.
    pub(crate) score: Encoding,
    /// How many of the last of them are offsets, whose weights are held at 1.
    pub(crate) offsets: usize,
    /// The terms of the score that have departures, rising.
    pub(crate) non_parallel: Vec<usize>,
    /// The terms of the dispersion, `z`.
    pub(crate) dispersion: Encoding,
    /// The points of quadrature, if there is a random intercept.
    pub(crate) quadrature: Option<usize>,
    pub(crate) vote_parameters: usize,
}

impl Shape {
    /// Whether the tuned kernels give this model's likelihood.
    pub(crate) fn is_tuned(&self) -> bool {
        (self.link, self.family) == (Link::Logit, Family::Cumulative)
            && self.non_parallel.is_empty()
            && self.dispersion.terms.is_empty()
            && self.quadrature.is_none()
    }

    /// Whether it is also free to move in every direction.
    pub(crate) fn is_plain(&self) -> bool {
        self.is_tuned() && self.offsets == 0 && !self.is_equidistant()
    }

    pub(crate) fn is_equidistant(&self) -> bool {
        self.spacing == Spacing::Equidistant && self.cuts > 2
    }

    pub(crate) fn threshold(&self, cut: usize) -> usize {
        cut * (1 + self.non_parallel.len())
    }

    /// Where a term's departure at a threshold is, if it has departures.
    pub(crate) fn departure(&self, term: usize, cut: usize) -> Option<usize> {
        Some(self.threshold(cut) + 1 + self.non_parallel.binary_search(&term).ok()?)
    }

    pub(crate) fn dispersions(&self) -> Range<usize> {
        self.threshold(self.cuts)..self.threshold(self.cuts) + self.dispersion.terms.len()
    }

    pub(crate) fn group_spread(&self) -> Option<usize> {
        self.quadrature.map(|_| self.dispersions().end)
    }

    pub(crate) fn votes(&self) -> Range<usize> {
        let start = self.dispersions().end + usize::from(self.quadrature.is_some());
        start..start + self.vote_parameters
    }

    pub(crate) fn weights(&self) -> Range<usize> {
        self.votes().end..self.votes().end + self.score.terms.len()
    }

    pub(crate) fn size(&self) -> usize {
        self.weights().end
    }

    /// How many terms of the score have a fitted weight.
    pub(crate) fn fitted_terms(&self) -> usize {
        self.score.terms.len() - self.offsets
    }

    /// The term of the score that a weight or a departure belongs to.
    pub(crate) fn term_of(&self, parameter: usize) -> Option<usize> {
        if parameter < self.threshold(self.cuts) {
            let slot = (parameter % self.threshold(1)).checked_sub(1)?;
            return Some(self.non_parallel[slot]);
        }
        parameter.checked_sub(self.weights().start)
    }

    /// A basis of the moves that the model allows. A term's departures always sum to zero.
    pub(crate) fn directions(&self) -> Vec<Direction> {
        let at = |slot: usize, cut: usize| self.threshold(cut) + slot;
        let mut directions: Vec<Direction> = Vec::new();
        if self.is_equidistant() {
            let ramp = |cut: usize| cut as f64 / (self.cuts - 1) as f64 - 0.5;
            directions.push((0..self.cuts).map(|cut| (at(0, cut), 1.0)).collect());
            directions.extend(
                (0..self.threshold(1))
                    .map(|slot| (0..self.cuts).map(|cut| (at(slot, cut), ramp(cut))).collect()),
            );
        } else {
            directions.extend((0..self.cuts).map(|cut| vec![(at(0, cut), 1.0)]));
            for slot in 1..self.threshold(1) {
                directions.extend(
                    (1..self.cuts).map(|cut| vec![(at(slot, cut), 1.0), (at(slot, cut - 1), -1.0)]),
                );
            }
        }
        directions.extend(
            (self.threshold(self.cuts)..self.size() - self.offsets).map(|index| vec![(index, 1.0)]),
        );
        directions
    }

    /// This model with departures for more terms, and `point` as a point of it.
    pub(crate) fn freeing(&self, terms: &[usize], point: &[f64]) -> (Self, Vec<f64>) {
        let mut non_parallel = [&self.non_parallel[..], terms].concat();
        non_parallel.sort_unstable();
        let mut freed = Vec::new();
        for cut in 0..self.cuts {
            freed.push(point[self.threshold(cut)]);
            freed.extend(
                non_parallel
                    .iter()
                    .map(|&term| self.departure(term, cut).map_or(0.0, |at| point[at])),
            );
        }
        freed.extend(&point[self.threshold(self.cuts)..]);
        (Self { non_parallel, ..self.clone() }, freed)
    }
}

/// Whether a term of the dispersion is measured from its mean. As in R the others are measured from
/// zero, but a zero far outside the data would scale every other parameter by a huge factor.
pub(crate) fn is_centred(term: &Term) -> bool {
    (term.centre * term.scale).abs() > 10.0
}
