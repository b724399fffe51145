//! `ordinalis estimate`

use ordinalis::Estimand;
use ordinalis_io::results::estimate_fields;
use ordinalis_report::Report;

use crate::args::{AnswerArgs, FillArgs, Input};
use crate::console::Console;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
The graded items must be a random sample of the items. The 95% interval then holds however poor the
features, votes or judges are, and is the narrower the better they are.

With -o or --format it writes a table: items, graded, estimate, low and high; alone, alone_low and
alone_high from the grades alone; and worth, the number of grades that the cheap evidence was worth.

Examples:
  ordinalis estimate items.csv --order bad,okay,good --at-least good --pairs pairs.csv
  ordinalis estimate answers.csv --by model --judge gpt.csv --report share.html";

/// Estimate a share or the mean grade from a few random grades and cheap evidence on all items
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Estimate {
    /// The table of items; every column without another role is a feature, and none is needed
    items: Input,

    /// Estimate the share of items at or above this grade [default: the mean grade]
    #[arg(long, value_name = "GRADE", allow_hyphen_values = true)]
    at_least: Option<String>,

    /// Also estimate it for each value of this column
    #[arg(long, value_name = "COL")]
    by: Option<String>,

    #[command(flatten)]
    shared: FillArgs,
    #[command(flatten)]
    output: AnswerArgs,
}

impl Estimate {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs = self.shared.inputs([&self.items]);
        let output = self.output.create(&inputs)?;
        let (settings, data) =
            self.shared.load(Some(&self.items), self.by.as_ref(), true, console)?;
        let mut estimand = Estimand::default();
        estimand.at_least = self.at_least.as_deref();
        estimand.by =
            self.by.as_deref().map(|name| data.dataset.items().column(name)).transpose()?;
        let found = console.watch("Estimating", |progress| {
            ordinalis::estimate(&data.dataset, &settings, &estimand, progress)
        })?;
        console.notify(&found.notices);
        output.finish(&found, &estimate_fields(&found)?, || Report::of_estimates(&found))
    }
}
