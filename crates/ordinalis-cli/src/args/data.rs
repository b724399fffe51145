//! The options that turn files into a [`Dataset`].

use ordinalis::{
    Caller, Dataset, Error, Grades, Ids, Notice, Result, Scale, Settings, Table, Votes, counted,
};
use ordinalis_io::{ColumnType, TableReader};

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

    /// Votes on which of two items has the higher grade: left,right,left_votes,right_votes[,ties]
    /// or left,right,winner or winner,loser
    #[arg(long, value_name = "FILE")]
    pairs: Option<Input>,

    /// The workbook's sheet that holds the pairs
    #[arg(long, value_name = "NAME", requires = "pairs")]
    pairs_sheet: Option<String>,

    /// The column of weights for the grades; a weight of 2 counts a row twice
    #[arg(long, value_name = "COL")]
    weight: Option<String>,

    /// Columns that are not features
    #[arg(long, value_name = "COLS")]
    ignore: Vec<List>,
}

/// Items with their evidence, and the columns that were found to hold grades and ids.
pub(crate) struct Data {
    pub(crate) dataset: Dataset<'static>,
    pub(crate) grade_column: Option<String>,
    pub(crate) id_column: Option<String>,
    /// Such as "400 items (20 graded) with 6 features and 1200 pairs".
    pub(crate) description: String,
}

impl DataArgs {
    /// The files that these options name.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.pairs.iter()
    }

    /// Reads the items, and the evidence that the options name.
    pub(crate) fn load(
        &self,
        items: &Input,
        reading: &ReadArgs,
        settings: &Settings,
        console: &Console,
    ) -> Result<Data> {
        let scale = self.order.as_ref().map(|order| Scale::new(&order.0)).transpose()?;
        let mut reader = reading.open(items, console)?;
        let (grade_column, id_column) =
            self.declare_columns(&mut reader, scale.as_ref(), settings)?;
        let table = items.read_all(reader, console)?;
        if table.rows() == 0 {
            return Err(
                Error::data("there are no rows below the header").in_source(items.to_string())
            );
        }

        let votes = self.pairs.as_ref().map(|pairs| {
            let ids = Ids::from_column(&table, id_column.as_deref().ok_or_else(|| no_ids(items))?)?;
            self.read_votes(pairs, &ids, reading, console)
        });
        let votes = votes.transpose()?;
        // With votes, a grade column that nobody has filled in yet is no fault.
        let graded =
            grade_column.as_deref().filter(|name| votes.is_none() || !is_empty(&table, name));
        let grades = graded.map(|name| Grades::from_column(&table, name, scale)).transpose()?;

        let table = table.without(grade_column.iter().chain(&id_column))?;
        let description = self.describe(&table, grades.as_ref(), votes.as_ref());
        let mut dataset = Dataset::new(table);
        if let Some(grades) = grades {
            dataset = dataset.with_grades(grades)?;
        }
        if let Some(weight) = &self.weight {
            dataset = dataset.with_weight_column(weight)?;
        }
        if let Some(votes) = votes {
            dataset = dataset.with_votes(votes)?;
        }
        Ok(Data { dataset, grade_column, id_column, description })
    }

    fn describe(&self, table: &Table, grades: Option<&Grades>, votes: Option<&Votes>) -> String {
        let items = counted(table.rows(), "item");
        let graded = grades.map_or(0, |grades| grades.positions().flatten().count());
        let features =
            counted(table.columns().len() - usize::from(self.weight.is_some()), "feature");
        let pairs = votes
            .map(|votes| format!(" and {}", counted(votes.pairs().len(), "pair")))
            .unwrap_or_default();
        format!("{items} ({graded} graded) with {features}{pairs}")
    }

    /// Tells the reader each column's role, and gives the grade and id columns.
    fn declare_columns(
        &self,
        reader: &mut TableReader,
        scale: Option<&Scale>,
        settings: &Settings,
    ) -> Result<(Option<String>, Option<String>)> {
        let grades = ColumnType::Grade(scale.cloned());
        self.grade.iter().try_for_each(|name| reader.read_as(name, grades.clone()))?;
        self.id.iter().try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
        self.weight.iter().try_for_each(|name| reader.read_as(name, ColumnType::Number))?;
        settings
            .categorical
            .iter()
            .try_for_each(|name| reader.read_as(name, ColumnType::Category))?;
        // An id is no feature anyway, and pairs still need it.
        let id = self.id.clone().or_else(|| reader.has_undeclared("id").then(|| "id".to_owned()));
        id.iter().try_for_each(|name| reader.read_as(name, ColumnType::Text))?;
        let mut ignored = names(&self.ignore)
            .filter(|name| id.as_ref().is_none_or(|id| !id.eq_ignore_ascii_case(name)));
        ignored.try_for_each(|name| reader.read_as(name, ColumnType::Skip))?;

        let grade = self
            .grade
            .clone()
            .or_else(|| reader.has_undeclared("grade").then(|| "grade".to_owned()));
        match &grade {
            Some(name) => reader.read_as(name, grades)?,
            None if self.inputs().next().is_none() || scale.is_some() => {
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

    fn read_votes(
        &self,
        pairs: &Input,
        ids: &Ids,
        reading: &ReadArgs,
        console: &Console,
    ) -> Result<Votes> {
        let mut reader = reading.open_sheet(pairs, self.pairs_sheet.as_deref(), console)?;
        reader.read_rest_as(ColumnType::Text);
        for counts in ["left_votes", "right_votes", "ties", "tie"] {
            if reader.has_undeclared(counts) {
                reader.read_as(counts, ColumnType::Number)?;
            }
        }
        let table = pairs.read_all(reader, console)?;
        if table.rows() == 0 {
            console
                .notify([&Notice::warning(format!("{pairs}: there are no rows below the header"))]);
        }
        Votes::from_table(&table, ids)
    }
}

fn is_empty(table: &Table, column: &str) -> bool {
    table
        .column(column)
        .is_ok_and(|column| (0..table.rows()).all(|row| column.label(row).is_none()))
}

fn no_ids(items: &Input) -> Error {
    Error::setting(format!("pairs name items by id, but {items} has no column \"id\""))
        .with_hint("name the column of ids with --id")
}
