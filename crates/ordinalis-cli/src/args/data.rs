//! The options that turn files into a [`Dataset`].

use ordinalis::{
    Caller, Dataset, Error, FillSettings, Grades, Ids, Ratings, Result, Scale, Settings, Table,
    counted,
};
use ordinalis_io::{ColumnType, TableReader};

use super::evidence::{PairsArgs, RatingsArgs};
use super::{Input, List, ReadArgs, names};
use crate::console::Console;

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct DataArgs {
    /// The column of grades; an empty cell is an ungraded item [default: grade, if there is one]
    #[arg(long, value_name = "COL")]
    grade: Option<String>,

    /// The grades from lowest to highest, as in bad,okay,good; text grades need it
    #[arg(long, value_name = "GRADES", allow_hyphen_values = true)]
    order: Option<List>,

    /// The column that names the items [default: id, if there is one]
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    /// The column of weights for the grades; a weight of 2 counts a row twice
    #[arg(long, value_name = "COL")]
    weight: Option<String>,

    /// Columns that are not features
    #[arg(long, value_name = "COLS")]
    ignore: Vec<List>,

    #[command(flatten)]
    pairs: PairsArgs,
    #[command(flatten)]
    ratings: RatingsArgs,
}

/// What a command asks of the items' columns.
pub(crate) struct Columns {
    pub(crate) categorical: Vec<String>,
    text: Vec<String>,
    /// The column of grades that a formula names.
    response: Option<String>,
    /// Whether items of which nothing is known are a fault.
    needs_evidence: bool,
}

impl Columns {
    pub(crate) fn of(settings: &Settings) -> Self {
        let (categorical, text) = (settings.category_columns(), settings.text.clone());
        Self { categorical, text, response: settings.response(), needs_evidence: true }
    }

    pub(crate) fn of_fill(settings: &FillSettings, needs_evidence: bool) -> Self {
        let (categorical, text) = (settings.categorical.clone(), settings.text.clone());
        Self { categorical, text, response: None, needs_evidence }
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
        self.pairs.pairs.iter().chain(&self.ratings.ratings)
    }

    /// Reads the items, and the evidence that the options name.
    pub(crate) fn load(
        &self,
        items: &Input,
        reading: &ReadArgs,
        columns: &Columns,
        console: &Console,
    ) -> Result<Data> {
        let mut scale = self.order.as_ref().map(|order| Scale::new(&order.0)).transpose()?;
        let mut reader = reading.open(items, console)?;
        let (grade_column, id_column) =
            self.declare_columns(&mut reader, scale.as_ref(), columns)?;
        let table = items.read_all(reader, console)?;
        if table.rows() == 0 {
            return Err(
                Error::data("there are no rows below the header").in_source(items.to_string())
            );
        }
        let names = table.only(id_column.as_deref())?;
        let has_files = self.inputs().next().is_some();
        let ids = if has_files { ids_of(&names, items)? } else { Ids::positions(0) };
        let votes = self.pairs.read(&ids, reading, console)?.unwrap_or_default();
        // Beside other evidence, a grade column that nobody has filled in yet is no fault.
        let needs_grades = columns.needs_evidence && !has_files;
        let graded = grade_column.as_deref().filter(|name| needs_grades || !is_empty(&table, name));
        let mut ratings = None;
        if let Some(rated) = self.ratings.read(scale.as_ref(), reading, console)? {
            let found = || Ratings::numeric_scale(&rated, graded.map(|name| (&table, name)));
            let shared = scale.insert(scale.clone().map_or_else(found, Ok)?);
            ratings = Some(Ratings::from_table(&rated, &ids, shared.clone())?);
        }
        let grades = graded.map(|name| Grades::from_column(&table, name, scale)).transpose()?;

        let table = table.without(grade_column.iter().chain(&id_column))?;
        let amounts = [
            (votes.pairs().len(), "pair"),
            (ratings.as_ref().map_or(0.0, Ratings::count) as usize, "rating"),
        ];
        let description = describe(table.rows(), grades.as_ref(), amounts);
        let mut dataset = Dataset::new(table).with_votes(votes)?;
        if let Some(grades) = grades {
            dataset = dataset.with_grades(grades)?;
        }
        if let Some(ratings) = ratings {
            dataset = dataset.with_ratings(ratings)?;
        }
        if let Some(weight) = &self.weight {
            dataset = dataset.with_weight_column(weight)?;
        }
        Ok(Data { dataset, grade_column, id_column, names, description })
    }

    /// Tells the reader each column's role, and gives the grade and id columns.
    fn declare_columns(
        &self,
        reader: &mut TableReader,
        scale: Option<&Scale>,
        columns: &Columns,
    ) -> Result<(Option<String>, Option<String>)> {
        let grades = ColumnType::Grade(scale.cloned());
        let named = self.grade.as_ref().or(columns.response.as_ref());
        if columns.response.is_some() && named != columns.response.as_ref() {
            return Err(Error::setting(
                "--grade and the left side of the formula name different columns",
            ));
        }
        named.iter().try_for_each(|name| reader.read_as(name, grades.clone()))?;
        self.id.iter().try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
        self.weight.iter().try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
        columns
            .categorical
            .iter()
            .try_for_each(|name| reader.read_as(name, ColumnType::Category))?;
        columns.text.iter().try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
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
            None if self.ratings.ratings.is_none()
                && (scale.is_some() || (columns.needs_evidence && self.pairs.pairs.is_none())) =>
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

fn describe(items: usize, grades: Option<&Grades>, amounts: [(usize, &str); 2]) -> String {
    let graded = grades.map_or(0, |grades| grades.positions().flatten().count());
    let others = amounts.into_iter().filter(|&(count, _)| count > 0);
    let others: String =
        others.map(|(count, noun)| format!(", {}", counted(count, noun))).collect();
    format!("{} ({graded} graded){others}", counted(items, "item"))
}

fn is_empty(table: &Table, column: &str) -> bool {
    table
        .column(column)
        .is_ok_and(|column| (0..table.rows()).all(|row| column.label(row).is_none()))
}

/// The ids in a table that has its id column, if any, and no other.
pub(crate) fn ids_of(names: &Table, items: &Input) -> Result<Ids> {
    let Some(column) = names.columns().first() else {
        let fault = format!("pairs and ratings name items by id, but {items} has no column \"id\"");
        return Err(Error::setting(fault).with_hint("name the column of ids with --id"));
    };
    Ids::from_column(names, column.name())
}
