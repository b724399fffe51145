//! The posterior's precision matrix, as something that can be solved with.
//!
//! The evidence touches *nodes*: the likelihood's parameters, and then each score of each item. Its
//! information is `J'J` for a sparse `J` over those.
//!
//! In terms of weights and own effects the system is badly conditioned where an item has many votes,
//! and in terms of weights and scores where it has few. So it is solved in a partially centred form
//! (Papaspiliopoulos, Roberts and Sköld 2007): an item's unknown is `own + centring * explained`.

use std::ops::Range;

use super::Iterative;
use crate::base::Result;
use crate::data::SparseRows;
use crate::num::{Direction, Lanes, add_to, conjugate};
use crate::solve::Prior;
use crate::solve::problem::Unknowns;

/// Values of the unknowns and of the nodes that follow from them, or right-hand sides on either.
pub(crate) struct Vectors<const N: usize> {
    pub(super) unknowns: Vec<Lanes<N>>,
    pub(crate) nodes: Vec<Lanes<N>>,
}

pub(crate) struct System<'a> {
    pub(super) solver: &'a Iterative<'a>,
    pub(super) jacobian: &'a SparseRows,
    pub(super) precisions: Vec<f32>,
    pub(super) loading: f32,
    /// For each score and item: the evidence's curvature, and its share of the item's whole precision.
    pub(super) curvature: Vec<Vec<f32>>,
    pub(super) centring: Vec<Vec<f32>>,
    /// Of the partially centred unknowns; zero for those that are held.
    pub(super) inverse_diagonal: Vec<f32>,
    /// Each constraint, with the move by which it is restored.
    pub(super) constraints: Vec<(&'a Direction, Vec<f32>)>,
}

