//! Fitted networks.

use std::fmt;

use serde::Serialize;

use super::inputs::Inputs;
use super::network::Network;
use super::outputs::add_scores;
use super::{Head, binary, explain};
use crate::base::{Error, Progress, Result, Section, counted, ensure_intact};
use crate::data::Scale;
use crate::evidence::VoteModel;
use crate::features::{Encoding, Features, Schema};
use crate::learn::Predict;
use crate::predict::{Forecast, LinkSummary, ScoreLink, VotedPart};
use crate::solve::Agreement;

#[derive(Clone, Debug)]
pub(crate) struct NetModel {
    pub(crate) output: Output,
    pub(crate) epochs: usize,
    pub(crate) encoding: Encoding,
    /// One for each fold.
    pub(crate) networks: Vec<Network>,
    pub(crate) voted: Option<VotedPart>,
}

/// What the networks' outputs mean.
#[derive(Clone, Debug)]
pub(crate) enum Output {
    /// The score is `offset` plus each network's output.
    Cumulative {
        offset: f64,
        link: Box<ScoreLink>,
    },
    Coral,
    Corn,
}

impl Predict for NetModel {
    fn forecast(&self, features: &Features, progress: &Progress) -> Result<Forecast> {
        let inputs = Inputs::new(&self.encoding, features);
        match &self.output {
            Output::Cumulative { offset, link } => {
                let mut scores = vec![*offset; features.rows];
                add_scores(&self.networks, &inputs, &mut scores, progress)?;
                Ok(link.forecast(scores))
            }
            Output::Coral => binary::forecast(Head::Coral, &self.networks, &inputs, progress),
            Output::Corn => binary::forecast(Head::Corn, &self.networks, &inputs, progress),
        }
    }

    fn contributions(&self, features: &Features, progress: &Progress) -> Result<Vec<f64>> {
        let Output::Cumulative { offset, .. } = self.output else {
            return Err(Error::setting("CORAL and CORN have no contributions"));
        };
        explain::contributions((&self.networks, offset), &self.encoding, features, progress)
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.encoding.validate(schema)?;
        let outputs = match &self.output {
            Output::Cumulative { link, .. } => {
                link.cumulative.validate(grades).map(|()| Some(1))?
            }
            Output::Coral | Output::Corn => grades.checked_sub(1),
        };
        let widths = self.networks.first().map(Network::widths).unwrap_or_default();
        let is_chain = |network: &Network| {
            network.widths() == widths
                && network
                    .layers
                    .iter()
                    .zip(&widths)
                    .all(|(layer, &inputs)| layer.weights.rows() == inputs)
        };
        let fits = widths.first() == Some(&self.encoding.terms.len())
            && widths.last().copied() == outputs
            && self.networks.iter().all(is_chain)
            && self.voted.is_none_or(|part| (1..=self.networks.len()).contains(&part.members));
        ensure_intact(fits, "its layers do not fit together")
    }

    fn own_voted_scores(
        &self,
        features: &Features,
        progress: &Progress,
    ) -> Result<Option<(Vec<f64>, VoteModel)>> {
        let Output::Cumulative { link, .. } = &self.output else { return Ok(None) };
        let Some((part, votes)) = self.voted.zip(link.own_votes) else { return Ok(None) };
        let (inputs, mut scores) =
            (Inputs::new(&self.encoding, features), vec![0.0; features.rows]);
        add_scores(&self.networks[..part.members], &inputs, &mut scores, progress)?;
        Ok(Some((scores.iter().map(|score| part.factor * score).collect(), votes)))
    }

    fn votes(&self) -> (Option<VoteModel>, Option<Agreement>) {
        match &self.output {
            Output::Cumulative { link, .. } => (link.votes, link.agreement),
            Output::Coral | Output::Corn => (None, None),
        }
    }

    fn summary(&self, _: &Schema, scale: Option<&Scale>) -> Section {
        let (head, link) = match &self.output {
            Output::Cumulative { link, .. } => ("cumulative", Some(link.summary(scale))),
            Output::Coral => ("coral", None),
            Output::Corn => ("corn", None),
        };
        Section::new(&NetSummary {
            head,
            widths: self.networks[0].widths(),
            networks: self.networks.len(),
            epochs: self.epochs,
            link,
        })
    }
}

#[derive(Serialize)]
struct NetSummary {
    head: &'static str,
    widths: Vec<usize>,
    networks: usize,
    epochs: usize,
    #[serde(flatten)]
    link: Option<LinkSummary>,
}

impl fmt::Display for NetSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: Vec<_> = self.widths.iter().map(usize::to_string).collect();
        writeln!(f, "Layers:  {}, with a {} head", widths.join(" > "), self.head)?;
        writeln!(
            f,
            "Fit:     {} after {}",
            counted(self.networks, "network"),
            counted(self.epochs, "epoch")
        )?;
        self.link.as_ref().map_or(Ok(()), |link| link.fmt(f))
    }
}
