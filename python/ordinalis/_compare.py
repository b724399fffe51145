"""Cross-validating several models on one or many data sets."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone, is_regressor
from tqdm import tqdm

from . import _core
from ._cells import Floats, Indices
from ._classifier import threads
from ._comparison import Comparison
from ._dataset import Dataset, read_dataset
from ._estimator import Encoder, MissingCodes, OrdinalEstimator, codes_setting, series_name, shared_settings
from ._grades import Labels, Scale, read_grades
from ._regression import RoundedRegression
from ._warnings import warn_of
from ._wrapper import OrdinalWrapper, as_rows, fit_copy, take_rows

Sources: TypeAlias = list[tuple[str, str | list[tuple[list[int], Floats | None]]]]
"""Each model's name, with its settings or else its held-out predictions for each data set."""


class Design(NamedTuple):
    """An experiment without its models, for the core."""

    data: list[tuple[str, Dataset, str | None]]
    """Each data set's name, its data, and the column to split by."""
    folds: int
    seed: int | None
    metrics: list[str] | None
    simulation: tuple[float | None, float | None] | None


class _Set(NamedTuple):
    X: Any
    """As it was given, for scikit-learn's estimators."""
    data: Dataset
    split_by: str | None


def compare(
    X: Any,
    y: Any = None,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    folds: int = 10,
    metrics: Sequence[str] | None = None,
    simulate_pairs: bool = False,
    graded_share: float | None = None,
    pairs_per_item: float | None = None,
    categorical: Sequence[str | int] | None = None,
    text: Sequence[str | int] | None = None,
    encoder: Encoder | None = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    client: Any = None,
    **data: Any,
) -> Comparison:
    """Cross-validates several models on the same folds, and tests their differences.

    The folds split by item: a vote that touches a held-out item is not trained on. Where there are
    votes, each of our models that can use them takes part twice, with and without. Without grades,
    ours are compared on the votes between held-out items, by ``vote_log_loss`` and ``vote_accuracy``.

    Parameters
    ----------
    X, y
        As for `OrdinalEstimator.fit`. For several data sets, `X` is a dict from each one's name to its
        ``(X, y)``, or to a dict of its ``X``, ``y`` and any of `**data`.
    models : list or dict, optional
        Our models, by their names on the command line or as estimators, and any classifiers or
        regressors of scikit-learn's kind. A dict gives them your own names. The default is auto,
        linear, boost, neighbors, multiclass and regression; for text or a sparse matrix, the first two.
    folds : int, default=10
    metrics : list of str, default=["mae", "zero_one", "c_index"]
        Those whose tests are printed. The first ranks the models. All are measured.
    simulate_pairs : bool, default=False
        Asks whether votes would help: in each fold, most training grades are traded for simulated votes.
    graded_share : float, default=0.05
        The share of the training items that then keep their grades.
    pairs_per_item : float, default=5
        How many pairs are simulated for each item that loses its grade.
    categorical, text : list of str or int, optional
        As for `OrdinalEstimator`. They go to those of our models that have none of their own.
    encoder : str or path, optional
        Likewise. Each text is encoded once for all folds and models.
    random_state : int, optional
        The seed of the folds, of the simulated votes and of the models that have none of their own.
    n_jobs : int, optional
        The number of threads, which never changes a result. The default is every core.
    progress : bool, default=True
        Whether a long run draws a bar on standard error.
    client : dask.distributed.Client, optional
        Its workers then fit our models, a fold each, with the same result. Each gets a copy of the data.
    **data
        ``grades`` and ``missing_codes``, and ``sample_weight``, ``pairs``, ``rankings``, ``judges``,
        ``ratings`` and ``ids`` as
        `OrdinalEstimator.fit` takes them. So are ``split_by``, also called ``groups``, and ``time``:
        they hold for the folds, and for the splits within each of our fits.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = np.digitize(X[:, 0] - X[:, 1], [-1, 1])
    >>> compare(X, y, ["neighbors", "margin"]).models
    ['margin', 'neighbors']
    """
    if not simulate_pairs and (graded_share, pairs_per_item) != (None, None):
        raise ValueError("graded_share and pairs_per_item need simulate_pairs=True")
    named = [] if models is None else _named(models)
    if data.get("grades") is None:
        data["grades"] = _declared_grades(model for _, model in named)
    data["missing_codes"] = _declared_codes(data.get("missing_codes"), [model for _, model in named])
    sets = _read_sets(X, y, data)
    design = Design(
        [(name, one.data, one.split_by) for name, one in sets.items()],
        folds,
        random_state,
        None if metrics is None else [metrics] if isinstance(metrics, str) else list(metrics),
        (graded_share, pairs_per_item) if simulate_pairs else None,
    )
    columns = next((one.data.items.names for one in sets.values()), [])
    shared = shared_settings(columns, categorical, text, encoder, random_state)
    if models is None:
        named = _named(_core.usual_models(bool(shared["text"]) or any(issparse(one.X) for one in sets.values())))
    ours = {name: _settings(model, columns, shared) for name, model in named if _is_ours(model)}
    splits = _core.compare_splits(design) if len(ours) < len(named) else []
    with tqdm(desc="Comparing", unit="fit", delay=2, leave=False, disable=not progress) as bar:

        def outside(model: Any) -> list[tuple[list[int], Floats | None]]:
            by_set = zip(sets.values(), splits, strict=True)
            return [_predict_held_out(model, one, folds, random_state, bar) for one, folds in by_set]

        def show(done: int, total: int | None, stage: str = "fits") -> None:
            bar.set_postfix_str("" if stage == "fits" else f"{done}/{total} {stage}", refresh=False)
            if stage != "fits":
                done, total = 0, None
            bar.total = fitted_outside + (total or 0)
            bar.update(fitted_outside + done - bar.n)

        sources = [(name, ours[name] if _is_ours(model) else outside(model)) for name, model in named]
        fitted_outside = bar.n
        if client is None:
            printed, document, page, notices = _core.compare(design, sources, threads(n_jobs), show)
        else:
            from .dask._folds import run_folds

            jobs = run_folds(client, design, sources, show)
            printed, document, page, notices = _core.compare_gather(design, sources, jobs)
    warn_of(notices)
    return Comparison(printed, document, page)


