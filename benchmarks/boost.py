"""Boosted trees beside LightGBM's plain regression, and `auto` beside CatBoost.

python benchmarks/boost.py [peers] [memory] [growth] [one_row] [auto]
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import DATA, THREADS, best_time, extra_memory, generate, in_new_process, run
from lightgbm import LGBMRegressor

from ordinalis import OrdinalAuto, OrdinalBoost

TREES = 100


def ours() -> Any:
    return OrdinalBoost(n_estimators=TREES, max_leaves=31, early_stopping=False, n_jobs=THREADS)


def lightgbm() -> Any:
    return LGBMRegressor(n_estimators=TREES, num_leaves=31, n_jobs=THREADS, verbose=-1)


def peers() -> None:
    from xgboost import XGBRegressor

    X, _, y = generate(300_000, 30, curved=True)
    xgboost = XGBRegressor(n_estimators=TREES, max_leaves=31, max_depth=0, grow_policy="lossguide", n_jobs=THREADS)
    for model in (ours(), lightgbm(), xgboost):
        model.set_params(learning_rate=0.1)
        fit = best_time(partial(model.fit, X[:200_000], y[:200_000]), 3)
        predict = best_time(partial(model.predict, X[200_000:]), 3)
        error = np.abs(np.rint(model.predict(X[200_000:])).clip(0, 4) - y[200_000:]).mean()
        print(f"{type(model).__name__}: fit {fit:.2f} s, predict {predict:.3f} s, MAE {error:.3f}")


def megabytes(model: Any) -> float:
    X, _, y = generate(2_000_000, 30)
    return extra_memory(partial(model.fit, X, y)) / 1e6


def memory() -> None:
    own, peer = (in_new_process(megabytes, model()) for model in (ours, lightgbm))
    print(f"2000000 x 30: the fit adds {own:.0f} MB, LightGBM's {peer:.0f} MB, ratio {own / peer:.2f}")


def growth() -> None:
    X, _, y = generate(2_000_000, 30)
    for model in (ours, lightgbm):
        small, large = (best_time(partial(model().fit, X[:rows], y[:rows]), 2) for rows in (200_000, 2_000_000))
        print(f"{model.__name__}, 200000 and 2000000 rows: {small:.2f} s and {large:.2f} s, ratio {large / small:.1f}")


def one_row() -> None:
    X, _, y = generate(20_000, 30)
    own, peer = (best_time(partial(model().fit(X, y).predict, X[:1]), 2000) for model in (ours, lightgbm))
    print(f"one row: {own * 1e6:.0f} µs, LightGBM {peer * 1e6:.0f} µs, ratio {own / peer:.2f}")


def auto() -> None:
    from catboost import CatBoostClassifier, CatBoostRegressor

    items = pd.read_csv(DATA / "tang" / "bank2-10.csv")
    X, y = np.asarray(items.drop(columns="grade")), items.grade
    own = best_time(partial(OrdinalAuto(n_jobs=THREADS).fit, X, y), 2)
    for kind in (CatBoostRegressor, CatBoostClassifier):
        peer = best_time(partial(kind(thread_count=THREADS, verbose=0, allow_writing_files=False).fit, X, y), 2)
        print(f"bank2-10: auto {own:.2f} s, {kind.__name__} {peer:.2f} s, ratio {own / peer:.2f}")


if __name__ == "__main__":
    run(peers, memory, growth, one_row, auto)
