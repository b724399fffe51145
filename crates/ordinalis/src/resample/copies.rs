//! Rows that are copies of each other, as in a bootstrap sample. A fold that held out one and learned
//! from another would be rewarded for memorising.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use rayon::prelude::*;

use crate::base::{Notice, counted};
use crate::evidence::Evidence;
use crate::features::{Feature, Features};

pub(crate) struct Copies {
    /// For each item, the first one that it is a copy of, or itself.
    pub(crate) originals: Vec<usize>,
}

impl Copies {
    /// Graded items with the same features and the same grade, if such items nearly always agree. Where
    /// they often differ, they are separate observations of a few patterns, which new items repeat too.
    pub(crate) fn find(features: &Features, evidence: &Evidence) -> Option<Self> {
        const AGREEING: f64 = 0.95;
        let key = |item: usize| {
            let mut hasher = FixedState::default().build_hasher();
            for feature in &features.columns {
                match feature {
                    Feature::Number(numbers) => numbers.get(item).to_bits().hash(&mut hasher),
                    Feature::Category { codes, .. } => codes[item].hash(&mut hasher),
                    Feature::Sparse(rows) => rows
                        .row(item)
                        .iter()
                        .for_each(|(at, x)| (at, x.to_bits()).hash(&mut hasher)),
                }
            }
            hasher.finish()
        };
        let by_item: Vec<_> = evidence.observed().chunk_by(|a, b| a.item == b.item).collect();
        let mut rows: Vec<_> =
            by_item.par_iter().map(|own| (key(own[0].item as usize), own[0].item, *own)).collect();
        rows.par_sort_unstable_by_key(|&(key, item, _)| (key, item));
        let (mut originals, mut repeated, mut agreeing) =
            (Vec::from_iter(0..evidence.items()), 0, 0);
        for same in rows.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
            let spans = |at: usize| same[at].2.iter().map(|one| one.span);
            repeated += same.len();
            if (1..same.len()).all(|at| spans(at).eq(spans(0))) {
                agreeing += same.len();
                same.iter().for_each(|&(_, item, _)| originals[item as usize] = same[0].1 as usize);
            }
        }
        let copies = Self { originals };
        // With a few patterns in all, there would be nothing left to hold out.
        let are_many = rows.len() - copies.count() >= 30;
        (agreeing > 0 && agreeing as f64 >= AGREEING * repeated as f64 && are_many)
            .then_some(copies)
    }

    fn count(&self) -> usize {
        self.originals.iter().enumerate().filter(|(item, original)| item != *original).count()
    }

    pub(crate) fn notice(&self) -> Notice {
        let copies = counted(self.count(), "row");
        Notice::note(format!(
            "{copies} with the features and the grade of an earlier one went into its inner fold, as copies"
        ))
    }
}
