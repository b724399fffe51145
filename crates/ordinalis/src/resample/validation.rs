//! Judging and calibrating scores that never saw their items' evidence.

use crate::base::{Notice, Progress, Result};
use crate::data::Numbers;
use crate::evidence::{Cumulative, Evidence, VoteModel, VoteSettings};
use crate::features::{Encoding, Feature, Features, Part, Term};
use crate::learn::Penalty;
use crate::learn::linear::{Solution, Solver, Source};
use crate::num::newton::Stop;
use crate::predict::{Calibration, SLOPE_PENALTY, ScoreLink};

/// The evidence among the held-out items.
pub(crate) struct Validation {
    pub(crate) evidence: Evidence,
    pub(crate) votes: VoteSettings,
}

/// The best fit of the held-out evidence to a multiple of some scores.
pub(crate) struct HeldOutFit {
    solution: Solution,
    has_votes: bool,
}

impl Validation {
    /// Fits scores of about unit spread, starting from an earlier trial if there is one.
    pub(crate) fn try_scores(
        &self,
        scores: &[f64],
        earlier: Option<&HeldOutFit>,
        progress: &Progress,
    ) -> Result<HeldOutFit> {
        let earlier = earlier.map(|trial| &trial.solution);
        let solution = self.regress(&[scores], SLOPE_PENALTY, earlier, progress)?;
        Ok(HeldOutFit { solution, has_votes: self.evidence.has_votes() })
    }

    /// The linear model of the held-out evidence whose features are these scores.
    pub(crate) fn regress(
        &self,
        columns: &[&[f64]],
        penalty: f64,
        earlier: Option<&Solution>,
        progress: &Progress,
    ) -> Result<Solution> {
        let term = |feature| Term { feature, part: Part::Value, centre: 0.0, scale: 1.0 };
        let solver = Solver {
            encoding: &Encoding { terms: (0..columns.len()).map(term).collect() },
            source: Source::Here(&Features {
                rows: self.evidence.items,
                columns: columns.iter().map(|&one| Feature::Number(Numbers::new(one))).collect(),
                matrix: None,
            }),
            evidence: &self.evidence,
            votes: self.votes,
            stop: Stop::ROUGH,
            progress: &progress.nested(),
        };
        match earlier {
            Some(earlier) => solver.resumed(earlier),
            None => solver.penalised(Penalty::Fixed(penalty)),
        }
    }

    /// The factor that gives scores of about unit spread their right size, and the link that holds
    /// after it.
    pub(crate) fn calibrate(
        &self,
        scores: &[f64],
        progress: &Progress,
    ) -> Result<(f64, ScoreLink)> {
        let Evidence { observed, grades, .. } = &self.evidence;
        let trial = self.evidence.has_votes().then(|| self.try_scores(scores, None, progress));
        let trial = trial.transpose()?;
        let Calibration { slope, cumulative } = if self.evidence.has_grades() {
            Calibration::fit(scores, observed, *grades, progress)?
        } else {
            let slope = trial.as_ref().map_or(0.0, |trial| trial.solution.weights[0].max(0.0));
            Calibration { slope, cumulative: Cumulative::default() }
        };
        let votes = trial.and_then(|trial| trial.votes()).filter(|_| slope > 0.0);
        let votes = votes.map(|votes| VoteModel { sharpness: votes.sharpness / slope, ..votes });
        Ok((slope, ScoreLink { cumulative, votes }))
    }

    /// A warning if the fit to `all` the evidence, which gave these scores, had votes that are noise.
    /// Where there are grades, the caller must then fit those alone.
    pub(crate) fn noisy_votes(&self, all: &Evidence, scores: &[f64]) -> Option<Notice> {
        let outcome =
            if all.has_grades() { "only the grades were used" } else { "the scores mean little" };
        (all.has_votes() && self.votes_are_noise(scores)).then(|| {
            Notice::warning(format!(
                "the features predict the votes no better than a coin, so {outcome}"
            ))
        })
    }

    /// Whether the votes are many enough to judge, and follow these scores no more than coins would.
    fn votes_are_noise(&self, scores: &[f64]) -> bool {
        /// The scores were chosen for fitting the votes, so chance alone reaches three.
        const CLEAR: f64 = 4.0;
        const NEGLIGIBLE_CORRELATION: f64 = 0.12;

        let z = self.evidence.agreement_with_votes(scores);
        let z = if z.is_nan() { 0.0 } else { z.abs() };
        z < CLEAR && (z + 2.0) / self.evidence.tally().votes.sqrt() < NEGLIGIBLE_CORRELATION
    }
}

impl HeldOutFit {
    /// The negative log-likelihood; infinite for scores that point the wrong way.
    pub(crate) fn loss(&self) -> f64 {
        if self.solution.weights[0] < 0.0 { f64::INFINITY } else { -self.solution.log_likelihood }
    }

    /// How the votes follow the scores as they were given.
    pub(crate) fn votes(&self) -> Option<VoteModel> {
        let Solution { votes, weights, .. } = &self.solution;
        (self.has_votes && weights[0] > 0.0)
            .then(|| VoteModel { sharpness: votes.sharpness * weights[0], ..*votes })
    }
}
