"""Boosted trees beside LightGBM's plain regression, and `auto` beside CatBoost.

python benchmarks/boost.py [peers] [memory] [growth] [one_row] [auto] [awkward]
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import DATA, THREADS, best_time, extra_memory, generate, generate_votes, in_new_process, run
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


def awkward() -> None:
    """`auto` on many columns, on useless categories, on ever more votes, and on one row of a frame."""
    from catboost import CatBoostRegressor

    own, peer = (
        OrdinalAuto(n_jobs=THREADS),
        CatBoostRegressor(thread_count=THREADS, verbose=0, allow_writing_files=False),
    )
    (wide, _, of_wide), (X, _, y) = generate(5000, 200), generate(2400, 30)
    zips = pd.DataFrame(X).add_prefix("x").assign(zip=[f"z{at % 900}" for at in range(len(X))])
    for name, table, grades, categories in (("5000 x 200", wide, of_wide, None), ("900 categories", zips, y, ["zip"])):
        mine = best_time(partial(own.fit, table, grades), 1)
        theirs = best_time(partial(peer.fit, table, grades, cat_features=categories), 1)
        print(f"{name}: auto {mine:.2f} s, CatBoost {theirs:.2f} s, ratio {mine / theirs:.2f}")
    mine, theirs = (best_time(partial(model.predict, zips[:1]), 200) for model in (own, peer))
    print(f"one row of that frame: auto {mine * 1e6:.0f} µs, CatBoost {theirs * 1e6:.0f} µs")

    X, scores, y = generate(5000, 10)
    known = np.where(np.arange(len(y)) < 250, y, np.nan)
    for count in (25_000, 250_000):
        print(f"{count} votes: {best_time(partial(own.fit, X, known, pairs=generate_votes(scores, count)), 1):.2f} s")


if __name__ == "__main__":
    run(peers, memory, growth, one_row, auto, awkward)
