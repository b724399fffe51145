"""Error on twenty standard data sets with all their grades, beside other tools. All run with their defaults.

python benchmarks/accuracy.py
"""

import pandas as pd
from catboost import CatBoostRegressor
from common import DATA, THREADS
from lightgbm import LGBMClassifier, LGBMRegressor
from mord import LogisticAT
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ordinalis import compare

MODELS = {
    **{name: name for name in ("auto", "boost", "net", "linear")},
    "CatBoost, rounded": CatBoostRegressor(thread_count=THREADS, verbose=0, allow_writing_files=False),
    "LightGBM, rounded": LGBMRegressor(n_jobs=THREADS, verbose=-1),
    "LightGBM, multiclass": LGBMClassifier(n_jobs=THREADS, verbose=-1),
    "mord": make_pipeline(StandardScaler(), LogisticAT()),
}

if __name__ == "__main__":
    tables = {path.stem: pd.read_csv(path) for path in sorted((DATA / "tang").glob("*.csv"))}
    sets = {name: (table.drop(columns="grade").to_numpy(), table.grade) for name, table in tables.items()}
    result = compare(sets, models=MODELS, folds=5, metrics=["mae"], n_jobs=THREADS)
    print(result)
    errors = result.measurements().query("metric == 'mae'")
    print(errors.pivot(index="data", columns="model", values="mean").round(3).to_string())
