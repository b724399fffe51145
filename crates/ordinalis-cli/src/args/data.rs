//! The options that turn files into a [`Dataset`].

use ordinalis::{
    Caller, Dataset, Error, FillSettings, MissingCodes, Ratings, Result, Scale, Settings, Table,
    counted, quoted,
};
use ordinalis_io::dataset::{DatasetBuilder, Weights};
use ordinalis_io::{ColumnType, TableReader};

use super::evidence::{EvidenceArgs, id_column};
use super::{Input, List, ReadArgs, names};
use crate::console::Console;

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct DataArgs {
    /// The column of grades; an empty cell is an ungraded item [default: grade, if there is one]
    #[arg(long, value_name = "COL")]
    grade: Option<String>,

    /// The grades from lowest to highest, as in bad,okay,good; text grades need it. `continuous`
    /// makes each value of a measurement a grade
    #[arg(long, value_name = "GRADES", allow_hyphen_values = true)]
    order: Option<List>,

    /// The column that names the items [default: id, if there is one]
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    /// The column of weights for the grades; a weight of 2 counts a row twice
    #[arg(long, value_name = "COL")]
    weight: Option<String>,

    /// The column of a survey's weights; the linear model's errors are then design-based
    #[arg(long, value_name = "COL", conflicts_with = "weight")]
    sampling_weight: Option<String>,

    /// Columns that are not features
    #[arg(long, value_name = "COLS")]
    ignore: Vec<List>,

    /// Columns of an SPSS or Stata file to read as their codes, although those have labels
    #[arg(long, value_name = "COLS")]
    numeric: Vec<List>,

    #[command(flatten)]
    evidence: EvidenceArgs,
}

/// The options of the commands that hold items out.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Data")]
pub(crate) struct SplitArgs {
    /// Hold out together the items that share a value of this column; it is then no feature
    #[arg(long, value_name = "COL")]
    split_by: Option<String>,

    /// Test on later items, by this column of dates or numbers; it is then no feature
    #[arg(long, value_name = "COL")]
    time: Option<String>,
}

/// What a command asks of the items' columns.
#[derive(Default)]
pub(crate) struct Columns {
    pub(crate) categorical: Vec<String>,
    text: Vec<String>,
    missing_codes: Option<MissingCodes>,
    /// The column of grades that a formula names.
    response: Option<String>,
    /// The columns that a linear model's settings name, which stay even if splits go by them.
    named: Vec<String>,
    /// Whether items of which nothing is known are a fault.
    needs_evidence: bool,
    split: SplitArgs,
}

impl Columns {
    pub(crate) fn of(settings: &Settings) -> Self {
        Self {
            categorical: settings.category_columns(),
            text: settings.text.clone(),
            missing_codes: settings.missing_codes.clone(),
            response: settings.response(),
            named: settings.named_columns(),
            needs_evidence: true,
            split: SplitArgs::default(),
        }
    }

    pub(crate) fn split(self, split: &SplitArgs) -> Self {
        Self { split: split.clone(), ..self }
    }

    pub(crate) fn of_fill(
        settings: &FillSettings,
        missing_codes: Option<MissingCodes>,
        needs_evidence: bool,
    ) -> Self {
        let (categorical, text) = (settings.categorical.clone(), settings.text.clone());
        Self { categorical, text, missing_codes, needs_evidence, ..Self::default() }
    }
}

/// Items with their evidence, and the columns that were found to hold grades and ids.
pub(crate) struct Data {
    pub(crate) dataset: Dataset<'static>,
    pub(crate) grade_column: Option<String>,
    pub(crate) id_column: Option<String>,
    /// The table with only its id column, if it has one.
    pub(crate) names: Table<'static>,
    /// Such as "400 items (20 graded), 1200 pairs".
    pub(crate) description: String,
}

