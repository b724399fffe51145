"""The folds of a comparison, as tasks."""

from collections.abc import Callable
from typing import Any

from dask.distributed import as_completed

from .. import _core
from .._compare import Design, Sources
from ._workers import worker_threads


def run_folds(client: Any, design: Design, sources: Sources, show: Callable[[int, int], None]) -> list[str]:
    """The outcomes of each fold of each data set. `show` is told how many fits are done, of about how many."""
    [experiment] = client.scatter([(design, sources)], broadcast=True, hash=False)
    jobs = [client.submit(_run, experiment, job, pure=False) for job in range(len(design.data) * design.folds)]
    for done, job in enumerate(as_completed(jobs, loop=client.loop), 1):
        job.result()
        show(done * len(sources), len(jobs) * len(sources))
    return list(client.gather(jobs))


def _run(experiment: tuple[Design, Sources], job: int) -> str:
    return _core.compare_job(*experiment, job, worker_threads())
