//! `rank`, `estimate` and `plan`.

use std::fmt::Display;

use numpy::{IntoPyArray, PyArray1};
use ordinalis::{Budget, Estimand, Leaderboard, Notice};
use ordinalis_io::Field;
use ordinalis_io::dataset::RankInput;
use ordinalis_io::results::{board_fields, estimate_fields, plan_fields, rater_fit_fields};
use ordinalis_report::Report;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::array::Vector;
use crate::data::{DatasetArg, TableArg, read_settings};
use crate::error::{OrRaise, messages};
use crate::pool;
use crate::results::columns;

/// What Python's `Answer` is made of.
fn parts<'py>(
    py: Python<'py>,
    (text, notices): (&impl Display, &[Notice]),
    fields: Vec<Field>,
    page: &Report,
) -> PyResult<Bound<'py, PyDict>> {
    let parts = PyDict::new(py);
    parts.set_item("text", text.to_string())?;
    parts.set_item("notices", messages(notices))?;
    parts.set_item("table", columns(py, fields)?)?;
    parts.set_item("page", page.html())?;
    Ok(parts)
}

#[pyfunction]
pub(crate) fn rank<'py>(
    py: Python<'py>,
    data: DatasetArg<'_>,
    settings: &str,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (builder, settings) = (data.builder()?, read_settings(settings)?);
    let board = pool::run(py, threads, |progress| {
        RankInput::new(builder, &settings)?.rank(&settings, progress)
    })?;
    let fields = board_fields(&board).or_raise()?;
    let parts = parts(py, (&board, &board.notices), fields, &Report::of_leaderboard(&board))?;
    let Leaderboard { position_bias, controls, judges, .. } = &board;
    let influences =
        serde_json::json!({"position_bias": position_bias, "controls": controls, "judges": judges});
    parts.set_item("influences", influences.to_string())?;
    parts.set_item("raters", columns(py, rater_fit_fields(&board))?)?;
    parts.set_item("by", &board.settings.by)?;
    parts.set_item("log_likelihood", board.log_likelihood)?;
    parts.set_item("reliability", board.reliability)?;
    parts.set_item("split_half", board.split_half)?;
    parts.set_item("per_logit", board.settings.unit.per_logit())?;
    parts.set_item("tie_margin", board.tie_margin)?;
    Ok(parts)
}

/// The chance that each of some scores in logits beats each, row after row.
#[pyfunction]
pub(crate) fn win_chances<'py>(
    py: Python<'py>,
    scores: Vector<'py, f64>,
    tie_margin: f64,
) -> Bound<'py, PyArray1<f64>> {
    let scores = scores.values();
    let gaps = scores.iter().flat_map(|one| scores.iter().map(move |other| one - other));
    Vec::from_iter(gaps.map(|gap| Leaderboard::chance_at(gap, tie_margin))).into_pyarray(py)
}

#[pyfunction]
pub(crate) fn estimate<'py>(
    py: Python<'py>,
    data: DatasetArg<'_>,
    settings: &str,
    threads: usize,
    at_least: Option<&str>,
    by: Option<TableArg<'_>>,
) -> PyResult<Bound<'py, PyDict>> {
    let (data, settings) = (data.read()?, read_settings(settings)?);
    let by = by.as_ref().map(TableArg::read).transpose()?;
    let mut estimand = Estimand::default();
    estimand.at_least = at_least;
    estimand.by = by.as_ref().map(|table| &table.columns()[0]);
    let found = pool::run(py, threads, |progress| {
        ordinalis::estimate(&data, &settings, &estimand, progress)
    })?;
    let fields = estimate_fields(&found).or_raise()?;
    parts(py, (&found, &found.notices), fields, &Report::of_estimates(&found))
}

#[pyfunction]
pub(crate) fn plan<'py>(
    py: Python<'py>,
    data: DatasetArg<'_>,
    settings: &str,
    threads: usize,
    amount: f64,
    prices: Option<Vec<(String, f64)>>,
    reliability: Option<f64>,
) -> PyResult<Bound<'py, PyDict>> {
    let (data, settings, mut budget) =
        (data.read()?, read_settings(settings)?, Budget::new(amount));
    budget.reliability = reliability;
    if let Some(prices) = prices {
        budget = budget.with_prices(prices).or_raise()?;
    }
    let plan =
        pool::run(py, threads, |progress| ordinalis::plan(&data, &settings, &budget, progress))?;
    let parts = parts(py, (&plan, &plan.notices), plan_fields(&plan), &Report::of_plan(&plan))?;
    parts.set_item("grade_in_votes", plan.grade_in_votes)?;
    parts.set_item("votes_needed", plan.votes_needed)?;
    Ok(parts)
}
