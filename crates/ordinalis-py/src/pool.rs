//! Running work without the GIL, on threads of our own, until it ends or Ctrl-C stops it.
//!
//! Rayon's global pool is never used: after `fork` its threads are gone, and work sent to it hangs.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ordinalis::{Progress, Stage};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::encoder::Bar;
use crate::error::OrRaise;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
const FEW_ROWS: usize = 16;
/// Each of so many callers at once gets a pool of its own, so that none waits for another's fit.
/// Further ones share, which bounds the number of threads.
const MOST_POOLS_OF_A_SIZE: usize = 8;

struct Kept {
    process: u32,
    threads: usize,
    pool: Arc<ThreadPool>,
}

/// Locked only under the GIL, so no fork can catch it locked. Pools are never dropped, since one that
/// came through a fork cannot be shut down.
static POOLS: Mutex<Vec<Kept>> = Mutex::new(Vec::new());

/// Runs `work` on `threads` threads, or on every core for zero.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Progress) -> ordinalis::Result<T> + Send,
) -> PyResult<T> {
    let bar = Bar::default();
    let result = run_watched(py, threads, |py, stage| bar.show(py, stage), work);
    bar.close(py).and(result)
}

/// Like [`run`], and now and then tells `watch` how far the work has come.
pub(crate) fn run_watched<T: Send>(
    py: Python<'_>,
    threads: usize,
    watch: impl Fn(Python<'_>, Stage) -> PyResult<()> + Sync,
    work: impl FnOnce(&Progress) -> ordinalis::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(py, threads)?;
    let progress = &Progress::default();
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(progress))));
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(result) => return result.or_raise(),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| {
                            py.check_signals()?;
                            progress.stage().map_or(Ok(()), |stage| watch(py, stage))
                        })
                        .inspect_err(|_| progress.cancel())?;
                    }
                    // The scope then resumes the work's panic in place of this error.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("the work panicked"));
                    }
                }
            }
        })
    })
}

/// Like [`run`], but a few rows are done in place: waking another thread would take longer.
pub(crate) fn run_on_rows<T: Send>(
    py: Python<'_>,
    rows: usize,
    threads: usize,
    work: impl FnOnce(&Progress) -> ordinalis::Result<T> + Send,
) -> PyResult<T> {
    if rows <= FEW_ROWS && rayon::current_thread_index().is_some() {
        return py.detach(|| work(&Progress::default())).or_raise();
    }
    run(py, threads, work)
}

/// Makes this thread a pool of one, in which parallel loops run in place, for [`run_on_rows`].
pub(crate) fn adopt_this_thread() -> PyResult<()> {
    if rayon::current_thread_index().is_none() {
        std::mem::forget(build(ThreadPoolBuilder::new().num_threads(1).use_current_thread())?);
    }
    Ok(())
}

fn pool(_holding_the_gil: Python<'_>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    let process = std::process::id();
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let alike = || pools.iter().filter(|kept| kept.process == process && kept.threads == threads);
    let callers = |kept: &&Kept| Arc::strong_count(&kept.pool) - 1;
    if let Some(kept) = alike().min_by_key(callers)
        && (callers(&kept) == 0 || alike().count() >= MOST_POOLS_OF_A_SIZE)
    {
        return Ok(Arc::clone(&kept.pool));
    }
    let pool = Arc::new(build(ThreadPoolBuilder::new().num_threads(threads))?);
    pools.push(Kept { process, threads, pool: Arc::clone(&pool) });
    Ok(pool)
}

fn build(builder: ThreadPoolBuilder) -> PyResult<ThreadPool> {
    builder
        .build()
        .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))
}
