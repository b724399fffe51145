//! A model described for people, as text or JSON.

use std::fmt;

use comfy_table::{CellAlignment, presets};
use serde::Serialize;

use super::Model;
use crate::crowd::{Rater, RaterTable};
use crate::data::Scale;
use crate::decide::{CutPoints, Decide};
use crate::evidence::Tally;
use crate::message::{Notice, counted, printable};

/// What a model learned and from what. It displays as text and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    model: &'static str,
    grades: Option<Vec<String>>,
    trained_on: Tally,
    decide: Option<Decide>,
    cut_points: Option<CutPoints>,
    #[serde(flatten)]
    learner: Section,
    raters: Vec<Rater>,
    notices: Vec<Notice>,
    #[serde(skip)]
    scale: Option<Scale>,
}

/// A learner's own part of the summary, in both forms.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Section {
    #[serde(flatten)]
    fields: serde_json::Value,
    #[serde(skip)]
    pub(crate) text: String,
}

impl Section {
    pub(crate) fn new(part: &(impl Serialize + fmt::Display)) -> Self {
        let fields = serde_json::to_value(part).expect("a summary holds only lists and structs");
        Self { fields, text: part.to_string() }
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Model {
    /// Describes the model.
    pub fn summary(&self) -> Summary {
        let parts = &self.0;
        Summary {
            model: parts.fitted.name(),
            grades: parts.scale.as_ref().map(|scale| scale.labels().to_vec()),
            trained_on: parts.trained_on.clone(),
            decide: parts.settings.decide.clone(),
            cut_points: parts.cut_points.clone(),
            learner: parts.fitted.summary(&parts.features, parts.scale.as_ref()),
            raters: parts.raters.clone(),
            notices: parts.notices.clone(),
            scale: parts.scale.clone(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { items, graded, pairs, votes } = self.trained_on;
        writeln!(f, "Model:   {}", self.model)?;
        match &self.scale {
            Some(scale) => writeln!(f, "Grades:  {}", printable(&scale.to_string()))?,
            None => writeln!(f, "Grades:  none, so the model gives scores only")?,
        }
        write!(f, "Data:    {}, {graded} graded", counted(items, "item"))?;
        if pairs > 0 {
            write!(f, "; {votes:.0} votes on {}", counted(pairs, "pair"))?;
        }
        if let Some(rule) = &self.decide {
            write!(f, "\nDecide:  {rule}")?;
        }
        if let Some(cut_points) = &self.cut_points {
            write!(f, ": {cut_points}")?;
        }
        write!(f, "\n{}", self.learner.text.trim_end())?;
        if !self.raters.is_empty() {
            write!(f, "\n\n{}", RaterTable(&self.raters))?;
        }
        if !self.notices.is_empty() {
            writeln!(f)?;
        }
        self.notices.iter().try_for_each(|notice| write!(f, "\n{notice}"))
    }
}

/// A plain table whose first column is names and whose others are numbers.
pub(crate) fn text_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(presets::NOTHING).set_header(header.iter().map(|name| printable(name)));
    table.add_rows(
        rows.into_iter()
            .map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect::<Vec<_>>()),
    );
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { 2 }, 0));
        if index > 0 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
