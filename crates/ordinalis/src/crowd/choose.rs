//! Which of some possible measurements would tell most about the items' grades: a greedy A-optimal
//! design (Chaloner and Verdinelli 1995).
//!
//! A vote or a grade measures the gap between two nodes. With `C` the posterior's covariance and `W`
//! how much each item's variance matters, one of information `h` along `d` takes
//! `h d'CWCd / (1 + h d'Cd)` off the weighted variance. `CWC` is never formed: it is the covariance of
//! `C z` for a random `z` whose covariance is `W`.

use std::collections::BinaryHeap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::nearest_threshold;
use crate::base::{Progress, Result};
use crate::data::SparseRows;
use crate::num::Lanes;
use crate::solve::{Draws, Posterior, System};

/// About how many entries the solves of one choice may touch in a step, all together.
const BUDGET: usize = 4_000_000;

/// A measurement of the gap between two nodes.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) nodes: [usize; 2],
    pub(super) information: f64,
}

/// The indices of the best `count` candidates, the best first, as additions to what is `known`, which
/// is a square root of information. `doubt` is the weight of each item's variance.
pub(super) fn choose(
    posterior: &Posterior,
    mut known: SparseRows,
    candidates: &[Candidate],
    (doubt, count): (&[f64], usize),
    seed: u64,
    progress: &Progress,
) -> Result<Vec<usize>> {
    let count = count.min(candidates.len());
    let affordable = BUDGET / posterior.system(&known).work();
    // A round sees exactly what the rounds before it chose, and only roughly what it chose itself.
    let rounds = (affordable / 4).clamp(1, 4);
    let batches = (affordable / rounds).clamp(2, 16);
    let (mut chosen, mut taken) = (Vec::new(), vec![false; candidates.len()]);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    progress.begin("rounds of choosing", Some(rounds));
    for round in 1..=rounds {
        let wanted = (count * round).div_ceil(rounds) - chosen.len();
        if wanted == 0 {
            continue;
        }
        let system = posterior.system(&known);
        let variances = Draws::new(&system, batches / 2, 0.03, random.next_u64())?.about_mean();
        let mut reach = vec![0.0; candidates.len()];
        for _ in 0..batches {
            let probe = probe(posterior, &system, doubt, &mut random)?;
            for (reach, &Candidate { nodes: [left, right], .. }) in reach.iter_mut().zip(candidates)
            {
                *reach += (probe[left] - probe[right]).mean_square();
            }
        }
        for index in greedy(candidates, (&reach, variances), &taken, wanted, progress)? {
            let Candidate { nodes: [left, right], information } = candidates[index];
            let root = information.sqrt() as f32;
            known.push_row([(left as u32, root), (right as u32, -root)]);
            taken[index] = true;
            chosen.push(index);
        }
        progress.advance(1)?;
    }
    Ok(chosen)
}

/// `C z` at the nodes, where `z` contrasts each item with its nearest threshold or, without grades,
/// with all the other items.
fn probe(
    posterior: &Posterior,
    system: &System,
    doubt: &[f64],
    random: &mut ChaCha8Rng,
) -> Result<Vec<Lanes<{ Draws::LANES }>>> {
    let (mut right, (scores, nodes), thresholds) =
        (system.zeros(), posterior.scores(), posterior.cumulative());
    for ((node, &score), doubt) in nodes.clone().zip(scores).zip(doubt) {
        right.nodes[node] = Lanes::signed(doubt.sqrt() as f32, random.next_u32());
        if let Some(threshold) = nearest_threshold(&thresholds, score) {
            right.nodes[threshold] = right.nodes[threshold] - right.nodes[node];
        }
    }
    let mean = Lanes::mean(&right.nodes) * (right.nodes.len() as f32 / nodes.len() as f32);
    right.nodes[nodes].iter_mut().for_each(|value| *value = *value - mean);
    Ok(system.solve(right, 0.03)?.nodes)
}

/// Takes the best candidate again and again. Each pins its two nodes, which lowers the worth of the
/// others that touch them. Worth only falls, so one that is stale is brought up to date only at the top
/// (Minoux 1978), and only if it has fallen by enough to matter (Badanidiyuru and Vondrák 2014).
fn greedy(
    candidates: &[Candidate],
    (reach, mut variances): (&[f64], Vec<f64>),
    taken: &[bool],
    wanted: usize,
    progress: &Progress,
) -> Result<Vec<usize>> {
    const NEARLY: f64 = 0.98;
    variances.iter_mut().for_each(|variance| *variance = variance.max(1e-12));
    let first = variances.clone();
    let total =
        |one: &Candidate, of: &[f64]| 1.0 / one.information + of[one.nodes[0]] + of[one.nodes[1]];
    let worth = |index: usize, variances: &[f64]| {
        let squares =
            |of: &[f64]| candidates[index].nodes.iter().map(|&node| of[node].powi(2)).sum::<f64>();
        reach[index] * squares(variances) / squares(&first) / total(&candidates[index], variances)
    };
    // The bits of numbers that are not negative sort as the numbers do.
    let open = (0..candidates.len()).filter(|&index| !taken[index]);
    let mut queue: BinaryHeap<_> =
        open.map(|index| (worth(index, &variances).to_bits(), index)).collect();
    let mut chosen = Vec::new();
    while chosen.len() < wanted
        && let Some((stale, index)) = queue.pop()
    {
        progress.check()?;
        let fresh = worth(index, &variances);
        if fresh < NEARLY * f64::from_bits(stale) {
            queue.push((fresh.to_bits(), index));
            continue;
        }
        let total = total(&candidates[index], &variances);
        candidates[index]
            .nodes
            .into_iter()
            .for_each(|node| variances[node] *= 1.0 - variances[node] / total);
        chosen.push(index);
    }
    Ok(chosen)
}
