//! Every item's score while trees or a network learn it, and the derivatives that they follow.

use crate::base::{Progress, Result};
use crate::evidence::{Evidence, Likelihood, Parameters, Slopes, VoteSettings};
use crate::predict::{Calibration, ScoreLink};

pub(crate) struct Descent<'a> {
    pub(crate) scores: Vec<f64>,
    likelihood: &'a Likelihood<'a>,
    parameters: Parameters,
    slopes: Slopes,
}

impl<'a> Descent<'a> {
    pub(crate) fn new(likelihood: &'a Likelihood<'a>, items: usize) -> Self {
        Self::at(likelihood, vec![0.0; items], likelihood.initial())
    }

    pub(crate) fn at(
        likelihood: &'a Likelihood<'a>,
        scores: Vec<f64>,
        parameters: Parameters,
    ) -> Self {
        Self { scores, likelihood, parameters, slopes: Slopes::default() }
    }

    /// Each item's score, and the loss's slope and curvature there.
    pub(crate) fn slopes(&mut self) -> (&[f64], &[[f32; 2]]) {
        self.slopes.update(self.likelihood, &self.scores, &self.parameters);
        (&self.scores, &self.slopes.by_item)
    }

    /// Moves the thresholds and the vote parameters by this many Newton steps.
    pub(crate) fn refit(&mut self, steps: usize, progress: &Progress) -> Result<()> {
        self.parameters = self.likelihood.refit(&self.scores, &self.parameters, steps, progress)?;
        Ok(())
    }

    /// The parameters that fit the present scores best, and the factor on the scores that they need.
    ///
    /// Votes far outweigh a few grades in every step, and feel only sharpness times score. So the
    /// sharpness takes up what the scores lack in size, and the grades must set that size here.
    pub(crate) fn finish(
        mut self,
        evidence: &Evidence,
        settings: VoteSettings,
        progress: &Progress,
    ) -> Result<(f64, ScoreLink)> {
        self.refit(20, progress)?;
        let Parameters { thresholds, mut votes } = self.parameters;
        let (mut stretch, mut cumulative) = (1.0, self.likelihood.cumulative(thresholds));
        if evidence.has_votes() && evidence.has_grades() && settings.sharpness.is_none() {
            let sized =
                Calibration::fit(&self.scores, &evidence.observed, evidence.grades, progress)?;
            if sized.slope > 0.0 {
                (stretch, cumulative) = (sized.slope, sized.cumulative);
                votes.sharpness /= stretch;
            }
        }
        Ok((stretch, ScoreLink { cumulative, votes: evidence.has_votes().then_some(votes) }))
    }
}
