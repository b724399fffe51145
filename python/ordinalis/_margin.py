"""The threshold losses."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import _core
from ._dataset import Dataset
from ._estimator import OrdinalEstimator


@dataclass(eq=False, repr=False)
class OrdinalMargin(OrdinalEstimator):
    """A linear score under the threshold losses of Rennie and Srebro (2005).

    With the logistic surrogate these are mord's ``LogisticAT`` and ``LogisticIT`` on standardised
    features. The fitted thresholds pick the grade, and the probabilities come from a cumulative link
    that is fitted to the score afterwards. It cannot learn from votes.

    Parameters
    ----------
    loss : {"all-threshold", "immediate-threshold"}, default="all-threshold"
        Whether an item pays at every threshold, or at the two around its grade.
    surrogate : {"logistic", "hinge"}, default="logistic"
        What it pays at each of them.
    penalty : float, default=1
        Adds ``penalty * |w|^2 / 2`` to the summed loss, for the standardised features' weights.
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms,)
        In the features' own units. `summary` names the terms.
    thresholds_ : ndarray
        One between each two grades that occurred.

    Examples
    --------
    >>> model = OrdinalMargin(surrogate="hinge").fit([[1], [2], [4], [5], [7], [8]], [1, 1, 2, 2, 3, 3])
    >>> model.predict([[0], [4.5], [9]])
    array([1, 2, 3])
    """

    _model_name = "margin"

    loss: Literal["all-threshold", "immediate-threshold"] = "all-threshold"
    surrogate: Literal["logistic", "hinge"] = "logistic"
    penalty: float = 1.0

    def _adopt(self, model: _core.Model, data: Dataset | None) -> None:
        super()._adopt(model, data)
        summary = self.summary().to_dict()
        self.coef_ = np.array([term["estimate"] for term in summary["coefficients"]])
        self.thresholds_ = np.array([threshold["estimate"] for threshold in summary["thresholds"]])
