"""Generated data, clocks and memory gauges that the benchmarks share."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from ordinalis import Pairs

THREADS = 2
DATA = Path(os.environ.get("ORDINALIS_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def generate(rows: int, columns: int, grades: int = 5, curved: bool = False) -> tuple[Any, Any, Any]:
    """Features, their true scores, and equally common grades."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    scores = X @ rng.normal(size=columns) * 1.5 / np.sqrt(columns)
    if curved:
        scores += np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + 2 * (X[:, 3] > 1)
    noisy = scores + rng.logistic(size=rows)
    return X, scores, np.digitize(noisy, np.quantile(noisy, np.arange(1, grades) / grades))


def generate_votes(scores: Any, pairs: int) -> Pairs:
    """One vote on each of some random pairs."""
    rng = np.random.default_rng(1)
    left = rng.integers(len(scores), size=pairs)
    right = (left + rng.integers(1, len(scores), size=pairs)) % len(scores)
    won = (scores[left] - scores[right] > rng.logistic(size=pairs)).astype(float)
    return Pairs(left, right, won, 1 - won)


def best_time(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_r(program: str, *arguments: object) -> list[float]:
    command = [os.environ.get("RSCRIPT", "Rscript"), "-", *map(str, arguments)]
    return list(map(float, subprocess.check_output(command, input=program, text=True).split()))


def extra_memory(work: Callable[[], object]) -> int:
    """The most bytes that `work` adds to this process. It needs Linux, and a process from `in_new_process`."""

    def resident(field: str) -> int:
        return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])

    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before = resident("VmRSS")
    work()
    return resident("VmHWM") - before


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """A new process's allocator has no freed memory to hide a fit's in."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run(*parts: Callable[[], None]) -> None:
    """Runs the parts that the command line names, or all."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
