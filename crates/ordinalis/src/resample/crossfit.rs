//! One score from the fits of several folds: their mean, calibrated on what each held out.

use super::{Descent, HeldOut, Schedule, Stopped, Trainee, Validation};
use crate::base::{Progress, Result};
use crate::num::Standard;
use crate::predict::ScoreLink;

/// How to combine the fits as they were kept.
pub(crate) struct Crossed {
    /// The score is `offset` plus each fit's score times its weight.
    pub(crate) weights: Vec<f64>,
    pub(crate) offset: f64,
    pub(crate) link: ScoreLink,
    /// The held-out items' scores, in the same units.
    pub(crate) held_out: Vec<f64>,
    pub(crate) stopped: Stopped,
}

/// Trains one fit for each fold, for as long as that helps the held-out evidence.
pub(crate) fn cross_fit<'a>(
    trainees: &mut [impl Trainee + AsMut<Descent<'a>>],
    held: &HeldOut,
    schedule: Schedule,
    progress: &Progress,
) -> Result<Crossed> {
    let mut trial = None;
    let (stopped, pooled) = schedule.run(trainees, progress, |trainees| {
        let scores: Vec<_> = trainees.iter_mut().map(|one| &one.as_mut().scores[..]).collect();
        let pooled = Pooled::new(&scores, held);
        let next = held.validation.try_scores(&pooled.held_out, trial.as_ref(), progress)?;
        let trial = trial.insert(next);
        Ok((trial.loss(), pooled))
    })?;
    Crossed::new(pooled, &held.validation, stopped, progress)
}

impl Crossed {
    pub(crate) fn new(
        pooled: Pooled,
        validation: &Validation,
        stopped: Stopped,
        progress: &Progress,
    ) -> Result<Self> {
        let Pooled { standards, held_out, agreement } = pooled;
        let (slope, link) = validation.calibrate(&held_out, progress)?;
        // The mean has one fit's covariance with the truth but less variance, so its slope is steeper.
        let weight = slope / agreement.max(0.5) / standards.len() as f64;
        Ok(Self {
            weights: standards.iter().map(|one| weight * one.scale).collect(),
            offset: -standards.iter().map(|one| weight * one.scale * one.centre).sum::<f64>(),
            link,
            held_out: held_out.iter().map(|score| slope * score).collect(),
            stopped,
        })
    }
}

/// The scores of each fold's fit on one scale.
pub(crate) struct Pooled {
    pub(crate) standards: Vec<Standard>,
    /// Each held-out item's standardised score under the fit that did not see it.
    pub(crate) held_out: Vec<f64>,
    /// The variance of the fits' mean score, as a share of one fit's.
    pub(crate) agreement: f64,
}

impl Pooled {
    /// `scores` has every item's score under each fold's fit.
    pub(crate) fn new(scores: &[&[f64]], held: &HeldOut) -> Self {
        let standards: Vec<_> = scores.iter().map(|scores| Standard::of(scores)).collect();
        let score = |fold: usize, item: usize| standards[fold].apply(scores[fold][item]);
        let (folds, items) = (scores.len(), scores[0].len());
        let mean = |item| (0..folds).map(|fold| score(fold, item)).sum::<f64>() / folds as f64;
        let agreement = (0..items).map(|item| mean(item).powi(2)).sum::<f64>() / items as f64;
        let held_out = held.items().map(|(item, fold)| score(fold, item)).collect();
        Self { standards, held_out, agreement }
    }
}
