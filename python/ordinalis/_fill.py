"""Grades and scores for the items that the evidence is about."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._cells import Floats, Indices, as_vector, is_missing
from ._classifier import threads
from ._dataset import Dataset, Judges, Votes, all_judgements, read_dataset
from ._estimator import Encoder, MissingCodes, codes_setting, series_name, shared_settings
from ._grades import Labels, Scale
from ._rankings import Rankings
from ._ratings import Ratings
from ._tables import Table, frame_like
from ._warnings import warn_of


class Filled:
    """What the evidence says about each of its own items.

    Attributes
    ----------
    ids : ndarray of shape (n_items,)
        As they were given; or those that the judgements name, if that is all there is; or row positions.
    scores, score_se : ndarray of shape (n_items,)
        Each score and its standard error: 1.96 of those on each side make a 95% interval.
    ranks : ndarray of shape (n_items,)
        The highest score has rank 1.
    groups : ndarray of shape (n_items,)
        The group of items that votes connect, from 1; 0 for an item without votes.
    scale : ndarray of shape (n_grades,)
        The labels from lowest to highest; empty if nothing is graded.
    raters : list of dict
        Each rater's ``name``, ``votes``, ``reliability``, ``ratings``, ``severity`` and ``flag``.
    controls, judges : list of dict
        The effect of each control on the votes, and how each judge compares with the people.
    alpha : float or None
        Krippendorff's ordinal alpha, where items have several ratings.
    """

    def __init__(self, parts: dict[str, Any], data: Dataset, ids: Any) -> None:
        predictions: _core.Predictions = parts["predictions"]
        self.scores: Floats = parts["items"]["score"]
        self.score_se: Floats = parts["items"]["score_se"]
        self.ranks: Indices = predictions.ranks()
        self.groups: Indices = parts["items"]["group"]
        self.scale: NDArray[Any] = data.own_labels(Scale(*parts["scale"])) if parts["scale"] else np.array([])
        self.raters: list[dict[str, Any]] = rater_rows(parts["raters"])
        self.alpha: float | None = parts["alpha"]
        influences = json.loads(parts["influences"])
        self.controls: list[dict[str, Any]] = influences["controls"]
        self.judges: list[dict[str, Any]] = influences["judges"]
        self.ids: NDArray[Any] = item_ids(data, ids)
        self._graded = (parts["items"]["grade"], predictions.probabilities(1)) if parts["scale"] else None
        self._columns: dict[str, Any] = parts["items"]

    def table(self) -> Any:
        """The table that the command writes, as a pandas frame or else a Polars one."""
        grades = {} if self._graded is None else {"grade": self.grades}
        return frame_like(None, {"id": self.ids} | self._columns | grades).to_native()

    @property
    def grades(self) -> NDArray[Any]:
        """Each item's grade: the one that it was given, or else the median."""
        return self.scale[self._require_grades()[0]]

    @property
    def probabilities(self) -> Floats:
        """Each item's probability of each grade. The columns follow `scale`."""
        return self._require_grades()[1].reshape(-1, len(self.scale))

    def _require_grades(self) -> tuple[Indices, Floats]:
        if self._graded is None:
            raise ValueError("no item is graded, so there are scores and ranks but no grades\nhint: grade a few items")
        return self._graded

    def __repr__(self) -> str:
        return f"<Filled: {len(self.scores)} items, {len(self.scale)} grades, {len(self.raters)} raters>"


def item_ids(data: Dataset, ids: Any) -> NDArray[Any]:
    """The ids that were given, or else those that were found in the judgements, or else row positions."""
    if ids is not None:
        return as_vector(ids, "ids")
    return np.arange(data.items.rows) if data.ids is None else np.array(data.ids.values[0], object)


