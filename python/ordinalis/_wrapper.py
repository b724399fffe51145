"""What `FrankHall` and `RoundedRegression` share: an estimator inside, ours or scikit-learn's.

Ours is fitted by the core, like any other model. For scikit-learn's, the core says what to fit it to
and turns its outputs into grades.
"""

import inspect
from abc import abstractmethod
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags, indexable

from . import _core
from ._cells import Floats, Indices
from ._dataset import read_dataset
from ._estimator import OrdinalEstimator
from ._grades import Scale
from ._summary import Summary
from ._warnings import warn_of

Self = TypeVar("Self", bound="OrdinalWrapper")

_FEATURE_ATTRIBUTES = ("n_features_in_", "feature_names_in_")


class Targets(NamedTuple):
    """The grades that count, as intervals of positions on the scale."""

    rows: Indices
    low: Indices
    high: Indices
    weights: Floats

    def where(self, kept: Any) -> "Targets":
        return Targets(*(part[kept] for part in self))


@dataclass(eq=False, repr=False)
class OrdinalWrapper(OrdinalEstimator):
    estimator: Any = None

    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None, **evidence: Any) -> Self:
        """Learns from grades, as `OrdinalEstimator.fit` does. A scikit-learn estimator gets `X` as it is."""
        for name in ("_wrapper", "_model", "grades_", "estimators_", *_FEATURE_ATTRIBUTES):
            self.__dict__.pop(name, None)
        if not self._wraps_scikit_learn():
            return super().fit(X, y, sample_weight, **evidence)
        if self.categorical is not None or self.encoder is not None:
            raise ValueError("a scikit-learn estimator reads X itself\nhint: encode the columns in a pipeline")
        X = as_rows(X)
        data = read_dataset(np.zeros((count_rows(X), 1)), y, self.grades, sample_weight, **evidence)
        training = _core.Training(data, self._settings())
        scale, targets = Scale(*training.scale()), Targets(*training.targets())
        self.estimators_ = self._fit_estimators(X, targets, len(scale.labels))

        rows, outputs = [np.zeros(0, np.intp)], [np.zeros(0)]
        for seen, held_out in training.folds():
            estimators = self._fit_estimators(X, targets.where(np.isin(targets.rows, seen)), len(scale.labels))
            rows.append(held_out)
            outputs.append(self._outputs(estimators, take_rows(X, held_out)))
        self._wrapper = training.finish(np.concatenate(rows).tolist(), np.concatenate(outputs), self._threads())

        for name in _FEATURE_ATTRIBUTES:
            if known := [getattr(fitted, name) for fitted in self.estimators_ if hasattr(fitted, name)]:
                setattr(self, name, known[0])
        self._set_grades(data.own_labels(scale), declared=data.declared() is not None)
        warn_of(training.notices())
        return self

    def summary(self) -> Summary:
        """What the model learned, unless the estimator is scikit-learn's."""
        self._refuse_scikit_learn("summarise", "its fitted copies are in estimators_")
        return super().summary()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, unless the estimator is scikit-learn's: then pickle it."""
        self._refuse_scikit_learn("save", "pickle it, or leave estimator out to use one that can be saved")
        super().save(path)

    @abstractmethod
    def _wraps_scikit_learn(self) -> bool: ...

    @abstractmethod
    def _fit_estimators(self, X: Any, targets: Targets, grades: int) -> list[Any]: ...

    @abstractmethod
    def _outputs(self, estimators: list[Any], X: Any) -> Floats:
        """One item's outputs after another's."""

    def _predict(self, X: Any) -> _core.Predictions:
        self._ensure_fitted()
        if "_wrapper" not in self.__dict__:
            return super()._predict(X)
        return self._wrapper.predict(self._outputs(self.estimators_, X), self._threads())

    def _refuse_scikit_learn(self, action: str, hint: str) -> None:
        if "_wrapper" in self.__dict__:
            raise ValueError(f"cannot {action} a model that holds a scikit-learn estimator\nhint: {hint}")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._wraps_scikit_learn():
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def as_rows(X: Any) -> Any:
    """`X` in a form whose rows can be taken."""
    return indexable(X)[0]


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: Indices) -> Any:
    return X if np.array_equal(rows, np.arange(count_rows(X))) else _safe_indexing(X, rows)


def fit_copy(estimator: Any, X: Any, y: Any, weights: Floats | None, seed: int | None) -> Any:
    """A fitted copy, in which every random choice that was left open follows the seed."""
    copy = clone(estimator)
    unset = [name for name, value in copy.get_params().items() if value is None]
    copy.set_params(**{name: seed or 0 for name in unset if name.rpartition("__")[2] == "random_state"})
    copy.fit(X, y, **({} if weights is None or (weights == 1).all() else {_weight_argument(copy): weights}))
    return copy


def _weight_argument(estimator: Any) -> str:
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    taken = inspect.signature(estimator.fit).parameters.values()
    if not any(one.name == "sample_weight" or one.kind == one.VAR_KEYWORD for one in taken):
        raise ValueError(
            f"{type(estimator).__name__} cannot learn from weights\n"
            "hint: leave out sample_weight and class_weight, or use an estimator that can"
        )
    return "sample_weight"
