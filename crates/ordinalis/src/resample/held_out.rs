//! Fitting on folds, so that some items get scores that never saw their evidence.

use super::{Folds, Validation};
use crate::evidence::VoteSettings;
use crate::solve::Task;

/// Some folds, the items that they hold out, and the evidence about those items.
pub(crate) struct HeldOut {
    pub(crate) folds: Folds,
    items: Vec<u32>,
    pub(crate) validation: Validation,
}

impl HeldOut {
    pub(crate) fn new(task: &Task, votes: VoteSettings) -> Self {
        let folds = Folds::for_stopping(task.evidence, task.seed);
        let items = folds.held_out();
        Self {
            folds,
            validation: Validation { evidence: task.evidence.take(&items), votes },
            items,
        }
    }

    /// Each held-out item with its fold, in the order that held-out scores have.
    pub(crate) fn items(&self) -> impl Iterator<Item = (usize, usize)> {
        self.items.iter().filter_map(|&item| Some((item as usize, self.folds.of(item as usize)?)))
    }
}

/// A model, with the scores that it would give the held-out items had it not seen them.
pub(crate) struct Tested<M> {
    pub(crate) model: M,
    pub(crate) held_out: Vec<f64>,
}
