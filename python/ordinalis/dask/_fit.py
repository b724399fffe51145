"""Fitting an ordinary estimator to rows that stay on the workers."""

from typing import Any, Literal, TypeVar

import dask.array as da
import numpy as np
import pandas as pd
from dask import delayed
from dask.distributed import get_client

from .. import _core
from .._boost import OrdinalBoost
from .._cells import as_array
from .._dataset import read_evidence_grades
from .._grades import Grades, Labels, Scale, read_grades
from .._judgements import names_raters
from .._linear import OrdinalLinear
from .._pairs import Pairs
from .._tables import default_names
from .._warnings import warn, warn_of
from ._blocks import Lazy, blocks, blocks_beside, concatenated, in_partition
from ._partitions import read_partition
from ._votes import joined, numbered_votes
from ._workers import Workers, replies

Estimator = TypeVar("Estimator", OrdinalLinear, OrdinalBoost)

# More than any scale has. If y is no column of grades at all, its values then do not flood the driver.
_MOST_LABELS = 20_000


def fit(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    pairs: Any = None,
    ids: Any = None,
    unknown: Literal["error", "drop"] = "error",
    client: Any = None,
) -> Estimator:
    """Fits an `OrdinalLinear` or an `OrdinalBoost` on a cluster, and returns it.

    The result is an ordinary estimator, which predicts, saves and loads without Dask.

    Parameters
    ----------
    estimator : OrdinalLinear or OrdinalBoost
    X : Dask array or data frame of shape (n_items, n_features)
    y, sample_weight, ids : Dask array or series of shape (n_items,), optional
        As for the estimator's own ``fit``, and partitioned like `X`.
    pairs : Dask data frame or Pairs, optional
        Votes, in any form that `Pairs.from_frame` reads and in any partitions. Without `ids` they name
        items by their row positions in the whole of `X`.
    unknown : {"error", "drop"}, default="error"
        What to do with a pair whose id is not among `ids`.
    client : dask.distributed.Client, optional
        The default is the current one.
    """
    if not isinstance(estimator, OrdinalLinear | OrdinalBoost):
        raise TypeError(
            f"a cluster can fit OrdinalLinear and OrdinalBoost, not {type(estimator).__name__}\n"
            "hint: fit a sample on one machine; ordinalis.dask.predict takes every model"
        )
    features = blocks(X, "X")
    settings = estimator._settings(_column_names(X))
    first_request: bytes = _core.cluster_first_request(settings)
    grades, weights = blocks_beside(X, y, "y"), blocks_beside(X, sample_weight, "sample_weight")
    drops_unknown = _drops_unknown(pairs, ids, unknown)
    client = client or _current_client()

    summaries: list[Lazy]
    if y is None:
        read_evidence_grades(None, None, other_evidence=pairs is not None)
        summaries = [delayed(_ungraded)(block) for block in features]
    else:
        declared = delayed(estimator.grades, traverse=False)
        summaries = [delayed(_distinct)(block, declared, pairs is not None, at) for at, block in enumerate(grades)]
    bare: list[Lazy] = [
        delayed(read_partition)(block, None, None, None, place, 0) for place, block in enumerate(features)
    ]
    # In one graph, so that the files are read once for the grades and the features.
    found = client.compute([*summaries, *replies(bare, first_request)], sync=True)
    answered = {first_request: found[len(summaries) :]}
    sizes: list[int]
    sizes, labels = _sizes_and_grades(found[: len(summaries)], estimator.grades)
    scale = None if labels is None else Scale(*_core.grade_scale(labels))
    firsts = np.cumsum([0, *sizes])
    if firsts[-1] >= 2**32:
        raise ValueError(f"there are {firsts[-1]} items, but a cluster fits at most {2**32 - 1}\nhint: fit a sample")

    rows = list(zip(features, grades, weights, strict=True))
    if pairs is None:
        partitions = [delayed(read_partition)(*own, scale, place, int(firsts[place])) for place, own in enumerate(rows)]
    else:
        names = None if ids is None else blocks_beside(X, ids, "ids")
        votes = numbered_votes(_pair_blocks(pairs), names, firsts, drops_unknown)
        partitions = client.persist(joined(rows, votes, scale, firsts))

    model = _core.cluster_fit(
        Workers(client, partitions, answered), scale, settings, _series_name(y), _series_name(ids)
    )
    estimator._adopt(model, None)
    if labels is not None and scale is not None and model.scale() is not None:
        estimator._set_grades(labels.own_labels(scale), declared=labels.declared is not None)
    warn_of(model.notices())
    return estimator


def _current_client() -> Any:
    try:
        return get_client()
    except ValueError:
        raise ValueError("there is no cluster to fit on\nhint: start a dask.distributed.Client first") from None


def _column_names(X: Any) -> list[str]:
    if X.ndim != 2:
        raise ValueError("X must have a row for each item and a column for each feature")
    return default_names(X.shape[1]) if isinstance(X, da.Array) else list(map(str, X.columns))


def _series_name(column: Any) -> str | None:
    name = None if isinstance(column, da.Array) else getattr(column, "name", None)
    return name if isinstance(name, str) and name else None


def _drops_unknown(pairs: Any, ids: Any, unknown: str) -> bool:
    if unknown not in ("error", "drop"):
        raise ValueError(f'unknown must be "error" or "drop", not {unknown!r}')
    drops = unknown == "drop" or (isinstance(pairs, Pairs) and pairs.unknown == "drop")
    if drops and ids is None:
        raise ValueError('unknown="drop" needs ids, since row positions change in a split\nhint: pass ids= to fit')
    return drops


def _pair_blocks(pairs: Any) -> list[Lazy]:
    found = [delayed(pairs, traverse=False)] if isinstance(pairs, Pairs) else blocks(pairs, "pairs")
    columns = pairs._table.names if isinstance(pairs, Pairs) else getattr(pairs, "columns", ())
    if names_raters(map(str, columns)):
        warn("a cluster takes all raters to be alike, so the column rater is not used")
    return found


def _sizes_and_grades(summaries: list[tuple[int, Any]], grades: Labels | None) -> tuple[list[int], Grades | None]:
    """Each partition's size, and every different grade once, if there are any."""
    found = [labels for _, labels in summaries if labels is not None]
    return [size for size, _ in summaries], read_grades(concatenated(found), grades) if found else None


def _ungraded(X: Any) -> tuple[int, None]:
    return len(X), None


def _distinct(y: Any, grades: Labels | None, has_votes: bool, place: int) -> tuple[int, Any]:
    with in_partition(place):
        graded = read_evidence_grades(y, grades, other_evidence=has_votes) if len(y) else None
        if graded is not None and graded.scale is not None:
            graded.positions()
    firsts = np.flatnonzero(~pd.Series(as_array(y).ravel()).duplicated().to_numpy())[:_MOST_LABELS]
    return len(y), None if graded is None else y.take(firsts, axis=0)
