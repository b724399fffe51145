"""The names of levels, the order of rows and columns, and the sides of all votes change no result."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from ordinalis import OrdinalLinear, Pairs, fill

ITEMS = 120


class Data(NamedTuple):
    """The index of `X` has the items' ids."""

    X: pd.DataFrame
    y: pd.Series
    pairs: pd.DataFrame


def generated(random):
    X = pd.DataFrame({"a": random.normal(size=ITEMS), "b": random.normal(size=ITEMS)})
    X["kind"] = random.choice(["p", "q", "r"], ITEMS)
    scores = (X.a + (X.kind == "q") + 0.5 * random.normal(size=ITEMS)).to_numpy()
    y = pd.Series(np.digitize(scores + random.logistic(size=ITEMS), [-1, 1])).where(X.index < 90)
    left = random.integers(ITEMS, size=500)
    right = (left + random.integers(1, ITEMS, size=500)) % ITEMS
    won = random.binomial(2, expit(scores[left] - scores[right]))
    return Data(X, y, pd.DataFrame({"left": left, "right": right, "left_votes": won, "right_votes": 2 - won}))


def renamed_levels(data, random):
    return data._replace(X=data.X.replace({"p": "z", "r": "a"}))


def reordered_rows(data, random):
    order = random.permutation(ITEMS)
    return Data(data.X.iloc[order], data.y.iloc[order], data.pairs.sample(frac=1, random_state=random))


def reordered_columns(data, random):
    return data._replace(X=data.X.iloc[:, ::-1])


def swapped_sides(data, random):
    swap = {"left": "right", "right": "left", "left_votes": "right_votes", "right_votes": "left_votes"}
    return data._replace(pairs=data.pairs.rename(columns=swap))


def by_id(data, *columns):
    return np.column_stack(columns)[np.argsort(data.X.index)]


def linear(data, penalty, has_votes):
    pairs, used = (Pairs.from_frame(data.pairs), slice(None)) if has_votes else (None, data.y.notna())
    model = OrdinalLinear(penalty=penalty).fit(data.X[used], data.y[used], pairs=pairs, ids=data.X[used].index)
    scores = model.predict_score(data.X)
    return by_id(data, scores - scores.mean(), model.predict_proba(data.X), *model.predict_interval(data.X))


def filled(data, has_grades, has_features):
    y, X = data.y if has_grades else None, data.X if has_features else None
    result = fill(y, Pairs.from_frame(data.pairs), X, ids=data.X.index)
    return by_id(data, result.scores, result.score_se, *([result.probabilities] if has_grades else []))


@pytest.mark.parametrize("change", [renamed_levels, reordered_rows, reordered_columns, swapped_sides])
@pytest.mark.parametrize(
    ("fit", "settings"),
    [
        *((linear, (penalty, has_votes)) for penalty in (0, 3, "auto") for has_votes in (False, True)),
        *((filled, (has_grades, has_features)) for has_grades in (False, True) for has_features in (False, True)),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_a_result_does_not_depend_on_how_the_data_is_written(fit, settings, change):
    for seed in range(3):
        random = np.random.default_rng(seed)
        data = generated(random)
        assert_allclose(fit(change(data, random), *settings), fit(data, *settings), atol=1e-4)
