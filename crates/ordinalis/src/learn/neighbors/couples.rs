//! The exact search for the pairs `(a, b)` with the smallest `d(query, a) + d(neighbour, b)`.
//!
//! It walks outward from the query and from the neighbour, over the pairs that touch each item that
//! it meets. A pair not yet seen has both of its items beyond the two frontiers, so the walk stops
//! once their distances add up to the worst of the best pairs.

use super::nearest::Points;
use crate::data::Incidence;
use crate::num::{prefetch, prefetch_all, squared_distance, vectorized};

/// The voted items and their pairs. Each pair counts in both directions.
#[derive(Clone, Debug)]
pub(super) struct Couples {
    pub(super) items: Points,
    incidence: Incidence,
    /// The share of its votes that each pair's left item won; a tie counts half.
    shares: Vec<f64>,
}

/// One of the two points of a comparison, with the voted items nearest to it, nearest first.
pub(super) struct Centre<'a> {
    pub(super) point: &'a [f64],
    pub(super) nearest: &'a [u32],
}

impl Couples {
    pub(super) fn new(items: Points, left: &[u32], right: &[u32], shares: Vec<f64>) -> Self {
        Self { incidence: Incidence::new(items.len(), left, right), items, shares }
    }

    /// How many nearest items a walk is likely to need on each side to find `count` pairs.
    pub(super) fn reach(&self, count: usize) -> usize {
        // If pairs were random, lists of this length would have 1.5 * count pairs between them.
        let share = (1.5 * count as f64 / (2 * self.shares.len()) as f64).sqrt();
        ((share * self.items.len() as f64) as usize).saturating_add(8).min(self.items.len())
    }

    /// Starts to load what the next steps of a walk read, which would else wait for memory at every
    /// pair. An item's edges must have arrived before the points that they name can be asked for.
    #[inline(always)]
    fn fetch_ahead(&self, nearest: &[u32]) {
        if let Some(&later) = nearest.get(3) {
            prefetch_all(self.items.point(later));
            self.incidence.of(later as usize).iter().step_by(8).for_each(prefetch);
        }
        for edge in nearest.get(1).map_or(&[][..], |&next| self.incidence.of(next as usize)) {
            prefetch_all(self.items.point(edge.other));
        }
    }

    /// The mean share that the query's side wins in the `count` nearest pairs, apart from those that
    /// touch the item `held_out`.
    pub(super) fn mean_share(
        &self,
        query: Centre,
        neighbour: Centre,
        count: usize,
        held_out: Option<u32>,
    ) -> f64 {
        let mut walk =
            Walk { couples: self, count, held_out, best: Vec::new(), worst: f64::INFINITY };
        let mut longer: Option<Vec<u32>> = None;
        loop {
            let nearest = longer.as_deref().unwrap_or(query.nearest);
            let centres = [&Centre { nearest, ..query }, &neighbour];
            let finished = vectorized(
                #[inline(always)]
                || walk.run(centres),
            );
            if finished || nearest.len() == self.items.len() {
                break;
            }
            longer = self.items.nearest(&[query.point], 4 * nearest.len()).pop();
        }
        let share = |&(_, id): &(f64, u32)| {
            let left_share = self.shares[id as usize / 2];
            if id % 2 == 0 { left_share } else { 1.0 - left_share }
        };
        if walk.best.is_empty() {
            0.5
        } else {
            walk.best.iter().map(share).sum::<f64>() / walk.best.len() as f64
        }
    }
}

struct Walk<'a> {
    couples: &'a Couples,
    count: usize,
    held_out: Option<u32>,
    /// Distances and edge ids, seen from the query's side, nearest first.
    best: Vec<(f64, u32)>,
    /// The distance to beat: infinite until `best` is full.
    worst: f64,
}

impl Walk<'_> {
    /// Walks the two lists in step, and says whether they were long enough to prove the result.
    #[inline(always)]
    fn run(&mut self, centres: [&Centre; 2]) -> bool {
        let Couples { items, incidence, .. } = self.couples;
        let mut frontiers = [0.0; 2];
        for step in 0..centres[0].nearest.len() {
            for side in 0..2 {
                let Some(&item) = centres[side].nearest.get(step) else { continue };
                self.couples.fetch_ahead(&centres[side].nearest[step..]);
                let near = squared_distance(centres[side].point, items.point(item)).sqrt();
                frontiers[side] = near;
                if frontiers[0] + frontiers[1] >= self.worst {
                    return true;
                }
                for edge in incidence.of(item as usize) {
                    let far_squared =
                        squared_distance(centres[1 - side].point, items.point(edge.other));
                    let room = self.worst - near;
                    if far_squared <= room * room
                        && self.held_out.is_none_or(|own| own != item && own != edge.other)
                    {
                        self.offer(near + far_squared.sqrt(), edge.id ^ side as u32);
                    }
                }
            }
        }
        false
    }

    fn offer(&mut self, distance: f64, id: u32) {
        // A pair whose items are both near is met from both sides.
        if distance >= self.worst || self.best.iter().any(|&(_, seen)| seen == id) {
            return;
        }
        self.best
            .insert(self.best.partition_point(|&(other, _)| other <= distance), (distance, id));
        if self.best.len() >= self.count {
            self.best.truncate(self.count);
            self.worst = self.best[self.count - 1].0;
        }
    }
}
