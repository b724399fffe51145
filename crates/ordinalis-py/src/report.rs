//! HTML pages.

use std::path::PathBuf;

use ordinalis_io::OutputFile;
use pyo3::prelude::*;

use crate::compare::Comparison;
use crate::data::{DatasetArg, TableArg};
use crate::error::{Messages, OrRaise, messages};
use crate::model::{Model, Predictions};
use crate::pool;

#[derive(FromPyObject)]
pub(crate) enum Source<'py> {
    Model(PyRef<'py, Model>),
    /// The name and the predictions of a model that lives in Python.
    Outside(String, PyRef<'py, Predictions>),
}

#[pyclass(frozen, module = "ordinalis._core")]
pub(crate) struct Report(ordinalis_report::Report);

#[pymethods]
impl Report {
    #[staticmethod]
    fn of_model(
        py: Python<'_>,
        source: Source<'_>,
        data: DatasetArg<'_>,
        ids: TableArg<'_>,
        threads: usize,
    ) -> PyResult<Self> {
        let (data, ids) = (data.read()?, ids.read()?);
        let ids = ids.columns().first();
        match &source {
            Source::Model(model) => {
                let model = &model.0;
                pool::run(py, threads, |progress| {
                    ordinalis_report::Report::of_model(model, &data, ids, progress)
                })
            }
            Source::Outside(name, predictions) => {
                let predictions = &predictions.0;
                pool::run(py, threads, |_| {
                    ordinalis_report::Report::of_predictions(name, predictions, &data, ids)
                })
            }
        }
        .map(Self)
    }

    #[staticmethod]
    fn of_comparison(comparison: &Comparison) -> Self {
        Self(ordinalis_report::Report::of_comparison(&comparison.0))
    }

    fn html(&self) -> &str {
        self.0.html()
    }

    fn notices(&self) -> Messages {
        messages(self.0.notices())
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        OutputFile::create(&path).and_then(|file| file.commit_text(self.0.html())).or_raise()
    }
}
