//! Reading a saved model, and the items that it is applied to.

use std::io;

use ordinalis::{Dataset, Error, Grades, LinearModel, Model, Result, Table};
use ordinalis_io::{ColumnType, TableReader};

use super::{Input, ReadArgs};
use crate::console::Console;

pub(crate) fn load_model(input: &Input) -> Result<Model> {
    match input.path() {
        Some(path) => ordinalis_io::load_model(path),
        None => ordinalis_io::read_model(io::stdin())
            .map_err(|error| error.in_source(input.to_string())),
    }
}

/// Has a reader read the model's features as they were in training, and no other column.
pub(crate) fn declare_features(reader: &mut TableReader, model: &Model) -> Result<()> {
    reader.read_rest_as(ColumnType::Skip);
    let absent = model.group_column().filter(|group| !reader.has_undeclared(group));
    let mut read = model.features().filter(|&(name, _)| Some(name) != absent);
    read.try_for_each(|(name, kind)| reader.read_as(name, kind.into()))
}

/// Where the true grades are in a table that a model is tested on.
#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct GradedArgs {
    /// The column of true grades [default: as when fitting, or else grade]
    #[arg(long, value_name = "COL")]
    grade: Option<String>,

    /// The column of weights for the rows
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
}

pub(crate) struct Graded {
    /// The model's features, and its id column if the file has it.
    pub(crate) items: Table<'static>,
    pub(crate) grades: Grades,
    pub(crate) weights: Option<Vec<f64>>,
}

impl GradedArgs {
    pub(crate) fn load(
        &self,
        items: &Input,
        reading: &ReadArgs,
        model: &Model,
        console: &Console,
    ) -> Result<Graded> {
        let scale = model.scale().cloned().ok_or_else(|| {
            Error::data("this model saw votes but no grades, so it has no grades to be tested on")
                .with_hint("`ordinalis predict` gives its scores and ranks; for grades, grade a few items and fit again")
        })?;
        let grade = self.grade.as_deref().or(model.grade_column()).unwrap_or("grade");
        let mut reader = reading.open(items, console)?;
        declare_features(&mut reader, model)?;
        reader.read_as(grade, ColumnType::Grade(Some(scale.clone())))?;
        self.weight.iter().try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
        if let Some(id) = model.id_column().filter(|id| reader.has_undeclared(id)) {
            reader.read_as(id, ColumnType::Text)?;
        }
        let items = items.read_all(reader, console)?;
        let grades = Grades::from_column(&items, grade, Some(scale))?;
        let weights = self.weight.as_deref().map(|name| weights(&items, name)).transpose()?;
        Ok(Graded { items, grades, weights })
    }
}

fn weights(items: &Table, name: &str) -> Result<Vec<f64>> {
    // A fit's checks, for their messages with the line.
    Dataset::new(items.clone()).with_weight_column(name)?;
    let column = items.column(name)?;
    Ok((0..items.rows()).filter_map(|row| column.label(row)?.parse().ok()).collect())
}

/// The estimates of a model that an option needs to be linear.
pub(crate) fn linear_for<'m>(option: &str, model: &'m Model) -> Result<LinearModel<'m>> {
    model.linear().ok_or_else(|| {
        Error::setting(format!("{option} is for the linear model"))
            .with_hint("fit with --model linear")
    })
}
