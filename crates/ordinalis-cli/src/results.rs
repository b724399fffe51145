//! Results: reports on standard output, and the columns of a table of predictions.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use ordinalis::{Predictions, Result, Scale, Table};
use ordinalis_io::{Field, Values, printable_json};
use serde::Serialize;

use crate::failure::{Failure, Outcome};

pub(crate) const STANDARD_OUTPUT: &str = "standard output";

/// Prints a result for people or, with `json`, for programs.
pub(crate) fn print(result: &(impl Display + Serialize), json: bool) -> Outcome {
    let text = if json {
        printable_json(
            &serde_json::to_string_pretty(result).expect("results hold only lists and structs"),
        )
        .into_owned()
    } else {
        result.to_string()
    };
    let mut output = io::stdout().lock();
    let written = writeln!(output, "{}", text.trim_end()).and_then(|()| output.flush());
    written.map_err(|cause| Failure::of_write(STANDARD_OUTPUT, &cause))
}

/// The `id` field: the items' ids or, without an id column, their row numbers counted from 1.
pub(crate) fn id_field<'t>(
    items: &'t Table,
    id_column: Option<&str>,
    rows_before: usize,
) -> Result<Field<'t>> {
    let rows = 0..items.rows();
    let values = match id_column.map(|name| items.column(name)).transpose()? {
        Some(ids) => {
            Values::Text(rows.map(|row| ids.label(row).unwrap_or(Cow::Borrowed(""))).collect())
        }
        None => Values::Integers(rows.map(|row| (rows_before + row + 1) as i64).collect()),
    };
    Ok(Field::new("id", values))
}

/// `grade, score, p_<label>...` or, without a scale, `score, rank`.
pub(crate) fn prediction_fields<'s>(
    predictions: &Predictions,
    scale: Option<&'s Scale>,
) -> Result<Vec<Field<'s>>> {
    let score = Field::new("score", Values::Numbers(predictions.scores().to_vec()));
    let Some(scale) = scale else {
        let ranks = predictions.ranks().into_iter().map(|rank| rank as i64).collect();
        return Ok(vec![score, Field::new("rank", Values::Integers(ranks))]);
    };
    let probabilities = predictions.probabilities()?;
    let probability = |(grade, label): (usize, &String)| {
        let values =
            probabilities.iter().skip(grade).step_by(scale.labels().len()).copied().collect();
        Field::new(format!("p_{label}"), Values::Numbers(values))
    };
    let grade = Field::new("grade", Values::Grades(scale, predictions.positions()?));
    Ok([grade, score]
        .into_iter()
        .chain(scale.labels().iter().enumerate().map(probability))
        .collect())
}

/// `low_<label>, high_<label>...`, from the intervals of one item's grades after another's.
pub(crate) fn interval_fields(
    intervals: &[[f64; 2]],
    scale: Option<&Scale>,
) -> Vec<Field<'static>> {
    let labels = scale.map_or(&[][..], Scale::labels);
    let of_grade = |(grade, label): (usize, &String)| {
        [(0, "low"), (1, "high")].map(|(end, name)| {
            let ends = intervals.iter().skip(grade).step_by(labels.len()).map(|ends| ends[end]);
            Field::new(format!("{name}_{label}"), Values::Numbers(ends.collect()))
        })
    };
    labels.iter().enumerate().flat_map(of_grade).collect()
}
