//! The metrics, on positions.

use ordinalis::metrics::{Metric, Outcomes, Undefined};
use pyo3::prelude::*;

use crate::array::Vector;
use crate::error::OrRaise;

#[derive(FromPyObject)]
pub(crate) struct OutcomesArg<'py> {
    truth: Vector<'py, usize>,
    weights: Option<Vector<'py, f64>>,
    predicted: Option<Vector<'py, usize>>,
    probabilities: Option<Vector<'py, f64>>,
}

impl OutcomesArg<'_> {
    fn read(&self) -> PyResult<Outcomes<'_>> {
        let weights = self.weights.as_ref().map(Vector::values);
        let mut outcomes = Outcomes::new(self.truth.values(), weights).or_raise()?;
        if let Some(predicted) = &self.predicted {
            outcomes = outcomes.with_grades(predicted.values()).or_raise()?;
        }
        if let Some(probabilities) = &self.probabilities {
            outcomes = outcomes.with_probabilities(probabilities.values()).or_raise()?;
        }
        Ok(outcomes)
    }
}

/// A metric's value, or the reason why it has none.
#[derive(IntoPyObject)]
pub(crate) enum Measured {
    Value(f64),
    Reason(String),
}

impl From<Result<f64, Undefined>> for Measured {
    fn from(result: Result<f64, Undefined>) -> Self {
        result.map_or_else(|reason| Self::Reason(reason.to_string()), Self::Value)
    }
}

#[pyfunction]
pub(crate) fn measure(name: &str, outcomes: OutcomesArg<'_>) -> PyResult<Measured> {
    Ok(Metric::named(name).or_raise()?.of(&outcomes.read()?).into())
}

#[pyfunction]
pub(crate) fn off_by(steps: usize, outcomes: OutcomesArg<'_>) -> PyResult<Measured> {
    Ok(outcomes.read()?.off_by(steps).into())
}

/// Whether higher is better, and whether it judges probabilities.
#[pyfunction]
pub(crate) fn describe_metric(name: &str) -> PyResult<(bool, bool)> {
    let metric = Metric::named(name).or_raise()?;
    Ok((metric.higher_is_better(), metric.needs_probabilities()))
}