def _named(models: Any) -> list[tuple[str, Any]]:
    if isinstance(models, Mapping):
        return [(str(name), model) for name, model in models.items()]
    models = [models] if isinstance(models, str) or hasattr(models, "fit") else list(models)
    short = [model if isinstance(model, str) else type(model).__name__ for model in models]
    full = [" ".join(str(model).split()) for model in models]
    return [(full[at] if short.count(name) > 1 else name, models[at]) for at, name in enumerate(short)]


def _declared_grades(models: Iterable[Any]) -> Labels | None:
    """The scale that the estimators were given, if any was."""
    scales = [model.grades for model in models if getattr(model, "grades", None) is not None]
    declared = {scale if isinstance(scale, str) else tuple(scale) for scale in scales}
    if len(declared) > 1:
        raise ValueError("the models have different grades\nhint: pass the one scale to compare, as grades=")
    return list(declared.pop()) if declared else None


def _declared_codes(given: MissingCodes | None, models: Sequence[Any]) -> MissingCodes | None:
    """The one set of codes that `compare` or the estimators were given, if any was."""
    declared: list[Any] = [
        codes for codes in (given, *(getattr(model, "missing_codes", None) for model in models)) if codes is not None
    ]
    if any(not np.array_equal(codes, declared[0]) for codes in declared):
        raise ValueError("the models have different missing codes\nhint: pass them to compare, as missing_codes=")
    return declared[0] if declared else None


