//! The files of judgements, which name items by id.

use ordinalis::{
    Column, ColumnChoices, Error, Form, JudgementKind, Notice, Result, Scale, Table, folded,
    listed, quoted,
};
use ordinalis_io::ColumnType;
use ordinalis_io::dataset::{DatasetBuilder, Judgements, unused_columns};

use super::{Input, List, ReadArgs, names};
use crate::console::Console;

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(super) struct EvidenceArgs {
    /// Votes on which of two items has the higher grade: left,right,winner or left,right,strength or
    /// left,right,left_votes,right_votes[,ties] or chosen,rejected, or an arena log; may be repeated
    #[arg(long, value_name = "FILE")]
    pairs: Vec<Input>,

    /// The workbook's sheet that holds the pairs
    #[arg(long, value_name = "NAME", requires = "pairs")]
    pairs_sheet: Option<String>,

    /// Items in order, with rank 1 the highest: ranking,item,rank or item1,item2,...,best,worst
    #[arg(long, value_name = "FILE")]
    rankings: Option<Input>,

    /// The workbook's sheet that holds the rankings
    #[arg(long, value_name = "NAME", requires = "rankings")]
    rankings_sheet: Option<String>,

    /// Several grades for each item: id,grade and optionally rater, or count for a distribution
    #[arg(long, value_name = "FILE")]
    pub(super) ratings: Option<Input>,

    /// The workbook's sheet that holds the ratings
    #[arg(long, value_name = "NAME", requires = "ratings")]
    ratings_sheet: Option<String>,

    #[command(flatten)]
    judgements: JudgementArgs,
}

/// The options that hold for every file of judgements, and the judges' files.
#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct JudgementArgs {
    /// A model's votes, ratings or rankings, on a scale of its own; they help as far as they agree with
    /// the people's. May be repeated
    #[arg(long, value_name = "FILE")]
    pub(crate) judge: Vec<Input>,

    /// What sways a vote and is no part of quality: the columns left_NAME and right_NAME of the pairs, or
    /// NAME of the items
    #[arg(long, value_name = "NAMES")]
    control: Vec<List>,

    /// Your names for the judgements' columns, as in left=system_1,right=system_2,rater=worker
    #[arg(long, value_name = "NAME=COL,...")]
    columns: Vec<List>,
}

/// One file of judgements, and how to read it.
#[derive(Clone, Copy)]
pub(crate) struct JudgementFile<'f> {
    pub(crate) file: &'f Input,
    pub(crate) sheet: Option<&'f str>,
    pub(crate) kinds: &'f [JudgementKind],
    /// Further columns to read as text, where this file and the judges' have them.
    pub(crate) also: &'f [&'f str],
}

impl EvidenceArgs {
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.pairs.iter().chain(&self.rankings).chain(&self.ratings).chain(&self.judgements.judge)
    }

    pub(super) fn has_comparisons(&self) -> bool {
        !self.pairs.is_empty() || self.rankings.is_some()
    }

    pub(super) fn controls(&self) -> impl Iterator<Item = &String> {
        self.judgements.controls()
    }

    /// Reads the files into `builder`.
    pub(super) fn add_to(
        &self,
        builder: &mut DatasetBuilder,
        reading: &ReadArgs,
        console: &Console,
    ) -> Result<()> {
        let pairs = self.pairs.iter().map(|file| (file, &self.pairs_sheet, JudgementKind::Pairs));
        let rankings =
            self.rankings.iter().map(|file| (file, &self.rankings_sheet, JudgementKind::Rankings));
        let ratings =
            self.ratings.iter().map(|file| (file, &self.ratings_sheet, JudgementKind::Ratings));
        let all: Vec<_> = pairs.chain(rankings).chain(ratings).collect();
        let files = all.iter().map(|(file, sheet, kind)| JudgementFile {
            file,
            sheet: sheet.as_deref(),
            kinds: std::slice::from_ref(kind),
            also: &[],
        });
        self.judgements.add_to(builder, files, reading, console)
    }
}

impl JudgementArgs {
    pub(crate) fn controls(&self) -> impl Iterator<Item = &String> {
        names(&self.control)
    }

