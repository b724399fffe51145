"""Fits on a local Dask cluster of two one-thread workers, on generated Parquet files.

    python benchmarks/cluster.py [linear] [boost] [votes]

`linear` writes 4 GB into the temporary folder. `boost` needs lightgbm.
"""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from common import THREADS, extra_memory, generate, generate_votes, in_new_process, run
from dask.distributed import Client, LocalCluster

import ordinalis.dask
from ordinalis import OrdinalBoost, OrdinalLinear, metrics
from ordinalis.dask._workers import Workers

MB = 10**6


@contextmanager
def cluster(*modules: str, memory_limit: int = 0) -> Iterator[Client]:
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": memory_limit}
    with LocalCluster(n_workers=THREADS, threads_per_worker=1, **options) as workers, Client(workers) as client:
        client.run(lambda: [import_module(name) for name in ("ordinalis.dask", *modules)] and None)  # Not timed.
        yield client


@contextmanager
def counting(method: str) -> Iterator[Counter[str]]:
    """The round trips of one kind, and the bytes of their requests and of one worker's or partition's reply."""
    counts: Counter[str] = Counter()
    ask = getattr(Workers, method)

    def counted(self: Workers, request: bytes) -> list[bytes]:
        replies = ask(self, request)
        counts.update(trips=1, sent=len(request), received=len(replies[0]))
        return replies

    setattr(Workers, method, counted)
    yield counts
    setattr(Workers, method, ask)


def frame_of(X: Any, y: Any) -> pd.DataFrame:
    return pd.DataFrame(X, columns=[f"x{column}" for column in range(X.shape[1])]).assign(y=y)


def linear() -> None:
    """Data of one, two and four times the workers' combined memory limit."""
    limit, rows, columns = 500 * MB, 100_000, 20
    weights = np.linspace(-1, 1, columns)
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for times in (1, 2, 4):
            while len(files) * rows * columns * 8 < times * THREADS * limit:
                rng = np.random.default_rng(len(files))
                X = rng.normal(size=(rows, columns))
                files.append(Path(folder, f"{len(files):04}.parquet"))
                frame_of(X, np.digitize(X @ weights + rng.logistic(size=rows), [-3, -1, 1, 3])).to_parquet(files[-1])
            print(f"{times} x the limit, {len(files) * rows:,} rows: ", end="", flush=True)
            print(in_new_process(fit_files, files, limit, weights))


def fit_files(files: list[Path], limit: int, weights: Any) -> str:
    with cluster(memory_limit=limit) as client, counting("ask") as counts:
        frame, model, workers = dd.read_parquet(files), OrdinalLinear(), set(client.nthreads())
        start = time.perf_counter()
        driver = extra_memory(lambda: ordinalis.dask.fit(model, frame.drop(columns="y"), frame["y"]))
        return (
            f"{time.perf_counter() - start:.0f} s, "
            f"{counts['trips']} trips of {counts['received'] / counts['trips']:.0f} bytes, "
            f"driver and scheduler +{driver / MB:.0f} MB, {len(workers - set(client.nthreads()))} workers restarted, "
            f"weights within {np.abs(model.coef_ - weights).max():.4f} of the truth"
        )


def boost() -> None:
    """100 trees of 31 leaves on persisted partitions, beside `lightgbm.dask`'s regressor and one machine."""
    from lightgbm import DaskLGBMRegressor

    for rows in (1_000_000, 4_000_000):
        X, _, y = generate(rows + 100_000, 30, curved=True)
        (X, new), (y, truth) = np.split(X, [rows]), np.split(y, [rows])
        ours = OrdinalBoost(n_estimators=100, max_leaves=31, early_stopping=False, n_jobs=THREADS)
        start = time.perf_counter()
        alone = metrics.mae(truth, ours.fit(X, y).predict(new)), time.perf_counter() - start
        with tempfile.TemporaryDirectory() as folder, cluster("lightgbm") as client, counting("ask_kept") as counts:
            for first in range(0, rows, 250_000):
                frame_of(X[first:][:250_000], y[first:][:250_000]).to_parquet(Path(folder, f"{first:09}.parquet"))
            frame = dd.read_parquet(folder).persist()
            features, new = frame.drop(columns="y"), frame_of(new, truth).drop(columns="y")
            len(frame)
            start = time.perf_counter()
            ordinalis.dask.fit(ours, features, frame["y"])
            seconds, start = time.perf_counter() - start, time.perf_counter()
            peer = DaskLGBMRegressor(client=client, n_estimators=100, num_leaves=31, verbose=-1).fit(
                features, frame["y"]
            )
            peer_seconds = time.perf_counter() - start
        rounded = np.clip(np.rint(peer.to_local().predict(new)), 0, 4)
        print(
            f"{rows:,} rows: {seconds:.1f} s, lightgbm.dask {peer_seconds:.1f} s, ratio {seconds / peer_seconds:.2f}; "
            f"one machine {alone[1]:.1f} s; MAE {metrics.mae(truth, ours.predict(new)):.3f}, "
            f"lightgbm {metrics.mae(truth, rounded):.3f}, one machine {alone[0]:.3f}; a tree takes "
            f"{counts['trips'] / 100:.1f} trips, "
            f"{counts['sent'] / 1e5:.1f} kB out and {counts['received'] / 1e5:.0f} kB back"
        )


def votes() -> None:
    """A million items, of which 1% are graded, and two million votes between random ones."""
    X, scores, y = generate(1_000_000, 20)
    y, pairs = np.where(np.arange(len(y)) % 100, np.nan, y), generate_votes(scores, 2_000_000)
    start = time.perf_counter()
    local = OrdinalLinear(errors="model", n_jobs=THREADS).fit(X, y, pairs=pairs)
    alone = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder, cluster():
        dd.from_pandas(frame_of(X, y), 10).to_parquet(Path(folder, "items"))
        dd.from_pandas(pd.DataFrame(dict(zip(*pairs._table[1:], strict=True))), 10).to_parquet(Path(folder, "votes"))
        frame, lazy = (dd.read_parquet(Path(folder, name)) for name in ("items", "votes"))
        start = time.perf_counter()
        model = ordinalis.dask.fit(OrdinalLinear(errors="model"), frame.drop(columns="y"), frame["y"], pairs=lazy)
        seconds = time.perf_counter() - start
    print(
        f"{seconds:.1f} s, one machine {alone:.1f} s; the weights differ by "
        f"{np.abs(model.coef_ - local.coef_).max():.1e}"
    )


if __name__ == "__main__":
    run(linear, boost, votes)
