//! Fitting, predicting, saving and loading.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, ToPyArray};
use ordinalis::{Settings, Table};
use ordinalis_io::dataset::DatasetBuilder;
use ordinalis_io::results::prediction_fields;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::data::{DatasetArg, ScaleArg, TableArg};
use crate::error::{Messages, OrRaise, messages};
use crate::pool;
use crate::results::columns;

#[pyclass(frozen, module = "ordinalis._core")]
pub(crate) struct Model(pub(crate) ordinalis::Model);

impl Model {
    /// As a number of rows. An encoder makes even one worth the threads and Ctrl-C.
    fn effort(&self, items: &Table) -> usize {
        if self.0.has_encoder() { usize::MAX } else { items.rows() }
    }
}

#[pymethods]
impl Model {
    /// Reads a model file's text, which is also how a model is unpickled.
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        ordinalis::Model::from_json(json).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_json(),)
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        data: DatasetArg<'_>,
        settings: &str,
        grade_column: Option<String>,
        id_column: Option<String>,
        threads: usize,
    ) -> PyResult<Self> {
        let settings = Settings::from_json(settings).or_raise()?;
        let data = data.read()?;
        let model = pool::run(py, threads, |progress| {
            ordinalis::Model::fit_with(&data, &settings, progress)
        })?;
        Ok(Self(model.with_columns(grade_column, id_column)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| ordinalis_io::load_model(&path)).map(Self).or_raise()
    }

    fn with_encoder(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        pool::run(py, 0, |progress| self.0.clone().with_encoder(name, progress)).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| ordinalis_io::save_model(&self.0, &path)).or_raise()
    }

    fn predict(
        &self,
        py: Python<'_>,
        items: TableArg<'_>,
        threads: usize,
    ) -> PyResult<Predictions> {
        let items = items.read()?;
        pool::run_on_rows(py, self.effort(&items), threads, |progress| {
            self.0.predict_with(&items, progress).map(Predictions)
        })
    }

    /// One pair's chances of left, tie and right after another's.
    fn predict_votes<'py>(
        &self,
        py: Python<'py>,
        left: TableArg<'_>,
        right: TableArg<'_>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, Messages)> {
        let (left, right) = (left.read()?, right.read()?);
        let found = pool::run_on_rows(py, self.effort(&left), threads, |progress| {
            self.0.predict_votes(&left, &right, progress)
        })?;
        Ok((found.chances.into_flattened().into_pyarray(py), messages(&found.notices)))
    }

    /// One item's contributions and base score after another's.
    fn contributions<'py>(
        &self,
        py: Python<'py>,
        items: TableArg<'_>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let items = items.read()?;
        let values = pool::run(py, threads, |progress| self.0.contributions(&items, progress))?;
        Ok(values.into_pyarray(py))
    }

    /// The model file's text.
    fn json(&self) -> String {
        self.0.to_json()
    }

    fn settings(&self) -> String {
        self.0.settings().to_json()
    }

    fn scale(&self) -> Option<(&[String], bool)> {
        self.0.scale().map(|scale| (scale.labels(), scale.is_numeric()))
    }

    fn is_continuous(&self) -> bool {
        self.0.scale().is_some_and(ordinalis::Scale::is_continuous)
    }

    fn features(&self) -> Vec<&str> {
        self.0.features().map(|(name, _)| name).collect()
    }

    /// The features, with each list as its places.
    fn columns(&self) -> Vec<&str> {
        self.0.columns().map(|(name, _)| name).collect()
    }

    /// The numbers that stand for no grade.
    fn grade_codes(&self) -> PyResult<Vec<f64>> {
        let builder = DatasetBuilder {
            grade_name: self.0.grade_column().map(str::to_owned),
            missing_codes: self.0.settings().missing_codes.clone(),
            ..DatasetBuilder::new(Table::without_columns(0).or_raise()?)
        };
        Ok(builder.grade_codes())
    }

    fn group_columns(&self) -> Vec<&str> {
        self.0.group_columns()
    }

    /// The width of the sparse matrix that it was fitted to, if it was.
    fn sparse_width(&self) -> Option<usize> {
        self.0.sparse_width()
    }

    fn notices(&self) -> Messages {
        messages(self.0.notices())
    }

    /// As text and as JSON.
    fn summary(&self) -> (String, String) {
        let summary = self.0.summary();
        (summary.to_string(), serde_json::json!(summary).to_string())
    }
}

#[pyclass(frozen, module = "ordinalis._core")]
pub(crate) struct Predictions(pub(crate) ordinalis::Predictions);

#[pymethods]
impl Predictions {
    fn scores<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.scores().to_pyarray(py)
    }

    fn ranks<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<isize>> {
        indices(py, self.0.ranks())
    }

    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
        Ok(indices(py, self.0.positions().or_raise()?))
    }

    /// One item's probabilities after another's.
    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(pool::run_on_rows(py, self.0.scores().len(), threads, |_| self.0.probabilities())?
            .into_pyarray(py))
    }

    /// The positions of the lower and the upper ends, and any warning.
    fn ranges<'py>(
        &self,
        py: Python<'py>,
        coverage: f64,
        threads: usize,
    ) -> PyResult<([Bound<'py, PyArray1<isize>>; 2], Messages)> {
        let ranges =
            pool::run_on_rows(py, self.0.scores().len(), threads, |_| self.0.ranges(coverage))?;
        Ok((
            [indices(py, ranges.low), indices(py, ranges.high)],
            messages(ranges.notice.as_slice()),
        ))
    }

    fn means<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(pool::run_on_rows(py, self.0.scores().len(), threads, |_| self.0.means())?
            .into_pyarray(py))
    }

    /// One item's quantiles after another's.
    fn quantiles<'py>(
        &self,
        py: Python<'py>,
        levels: Vec<f64>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(pool::run_on_rows(py, self.0.scores().len(), threads, |_| self.0.quantiles(&levels))?
            .into_pyarray(py))
    }

    /// The columns of the table of predictions, named by the labels of `scale`.
    fn table<'py>(
        &self,
        py: Python<'py>,
        scale: Option<ScaleArg>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyDict>> {
        let scale = scale.as_ref().map(ScaleArg::read).transpose()?;
        let fields = |_: &_| prediction_fields(&self.0, scale.as_ref());
        columns(py, pool::run_on_rows(py, self.0.scores().len(), threads, fields)?)
    }

    fn notices(&self) -> Messages {
        messages(self.0.notices())
    }
}

/// NumPy indexes with signed integers.
pub(crate) fn indices(py: Python<'_>, values: Vec<usize>) -> Bound<'_, PyArray1<isize>> {
    values.into_iter().map(usize::cast_signed).collect::<Vec<_>>().into_pyarray(py)
}

/// Checks some settings and fills in the defaults of the others.
#[pyfunction]
pub(crate) fn complete_settings(settings: &str) -> PyResult<String> {
    Ok(Settings::from_json(settings).or_raise()?.to_json())
}
