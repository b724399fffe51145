//! The variance of the gradient, summed over independent sets of grades.
//!
//! One grade moves two thresholds, so on a long scale the sum is a band with a border, like the
//! information. A cluster moves thresholds that lie far apart, and its outer product is left as a vector.

use std::ops::Range;

use super::robust::Sandwich;
use crate::evidence::Terms;
use crate::num::{Direction, Merge, Squares, Symmetric, add_scaled, reduce_chunks};
use crate::solve::Uncertainty;

/// Sets of grades whose gradients are summed, squared and weighted.
#[derive(Default)]
pub(super) struct Units {
    /// The terms of the likelihood, in the order that `sets` refers to.
    pub(super) terms: Vec<usize>,
    pub(super) sets: Vec<(f64, Range<usize>)>,
}

impl Units {
    pub(super) fn push(&mut self, weight: f64, terms: impl IntoIterator<Item = usize>) {
        let start = self.terms.len();
        self.terms.extend(terms);
        self.sets.push((weight, start..self.terms.len()));
    }
}

struct Meat {
    /// By the likelihood's own parameters.
    band: Symmetric,
    wide: Vec<(f64, Direction)>,
    /// By each of those and the weights.
    cross: Vec<f64>,
    weights: Symmetric,
}

impl Sandwich<'_> {
    /// The covariance under these units. `terms` has the first derivatives of the grades' loss.
    pub(super) fn of_units(
        &self,
        terms: &Terms,
        units: &Units,
        of_model: &Uncertainty,
    ) -> Option<Uncertainty> {
        /// The covariance of so few parameters is no larger than its factors.
        const FEW: usize = 64;

        let (size, width) = (self.problem.common_size(), self.problem.terms.terms.len());
        let own = size - width;
        let information = match of_model {
            Uncertainty::Information(information) if own > FEW => Some(information),
            _ => None,
        };
        let first = |row: usize| information.map_or(0, |matrix| row + 1 - matrix.row(row).len());
        let zeros = Symmetric::zeros((0..own).map(first));
        let (count, of_part) = (units.sets.len(), |part| self.meat(terms, units, part, &zeros));
        let Meat { band: mut meat, wide, cross, weights } =
            reduce_chunks(0..count, count.div_ceil(32).max(256), &of_part, &Merge::merged);
        for term in 0..width {
            let cross = (0..own).map(|at| cross[at * width + term]);
            meat.push_row(cross.chain(weights.row(term).iter().copied()));
        }
        match information {
            _ if !meat.is_finite() => None,
            None => Some(Uncertainty::Covariance(of_model.covariance()?.around(&meat))),
            Some(information) => {
                Some(Uncertainty::Sandwich { information: information.clone(), meat, wide })
            }
        }
    }

    fn meat(&self, terms: &Terms, units: &Units, part: Range<usize>, zeros: &Symmetric) -> Meat {
        let (own, width) = (zeros.size(), self.problem.terms.terms.len());
        let (mut band, mut wide, mut cross) = (zeros.clone(), Vec::new(), vec![0.0; own * width]);
        let mut squares = Squares::new(width);
        let (mut total, mut moved) = (vec![0.0; own + width], Direction::new());
        for (weight, members) in &units.sets[part] {
            let members = &units.terms[members.clone()];
            for &term in members {
                self.add_chained(
                    (terms, terms.incident(term)),
                    [terms.slopes(term)[0], 1.0],
                    &mut total,
                );
            }
            moved.clear();
            let mut take = |at: usize| {
                let slope = std::mem::take(&mut total[at]);
                moved.extend((slope != 0.0).then_some((at, slope)));
            };
            // Through a rater's estimate, a grade moves every parameter.
            match self.problem.layout.raters() {
                0 => members
                    .iter()
                    .flat_map(|&term| terms.by_parameter(term))
                    .for_each(|(at, _)| take(at)),
                _ => (0..own).for_each(take),
            }
            moved.sort_unstable_by_key(|&(at, _)| at);
            for &(at, slope) in &moved {
                add_scaled(&mut cross[at * width..][..width], weight * slope, &total[own..]);
            }
            if moved.iter().all(|&(at, _)| at - moved[0].0 < band.row(at).len()) {
                for (count, &(at, slope)) in moved.iter().enumerate() {
                    moved[..=count]
                        .iter()
                        .for_each(|&(other, by)| *band.at(at, other) += weight * slope * by);
                }
            } else {
                wide.push((*weight, moved.clone()));
            }
            squares.add(*weight, |vector| vector.swap_with_slice(&mut total[own..]));
        }
        Meat { band, wide, cross, weights: squares.total() }
    }
}

impl Merge for Meat {
    fn merge(&mut self, other: Self) {
        self.band.merge(other.band);
        self.wide.extend(other.wide);
        self.cross.merge(other.cross);
        self.weights.merge(other.weights);
    }
}
