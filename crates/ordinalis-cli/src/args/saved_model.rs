//! Reading a saved model, and the items that it is applied to.

use std::io;

use ordinalis::{Dataset, Error, LinearModel, Model, Result, Scale, Table};
use ordinalis_io::ColumnType;
use ordinalis_io::dataset::{DatasetBuilder, Weights};

use super::evidence::{EvidenceArgs, id_column};
use super::{Input, ReadArgs};
use crate::console::Console;

pub(crate) fn load_model(input: &Input) -> Result<Model> {
    match input.path() {
        Some(path) => ordinalis_io::load_model(path),
        None => ordinalis_io::read_model(io::stdin())
            .map_err(|error| error.in_source(input.to_string())),
    }
}

/// Where a saved model's encoder is now.
#[derive(clap::Args)]
pub(crate) struct EncoderArgs {
    /// The model's encoder, if it has moved: a folder, or a name on Hugging Face [default: as when fitting]
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,
}

impl EncoderArgs {
    /// A model, with any encoder loaded while that can still be shown.
    pub(crate) fn load_model(&self, input: &Input, console: &Console) -> Result<Model> {
        let model = load_model(input)?;
        console.watch("Loading the encoder", |progress| match &self.encoder {
            Some(name) => model.with_encoder(name, progress),
            None => model.load_encoder(progress).map(|()| model),
        })
    }
}

/// Items with a model's features, and perhaps a weight each.
pub(crate) fn load_population(
    items: &Input,
    weight: Option<&str>,
    reading: &ReadArgs,
    model: &Model,
    console: &Console,
) -> Result<Dataset<'static>> {
    let mut reader = reading.open(items, console)?;
    reader.read_features_of(model)?;
    weight.iter().try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
    let table = items.read_all(reader, console)?;
    let weights = weight.map(|name| table.only([name])).transpose()?.map(Weights::Column);
    DatasetBuilder { weights, ..DatasetBuilder::new(table) }.build()
}

/// Where the true grades are in a table that a model is tested on.
#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
struct GradedArgs {
    /// The column of true grades [default: as when fitting, or else grade]
    #[arg(long, value_name = "COL")]
    grade: Option<String>,

    /// The column of weights for the rows
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
}

impl GradedArgs {
    /// The items, which always have grades.
    fn load(
        &self,
        items: &Input,
        reading: &ReadArgs,
        model: &Model,
        console: &Console,
    ) -> Result<Dataset<'static>> {
        let scale = scale_of(model)?;
        let grade = self.grade.as_deref().or(model.grade_column()).unwrap_or("grade");
        let mut reader = reading.open(items, console)?;
        reader.read_features_of(model)?;
        reader.read_as(grade, ColumnType::Grade(Some(scale.clone())))?;
        self.weight.iter().try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
        if let Some(id) = model.id_column().filter(|id| reader.has_undeclared(id)) {
            reader.read_as(id, ColumnType::Text)?;
        }
        self.builder(items.read_all(reader, console)?, Some(grade), model)?.build()
    }

    fn builder(
        &self,
        items: Table<'static>,
        grade: Option<&str>,
        model: &Model,
    ) -> Result<DatasetBuilder<'static>> {
        let weights = self.weight.as_deref().map(|name| items.only([name])).transpose()?;
        Ok(DatasetBuilder {
            weights: weights.map(Weights::Column),
            ..graded_by(items, grade, model)?
        })
    }
}

/// Items with the grades of one of their columns, as a model reads those.
pub(crate) fn graded_by(
    items: Table<'static>,
    grade: Option<&str>,
    model: &Model,
) -> Result<DatasetBuilder<'static>> {
    Ok(DatasetBuilder {
        grades: grade.map(|name| items.only([name])).transpose()?,
        grade_name: model.grade_column().map(str::to_owned),
        missing_codes: model.settings().missing_codes.clone(),
        scale: model.scale().cloned(),
        ..DatasetBuilder::new(items)
    })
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
    evidence: EvidenceArgs,
}

impl ShownArgs {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.evidence.inputs()
    }

    pub(crate) fn has_comparisons(&self) -> bool {
        self.evidence.has_comparisons()
    }

    /// The items to measure a model on, which need grades unless there are other judgements.
    pub(crate) fn load_test(
        &self,
        items: &Input,
        reading: &ReadArgs,
        model: &Model,
        console: &Console,
    ) -> Result<Dataset<'static>> {
        match self.inputs().next() {
            None => self.graded.load(items, reading, model, console),
            Some(_) => Ok(self.load(items, reading, model, console)?.0),
        }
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
        reader.read_features_of(model)?;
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
        for control in self.evidence.controls() {
            if reader.has_undeclared(control) {
                reader.read_as(control, ColumnType::Number)?;
            }
        }
        let table = items.read_all(reader, console)?;
        let names = table.only(id.as_deref())?;
        if grade.is_some() || self.evidence.ratings.is_some() {
            scale_of(model)?;
        }
        let mut builder = self.graded.builder(table, grade.as_deref(), model)?;

        if self.inputs().next().is_some() {
            builder.ids = Some(names.only([id_column(&names, items)?])?);
        }
        self.evidence.add_to(&mut builder, reading, console)?;
        Ok((builder.build()?, names))
    }
}

fn scale_of(model: &Model) -> Result<Scale> {
    model.scale().cloned().ok_or_else(|| {
        Error::data("this model saw votes but no grades, so it has no grades to be tested on")
            .with_hint(
                "`ordinalis predict` gives its scores and ranks, and `ordinalis evaluate --pairs` tests \
                 them on votes; for grades, grade a few items and fit again",
            )
    })
}

/// The estimates of a model that an option needs to be linear.
pub(crate) fn linear_for<'m>(option: &str, model: &'m Model) -> Result<LinearModel<'m>> {
    model.linear().ok_or_else(|| {
        Error::setting(format!("{option} is for the linear model"))
            .with_hint("fit with --model linear")
    })
}
