"""Proportional odds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import _core
from ._cells import Floats
from ._estimator import OrdinalEstimator
from ._dataset import Dataset


@dataclass(eq=False, repr=False)
class OrdinalLinear(OrdinalEstimator):
    """Proportional odds: ``P(Y <= k) = sigmoid(thresholds_[k] - X @ coef_)``, from grades and votes.

    A positive coefficient means a higher grade, as in R's ``clm``.

    Parameters
    ----------
    penalty : float or "auto", default=0
        The ridge penalty. Zero is exact maximum likelihood; "auto" picks one from the data.
    sharpness : float, optional
        How sharply votes follow the gap between two scores. The default is to fit it.
    lapse : float, optional
        The share of votes that are guesses. The default is to fit it.
    grades, decide, class_weight, categorical, text, random_state, n_jobs
        See `OrdinalEstimator`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms,)
    terms_ : ndarray of shape (n_terms,)
        The coefficients' names.
    thresholds_ : ndarray of shape (n_grades - 1,)
    covariance_ : ndarray or None
        The covariance of the thresholds and then the coefficients, if the fit has one.
    log_likelihood_ : float
    converged_ : bool
    n_iter_ : int

    Examples
    --------
    >>> X, y = [[0], [0], [0], [1], [1], [1]], [1, 2, 3, 1, 2, 3]
    >>> model = OrdinalLinear().fit(X, y, sample_weight=[20, 10, 5, 5, 10, 20])
    >>> model.coef_.round(4), model.thresholds_.round(4)
    (array([2.0794]), array([0.2877, 1.7918]))
    """

    _model_name = "linear"

    penalty: float | Literal["auto"] = 0
    sharpness: float | None = None
    lapse: float | None = None

    @property
    def covariance_(self) -> Floats | None:
        # Made when asked for, since its size is the square of the number of grades.
        self._ensure_fitted()
        covariance, size = _core.linear_covariance(self._model), len(self.thresholds_) + len(self.coef_)
        return None if covariance is None else covariance.reshape(size, size)

    def _adopt(self, model: _core.Model, data: Dataset | None) -> None:
        super()._adopt(model, data)
        estimates = _core.linear_estimates(model)
        self.coef_ = estimates["coefficients"]
        self.terms_ = np.array(estimates["terms"], object)
        self.thresholds_ = estimates["thresholds"]
        self.log_likelihood_ = estimates["log_likelihood"]
        self.converged_ = estimates["converged"]
        self.n_iter_ = estimates["iterations"]
