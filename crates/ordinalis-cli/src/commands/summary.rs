//! `ordinalis summary`

use crate::args::{Input, ensure_one_standard_input, linear_for, load_model};
use crate::failure::Outcome;
use crate::results::print;

const EXAMPLES: &str = "\
Examples:
  ordinalis summary model.json
  ordinalis summary model.json --json
  ordinalis summary larger.json --against smaller.json";

/// Describe a saved model: what it was fitted to, and what it learned
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Summary {
    /// The model that `fit` saved
    model: Input,

    /// Test a linear model against another that is nested in it, or it in, by their likelihood ratio
    #[arg(long, value_name = "MODEL")]
    against: Option<Input>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Summary {
    pub(super) fn run(self) -> Outcome {
        let Some(other) = &self.against else {
            return print(&load_model(&self.model)?.summary(), self.json);
        };
        ensure_one_standard_input(&[&self.model, other])?;
        let (model, other) = (load_model(&self.model)?, load_model(other)?);
        let test = linear_for("--against", &model)?
            .likelihood_ratio_test(&linear_for("--against", &other)?)?;
        print(&test, self.json)
    }
}
