//! What `compare` leaves to the core.

use numpy::PyArray1;
use ordinalis::metrics::Metric;
use ordinalis::{
    CompareSettings, Comparison, Experiment, OutsidePredictions, Settings, Simulation, Stage,
};
use ordinalis_report::Report;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::Vector;
use crate::data::DatasetArg;
use crate::error::{Messages, OrRaise, messages};
use crate::model::indices;
use crate::pool;

/// The named tuple of `_compare.py`.
#[derive(FromPyObject)]
pub(crate) struct DesignArg<'py> {
    /// Each data set's name, its data and the column to split by.
    data: Vec<(String, DatasetArg<'py>, Option<String>)>,
    folds: usize,
    seed: Option<u64>,
    metrics: Option<Vec<String>>,
    /// The graded share and the pairs per item.
    simulation: Option<(Option<f64>, Option<f64>)>,
}

impl DesignArg<'_> {
    fn read(&self) -> PyResult<Experiment<'_>> {
        let mut settings = CompareSettings::default();
        settings.folds = self.folds;
        settings.seed = self.seed.unwrap_or(settings.seed);
        if let Some(names) = &self.metrics {
            settings.metrics =
                names.iter().map(|name| Metric::named(name).or_raise()).collect::<PyResult<_>>()?;
        }
        settings.simulate_pairs = self.simulation.map(|(graded_share, pairs_per_item)| {
            let mut simulation = Simulation::default();
            simulation.graded_share = graded_share.unwrap_or(simulation.graded_share);
            simulation.pairs_per_item = pairs_per_item.unwrap_or(simulation.pairs_per_item);
            simulation
        });
        let mut experiment = Experiment::new(settings).or_raise()?;
        for (name, data, split_by) in &self.data {
            experiment.add_data(name, data.read()?, split_by.as_deref()).or_raise()?;
        }
        Ok(experiment)
    }

    fn read_with(&self, models: Models<'_>) -> PyResult<Experiment<'_>> {
        let mut experiment = self.read()?;
        for (name, model) in models {
            let added = match model {
                ModelArg::Settings(json) => {
                    experiment.add_model(&name, Settings::from_json(&json).or_raise()?)
                }
                ModelArg::Outside(by_data) => {
                    let read = |(positions, probabilities): (_, Option<Vector<f64>>)| {
                        let probabilities = probabilities.map(|all| all.values().to_vec());
                        OutsidePredictions { positions, probabilities }
                    };
                    experiment.add_outside_model(&name, by_data.into_iter().map(read).collect())
                }
            };
            added.or_raise()?;
        }
        Ok(experiment)
    }
}

#[derive(FromPyObject)]
pub(crate) enum ModelArg<'py> {
    Settings(String),
    /// For each data set, the positions and any probabilities.
    Outside(Vec<(Vec<usize>, Option<Vector<'py, f64>>)>),
}

type Split<'py> = [Bound<'py, PyArray1<isize>>; 2];

/// For each data set, each fold's training and held-out rows.
#[pyfunction]
pub(crate) fn compare_splits<'py>(
    py: Python<'py>,
    design: DesignArg<'py>,
) -> PyResult<Vec<Vec<Split<'py>>>> {
    let split = |(train, test)| [indices(py, train), indices(py, test)];
    let splits = design.read()?.splits().or_raise()?;
    Ok(splits.into_iter().map(|folds| folds.into_iter().map(split).collect()).collect())
}

/// The comparison as text, as JSON and as a page, and its notices.
type Compared = (String, String, String, Messages);
type Models<'py> = Vec<(String, ModelArg<'py>)>;

#[pyfunction]
pub(crate) fn compare(
    py: Python<'_>,
    design: DesignArg<'_>,
    models: Models<'_>,
    threads: usize,
    show: Py<PyAny>,
) -> PyResult<Compared> {
    let experiment = design.read_with(models)?;
    let show = |py: Python<'_>, stage: Stage| {
        show.call1(py, (stage.done, stage.total, stage.name)).map(drop)
    };
    pool::run_watched(py, threads, show, |progress| experiment.run_with(progress).map(compared))
}

/// The outcomes of one fold of one data set, as JSON.
#[pyfunction]
pub(crate) fn compare_job(
    py: Python<'_>,
    design: DesignArg<'_>,
    models: Models<'_>,
    job: usize,
    threads: usize,
) -> PyResult<String> {
    let experiment = design.read_with(models)?;
    let outcomes = pool::run(py, threads, |progress| experiment.run_job(job, progress))?;
    Ok(serde_json::json!(outcomes).to_string())
}

#[pyfunction]
pub(crate) fn compare_gather(
    py: Python<'_>,
    design: DesignArg<'_>,
    models: Models<'_>,
    jobs: Vec<String>,
) -> PyResult<Compared> {
    let experiment = design.read_with(models)?;
    let jobs = jobs.iter().map(|job| serde_json::from_str(job)).collect::<Result<_, _>>();
    let jobs =
        jobs.map_err(|error| PyValueError::new_err(format!("unreadable outcomes: {error}")))?;
    pool::run(py, 1, |_| experiment.gather(jobs).map(compared))
}

fn compared(found: Comparison) -> Compared {
    let page = Report::of_comparison(&found).html().to_owned();
    (found.to_string(), serde_json::json!(found).to_string(), page, messages(&found.notices))
}
