//! The files of votes and ratings, which name items by id.

use ordinalis::{Column, Error, Notice, Result, Table, Votes};
use ordinalis_io::ColumnType;
use ordinalis_io::dataset::{DatasetBuilder, JudgementKind, Judgements};

use super::{Input, ReadArgs};
use crate::console::Console;

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(super) struct EvidenceArgs {
    /// Votes on which of two items has the higher grade: left,right,left_votes,right_votes[,ties]
    /// or left,right,winner or winner,loser; each may have a rater column
    #[arg(long, value_name = "FILE")]
    pub(super) pairs: Option<Input>,

    /// The workbook's sheet that holds the pairs
    #[arg(long, value_name = "NAME", requires = "pairs")]
    pairs_sheet: Option<String>,

    /// Several grades for each item: id,grade and optionally rater, or count for a distribution
    #[arg(long, value_name = "FILE")]
    pub(super) ratings: Option<Input>,

    /// The workbook's sheet that holds the ratings
    #[arg(long, value_name = "NAME", requires = "ratings")]
    ratings_sheet: Option<String>,
}

impl EvidenceArgs {
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.pairs.iter().chain(&self.ratings)
    }

    /// Reads the files into `builder`. `names` has the id column of the `items`, if they have one.
    pub(super) fn add_to(
        &self,
        builder: &mut DatasetBuilder,
        (names, items): (&Table<'static>, &Input),
        reading: &ReadArgs,
        console: &Console,
    ) -> Result<()> {
        if self.inputs().next().is_some() {
            builder.ids = Some(names.only([id_column(names, items)?])?);
        }
        let read = |kind: JudgementKind, file: &Input, sheet: &Option<String>, typed: &[_]| {
            let table = read_judgements(file, sheet.as_deref(), typed, reading, console)?;
            let columns = table.columns().iter().map(Column::name);
            console.notify(&kind.unused(&file.to_string(), columns));
            Result::<_>::Ok(Some(Judgements { table, drops_unknown: false }))
        };
        if let Some(file) = &self.pairs {
            let counts = Votes::NUMBER_COLUMNS.map(|name| (name, ColumnType::Number));
            builder.pairs = read(JudgementKind::Pairs, file, &self.pairs_sheet, &counts)?;
        }
        if let Some(file) = &self.ratings {
            let grade = ColumnType::Grade(builder.scale.clone());
            let typed = [("grade", grade), ("count", ColumnType::Number)];
            builder.ratings = read(JudgementKind::Ratings, file, &self.ratings_sheet, &typed)?;
        }
        Ok(())
    }
}

/// The name of the id column, in a table that has it, if the items do, and no other.
pub(crate) fn id_column<'t>(names: &'t Table, items: &Input) -> Result<&'t str> {
    names.columns().first().map(Column::name).ok_or_else(|| {
        let fault = format!("pairs and ratings name items by id, but {items} has no column \"id\"");
        Error::setting(fault).with_hint("name the column of ids with --id")
    })
}

/// Reads a table whose columns are ids and names, but for those of `typed` that it has.
pub(crate) fn read_judgements(
    file: &Input,
    sheet: Option<&str>,
    typed: &[(&str, ColumnType)],
    reading: &ReadArgs,
    console: &Console,
) -> Result<Table<'static>> {
    let mut reader = reading.open_sheet(file, sheet, console)?;
    reader.read_rest_as(ColumnType::Text);
    for (name, column_type) in typed {
        if reader.has_undeclared(name) {
            reader.read_as(name, column_type.clone())?;
        }
    }
    let table = file.read_all(reader, console)?;
    if table.rows() == 0 {
        console.notify([&Notice::warning(format!("{file}: there are no rows below the header"))]);
    }
    Ok(table)
}
