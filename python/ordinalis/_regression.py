"""Regression on the grades' positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._cells import Floats
from ._wrapper import OrdinalWrapper, Targets, fit_copy, take_rows


@dataclass(eq=False, repr=False)
class RoundedRegression(OrdinalWrapper):
    """A baseline that takes the grades for equally spaced numbers: regression on their positions, rounded.

    The probabilities come from a cumulative link that is fitted to the predicted positions. It cannot
    learn from votes.

    Parameters
    ----------
    estimator : regressor, optional
        Any of scikit-learn's kind. It is fitted five more times, so that the link sees held-out
        predictions, and the model pickles but cannot `save`. The default is our ridge regression.
    penalty : float, default=1
        The default estimator's ridge, on the standardised features.
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`.

    Attributes
    ----------
    estimators_ : list
        A scikit-learn estimator's one fitted copy.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> model = RoundedRegression(LinearRegression()).fit([[1], [2], [3], [4]], [10, 20, 50, 100])
    >>> model.predict([[2.2], [9]])
    array([ 20, 100])
    """

    _model_name = "regression"

    penalty: float = 1.0

    def _wraps_scikit_learn(self) -> bool:
        return self.estimator is not None

    def _parameters(self, columns: Sequence[str]) -> dict[str, Any]:
        settings = super()._parameters(columns)
        if settings.pop("estimator") is not None and self.penalty != RoundedRegression.penalty:
            raise ValueError("penalty is a setting of the default estimator\nhint: give your estimator its own")
        return settings

    def _fit_estimators(self, X: Any, targets: Targets, grades: int) -> list[Any]:
        positions = (targets.low + targets.high) / 2
        return [fit_copy(self.estimator, take_rows(X, targets.rows), positions, targets.weights, self._seed())]

    def _outputs(self, estimators: list[Any], X: Any) -> Floats:
        return np.asarray(estimators[0].predict(X), np.float64).ravel()
