//! `ordinalis fill`

use std::path::PathBuf;

use ordinalis_io::results::{fill_fields, id_field, rater_fields};

use crate::args::{FillArgs, Input, OutputArgs, ensure_one_standard_input};
use crate::console::Console;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
The columns are id, grade, score and p_<grade> for each grade or, if nothing is graded, id, score and
rank. Then come score_se, a 95% interval from score_low to score_high, and the group of items that
votes connect (0 for an item without votes). An item that has a grade keeps it.

Examples:
  ordinalis fill items.csv --order bad,okay,good --pairs pairs.csv -o filled.csv
  ordinalis fill answers.csv --pairs votes.csv --text answer --raters raters.csv
  ordinalis fill --pairs arena.jsonl --judge gpt-4.jsonl --control length
  ordinalis fill words.csv --ratings ratings.csv --ignore word";

/// Grade or rank the items themselves, from their own votes and ratings and any features
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Fill {
    /// The table of items; every column without another role is a feature, and none is needed.
    /// Without it, the items are those that the judgements name
    items: Option<Input>,

    /// Also write each rater's reliability and severity to this file
    #[arg(long, value_name = "FILE")]
    raters: Option<PathBuf>,

    #[command(flatten)]
    shared: FillArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Fill {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs = self.shared.inputs(&self.items);
        ensure_one_standard_input(&inputs)?;
        let mut output = self.output.create(&inputs)?;
        let raters =
            self.raters.map(|path| self.output.beside(path)?.create(&inputs)).transpose()?;
        let (settings, data) = self.shared.load(self.items.as_ref(), None, true, console)?;
        let filled = console
            .watch("Filling", |progress| ordinalis::fill(&data.dataset, &settings, progress))?;
        console.notify(filled.predictions.notices());
        let influences = ordinalis::Influences(&filled.controls, &filled.judges).to_string();
        influences.trim_start().lines().for_each(|line| console.status(line));
        if let Some(alpha) = filled.alpha {
            console.status(&format!("Krippendorff's ordinal alpha of the ratings is {alpha:.3}"));
        }

        // First, since a reader that closes the pipe ends the command.
        if let Some(mut raters) = raters {
            raters.write(&rater_fields(&filled.raters))?;
            raters.finish()?;
        }
        let mut fields = vec![id_field(&data.names, data.id_column.as_deref(), 0)?];
        fields.extend(fill_fields(&filled)?);
        output.write(&fields)?;
        output.finish()
    }
}
