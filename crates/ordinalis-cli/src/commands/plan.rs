//! `ordinalis plan`

use ordinalis::Budget;
use ordinalis_io::results::plan_fields;
use ordinalis_report::Report;

use crate::args::{AnswerArgs, FillArgs, Input};
use crate::console::Console;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
It forecasts the mean error of `fill` on the ungraded items, and says what one grade is worth in votes.
With votes alone it forecasts the scores' reliability, and finds the votes that a target needs.

With -o or --format it writes a table, the best row first: grades, votes, mae, reliability and cost.

Examples:
  ordinalis plan items.csv --order bad,okay,good --pairs pairs.csv --budget 100 --cost grade=1,vote=0.1
  ordinalis plan essays.csv --pairs votes.csv --reliability 0.9";

/// Compare the ways to split a budget between more grades and more votes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Plan {
    /// The table of items; every column without another role is a feature, and none is needed.
    /// Without it, the items are those that the judgements name
    items: Option<Input>,

    /// How much there is to spend
    #[arg(long, value_name = "AMOUNT")]
    budget: Option<f64>,

    /// The prices; what has none cannot be bought [default: grade=1,vote=0.1]
    #[arg(long, value_name = "PRICES", value_delimiter = ',', value_parser = price)]
    cost: Vec<(String, f64)>,

    /// Find the votes needed for this reliability [default: 0.9, if nothing is graded]
    #[arg(long, value_name = "SHARE")]
    reliability: Option<f64>,

    #[command(flatten)]
    shared: FillArgs,
    #[command(flatten)]
    output: AnswerArgs,
}

impl Plan {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let mut budget = Budget::new(self.budget.unwrap_or(0.0));
        budget.reliability = self.reliability;
        if !self.cost.is_empty() {
            budget = budget.with_prices(self.cost)?;
        }
        let inputs = self.shared.inputs(&self.items);
        let output = self.output.create(&inputs)?;
        let (settings, data) = self.shared.load(self.items.as_ref(), None, true, console)?;
        let plan = console.watch("Planning", |progress| {
            ordinalis::plan(&data.dataset, &settings, &budget, progress)
        })?;
        console.notify(&plan.notices);
        output.finish(&plan, &plan_fields(&plan), || Report::of_plan(&plan))
    }
}

fn price(text: &str) -> Result<(String, f64), &'static str> {
    let price =
        text.split_once('=').and_then(|(name, price)| Some((name, price.trim().parse().ok()?)));
    let (name, price) = price.ok_or("write the prices as in grade=1,vote=0.1")?;
    Ok((name.trim().to_owned(), price))
}
