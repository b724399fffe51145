//! Which of some possible measurements would tell most about the items' grades.
//!
//! A vote or a grade measures the gap between two nodes, and so is one more spring between them. With
//! `C` the posterior's covariance and `W` how much each item's variance matters, a spring of stiffness
//! `h` along `d` takes `h d'CWCd / (1 + h d'Cd)` off the weighted variance. `CWC` is never formed: it is
//! the covariance of how the nodes move when each item is shaken by the root of its weight.

use std::collections::BinaryHeap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::base::{Progress, Result};
use crate::evidence::Springs;
use crate::learn::latent::{Draws, Eight, Latent, System};

/// About how many entries the solves of one choice may touch in a step, all together.
const BUDGET: usize = 4_000_000;

/// The indices of the best `count` candidates, the best first, as additions to the `known` springs.
/// `doubt` is the weight of each item's variance.
pub(super) fn choose(
    fit: &Latent,
    mut known: Springs,
    candidates: &Springs,
    (doubt, count): (&[f64], usize),
    seed: u64,
    progress: &Progress,
) -> Result<Vec<usize>> {
    let count = count.min(candidates.len());
    let affordable = BUDGET / fit.system().work();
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
        let incidence = fit.incidence_of(&known);
        let system = fit.system_of(&known, &incidence);
        let draws = Draws::new(&system, batches / 2, 0.03, random.next_u64(), progress)?;
        let mut reach = vec![0.0; candidates.len()];
        for _ in 0..batches {
            let moved = shake(fit, &system, doubt, &mut random, progress)?;
            for (candidate, reach) in reach.iter_mut().enumerate() {
                let (left, right, _) = candidates.get(candidate);
                *reach += (moved[left] - moved[right]).mean_square();
            }
        }
        let variances = [draws.of_scores(), draws.of_thresholds()].concat();
        for candidate in greedy(candidates, &reach, variances, &taken, wanted) {
            let (left, right, stiffness) = candidates.get(candidate);
            known.push(left, right, stiffness.into());
            taken[candidate] = true;
            chosen.push(candidate);
        }
        progress.advance(1)?;
    }
    Ok(chosen)
}

/// How the nodes move when each item is pushed against its nearest threshold or, without grades,
/// against all the other items.
fn shake(
    fit: &Latent,
    system: &System,
    doubt: &[f64],
    random: &mut ChaCha8Rng,
    progress: &Progress,
) -> Result<Vec<Eight>> {
    let mut forces = system.at_rest();
    for (item, doubt) in doubt.iter().enumerate() {
        let force = Eight::signed(doubt.sqrt() as f32, random.next_u32());
        forces.nodes[item] = force;
        if let Some(node) = fit.nearest_threshold(item) {
            forces.nodes[node] = forces.nodes[node] - force;
        }
    }
    let mean = Eight::mean(&forces.nodes);
    forces.nodes.iter_mut().for_each(|force| *force = *force - mean);
    Ok(system.solve(forces, 0.03, progress)?.nodes)
}

/// Takes the best candidate again and again. Each pins its two nodes, which lowers the worth of the
/// others that touch them. Worth only falls, so one that is stale is brought up to date only at the top.
fn greedy(
    candidates: &Springs,
    reach: &[f64],
    mut variances: Vec<f64>,
    taken: &[bool],
    wanted: usize,
) -> Vec<usize> {
    variances.iter_mut().for_each(|variance| *variance = variance.max(1e-12));
    let first = variances.clone();
    let worth = |candidate: usize, variances: &[f64]| {
        let (left, right, stiffness) = candidates.get(candidate);
        let squares = |of: &[f64]| of[left].powi(2) + of[right].powi(2);
        let remaining = reach[candidate] * squares(variances) / squares(&first);
        // The bits of numbers that are not negative sort as the numbers do.
        (remaining / (1.0 / f64::from(stiffness) + variances[left] + variances[right])).to_bits()
    };
    let open = (0..candidates.len()).filter(|&candidate| !taken[candidate]);
    let mut queue: BinaryHeap<_> =
        open.map(|candidate| (worth(candidate, &variances), candidate)).collect();
    let mut chosen = Vec::new();
    while chosen.len() < wanted
        && let Some((stale, candidate)) = queue.pop()
    {
        let fresh = worth(candidate, &variances);
        if fresh < stale {
            queue.push((fresh, candidate));
            continue;
        }
        let (left, right, stiffness) = candidates.get(candidate);
        let total = 1.0 / f64::from(stiffness) + variances[left] + variances[right];
        [left, right].into_iter().for_each(|node| variances[node] *= 1.0 - variances[node] / total);
        chosen.push(candidate);
    }
    chosen
}
