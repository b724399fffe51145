//! Reading a saved model, and the items that it is applied to.

use std::io;

use ordinalis::{Dataset, Error, Grades, LinearModel, Model, Ratings, Result, Scale, Table};
use ordinalis_io::{ColumnType, TableReader};

use super::evidence::{PairsArgs, RatingsArgs};
use super::{Input, ReadArgs, ids_of};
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
        let scale = scale_of(model)?;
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

/// Whatever is known about the items that a model is shown on.
#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct ShownArgs {
    #[command(flatten)]
    graded: GradedArgs,

    /// The column that names the items [default: as when fitting, or else id]
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    #[command(flatten)]
    pairs: PairsArgs,
    #[command(flatten)]
    ratings: RatingsArgs,
}

impl ShownArgs {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.pairs.pairs.iter().chain(&self.ratings.ratings)
    }

    /// The items with their evidence, and their id column if they have one.
    pub(crate) fn load(
        &self,
        items: &Input,
        reading: &ReadArgs,
        model: &Model,
        console: &Console,
    ) -> Result<(Dataset<'static>, Table<'static>)> {
        let (mut reader, scale) = (reading.open(items, console)?, model.scale());
        declare_features(&mut reader, model)?;
        let usual = |saved: Option<&str>, name: &str| {
            saved
                .into_iter()
                .chain([name])
                .find(|name| reader.has_undeclared(name))
                .map(str::to_owned)
        };
        let id = self.id.clone().or_else(|| usual(model.id_column(), "id"));
        let grade =
            self.graded.grade.clone().or_else(|| scale.and(usual(model.grade_column(), "grade")));
        let typed = [
            (&id, ColumnType::Text),
            (&grade, ColumnType::Grade(scale.cloned())),
            (&self.graded.weight, ColumnType::Number),
        ];
        for (name, column_type) in typed {
            name.iter().try_for_each(|name| reader.read_as(name, column_type.clone()))?;
        }
        let table = items.read_all(reader, console)?;
        let names = table.only(id.as_deref())?;
        let grades = grade
            .map(|name| Grades::from_column(&table, &name, Some(scale_of(model)?)))
            .transpose()?;
        let mut data = Dataset::new(table);
        if let Some(grades) = grades {
            data = data.with_grades(grades)?;
        }
        if let Some(weight) = &self.graded.weight {
            data = data.with_weight_column(weight)?;
        }
        if self.inputs().next().is_some() {
            let ids = ids_of(&names, items)?;
            data = data.with_votes(self.pairs.read(&ids, reading, console)?.unwrap_or_default())?;
            if let Some(rated) = self.ratings.read(scale, reading, console)? {
                data = data.with_ratings(Ratings::from_table(&rated, &ids, scale_of(model)?)?)?;
            }
        }
        Ok((data, names))
    }
}

fn scale_of(model: &Model) -> Result<Scale> {
    model.scale().cloned().ok_or_else(|| {
        Error::data("this model saw votes but no grades, so it has no grades to be tested on")
            .with_hint(
                "`ordinalis predict` gives its scores and ranks, and `ordinalis report --pairs` tests \
                 them on votes; for grades, grade a few items and fit again",
            )
    })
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
