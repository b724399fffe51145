"""The estimators whose model lives in the core. A new one is a dataclass with its settings and name."""

import json
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, fields
from os import PathLike, fspath
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._cells import Floats, as_array, as_series, label
from ._classifier import OrdinalClassifier
from ._dataset import Dataset, Judges, Votes, read_dataset
from ._grades import Scale, read_grades
from ._rankings import Rankings
from ._ratings import Ratings
from ._summary import Summary
from ._tables import Table, default_names, read_new_items, read_sparse_items
from ._warnings import warn, warn_of

Encoder: TypeAlias = str | PathLike[str]
MissingCodes: TypeAlias = Sequence[float] | Mapping[Any, Sequence[float]]
Self = TypeVar("Self", bound="OrdinalEstimator")

# The parameters that are not settings of the core under the same name.
_PYTHON_ONLY = ("grades", "random_state", "n_jobs")


@dataclass(kw_only=True, eq=False, repr=False)
class OrdinalEstimator(OrdinalClassifier):
    """An estimator that reads frames as they come and saves in the command line's format.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        A factor on the weight of each grade's items, by its label; or as much weight for every grade.
    categorical : list of str or int, optional
        Columns, by name or position, that hold categories although their values are numbers.
        Text columns and categorical types are categories anyway.
    text : list of str or int, optional
        Columns, by name or position, that hold free text. The linear and auto models read them.
    encoder : str or path, optional
        A pretrained encoder that reads the text for its meaning too: a folder, or a name on Hugging Face,
        which is downloaded once. Start with ``"intfloat/e5-small-v2"`` for English.
    missing_codes : list of numbers, or dict of them by column, optional
        Numbers that stand for "no answer" in the grades and the features, in `fit` and in new items.
        In a dict the grades go by the name of `y`, or else ``"grade"``, and ``"*"`` is every column.
        ``[]`` says that there are none, and ends the warning about numbers that look like codes.
    position_bias : bool, optional
        Whether voters may lean to one side of a pair. By default that is fitted if the sides look
        drawn at random, and a note says what was made of votes that lean.
    ranges : bool, default=False
        Whether five more fits prepare for `predict_range`. The auto model needs none, nor do trees and
        the cumulative network with early stopping.
    grades, decide, random_state, n_jobs
        See `OrdinalClassifier`.
    """

    _model_name: ClassVar[str]

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None
    categorical: Sequence[str | int] | None = None
    text: Sequence[str | int] | None = None
    encoder: Encoder | None = None
    missing_codes: MissingCodes | None = None
    position_bias: bool | None = None
    ranges: bool = False

    def fit(
        self: Self,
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
    ) -> Self:
        """Learns from grades, ratings, votes or any of them together.

        Parameters
        ----------
        X : array, frame or SciPy sparse matrix of shape (n_items, n_features)
            Numbers, categories and dates; any cell may be missing.
        y : array-like of shape (n_items,), optional
            Each item's grade, or an interval such as ``"okay..good"``. With `pairs` or `ratings` it is
            missing on ungraded rows, and may be None.
        sample_weight : array-like of shape (n_items,), optional
            The weight of each grade: 2 is the same as the row given twice.
        pairs : Pairs or a list of them, optional
            Votes or strengths on pairs of these items.
        rankings : Rankings, optional
            Rankings or best-worst answers.
        judges : dict of Pairs, Ratings or Rankings by name, optional
            The judgements of models, each on a scale of its own. They help as far as they agree with the people's.
        ratings : Ratings, optional
            Further grades for these items, any number each.
        ids : array-like of shape (n_items,), optional
            The names by which the judgements know the items. The default is their row positions.
        split_by : array-like of shape (n_items,), optional
            Each item's group, such as the patient of a visit. What the fit holds out is then whole groups,
            so that its choices, probabilities and ranges suit new groups.
        time : array-like of shape (n_items,), optional
            Each item's date, or a number that rises with time. What the fit holds out is then later than
            what it is predicted from.
        """
        data = read_dataset(
            X,
            y,
            self.grades,
            sample_weight,
            pairs,
            ratings,
            ids,
            rankings=rankings,
            judges=judges,
            split_by=split_by,
            time=time,
        )
        return self._fit(data, self._settings(data.items.names), series_name(y), series_name(ids))

    def predict_votes(self, X_left: Any, X_right: Any) -> Floats:
        """For each row of both, the chances of a vote for the left item, a tie, and a vote for the right item.

        They follow the votes' own score, for a typical rater with no bias to a side and with the controls equal.
        """
        self._ensure_fitted()
        if "_model" not in self.__dict__:
            raise ValueError(f"{type(self).__name__} does not learn from votes")
        chances, notices = self._model.predict_votes(self._read(X_left), self._read(X_right), self._threads())
        warn_of(notices)
        return chances.reshape(-1, 3)

    def summary(self) -> Summary:
        """What the model learned, and from what."""
        self._ensure_fitted()
        return Summary(*self._model.summary())

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model, atomically, as the file that `load` and the command line read."""
        self._ensure_fitted()
        self._model.save(path)

    def _fit(self: Self, data: Dataset, settings: str, grade_column: str | None, id_column: str | None) -> Self:
        data = data.with_codes(json.loads(settings)["missing_codes"], grade_column)
        model = _core.Model.fit(data, settings, grade_column, id_column, self._threads())
        self._adopt(model, data)
        warn_of(model.notices())
        if grade_column in model.features():
            warn(f"X has a column {grade_column!r}, as y is named; if it holds the grades, drop it from X")
        return self

    def _predict(self, X: Any) -> _core.Predictions:
        items = self._read(X)
        predictions = self._model.predict(items, self._threads())
        warn_of(predictions.notices())
        return predictions

    def _true_grades(self, y: Any) -> Any:
        y = self._without_codes(y)
        if y is None or "_model" not in self.__dict__ or not self._model.is_continuous():
            return y
        positions = read_grades(y, self.grades_)._replace(continuous=True).positions()
        return np.where(np.isnan(positions), np.nan, self.grades_[np.nan_to_num(positions).astype(int)])

    def _without_codes(self, y: Any) -> Any:
        codes = self._model.grade_codes() if "_model" in self.__dict__ else []
        if y is None or not codes:
            return y
        values = as_array(y)
        is_code = np.isin([label(grade) for grade in values.ravel().tolist()], [label(code) for code in codes])
        return np.where(is_code.reshape(values.shape), np.array(None), values)

    def _read(self, X: Any) -> Table:
        self._ensure_fitted()
        if self._sparse_width is not None:
            return read_sparse_items(X, self._sparse_width, type(self).__name__)
        return read_new_items(X, self._features, "feature_names_in_" in self.__dict__, type(self).__name__)

    def _settings(self, columns: Sequence[str] = ()) -> str:
        """The parameters as the core's settings, for a table with these columns."""
        # JSON has no NaN or infinity. As text they reach the core, which refuses them by the setting's name.
        return json.dumps(json.loads(json.dumps(self._parameters(columns), default=_plain), parse_constant=str))

    def _parameters(self, columns: Sequence[str]) -> dict[str, Any]:
        settings = {field.name: getattr(self, field.name) for field in fields(self) if field.name not in _PYTHON_ONLY}
        settings |= {"model": self._model_name, "seed": self._seed()}
        settings["missing_codes"] = codes_setting(self.missing_codes, columns)
        for role in ("categorical", "text"):
            if settings[role] is not None:
                settings[role] = column_names(settings[role], columns, role)
        if isinstance(self.class_weight, Mapping):
            settings["class_weight"] = {label(grade): factor for grade, factor in self.class_weight.items()}
        return settings

    def _adopt(self, model: _core.Model, data: Dataset | None) -> None:
        """Takes on a fitted model. A subclass adds the attributes of its own."""
        self._model = model
        self._features = self._columns_of(model, data)
        self._sparse_width = model.sparse_width()
        # The places of a list may be one feature.
        shown = self._features if model.features() == model.columns() else model.features()
        self.n_features_in_ = self._sparse_width or len(shown)
        self.__dict__.pop("feature_names_in_", None)
        unnamed = (default_names(len(self._features)), list(map(str, range(len(self._features)))))
        if self._features not in unnamed and self._sparse_width is None:
            self.feature_names_in_ = np.array(shown, object)
        if (scale := model.scale()) is None:
            self._set_grades(np.array([]), declared=False)
        elif data is None:
            self._set_grades(Scale(*scale).values(), declared=True)
        else:
            self._set_grades(data.own_labels(Scale(*scale)), declared=data.declared() is not None)

    def _columns_of(self, model: _core.Model, data: Dataset | None) -> list[str]:
        """The columns of X, in their order."""
        return model.columns()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def shared_settings(
    columns: Sequence[str],
    categorical: Sequence[str | int] | None,
    text: Sequence[str | int] | None,
    encoder: Encoder | None,
    seed: int | None,
) -> dict[str, Any]:
    """The settings that every fit takes, for a function that has no estimator to ask."""
    roles = {"categorical": categorical, "text": text}
    named = {role: [] if chosen is None else column_names(chosen, columns, role) for role, chosen in roles.items()}
    return {**named, "encoder": None if encoder is None else fspath(encoder), "seed": int(seed or 0)}


