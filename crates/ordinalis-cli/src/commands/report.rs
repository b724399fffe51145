//! `ordinalis report`

use std::path::PathBuf;

use crate::args::{
    EncoderArgs, Input, ReadArgs, ShownArgs, create_output, ensure_one_standard_input,
};
use crate::console::Console;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
The page needs no network and has no script. Use items that the model was not fitted to: on its own
training items it looks better than it is.

Examples:
  ordinalis report model.json test.csv -o report.html
  ordinalis report model.json answers.csv --pairs votes.csv -o report.html";

/// Show a saved model on some items, as one HTML page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Report {
    /// The model that `fit` saved
    model: Input,

    /// The table of items, with their true grades where those are known
    items: Input,

    /// Where to save the page
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    encoder: EncoderArgs,
    #[command(flatten)]
    shown: ShownArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Report {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs: Vec<&Input> = self.shown.inputs().chain([&self.model, &self.items]).collect();
        ensure_one_standard_input(&inputs)?;
        let file = create_output(&self.output, &inputs)?;
        let model = self.encoder.load_model(&self.model, console)?;
        let (data, names) = self.shown.load(&self.items, &self.reading, &model, console)?;
        let ids = names.columns().first();
        let report = console.watch("Drawing", |progress| {
            ordinalis_report::Report::of_model(&model, &data, ids, progress)
        })?;
        console.notify(report.notices());
        file.commit_text(report.html())?;
        console.status(&format!("Saved {}", self.output.display()));
        Ok(())
    }
}
