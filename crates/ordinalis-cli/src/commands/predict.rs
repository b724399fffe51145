//! `ordinalis predict`

use std::collections::HashSet;

use ordinalis::{Model, Notice, Progress, Result, Scale, quoted};
use ordinalis_io::results::{
    contribution_fields, id_field, interval_fields, mean_field, prediction_fields, quantile_fields,
    range_fields,
};
use ordinalis_io::{ColumnType, Field, TableReader, Values};

use crate::args::{
    EncoderArgs, Input, OutputArgs, ReadArgs, ensure_one_standard_input, graded_by, linear_for,
};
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
  ordinalis predict model.json new.csv --coverage 0.9 --explain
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

    /// Add grade_low and grade_high: a range that holds the true grade this often, as in 0.9
    #[arg(long, value_name = "SHARE")]
    coverage: Option<f64>,

    /// Add score_from_<feature> and score_base, which add up to the score; for auto and boost
    #[arg(long)]
    explain: bool,

    /// Add mean: the expected grade, where the grades are numbers
    #[arg(long)]
    mean: bool,

    /// Add quantile_<level> for each of these levels, as in 0.1,0.9, where the grades are numbers
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    quantiles: Vec<f64>,

    /// Add residual: a linear model's surrogate residual, from the column of grades that it was fitted to
    #[arg(long)]
    residuals: bool,

    #[command(flatten)]
    encoder: EncoderArgs,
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
        let model = self.encoder.load_model(&self.model, console)?;
        let with_intervals =
            self.intervals.then(|| linear_for("--intervals", &model)).transpose()?;
        let mut reader = self.reading.open(&self.items, console)?;
        reader.read_features_of(&model)?;
        let id_column = self.declare_id(&mut reader, &model, console)?;
        let with_residuals =
            self.residuals.then(|| linear_for("--residuals", &model)).transpose()?;
        let grade_column = model.grade_column().unwrap_or("grade");
        if self.residuals {
            reader.read_as(grade_column, ColumnType::Grade(model.scale().cloned()))?;
        }

        let shows_progress = !output.is_on_terminal();
        let mut stream = |progress: &Progress| -> Outcome {
            let (mut rows_before, mut topics) = (0, HashSet::new());
            while let Some(items) = reader.next_batch(batch_rows(&model))? {
                console.notify(&reader.take_notices());
                let predictions = model.predict_with(&items, progress)?;
                let ranges = self.coverage.map(|share| predictions.ranges(share)).transpose()?;
                let notices = predictions
                    .notices()
                    .iter()
                    .chain(ranges.iter().flat_map(|ranges| &ranges.notice));
                console.notify(notices.filter(|notice| topics.insert(topic(notice))));
                let mut fields = vec![id_field(&items, id_column, rows_before)?];
                fields.extend(prediction_fields(&predictions, model.scale())?);
                if self.mean && !model.scale().is_some_and(Scale::is_continuous) {
                    fields.push(mean_field(&predictions)?);
                }
                if !self.quantiles.is_empty() {
                    fields.extend(quantile_fields(&predictions, &self.quantiles)?);
                }
                if let Some(linear) = with_residuals {
                    let data = graded_by(items.clone(), Some(grade_column), &model)?.build()?;
                    let residuals = linear.surrogate_residuals(&data, rows_before as u64)?;
                    fields.push(Field::new("residual", Values::Numbers(residuals)));
                }
                if let Some(linear) = with_intervals {
                    fields.extend(interval_fields(
                        &linear.probability_intervals(&items)?,
                        model.scale(),
                    ));
                }
                if let Some((ranges, scale)) = ranges.zip(model.scale()) {
                    fields.extend(range_fields(ranges, scale));
                }
                if self.explain {
                    fields.extend(contribution_fields(
                        &model.contributions(&items, progress)?,
                        &model,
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
        CELLS_A_BATCH / (model.columns().count() + scale.labels().len()).max(32)
    })
}

/// What a notice is about, without the examples and counts that differ from batch to batch.
fn topic(notice: &Notice) -> String {
    let mut in_name = false;
    let letters = notice.message.chars().map(|c| {
        in_name ^= c == '"';
        (c, in_name)
    });
    let head = letters.take_while(|&(c, in_name)| in_name || c != ':');
    head.filter_map(|(c, in_name)| (in_name || !c.is_ascii_digit()).then_some(c)).collect()
}
