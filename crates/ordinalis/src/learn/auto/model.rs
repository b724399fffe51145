//! A fitted blend.

use serde::Serialize;

use super::reduction::{extended, extended_schema};
use super::{ByCut, Reduction};
use crate::base::{Progress, Result, Section, ensure_intact};
use crate::data::Scale;
use crate::evidence::VoteModel;
use crate::features::{Features, Schema};
use crate::learn::{Fitted, LinearFit, Predict};
use crate::num::add_scaled;
use crate::predict::{Forecast, ScoreLink};
use crate::solve::{Agreement, RaterEstimates};

#[derive(Clone, Debug)]
pub(crate) enum AutoModel {
    /// Only one learner suits the data.
    Alone {
        why: String,
        fitted: Fitted,
    },
    Blend(Box<Blend>),
}

/// The score is `offset` plus each part's score times its weight.
#[derive(Clone, Debug)]
pub(crate) struct Blend {
    pub(crate) offset: f64,
    pub(crate) link: ScoreLink,
    pub(crate) held_out_loss: Option<f64>,
    pub(crate) tried: Vec<Tried>,
    pub(crate) parts: Vec<Part>,
    pub(crate) reductions: Vec<Reduction>,
    pub(crate) by_cut: Option<ByCut>,
    /// By feature, how far its contribution is from its mean, on average.
    pub(crate) importances: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) weight: f64,
    /// That of its score for the votes in the blend's.
    pub(crate) voted_weight: f64,
    pub(crate) fitted: Fitted,
}

/// How one learner did.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Tried {
    pub(crate) model: String,
    pub(crate) share: f64,
    /// The negative log-likelihood; `None` if its scores were worse than none.
    pub(crate) held_out_loss: Option<f64>,
}

impl Predict for AutoModel {
    fn forecast(&self, features: &Features, progress: &Progress) -> Result<Forecast> {
        match self {
            Self::Alone { fitted, .. } => fitted.forecast(features, progress),
            Self::Blend(blend) => {
                blend.with_reductions(features, |read| blend.forecast(read, progress))
            }
        }
    }

    fn contributions(&self, features: &Features, progress: &Progress) -> Result<Vec<f64>> {
        match self {
            Self::Alone { fitted, .. } => fitted.contributions(features, progress),
            Self::Blend(blend) => blend.contributions(features, progress),
        }
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        match self {
            Self::Alone { fitted, .. } => validate_member(fitted, schema, grades),
            Self::Blend(blend) => blend.validate(schema, grades),
        }
    }

    fn own_voted_scores(
        &self,
        features: &Features,
        progress: &Progress,
    ) -> Result<Option<(Vec<f64>, VoteModel)>> {
        let blend = match self {
            Self::Alone { fitted, .. } => {
                return fitted.model().own_voted_scores(features, progress);
            }
            Self::Blend(blend) => blend,
        };
        let Some(votes) = blend.link.own_votes else { return Ok(None) };
        blend.with_reductions(features, |read| {
            let mut scores = vec![0.0; features.rows];
            for part in blend.parts.iter().filter(|part| part.voted_weight != 0.0) {
                add_scaled(
                    &mut scores,
                    part.voted_weight,
                    &part.fitted.voted_scores(read, progress)?.0,
                );
            }
            Ok(Some((scores, votes)))
        })
    }

    fn votes(&self) -> (Option<VoteModel>, Option<Agreement>) {
        match self {
            Self::Alone { fitted, .. } => fitted.votes(),
            Self::Blend(blend) => (blend.link.votes, blend.link.agreement),
        }
    }

    fn raters(&self) -> Option<&RaterEstimates> {
        match self {
            Self::Alone { fitted, .. } => fitted.raters(),
            Self::Blend(_) => None,
        }
    }

    fn summary(&self, schema: &Schema, scale: Option<&Scale>) -> Section {
        self.describe(schema, scale)
    }
}

impl Blend {
    /// The linear member, which is kept without a share too if there are reductions.
    pub(super) fn linear(&self) -> Option<&LinearFit> {
        self.parts.iter().find_map(|part| match &part.fitted {
            Fitted::Linear(fit) => Some(&**fit),
            _ => None,
        })
    }

    /// Runs `work` on the features that the members read: these, and then the reductions' columns.
    pub(super) fn with_reductions<T>(
        &self,
        features: &Features,
        work: impl FnOnce(&Features) -> T,
    ) -> T {
        let Some(linear) = self.linear().filter(|_| !self.reductions.is_empty()) else {
            return work(features);
        };
        let columns =
            self.reductions.iter().flat_map(|reduction| reduction.columns(linear, features));
        work(&extended(features, |_| true, &columns.collect::<Vec<_>>()))
    }

    fn forecast(&self, features: &Features, progress: &Progress) -> Result<Forecast> {
        let mut scores = vec![self.offset; features.rows];
        for Part { weight, fitted, .. } in self.parts.iter().filter(|part| part.weight != 0.0) {
            add_scaled(&mut scores, *weight, &fitted.forecast(features, progress)?.scores);
        }
        let forecast = self.link.forecast(scores);
        match &self.by_cut {
            Some(by_cut) => by_cut.forecast(forecast, features, progress),
            None => Ok(forecast),
        }
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        let read = extended_schema(schema, self.reductions.len());
        for Part { fitted, .. } in &self.parts {
            // The reductions are made by the linear member, which so cannot read them.
            validate_member(
                fitted,
                if matches!(fitted, Fitted::Linear(_)) { schema } else { &read },
                grades,
            )?;
        }
        let fits =
            |reduction: &Reduction| self.linear().is_some_and(|linear| reduction.fits(linear));
        ensure_intact(self.reductions.iter().all(fits), "its components do not fit its features")?;
        ensure_intact(
            [0, schema.fields.len()].contains(&self.importances.len()),
            "its importances do not fit its features",
        )?;
        self.by_cut.iter().try_for_each(|by_cut| by_cut.validate(&read, grades))?;
        self.link.cumulative.validate(grades)
    }
}

fn validate_member(fitted: &Fitted, schema: &Schema, grades: usize) -> Result<()> {
    ensure_intact(!matches!(fitted, Fitted::Auto(_)), "it is a blend of blends")?;
    fitted.validate(schema, grades)
}
