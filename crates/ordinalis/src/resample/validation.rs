//! Scoring and calibrating scores that never saw their items' evidence.

use std::sync::OnceLock;

use crate::base::{Notice, Progress, Result};
use crate::evidence::{Cumulative, Evidence, Layout, VoteModel, VoteSettings};
use crate::num::add_scaled;
use crate::predict::{Calibration, ScoreLink};
use crate::solve::{Agreement, Normal, Regression};

/// The evidence among the held-out items.
pub(crate) struct Validation {
    pub(crate) evidence: Evidence,
    pub(crate) votes: VoteSettings,
    /// The grades alone, and the votes alone.
    sources: OnceLock<[Evidence; 2]>,
}

/// The last fits to like scores, which are good starts for the next.
#[derive(Default)]
pub(crate) struct Starts {
    together: Option<Regression>,
    apart: [Option<Regression>; 2],
}

impl Validation {
    pub(crate) fn new(evidence: Evidence, votes: VoteSettings) -> Self {
        Self { evidence, votes, sources: OnceLock::new() }
    }

    fn sources(&self) -> &[Evidence; 2] {
        self.sources.get_or_init(|| [self.evidence.without_votes(), self.evidence.without_grades()])
    }

    /// The linear model of the held-out evidence whose features are these scores, of about unit spread.
    pub(crate) fn regress(
        &self,
        columns: &[(&[f64], Normal)],
        progress: &Progress,
    ) -> Result<Regression> {
        let (mut mean, count) = (vec![0.0; self.evidence.items()], columns.len());
        columns.iter().for_each(|(scores, _)| add_scaled(&mut mean, 1.0 / count as f64, scores));
        let mut starts = Starts::default();
        let apart = if count > 0 { self.fit_apart(&mean, &mut starts, progress)? } else { None };
        let start = apart.map(|[grades, votes]| {
            let (layout, slope) = (Layout::new(&self.evidence, self.votes), grades.weights()[0]);
            let mut point = grades.point[..grades.layout.size()].to_vec();
            point.extend(&votes.point[..votes.layout.size()]);
            if let Some(at) = layout.voting.sharpness() {
                point.insert(grades.layout.size() + at, (votes.weights()[0] / slope).ln());
            }
            point.extend(vec![slope / count as f64; count]);
            Regression { layout, point, log_likelihood: f64::NAN }
        });
        Regression::fit((&self.evidence, self.votes), columns, start.as_ref(), progress)
    }

    /// The fits of the grades alone and of the votes alone, if the sharpness is free and both follow
    /// the scores. Between them they are the joint fit. That would take more Newton steps the more
    /// votes there are, since those fix only sharpness times weight, which is a curved ridge.
    fn fit_apart<'s>(
        &self,
        scores: &[f64],
        Starts { apart, .. }: &'s mut Starts,
        progress: &Progress,
    ) -> Result<Option<[&'s Regression; 2]>> {
        /// Below this, the prior on the sharpness matters.
        const LEAST_SLOPE: f64 = 0.1;

        if !self.evidence.has_two_sources() || self.votes.sharpness.is_some() {
            return Ok(None);
        }
        let columns = [(scores, Calibration::ANY_SLOPE)];
        for (evidence, last) in self.sources().iter().zip(&mut *apart) {
            let fit = Regression::fit((evidence, self.votes), &columns, last.as_ref(), progress)?;
            if !last.insert(fit).weights()[0].gt(&LEAST_SLOPE) {
                return Ok(None);
            }
        }
        Ok(apart[0].as_ref().zip(apart[1].as_ref()).map(Into::into))
    }

    /// The negative log-likelihood of the best multiple of some scores; infinite if they point the wrong
    /// way.
    pub(crate) fn loss(&self, scores: &[f64], progress: &Progress) -> Result<f64> {
        self.loss_from(&mut Starts::default(), scores, progress)
    }

    /// The same, for one of a series of like scores.
    pub(crate) fn loss_from(
        &self,
        starts: &mut Starts,
        scores: &[f64],
        progress: &Progress,
    ) -> Result<f64> {
        if let Some([grades, votes]) = self.fit_apart(scores, starts, progress)? {
            return Ok(-grades.log_likelihood - votes.log_likelihood);
        }
        let (columns, last) = ([(scores, Calibration::ANY_SLOPE)], &mut starts.together);
        let fit = Regression::fit((&self.evidence, self.votes), &columns, last.as_ref(), progress)?;
        let fit = last.insert(fit);
        Ok(if fit.weights()[0] < 0.0 { f64::INFINITY } else { -fit.log_likelihood })
    }

    /// The factor that gives scores of about unit spread their right size, and the link that holds
    /// after it. `voted` is the votes' own score, if they have one.
    pub(crate) fn calibrate(
        &self,
        scores: &[f64],
        voted: Option<&[f64]>,
        progress: &Progress,
    ) -> Result<(f64, ScoreLink)> {
        let regress = |scores: Option<&[f64]>| {
            let fit = scores.filter(|_| self.evidence.has_votes()).map(|all| {
                let (votes, columns) = (&self.sources()[1], [(all, Calibration::ANY_SLOPE)]);
                Regression::fit((votes, self.votes), &columns, None, progress)
            });
            Result::<_>::Ok(
                fit.transpose()?.map(|fit| (fit.weights()[0], fit.layout.votes(&fit.point))),
            )
        };
        let of_votes = regress(Some(scores))?;
        let own_votes = regress(voted)?.map(|(weight, votes)| VoteModel {
            sharpness: votes.sharpness * weight.max(0.0),
            ..votes
        });
        let Calibration { slope, cumulative } = if self.evidence.has_grades() {
            let prior = of_votes.map_or(Calibration::ANY_SLOPE, |(weight, votes)| {
                Normal::of_slope(weight * votes.sharpness)
            });
            Calibration::under(prior, scores, &self.evidence, progress)?
        } else {
            let slope = of_votes.map_or(0.0, |(weight, _)| weight.max(0.0));
            Calibration { slope, cumulative: Cumulative::default() }
        };
        let votes = of_votes.filter(|&(weight, _)| slope > 0.0 && weight > 0.0);
        let votes = votes.map(|(weight, votes)| VoteModel {
            sharpness: votes.sharpness * weight / slope,
            ..votes
        });
        let graded: Vec<f64> = scores.iter().map(|score| slope * score).collect();
        let agreement = voted
            .and_then(|voted| Agreement::of_moments(Agreement::moments(&graded, voted), [0.0; 3]));
        Ok((slope, ScoreLink { cumulative, votes, agreement, own_votes }))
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
        let votes = self.evidence.pairs().total(0..self.evidence.pairs().len());
        let z = if z.is_nan() { 0.0 } else { z.abs() };
        z < CLEAR && (z + 2.0) / votes.sqrt() < NEGLIGIBLE_CORRELATION
    }
}
