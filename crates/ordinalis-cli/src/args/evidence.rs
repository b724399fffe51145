//! The files of votes and ratings, which name items by id.

use ordinalis::{Column, Ids, Notice, Ratings, Result, Scale, Table, Votes, folded, listed};
use ordinalis_io::ColumnType;

use super::{Input, ReadArgs};
use crate::console::Console;

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct PairsArgs {
    /// Votes on which of two items has the higher grade: left,right,left_votes,right_votes[,ties]
    /// or left,right,winner or winner,loser; each may have a rater column
    #[arg(long, value_name = "FILE")]
    pub(crate) pairs: Option<Input>,

    /// The workbook's sheet that holds the pairs
    #[arg(long, value_name = "NAME", requires = "pairs")]
    pairs_sheet: Option<String>,
}

impl PairsArgs {
    pub(crate) fn read(
        &self,
        ids: &Ids,
        reading: &ReadArgs,
        console: &Console,
    ) -> Result<Option<Votes>> {
        let Some(pairs) = &self.pairs else { return Ok(None) };
        let counts = Votes::NUMBER_COLUMNS.map(|name| (name, ColumnType::Number));
        let table = read_judgements(pairs, self.pairs_sheet.as_deref(), &counts, reading, console)?;
        let votes = Votes::from_table(&table, ids)?;
        let known = [&Votes::TEXT_COLUMNS[..], &Votes::NUMBER_COLUMNS].concat();
        console.notify(&unused_columns(pairs, &table, &known));
        Ok(Some(votes))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(super) struct RatingsArgs {
    /// Several grades for each item: id,grade and optionally rater, or count for a distribution
    #[arg(long, value_name = "FILE")]
    pub(super) ratings: Option<Input>,

    /// The workbook's sheet that holds the ratings
    #[arg(long, value_name = "NAME", requires = "ratings")]
    ratings_sheet: Option<String>,
}

impl RatingsArgs {
    pub(super) fn read(
        &self,
        scale: Option<&Scale>,
        reading: &ReadArgs,
        console: &Console,
    ) -> Result<Option<Table<'static>>> {
        let typed = [("grade", ColumnType::Grade(scale.cloned())), ("count", ColumnType::Number)];
        let Some(file) = &self.ratings else { return Ok(None) };
        let table = read_judgements(file, self.ratings_sheet.as_deref(), &typed, reading, console)?;
        console.notify(&unused_columns(file, &table, &Ratings::COLUMNS));
        Ok(Some(table))
    }
}

/// A note on the columns that have no `known` name, since one may hold counts or raters.
fn unused_columns(file: &Input, table: &Table, known: &[&str]) -> Option<Notice> {
    let names = table.columns().iter().map(Column::name);
    let unused = listed(names.filter(|name| !known.contains(&folded(name).as_str())));
    (!unused.is_empty()).then(|| {
        Notice::note(format!(
            "{file}: these columns are not used: {unused}; those of counts and raters are named \
             count and rater"
        ))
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
