//! Embeddings for their own sake, and the bar that shows an encoder's work.

use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1};
use ordinalis::Stage;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::pool;

/// The length of a vector, and one text's after another's.
#[pyfunction]
pub(crate) fn embed<'py>(
    py: Python<'py>,
    texts: Vec<PyBackedStr>,
    name: &str,
    threads: usize,
) -> PyResult<(usize, Bound<'py, PyArray1<f32>>)> {
    let texts: Vec<&str> = texts.iter().map(|text| &**text).collect();
    let (width, values) = pool::run(py, threads, |progress| {
        let encoder = ordinalis::load_encoder(name, progress)?;
        let found = encoder.encode(&texts, &encoder.record().prefix, progress)?;
        let vectors: Vec<&[f32]> = found.iter().map(|(vector, _)| &**vector).collect();
        Ok((encoder.width(), vectors.concat()))
    })?;
    Ok((width, values.into_pyarray(py)))
}

/// A `_progress.Bar`, made once there is something to show.
#[derive(Default)]
pub(crate) struct Bar(OnceLock<Py<PyAny>>);

impl Bar {
    /// Shows an encoder's stages, and no other.
    pub(crate) fn show(&self, py: Python<'_>, stage: Stage) -> PyResult<()> {
        if !stage.of_encoder {
            return self.close(py);
        }
        if self.0.get().is_none() {
            let bar = py.import("ordinalis._progress")?.call_method0("Bar")?;
            self.0.get_or_init(|| bar.unbind());
        }
        let counts = (stage.name, stage.done, stage.total);
        self.0.get().map_or(Ok(()), |bar| bar.call_method1(py, "show", counts).map(drop))
    }

    pub(crate) fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.0.get().map_or(Ok(()), |bar| bar.call_method0(py, "close").map(drop))
    }
}
