//! One score from the fits of several folds: their mean, calibrated on what each held out.

use super::descent::Descent;
use super::held_out::HeldOut;
use super::judge::Judge;
use super::link::ScoreLink;
use super::stopping::{Schedule, Stopped, Trainee};
use crate::error::Result;
use crate::num::Standard;
use crate::progress::Progress;

/// How to combine the fits as they were kept.
pub(super) struct Crossed {
    /// The score is `offset` plus each fit's score times its weight.
    pub(super) weights: Vec<f64>,
    pub(super) offset: f64,
    pub(super) link: ScoreLink,
    /// The held-out items' scores, in the same units.
    pub(super) held_out: Vec<f64>,
    pub(super) stopped: Stopped,
}

/// Trains one fit for each fold, for as long as that helps the held-out evidence.
pub(super) fn train<'a>(
    trainees: &mut [impl Trainee + AsMut<Descent<'a>>],
    held: &HeldOut,
    schedule: Schedule,
    progress: &Progress,
) -> Result<Crossed> {
    let mut trial = None;
    let (stopped, pooled) = schedule.run(trainees, progress, |trainees| {
        let scores: Vec<_> = trainees.iter_mut().map(|one| &one.as_mut().scores[..]).collect();
        let pooled = Pooled::new(&scores, held);
        let next = held.judge.try_scores(&pooled.held_out, trial.as_ref(), progress)?;
        let trial = trial.insert(next);
        Ok((trial.loss(), pooled))
    })?;
    Crossed::new(pooled, &held.judge, stopped, progress)
}

impl Crossed {
    pub(super) fn new(
        pooled: Pooled,
        judge: &Judge,
        stopped: Stopped,
        progress: &Progress,
    ) -> Result<Self> {
        let Pooled { standards, held_out, agreement } = pooled;
        let (slope, link) = judge.calibrate(&held_out, progress)?;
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
pub(super) struct Pooled {
    pub(super) standards: Vec<Standard>,
    /// Each held-out item's standardised score under the fit that did not see it.
    pub(super) held_out: Vec<f64>,
    /// The variance of the fits' mean score, as a share of one fit's.
    pub(super) agreement: f64,
}

impl Pooled {
    /// `scores` has every item's score under each fold's fit.
    pub(super) fn new(scores: &[&[f64]], held: &HeldOut) -> Self {
        let standards: Vec<_> = scores.iter().map(|scores| Standard::of(scores)).collect();
        let score = |fold: usize, item: usize| standards[fold].apply(scores[fold][item]);
        let (folds, items) = (scores.len(), scores[0].len());
        let mean = |item| (0..folds).map(|fold| score(fold, item)).sum::<f64>() / folds as f64;
        let agreement = (0..items).map(|item| mean(item).powi(2)).sum::<f64>() / items as f64;
        let held_out = held.items().map(|(item, fold)| score(fold, item)).collect();
        Self { standards, held_out, agreement }
    }
}
