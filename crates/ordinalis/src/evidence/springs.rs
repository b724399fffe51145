//! The likelihood near one point as a graph, for fits with too many unknowns for a Hessian.
//!
//! The loss depends only on gaps: between two items in a vote, between an item and a threshold in a
//! grade, and between the two thresholds of a grade. So to second order it is a set of springs between
//! nodes, which are the items and then the thresholds.

use super::grade_terms::GradeTerm;
use super::{Likelihood, Observed, vote_terms};

#[derive(Clone, Debug, Default)]
pub(crate) struct Springs {
    pub(crate) left: Vec<u32>,
    pub(crate) right: Vec<u32>,
    /// The loss's second derivative by the gap, or for a vote its expectation. Never negative.
    pub(crate) stiffness: Vec<f32>,
}

impl Springs {
    pub(crate) fn push(&mut self, left: usize, right: usize, stiffness: f64) {
        self.left.push(left as u32);
        self.right.push(right as u32);
        self.stiffness.push(stiffness as f32);
    }

    pub(crate) fn len(&self) -> usize {
        self.left.len()
    }

    #[inline(always)]
    pub(crate) fn get(&self, spring: usize) -> (usize, usize, f32) {
        (self.left[spring] as usize, self.right[spring] as usize, self.stiffness[spring])
    }
}

/// The loss at one point, with its slopes and springs.
#[derive(Default)]
pub(crate) struct Tension {
    /// Infinite, with all else empty, if the thresholds do not rise.
    pub(crate) loss: f64,
    /// First those of the pairs, in their order, and then those of the grades.
    pub(crate) springs: Springs,
    pub(crate) by_node: Vec<f64>,
    /// By the gap of each pair.
    pub(crate) by_pair: Vec<f32>,
    /// Each observation, with the loss's slope and curvature by its score.
    pub(crate) by_grade: Vec<(Observed, [f64; 2])>,
    /// The slope and curvature by each packed parameter of the votes.
    pub(crate) by_vote_parameter: Vec<[f64; 2]>,
}

impl Likelihood<'_> {
    pub(crate) fn tension(&self, scores: &[f64], packed: &[f64]) -> Tension {
        let mut terms = vec![GradeTerm::default(); self.observed.len()];
        let (loss, curve) = self.evaluate(scores, packed, &mut terms, &mut []);
        if loss.is_infinite() {
            return Tension { loss, ..Tension::default() };
        }
        let (items, thresholds, pairs) = (scores.len(), self.threshold_count(), self.pairs);
        let mut votes = vec![[0.0; 2]; pairs.len()];
        vote_terms::slopes(pairs, scores, self.unpack(packed).votes, &mut votes);
        let mut springs = Springs {
            left: pairs.left.clone(),
            right: pairs.right.clone(),
            stiffness: votes.iter().map(|term| term[1]).collect(),
        };
        let mut by_node = vec![0.0; items];
        for ((&left, &right), &[slope, _]) in pairs.left.iter().zip(&pairs.right).zip(&votes) {
            by_node[left as usize] += f64::from(slope);
            by_node[right as usize] -= f64::from(slope);
        }
        for (one, term) in self.observed.iter().zip(&terms) {
            by_node[one.item as usize] += term.slope;
            let bounds = [usize::from(one.span.low).wrapping_sub(1), one.span.high.into()];
            for (threshold, cross) in bounds.into_iter().zip(term.cross) {
                if threshold < thresholds {
                    springs.push(one.item as usize, items + threshold, -cross);
                }
            }
        }
        for upper in 0..thresholds {
            by_node.push(curve.gradient[upper]);
            let couplings = curve.hessian.row(upper).iter().rev().zip((0..=upper).rev()).skip(1);
            couplings.for_each(|(coupling, lower)| {
                springs.push(items + lower, items + upper, -coupling)
            });
        }
        let by_score = |term: &GradeTerm| [term.slope, -term.cross[0] - term.cross[1]];
        Tension {
            loss,
            springs,
            by_node,
            by_pair: votes.iter().map(|term| term[0]).collect(),
            by_grade: self.observed.iter().copied().zip(terms.iter().map(by_score)).collect(),
            by_vote_parameter: (thresholds..self.parameter_count())
                .map(|at| [curve.gradient[at], curve.hessian.diagonal(at)])
                .collect(),
        }
    }
}
