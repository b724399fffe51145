//! What is known about the items, and how likely it is under given scores.
//!
//! This layer sees scores, never features; learners see its derivatives, never kinds of evidence.

mod binned;
mod cumulative;
mod derivatives;
mod family;
mod grade_terms;
mod likelihood;
mod link;
mod notices;
mod observed;
mod pairs;
mod sides;
mod slopes;
mod springs;
#[cfg(test)]
mod tests;
mod vote_terms;

use serde::{Deserialize, Serialize};

pub(crate) use binned::{Aggregate, BinnedEvidence};
pub(crate) use cumulative::Cumulative;
pub(crate) use derivatives::Derivatives;
pub use family::Family;
pub(crate) use family::GradeLoss;
pub(crate) use likelihood::{Layout, Likelihood, Parameters, VoteSettings};
pub use link::Link;
pub(crate) use observed::{Observed, weigh_grades};
pub(crate) use pairs::Pairs;
pub(crate) use sides::Sides;
pub(crate) use slopes::Slopes;
pub(crate) use springs::{Springs, Tension};
pub(crate) use vote_terms::VoteModel;

use crate::data::{Dataset, MISSING, Scale, Vote};
use crate::features::Features;
use crate::num::merge_fields;

/// The grades and votes of a set of items, without those that have no weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) items: usize,
    /// The length of the scale, or zero if nothing is graded.
    pub(crate) grades: usize,
    /// Sorted by item; an item may have several.
    pub(crate) observed: Vec<Observed>,
    pub(crate) pairs: Pairs,
}

/// How much evidence a model was fitted to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) items: usize,
    pub(crate) graded: usize,
    pub(crate) pairs: usize,
    pub(crate) votes: f64,
}

merge_fields!(Tally: items, graded, pairs, votes);

impl Evidence {
    pub(crate) fn of(data: &Dataset) -> Self {
        let spans = data.grades.as_ref().map_or(&[][..], |grades| grades.spans());
        let mut observed = Vec::with_capacity(spans.iter().flatten().count());
        observed.extend(spans.iter().enumerate().filter_map(|(item, span)| {
            let weight = data.weight(item);
            span.filter(|_| weight > 0.0).map(|span| Observed::new(item as u32, span, weight))
        }));
        if let Some(ratings) = &data.ratings {
            let rated = ratings.given.iter().map(|one| Observed {
                rater: one.rater,
                ..Observed::new(one.item as u32, one.span, one.count * data.weight(one.item))
            });
            observed.extend(rated.filter(|one| one.weight > 0.0));
            observed.sort_by_key(|one| one.item);
        }
        let grades = data.grades.as_ref().map_or(0, |grades| grades.scale().len());
        let mut evidence =
            Self::new(data.items.rows(), grades, observed, data.votes.pairs().iter().copied());
        evidence.pairs.shuffled =
            Sides::of(&evidence).look_shuffled(!evidence.pairs.rater.is_empty());
        evidence
    }

    pub(crate) fn new(
        items: usize,
        grades: usize,
        observed: Vec<Observed>,
        votes: impl Iterator<Item = Vote>,
    ) -> Self {
        Self::of_parts(items, grades, observed, Pairs::new(items, votes))
    }

    fn of_parts(items: usize, grades: usize, observed: Vec<Observed>, pairs: Pairs) -> Self {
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
        Self::of_parts(
            items.len(),
            self.grades,
            observed.collect(),
            self.pairs.derived(items.len(), votes),
        )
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
        let votes = self.pairs.iter().filter(|vote| pair(vote.left, vote.right));
        Self::of_parts(self.items, self.grades, observed, self.pairs.derived(self.items, votes))
    }

    pub(crate) fn without_votes(&self) -> Self {
        self.filter(|_| true, |_, _| false)
    }

    /// The evidence about the items that have a cell in each of these features.
    pub(crate) fn complete(&self, features: &Features, required: &[usize]) -> Self {
        let is_complete = |item| features.is_complete(item, required);
        self.filter(is_complete, |left, right| is_complete(left) && is_complete(right))
    }

    /// Gives each rater's votes their reliability and each rater's ratings their severity, by the
    /// rater's number. An empty list leaves all raters alike.
    pub(crate) fn set_raters(&mut self, reliability: &[f64], severity: &[f64]) {
        self.pairs.reliability = reliability.to_vec();
        for one in &mut self.observed {
            one.severity = severity.get(one.rater as usize).map_or(0.0, |&value| value as f32);
        }
    }

    /// Whether the votes, or the ratings, come from two named raters or more.
    pub(crate) fn has_raters(&self) -> bool {
        let mut of_ratings = self.observed.iter().map(|one| one.rater).filter(|&r| r != MISSING);
        let first = of_ratings.next();
        of_ratings.any(|rater| Some(rater) != first)
            || self.pairs.rater.windows(2).any(|two| two[0] != two[1])
    }

    /// The scale of the data that this evidence was taken from, unless nothing is graded.
    pub(crate) fn scale<'d>(&self, data: &'d Dataset) -> Option<&'d Scale> {
        data.grades.as_ref().filter(|_| self.has_grades()).map(|grades| grades.scale())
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
