//! Judging and calibrating scores that never saw their items' evidence.

use super::Learn;
use super::calibrate::Calibration;
use super::calibrate::SLOPE_PENALTY;
use super::encoding::{Encoding, Part, Term};
use super::folds::Folds;
use super::linear::{Solution, Solver};
use super::link::ScoreLink;
use super::{Penalty, Task};
use crate::data::{Feature, Features, Numbers};
use crate::error::Result;
use crate::evidence::{Cumulative, Evidence, VoteModel, VoteSettings};
use crate::message::Notice;
use crate::num::newton::Stop;
use crate::progress::Progress;

/// Some folds, the items that they hold out, and the evidence among those items.
pub(super) struct HeldOut {
    pub(super) folds: Folds,
    items: Vec<u32>,
    evidence: Evidence,
    votes: VoteSettings,
}

/// The best fit of the held-out evidence to a multiple of some scores.
pub(super) struct Trial {
    solution: Solution,
    has_votes: bool,
}

impl HeldOut {
    fn new(task: &Task, votes: VoteSettings) -> Self {
        let folds = Folds::for_stopping(task.evidence, task.seed);
        let items = folds.held_out();
        Self { folds, evidence: task.evidence.take(&items), items, votes }
    }

    /// Each held-out item with its fold, in the order that held-out scores have.
    pub(super) fn items(&self) -> impl Iterator<Item = (usize, usize)> {
        self.items.iter().filter_map(|&item| Some((item as usize, self.folds.of(item as usize)?)))
    }

    /// Fits scores of about unit spread, starting from an earlier trial if there is one.
    pub(super) fn try_scores(
        &self,
        scores: &[f64],
        earlier: Option<&Trial>,
        progress: &Progress,
    ) -> Result<Trial> {
        let earlier = earlier.map(|trial| &trial.solution);
        let solution = self.regress(&[scores], SLOPE_PENALTY, earlier, progress)?;
        Ok(Trial { solution, has_votes: self.evidence.has_votes() })
    }

    /// The linear model of the held-out evidence whose features are these scores.
    pub(super) fn regress(
        &self,
        columns: &[&[f64]],
        penalty: f64,
        earlier: Option<&Solution>,
        progress: &Progress,
    ) -> Result<Solution> {
        let term = |feature| Term { feature, part: Part::Value, centre: 0.0, scale: 1.0 };
        let solver = Solver {
            encoding: &Encoding { terms: (0..columns.len()).map(term).collect() },
            features: &Features {
                rows: self.items.len(),
                columns: columns.iter().map(|&one| Feature::Number(Numbers::new(one))).collect(),
                matrix: None,
            },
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
    pub(super) fn calibrate(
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

impl Trial {
    /// The negative log-likelihood; infinite for scores that point the wrong way.
    pub(super) fn loss(&self) -> f64 {
        if self.solution.weights[0] < 0.0 { f64::INFINITY } else { -self.solution.log_likelihood }
    }

    /// How the votes follow the scores as they were given.
    pub(super) fn votes(&self) -> Option<VoteModel> {
        let Solution { votes, weights, .. } = &self.solution;
        (self.has_votes && weights[0] > 0.0)
            .then(|| VoteModel { sharpness: votes.sharpness * weights[0], ..*votes })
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
        let judge = HeldOut::new(task, votes);
        let mut own = Vec::new();
        let Tested { model, held_out } = fit(task, &judge, &mut own)?;
        if task.evidence.has_votes() && judge.votes_are_noise(&held_out) {
            let fault = "the features predict the votes no better than a coin";
            if task.evidence.has_grades() {
                notices.push(Notice::warning(format!("{fault}, so only the grades were used")));
                let evidence = &task.evidence.filter(|_| true, |_, _| false);
                return learner.fit(&Task { evidence, ..*task }, notices);
            }
            own.push(Notice::warning(format!("{fault}, so the scores mean little")));
        }
        notices.append(&mut own);
        notices.extend(judge.evidence.reversal(&held_out));
        Ok(model)
    })
}
