//! What is known about the items, and how likely it is under given scores.
//!
//! This layer sees scores, and learners see its derivatives, never the kinds of evidence. Each kind
//! is a folder that implements the trait in `kind`, and has its place in `likelihood`.

mod binned;
mod comparisons;
mod derivatives;
mod grades;
mod kind;
mod likelihood;
mod notices;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub(crate) use binned::{Aggregate, BinnedEvidence};
pub(crate) use comparisons::{Pairs, Sides, VoteModel, VoteSettings};
pub(crate) use derivatives::{Derivatives, Incident, Terms};
pub(crate) use grades::{Cumulative, Grading, Observed, Row, is_centred, weigh_grades};
pub use grades::{Family, Link, Spacing};
pub(crate) use kind::Order;
pub(crate) use likelihood::{Layout, Likelihood, Slopes};

use crate::base::Notice;
use crate::data::{Dataset, Scale, Vote};
use crate::features::Features;
use crate::num::merge_fields;

/// The grades and comparisons of a set of items, without those that have no weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    items: usize,
    grades: usize,
    observed: Vec<Observed>,
    pairs: Pairs,
    raters: HeldRaters,
    /// Each one's own evidence about the same items, which no likelihood of this one includes.
    judges: Vec<Evidence>,
}

/// The raters as a likelihood takes them if it does not fit them, by their numbers. An empty list
/// leaves all alike.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct HeldRaters {
    /// How much lower than an item's score each sees it.
    pub(crate) severity: Vec<f64>,
    /// The factor on the common sharpness.
    pub(crate) reliability: Vec<f64>,
}

/// How much evidence a model was fitted to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) items: usize,
    pub(crate) graded: usize,
    /// With those inside rankings.
    pub(crate) pairs: usize,
    pub(crate) votes: f64,
    pub(crate) rankings: f64,
}