def rater_rows(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """A dict for each rater, with None for what was not estimated."""
    cells = {
        name: [None if is_missing(cell) else cell for cell in np.array(one, object)] for name, one in columns.items()
    }
    cells["flag"] = [flag or None for flag in cells["flag"]]
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def fill(
    y: Any = None,
    pairs: Votes | None = None,
    X: Any = None,
    ratings: Ratings | None = None,
    grades: Labels | None = None,
    *,
    rankings: Rankings | None = None,
    judges: Judges | None = None,
    ids: Any = None,
    categorical: Sequence[str | int] | None = None,
    text: Sequence[str | int] | None = None,
    encoder: Encoder | None = None,
    missing_codes: MissingCodes | None = None,
    position_bias: bool | None = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
) -> Filled:
    """Grades the ungraded items themselves, from their own votes and ratings and any features.

    With no features this is the Bradley-Terry model, anchored by the grades; with no grades it ranks.
    The arguments are those of the estimators and their ``fit``, and any of `y`, `pairs` and `X` may be None.
    With judgements alone, the items are the ids that they name, or row positions if those are numbers.

    Examples
    --------
    >>> from ordinalis import Pairs
    >>> pairs = Pairs(left=[0, 0, 1, 2], right=[1, 2, 3, 3], left_votes=[5, 0, 0, 5], right_votes=[5, 9, 9, 5])
    >>> fill(["bad", None, None, "good"], pairs, grades=["bad", "good"]).grades.tolist()
    ['bad', 'bad', 'good', 'good']
    """
    data, settings, thread_count = read_arguments(
        y,
        pairs,
        X,
        grades,
        ratings=ratings,
        rankings=rankings,
        judges=judges,
        ids=ids,
        categorical=categorical,
        text=text,
        encoder=encoder,
        missing_codes=missing_codes,
        position_bias=position_bias,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    parts = _core.fill(data, settings, thread_count)
    warn_of(parts["predictions"].notices())
    return Filled(parts, data, ids)


def read_arguments(
    y: Any,
    pairs: Votes | None,
    X: Any,
    grades: Labels | None,
    *,
    ratings: Ratings | None = None,
    rankings: Rankings | None = None,
    judges: Judges | None = None,
    ids: Any = None,
    categorical: Sequence[str | int] | None = None,
    text: Sequence[str | int] | None = None,
    encoder: Encoder | None = None,
    missing_codes: MissingCodes | None = None,
    position_bias: bool | None = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
) -> tuple[Dataset, str, int]:
    """The data, the settings and the threads of the functions that take the options of `fill`."""
    data = read_evidence(
        y, X, grades, ids, missing_codes, pairs=pairs, rankings=rankings, ratings=ratings, judges=judges
    )
    return data, fill_settings(data, categorical, text, encoder, position_bias, random_state), threads(n_jobs)


def read_evidence(
    y: Any, X: Any, grades: Labels | None, ids: Any, codes: MissingCodes | None, **judgements: Any
) -> Dataset:
    """A data set that need not have features. `judgements` are the arguments of `all_judgements`."""
    if X is None and y is None and ids is None:
        named = [column for _, given in all_judgements(**judgements) for column in given._named_items()]
        if all(isinstance(column, np.ndarray) for column in named):
            rows = 1 + int(max((column[np.isfinite(column)].max(initial=-1) for column in named), default=-1))
            if rows > 10_000_000:
                raise ValueError(f"the item {rows - 1} is too far for a row position\nhint: if it is an id, pass ids=")
            X = _featureless(rows)
        else:
            ids, notices = _core.mentioned_ids(read_dataset(_featureless(0), None, grades, ids=[], **judgements))
            warn_of(notices)
    if X is None:
        X = _featureless(len(y if ids is None else ids))
    data = read_dataset(X, y, grades, ids=ids, needs_evidence=False, **judgements)
    return data.with_codes(codes_setting(codes, data.items.names), series_name(y))


def _featureless(rows: int) -> Table:
    return Table(None, [], np.zeros((rows, 0)))


def fill_settings(
    data: Dataset,
    categorical: Sequence[str | int] | None,
    text: Sequence[str | int] | None,
    encoder: Encoder | None,
    position_bias: bool | None,
    seed: int | None,
) -> str:
    shared = shared_settings(data.items.names, categorical, text, encoder, seed)
    return json.dumps(shared | {"position_bias": position_bias})
