"""What the estimators offer that can explain each score."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._cells import Floats
from ._estimator import OrdinalEstimator


@dataclass(eq=False, repr=False)
class ExplainedEstimator(OrdinalEstimator):
    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share: of the fall in the training loss for trees, and of the contributions for a blend."""
        self._ensure_fitted()
        listed = json.loads(self._model.summary()[1]).get("importances")
        if listed is None:
            raise AttributeError("this model has no importances\nhint: see its summary, or predict_contributions")
        shares = {one["name"]: one["share"] for one in listed}
        return np.array([shares[name] for name in self._model.features()])

    def predict_contributions(self, X: Any) -> Floats:
        """What each feature adds to each item's score, and in a last column the base score.

        Each row sums to `predict_score`. For trees these are exact Shapley values (TreeSHAP), and a blend
        weighs those of its members. A text is one feature, and so is a whole sparse matrix and,
        in a blend, a column of lists.
        """
        items = self._read(X)
        return self._model.contributions(items, self._threads()).reshape(-1, len(self._model.features()) + 1)