def codes_setting(codes: MissingCodes | None, columns: Sequence[str]) -> Any:
    """`missing_codes` as the core's setting, for a table with these columns."""
    if isinstance(codes, Mapping):
        names = column_names(list(codes), columns, "missing_codes")
        return {name: codes_setting(own, columns) for name, own in zip(names, codes.values(), strict=True)}
    return None if codes is None else np.ravel(sorted(codes) if isinstance(codes, Set) else codes).tolist()


def column_names(chosen: Sequence[str | int], columns: Sequence[str], parameter: str) -> list[str]:
    """The names of columns that were chosen by name or position."""
    names = []
    for column in [chosen] if isinstance(chosen, str) else chosen:
        if isinstance(column, str) or str(column) in columns:
            names.append(str(column))
        elif isinstance(column, int | np.integer) and not isinstance(column, bool) and 0 <= column < len(columns):
            names.append(columns[column])
        else:
            raise ValueError(f"{parameter} names the column {column!r}, but X has {len(columns)} columns")
    return names


def series_name(values: Any) -> str | None:
    """A series' name, which lets the command line find the same column in a file."""
    series = as_series(values)
    return series.name if series is not None and isinstance(series.name, str) and series.name else None


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, as a grid search passes them, and paths, for JSON."""
    if isinstance(value, PathLike):
        return fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a setting cannot be {value!r}")
