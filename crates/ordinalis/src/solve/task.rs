//! What a learner is given.

use crate::base::{Error, Progress, Result};
use crate::data::SplitKeys;
use crate::evidence::Evidence;
use crate::features::{Encoding, Features, Moments, Schema};

/// All that a learner is given.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) features: &'a Features<'a>,
    pub(crate) evidence: &'a Evidence,
    /// What its folds must respect. Copies of a row count as a group.
    pub(crate) keys: &'a SplitKeys,
    pub(crate) seed: u64,
    pub(crate) progress: &'a Progress,
}

impl Task<'_> {
    /// Runs `work` without the items of which nothing is known.
    pub(crate) fn on_known_items<T>(&self, work: impl FnOnce(&Task) -> T) -> T {
        let known = self.evidence.known_items();
        if known.len() == self.evidence.items() {
            drop(known);
            return work(self);
        }
        work(&Task {
            features: &self.features.take(&known),
            evidence: &self.evidence.take(&known),
            keys: &self.keys.take(known.iter().map(|&item| item as usize)),
            ..*self
        })
    }

    /// The terms of the dense features, for a fit under a penalty.
    pub(crate) fn ridge_terms(&self) -> Encoding {
        Encoding::for_ridge(&Moments::of_each(self.features, &self.evidence.scaling_weights()))
    }

    /// Refuses judges, on behalf of a learner that holds nothing out by which to weigh them.
    pub(crate) fn refuse_judges(&self, learner: &str) -> Result<()> {
        if self.evidence.judges().is_empty() {
            return Ok(());
        }
        Err(Error::setting(format!(
            "without early stopping, the {learner} model cannot learn from judges"
        ))
        .with_hint("leave early_stopping on"))
    }

    /// Refuses votes without grades, on behalf of a learner that cannot make scores from them.
    pub(crate) fn require_grades(&self, learner: &str) -> Result<()> {
        if self.evidence.has_grades() {
            return Ok(());
        }
        Err(Error::data(format!("the {learner} model needs grades, and there are only votes"))
            .with_hint(
                "grade a few items, or use the linear model, which gives scores from votes alone",
            ))
    }
}
