//! Fitting on folds, so that some items get scores that never saw their evidence.

use super::folds::Folds;
use super::judge::Judge;
use super::{Learn, Task};
use crate::error::Result;
use crate::evidence::VoteSettings;
use crate::message::Notice;

/// Some folds, the items that they hold out, and a judge of those items' scores.
pub(super) struct HeldOut {
    pub(super) folds: Folds,
    items: Vec<u32>,
    pub(super) judge: Judge,
}

impl HeldOut {
    fn new(task: &Task, votes: VoteSettings) -> Self {
        let folds = Folds::for_stopping(task.evidence, task.seed);
        let items = folds.held_out();
        Self { folds, judge: Judge { evidence: task.evidence.take(&items), votes }, items }
    }

    /// Each held-out item with its fold, in the order that held-out scores have.
    pub(super) fn items(&self) -> impl Iterator<Item = (usize, usize)> {
        self.items.iter().filter_map(|&item| Some((item as usize, self.folds.of(item as usize)?)))
    }
}

/// A model, with the scores that it would give the held-out items had it not seen them.
pub(super) struct Tested<M> {
    pub(super) model: M,
    pub(super) held_out: Vec<f64>,
}

/// Runs `fit` on folds of the items that have evidence.
///
/// A flexible learner memorises even random votes, at the grades' expense. So if the votes on
/// held-out items turn out to be noise, this says so and fits the grades alone.
pub(super) fn fit_on_folds<L: Learn>(
    learner: &L,
    task: &Task,
    votes: VoteSettings,
    notices: &mut Vec<Notice>,
    fit: impl FnOnce(&Task, &HeldOut, &mut Vec<Notice>) -> Result<Tested<L::Model>>,
) -> Result<L::Model> {
    task.on_known_items(|task| {
        let held = HeldOut::new(task, votes);
        let mut own = Vec::new();
        let Tested { model, held_out } = fit(task, &held, &mut own)?;
        let warning = held.judge.noisy_votes(task.evidence, &held_out);
        if warning.is_some() && task.evidence.has_grades() {
            notices.extend(warning);
            return learner
                .fit(&Task { evidence: &task.evidence.without_votes(), ..*task }, notices);
        }
        notices
            .extend(own.into_iter().chain(warning).chain(held.judge.evidence.reversal(&held_out)));
        Ok(model)
    })
}
