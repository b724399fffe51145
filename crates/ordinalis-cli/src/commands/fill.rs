//! `ordinalis fill`

use std::path::PathBuf;

use ordinalis::Filled;
use ordinalis_io::{Field, Values};

use crate::args::{
    Columns, DataArgs, FeatureArgs, Input, OutputArgs, ReadArgs, ensure_one_standard_input,
};
use crate::console::Console;
use crate::failure::Outcome;
use crate::results::{id_field, prediction_fields};

/// The standard errors on each side of a 95% interval.
const REACH: f64 = 1.96;

const EXAMPLES: &str = "\
The columns are id, grade, score and p_<grade> for each grade or, if nothing is graded, id, score and
rank. Then come score_se, a 95% interval from score_low to score_high, and the group of items that
votes connect (0 for an item without votes). An item that has a grade keeps it.

Examples:
  ordinalis fill items.csv --order bad,okay,good --pairs pairs.csv -o filled.csv
  ordinalis fill answers.csv --pairs votes.csv --text answer --raters raters.csv
  ordinalis fill words.csv --ratings ratings.csv --ignore word";

/// Grade or rank the items themselves, from their own votes and ratings and any features
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Fill {
    /// The table of items; every column without another role is a feature, and none is needed
    items: Input,

    /// Also write each rater's reliability and severity to this file
    #[arg(long, value_name = "FILE")]
    raters: Option<PathBuf>,

    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Fill {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs: Vec<&Input> = self.data.inputs().chain([&self.items]).collect();
        ensure_one_standard_input(&inputs)?;
        let mut output = self.output.create(&inputs)?;
        let raters =
            self.raters.map(|path| self.output.beside(path)?.create(&inputs)).transpose()?;
        let settings = self.features.settings();
        let columns = Columns::of_fill(&settings, true);
        let data = self.data.load(&self.items, &self.reading, &columns, console)?;
        let filled = console
            .watch("Filling", |progress| ordinalis::fill(&data.dataset, &settings, progress))?;
        console.notify(filled.predictions.notices());

        let mut fields = vec![id_field(&data.names, data.id_column.as_deref(), 0)?];
        fields.extend(prediction_fields(&filled.predictions, filled.predictions.scale())?);
        fields.extend(doubt_fields(&filled));
        output.write(&fields)?;
        if let Some(mut raters) = raters {
            raters.write(&rater_fields(&filled))?;
            raters.finish()?;
        }
        output.finish()
    }
}

fn doubt_fields(filled: &Filled) -> [Field<'static>; 4] {
    let bound = |reach: f64| {
        let scores = filled.predictions.scores().iter().zip(&filled.score_errors);
        Values::Numbers(scores.map(|(score, error)| score + reach * error).collect())
    };
    let groups = filled.groups.iter().map(|group| group.map_or(0, |group| group as i64 + 1));
    [
        Field::new("score_se", Values::Numbers(filled.score_errors.clone())),
        Field::new("score_low", bound(-REACH)),
        Field::new("score_high", bound(REACH)),
        Field::new("group", Values::Integers(groups.collect())),
    ]
}

fn rater_fields(Filled { raters, .. }: &Filled) -> [Field<'_>; 8] {
    let numbers = |name: &str, of: fn(&ordinalis::Rater) -> Option<f64>| {
        Field::new(
            name,
            Values::Numbers(raters.iter().map(|one| of(one).unwrap_or(f64::NAN)).collect()),
        )
    };
    let flags =
        raters.iter().map(|one| one.flag.map(|flag| flag.to_string()).unwrap_or_default().into());
    [
        Field::new(
            "name",
            Values::Text(raters.iter().map(|one| one.name.as_str().into()).collect()),
        ),
        numbers("votes", |one| Some(one.votes)),
        numbers("reliability", |one| one.reliability),
        numbers("reliability_se", |one| one.reliability_se),
        numbers("ratings", |one| Some(one.ratings)),
        numbers("severity", |one| one.severity),
        numbers("severity_se", |one| one.severity_se),
        Field::new("flag", Values::Text(flags.collect())),
    ]
}
