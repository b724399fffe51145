//! The linear model of text, sparse matrices and embeddings, which have too many columns for a Hessian.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::fitted::Ending;
use super::{LinearSettings, Penalty};
use crate::base::{Error, Notice, Progress, Result, Section, counted, ensure_intact};
use crate::data::Scale;
use crate::evidence::{Cumulative, VoteModel};
use crate::features::{Features, Schema};
use crate::learn::Predict;
use crate::learn::latent::{Latent, LatentSettings, Layout};
use crate::num::add_to;
use crate::predict::{Estimates, Forecast};
use crate::solve::Task;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WideModel {
    layout: Layout,
    /// For each block of the layout. Single precision halves the file.
    weights: Vec<Vec<f32>>,
    pub(super) cumulative: Cumulative,
    votes: Option<VoteModel>,
    pub(super) ending: Ending,
}

impl WideModel {
    pub(super) fn suits(settings: &LinearSettings, task: &Task) -> bool {
        /// Up to here a Hessian is cheap, however few the items.
        const NARROW: usize = 256;
        /// From here on it is slow, however many.
        const BROAD: usize = 2048;
        /// With more terms and few grades, the narrow fit escapes its penalty: it shrinks the scores
        /// and sharpens the votes. This one gives each item a part of its own, and keeps the scale.
        const NARROW_WITH_VOTES: usize = 128;

        let terms = task.schema.terms();
        let is_broad = || {
            terms > BROAD
                || (terms > NARROW_WITH_VOTES && task.evidence.has_votes())
                || (terms > NARROW && terms > task.evidence.known_items().len())
        };
        task.features.has_sparse()
            || (settings.penalty != Penalty::Fixed(0.0) && settings.are_plain() && is_broad())
    }

    pub(super) fn fit(
        settings: &LinearSettings,
        task: &Task,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        if !settings.are_plain() {
            return Err(Error::setting(
                "on text and sparse columns the linear model is plain proportional odds",
            )
            .with_hint(
                "leave out every setting but penalty, sharpness and lapse, or those columns",
            ));
        }
        let penalty = match settings.penalty {
            Penalty::Fixed(0.0) => {
                notices.push(Notice::note(
                    "text and sparse columns need a penalty, so the fit used penalty=\"auto\"",
                ));
                None
            }
            Penalty::Fixed(strength) => Some(strength),
            Penalty::Auto => None,
        };
        let asked =
            LatentSettings { votes: settings.votes(), penalty, hold_raters: true, seed: task.seed };
        task.on_known_items(|task| {
            let fit = Latent::fit(task.features, task.evidence.clone(), asked, task.progress)?;
            let model = Self::of(&fit, fit.flattening(task.progress)?);
            notices.extend(model.ending.notice());
            if task.evidence.has_grades() && task.evidence.has_votes() {
                notices.extend(task.evidence.reversal(&fit.scores));
            }
            Ok(model)
        })
    }

    /// The model of new items, whose scores and thresholds are the fit's times `flattening`.
    fn of(fit: &Latent, flattening: f64) -> Self {
        let flatten =
            |block: Vec<f64>| block.iter().map(|weight| (flattening * weight) as f32).collect();
        let votes = fit.point.parameters.votes;
        let mut model = Self {
            layout: fit.layout.clone(),
            weights: fit.weights().into_iter().map(flatten).collect(),
            cumulative: fit.cumulative(),
            votes: (fit.evidence.has_votes())
                .then_some(VoteModel { sharpness: votes.sharpness / flattening, ..votes }),
            ending: Ending {
                log_likelihood: fit.log_likelihood(),
                converged: fit.converged,
                iterations: fit.rounds,
            },
        };
        let shift = model.mean_score();
        model.cumulative.thresholds.iter_mut().for_each(|at| *at = flattening * *at + shift);
        model
    }

    /// In the units of the features.
    pub(super) fn coefficients(&self) -> Vec<f64> {
        let scales =
            self.layout.numbers.iter().map(|&(_, scale)| scale).chain(std::iter::repeat(1.0));
        self.weights
            .iter()
            .flatten()
            .zip(scales)
            .map(|(&weight, scale)| f64::from(weight) * scale)
            .collect()
    }

    /// What centring the numbers took out of the scores.
    fn mean_score(&self) -> f64 {
        let numbers = self.layout.numbers.iter().zip(&self.weights[0]);
        numbers.map(|((mean, scale), &weight)| mean * scale * f64::from(weight)).sum()
    }
}

impl Predict for WideModel {
    fn forecast(&self, features: &Features, _: &Progress) -> Result<Forecast> {
        let mut scores = vec![self.mean_score(); features.rows];
        for (block, weights) in self.layout.blocks(features).iter().zip(&self.weights) {
            add_to(&mut scores, &block.scores(weights));
        }
        Ok(Forecast::of_scores(scores, &self.cumulative))
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.layout.validate(schema)?;
        self.cumulative.validate(grades)?;
        let sized = self.weights.iter().map(Vec::len).eq(self.layout.widths(schema));
        ensure_intact(sized, "its coefficients do not fit its terms")
    }

    fn summary(&self, schema: &Schema, scale: Option<&Scale>) -> Section {
        /// The terms shown from each end.
        const SHOWN: usize = 12;

        let all = Layout::names(schema).zip(self.coefficients()).zip(self.weights.iter().flatten());
        let mut terms: Vec<_> = all.filter(|(_, weight)| **weight != 0.0).collect();
        terms.sort_by(|a, b| b.1.total_cmp(a.1));
        let count = terms.len();
        terms.drain(SHOWN.min(count)..count.saturating_sub(SHOWN).max(SHOWN.min(count)));
        let names = scale.map(|scale| self.cumulative.names(scale.labels())).unwrap_or_default();
        Section::new(&WideSummary {
            terms: count,
            coefficients: Estimates::new(
                "Strongest terms",
                terms.into_iter().map(|(term, _)| term),
            ),
            thresholds: Estimates::new(
                "Threshold",
                names.into_iter().zip(self.cumulative.thresholds.clone()),
            ),
            votes: self.votes,
            ending: self.ending,
        })
    }
}

#[derive(Serialize)]
struct WideSummary {
    terms: usize,
    /// Only the strongest.
    coefficients: Estimates,
    thresholds: Estimates,
    votes: Option<VoteModel>,
    #[serde(flatten)]
    ending: Ending,
}

impl fmt::Display for WideSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.votes.iter().try_for_each(|votes| writeln!(f, "Votes:   {votes}"))?;
        writeln!(f, "Fit:     {} under a penalty; {}", counted(self.terms, "term"), self.ending)?;
        write!(f, "\n{}\n\n{}", self.coefficients, self.thresholds)
    }
}
