"""Boosted trees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._estimator import column_names
from ._explained import ExplainedEstimator


@dataclass(eq=False, repr=False)
class OrdinalBoost(ExplainedEstimator):
    """Histogram gradient boosting of one score, from grades, intervals and votes.

    Missing cells and categories need no preparation. A parameter that is None is chosen from the data.

    Parameters
    ----------
    n_estimators : int, optional
        The number of trees or, with early stopping, the most that one fold may grow.
    learning_rate : float, optional
        The share of its Newton step that each tree takes.
    max_leaves : int, optional
        The most leaves of a tree, from 2 to 256.
    max_bins : int, default=255
        The most bins that a feature's numbers are sorted into.
    early_stopping : bool, default=True
        Whether held-out items decide the number of trees and calibrate the probabilities. Each of
        several folds then grows trees, and the model is their mean, so no row is wasted.
    monotone : dict or list, optional
        1 where the grade may only rise with a column and -1 where it may only fall: by column name
        or position, or as a list with an entry for every column.
    max_depth : int, optional
        The most splits between the root and a leaf. The default is no limit.
    min_leaf_weight : float, default=0.01
        The least curvature of the loss in a leaf. A typical grade of weight 1 has about 0.3.
    l2 : float, optional
        The ridge penalty on each leaf's step.
    subsample : float, optional
        The share of the rows that each tree is grown on.
    colsample : float, optional
        The share of the columns that each split may choose from.
    split_candidates : int, optional
        How many random places in each column a split tries. Few make a smoother score; 255 tries all.
    sharpness : float, optional
        How sharply votes follow a gap in score. The default is to fit it.
    lapse : float, optional
        The share of votes that are guesses. The default is to fit it.
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`.

    Examples
    --------
    >>> X = [[hours] for hours in range(60)]
    >>> model = OrdinalBoost(monotone=[1]).fit(X, [1] * 20 + [2] * 20 + [3] * 20)
    >>> model.predict([[5], [30], [55]])
    array([1, 2, 3])
    """

    _model_name = "boost"

    n_estimators: int | None = None
    learning_rate: float | None = None
    max_leaves: int | None = None
    max_bins: int = 255
    early_stopping: bool = True
    monotone: Mapping[Any, int] | Sequence[int] | None = None
    max_depth: int | None = None
    min_leaf_weight: float = 0.01
    l2: float | None = None
    subsample: float | None = None
    colsample: float | None = None
    split_candidates: int | None = None
    sharpness: float | None = None
    lapse: float | None = None

    def _parameters(self, columns: Sequence[str]) -> dict[str, Any]:
        return super()._parameters(columns) | {"monotone": self._directions(columns)}

    def _directions(self, columns: Sequence[str]) -> dict[str, int]:
        if self.monotone is None:
            return {}
        if isinstance(self.monotone, Mapping):
            names = column_names(list(self.monotone), columns, "monotone")
            return dict(zip(names, self.monotone.values(), strict=True))
        if len(self.monotone) != len(columns):
            raise ValueError(f"monotone has {len(self.monotone)} entries, but X has {len(columns)} columns")
        return {name: sign for name, sign in zip(columns, self.monotone, strict=True) if sign}