impl<'a> System<'a> {
    pub(super) fn new(
        solver: &'a Iterative<'a>,
        jacobian: &'a SparseRows,
        point: &[f64],
        prior: &'a Prior,
    ) -> Self {
        let (unknowns, by_node) = (solver.unknowns, jacobian.column_squares());
        let precisions: Vec<f32> = prior.normals.iter().map(|one| one.precision as f32).collect();
        let loading = unknowns.loading().map_or(0.0, |at| point[at] as f32);
        let mut diagonal = vec![f32::INFINITY; unknowns.size()];
        for (at, direction) in solver.directions.iter().enumerate() {
            let entry = |&(at, factor): &(usize, f64)| {
                (factor * factor) as f32 * (by_node[at] + precisions[at])
            };
            diagonal[at] = direction.iter().map(entry).sum();
        }
        let (mut curvature, mut centring) = (Vec::new(), Vec::new());
        // What the grades' score passes on to the votes' once its own effects have given way.
        let mut passed = vec![0.0; unknowns.items];
        for score in 0..unknowns.scores {
            let (own, weights) = (unknowns.own(score), unknowns.weights(score));
            let mut total = by_node[solver.nodes(score)].to_vec();
            total
                .iter_mut()
                .zip(&passed)
                .for_each(|(total, passed)| *total += loading * loading * passed);
            let mut shares = vec![0.0; unknowns.items];
            for (item, at) in own.enumerate().filter(|&(_, at)| precisions[at] > 0.0) {
                diagonal[at] = total[item] + precisions[at];
                shares[item] = total[item] / diagonal[at];
            }
            let through = |item: usize| total[item] * (1.0 - shares[item]);
            passed = (0..unknowns.items).map(through).collect();
            for (at, squares) in weights.zip(solver.columns.squares(&passed)) {
                diagonal[at] = squares + precisions[at];
            }
            diagonal[unknowns.weights(score)][solver.offsets()].fill(f32::INFINITY);
            if let Some(at) = unknowns.loading().filter(|_| score == 0) {
                let squares =
                    passed.iter().zip(&solver.scores[1]).map(|(h, v)| f64::from(*h) * v * v);
                diagonal[at] = squares.sum::<f64>() as f32 + precisions[at];
            }
            curvature.push(total);
            centring.push(shares);
        }
        let inverse_diagonal: Vec<f32> =
            diagonal.into_iter().map(|entry| 1.0 / entry.max(1e-12)).collect();
        let restoring = |constraint: &'a Direction| {
            let gain = |&(at, factor): &(usize, f64)| factor * f64::from(inverse_diagonal[at]);
            let variance: f64 = constraint.iter().map(|entry| entry.1 * gain(entry)).sum();
            (constraint, constraint.iter().map(|entry| (gain(entry) / variance) as f32).collect())
        };
        let constraints = prior.constraints.iter().map(restoring).collect();
        Self {
            solver,
            jacobian,
            precisions,
            loading,
            curvature,
            centring,
            inverse_diagonal,
            constraints,
        }
    }

    pub(crate) fn zeros<const N: usize>(&self) -> Vectors<N> {
        let [unknowns, nodes] =
            [self.precisions.len(), self.jacobian.width()].map(|size| vec![Lanes::ZERO; size]);
        Vectors { unknowns, nodes }
    }

    /// The entries that one product touches.
    pub(crate) fn work(&self) -> usize {
        let columns = self.solver.unknowns.scores * self.solver.columns.stored();
        self.jacobian.stored() + 2 * columns + 4 * self.precisions.len() + 1
    }

    /// The product of the posterior's covariance and a right-hand side.
    pub(crate) fn solve<const N: usize>(
        &self,
        right: Vectors<N>,
        tolerance: f64,
    ) -> Result<Vectors<N>> {
        Ok(self.expand(&self.solve_centred(self.contract(right, true), tolerance)?))
    }

    pub(super) fn solve_centred<const N: usize>(
        &self,
        right: Vec<Lanes<N>>,
        tolerance: f64,
    ) -> Result<Vec<Lanes<N>>> {
        conjugate::solve(
            |centred| self.multiply(centred),
            &self.inverse_diagonal,
            right,
            tolerance,
            self.solver.problem.progress,
        )
    }

    /// The precision of the partially centred unknowns times some values of them.
    pub(super) fn multiply<const N: usize>(&self, centred: &[Lanes<N>]) -> Vec<Lanes<N>> {
        let Vectors { mut unknowns, nodes } = self.expand(centred);
        unknowns
            .iter_mut()
            .zip(&self.precisions)
            .for_each(|(value, &precision)| *value = *value * precision);
        self.contract(Vectors { unknowns, nodes: self.jacobian.gram(&nodes) }, true)
    }

    /// The unknowns and the nodes that follow from partially centred unknowns.
    pub(super) fn expand<const N: usize>(&self, centred: &[Lanes<N>]) -> Vectors<N> {
        let (solver, layout) = (self.solver, self.solver.unknowns);
        let (mut unknowns, mut nodes) =
            (centred.to_vec(), vec![Lanes::ZERO; self.jacobian.width()]);
        for (direction, &distance) in solver.directions.iter().zip(centred) {
            direction.iter().for_each(|&(at, factor)| nodes[at] += distance * factor as f32);
        }
        for (constraint, moves) in &self.constraints {
            let excess = constraint
                .iter()
                .fold(Lanes::ZERO, |sum, &(at, factor)| sum + nodes[at] * factor as f32);
            constraint.iter().zip(moves).for_each(|(&(at, _), &gain)| nodes[at] += excess * -gain);
        }
        unknowns[..layout.parameters].copy_from_slice(&nodes[..layout.parameters]);
        for score in (0..layout.scores).rev() {
            let mut explained = solver.columns.times(&centred[layout.weights(score)]);
            if let Some(at) = layout.loading().filter(|_| score == 0) {
                let related = nodes[solver.nodes(1)].iter().zip(&solver.scores[1]);
                for (explained, (&change, &value)) in explained.iter_mut().zip(related) {
                    *explained += change * self.loading + centred[at] * value as f32;
                }
            }
            let items = nodes[solver.nodes(score)].iter_mut().zip(&mut unknowns[layout.own(score)]);
            for ((node, own), (&explained, &share)) in
                items.zip(explained.iter().zip(&self.centring[score]))
            {
                (*node, *own) = (*own + explained * (1.0 - share), *own - explained * share);
            }
        }
        Vectors { unknowns, nodes }
    }

    /// The transpose of [`expand`](Self::expand) or, without `is_centred`, the chain rule from the
    /// nodes to the plain unknowns.
    pub(super) fn contract<const N: usize>(
        &self,
        right: Vectors<N>,
        is_centred: bool,
    ) -> Vec<Lanes<N>> {
        let (solver, layout, Vectors { mut unknowns, mut nodes }) =
            (self.solver, self.solver.unknowns, right);
        for score in 0..layout.scores {
            let items = nodes[solver.nodes(score)].iter().zip(&mut unknowns[layout.own(score)]);
            let explained = items.zip(&self.centring[score]).map(|((&node, own), &share)| {
                let share = if is_centred { share } else { 0.0 };
                node * (1.0 - share) - std::mem::replace(own, *own + node) * share
            });
            let explained: Vec<_> = explained.collect();
            solver.columns.add_transposed(&explained, &mut unknowns[layout.weights(score)]);
            if let Some(at) = layout.loading().filter(|_| score == 0) {
                let total = Lanes::total(layout.items, |item| {
                    explained[item] * solver.scores[1][item] as f32
                });
                unknowns[at] += Lanes(total.map(|total| total as f32));
                let related = nodes[solver.nodes(1)].iter_mut().zip(&explained);
                related.for_each(|(node, &explained)| *node += explained * self.loading);
            }
        }
        add_to(&mut nodes[..layout.parameters], &unknowns);
        for (constraint, moves) in &self.constraints {
            let along = constraint
                .iter()
                .zip(moves)
                .fold(Lanes::ZERO, |sum, (&(at, _), &gain)| sum + nodes[at] * gain);
            constraint.iter().for_each(|&(at, factor)| nodes[at] += along * -factor as f32);
        }
        unknowns[..layout.parameters].fill(Lanes::ZERO);
        for (direction, total) in solver.directions.iter().zip(&mut unknowns) {
            direction.iter().for_each(|&(at, factor)| *total += nodes[at] * factor as f32);
        }
        unknowns
    }

    pub(super) fn layout(&self) -> Unknowns {
        self.solver.unknowns
    }

    /// The unknowns that are independent of each other given all the rest: the raters and the items'.
    pub(super) fn local_unknowns(&self) -> impl Iterator<Item = Range<usize>> {
        let (layout, raters) = (self.layout(), self.solver.problem.layout.raters());
        std::iter::once(0..raters).chain((0..layout.scores).map(move |score| layout.own(score)))
    }
}
