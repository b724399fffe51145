//! The best split of one leaf, from its histogram.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::bins::{BinnedColumn, Bins};
use super::histogram::{BinSums, Histogram, Units};
use super::settings::BoostPlan;
use super::tree::Test;
use crate::num::vectorized;

/// Sorting categories finds a gain even in noise: this much of the noise for each of them.
const CATEGORY_LUCK: f32 = 0.3;

/// A leaf's sums, and the range that monotone constraints leave its value.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) sums: BinSums,
    pub(super) bounds: [f32; 2],
}

pub(super) struct Candidate {
    /// Twice the fall in the loss, to second order.
    pub(super) gain: f32,
    pub(super) column: usize,
    pub(super) test: Test,
    /// The sums of the rows that pass the test.
    pub(super) moved: BinSums,
}

/// One place in a list of running sums, with what the two sides are then worth.
#[derive(Clone, Copy)]
struct Cut {
    worth: f32,
    last: usize,
    below: BinSums,
}

/// What the search needs to know in one round.
#[derive(Clone, Copy)]
pub(super) struct SplitSearch<'a> {
    pub(super) plan: &'a BoostPlan,
    pub(super) columns: &'a [BinnedColumn],
    pub(super) units: Units,
}

impl SplitSearch<'_> {
    /// The Newton step of a leaf.
    #[inline(always)]
    pub(super) fn value(&self, node: Node) -> f32 {
        self.step(node).0
    }

    /// The Newton step, and twice the loss that it saves.
    #[inline(always)]
    fn step(&self, Node { sums, bounds }: Node) -> (f32, f32) {
        let pull = -(sums.slope() as f32) * self.units.slope;
        let stiffness = (sums.curvature() as f32 + 0.5) * self.units.curvature + self.plan.l2;
        let free = pull / stiffness;
        let raised = if free > bounds[0] { free } else { bounds[0] };
        let value = if raised < bounds[1] { raised } else { bounds[1] };
        (value, value * (2.0 * pull - stiffness * value))
    }

    pub(super) fn best(
        &self,
        node: Node,
        histogram: &Histogram,
        random: &mut ChaCha8Rng,
    ) -> Option<Candidate> {
        if node.sums.curvature() / 2 < self.least_curvature() {
            return None;
        }
        let unsplit = self.step(node).1;
        // Less than this is rounding.
        let (mut highest, mut best) = (unsplit + 1e-5 * unsplit.abs(), None);
        let mut left = self.columns.len();
        let mut wanted = (self.plan.colsample * left as f64).ceil() as usize;
        for (column, running) in histogram.columns(self.columns).enumerate() {
            let is_drawn = wanted == left || random.random_ratio(wanted as u32, left as u32);
            (left, wanted) = (left - 1, wanted - usize::from(is_drawn));
            let found = is_drawn.then(|| match self.columns[column].bins {
                Bins::Edges(_) => {
                    self.of_numbers(node, running, self.plan.directions[column], highest, random)
                }
                Bins::Levels(_) => self.of_categories(node, running, highest, random),
            });
            if let Some((worth, test, moved)) = found.flatten() {
                (highest, best) =
                    (worth, Some(Candidate { gain: worth - unsplit, column, test, moved }));
            }
        }
        best
    }

    fn of_numbers(
        &self,
        node: Node,
        running: &[BinSums],
        direction: f32,
        to_beat: f32,
        random: &mut ChaCha8Rng,
    ) -> Option<(f32, Test, BinSums)> {
        let (missing, none) = (running[0], BinSums::default());
        let mut best = self.cut(node, running, none, direction, random).map(|cut| {
            // Where no cell was missing, those of new items follow the greater part.
            (cut, missing == none && cut.below.curvature() < node.sums.curvature() / 2)
        });
        if missing != none
            && let Some(cut) = self.cut(node, running, missing, direction, random)
            && best.is_none_or(|(best, _)| cut.worth > best.worth)
        {
            best = Some((cut, true));
        }
        let (cut, missing_moves) = best.filter(|(cut, _)| cut.worth > to_beat)?;
        let test = if missing_moves { Test::AboveOrMissing } else { Test::Above };
        Some((cut.worth, test(cut.last as u8), node.sums - cut.below))
    }

    /// Sorts the categories by their own Newton steps, and cuts that order.
    fn of_categories(
        &self,
        node: Node,
        running: &[BinSums],
        to_beat: f32,
        random: &mut ChaCha8Rng,
    ) -> Option<(f32, Test, BinSums)> {
        let (mut levels, mut count, mut before) =
            ([(0.0, 0, BinSums::default()); 256], 0, BinSums::default());
        for (bin, &total) in running.iter().enumerate() {
            let sums = total - std::mem::replace(&mut before, total);
            levels[count] = (self.value(Node { sums, ..node }), bin as u8, sums);
            count += usize::from(sums != BinSums::default());
        }
        let levels = &mut levels[..count];
        levels.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let (mut sorted, mut total) = ([BinSums::default(); 256], BinSums::default());
        for (running, level) in sorted.iter_mut().zip(&*levels) {
            total += level.2;
            *running = total;
        }
        let cut = self.cut(node, &sorted[..count], BinSums::default(), 0.0, random)?;
        let luck = CATEGORY_LUCK * self.units.noise * count.saturating_sub(2) as f32;
        (cut.worth - luck > to_beat).then(|| {
            // The lesser part moves, so categories that this leaf never saw follow the greater.
            let (lower, upper) = levels.split_at(cut.last + 1);
            let lower_moves = cut.below.curvature() < node.sums.curvature() / 2;
            let (moved, sums) =
                if lower_moves { (lower, cut.below) } else { (upper, node.sums - cut.below) };
            (cut.worth - luck, Test::Among(moved.iter().map(|level| level.1).collect()), sums)
        })
    }

    /// The best place to cut running sums, from which `apart` is first taken to the upper side.
    fn cut(
        &self,
        node: Node,
        running: &[BinSums],
        apart: BinSums,
        direction: f32,
        random: &mut ChaCha8Rng,
    ) -> Option<Cut> {
        let least = self.least_curvature();
        let first = running.partition_point(|&sums| (sums - apart).curvature() < least);
        let end = running.partition_point(|&sums| (node.sums - sums + apart).curvature() >= least);
        let allowed = running.get(first..end).filter(|allowed| !allowed.is_empty())?;
        let worth = |sums: BinSums| self.worth(node, sums - apart, direction);
        let (index, worth) = match self.plan.split_candidates {
            Some(count) if count < allowed.len() => {
                let draws =
                    (0..count).map(|_| random.random_range(0..allowed.len() as u32) as usize);
                draws
                    .map(|index| (index, worth(allowed[index])))
                    .max_by(|a, b| a.1.total_cmp(&b.1))?
            }
            _ => self.best_of(node, allowed, apart, direction),
        };
        Some(Cut { worth, last: first + index, below: allowed[index] - apart })
    }

    /// The index and worth of the best cut. Empty bins make equal cuts, and it is the middle one.
    fn best_of(
        &self,
        node: Node,
        allowed: &[BinSums],
        apart: BinSums,
        direction: f32,
    ) -> (usize, f32) {
        // The bits of a float that is not negative sort as it does, and integer maxima vectorise.
        let best = vectorized(
            #[inline(always)]
            || {
                let mut best = 0;
                for (&sums, index) in allowed.iter().zip(0..256u32) {
                    let worth = self.worth(node, sums - apart, direction);
                    let bits = if worth > 0.0 { worth.to_bits() } else { 0 };
                    best = best.max(bits & !0xFF | index);
                }
                best
            },
        );
        let last = (best & 0xFF) as usize;
        let equal = allowed[..last].iter().rev().take_while(|&&sums| sums == allowed[last]).count();
        (last - equal.div_ceil(2), self.worth(node, allowed[last] - apart, direction))
    }

    /// What both sides' steps save, or minus infinity if they go against `direction`.
    #[inline(always)]
    fn worth(&self, node: Node, below: BinSums, direction: f32) -> f32 {
        let lower = self.step(Node { sums: below, ..node });
        let upper = self.step(Node { sums: node.sums - below, ..node });
        if direction * (upper.0 - lower.0) < 0.0 { f32::NEG_INFINITY } else { lower.1 + upper.1 }
    }

    fn least_curvature(&self) -> i32 {
        ((self.plan.min_leaf_weight / self.units.curvature) as i32).max(1)
    }
}