merge_fields!(Tally: items, graded, pairs, votes, rankings);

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
        let mut evidence = Self {
            pairs: Pairs::of(data),
            judges: data.judges.iter().map(|(_, judged)| Self::of(judged)).collect(),
            ..Self::new(data.items.rows(), grades, observed, std::iter::empty())
        };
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
        let (grades, pairs) =
            (if observed.is_empty() { 0 } else { grades }, Pairs::new(items, votes));
        Self { items, grades, observed, pairs, raters: HeldRaters::default(), judges: Vec::new() }
    }

    pub(crate) fn items(&self) -> usize {
        self.items
    }

    /// The length of the scale, or zero if nothing is graded.
    pub(crate) fn grades(&self) -> usize {
        self.grades
    }

    /// The grades and ratings, sorted by item.
    pub(crate) fn observed(&self) -> &[Observed] {
        &self.observed
    }

    pub(crate) fn pairs(&self) -> &Pairs {
        &self.pairs
    }

    pub(crate) fn judges(&self) -> &[Evidence] {
        &self.judges
    }

    /// Whether there are several raters, controls or judges, whose effects some fit must tell.
    pub(crate) fn has_rater_effects(&self) -> bool {
        self.rater_counts() != [0; 2] || !self.pairs.spreads.is_empty() || !self.judges.is_empty()
    }

    /// Fits a bias to one side, or not, as was asked. Otherwise says what was made of votes that lean.
    pub(crate) fn settle_sides(&mut self, position_bias: Option<bool>) -> Option<Notice> {
        let Some(asked) = position_bias else {
            return Sides::of_wins(&self.pairs).notice(self.pairs.shuffled);
        };
        self.pairs.shuffled = asked;
        None
    }

    /// Multiplies each grade's weight by its factor.
    pub(crate) fn weigh_grades(&mut self, factors: &[f64]) {
        weigh_grades(&mut self.observed, factors);
    }

    /// Other evidence on the same scale and from the same raters.
    fn derived(
        &self,
        items: usize,
        observed: Vec<Observed>,
        pairs: Pairs,
        judges: Vec<Self>,
    ) -> Self {
        let alone = Self::new(items, self.grades, observed, std::iter::empty());
        Self { raters: self.raters.clone(), pairs, judges, ..alone }
    }

    /// The evidence about some items, in rising order, which are numbered anew. A pair is kept only
    /// if both of its items are, and a ranking keeps the order of those that are.
    pub(crate) fn take(&self, items: &[u32]) -> Self {
        let mut renumbered = vec![None; self.items];
        for (&item, number) in items.iter().zip(0u32..) {
            renumbered[item as usize] = Some(number);
        }
        let observed = self.observed.iter();
        let observed = observed
            .filter_map(|old| Some(Observed { item: renumbered[old.item as usize]?, ..*old }));
        let number = |item: usize| Some(renumbered[item]? as usize);
        let renumber = |vote: Vote| {
            Some(Vote { left: number(vote.left)?, right: number(vote.right)?, ..vote })
        };
        let judges = self.judges.iter().map(|judge| judge.take(items)).collect();
        self.derived(
            items.len(),
            observed.collect(),
            self.pairs.derived(items.len(), renumber, number),
            judges,
        )
    }

    /// The grades of the items that pass one test and the pairs whose items pass another, from the
    /// judges too. A ranking keeps the items that would pass as a pair with themselves. The items keep
    /// their numbers.
    pub(crate) fn filter(
        &self,
        item: impl Fn(usize) -> bool,
        pair: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let judges = self.judges.iter().map(|judge| judge.filter_own(&item, &pair)).collect();
        Self { judges, ..self.filter_own(&item, &pair) }
    }

    /// The same, without the judges.
    fn filter_own(
        &self,
        item: impl Fn(usize) -> bool,
        pair: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let observed =
            self.observed.iter().copied().filter(|one| item(one.item as usize)).collect();
        let kept = |vote: Vote| pair(vote.left, vote.right).then_some(vote);
        let pairs = self.pairs.derived(self.items, kept, |item| pair(item, item).then_some(item));
        self.derived(self.items, observed, pairs, Vec::new())
    }

    /// Without the people's comparisons of any kind.
    pub(crate) fn without_votes(&self) -> Self {
        self.derived(self.items, self.observed.clone(), Pairs::default(), self.judges.clone())
    }

    /// The people's comparisons alone.
    pub(crate) fn without_grades(&self) -> Self {
        self.derived(self.items, Vec::new(), self.pairs.clone(), Vec::new())
    }

    /// The same evidence, with a pair for each outcome that has votes.
    pub(crate) fn by_outcome(&self) -> Self {
        let split = |vote: Vote| {
            let none = Vote { left_votes: 0.0, right_votes: 0.0, ties: 0.0, ..vote };
            let Vote { left_votes, right_votes, ties, .. } = vote;
            [Vote { left_votes, ..none }, Vote { right_votes, ..none }, Vote { ties, ..none }]
        };
        let pairs = self.pairs.derived(self.items, split, Some);
        self.derived(self.items, self.observed.clone(), pairs, self.judges.clone())
    }

    /// The evidence about the items that have a cell in each of these features.
    pub(crate) fn complete(&self, features: &Features, required: &[usize]) -> Self {
        let is_complete = |item| features.is_complete(item, required);
        self.filter(is_complete, |left, right| is_complete(left) && is_complete(right))
    }

    pub(crate) fn hold_raters(&mut self, raters: HeldRaters) {
        self.raters = raters;
    }

    /// The reliability at which a vote's rater is held.
    pub(crate) fn reliability_of(&self, vote: &Vote) -> f64 {
        self.raters.reliability.get(vote.rater as usize).copied().unwrap_or(1.0)
    }

    /// One more than the highest number of a rater, of the ratings and of the votes; zero unless
    /// there are two raters or more.
    pub(crate) fn rater_counts(&self) -> [usize; 2] {
        fn count(mut raters: impl Iterator<Item = u32> + Clone) -> usize {
            // One pass without a branch settles the usual case, in which none is named.
            let count = raters.clone().fold(0, |most, rater| rater.wrapping_add(1).max(most));
            let are_several = count > 0 && raters.any(|rater| rater < count - 1);
            if are_several { count as usize } else { 0 }
        }
        [count(self.observed.iter().map(|one| one.rater)), count(self.pairs.rater.iter().copied())]
    }

    /// Whether some item has several pieces of evidence, so that its own effect differs from noise.
    pub(crate) fn repeats_items(&self) -> bool {
        self.has_votes() || self.repeats_grades()
    }

    pub(crate) fn repeats_grades(&self) -> bool {
        self.observed.windows(2).any(|two| two[0].item == two[1].item)
    }

    /// How much each rater has rated, and voted, as far as [`rater_counts`](Self::rater_counts) go.
    pub(crate) fn rater_weights(&self) -> [Vec<f64>; 2] {
        let [mut rated, mut voted] = self.rater_counts().map(|count| vec![0.0; count]);
        for one in self.observed.iter() {
            rated.get_mut(one.rater as usize).into_iter().for_each(|total| *total += one.weight);
        }
        for vote in self.pairs.iter() {
            voted.get_mut(vote.rater as usize).into_iter().for_each(|total| *total += vote.total());
        }
        [rated, voted]
    }

    /// Whether there are grades, and other evidence that may see a score of its own.
    pub(crate) fn has_two_sources(&self) -> bool {
        self.has_grades() && self.has_votes()
    }

    /// The scale of the data that this evidence was taken from, unless nothing is graded.
    pub(crate) fn scale<'d>(&self, data: &'d Dataset) -> Option<&'d Scale> {
        data.grades.as_ref().filter(|_| self.has_grades()).map(|grades| grades.scale())
    }

    pub(crate) fn has_grades(&self) -> bool {
        !self.observed.is_empty()
    }

    /// Whether people compared items, in any way.
    pub(crate) fn has_votes(&self) -> bool {
        !self.pairs.left.is_empty()
    }

    /// How much each item counts towards a feature's mean and spread: as much as its grades weigh,
    /// at least once if it was compared or judged, and not at all if nothing is known about it.
    pub(crate) fn item_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0f64; self.items];
        for observed in &self.observed {
            weights[observed.item as usize] += observed.weight;
        }
        let judged: Vec<u32> = self.judges.iter().flat_map(Self::known_items).collect();
        for &item in self.pairs.left.iter().chain(&self.pairs.right).chain(&judged) {
            weights[item as usize] = weights[item as usize].max(1.0);
        }
        weights
    }

    /// The same, but all items alike if nothing is known of any.
    pub(crate) fn scaling_weights(&self) -> Vec<f64> {
        let mut weights = self.item_weights();
        if weights.iter().all(|&weight| weight == 0.0) {
            weights.fill(1.0);
        }
        weights
    }

    /// The items that have a grade or a vote, from people or judges, in rising order.
    pub(crate) fn known_items(&self) -> Vec<u32> {
        let mut is_graded = vec![false; self.items];
        self.observed.iter().for_each(|one| is_graded[one.item as usize] = true);
        self.judges
            .iter()
            .flat_map(Self::known_items)
            .for_each(|item| is_graded[item as usize] = true);
        let is_known = |&item: &u32| {
            is_graded[item as usize] || !self.pairs.incidence.of(item as usize).is_empty()
        };
        (0..self.items as u32).filter(is_known).collect()
    }

    /// The chance of a grade that a model would call impossible: all of them share half an observation.
    pub(crate) fn least_probability(&self, observations: usize) -> f64 {
        0.5 / ((observations + 1) * self.grades.max(1)) as f64
    }

    pub(crate) fn tally(&self) -> Tally {
        Tally {
            items: self.items,
            graded: self.observed.chunk_by(|a, b| a.item == b.item).count(),
            pairs: self.pairs.len(),
            votes: self.pairs.total(self.pairs.voted()),
            rankings: self.pairs.ranked(),
        }
    }
}
