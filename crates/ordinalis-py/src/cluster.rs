//! What `ordinalis.dask` leaves to the core: the driver of a fit, and the workers' answers to it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{IntoPyArray, PyArray1};
use ordinalis::cluster::{self, Cluster, Partition};
use ordinalis::{Error, ErrorKind, Progress, Settings};
use pyo3::prelude::*;

use crate::array::Vector;
use crate::data::{DatasetArg, ScaleArg};
use crate::error::OrRaise;
use crate::model::Model;
use crate::pool;

/// The named tuple of `dask/_partitions.py`.
#[derive(FromPyObject)]
pub(crate) struct PartitionArg<'py> {
    data: DatasetArg<'py>,
    first: u32,
    guests: Vector<'py, u32>,
    lent: Vector<'py, u32>,
}

impl PartitionArg<'_> {
    fn read(&self) -> PyResult<Partition<'_>> {
        let (guests, lent) = (self.guests.values().to_vec(), self.lent.values().to_vec());
        Partition::new(self.data.read()?, self.first, guests, lent).or_raise()
    }
}

/// The `Workers` of `dask/_workers.py`.
struct Workers {
    object: Py<PyAny>,
    /// What a call raised, to be raised again as it was once the fit has given up.
    raised: Mutex<Option<PyErr>>,
}

impl Workers {
    fn call<T>(
        &self,
        method: &str,
        request: &[u8],
        read: impl FnOnce(Bound<PyAny>) -> PyResult<T>,
    ) -> ordinalis::Result<T> {
        Python::attach(|py| read(self.object.bind(py).call_method1(method, (request,))?)).map_err(
            |error| {
                *locked(&self.raised) = Some(error);
                Error::new(ErrorKind::Cancelled, "the cluster failed")
            },
        )
    }
}

impl Cluster for Workers {
    fn ask(&self, request: &[u8]) -> ordinalis::Result<Vec<Vec<u8>>> {
        self.call("ask", request, |replies| replies.extract())
    }

    fn keep(&self, request: &[u8]) -> ordinalis::Result<()> {
        self.call("keep", request, |_| Ok(()))
    }

    fn ask_kept(&self, request: &[u8]) -> ordinalis::Result<Vec<Vec<u8>>> {
        self.call("ask_kept", request, |replies| replies.extract())
    }
}

/// Refuses settings that no cluster can fit, before any data is read, or gives the fit's first request.
#[pyfunction]
pub(crate) fn cluster_first_request(settings: &str) -> PyResult<Vec<u8>> {
    Settings::from_json(settings).and_then(|settings| cluster::first_request(&settings)).or_raise()
}

/// Drives a fit from the calling thread, so that Ctrl-C ends its wait for the workers.
#[pyfunction]
pub(crate) fn cluster_fit(
    py: Python<'_>,
    workers: Py<PyAny>,
    scale: Option<ScaleArg>,
    settings: &str,
    grade_column: Option<String>,
    id_column: Option<String>,
) -> PyResult<Model> {
    let settings = Settings::from_json(settings).or_raise()?;
    let scale = scale.as_ref().map(ScaleArg::read).transpose()?;
    let workers = Workers { object: workers, raised: Mutex::default() };
    pool::adopt_this_thread()?;
    let model =
        py.detach(|| ordinalis::Model::fit_on(&workers, scale, &settings, &Progress::default()));
    let raised = locked(&workers.raised).take();
    Ok(Model(raised.map_or_else(|| model.or_raise(), Err)?.with_columns(grade_column, id_column)))
}

#[pyfunction]
pub(crate) fn cluster_answer(
    py: Python<'_>,
    partition: PartitionArg<'_>,
    request: &[u8],
    threads: usize,
) -> PyResult<Vec<u8>> {
    let partition = partition.read()?;
    pool::run(py, threads, |_| cluster::answer(&partition, request))
}

#[pyfunction]
pub(crate) fn cluster_merge(
    py: Python<'_>,
    request: &[u8],
    replies: Vec<Vec<u8>>,
) -> PyResult<Vec<u8>> {
    py.detach(|| cluster::merge(request, &replies)).or_raise()
}

/// Each vote's left item, its right item, and its three counts.
#[pyfunction]
pub(crate) fn read_votes<'py>(
    py: Python<'py>,
    data: DatasetArg<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let data = data.read()?;
    data.ensure_plain("a cluster").or_raise()?;
    let votes = data.votes();
    let row = |vote: &ordinalis::Vote| {
        [vote.left as f64, vote.right as f64, vote.left_votes, vote.right_votes, vote.ties]
    };
    Ok(votes.pairs().iter().flat_map(row).collect::<Vec<_>>().into_pyarray(py))
}

#[pyclass(frozen, module = "ordinalis._core")]
pub(crate) struct Shard {
    state: Mutex<cluster::Shard>,
    /// Dask asks for it on its event loop, which must not wait for the lock.
    size: usize,
}

#[pymethods]
impl Shard {
    /// How a shard is unpickled.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        cluster::Shard::from_bytes(bytes).map(Self::holding).or_raise()
    }

    fn __getnewargs__(&self, py: Python<'_>) -> (Vec<u8>,) {
        (py.detach(|| locked(&self.state).to_bytes()),)
    }

    fn __sizeof__(&self) -> usize {
        self.size
    }

    #[staticmethod]
    fn of(
        py: Python<'_>,
        partition: PartitionArg<'_>,
        request: &[u8],
        threads: usize,
    ) -> PyResult<Self> {
        let partition = partition.read()?;
        pool::run(py, threads, |_| cluster::Shard::new(&partition, request)).map(Self::holding)
    }

    #[staticmethod]
    fn answer(
        py: Python<'_>,
        shards: Vec<Py<Self>>,
        request: &[u8],
        threads: usize,
    ) -> PyResult<Vec<u8>> {
        pool::run(py, threads, |_| {
            let mut guards: Vec<_> =
                shards.iter().map(|shard| locked(&shard.get().state)).collect();
            let mut shards: Vec<_> = guards.iter_mut().map(|guard| &mut **guard).collect();
            cluster::Shard::answer(&mut shards, request)
        })
    }

    #[staticmethod]
    fn merge(py: Python<'_>, replies: Vec<Vec<u8>>) -> PyResult<Vec<u8>> {
        py.detach(|| cluster::Shard::merge(&replies)).or_raise()
    }
}

impl Shard {
    fn holding(shard: cluster::Shard) -> Self {
        Self { size: shard.size(), state: Mutex::new(shard) }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