def _read_sets(X: Any, y: Any, shared: dict[str, Any]) -> dict[str, _Set]:
    if not isinstance(X, Mapping):
        return {"X": _read_set(X, y, **shared)}
    if y is not None or not all(isinstance(one, tuple | Mapping) for one in X.values()):
        raise TypeError("several data sets are a dict of (X, y) by name\nhint: pass the models as models=")
    given = {name: one if isinstance(one, Mapping) else {"X": one[0], "y": one[1]} for name, one in X.items()}
    return {str(name): _read_set(**shared | dict(one)) for name, one in given.items()}


def _read_set(
    X: Any,
    y: Any = None,
    grades: Labels | None = None,
    groups: Any = None,
    missing_codes: MissingCodes | None = None,
    **evidence: Any,
) -> _Set:
    data = read_dataset(X, y, grades, **evidence)
    data = data.with_codes(codes_setting(missing_codes, data.items.names), series_name(y))
    if groups is None:
        return _Set(X, data, None)
    column = data.items.unused_name("group")
    return _Set(X, data._replace(items=data.items.with_column(column, groups, "groups")), column)


def _is_ours(model: Any) -> bool:
    """Whether the core can fit it."""
    wraps = isinstance(model, OrdinalWrapper) and model._wraps_scikit_learn()
    return isinstance(model, str | OrdinalEstimator) and not wraps


def _settings(model: str | OrdinalEstimator, columns: Sequence[str], shared: Mapping[str, Any]) -> str:
    settings = {"model": model} if isinstance(model, str) else json.loads(model._settings(columns))
    unset = {name: value for name, value in shared.items() if settings.get(name) is None}
    return _core.complete_settings(json.dumps(settings | unset))


def _predict_held_out(
    model: Any, one: _Set, folds: list[list[Indices]], seed: int | None, bar: Any
) -> tuple[list[int], Floats | None]:
    """Each item's position and any probabilities, from the fit that held it out."""
    if one.data.grades is None or one.data.ratings is not None:
        raise ValueError(f"{type(model).__name__} can be compared on exact grades only, not ratings")
    if json.loads(one.data.missing_codes):
        raise ValueError(
            f"{type(model).__name__} reads X itself, so missing_codes cannot apply\n"
            "hint: replace the codes with NaN first"
        )
    truth, X, weights = one.data.grades.positions(), as_rows(one.X), one.data.weights
    model = RoundedRegression(model) if is_regressor(model) else clone(model)
    labels = _teach_scale(model, one.data.grades.own_labels(Scale(*_core.grade_scale(one.data.grades))))

    def positions_of(values: Any) -> Indices:
        return read_grades(values, labels, "the predictions").positions().astype(np.intp)

    positions = np.zeros(len(truth), np.intp)
    probabilities = np.zeros((len(truth), len(labels))) if hasattr(model, "predict_proba") else None
    for train, test in folds:
        if np.isnan(truth[train]).any():
            raise ValueError(f"{type(model).__name__} can be compared on exact grades only, not intervals")
        y = labels[truth[train].astype(np.intp)]
        fitted = fit_copy(model, take_rows(X, train), y, None if weights is None else weights[train], seed)
        positions[test] = positions_of(np.ravel(fitted.predict(take_rows(X, test))))
        if probabilities is not None:
            probabilities[np.ix_(test, positions_of(fitted.classes_))] = fitted.predict_proba(take_rows(X, test))
        bar.update()
    return positions.tolist(), None if probabilities is None else probabilities.ravel()


def _teach_scale(model: Any, grades: Any) -> Any:
    """Gives the scale to any of our estimators in `model`, and says which labels it is to be fitted to.

    Those are positions, which every classifier takes, unless a setting names the user's own labels.
    """
    parameters = [(name, name.rpartition("__")[2], value) for name, value in model.get_params().items()]
    by_label = any(own == "class_weight" and isinstance(value, Mapping) for _, own, value in parameters)
    labels = grades if by_label else np.arange(len(grades))
    model.set_params(**{name: labels for name, own, _ in parameters if own == "grades"})
    return labels
