"""Lazy predictions, partition by partition, from any fitted estimator."""

import copy
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
from dask import delayed
from numpy.typing import NDArray

from .._cells import label
from .._classifier import OrdinalClassifier
from ._blocks import blocks, whole_rows
from ._workers import worker_threads


def predict(estimator: OrdinalClassifier, X: Any) -> Any:
    """Each item's grade: a Dask array for an array, and for a data frame a series with its index."""
    estimator._ensure_fitted()
    return _by_partition(estimator, "predict", X, estimator.grades_[:0], ["grade"])


def predict_proba(estimator: OrdinalClassifier, X: Any) -> Any:
    """Each item's probability of each grade, in the order of ``classes_``. A frame's columns are ``p_<label>``."""
    estimator._ensure_fitted()
    names = [f"p_{label(grade)}" for grade in estimator.classes_]
    return _by_partition(estimator, "predict_proba", X, np.zeros((0, len(names))), names)


def predict_score(estimator: OrdinalClassifier, X: Any) -> Any:
    """Each item's latent score, as `predict` gives grades."""
    estimator._ensure_fitted()
    return _by_partition(estimator, "predict_score", X, np.zeros(0), ["score"])


def _by_partition(estimator: OrdinalClassifier, method: str, X: Any, empty: NDArray[Any], names: list[str]) -> Any:
    """`empty` is the result for no rows."""
    blocks(X, "X")
    # A copy, since the caller may fit the estimator anew before anything is computed.
    shared = delayed(copy.copy(estimator), traverse=False)
    if isinstance(X, da.Array):
        X = whole_rows(X)
        shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
        return da.map_blocks(_of_array, X, shared, method, _Empty(empty), meta=empty, dtype=empty.dtype, **shape)
    meta = _labelled(empty, X._meta.index, names)
    return X.map_partitions(_of_frame, shared, method, _Empty(empty), names, meta=meta)


class _Empty:
    """Keeps Dask from taking an array for data to be partitioned."""

    def __init__(self, result: NDArray[Any]) -> None:
        self.result = result


def _of_array(X: Any, estimator: OrdinalClassifier, method: str, empty: _Empty) -> Any:
    if not len(X):
        return empty.result
    estimator = copy.copy(estimator)
    estimator.n_jobs = worker_threads() or estimator.n_jobs
    return getattr(estimator, method)(X)


def _of_frame(X: Any, estimator: OrdinalClassifier, method: str, empty: _Empty, names: list[str]) -> Any:
    return _labelled(_of_array(X, estimator, method, empty), X.index, names)


def _labelled(values: NDArray[Any], index: Any, names: list[str]) -> Any:
    if values.ndim == 2:
        return pd.DataFrame(values, index, names)
    return pd.Series(values, index, "string" if values.dtype == object else values.dtype, names[0])
