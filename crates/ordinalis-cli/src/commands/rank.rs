//! `ordinalis rank`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ordinalis::{JudgementKind, Penalty, RankSettings, Result, ScoreUnit, Table, folded};
use ordinalis_io::ColumnType;
use ordinalis_io::dataset::{DatasetBuilder, RankInput};
use ordinalis_io::results::{board_fields, rater_fit_fields};
use ordinalis_report::Report;

use crate::args::{AnswerArgs, Input, JudgementArgs, JudgementFile, ReadArgs};
use crate::console::Console;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
With -o or --format it writes a table, the best row first: id, score, score_se, a 95% interval from
score_low to score_high, rank, a 95% range from rank_low to rank_high, votes, the group that the
judgements connect, infit and flag. Groups are ranked apart.

Examples:
  ordinalis rank battles.jsonl --unit elo --report board.html
  ordinalis rank votes.csv --cluster prompt --control length --by category -o board.csv
  ordinalis rank votes.csv --items answers.csv --of model --judge gpt.csv";

/// Make a leaderboard from one file of votes or rankings
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Rank {
    /// Votes, strengths, an arena log, rankings or best-worst answers
    judgements: Input,

    /// A table of the items, for --of and for any control, cluster or category that is theirs
    #[arg(long, value_name = "FILE")]
    items: Option<Input>,

    /// The column that names the items
    #[arg(long, value_name = "COL", default_value = "id", requires = "items")]
    id: String,

    /// Rank the values of this column of the items, such as the model that wrote each
    #[arg(long, value_name = "COL", requires = "items")]
    of: Option<String>,

    /// Widen the errors for judgements that share a value of this column, such as a prompt
    #[arg(long, value_name = "COL")]
    cluster: Option<String>,

    /// Add a board for each value of this column, which borrows strength from the overall one
    #[arg(long, value_name = "COL")]
    by: Option<String>,

    /// The id whose score is 0 [default: the mean is]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    reference: Option<String>,

    /// The scores' unit: logits, Elo points or just-objectionable differences
    #[arg(long, value_name = "NAME", default_value = "logit")]
    #[arg(value_parser = PossibleValuesParser::new(["logit", "elo", "jod"]).map(unit))]
    unit: ScoreUnit,

    /// The precision of the scores' prior; 0 is plain maximum likelihood, with all raters alike
    #[arg(long, value_name = "N", default_value = "auto", value_parser = penalty)]
    penalty: Penalty,

    /// Whether voters may lean to one side [default: with a penalty, if the sides look drawn at random]
    #[arg(long, value_name = "BOOL")]
    position_bias: Option<bool>,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Also write each rater's reliability and infit to this file
    #[arg(long, value_name = "FILE")]
    raters: Option<PathBuf>,

    #[command(flatten)]
    data: JudgementArgs,
    #[command(flatten)]
    output: AnswerArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Rank {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs: Vec<&Input> =
            [&self.judgements].into_iter().chain(&self.items).chain(&self.data.judge).collect();
        let output = self.output.create(&inputs)?;
        let raters =
            self.raters.clone().map(|path| self.output.beside(path, &inputs)).transpose()?;
        let settings = self.settings();
        let input = RankInput::new(self.load(console)?, &settings)?;
        let board = console.watch("Ranking", |progress| input.rank(&settings, progress))?;
        console.notify(&board.notices);
        let fields = board_fields(&board)?;
        if let Some(mut raters) = raters {
            raters.write(&rater_fit_fields(&board))?;
            raters.finish()?;
        }
        output.finish(&board, &fields, || Report::of_leaderboard(&board))
    }

    fn settings(&self) -> RankSettings {
        let mut settings = RankSettings::default();
        (settings.of, settings.by) = (self.of.clone(), self.by.clone());
        (settings.cluster, settings.reference) = (self.cluster.clone(), self.reference.clone());
        (settings.unit, settings.penalty) = (self.unit, self.penalty);
        (settings.position_bias, settings.seed) = (self.position_bias, self.seed);
        settings
    }

    fn load(&self, console: &Console) -> Result<DatasetBuilder<'static>> {
        let keys: Vec<&str> = self.cluster.iter().chain(&self.by).map(String::as_str).collect();
        let mut builder = DatasetBuilder::new(Table::without_columns(0)?);
        if let Some(items) = &self.items {
            let mut reader = self.reading.open_sheet(items, None, console)?;
            reader.read_rest_as(ColumnType::Skip);
            for column in reader.names() {
                let is_it = |name: &str| folded(name) == folded(&column);
                if keys.iter().copied().any(is_it) {
                    reader.read_as(&column, ColumnType::Text)?;
                } else if self.data.controls().any(|name| is_it(name)) {
                    reader.read_as(&column, ColumnType::Number)?;
                }
            }
            [&self.id]
                .into_iter()
                .chain(&self.of)
                .try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
            builder.items = items.read_all(reader, console)?;
            builder.ids = Some(builder.items.only([self.id.as_str()])?);
        }
        let kinds = &[JudgementKind::Pairs, JudgementKind::Rankings];
        let file = JudgementFile {
            file: &self.judgements,
            sheet: self.reading.sheet(),
            kinds,
            also: &keys,
        };
        self.data.add_to(&mut builder, [file].into_iter(), &self.reading, console)?;
        Ok(builder)
    }
}

fn unit(name: String) -> ScoreUnit {
    serde_json::from_value(name.into()).expect("each possible value is a unit")
}

fn penalty(text: &str) -> Result<Penalty, &'static str> {
    match text {
        "auto" => Ok(Penalty::Auto),
        _ => text.parse().map(Penalty::Fixed).map_err(|_| "give a number or auto"),
    }
}
