//! `ordinalis summary`

use ordinalis::{Adjustment, InferenceTable, Model, Result};
use ordinalis_io::results::{TEXT_FORMATS, inference_text};

use crate::args::{
    Input, ReadArgs, ensure_one_standard_input, linear_for, load_model, load_population,
};
use crate::console::Console;
use crate::failure::Outcome;
use crate::results::{print, print_text};

const EXAMPLES: &str = "\
Examples:
  ordinalis summary model.json
  ordinalis summary model.json --json
  ordinalis summary model.json --format latex
  ordinalis summary model.json --pairwise dose --by site
  ordinalis summary model.json --risk-differences arm --over trial.csv
  ordinalis summary mixed.json --groups --format csv
  ordinalis summary larger.json --against smaller.json";

/// Describe a saved model: what it was fitted to, and what it learned
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Summary {
    /// The model that `fit` saved
    model: Input,

    /// Test a linear model against another that is nested in it, or it in, by their likelihood ratio
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["factor", "format"])]
    against: Option<Input>,

    /// Print each group's estimate of a linear model's random effects
    #[arg(long, conflicts_with_all = ["factor", "against"])]
    groups: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print only a linear model's coefficients, or the table that is asked for, in this format
    #[arg(long, value_name = "NAME", value_parser = TEXT_FORMATS, conflicts_with = "json")]
    format: Option<String>,

    #[command(flatten)]
    factor: FactorArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A linear model's factors")]
struct FactorArgs {
    /// The estimated marginal mean of the score at each level of this column
    #[arg(long, value_name = "COL", group = "factor")]
    means: Option<String>,

    /// The differences between those means
    #[arg(long, value_name = "COL", groups = ["factor", "differences"])]
    pairwise: Option<String>,

    /// The differences in P(grade >= k) between this column's levels, at each cut
    #[arg(long, value_name = "COL", groups = ["factor", "differences"])]
    risk_differences: Option<String>,

    /// Within each level of this column
    #[arg(long, value_name = "COL", requires = "factor")]
    by: Option<String>,

    /// How tests and intervals allow for several pairs [default: tukey]
    #[arg(long, value_name = "NAME", value_parser = ["tukey", "holm", "none"], requires = "differences")]
    adjust: Option<String>,

    /// Average the probabilities over these items, such as the trial's own
    #[arg(long, value_name = "FILE", requires = "risk_differences", conflicts_with_all = ["means", "pairwise"])]
    over: Option<Input>,

    /// The column of those items' weights
    #[arg(long, value_name = "COL", requires = "over")]
    weight: Option<String>,
}

impl Summary {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let others = self.against.iter().chain(&self.factor.over);
        ensure_one_standard_input(&others.chain([&self.model]).collect::<Vec<_>>())?;
        let model = load_model(&self.model)?;
        if let Some(other) = &self.against {
            let other = load_model(other)?;
            let test = linear_for("--against", &model)?
                .likelihood_ratio_test(&linear_for("--against", &other)?)?;
            return print(&test, self.json);
        }
        let table = match self.groups {
            true => Some(linear_for("--groups", &model)?.group_effects()?),
            false => self.factor.table(&model, &self.reading, console)?,
        };
        match (table, &self.format) {
            (None, None) => print(&model.summary(), self.json),
            (Some(table), None) => print(&table, self.json),
            (Some(table), Some(format)) => print_text(&inference_text(&table, format)?),
            (None, Some(format)) => print_text(&inference_text(
                &linear_for("--format", &model)?.coefficient_table(),
                format,
            )?),
        }
    }
}

impl FactorArgs {
    fn table(
        &self,
        model: &Model,
        reading: &ReadArgs,
        console: &Console,
    ) -> Result<Option<InferenceTable>> {
        let by = self.by.as_deref();
        let adjustment = self.adjust.as_deref().map_or(Ok(Adjustment::default()), str::parse)?;
        if let Some(column) = &self.means {
            linear_for("--means", model)?.marginal_means(column, by).map(Some)
        } else if let Some(column) = &self.pairwise {
            linear_for("--pairwise", model)?.contrasts(column, by, adjustment).map(Some)
        } else if let Some(column) = &self.risk_differences {
            let linear = linear_for("--risk-differences", model)?;
            let load =
                |items| load_population(items, self.weight.as_deref(), reading, model, console);
            let over = self.over.as_ref().map(load).transpose()?;
            linear.risk_differences(column, by, adjustment, over.as_ref()).map(Some)
        } else {
            Ok(None)
        }
    }
}
