//! Evidence summed by rounded score: all that thresholds and vote parameters need of any number of rows.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::{Evidence, Observed};
use crate::base::Notice;
use crate::data::{Span, Vote};
use crate::num::{Merge, merge_fields};

/// Its scores are whole numbers of steps, which the caller chooses.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct BinnedEvidence {
    /// The weight of each grade at each score.
    grades: BTreeMap<(i32, Span), f64>,
    /// The counts at each gap between the left score and the right.
    votes: BTreeMap<i32, [f64; 3]>,
    observations: usize,
}

/// A few items that stand for many rows: their likelihood is that of the rows at their rounded scores.
pub(crate) struct Aggregate {
    pub(crate) evidence: Evidence,
    pub(crate) scores: Vec<f64>,
    observations: usize,
}

merge_fields!(BinnedEvidence: grades, votes, observations);

impl BinnedEvidence {
    pub(crate) fn new(evidence: &Evidence, steps_of: impl Fn(usize) -> f64) -> Self {
        let rounded = |steps: f64| steps.round() as i32;
        let grade = |one: &Observed| ((rounded(steps_of(one.item as usize)), one.span), one.weight);
        let vote = |vote: Vote| {
            let gap = rounded(steps_of(vote.left) - steps_of(vote.right));
            (gap, [vote.left_votes, vote.right_votes, vote.ties])
        };
        Self {
            grades: totals(evidence.observed.iter().map(grade)),
            votes: totals(evidence.pairs.iter().map(vote)),
            observations: evidence.observed.len(),
        }
    }

    pub(crate) fn unfold(&self, grades: usize, step: f64, shuffled: bool) -> Aggregate {
        let graded = self.grades.keys().map(|&(score, _)| score);
        let steps =
            Vec::from_iter(graded.chain(self.votes.keys().copied()).collect::<BTreeSet<_>>());
        let item_at = |score: i32| steps.partition_point(|&other| other < score);
        let observed = (self.grades.iter())
            .map(|(&(score, span), &weight)| Observed::new(item_at(score) as u32, span, weight));
        // Every vote is against one more item, whose score is zero.
        let votes = self.votes.iter().map(|(&gap, &[left, right, ties])| Vote {
            ties,
            ..Vote::new(item_at(gap), steps.len(), left, right)
        });
        let mut evidence = Evidence::new(steps.len() + 1, grades, observed.collect(), votes);
        evidence.pairs.shuffled = shuffled;
        let scores = steps.iter().map(|&score| step * f64::from(score)).chain([0.0]).collect();
        Aggregate { evidence, scores, observations: self.observations }
    }
}

impl Aggregate {
    /// A warning if the scores agree with the votes and run against the grades, or the other way round.
    pub(crate) fn reversal(&self) -> Option<Notice> {
        let weight: f64 = self.evidence.observed.iter().map(|one| one.weight).sum();
        self.evidence
            .reversal_of_rows(&self.scores, |one| one.weight / weight * self.observations as f64)
    }
}

fn totals<K: Hash + Ord, T: Merge + Default>(rows: impl Iterator<Item = (K, T)>) -> BTreeMap<K, T> {
    let mut totals: HashMap<K, T> = HashMap::new();
    rows.for_each(|(key, value)| totals.entry(key).or_default().merge(value));
    totals.into_iter().collect()
}
