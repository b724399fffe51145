//! What `OrdinalLinear` shows as attributes.

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::model::Model;

#[pyfunction]
pub(crate) fn linear_estimates<'py>(
    py: Python<'py>,
    model: &Model,
) -> PyResult<Bound<'py, PyDict>> {
    let linear = model.0.linear().ok_or_else(|| PyTypeError::new_err("not a linear model"))?;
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
