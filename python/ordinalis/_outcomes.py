"""True and predicted labels into the positions that metrics work on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._cells import Floats, as_array, label
from ._grades import Labels, declared_scale, read_grades
from ._tables import as_frame, read_weights
from ._warnings import warn

_DECLARE = "hint: list the labels from lowest to highest in grades="


class Outcomes(NamedTuple):
    truth: NDArray[np.uintp]
    weights: Floats | None
    predicted: NDArray[np.uintp] | None = None
    probabilities: Floats | None = None


def grade_outcomes(y_true: Any, y_pred: Any, grades: Labels | None, sample_weight: Any) -> Outcomes:
    both, weights = graded_positions(y_true, y_pred, declared_scale(grades, y_true, y_pred), sample_weight)
    truth, predicted = (both - both.min(initial=0)).astype(np.uintp)
    return Outcomes(truth, weights, predicted=predicted)


def graded_positions(
    y_true: Any, y_pred: Any, scale: NDArray[Any] | None, sample_weight: Any
) -> tuple[Floats, Floats | None]:
    """A row of the true positions above a row of the predicted ones, and the weights, of the graded items."""
    truth, predicted = _positions(y_true, scale, "y_true"), _positions(y_pred, scale, "y_pred")
    graded, weights = _graded_rows(truth, len(predicted), sample_weight)
    if (gaps := graded & np.isnan(predicted)).any():
        raise ValueError(f"y_pred, row {gaps.argmax()}: the prediction is not one grade")
    return np.stack([truth[graded], predicted[graded]]), weights


def probability_outcomes(y_true: Any, y_pred: Any, grades: Labels | None, sample_weight: Any) -> Outcomes:
    if (frame := as_frame(y_pred)) is not None:
        columns = {str(name): frame.get_column(name).to_native() for name in frame.columns}
        scale = declared_scale(grades, y_true, columns.get("grade"))
        scale = _scale_of_names(list(columns)) if scale is None else scale
        probabilities = np.column_stack([as_array(_probability_column(columns, grade)) for grade in scale])
    else:
        probabilities = np.asarray(y_pred, np.float64)
        if probabilities.ndim != 2:
            raise ValueError("y_pred must have a row of probabilities for each item, as predict_proba gives")
        width, scale = probabilities.shape[1], declared_scale(grades, y_true)
        scale = _scale_of_integers(_positions(y_true, None, "y_true"), width) if scale is None else scale
        if len(scale) != width:
            raise ValueError(f"y_pred has {width} columns, but the scale has {len(scale)} grades")
        probabilities = probabilities[:, np.argsort(np.argsort(scale))]
    truth = _positions(y_true, scale, "y_true")
    graded, weights = _graded_rows(truth, len(probabilities), sample_weight)
    flat = np.asarray(probabilities[graded], np.float64).ravel()
    return Outcomes(truth[graded].astype(np.uintp), weights, probabilities=flat)


def _positions(y: Any, scale: NDArray[Any] | None, name: str) -> Floats:
    """Each label's position, or NaN. Without a scale, integers are their own."""
    grades = read_grades(y, scale, name)
    if grades.scale is not None:
        return grades.positions()
    values = grades.cells
    if isinstance(values, list):
        raise ValueError(f"{name} holds text, so its order is unknown\n{_DECLARE}")
    if (odd := ~np.isnan(values) & ((np.floor(values) != values) | np.isinf(values))).any():
        raise ValueError(f"{name} holds {values[odd][0]}, and only integers are their own positions\n{_DECLARE}")
    return values


def _graded_rows(truth: Floats, predictions: int, sample_weight: Any) -> tuple[NDArray[np.bool_], Floats | None]:
    graded, weights = ~np.isnan(truth), read_weights(sample_weight)
    if predictions != len(truth):
        raise ValueError(f"there are {predictions} predictions for {len(truth)} items")
    if weights is not None and len(weights) != len(truth):
        raise ValueError(f"there are {len(weights)} weights for {len(truth)} items")
    return graded, None if weights is None else weights[graded]


def _probability_column(columns: dict[str, Any], grade: Any) -> Any:
    for name in (f"p_{label(grade)}", f"p_{grade}", label(grade), str(grade)):
        if name in columns:
            return columns[name]
    raise ValueError(f'y_pred has no column "p_{label(grade)}" or "{label(grade)}"; its columns are {list(columns)}')


def _scale_of_names(names: list[str]) -> NDArray[Any]:
    labels = [name.removeprefix("p_") for name in names if name.startswith("p_")] or names
    try:
        return np.sort(np.array(labels, np.float64))
    except ValueError:
        raise ValueError(f"the columns {labels} are text, so their order is unknown\n{_DECLARE}") from None


def _scale_of_integers(truth: Floats, width: int) -> NDArray[Any]:
    """Which integers an array's columns stand for."""
    seen = np.unique(truth[~np.isnan(truth)])
    if len(seen) == width:
        return seen
    low, high = (seen[0], seen[-1]) if len(seen) else (0, 0)
    if high - low == width - 1:
        return np.arange(width) + low
    if low >= 1 and high == width:
        return np.arange(width) + 1
    if low < 0 or high >= width:
        raise ValueError(f"the {len(seen)} grades of y_true do not say what y_pred's {width} columns are\n{_DECLARE}")
    if low > 0:
        warn(f"y_pred's columns are read as the grades 0 to {width - 1}; pass grades= to be sure")
    return np.arange(width)
