//! `ordinalis summary`

use crate::args::{Input, load_model};
use crate::failure::Outcome;
use crate::results::print;

const EXAMPLES: &str = "\
Examples:
  ordinalis summary model.json
  ordinalis summary model.json --json";

/// Describe a saved model: what it was fitted to, and what it learned
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Summary {
    /// The model that `fit` saved
    model: Input,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Summary {
    pub(super) fn run(self) -> Outcome {
        print(&load_model(&self.model)?.summary(), self.json)
    }
}
