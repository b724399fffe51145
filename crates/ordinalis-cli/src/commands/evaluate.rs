//! `ordinalis evaluate`

use std::fmt;

use ordinalis::metrics::{Evaluation, VoteEvaluation};
use ordinalis::{Dataset, Error, Grades, Model, Result};
use serde::Serialize;

use crate::args::{EncoderArgs, Input, ReadArgs, ShownArgs, ensure_one_standard_input};
use crate::console::Console;
use crate::failure::Outcome;
use crate::results::print;

const EXAMPLES: &str = "\
Use items that the model was not fitted to: on its own training items it looks better than it is.

Examples:
  ordinalis evaluate model.json test.csv
  ordinalis evaluate model.json test.csv --grade second_opinion --json
  ordinalis evaluate model.json answers.csv --pairs votes.csv";

/// Measure a saved model on graded items or on votes: metrics and the confusion table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Evaluate {
    /// The model that `fit` saved
    model: Input,

    /// The table of items with their true grades unless there are votes
    items: Input,

    /// The share of true grades that the ranges should hold [default: 0.9, if the model has ranges]
    #[arg(long, value_name = "SHARE")]
    coverage: Option<f64>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    encoder: EncoderArgs,
    #[command(flatten)]
    shown: ShownArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

#[derive(Serialize)]
struct Measured {
    #[serde(flatten)]
    grades: Option<Evaluation>,
    #[serde(flatten)]
    votes: Option<VoteEvaluation>,
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.grades.iter().try_for_each(|all| write!(f, "{}\n\n", all.to_string().trim_end()))?;
        self.votes.iter().try_for_each(|all| all.fmt(f))
    }
}

impl Evaluate {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs: Vec<&Input> = self.shown.inputs().chain([&self.model, &self.items]).collect();
        ensure_one_standard_input(&inputs)?;
        let model = self.encoder.load_model(&self.model, console)?;
        let test = self.shown.load_test(&self.items, &self.reading, &model, console)?;
        console.notify(test.unmeasured_judges().as_slice());
        if test.grades().is_none() && !self.shown.has_comparisons() {
            return Err(Error::data("there are neither grades nor votes to measure on").into());
        }
        if test.ratings().is_some() {
            let error = Error::setting("evaluate measures grades and votes, not ratings");
            return Err(error
                .with_hint("`ordinalis report --ratings` shows a model on ratings")
                .into());
        }
        let measure =
            || console.watch("Predicting", |progress| model.evaluate_votes(&test, progress));
        let votes = self.shown.has_comparisons().then(measure).transpose()?;
        let graded = test
            .grades()
            .filter(|all| votes.is_none() || all.positions().flatten().next().is_some());
        let grades = graded.map(|grades| self.on_grades(&model, (&test, grades), console));
        print(&Measured { grades: grades.transpose()?, votes }, self.json)
    }

    fn on_grades(
        &self,
        model: &Model,
        (test, grades): (&Dataset, &Grades),
        console: &Console,
    ) -> Result<Evaluation> {
        let predictions =
            console.watch("Predicting", |progress| model.predict_with(test.items(), progress))?;
        console.notify(predictions.notices());
        console.notify(model.seen_before(grades).as_slice());
        let mut evaluation = Evaluation::of(grades, &predictions, test.weights());
        if let Some(coverage) = self.coverage {
            let ranges = predictions.ranges(coverage)?;
            console.notify(ranges.notice.as_slice());
            evaluation =
                evaluation.and_then(|all| all.with_ranges(grades, &ranges, test.weights()));
        }
        evaluation.map_err(|error| error.in_source(self.items.to_string()))
    }
}
