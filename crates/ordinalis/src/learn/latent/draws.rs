//! Random draws of the estimates' errors, and the variances that follow from them.
//!
//! Shaking every spring and every prior at random, each by the root of its stiffness, moves the
//! unknowns with exactly the posterior's covariance.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::system::{Parts, System};
use crate::base::{Progress, Result};
use crate::num::Lanes;

/// How many draws are made in one pass.
const EIGHT: usize = 8;
pub(crate) type Eight = Lanes<EIGHT>;

/// The factor by which a normal error of this variance flattens a logistic curve.
pub(crate) fn noise_factor(variance: f64) -> f64 {
    1.0 / (1.0 + 0.346 * variance).sqrt()
}

pub(crate) struct Draws {
    batches: Vec<Batch>,
    /// By item: the variance of its score if all else were known. Only the rest of its variance needs
    /// draws, which makes a few of them enough (Sidén et al. 2018).
    local: Vec<f32>,
    seed: u64,
}

struct Batch {
    nodes: Vec<Eight>,
    own: Vec<Eight>,
    /// By item: the part of its draw that is independent of all others.
    local: Vec<Eight>,
    /// By block: how many of its weights the data, rather than the prior, determines.
    determined: Vec<f64>,
}

impl Draws {
    /// At least one batch, of errors that are right to within `tolerance`.
    pub(crate) fn new(
        system: &System,
        batches: usize,
        tolerance: f64,
        seed: u64,
        progress: &Progress,
    ) -> Result<Self> {
        let local = system.inverse_diagonal[..system.firmness.len()].to_vec();
        let mut draws = Self { batches: Vec::new(), local, seed };
        draws.extend_to(batches.max(1), system, tolerance, progress)?;
        Ok(draws)
    }

    /// Enough draws for standard errors that are right to about 2%, as far as time allows.
    pub(crate) fn precise(system: &System, seed: u64, progress: &Progress) -> Result<Self> {
        const TOLERANCE: f64 = 3e-3;
        const BUDGET: usize = 10_000_000;

        let mut draws = Self::new(system, 1, TOLERANCE, seed, progress)?;
        let variances = draws.of_scores();
        let drawn = variances.iter().zip(&draws.local).map(|(all, &local)| {
            (1.0 - f64::from(local) / all).max(0.0).powi(2) / variances.len() as f64
        });
        // A standard error's relative variance is the square of the share that is drawn, over twice
        // the number of draws.
        let needed = drawn.sum::<f64>() / (2.0 * 0.02 * 0.02 * EIGHT as f64);
        let batches = (needed.ceil() as usize).min((BUDGET / system.work()).clamp(2, 64));
        draws.extend_to(batches, system, TOLERANCE, progress)?;
        Ok(draws)
    }

    fn extend_to(
        &mut self,
        batches: usize,
        system: &System,
        tolerance: f64,
        progress: &Progress,
    ) -> Result<()> {
        for index in self.batches.len()..batches {
            let mut random = ChaCha8Rng::seed_from_u64(self.seed);
            random.set_stream(index as u64);
            self.batches.push(Batch::draw(system, random, tolerance, progress)?);
        }
        Ok(())
    }

    fn mean(&self, of: impl Fn(&Batch) -> f64) -> f64 {
        self.batches.iter().map(of).sum::<f64>() / self.batches.len() as f64
    }

    /// The variance of the gap between two nodes: rough, but right in a sum over many.
    pub(super) fn of_gap(&self, left: usize, right: usize) -> f64 {
        self.mean(|batch| (batch.nodes[left] - batch.nodes[right]).mean_square())
    }

    /// The variance of the gap between an item's score and a threshold's node.
    pub(crate) fn against(&self, item: usize, node: usize) -> f64 {
        let rest = |batch: &Batch| batch.nodes[item] - batch.local[item] - batch.nodes[node];
        f64::from(self.local[item]) + self.mean(|batch| rest(batch).mean_square())
    }

