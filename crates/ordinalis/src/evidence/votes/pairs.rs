//! Votes by column, as the vector kernels read them.

use serde::{Deserialize, Serialize};

use crate::data::{Incidence, MISSING, Vote};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pairs {
    pub(crate) left: Vec<u32>,
    pub(crate) right: Vec<u32>,
    /// The votes for the left item, for the right item, and for a tie.
    pub(crate) counts: [Vec<f64>; 3],
    pub(crate) incidence: Incidence,
    /// Each pair's rater; empty if they are not named.
    pub(crate) rater: Vec<u32>,
    /// Whether a bias towards the left side can be told from the scores.
    pub(crate) shuffled: bool,
}

impl Pairs {
    /// Leaves out the pairs that have no votes.
    pub(crate) fn new(items: usize, votes: impl Iterator<Item = Vote>) -> Self {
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
}
