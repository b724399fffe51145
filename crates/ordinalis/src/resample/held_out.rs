//! Fitting on folds, so that some items get scores that never saw their evidence.

use std::sync::OnceLock;

use super::{Folds, Validation};
use crate::base::{Notice, Progress, Result};
use crate::evidence::{Evidence, VoteSettings};
use crate::predict::{Calibration, Forecast};
use crate::solve::{Regression, Task};

/// Some folds, the items that they hold out, and the evidence about those items.
pub(crate) struct HeldOut {
    pub(crate) folds: Folds,
    pub(crate) items: Vec<u32>,
    pub(crate) validation: Validation,
    /// What a flexible learner is fitted to, in turn: all evidence and then, where the votes may see a
    /// score of their own, the grades alone.
    pub(crate) stages: Vec<Stage>,
    /// One for each judge, whose scores those stages start from.
    pub(crate) judges: Vec<Stage>,
}

pub(crate) struct Stage {
    /// What each fold may learn from.
    pub(super) training: Vec<Evidence>,
    pub(crate) validation: Validation,
    baseline: OnceLock<Baseline>,
}

/// Another learner's held-out scores. A fit that adds nothing to them stops early.
struct Baseline {
    scores: Vec<f64>,
    alone: Regression,
}

impl Stage {
    pub(crate) fn set_baseline(&self, scores: Vec<f64>, progress: &Progress) -> Result<()> {
        let alone = self.validation.regress(&[(&scores, Calibration::ANY_SLOPE)], progress)?;
        self.baseline.get_or_init(|| Baseline { scores, alone });
        Ok(())
    }

    /// Whether these held-out scores would get no share in a blend with the baseline's.
    pub(super) fn is_beaten(&self, scores: &[f64], progress: &Progress) -> Result<bool> {
        /// The nats that they must add.
        const LEAST_GAIN: f64 = 1.0;

        let Some(Baseline { scores: baseline, alone }) = self.baseline.get() else {
            return Ok(false);
        };
        let columns = [&baseline[..], scores].map(|scores| (scores, Calibration::ANY_SLOPE));
        let point = [&alone.point[..], &[0.0]].concat();
        let start = Regression { layout: alone.layout.clone(), point, ..*alone };
        let Validation { evidence, votes, .. } = &self.validation;
        let both = Regression::fit((evidence, *votes), &columns, Some(&start), progress)?;
        Ok(both.weights()[1] <= 0.0 || both.log_likelihood < alone.log_likelihood + LEAST_GAIN)
    }
}

impl HeldOut {
    pub(crate) fn new(task: &Task, votes: VoteSettings, notices: &mut Vec<Notice>) -> Self {
        Self::on(Folds::for_stopping(task, notices), task.evidence, votes)
    }

    pub(crate) fn on(folds: Folds, all: &Evidence, votes: VoteSettings) -> Self {
        let items = folds.held_out();
        let validation = |evidence: &Evidence, votes| Validation::new(evidence.take(&items), votes);
        let stage = |evidence: &Evidence, votes| Stage {
            training: folds.training(evidence),
            validation: validation(evidence, votes),
            baseline: OnceLock::new(),
        };
        let stages = match all.has_two_sources() && votes.sharpness.is_none() {
            true => vec![stage(all, votes), stage(&all.without_votes(), votes)],
            false => vec![stage(all, votes)],
        };
        let judges =
            all.judges().iter().map(|judge| stage(judge, VoteSettings::default())).collect();
        Self { validation: validation(all, votes), folds, items, stages, judges }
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
    /// Their scores as the votes see them, if those are others.
    pub(crate) voted: Option<Vec<f64>>,
    /// Their probabilities, if the scores were calibrated.
    pub(crate) forecast: Option<Forecast>,
}
