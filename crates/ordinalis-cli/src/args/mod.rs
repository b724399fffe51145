//! Groups of options that several commands share, each with the code that acts on it.

mod answer;
mod data;
mod evidence;
mod fill;
mod input;
mod output;
mod saved_model;
mod settings;

use std::convert::Infallible;

pub(crate) use answer::AnswerArgs;
pub(crate) use data::{Columns, DataArgs, SplitArgs};
pub(crate) use evidence::{JudgementArgs, JudgementFile, id_column, read_names};
pub(crate) use fill::FillArgs;
pub(crate) use input::{Input, ReadArgs, ensure_one_standard_input};
pub(crate) use output::{OutputArgs, create_output};
pub(crate) use saved_model::{
    EncoderArgs, ShownArgs, graded_by, linear_for, load_model, load_population,
};
pub(crate) use settings::{ModelArgs, ModelsArgs};

/// Names with commas between them. One that holds a comma goes in double quotes, as in CSV.
#[derive(Clone, Debug)]
struct List(Vec<String>);

impl std::str::FromStr for List {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let rows: Vec<_> = reader.into_records().flatten().collect();
        Ok(Self(rows.iter().flatten().map(|name| name.trim().to_owned()).collect()))
    }
}

/// All the names of an option that may be given several times.
fn names(lists: &[List]) -> impl Iterator<Item = &String> {
    lists.iter().flat_map(|list| &list.0)
}