    /// The variance of each score's distance from the mean score. Nothing but the prior fixes that
    /// mean, so its own variance would say nothing about an item.
    pub(crate) fn of_scores(&self) -> Vec<f64> {
        let kept = 1.0 - 1.0 / self.local.len() as f32;
        let mut variances: Vec<f64> =
            self.local.iter().map(|&local| f64::from(kept * kept * local)).collect();
        for Batch { nodes, local, .. } in &self.batches {
            let mean = Eight::mean(&nodes[..local.len()]);
            for ((variance, &node), &local) in variances.iter_mut().zip(nodes).zip(local) {
                *variance += (node - mean - local * kept).mean_square() / self.batches.len() as f64;
            }
        }
        variances
    }

    /// The variance of each threshold's distance from the mean score.
    pub(crate) fn of_thresholds(&self) -> Vec<f64> {
        let (items, nodes) = (self.local.len(), self.batches[0].nodes.len());
        let mut variances = vec![0.0; nodes - items];
        for batch in &self.batches {
            let mean = Eight::mean(&batch.nodes[..items]);
            for (variance, &node) in variances.iter_mut().zip(&batch.nodes[items..]) {
                *variance += (node - mean).mean_square() / self.batches.len() as f64;
            }
        }
        variances
    }

    /// The mean variance, over some items, of the part of the score that the features explain.
    pub(super) fn of_explained(&self, items: &[u32]) -> f64 {
        self.mean(|batch| {
            let explained = |&item: &u32| batch.nodes[item as usize] - batch.own[item as usize];
            let explained: Vec<Eight> = items.iter().map(explained).collect();
            let mean = Eight::mean(&explained);
            explained.iter().map(|&one| (one - mean).mean_square()).sum::<f64>()
                / items.len() as f64
        })
    }

    pub(super) fn determined_weights(&self, block: usize) -> f64 {
        self.mean(|batch| batch.determined[block]).max(0.0)
    }

    /// How many of the items' own parts the data determines.
    pub(super) fn determined_own(&self, system: &System) -> f64 {
        let drawn = self.mean(|batch| {
            batch
                .own
                .iter()
                .zip(&batch.local)
                .map(|(&own, &local)| (own - local).mean_square())
                .sum()
        });
        let alone: f64 = system.firmness.iter().copied().map(f64::from).sum();
        (alone - system.precisions.own * drawn).max(0.0)
    }
}

impl Batch {
    fn draw(
        system: &System,
        mut random: ChaCha8Rng,
        tolerance: f64,
        progress: &Progress,
    ) -> Result<Self> {
        let mut shake = |stiffness: f32| Eight::signed(stiffness.sqrt(), random.next_u32());
        let mut forces = system.at_rest();
        for spring in 0..system.springs.len() {
            let (left, right, stiffness) = system.springs.get(spring);
            let force = shake(stiffness);
            forces.nodes[left] += force;
            forces.nodes[right] = forces.nodes[right] - force;
        }
        forces.own.fill_with(|| shake(system.precisions.own as f32));
        for (force, &precision) in forces.weights.iter_mut().zip(&system.precisions.weights) {
            *force = shake(precision as f32);
        }
        let on_items = forces.nodes.iter().zip(&forces.own).zip(&system.inverse_diagonal);
        let local = on_items.map(|((&node, &own), &inverse)| (node + own) * inverse).collect();
        let from_data = system.columns.gather(&forces.nodes);
        // Most weights of a wide block only follow their prior, which must not hide the others' errors.
        let share = forces.nodes.len() as f64 / system.inverse_diagonal.len() as f64;
        let Parts { nodes, own, weights } =
            system.solve(forces, tolerance * share.sqrt(), progress)?;
        let determined = system.columns.blocks.iter().map(|block| {
            block.range.clone().map(|at| weights[at].mean_product(from_data[at])).sum()
        });
        Ok(Self { nodes, own, local, determined: determined.collect() })
    }
}
