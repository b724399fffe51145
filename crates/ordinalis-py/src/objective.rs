//! The loss and the link behind `ordinalis.objectives`.

use numpy::{IntoPyArray, PyArray1};
use ordinalis::{Settings, objective};
use pyo3::prelude::*;

use crate::array::Vector;
use crate::data::DatasetArg;
use crate::error::{Messages, OrRaise, messages};
use crate::model::Predictions;
use crate::pool;

type Scores<'py> = Vector<'py, f64>;

#[pyclass(module = "ordinalis._core")]
pub(crate) struct Objective(objective::Objective);

#[pymethods]
impl Objective {
    #[new]
    fn new(data: DatasetArg<'_>, sharpness: f64, lapse: Option<f64>) -> PyResult<Self> {
        objective::Objective::new(&data.read()?, sharpness, lapse).map(Self).or_raise()
    }

    fn notices(&self) -> Messages {
        messages(&self.0.notices())
    }

    /// One item's slope and curvature after another's.
    fn slopes<'py>(
        &mut self,
        scores: Scores<'py>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (py, scores) = (scores.py(), scores.values());
        let slopes = pool::run(py, threads, |progress| self.0.slopes(scores, progress))?;
        Ok(slopes.into_flattened().into_pyarray(py))
    }

    fn loss(&self, scores: Scores<'_>, threads: usize) -> PyResult<f64> {
        let (py, scores) = (scores.py(), scores.values());
        pool::run(py, threads, |progress| self.0.loss(scores, progress))
    }

    fn link(&self, scores: Scores<'_>, threads: usize) -> PyResult<Link> {
        let (py, scores) = (scores.py(), scores.values());
        pool::run(py, threads, |progress| self.0.link(scores, progress).map(Link))
    }

    fn calibrate(&self, scores: Scores<'_>, threads: usize) -> PyResult<Link> {
        let (py, scores) = (scores.py(), scores.values());
        pool::run(py, threads, |progress| self.0.calibrate(scores, progress).map(Link))
    }
}

#[pyclass(frozen, module = "ordinalis._core")]
pub(crate) struct Link(objective::FittedLink);

#[pymethods]
impl Link {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        objective::FittedLink::from_json(json).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_json(),)
    }

    fn scale(&self) -> (&[String], bool) {
        (self.0.scale().labels(), self.0.scale().is_numeric())
    }

    fn estimates(&self) -> (f64, &[f64]) {
        self.0.estimates()
    }

    fn predict(&self, scores: Scores<'_>, settings: &str, threads: usize) -> PyResult<Predictions> {
        let (py, scores) = (scores.py(), scores.values());
        let rule = Settings::from_json(settings).or_raise()?.decide;
        pool::run_on_rows(py, scores.len(), threads, |_| {
            self.0.predict(scores, rule.as_ref()).map(Predictions)
        })
    }
}
