//! What `OrdinalLinear` shows beyond what every estimator does.

use numpy::{IntoPyArray, PyArray1};
use ordinalis_io::results::{inference_fields, inference_text};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::data::{DatasetArg, TableArg};
use crate::error::OrRaise;
use crate::model::Model;
use crate::pool;
use crate::results::columns;

fn linear(model: &Model) -> PyResult<ordinalis::LinearModel<'_>> {
    model.0.linear().ok_or_else(|| PyTypeError::new_err("not a linear model"))
}

#[pyfunction]
pub(crate) fn linear_estimates<'py>(
    py: Python<'py>,
    model: &Model,
) -> PyResult<Bound<'py, PyDict>> {
    let linear = linear(model)?;
    let estimates = PyDict::new(py);
    estimates.set_item("terms", linear.terms())?;
    estimates.set_item("coefficients", linear.coefficients().into_pyarray(py))?;
    estimates.set_item("thresholds", linear.thresholds().into_pyarray(py))?;
    estimates.set_item("log_likelihood", linear.log_likelihood())?;
    estimates.set_item("converged", linear.converged())?;
    estimates.set_item("iterations", linear.iterations())?;
    Ok(estimates)
}

#[pyfunction]
pub(crate) fn linear_covariance<'py>(
    py: Python<'py>,
    model: &Model,
) -> Option<Bound<'py, PyArray1<f64>>> {
    Some(py.detach(|| model.0.linear()?.covariance())?.into_pyarray(py))
}

/// The likelihood-ratio test against `other` or, without one, Brant's test.
#[pyfunction]
pub(crate) fn linear_test(model: &Model, other: Option<&Model>) -> PyResult<(f64, usize, f64)> {
    let test = match other {
        Some(other) => linear(model)?.likelihood_ratio_test(&linear(other)?),
        None => linear(model)?.brant_test(),
    };
    test.map(|test| (test.statistic, test.df, test.p_value)).or_raise()
}

/// The two ends for each grade of one item after another.
#[pyfunction]
pub(crate) fn linear_intervals<'py>(
    py: Python<'py>,
    model: &Model,
    items: TableArg<'_>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (linear, items) = (linear(model)?, items.read()?);
    Ok(pool::run(py, threads, |_| linear.probability_intervals(&items))?
        .into_flattened()
        .into_pyarray(py))
}

/// The table of the "means", the "contrasts" or the "risks" of a column, within the levels of another.
#[pyfunction]
pub(crate) fn linear_factor<'py>(
    py: Python<'py>,
    model: &Model,
    asked: (String, String, Option<String>, String),
    over: Option<DatasetArg<'_>>,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (kind, column, by, adjustment) = asked;
    let (linear, by, adjustment) = (linear(model)?, by.as_deref(), adjustment.parse().or_raise()?);
    let over = over.as_ref().map(DatasetArg::read).transpose()?;
    let table = pool::run(py, threads, |_| match &*kind {
        "means" => linear.marginal_means(&column, by),
        "contrasts" => linear.contrasts(&column, by, adjustment),
        _ => linear.risk_differences(&column, by, adjustment, over.as_ref()),
    })?;
    columns(py, inference_fields(&table))
}

#[pyfunction]
pub(crate) fn linear_table(model: &Model, format: &str) -> PyResult<String> {
    inference_text(&linear(model)?.coefficient_table(), format).or_raise()
}

#[pyfunction]
pub(crate) fn linear_residuals<'py>(
    py: Python<'py>,
    model: &Model,
    data: DatasetArg<'_>,
    seed: u64,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (linear, data) = (linear(model)?, data.read()?);
    Ok(pool::run(py, threads, |_| linear.surrogate_residuals(&data, seed))?.into_pyarray(py))
}
