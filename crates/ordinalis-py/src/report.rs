//! HTML pages.

use std::path::PathBuf;

use ordinalis_io::OutputFile;
use ordinalis_report::Report;
use pyo3::prelude::*;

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

/// The page, and what the model had to say about the items.
#[pyfunction]
pub(crate) fn report(
    py: Python<'_>,
    source: Source<'_>,
    data: DatasetArg<'_>,
    ids: TableArg<'_>,
    threads: usize,
) -> PyResult<(String, Messages)> {
    let (data, ids) = (data.read()?, ids.read()?);
    let ids = ids.columns().first();
    let report = match &source {
        Source::Model(model) => {
            let model = &model.0;
            pool::run(py, threads, |progress| Report::of_model(model, &data, ids, progress))
        }
        Source::Outside(name, predictions) => {
            let predictions = &predictions.0;
            pool::run(py, threads, |_| Report::of_predictions(name, predictions, &data, ids))
        }
    }?;
    Ok((report.html().to_owned(), messages(report.notices())))
}

#[pyfunction]
pub(crate) fn save_page(path: PathBuf, html: &str) -> PyResult<()> {
    OutputFile::create(&path).and_then(|file| file.commit_text(html)).or_raise()
}
