//! What is known about the items, and how likely it is under given scores.
//!
//! This layer sees scores, never features; learners see its derivatives, never kinds of evidence.

mod cumulative;
mod derivatives;
mod grade_terms;
mod likelihood;
mod notices;
mod observed;
mod slopes;
#[cfg(test)]
mod tests;
mod vote_terms;

use serde::{Deserialize, Serialize};

pub(crate) use cumulative::Cumulative;
pub(crate) use derivatives::Derivatives;
pub(crate) use likelihood::{Likelihood, Parameters, VoteSettings};
pub(crate) use observed::Observed;
pub(crate) use slopes::Slopes;
pub(crate) use vote_terms::VoteModel;

use crate::data::{Dataset, Incidence, Vote};

/// The grades and votes of a set of items, without those that have no weight.
#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    pub(crate) items: usize,
    /// The length of the scale, or zero if nothing is graded.
    pub(crate) grades: usize,
    /// Sorted by item; an item may have several.
    pub(crate) observed: Vec<Observed>,
    pub(crate) pairs: Pairs,
}

/// Votes by column, as the vector kernels read them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pairs {
    pub(crate) left: Vec<u32>,
    pub(crate) right: Vec<u32>,
    /// The votes for the left item, for the right item, and for a tie.
    pub(crate) counts: [Vec<f64>; 3],
    pub(crate) incidence: Incidence,
}

/// How much evidence a model was fitted to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) items: usize,
    pub(crate) graded: usize,
    pub(crate) pairs: usize,
    pub(crate) votes: f64,
}

impl Evidence {
    pub(crate) fn of(data: &Dataset) -> Self {
        let spans = data.grades.as_ref().map_or(&[][..], |grades| grades.spans());
        let mut observed = Vec::with_capacity(spans.iter().flatten().count());
        observed.extend(spans.iter().enumerate().filter_map(|(item, span)| {
            let weight = data.weight(item);
            span.filter(|_| weight > 0.0).map(|span| Observed { item: item as u32, span, weight })
        }));
        let grades = data.grades.as_ref().map_or(0, |grades| grades.scale().len());
        Self::new(data.items.rows(), grades, observed, data.votes.pairs().iter().copied())
    }

    pub(crate) fn new(
        items: usize,
        grades: usize,
        observed: Vec<Observed>,
        votes: impl Iterator<Item = Vote>,
    ) -> Self {
        let mut pairs = Pairs::default();
        for vote in votes.filter(|vote| vote.total() > 0.0) {
            pairs.left.push(vote.left as u32);
            pairs.right.push(vote.right as u32);
            for (counts, count) in
                pairs.counts.iter_mut().zip([vote.left_votes, vote.right_votes, vote.ties])
            {
                counts.push(count);
            }
        }
        pairs.incidence = Incidence::new(items, &pairs.left, &pairs.right);
        Self { items, grades: if observed.is_empty() { 0 } else { grades }, observed, pairs }
    }

    /// The evidence about some items, in rising order, which are numbered anew. A pair is kept only
    /// if both of its items are.
    pub(crate) fn take(&self, items: &[u32]) -> Self {
        let mut renumbered = vec![None; self.items];
        for (&item, number) in items.iter().zip(0u32..) {
            renumbered[item as usize] = Some(number);
        }
        let observed = self.observed.iter();
        let observed = observed
            .filter_map(|old| Some(Observed { item: renumbered[old.item as usize]?, ..*old }));
        let votes = self.pairs.iter().filter_map(|vote| {
            Some(Vote {
                left: renumbered[vote.left]? as usize,
                right: renumbered[vote.right]? as usize,
                ..vote
            })
        });
        Self::new(items.len(), self.grades, observed.collect(), votes)
    }

    /// The grades of the items that pass one test and the pairs whose items pass another. The items
    /// keep their numbers.
    pub(crate) fn filter(
        &self,
        item: impl Fn(usize) -> bool,
        pair: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let observed =
            self.observed.iter().copied().filter(|one| item(one.item as usize)).collect();
        Self::new(
            self.items,
            self.grades,
            observed,
            self.pairs.iter().filter(|vote| pair(vote.left, vote.right)),
        )
    }

    pub(crate) fn has_grades(&self) -> bool {
        !self.observed.is_empty()
    }

    pub(crate) fn has_votes(&self) -> bool {
        !self.pairs.left.is_empty()
    }

    /// How much each item counts towards a feature's mean and spread: as much as its grades weigh,
    /// at least once if it has votes, and not at all if nothing is known about it.
    pub(crate) fn item_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0f64; self.items];
        for observed in &self.observed {
            weights[observed.item as usize] += observed.weight;
        }
        for &item in self.pairs.left.iter().chain(&self.pairs.right) {
            weights[item as usize] = weights[item as usize].max(1.0);
        }
        weights
    }

    /// The items that have a grade or a vote, in rising order.
    pub(crate) fn known_items(&self) -> Vec<u32> {
        let mut is_graded = vec![false; self.items];
        self.observed.iter().for_each(|one| is_graded[one.item as usize] = true);
        let is_known = |&item: &u32| {
            is_graded[item as usize] || !self.pairs.incidence.of(item as usize).is_empty()
        };
        (0..self.items as u32).filter(is_known).collect()
    }

    pub(crate) fn tally(&self) -> Tally {
        Tally {
            items: self.items,
            graded: self.observed.chunk_by(|a, b| a.item == b.item).count(),
            pairs: self.pairs.len(),
            votes: self.pairs.counts.iter().flatten().fold(0.0, |total, count| total + count),
        }
    }
}

impl Pairs {
    pub(crate) fn len(&self) -> usize {
        self.left.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Vote> + '_ {
        (0..self.len()).map(|pair| {
            let [left_votes, right_votes, ties] = self.counts.each_ref().map(|counts| counts[pair]);
            Vote {
                left: self.left[pair] as usize,
                right: self.right[pair] as usize,
                left_votes,
                right_votes,
                ties,
            }
        })
    }
}
