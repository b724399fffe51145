"""Lazy metrics. Each partition is reduced to a few weighted rows, and the ordinary metric reads those."""

from typing import Any

import dask.array as da
import numpy as np
from dask import delayed

from .. import _core, metrics
from .._cells import Floats
from .._grades import Labels, declared_scale
from .._outcomes import graded_positions, probability_outcomes
from ._blocks import blocks, blocks_beside, in_partition


def metric(name: str, y_true: Any, y_pred: Any, grades: Labels | None = None, *, sample_weight: Any = None) -> Any:
    """The metric of this name in `ordinalis.metrics`, as a ``Delayed`` number.

    `y_true`, `y_pred` and `sample_weight` are Dask collections with the same partitions. ``rps`` and
    ``log_loss`` need `grades` if the probabilities are an array, since a partition may lack a grade.
    """
    _, needs_probabilities = _core.describe_metric(name)
    if needs_probabilities and grades is None and isinstance(y_pred, da.Array):
        raise ValueError(f"{name} cannot tell which grades the columns of y_pred are\nhint: pass grades=model.grades_")
    columns = (
        blocks(y_true, "y_true"),
        blocks_beside(y_true, y_pred, "y_pred"),
        blocks_beside(y_true, sample_weight, "sample_weight"),
    )
    of_part, of_whole = (_part_mean, _whole_mean) if needs_probabilities else (_part_confusion, _whole_confusion)
    scale = delayed(grades, traverse=False)
    parts = [
        delayed(_placed)(of_part, place, name, scale, *own) for place, own in enumerate(zip(*columns, strict=True))
    ]
    return delayed(of_whole)(name, parts)


def _placed(summarise: Any, place: int, name: str, grades: Labels | None, y_true: Any, *others: Any) -> Any:
    with in_partition(place):
        return summarise(name, grades, y_true, *others) if len(y_true) or len(others[0]) else None


def _part_confusion(
    _name: str, grades: Labels | None, y_true: Any, y_pred: Any, sample_weight: Any
) -> tuple[Any, Floats]:
    """The scale that was used, and a column of the truth, the prediction and the weight for each such pair."""
    scale = declared_scale(grades, y_true, y_pred)
    both, weights = graded_positions(y_true, y_pred, scale, sample_weight)
    if weights is not None and not (weights >= 0).all():
        raise ValueError("a weight is negative or missing")
    # As one complex number, a pair sorts far quicker than as a row.
    pairs, members = np.unique(both[0] + 1j * both[1], return_inverse=True)
    return None if scale is None else tuple(scale), np.stack([pairs.real, pairs.imag, np.bincount(members, weights)])


def _whole_confusion(name: str, parts: list[tuple[Any, Floats] | None]) -> float:
    filled = [part for part in parts if part is not None]
    if len({scale for scale, _ in filled}) > 1:
        raise ValueError("the partitions' types order the grades differently\nhint: pass grades=")
    truth, predicted, weights = np.hstack([np.zeros((3, 0)), *(counts for _, counts in filled)])
    return float(getattr(metrics, name)(truth, predicted, sample_weight=weights))


def _part_mean(
    name: str, grades: Labels | None, y_true: Any, y_pred: Any, sample_weight: Any
) -> tuple[float, float] | None:
    """The metric and the weight of the graded rows, if they have any."""
    outcomes = probability_outcomes(y_true, y_pred, grades, sample_weight)
    weights = np.ones(len(outcomes.truth)) if outcomes.weights is None else outcomes.weights
    return (float(_core.measure(name, outcomes)), weights.sum()) if weights.any() else None


def _whole_mean(_name: str, parts: list[tuple[float, float] | None]) -> float:
    filled = [part for part in parts if part is not None]
    if not filled:
        raise ValueError("no item has an exact grade with a weight above zero, so nothing can be measured")
    means, weights = zip(*filled, strict=True)
    return float(np.average(means, weights=weights))
