//! `fill` and `suggest`.

use numpy::{IntoPyArray, PyArray1};
use ordinalis::{Ask, FillSettings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::data::{DatasetArg, TableArg};
use crate::error::{Messages, OrRaise, messages};
use crate::model::{Predictions, indices};
use crate::pool;

fn read(settings: &str) -> PyResult<FillSettings> {
    serde_json::from_str(settings).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyfunction]
pub(crate) fn fill<'py>(
    py: Python<'py>,
    data: DatasetArg<'_>,
    settings: &str,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (data, settings) = (data.read()?, read(settings)?);
    let filled = pool::run(py, threads, |progress| ordinalis::fill(&data, &settings, progress))?;
    let groups = filled.groups.iter().map(|group| group.map_or(0, |group| group + 1));
    let parts = PyDict::new(py);
    parts.set_item(
        "scale",
        filled.predictions.scale().map(|scale| (scale.labels(), scale.is_numeric())),
    )?;
    parts.set_item("groups", indices(py, groups.collect()))?;
    parts.set_item("raters", serde_json::json!(filled.raters).to_string())?;
    parts.set_item("score_se", filled.score_errors.into_pyarray(py))?;
    parts.set_item("predictions", Predictions(filled.predictions))?;
    Ok(parts)
}

/// The rows of the items, or of one pair after another. `choices` has the groups or the candidates.
#[pyfunction]
pub(crate) fn suggest<'py>(
    py: Python<'py>,
    data: DatasetArg<'_>,
    settings: &str,
    ask: (String, Option<TableArg<'_>>),
    count: usize,
    threads: usize,
) -> PyResult<(Bound<'py, PyArray1<isize>>, Messages)> {
    let (items, settings) = (data.read()?, read(settings)?);
    let choices = ask.1.as_ref().map(TableArg::read).transpose()?;
    let ask = match (ask.0.as_str(), &choices) {
        ("within", Some(groups)) => Ask::PairsWithin(&groups.columns()[0]),
        ("among", Some(pairs)) => {
            Ask::among(pairs, &data.ids(items.items().rows(), false)?).or_raise()?
        }
        ("grades", _) => Ask::Grades,
        ("voted", _) => Ask::VotedPairs,
        _ => Ask::Pairs,
    };
    let found = pool::run(py, threads, |progress| {
        ordinalis::suggest(&items, &settings, &ask, count, progress)
    })?;
    let rows = found.pairs.iter().flat_map(|&(left, right)| [left, right]).chain(found.items);
    Ok((indices(py, rows.collect()), messages(&found.notices)))
}
