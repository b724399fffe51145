//! Votes by column, as the vector kernels read them.

use crate::data::{Incidence, MISSING, Vote};

#[derive(Clone, Debug, Default)]
pub(crate) struct Pairs {
    pub(crate) left: Vec<u32>,
    pub(crate) right: Vec<u32>,
    /// The votes for the left item, for the right item, and for a tie.
    pub(crate) counts: [Vec<f64>; 3],
    pub(crate) incidence: Incidence,
    /// Each pair's rater; empty if they are not named.
    pub(crate) rater: Vec<u32>,
    /// By rater: the factor on the common sharpness. Empty until it is fitted.
    pub(crate) reliability: Vec<f64>,
    /// Whether a bias towards the left side can be told from the scores.
    pub(crate) shuffled: bool,
}

impl Pairs {
    /// Leaves out the pairs that have no votes.
    pub(super) fn new(items: usize, votes: impl Iterator<Item = Vote>) -> Self {
        let mut pairs = Self::default();
        for vote in votes.filter(|vote| vote.total() > 0.0) {
            pairs.left.push(vote.left as u32);
            pairs.right.push(vote.right as u32);
            for (counts, count) in
                pairs.counts.iter_mut().zip([vote.left_votes, vote.right_votes, vote.ties])
            {
                counts.push(count);
            }
            if vote.rater != MISSING {
                pairs.rater.push(vote.rater);
            }
        }
        Self { incidence: Incidence::new(items, &pairs.left, &pairs.right), ..pairs }
    }

    /// Other pairs from the same raters, shown in the same way.
    pub(super) fn derived(&self, items: usize, votes: impl Iterator<Item = Vote>) -> Self {
        Self {
            reliability: self.reliability.clone(),
            shuffled: self.shuffled,
            ..Self::new(items, votes)
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.left.len()
    }

    pub(crate) fn get(&self, pair: usize) -> Vote {
        let [left_votes, right_votes, ties] = self.counts.each_ref().map(|counts| counts[pair]);
        Vote {
            left: self.left[pair] as usize,
            right: self.right[pair] as usize,
            left_votes,
            right_votes,
            ties,
            rater: self.rater.get(pair).copied().unwrap_or(MISSING),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Vote> + '_ {
        (0..self.len()).map(|pair| self.get(pair))
    }

    /// The reliability of a pair's rater.
    #[inline(always)]
    pub(crate) fn reliability_of(&self, pair: usize) -> f64 {
        if self.reliability.is_empty() { 1.0 } else { self.reliability[self.rater[pair] as usize] }
    }

    /// Whether the sides look drawn at random, or swapped on purpose.
    ///
    /// Tables often have the winner, the baseline or the lower id on the left. A position bias would
    /// then swallow real differences, so it takes both sides winning, and either pairs that were shown
    /// both ways or a log of raters' votes in which no item keeps to one side.
    pub(super) fn look_shuffled(&self, items: usize) -> bool {
        const FEWEST_VOTES: f64 = 20.0;

        let [left, right] = [0, 1].map(|side| self.counts[side].iter().sum::<f64>());
        if left + right < FEWEST_VOTES || left.min(right) <= 0.1 * (left + right) {
            return false;
        }
        // By other item: the last item that met it from the left, and from the right.
        let mut met = vec![[usize::MAX; 2]; items];
        let (mut ends, mut both_ways, mut voted, mut one_sided, mut chances) = (0, 0, 0, 0.0, 0.0);
        for item in 0..items {
            let mut sides = [0.0f64; 2];
            for edge in self.incidence.of(item) {
                let (met, side) = (&mut met[edge.other as usize], usize::from(edge.is_from_left()));
                if std::mem::replace(&mut met[side], item) != item {
                    sides[side] += 1.0;
                    ends += 1;
                    both_ways += 2 * usize::from(met[1 - side] == item);
                }
            }
            let count = sides[0] + sides[1];
            voted += usize::from(count > 0.0);
            // Their ratio is the correlation between the sides that one item takes in two pairs.
            one_sided += (sides[0] - sides[1]).powi(2) - count;
            chances += count * (count - 1.0);
        }
        let mixed = ends >= 4 * voted && one_sided < 0.1 * chances;
        5 * both_ways >= ends || (mixed && !self.rater.is_empty())
    }
}