impl DataArgs {
    /// The files that these options name.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.evidence.inputs()
    }

    /// Reads the items, and the evidence that the options name. Without a table, the items are those that
    /// the judgements name.
    pub(crate) fn load<'i>(
        &self,
        items: impl Into<Option<&'i Input>>,
        reading: &ReadArgs,
        columns: &Columns,
        console: &Console,
    ) -> Result<Data> {
        let listed = self.order.as_ref().filter(|_| !self.is_continuous());
        let order = listed.map(|order| Scale::new(&order.0)).transpose()?;
        let Some(items) = items.into() else {
            return self.load_judgements(order, reading, columns, console);
        };
        let mut reader = reading.open(items, console)?;
        columns.missing_codes.iter().for_each(|codes| reader.omit_codes(codes));
        let named = self.grade.as_deref().or(columns.response.as_deref());
        let scale = order
            .or_else(|| reader.scale_of(named.unwrap_or("grade")))
            .filter(|_| !self.is_continuous());
        let (grade_column, id_column) =
            self.declare_columns(&mut reader, scale.as_ref(), columns)?;
        let mut table = items.read_all(reader, console)?;
        if table.rows() == 0 {
            return Err(
                Error::data("there are no rows below the header").in_source(items.to_string())
            );
        }
        let names = table.only(id_column.as_deref())?;
        let grades = grade_column.as_deref().map(|name| table.split_off(name)).transpose()?;
        let weights = self.weight_column().map(|name| table.split_off(name)).transpose()?;
        let SplitArgs { split_by, time } = &columns.split;
        let keys =
            [split_by, time].map(|name| name.as_deref().map(|name| table.only([name])).transpose());
        let unnamed = split_by.iter().chain(time).filter(|name| !columns.named.contains(name));
        let table = table.without(id_column.iter().chain(unnamed))?;
        let [split_by, time] = keys;
        let mut builder = DatasetBuilder {
            grades,
            grade_name: grade_column.clone(),
            missing_codes: columns.missing_codes.clone(),
            // Beside other evidence, a grade column that nobody has filled in yet is no fault.
            grades_are_optional: !columns.needs_evidence || self.inputs().next().is_some(),
            scale,
            continuous: self.is_continuous(),
            weights: weights.map(Weights::Column),
            are_sampling_weights: self.sampling_weight.is_some(),
            split_by: split_by?,
            time: time?,
            ..DatasetBuilder::new(table)
        };
        if self.inputs().next().is_some() {
            builder.ids = Some(names.only([self::id_column(&names, items)?])?);
        }
        self.evidence.add_to(&mut builder, reading, console)?;
        console.notify(&builder.check_codes(Caller::CommandLine)?);
        let dataset = builder.build()?;
        let description = describe(&dataset);
        Ok(Data { dataset, grade_column, id_column, names, description })
    }

    fn load_judgements(
        &self,
        scale: Option<Scale>,
        reading: &ReadArgs,
        columns: &Columns,
        console: &Console,
    ) -> Result<Data> {
        let SplitArgs { split_by, time } = &columns.split;
        let single = [&self.grade, &self.id, &self.weight, &self.sampling_weight, split_by, time];
        let lists = names(&self.ignore).chain(names(&self.numeric)).chain(&columns.categorical);
        let mut named = single.into_iter().flatten().chain(lists);
        let fault = match named.next().or(columns.text.first()) {
            Some(name) => format!("the column {} needs a table of items", quoted(name)),
            None if self.inputs().next().is_none() => "there are no items".to_owned(),
            None => String::new(),
        };
        if !fault.is_empty() {
            return Err(Error::setting(fault).with_hint(
                "name a table of items, or only judgements with --pairs, --rankings or --ratings",
            ));
        }
        let missing_codes = columns.missing_codes.clone();
        let mut builder = DatasetBuilder {
            scale,
            continuous: self.is_continuous(),
            missing_codes,
            ..DatasetBuilder::new(Table::without_columns(0)?)
        };
        self.evidence.add_to(&mut builder, reading, console)?;
        let names = builder.take_items_from_judgements()?;
        console.notify(&builder.check_codes(Caller::CommandLine)?);
        let dataset = builder.build()?;
        let (description, id_column) = (describe(&dataset), Some("id".to_owned()));
        Ok(Data { dataset, grade_column: None, id_column, names, description })
    }

    fn is_continuous(&self) -> bool {
        self.order.as_ref().is_some_and(|order| order.0 == ["continuous"])
    }

    fn weight_column(&self) -> Option<&str> {
        self.weight.as_deref().or(self.sampling_weight.as_deref())
    }

    /// Tells the reader each column's role, and gives the grade and id columns.
    fn declare_columns(
        &self,
        reader: &mut TableReader,
        scale: Option<&Scale>,
        columns: &Columns,
    ) -> Result<(Option<String>, Option<String>)> {
        let grades = if self.is_continuous() {
            ColumnType::Number
        } else {
            ColumnType::Grade(scale.cloned())
        };
        let named = self.grade.as_ref().or(columns.response.as_ref());
        if columns.response.is_some() && named != columns.response.as_ref() {
            return Err(Error::setting(
                "--grade and the left side of the formula name different columns",
            ));
        }
        named.iter().try_for_each(|name| reader.read_as(name, grades.clone()))?;
        self.id.iter().try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
        self.weight_column()
            .iter()
            .try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
        columns
            .categorical
            .iter()
            .try_for_each(|name| reader.read_as(name, ColumnType::Category))?;
        columns.text.iter().try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
        names(&self.numeric).try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
        let SplitArgs { split_by, time } = &columns.split;
        split_by.iter().try_for_each(|name| reader.read_as(name, ColumnType::Category))?;
        time.iter().try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
        // An id is no feature anyway, and pairs still need it.
        let id = self.id.clone().or_else(|| reader.has_undeclared("id").then(|| "id".to_owned()));
        id.iter().try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
        let mut ignored = names(&self.ignore)
            .filter(|name| id.as_ref().is_none_or(|id| !id.eq_ignore_ascii_case(name)));
        ignored.try_for_each(|name| reader.read_as(name, ColumnType::Skip))?;

        let grade =
            named.cloned().or_else(|| reader.has_undeclared("grade").then(|| "grade".to_owned()));
        match &grade {
            Some(name) => reader.read_as(name, grades)?,
            None if self.evidence.ratings.is_none()
                && (scale.is_some()
                    || (columns.needs_evidence && !self.evidence.has_comparisons())) =>
            {
                let error = reader
                    .read_as("grade", grades)
                    .err()
                    .unwrap_or_else(|| Error::data("there are no grades"));
                let columns = error
                    .hint(Caller::CommandLine)
                    .map(|hint| format!("; {hint}"))
                    .unwrap_or_default();
                return Err(
                    error.with_hint(format!("name the column of grades with --grade{columns}"))
                );
            }
            None => {}
        }
        Ok((grade, id))
    }
}

fn describe(data: &Dataset) -> String {
    let graded = data.grades().map_or(0, |grades| grades.positions().flatten().count());
    let amounts = [
        (data.votes().pairs().len(), "pair"),
        (data.rankings().count() as usize, "ranking"),
        (data.ratings().map_or(0.0, Ratings::count) as usize, "rating"),
        (data.judge_count(), "judge"),
    ];
    let others = amounts.into_iter().filter(|&(count, _)| count > 0);
    let others: String =
        others.map(|(count, noun)| format!(", {}", counted(count, noun))).collect();
    format!("{} ({graded} graded){others}", counted(data.items().rows(), "item"))
}
