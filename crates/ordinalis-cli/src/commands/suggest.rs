//! `ordinalis suggest`

use ordinalis::{Ask, Ids};
use ordinalis_io::Values;
use ordinalis_io::results::suggestion_fields;

use crate::args::{FillArgs, Input, OutputArgs, ensure_one_standard_input, id_column, read_names};
use crate::console::Console;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
The columns are left and right, or id with --to-grade. The most useful row comes first, and no row
comes twice. Add a winner column, and the table is a pairs file. It needs no votes to start from.

Examples:
  ordinalis suggest items.csv --order bad,okay,good --pairs pairs.csv -n 100 -o next.csv
  ordinalis suggest answers.csv --pairs votes.csv --within prompt
  ordinalis suggest items.csv --pairs pairs.csv --to-grade -n 10";

/// Choose the next pairs to vote on, or the next items to grade
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Suggest {
    /// The table of items; every column without another role is a feature, and none is needed.
    /// Without it, the items are those that the judgements name
    items: Option<Input>,

    /// How many to suggest
    #[arg(short, value_name = "N", default_value_t = 100)]
    n: usize,

    /// Only pairs whose items have the same value in this column
    #[arg(long, value_name = "COL", group = "ask")]
    within: Option<String>,

    /// Only pairs from this table of left,right
    #[arg(long, value_name = "FILE", group = "ask")]
    candidates: Option<Input>,

    /// Name the items that are most worth an expert's grade instead
    #[arg(long, group = "ask")]
    to_grade: bool,

    /// Pick the most informative of the pairs that already have votes instead
    #[arg(long, group = "ask", requires = "pairs")]
    voted: bool,

    #[command(flatten)]
    shared: FillArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Suggest {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs = self.shared.inputs(self.items.iter().chain(&self.candidates));
        ensure_one_standard_input(&inputs)?;
        let mut output = self.output.create(&inputs)?;
        let (settings, data) =
            self.shared.load(self.items.as_ref(), self.within.as_ref(), false, console)?;
        let source = self.items.as_ref().map(Input::to_string).unwrap_or_default();
        let ids = Ids::from_column(&data.names, id_column(&data.names, &source)?)?;
        let ask = match (&self.within, &self.candidates) {
            (Some(column), _) => Ask::PairsWithin(data.dataset.items().column(column)?),
            (_, Some(file)) => Ask::among(&read_names(file, &self.shared.reading, console)?, &ids)?,
            _ if self.to_grade => Ask::Grades,
            _ if self.voted => Ask::VotedPairs,
            _ => Ask::Pairs,
        };
        let found = console.watch("Choosing", |progress| {
            ordinalis::suggest(&data.dataset, &settings, &ask, self.n, progress)
        })?;
        console.notify(&found.notices);

        let id = |&row: &usize| data.names.columns()[0].label(row).unwrap_or_default();
        let named = |rows: &[usize]| Values::Text(rows.iter().map(id).collect());
        output.write(&suggestion_fields(&found, &ask, named))?;
        output.finish()
    }
}
