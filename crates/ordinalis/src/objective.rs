//! The likelihood as the loss of another library's learner, and the step from its scores to grades.
//! The Python package builds `ordinalis.objectives` on this.

use serde::{Deserialize, Serialize};

use crate::base::{Error, Notice, Progress, Result, damaged_model, ensure_setting};
use crate::data::{Dataset, Scale};
use crate::evidence::{Evidence, Likelihood, Slopes, VoteSettings};
use crate::predict::{Calibration, Decide, Predictions, decide};
use crate::solve::refit_parameters;

/// Newton steps for the parameters: from last round's, and from nothing.
const WARM_STEPS: usize = 1;
const COLD_STEPS: usize = 50;

/// The evidence about some items, whose features it never sees.
pub struct Objective {
    evidence: Evidence,
    scale: Option<Scale>,
    votes: VoteSettings,
    last_round: Option<Vec<f64>>,
}

impl Objective {
    /// A lapse rate that is not given is fitted. The sharpness never is: it would grow in the place of
    /// the booster's small first steps, and leave the grades no say.
    pub fn new(data: &Dataset, sharpness: f64, lapse: Option<f64>) -> Result<Self> {
        let votes = VoteSettings { sharpness: Some(sharpness), lapse };
        votes.check()?;
        data.ensure_evidence()?;
        let evidence = Evidence::of(data);
        let grades = data.grades.as_ref().filter(|_| evidence.has_grades());
        let scale = grades.map(|grades| grades.scale().clone());
        Ok(Self { evidence, scale, votes, last_round: None })
    }

    /// What there is to say about the evidence.
    pub fn notices(&self) -> Vec<Notice> {
        self.evidence.notices(self.scale.as_ref(), true)
    }

    /// The loss's slope and curvature by each item's score, after the thresholds and the votes'
    /// parameters have followed the scores. Equal scores mean that a new training has begun.
    pub fn slopes(&mut self, scores: &[f64], progress: &Progress) -> Result<Vec<[f32; 2]>> {
        let (scores, _) = self.centred(scores)?;
        let likelihood = Likelihood::plain(&self.evidence, self.votes);
        let parameters = match &self.last_round {
            _ if scores.iter().all(|&score| score == scores[0]) => likelihood.initial(),
            Some(last) => {
                refit_parameters(&likelihood, &scores, (last.clone(), WARM_STEPS), progress)?
            }
            None => refit_parameters(
                &likelihood,
                &scores,
                (likelihood.initial(), COLD_STEPS),
                progress,
            )?,
        };
        let mut slopes = Slopes::default();
        likelihood.update_slopes(&scores, &parameters, &mut slopes);
        self.last_round = Some(parameters);
        Ok(slopes.by_item)
    }

    /// The negative log-likelihood of these scores under the parameters that suit them best.
    pub fn loss(&self, scores: &[f64], progress: &Progress) -> Result<f64> {
        let (scores, _) = self.centred(scores)?;
        let likelihood = Likelihood::plain(&self.evidence, self.votes);
        let best =
            refit_parameters(&likelihood, &scores, (likelihood.initial(), COLD_STEPS), progress)?;
        Ok(likelihood.loss(&[&scores], &best))
    }

    /// The thresholds that suit these scores. Votes set the scores' unit, so with them the grades
    /// get a slope too.
    pub fn link(&self, scores: &[f64], progress: &Progress) -> Result<FittedLink> {
        if self.evidence.has_votes() {
            return self.calibrate(scores, progress);
        }
        let (scale, (scores, mean)) = (self.scale()?, self.centred(scores)?);
        let likelihood = Likelihood::plain(&self.evidence, self.votes);
        let best =
            refit_parameters(&likelihood, &scores, (likelihood.initial(), COLD_STEPS), progress)?;
        let cumulative = likelihood.layout.cumulative(&best).shifted(mean);
        Ok(FittedLink { scale, calibration: Calibration { slope: 1.0, cumulative } })
    }

    /// The slope and the thresholds that suit these scores.
    pub fn calibrate(&self, scores: &[f64], progress: &Progress) -> Result<FittedLink> {
        let scale = self.scale()?;
        self.ensure_one_each(scores)?;
        let calibration =
            Calibration::fit(scores, self.evidence.observed(), scale.len(), progress)?;
        Ok(FittedLink { scale, calibration })
    }

    fn scale(&self) -> Result<Scale> {
        self.scale.clone().ok_or_else(|| {
            Error::data("there are votes but no grades, so scores cannot be turned into grades")
                .with_hint("use the scores, or grade a few items")
        })
    }

    /// The scores less their mean, and that mean: a booster may start from any constant.
    fn centred(&self, scores: &[f64]) -> Result<(Vec<f64>, f64)> {
        self.ensure_one_each(scores)?;
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        Ok((scores.iter().map(|score| score - mean).collect(), mean))
    }

    fn ensure_one_each(&self, scores: &[f64]) -> Result<()> {
        if scores.len() == self.evidence.items() {
            return ensure_finite(scores);
        }
        let fault =
            format!("there are {} scores for {} items", scores.len(), self.evidence.items());
        Err(Error::data(fault)
            .with_hint("an objective belongs to the rows of its grades: make one for each fold"))
    }
}

/// Turns scores into probabilities and grades.
#[derive(Serialize, Deserialize)]
pub struct FittedLink {
    scale: Scale,
    calibration: Calibration,
}

impl FittedLink {
    /// The grades of items with these scores.
    pub fn predict(&self, scores: &[f64], rule: Option<&Decide>) -> Result<Predictions> {
        ensure_finite(scores)?;
        ensure_setting(rule != Some(&Decide::Qwk), "a link's decide", "median, mode or costs")?;
        rule.iter().try_for_each(|rule| rule.check(Some(&self.scale)))?;
        let forecast = self.calibration.forecast(scores.to_vec());
        let graded = (self.scale.clone(), decide(&forecast, rule, None));
        Ok(Predictions::new(forecast, Some(graded), Vec::new()))
    }

    /// The scale.
    pub fn scale(&self) -> &Scale {
        &self.scale
    }

    /// The factor on the scores, and the thresholds on the result.
    pub fn estimates(&self) -> (f64, &[f64]) {
        (self.calibration.slope, &self.calibration.cumulative.thresholds)
    }

    /// The link as JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a link holds only lists and structs")
    }

    /// Reads and checks what [`to_json`](Self::to_json) wrote.
    pub fn from_json(json: &str) -> Result<Self> {
        let link: Self = serde_json::from_str(json).map_err(damaged_model)?;
        link.calibration.cumulative.validate(link.scale.len())?;
        Ok(link)
    }
}

fn ensure_finite(scores: &[f64]) -> Result<()> {
    match scores.iter().position(|score| !score.is_finite()) {
        Some(row) => Err(Error::data(format!("the score is {}", scores[row])).at_row(row)),
        None => Ok(()),
    }
}
