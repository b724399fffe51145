"""X as people bring it."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import generated
from numpy.testing import assert_allclose, assert_array_equal

from ordinalis import NoteWarning, OrdinalLinear

X, y = generated()
NAMES = ["a", "b", "c"]
KINDS = ["red", "green", None, "blue", "red"] * 30


def scores(X, **settings):
    return OrdinalLinear(**settings).fit(X, y).predict_score(X)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.float32),
        lambda X: X.astype(object),
        lambda X: np.ma.masked_invalid(X),
        lambda X: np.ma.masked_equal(np.nan_to_num(X, nan=99), 99),
        pd.DataFrame,
        lambda X: pd.DataFrame(X, columns=NAMES).astype("Float64"),
        lambda X: pd.DataFrame(X, columns=NAMES).astype(object),
        lambda X: pd.DataFrame({"embedding": list(X)}),
        lambda X: pl.DataFrame(X, nan_to_null=True),
        lambda X: pl.DataFrame({"embedding": X}),
    ],
)
def test_numbers_in_any_form_give_one_model(form):
    rounded = X.astype(np.float32).astype(float)
    rounded[::7, 1] = np.nan
    assert_allclose(scores(form(rounded)), scores(rounded), atol=1e-9)


@pytest.mark.parametrize(("library", "absent"), [(pd, None), (pd, np.nan), (pd, []), (pl, None)])
@pytest.mark.parametrize("row", [0, 5])
def test_a_missing_embedding_is_missing_cells(library, absent, row):
    lists, matrix = X.tolist(), X.copy()
    lists[row], matrix[row] = absent, np.nan
    assert_allclose(scores(library.DataFrame({"embedding": lists})), scores(matrix), atol=1e-9)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": X[:, 0], "kind": pd.Series(KINDS, dtype=object)}),
        pd.DataFrame({"a": X[:, 0], "kind": pd.Series(KINDS, dtype="string")}),
        pd.DataFrame({"a": X[:, 0], "kind": pd.Categorical(KINDS, ["red", "unused", "green", "blue"])}),
        pd.DataFrame({"a": X[:, 0], "kind": pd.Categorical([3, 2, None, 1, 3] * 30)}),
        pl.DataFrame({"a": X[:, 0], "kind": KINDS}),
        pl.DataFrame({"a": X[:, 0], "kind": pl.Series(KINDS, dtype=pl.Categorical)}),
        [[a, kind] for a, kind in zip(X[:, 0], KINDS, strict=True)],
    ],
)
def test_categories_in_any_form_give_one_model(frame):
    coded = np.c_[X[:, 0], [3, 2, np.nan, 1, 3] * 30]
    assert_allclose(scores(frame), scores(coded, categorical=[1]), atol=1e-9)


DATES = [datetime.date(2024, 1, 1) + datetime.timedelta(int(days)) for days in 10 * X[:, 0]]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"day": DATES}),
        pd.DataFrame({"day": pd.to_datetime(DATES)}),
        pd.DataFrame(
            {"day": pd.to_datetime(DATES, utc=True).tz_convert(datetime.timezone(datetime.timedelta(hours=9)))}
        ),
        pl.DataFrame({"day": DATES}),
    ],
)
def test_dates_are_a_spreadsheets_days(frame):
    days = 45292.0 + (10 * X[:, :1]).astype(int)
    assert_allclose(OrdinalLinear().fit(frame, y).thresholds_, OrdinalLinear().fit(days, y).thresholds_)


@pytest.mark.parametrize("library", [pd, pl])
def test_columns_match_by_name(library):
    columns = dict(zip(NAMES, X.T, strict=True))
    model = OrdinalLinear().fit(library.DataFrame(columns), y)
    shuffled = library.DataFrame({"note": [{"any": 1}] * len(X), "c": X[:, 2], "a": X[:, 0], "b": X[:, 1]})
    assert_allclose(model.predict_score(shuffled), scores(X))
    assert isinstance(model.predict_table(shuffled), library.DataFrame)
    with pytest.raises(ValueError, match=r'no column "b"\nhint: its columns are "a", "c"'):
        model.predict(library.DataFrame(columns)[["a", "c"]])
    with pytest.warns(UserWarning, match="fitted with feature names"):
        assert_allclose(model.predict_score(X), scores(X))


def test_a_table_of_predictions_keeps_the_index():
    frame = pd.DataFrame(X, index=range(500, 650), columns=NAMES)
    assert_array_equal(OrdinalLinear().fit(X, y).predict_table(frame).index, frame.index)


def test_an_unseen_category_gets_one_notice():
    model = OrdinalLinear().fit(pd.DataFrame({"kind": ["u", "v"] * 75}), y)
    with pytest.warns(NoteWarning, match='"w", "z" in column "kind"') as caught:
        model.predict(pd.DataFrame({"kind": ["w", "z", "w"]}))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("items", "kind", "message"),
    [
        (np.where(np.arange(450).reshape(150, 3) == 16, np.inf, X), ValueError, 'row 5, column "x1".*infinite'),
        (pd.DataFrame({"a": [1.5, 2, "n/a"] * 50}), ValueError, "row 2, column \"a\": 'n/a' is text"),
        (pd.DataFrame({"id": [f"item {row}" for row in range(150)]}), ValueError, 'column "id".*not a column of'),
        (pd.DataFrame({"list": [[1], [1, 2]] * 75}), ValueError, "one length"),
        (X[:, 0], ValueError, "Reshape"),
        (X[:100], ValueError, "150 grades for 100 items"),
        (pl.DataFrame(X).lazy(), TypeError, "collect"),
    ],
)
def test_bad_items_get_their_place_and_cause(items, kind, message):
    with pytest.raises(kind, match=message):
        OrdinalLinear().fit(items, y)


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, pd.DataFrame, lambda X: pd.DataFrame(X, copy=False), pl.DataFrame]
)
def test_float64_is_not_copied(form):
    X, y = generated(20_000)
    wide = np.c_[X, np.random.default_rng(1).normal(size=(len(X), 37))]
    items = form(wide)
    OrdinalLinear().fit(items, y)  # Whatever is imported on first use is then in memory.
    tracemalloc.start()
    OrdinalLinear().fit(items, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < wide.nbytes / 10


def test_grades_that_were_left_among_the_features_get_a_warning():
    X, y = generated()
    items = pd.DataFrame({"x": X[:, 0], "stars": y})
    with pytest.warns(UserWarning, match="'stars', as y is named"):
        OrdinalLinear(penalty=1).fit(items, items.stars)


@pytest.mark.parametrize("rows", [slice(0, 1), slice(2, 3), slice(0, 16)])
def test_a_few_rows_of_a_frame_are_read_as_many_are(rows):
    columns = {
        "number": np.where(np.arange(150) % 3 == 2, np.nan, X[:, 0]).astype(np.float32),
        "count": (3 * X[:, 1]).astype(int),
        "flag": X[:, 2] > 0,
        "kind": KINDS,
        "declared": pd.Categorical([3, 2, 1] * 50),
        "nullable": pd.array([1, 4, None, 2, 0, 7] * 25, "Int64"),
        "code": 2**60 + np.arange(150) % 7,
        "day": pd.to_datetime(DATES),
        "embedding": list(X[::-1, :2]),
    }
    frame = pd.DataFrame(columns)
    model = OrdinalLinear(penalty=1, categorical=["code"]).fit(frame, y)
    assert_allclose(model.predict_score(frame[rows]), model.predict_score(frame)[rows], atol=1e-9)
