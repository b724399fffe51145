//! `fill` and `suggest`.

use ordinalis::Ask;
use ordinalis_io::Values;
use ordinalis_io::results::{fill_fields, rater_fields, suggestion_fields};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::data::{DatasetArg, TableArg, read_settings};
use crate::error::{Messages, OrRaise, messages};
use crate::model::Predictions;
use crate::pool;
use crate::results::columns;

#[pyfunction]
pub(crate) fn fill<'py>(
    py: Python<'py>,
    data: DatasetArg<'_>,
    settings: &str,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (data, settings) = (data.read()?, read_settings(settings)?);
    let filled = pool::run(py, threads, |progress| ordinalis::fill(&data, &settings, progress))?;
    let parts = PyDict::new(py);
    parts.set_item(
        "scale",
        filled.predictions.scale().map(|scale| (scale.labels(), scale.is_numeric())),
    )?;
    parts.set_item("items", columns(py, fill_fields(&filled).or_raise()?)?)?;
    parts.set_item("raters", columns(py, rater_fields(&filled.raters))?)?;
    parts.set_item("alpha", filled.alpha)?;
    let influences = serde_json::json!({ "controls": filled.controls, "judges": filled.judges });
    parts.set_item("influences", influences.to_string())?;
    parts.set_item("predictions", Predictions(filled.predictions))?;
    Ok(parts)
}

/// The table of suggestions, with rows for ids. `choices` has the groups or the candidates.
#[pyfunction]
pub(crate) fn suggest<'py>(
    py: Python<'py>,
    data: DatasetArg<'_>,
    settings: &str,
    ask: (String, Option<TableArg<'_>>),
    count: usize,
    threads: usize,
) -> PyResult<(Bound<'py, PyDict>, Messages)> {
    let (items, settings) = (data.read()?, read_settings(settings)?);
    let choices = ask.1.as_ref().map(TableArg::read).transpose()?;
    let ask = match (ask.0.as_str(), &choices) {
        ("within", Some(groups)) => Ask::PairsWithin(&groups.columns()[0]),
        ("among", Some(pairs)) => {
            Ask::among(pairs, &data.builder()?.ids().or_raise()?).or_raise()?
        }
        ("grades", _) => Ask::Grades,
        ("voted", _) => Ask::VotedPairs,
        _ => Ask::Pairs,
    };
    let found = pool::run(py, threads, |progress| {
        ordinalis::suggest(&items, &settings, &ask, count, progress)
    })?;
    let rows = |rows: &[usize]| Values::Integers(rows.iter().map(|&row| row as i64).collect());
    Ok((columns(py, suggestion_fields(&found, &ask, rows))?, messages(&found.notices)))
}
