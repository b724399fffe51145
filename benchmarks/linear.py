"""The linear model's time beside R's, its memory, and how its time grows.

    python benchmarks/linear.py [peer] [memory] [growth]

The data is generated. `peer` needs R with rms (RSCRIPT names its Rscript), and `memory` needs Linux.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ordinalis import OrdinalLinear, Pairs

THREADS = 2

LRM = """
suppressMessages(library(rms)); arguments <- commandArgs(TRUE); size <- as.integer(arguments[2:3])
cells <- matrix(readBin(arguments[1], "double", prod(size)), size[1]); X <- cells[, -1]; y <- cells[, 1]
best <- Inf
for (run in 1:3) best <- min(best, system.time(fit <- lrm.fit(X, y, compstats = FALSE))[["elapsed"]])
cat(sprintf("%.6f %.6f", best, -tail(fit$deviance, 1) / 2))
"""


def generate(rows: int, columns: int, grades: int = 5) -> tuple[Any, Any, Any]:
    """Features, their true scores, and equally common grades."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    scores = X @ rng.normal(size=columns) * 1.5 / np.sqrt(columns)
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


def peer() -> None:
    for rows, columns, grades in ((100_000, 20, 5), (400_000, 50, 5), (20_000, 10, 1000)):
        X, _, y = generate(rows, columns, grades)
        with tempfile.NamedTemporaryFile() as file:
            np.c_[y, X].T.tofile(file.name)
            theirs, log_likelihood = run_r(LRM, file.name, rows, columns + 1)
        model = OrdinalLinear(n_jobs=THREADS)
        ours = best_time(partial(model.fit, X, y))
        assert abs(model.log_likelihood_ - log_likelihood) < 1e-3, "the two fits differ"
        print(f"{rows} x {columns}, {grades} grades: {ours:.4f} s, lrm.fit {theirs:.2f} s, ratio {ours / theirs:.3f}")


def extra_memory() -> None:
    def resident(field: str) -> int:
        return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])

    X, _, y = generate(1_000_000, 50)
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before = resident("VmRSS")
    OrdinalLinear(n_jobs=THREADS).fit(X, y)
    extra = resident("VmHWM") - before
    print(f"1000000 x 50: {extra / 1e6:.0f} MB beyond X and y, {extra / X.nbytes:.1%} of X")


def memory() -> None:
    # In a new process, whose allocator has no freed memory to hide the fit's in.
    process = multiprocessing.get_context("spawn").Process(target=extra_memory)
    process.start()
    process.join()


def growth() -> None:
    def report(what: str, fits: list[Callable[[], object]]) -> None:
        small, large = (best_time(fit, 3) for fit in fits)
        print(f"{what}: {small:.3f} s and {large:.3f} s, ratio {large / small:.1f}")

    fit = OrdinalLinear(n_jobs=THREADS).fit
    X, _, y = generate(1_000_000, 50)
    report("100000 and 1000000 rows of 50", [partial(fit, X[:rows], y[:rows]) for rows in (100_000, 1_000_000)])
    X, scores, y = generate(100_000, 20)
    y = np.where(np.arange(len(y)) % 20 == 0, y, np.nan)
    fits = [partial(fit, X, y, pairs=generate_votes(scores, pairs)) for pairs in (200_000, 2_000_000)]
    report("200000 and 2000000 votes on 100000 rows of 20", list(fits))


PARTS = {part.__name__: part for part in (peer, memory, growth)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
