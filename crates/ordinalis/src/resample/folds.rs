//! Which items each of several fits holds out, so that they get scores that never saw their evidence.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::Copies;
use crate::base::Notice;
use crate::evidence::{Evidence, Tally};
use crate::num::scrambled;
use crate::solve::Task;

/// The fold of an item that no fit holds out.
const NEVER: u8 = u8::MAX;

/// Into how many parts the items are divided, and how many of those are folds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FoldCounts {
    parts: usize,
    pub(crate) count: usize,
}

impl FoldCounts {
    /// For early stopping. Every item of a small table is held out once, so none is wasted; a
    /// large table needs only as many folds as hold out enough items to judge by.
    pub(crate) fn for_stopping(tally: &Tally) -> Self {
        const ENOUGH: usize = 10_000;

        let scored = if tally.graded > 0 { tally.graded } else { tally.items };
        let usual = if tally.items < 3000 { 8 } else { 5 };
        // A pair is judged only if both of its items are held out, so votes need wide folds.
        let most = if tally.pairs > 0 { 10 } else { 100 };
        let parts = (scored / (ENOUGH / 2)).clamp(usual, most.max(usual));
        Self { parts, count: (parts * ENOUGH / scored).clamp(1, parts) }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Folds {
    fold_of: Vec<u8>,
    count: usize,
}

impl Folds {
    /// Assigns the items, grade by grade, into `parts` (at most 254), of which the first `count` are
    /// folds. Other items are in none.
    fn new(
        evidence: &Evidence,
        mut items: Vec<u32>,
        (parts, count): (usize, usize),
        seed: u64,
    ) -> Self {
        let mut grade_of = vec![u16::MAX; evidence.items()];
        for one in evidence.observed() {
            grade_of[one.item as usize] = one.span.low;
        }

        items.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        items.sort_by_key(|&item| grade_of[item as usize]);
        let count = count.min(items.len());
        let mut fold_of = vec![NEVER; evidence.items()];
        for (&item, part) in items.iter().zip((0..parts).cycle()) {
            fold_of[item as usize] = if part < count { part as u8 } else { NEVER };
        }
        Self { fold_of, count }
    }

    /// Copies of a row stay in its fold, with a note.
    pub(crate) fn for_stopping(task: &Task, notices: &mut Vec<Notice>) -> Self {
        let (evidence, FoldCounts { parts, count }) =
            (task.evidence, FoldCounts::for_stopping(&task.evidence.tally()));
        let Some(copies) = Copies::find(task.features, evidence) else {
            return Self::new(evidence, evidence.known_items(), (parts, count), task.seed);
        };
        notices.push(copies.notice());
        let mut originals = evidence.known_items();
        originals.retain(|&item| copies.originals[item as usize] == item as usize);
        let folds = Self::new(evidence, originals, (parts, count), task.seed);
        Self {
            fold_of: copies.originals.iter().map(|&original| folds.fold_of[original]).collect(),
            ..folds
        }
    }

    /// Assigns items by their numbers alone, so that all copies of an item land in one fold.
    pub(crate) fn by_number(
        numbers: &[u32],
        FoldCounts { parts, count }: FoldCounts,
        key: u32,
    ) -> Self {
        let fold = |&number: &u32| {
            let part = (u64::from(scrambled(number, key)) * parts as u64) >> 32;
            if part < count as u64 { part as u8 } else { NEVER }
        };
        Self { fold_of: numbers.iter().map(fold).collect(), count }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The fold that holds this item out, if any does.
    pub(crate) fn of(&self, item: usize) -> Option<usize> {
        Some(self.fold_of[item]).filter(|&fold| fold != NEVER).map(usize::from)
    }

    /// The items that some fold holds out, in rising order.
    pub(crate) fn held_out(&self) -> Vec<u32> {
        (0..self.fold_of.len() as u32).filter(|&item| self.of(item as usize).is_some()).collect()
    }

    /// All that each fold may learn from: no grade of its items, and no vote that touches one.
    pub(crate) fn training(&self, evidence: &Evidence) -> Vec<Evidence> {
        let of_fold = |fold| {
            let seen = |item| self.of(item) != Some(fold);
            evidence.filter(seen, |left, right| seen(left) && seen(right))
        };
        (0..self.count).map(of_fold).collect()
    }
}
