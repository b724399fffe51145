//! A fitted blend.

use std::fmt;

use serde::Serialize;

use crate::base::{Progress, Result, Section, ensure_intact, text_table};
use crate::data::Scale;
use crate::evidence::VoteModel;
use crate::features::{Features, Schema};
use crate::learn::boost::Importances;
use crate::learn::{Fitted, Predict};
use crate::num::add_scaled;
use crate::predict::{Forecast, LinkSummary, ScoreLink};
use crate::solve::{Agreement, RaterEstimates};

#[derive(Clone, Debug)]
pub(crate) enum AutoModel {
    /// Only one learner suits the data.
    Alone {
        why: String,
        fitted: Fitted,
    },
    Blend(Blend),
}

/// The score is `offset` plus each part's score times its weight.
#[derive(Clone, Debug)]
pub(crate) struct Blend {
    pub(crate) offset: f64,
    pub(crate) link: ScoreLink,
    pub(crate) held_out_loss: Option<f64>,
    pub(crate) tried: Vec<Tried>,
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) weight: f64,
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
        let blend = match self {
            Self::Alone { fitted, .. } => return fitted.forecast(features, progress),
            Self::Blend(blend) => blend,
        };
        let mut scores = vec![blend.offset; features.rows];
        for Part { weight, fitted } in &blend.parts {
            add_scaled(&mut scores, *weight, &fitted.forecast(features, progress)?.scores);
        }
        Ok(blend.link.forecast(scores))
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        let validate = |fitted: &Fitted| {
            ensure_intact(!matches!(fitted, Fitted::Auto(_)), "it is a blend of blends")?;
            fitted.validate(schema, grades)
        };
        match self {
            Self::Alone { fitted, .. } => validate(fitted),
            Self::Blend(blend) => {
                blend.parts.iter().try_for_each(|part| validate(&part.fitted))?;
                blend.link.cumulative.validate(grades)
            }
        }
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
        match self {
            Self::Alone { why, fitted } => {
                let learners =
                    [Tried { model: fitted.name().to_owned(), share: 1.0, held_out_loss: None }];
                Section::new(&AloneSummary { learners, why, own: fitted.summary(schema, scale) })
            }
            Self::Blend(blend) => {
                let trees = blend.parts.iter().find_map(|part| match &part.fitted {
                    Fitted::Boost(trees) => Some(trees.importances(schema)),
                    _ => None,
                });
                let Blend { tried: learners, held_out_loss, link, .. } = blend;
                Section::new(&BlendSummary {
                    learners,
                    held_out_loss: *held_out_loss,
                    importances: trees,
                    link: link.summary(scale),
                })
            }
        }
    }
}

#[derive(Serialize)]
struct AloneSummary<'a> {
    learners: [Tried; 1],
    why: &'a str,
    #[serde(flatten)]
    own: Section,
}

impl fmt::Display for AloneSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chosen:  {}, since {}\n{}", self.learners[0].model, self.why, self.own)
    }
}

#[derive(Serialize)]
struct BlendSummary<'a> {
    learners: &'a [Tried],
    held_out_loss: Option<f64>,
    /// Those of the trees, if they are part of the blend.
    importances: Option<Importances<'a>>,
    #[serde(flatten)]
    link: LinkSummary,
}

impl fmt::Display for BlendSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |name: &str, share: String, loss: Option<f64>| {
            vec![
                name.to_owned(),
                share,
                loss.map_or("no signal".to_owned(), |loss| format!("{loss:.1}")),
            ]
        };
        let rows = self
            .learners
            .iter()
            .map(|one| row(&one.model, format!("{:.0}%", 100.0 * one.share), one.held_out_loss));
        let rows = rows.chain([row("the blend", String::new(), self.held_out_loss)]);
        write!(f, "{}\n{}\n", self.link, text_table(&["Learner", "share", "held-out loss"], rows))?;
        self.importances.as_ref().map_or(Ok(()), |importances| write!(f, "\n{importances}"))
    }
}
