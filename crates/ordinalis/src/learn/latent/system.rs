//! The posterior's precision matrix, as something that can be solved with.
//!
//! In terms of weights and own parts it is badly conditioned where an item has many votes, and in
//! terms of weights and scores where it has few. So the unknown of an item lies between the two:
//! `own + firmness * explained`. If the springs did not link the items, that would make the items'
//! unknowns independent of the weights.

use rayon::prelude::*;

use super::columns::Columns;
use crate::base::{Progress, Result};
use crate::data::Incidence;
use crate::evidence::Springs;
use crate::num::{Lanes, add_to, conjugate, vectorized};

/// Values of the unknowns, or forces on them.
pub(crate) struct Parts<const N: usize> {
    /// The scores, and then the thresholds.
    pub(crate) nodes: Vec<Lanes<N>>,
    pub(crate) own: Vec<Lanes<N>>,
    pub(crate) weights: Vec<Lanes<N>>,
}

/// The inverse variances of the priors.
pub(super) struct Precisions {
    pub(super) own: f64,
    pub(super) weights: Vec<f64>,
}

pub(crate) struct System<'a> {
    pub(super) columns: &'a Columns<'a>,
    pub(super) springs: &'a Springs,
    incidence: &'a Incidence,
    pub(super) precisions: Precisions,
    /// By item: the springs' share of what holds its score in place when all else is still.
    pub(super) firmness: Vec<f32>,
    /// By node and then by weight.
    pub(super) inverse_diagonal: Vec<f32>,
    nodes: usize,
}

impl<'a> System<'a> {
    /// `incidence` is that of the springs.
    pub(super) fn new(
        columns: &'a Columns<'a>,
        (springs, incidence): (&'a Springs, &'a Incidence),
        precisions: Precisions,
        (items, nodes): (usize, usize),
    ) -> Self {
        let own = precisions.own as f32;
        let mut held = vec![0.0; nodes];
        for (left, right, stiffness) in (0..springs.len()).map(|spring| springs.get(spring)) {
            held[left] += stiffness;
            held[right] += stiffness;
        }
        let firmness: Vec<f32> = held[..items].iter().map(|held| held / (held + own)).collect();
        let through: Vec<f32> = firmness.iter().map(|firmness| firmness * own).collect();
        let of_weights = columns.squares(&through).zip(&precisions.weights);
        let diagonal = (held[..items].iter().map(|held| held + own))
            .chain(held[items..].iter().copied())
            .chain(of_weights.map(|(squares, &prior)| squares + prior as f32));
        let inverse_diagonal = diagonal.map(|entry| 1.0 / entry.max(1e-12)).collect();
        Self { columns, springs, incidence, precisions, firmness, inverse_diagonal, nodes }
    }

    /// No force on any unknown.
    pub(crate) fn at_rest<const N: usize>(&self) -> Parts<N> {
        let sizes = [self.nodes, self.firmness.len(), self.columns.width()];
        let [nodes, own, weights] = sizes.map(|size| vec![Lanes::ZERO; size]);
        Parts { nodes, own, weights }
    }

    /// The entries that one product touches.
    pub(crate) fn work(&self) -> usize {
        2 * (self.springs.len() + self.columns.stored()) + 4 * self.inverse_diagonal.len()
    }

    /// How far the unknowns move under these forces.
    pub(crate) fn solve<const N: usize>(
        &self,
        forces: Parts<N>,
        tolerance: f64,
        progress: &Progress,
    ) -> Result<Parts<N>> {
        let multiply = |unknowns: &[Lanes<N>]| self.fold(self.resistance(self.unfold(unknowns)));
        let solution = conjugate::solve(
            multiply,
            &self.inverse_diagonal,
            self.fold(forces),
            tolerance,
            progress,
        )?;
        Ok(self.unfold(&solution))
    }

    fn unfold<const N: usize>(&self, unknowns: &[Lanes<N>]) -> Parts<N> {
        let (nodes, weights) = unknowns.split_at(self.nodes);
        let (mut nodes, mut own) = (nodes.to_vec(), self.columns.spread(weights));
        for ((node, own), &firmness) in nodes.iter_mut().zip(&mut own).zip(&self.firmness) {
            (*node, *own) = (*node + *own * (1.0 - firmness), *node - *own * firmness);
        }
        Parts { nodes, own, weights: weights.to_vec() }
    }

    /// The transpose of [`unfold`](Self::unfold).
    fn fold<const N: usize>(&self, forces: Parts<N>) -> Vec<Lanes<N>> {
        let Parts { mut nodes, mut own, mut weights } = forces;
        for ((node, own), &firmness) in nodes.iter_mut().zip(&mut own).zip(&self.firmness) {
            (*node, *own) = (*node + *own, *node * (1.0 - firmness) - *own * firmness);
        }
        add_to(&mut weights, &self.columns.gather(&own));
        nodes.append(&mut weights);
        nodes
    }

    /// The forces with which the springs and the priors resist a move.
    fn resistance<const N: usize>(&self, mut moved: Parts<N>) -> Parts<N> {
        const CHUNK: usize = 256;

        let mut nodes = vec![Lanes::ZERO; self.nodes];
        let (values, stiffness) = (&moved.nodes, &self.springs.stiffness);
        let chunks = nodes.par_chunks_mut(CHUNK).enumerate();
        chunks.with_min_len(1 + 100 * self.nodes / (1 + self.springs.len())).for_each(
            |(chunk, forces)| {
                vectorized(
                    #[inline(always)]
                    || {
                        for (force, node) in forces.iter_mut().zip(chunk * CHUNK..) {
                            let (here, mut total) = (values[node], Lanes::ZERO);
                            for edge in self.incidence.of(node) {
                                total +=
                                    (here - values[edge.other as usize]) * stiffness[edge.pair()];
                            }
                            *force = total;
                        }
                    },
                );
            },
        );
        moved.own.iter_mut().for_each(|own| *own = *own * self.precisions.own as f32);
        for (weight, &precision) in moved.weights.iter_mut().zip(&self.precisions.weights) {
            *weight = *weight * precision as f32;
        }
        Parts { nodes, ..moved }
    }
}