    /// Reads the people's files and the judges' into `builder`.
    pub(crate) fn add_to<'f>(
        &self,
        builder: &mut DatasetBuilder,
        people: impl Iterator<Item = JudgementFile<'f>>,
        reading: &ReadArgs,
        console: &Console,
    ) -> Result<()> {
        let (choices, mut seen) = (self.choices()?, Vec::new());
        let mut read = |source: JudgementFile, is_judge: bool, builder: &DatasetBuilder| {
            let mut reader = reading.open_sheet(source.file, source.sheet, console)?;
            let (header, name) = (reader.names(), source.file.to_string());
            seen.extend(header.iter().map(|column| folded(column)));
            let mut header: Vec<&str> = header.iter().map(String::as_str).collect();
            let mut form = Form::of(&header, source.kinds, &choices)
                .map_err(|error| error.in_source(&name))?;
            let is_rated = form.kind() == JudgementKind::Ratings;
            let lacking = form.drop_controls(|control| {
                is_rated || (is_judge && builder.items.find(control).is_none())
            });
            if is_judge && !lacking.is_empty() {
                let why = if is_rated {
                    "controls are for votes and rankings"
                } else {
                    "it has no such columns"
                };
                console.notify([&Notice::note(format!(
                    "{name} is not controlled for {}: {why}",
                    listed(lacking)
                ))]);
            }
            reader.read_rest_as(ColumnType::Skip);
            for column in header.iter().filter(|column| form.uses(column)) {
                reader.read_as(
                    column,
                    column_type(&form, column, (builder.scale.as_ref(), is_judge)),
                )?;
            }
            let is_wanted =
                |column: &str| source.also.iter().any(|one| folded(one) == folded(column));
            for column in header.iter().filter(|column| is_wanted(column) && !form.uses(column)) {
                reader.read_as(column, ColumnType::Text)?;
            }
            header.retain(|column| !is_wanted(column));
            console.notify(&unused_columns(&name, &form, &header));
            Judgements::new(read_rows(source.file, reader, console)?, form, false)
        };
        let mut also: &[&str] = &[];
        for source in people {
            also = source.also;
            let judgements = read(source, false, builder)?;
            match judgements.form.kind() {
                JudgementKind::Ratings => builder.ratings = Some(judgements),
                _ => builder.comparisons.push(judgements),
            }
        }
        for file in &self.judge {
            let source = JudgementFile { file, sheet: None, kinds: JudgementKind::ALL, also };
            let judgements = read(source, true, builder)?;
            builder.judges.push((self.name_of_judge(file), judgements));
        }
        if let Some((_, column)) =
            choices.roles.iter().find(|(_, column)| !seen.contains(&folded(column)))
        {
            return Err(Error::setting(format!(
                "--columns names {}, which no file of judgements has",
                quoted(column)
            )));
        }
        let is_controlled = |name: &&String| builder.controls().any(|own| own == *name);
        choices.controls.iter().find(|name| !is_controlled(name)).map_or(Ok(()), |name| {
            Err(Error::setting(format!(
                "there are no votes or rankings with the control {}",
                quoted(name)
            ))
            .with_hint("give them with --pairs or --rankings"))
        })
    }

    fn choices(&self) -> Result<ColumnChoices> {
        let role = |choice: &String| {
            let (role, column) = choice.split_once('=').ok_or_else(|| {
                Error::setting(format!("--columns has {}, without a =", quoted(choice)))
                    .with_hint("write our name and then yours, as in left=system_1")
            })?;
            Ok((role.trim().to_owned(), column.trim().to_owned()))
        };
        let roles = names(&self.columns).map(role).collect::<Result<_>>()?;
        Ok(ColumnChoices { roles, controls: names(&self.control).cloned().collect() })
    }

    /// The file's name without folder and ending, unless another judge's is the same.
    fn name_of_judge(&self, file: &Input) -> String {
        let stem = |file: &Input| Some(file.path()?.file_stem()?.to_string_lossy().into_owned());
        let alike = self.judge.iter().filter(|other| stem(other) == stem(file)).count();
        stem(file).filter(|_| alike == 1).unwrap_or_else(|| file.to_string())
    }
}

/// `scale` is the people's, which a judge's ratings may share if it is one of words.
fn column_type(form: &Form, column: &str, (scale, is_judge): (Option<&Scale>, bool)) -> ColumnType {
    match (form.name_of("grade") == Some(column), is_judge) {
        (true, false) => ColumnType::Grade(scale.cloned()),
        (true, true) if scale.is_none_or(Scale::is_numeric) => ColumnType::Number,
        _ if form.numbers().any(|own| own == column) => ColumnType::Number,
        _ => ColumnType::Text,
    }
}

/// The name of the id column, in a table that has it, if the items do, and no other.
pub(crate) fn id_column<'t>(names: &'t Table, items: &impl std::fmt::Display) -> Result<&'t str> {
    names.columns().first().map(Column::name).ok_or_else(|| {
        let fault = format!("pairs and ratings name items by id, but {items} has no column \"id\"");
        Error::setting(fault).with_hint("name the column of ids with --id")
    })
}

/// Reads a table whose columns are ids and names.
pub(crate) fn read_names(
    file: &Input,
    reading: &ReadArgs,
    console: &Console,
) -> Result<Table<'static>> {
    let mut reader = reading.open_sheet(file, None, console)?;
    reader.read_rest_as(ColumnType::Text);
    read_rows(file, reader, console)
}

fn read_rows(
    file: &Input,
    reader: ordinalis_io::TableReader,
    console: &Console,
) -> Result<Table<'static>> {
    let table = file.read_all(reader, console)?;
    if table.rows() == 0 {
        console.notify([&Notice::warning(format!("{file}: there are no rows below the header"))]);
    }
    Ok(table)
}
