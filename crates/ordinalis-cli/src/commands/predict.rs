//! `ordinalis predict`

use std::collections::HashSet;

use ordinalis::{Model, Notice, Progress, Result, quoted};
use ordinalis_io::results::{id_field, interval_fields, prediction_fields};
use ordinalis_io::{ColumnType, TableReader};

use crate::args::{Input, OutputArgs, ReadArgs, ensure_one_standard_input, linear_for, load_model};
use crate::console::Console;
use crate::failure::Outcome;

/// How many features and probabilities are in memory at once.
const CELLS_A_BATCH: usize = 1 << 21;

const EXAMPLES: &str = "\
The columns are id, grade, score and p_<grade> for each grade, with a row for every item, in order.
A model that saw votes and no grades gives id, score and rank.

Examples:
  ordinalis predict model.json new.csv
  ordinalis predict model.json new.parquet -o grades.parquet
  cat new.csv.gz | ordinalis predict model.json - --json | head";

/// Grade items with a saved model
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Predict {
    /// The model that `fit` saved
    model: Input,

    /// The table of items; columns are matched by name, and others are ignored
    items: Input,

    /// The column that names the items [default: as when fitting, or else id, or else row numbers]
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    /// Add low_<grade> and high_<grade>: a linear model's confidence interval for each probability
    #[arg(long)]
    intervals: bool,

    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Predict {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs = [&self.model, &self.items];
        ensure_one_standard_input(&inputs)?;
        let mut output = self.output.create(&inputs)?;
        let model = load_model(&self.model)?;
        let with_intervals =
            self.intervals.then(|| linear_for("--intervals", &model)).transpose()?;
        let mut reader = self.reading.open(&self.items, console)?;
        reader.read_features_of(&model)?;
        let id_column = self.declare_id(&mut reader, &model, console)?;

        let shows_progress = !output.is_on_terminal();
        let mut stream = |progress: &Progress| -> Outcome {
            let (mut rows_before, mut topics) = (0, HashSet::new());
            while let Some(items) = reader.next_batch(batch_rows(&model))? {
                console.notify(&reader.take_notices());
                let predictions = model.predict_with(&items, progress)?;
                console.notify(
                    predictions.notices().iter().filter(|notice| topics.insert(topic(notice))),
                );
                let mut fields = vec![id_field(&items, id_column, rows_before)?];
                fields.extend(prediction_fields(&predictions, model.scale())?);
                if let Some(linear) = with_intervals {
                    fields.extend(interval_fields(
                        &linear.probability_intervals(&items)?,
                        model.scale(),
                    ));
                }
                output.write(&fields)?;
                rows_before += items.rows();
            }
            Ok(())
        };
        if shows_progress {
            console.watch("Predicting", stream)?
        } else {
            stream(&Progress::default())?
        }
        output.finish()
    }

    fn declare_id<'a>(
        &'a self,
        reader: &mut TableReader,
        model: &'a Model,
        console: &Console,
    ) -> Result<Option<&'a str>> {
        let found =
            || model.id_column().into_iter().chain(["id"]).find(|name| reader.has_undeclared(name));
        let id = self.id.as_deref().or_else(found);
        match (id, model.id_column()) {
            (Some(id), _) => reader.read_as(id, ColumnType::Text)?,
            (None, Some(name)) => {
                let note = format!(
                    "{}: there is no column {}, so the ids are row numbers",
                    self.items,
                    quoted(name)
                );
                console.notify([&Notice::note(note)]);
            }
            (None, None) => {}
        }
        Ok(id)
    }
}

fn batch_rows(model: &Model) -> usize {
    // Without a scale there are ranks, and an item's rank depends on every other item.
    model.scale().map_or(usize::MAX, |scale| {
        CELLS_A_BATCH / (model.features().len() + scale.labels().len()).max(32)
    })
}

/// What a notice is about, without the examples and counts that differ from batch to batch.
fn topic(notice: &Notice) -> String {
    notice.message.chars().take_while(|&c| c != ':').filter(|c| !c.is_ascii_digit()).collect()
}
