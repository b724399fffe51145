//! A model described for people, as text or JSON.

use std::fmt;

use serde::Serialize;

use super::Model;
use super::{Control, Influences, Judge, Rater, RaterTable};
use crate::base::{Notice, Section, counted, printable};
use crate::data::Scale;
use crate::evidence::Tally;
use crate::predict::{CutPoints, Decide};
use crate::solve::Agreement;

/// What a model learned and from what. It displays as text and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    model: &'static str,
    grades: Option<Vec<String>>,
    trained_on: Tally,
    #[serde(skip_serializing_if = "Option::is_none")]
    encoder: Option<String>,
    decide: Option<Decide>,
    cut_points: Option<CutPoints>,
    #[serde(flatten)]
    learner: Section,
    agreement: Option<Agreement>,
    raters: Vec<Rater>,
    controls: Vec<Control>,
    judges: Vec<Judge>,
    notices: Vec<Notice>,
    #[serde(skip)]
    scale: Option<Scale>,
}

impl Model {
    /// Describes the model.
    pub fn summary(&self) -> Summary {
        let parts = &self.0;
        Summary {
            model: parts.fitted.name(),
            grades: parts.scale.as_ref().map(|scale| scale.labels().to_vec()),
            trained_on: parts.trained_on.clone(),
            encoder: self.embedders().next().map(|embedder| embedder.record.location.clone()),
            decide: parts.settings.decide.clone(),
            cut_points: parts.cut_points.clone(),
            learner: parts.fitted.summary(&parts.features, parts.scale.as_ref()),
            agreement: self.votes().1,
            raters: parts.raters.clone(),
            controls: parts.controls.clone(),
            judges: parts.judges.clone(),
            notices: parts.notices.clone(),
            scale: parts.scale.clone(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { items, graded, pairs, votes, rankings } = self.trained_on;
        writeln!(f, "Model:   {}", self.model)?;
        match &self.scale {
            Some(scale) => writeln!(f, "Grades:  {}", printable(&scale.to_string()))?,
            None => writeln!(f, "Grades:  none, so the model gives scores only")?,
        }
        write!(f, "Data:    {}, {graded} graded", counted(items, "item"))?;
        match (votes > 0.0, rankings > 0.0) {
            (true, false) => write!(f, "; {votes:.0} votes on {}", counted(pairs, "pair"))?,
            (true, true) => write!(f, "; {votes:.0} votes and {rankings:.0} rankings")?,
            (false, true) => write!(f, "; {rankings:.0} rankings")?,
            (false, false) => {}
        }
        if let Some(encoder) = &self.encoder {
            write!(f, "\nEncoder: {}", printable(encoder))?;
        }
        if let Some(agreement) = &self.agreement {
            write!(f, "\nAgree:   {agreement}")?;
        }
        if let Some(rule) = &self.decide {
            write!(f, "\nDecide:  {rule}")?;
        }
        if let Some(cut_points) = &self.cut_points {
            write!(f, ": {cut_points}")?;
        }
        write!(f, "\n{}", self.learner.text.trim_end())?;
        write!(f, "{}", Influences(&self.controls, &self.judges))?;
        if !self.raters.is_empty() {
            write!(f, "\n\n{}", RaterTable(&self.raters))?;
        }
        if !self.notices.is_empty() {
            writeln!(f)?;
        }
        self.notices.iter().try_for_each(|notice| write!(f, "\n{notice}"))
    }
}
