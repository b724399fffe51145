"""One binary classifier for each cut of the scale."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.utils.parallel import Parallel, delayed

from ._cells import Floats, Indices
from ._estimator import OrdinalEstimator
from ._wrapper import OrdinalWrapper, Targets, fit_copy, take_rows


@dataclass(eq=False, repr=False)
class FrankHall(OrdinalWrapper):
    """The method of Frank and Hall (2001): a binary model of ``P(Y > k)`` for each cut of the scale.

    The grade is found by counting the cuts whose chance is above one half, and the probabilities are
    the differences of the chances. It cannot learn from votes.

    Parameters
    ----------
    estimator : classifier, optional
        One of ours, such as ``OrdinalBoost()``, or any of scikit-learn's kind. The default is
        ``OrdinalLinear(penalty="auto")``. With scikit-learn's, the model pickles but cannot `save`, and
        one without ``predict_proba`` is calibrated by Platt's method.
    repair : {"isotonic", "clip"}, default="isotonic"
        Where a higher cut has the greater chance: take the nearest chances that never rise, or set
        the negative differences to zero and rescale.
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`. Scikit-learn's estimators are fitted one at a time unless `n_jobs` is set.

    Attributes
    ----------
    estimators_ : list
        A scikit-learn estimator's fitted copies, lowest cut first. A cut with items on one side only
        has a constant.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> model = FrankHall(DecisionTreeClassifier(), grades=["low", "mid", "high"])
    >>> model.fit([[1], [2], [3]], ["low", "mid", "high"]).predict([[2.1], [9]]).tolist()
    ['mid', 'high']
    """

    _model_name = "frank-hall"

    repair: Literal["isotonic", "clip"] = "isotonic"

    def _wraps_scikit_learn(self) -> bool:
        return not (self.estimator is None or isinstance(self.estimator, OrdinalEstimator))

    def _parameters(self, columns: Sequence[str]) -> dict[str, Any]:
        settings = super()._parameters(columns) | {"estimator": None}
        if isinstance(self.estimator, OrdinalEstimator):
            inner = json.loads(self.estimator._settings(columns))
            inner_seed = inner.pop("seed")
            settings["estimator"] = inner
            settings["seed"] = inner_seed if settings["seed"] is None else settings["seed"]
        return settings

    def _fit_estimators(self, X: Any, targets: Targets, grades: int) -> list[Any]:
        if not (hasattr(self.estimator, "__sklearn_tags__") and is_classifier(self.estimator)):
            raise TypeError(
                f"estimator must be a classifier, not {self.estimator!r}\nhint: RoundedRegression takes a regressor"
            )
        fits = (delayed(_fit_cut)(self.estimator, X, targets, cut, self._seed()) for cut in range(grades - 1))
        return list(Parallel(self.n_jobs)(fits))

    def _outputs(self, estimators: list[Any], X: Any) -> Floats:
        chances = [fitted.predict_proba(X) @ np.asarray(fitted.classes_, np.float64) for fitted in estimators]
        return np.column_stack(chances).ravel()


def _fit_cut(estimator: Any, X: Any, targets: Targets, cut: int, seed: int | None) -> Any:
    # An interval that holds the cut says nothing about it.
    targets = targets.where((targets.low > cut) | (targets.high <= cut))
    above = (targets.low > cut).astype(np.intp)
    if len(sides := np.unique(above)) < 2:
        return DummyClassifier().fit(None, sides if len(sides) else [0, 1])
    if not hasattr(estimator, "predict_proba"):
        estimator = _calibrated(estimator, above)
    return fit_copy(estimator, take_rows(X, targets.rows), above, targets.weights, seed)


def _calibrated(estimator: Any, above: Indices) -> Any:
    folds, rows = min(5, *np.bincount(above).tolist()), np.arange(len(above))
    # A side with one item cannot spare it for a fold.
    return CalibratedClassifierCV(estimator, cv=folds if folds > 1 else [(rows, rows)], ensemble=False)
