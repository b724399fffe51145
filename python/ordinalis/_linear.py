"""Proportional odds and its relatives."""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from math import isqrt
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._cells import Floats
from ._dataset import Dataset, Judges, Votes, read_dataset
from ._estimator import OrdinalEstimator, column_names, series_name
from ._rankings import Rankings
from ._ratings import Ratings
from ._tables import Table, as_frame, frame_like
from ._warnings import NoteWarning, warn

Adjustment: TypeAlias = Literal["tukey", "holm", "none"]


class ChiSquaredTest(NamedTuple):
    """The result of a test whose statistic is chi-squared if its hypothesis holds."""

    statistic: float
    df: int
    p_value: float


@dataclass(eq=False, repr=False)
class OrdinalLinear(OrdinalEstimator):
    """Proportional odds, ``P(Y <= k) = sigmoid(thresholds_[k] - X @ coef_)``, and its relatives.

    A positive coefficient means a higher grade, in every family, as in R's ``clm``.

    Parameters
    ----------
    link : {"logit", "probit", "cloglog", "loglog", "cauchit"}, default="logit"
    penalty : float or "auto", default=0
        The ridge penalty. Zero is exact maximum likelihood; "auto" picks one from the data.
    family : {"cumulative", "adjacent", "sequential"}, default="cumulative"
        Whether the link gives ``P(Y <= k)``, ``P(Y = k | Y is k or the next)`` or ``P(Y = k | Y >= k)``.
    spacing : {"free", "equidistant"}, default="free"
    non_parallel : list of str or int, optional
        The terms that get a slope of their own at each threshold; ``"."`` is all of them.
    dispersion : list of str or int, optional
        The terms on which the spread of the noise depends.
    formula : str, optional
        The terms, as in R: ``"y ~ a * b + log(c) + (1 + a | subject) + (1 | item)"``. The default is every column.
    group : str, optional
        The column whose groups get a random intercept, like ``(1 | group)`` or ``fit(groups=)``.
    quadrature : int, default=1
        The points of adaptive quadrature for a random intercept; 1 is Laplace's approximation.
    errors : {"model", "robust", "cluster", "survey"}, optional
        The standard errors. The default is the model's, or clustered by item with votes or ratings,
        or design-based with `strata` or sampling weights.
    cluster : str, optional
        The column of clusters, within which rows may depend on each other.
    strata : str, optional
        The column of a survey's strata. The `cluster` is then its sampling unit, within a stratum.
    missing : {"drop", "indicator"}, optional
        What to do with rows that have missing cells. The default drops them from an unpenalised fit.
    intervals : {"wald", "profile"}, default="wald"
    confidence : float, default=0.95
    tests : bool, optional
        Whether the fit also makes the tests and marginal effects. The default does unless the data is large.
    sharpness : float, optional
        How sharply votes follow the gap between two scores. The default is to fit it.
    lapse : float, optional
        The share of votes that are guesses. The default is to fit it.
    grades, decide, class_weight, categorical, text, encoder, missing_codes, position_bias, ranges, random_state, n_jobs
        See `OrdinalEstimator`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms,)
        A category's is against the reference level. A numeric column that was dropped has 0.
    terms_ : ndarray of shape (n_terms,)
        The coefficients' names.
    thresholds_ : ndarray of shape (n_grades - 1,)
    covariance_ : ndarray or None
        That of the thresholds, the coefficients, any of the dispersion, and the spreads and correlations
        of any random effects. It is NaN for a dropped column.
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
    _groups = None  # What `for_groups` was given, by column.

    link: Literal["logit", "probit", "cloglog", "loglog", "cauchit"] = "logit"
    penalty: float | Literal["auto"] = 0
    family: Literal["cumulative", "adjacent", "sequential"] = "cumulative"
    spacing: Literal["free", "equidistant"] = "free"
    non_parallel: Sequence[str | int] | None = None
    dispersion: Sequence[str | int] | None = None
    formula: str | None = None
    _: KW_ONLY
    group: str | None = None
    quadrature: int = 1
    errors: Literal["model", "robust", "cluster", "survey"] | None = None
    cluster: str | None = None
    strata: str | None = None
    missing: Literal["drop", "indicator"] | None = None
    intervals: Literal["wald", "profile"] = "wald"
    confidence: float = 0.95
    tests: bool | None = None
    sharpness: float | None = None
    lapse: float | None = None

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        pairs: Votes | None = None,
        rankings: Rankings | None = None,
        judges: Judges | None = None,
        ratings: Ratings | None = None,
        ids: Any = None,
        split_by: Any = None,
        time: Any = None,
        groups: Any = None,
        sampling_weight: Any = None,
    ) -> "OrdinalLinear":
        """Learns as `OrdinalEstimator.fit` does. `groups`, a label for each item, adds a random intercept.

        `sampling_weight` takes a survey's weights, which make the errors design-based.
        Without `y`, the grades are the column of `X` that the left side of the formula names.
        Rows without a grade are then left out, as they are in a survey.
        """
        if sampling_weight is not None and sample_weight is not None:
            raise ValueError("give the weights once: counts as sample_weight, or a survey's as sampling_weight")
        if isinstance(sampling_weight, str):
            raise TypeError(f"sampling_weight takes a value for each item\nhint: pass X.pop({sampling_weight!r})")
        weights = sample_weight if sampling_weight is None else sampling_weight
        skips_ungraded = sampling_weight is not None
        if y is None and self.formula is not None and (frame := as_frame(X)) is not None:
            response = self.formula.partition("~")[0].strip(" `")
            if response in frame.columns:
                X, y = frame.drop(response).to_native(), frame.get_column(response).to_native()
                skips_ungraded = True
        data = read_dataset(
            X,
            y,
            self.grades,
            weights,
            pairs,
            ratings,
            ids,
            needs_evidence=not skips_ungraded,
            rankings=rankings,
            judges=judges,
            split_by=split_by,
            time=time,
        )
        if data.grades is not None and not (data.judged or data.ratings) and (ungraded := data.grades.missing().sum()):
            warn(f"left out the rows without a grade: {ungraded} of {data.items.rows}", NoteWarning)
        data = data._replace(are_sampling_weights=sampling_weight is not None)
        settings = json.loads(self._settings(data.items.names))
        self._columns = data.items.names
        if groups is not None:
            if self.group is not None:
                raise ValueError("give the groups once: as group= or to fit")
            settings["group"] = data.items.unused_name(series_name(groups) or "group")
            data = data._replace(items=data.items.with_column(settings["group"], groups, "groups"))
        return self._fit(data, json.dumps(settings), series_name(y), series_name(ids))

    def for_groups(self, groups: Any) -> "OrdinalLinear":
        """This model for items in these groups, one label each: ``model.for_groups(g).predict(X)``.

        Otherwise the groups are read from their column in `X`. An item without one, or in a new group,
        gets the probabilities of all groups on average. With several columns of groups, give a dict of
        labels by column.
        """
        self._ensure_fitted()
        columns = self._model.group_columns()
        if not columns:
            raise ValueError("this model has no random intercept\nhint: fit it with groups=")
        if not isinstance(groups, Mapping):
            groups = {columns[0] if len(columns) == 1 else None: groups}
        if not set(groups) <= set(columns):
            raise ValueError(f"this model's groups are in {columns}\nhint: give a dict of labels with such keys")
        view = copy.copy(self)
        view._groups = groups
        return view

    def predict_interval(self, X: Any) -> tuple[Floats, Floats]:
        """The low and the high end of a confidence interval for each entry of `predict_proba`."""
        items = self._read(X)
        ends = _core.linear_intervals(self._model, items, self._threads()).reshape(-1, len(self.grades_), 2)
        low, high = np.moveaxis(ends if self._sorting is None else ends[:, self._sorting], 2, 0)
        return low, high

    def marginal_means(self, column: str, by: str | None = None) -> Any:
        """A frame of the mean score at each level of a factor, within each level of `by`.

        As in R's emmeans, the other factors are averaged with equal weights, numbers are at their means,
        and zero is the mean of the thresholds. What the data cannot tell is NaN.
        """
        return self._of_factor("means", column, by)

    def contrasts(self, column: str, by: str | None = None, adjust: Adjustment = "tukey") -> Any:
        """A frame of the difference between each pair of `marginal_means`, the first minus the second.

        The p-values and the intervals are adjusted for the pairs within each level of `by`.
        """
        return self._of_factor("contrasts", column, by, adjust)

    def risk_differences(
        self,
        column: str,
        by: str | None = None,
        adjust: Adjustment = "tukey",
        *,
        over: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        """A frame of the difference in ``P(Y >= k)`` between each pair of a factor's levels, at each cut.

        The probabilities are averaged `over` some items, such as a trial's own, as if all had one level
        and then the other; with `by`, over those that have each of its levels. Without items they are
        averaged as `marginal_means` are.
        """
        if over is None and sample_weight is not None:
            raise ValueError("sample_weight weighs the items of over=, and there are none")
        data = None if over is None else read_dataset(self._read(over), None, None, sample_weight, needs_evidence=False)
        return self._of_factor("risks", column, by, adjust, data)

    def coefficient_table(self, format: Literal["markdown", "latex", "csv"] = "markdown") -> str:
        """The coefficients and the thresholds as a table for a paper. LaTeX needs the package booktabs."""
        self._ensure_fitted()
        return _core.linear_table(self._model, format)

    def surrogate_residuals(self, X: Any, y: Any, random_state: int = 0) -> Floats:
        """For each item, a draw of its noise given its grade (Liu and Zhang 2018); NaN where it has none.

        If the model is right they have the link's distribution, centred on zero, whatever the features are.
        """
        data = read_dataset(self._read(X), self._true_grades(y), self.grades_, needs_evidence=False)
        return _core.linear_residuals(self._model, data, random_state, self._threads())

    def brant_test(self) -> ChiSquaredTest:
        """Brant's test that every slope is the same at every threshold. `summary` has it term by term."""
        self._ensure_fitted()
        return ChiSquaredTest(*_core.linear_test(self._model, None))

    def likelihood_ratio_test(self, other: "OrdinalLinear") -> ChiSquaredTest:
        """The test between two fits to the same rows, one of which is a special case of the other."""
        self._ensure_fitted()
        other._ensure_fitted()
        return ChiSquaredTest(*_core.linear_test(self._model, other._model))

    @property
    def covariance_(self) -> Floats | None:
        # Made when asked for, since its size is the square of the number of grades.
        self._ensure_fitted()
        covariance = _core.linear_covariance(self._model)
        return None if covariance is None else covariance.reshape(isqrt(len(covariance)), -1)

    def _of_factor(
        self, kind: str, column: str, by: str | None, adjust: str = "none", over: Dataset | None = None
    ) -> Any:
        self._ensure_fitted()
        names = column_names([column] if by is None else [column, by], self._features, "column or by")
        asked = (kind, names[0], None if by is None else names[1], adjust)
        return frame_like(None, _core.linear_factor(self._model, asked, over, self._threads())).to_native()

    def _parameters(self, columns: Sequence[str]) -> dict[str, Any]:
        settings = super()._parameters(columns)
        named = [name for name in ("non_parallel", "dispersion") if settings[name] is not None]
        return settings | {name: column_names(settings[name], columns, name) for name in named}

    def _columns_of(self, model: _core.Model, data: Dataset | None) -> list[str]:
        # A formula may leave columns out, and an array must still have them all.
        groups = model.group_columns()
        return [name for name in model.columns() if name not in groups] if data is None else self._columns

    def _read(self, X: Any) -> Table:
        items = super()._read(X)
        for column in self._model.group_columns():
            groups = None if self._groups is None else self._groups.get(column)
            if groups is None and column not in items.names and (frame := as_frame(X)) is not None:
                groups = frame.get_column(column).to_native() if column in frame.columns else None
            if groups is not None:
                others = [items.unused_name(name) if name == column else name for name in items.names]
                items = items._replace(names=others).with_column(column, groups, "groups")
        return items

    def _adopt(self, model: _core.Model, data: Dataset | None) -> None:
        super()._adopt(model, data)
        estimates = _core.linear_estimates(model)
        self.coef_ = estimates["coefficients"]
        self.terms_ = np.array(estimates["terms"], object)
        self.thresholds_ = estimates["thresholds"]
        self.log_likelihood_ = estimates["log_likelihood"]
        self.converged_ = estimates["converged"]
        self.n_iter_ = estimates["iterations"]
