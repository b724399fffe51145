"""y as people bring it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import LABELS, as_text, generated, generated_votes, hide
from numpy.testing import assert_array_equal

import ordinalis
from ordinalis import OrdinalLinear, Pairs

X, y = generated()
PAIRS = Pairs(*generated_votes(y))


@pytest.mark.parametrize(
    "ordered",
    [
        pd.Categorical(as_text(y), LABELS, ordered=True),
        pd.Series(pd.Categorical(as_text(y), LABELS, ordered=True)),
        pl.Series(as_text(y).tolist(), dtype=pl.Enum(LABELS)),
    ],
)
def test_an_ordered_type_gives_the_scale(ordered):
    assert_array_equal(OrdinalLinear().fit(X, ordered).predict(X), as_text(OrdinalLinear().fit(X, y).predict(X)))


@pytest.mark.parametrize("text", [as_text(y), pd.Series(as_text(y), dtype="category"), pl.Series(as_text(y).tolist())])
def test_text_is_never_put_in_alphabetical_order(text):
    with pytest.raises(ValueError, match=r"order is unknown\nhint: .*grades=\["):
        OrdinalLinear().fit(X, text)


@pytest.mark.parametrize(
    ("labels", "declare"),
    [
        ([-5, 0, 10], False),
        ([0.5, 1.0, 4.5], False),
        (["2", "9", "10"], False),
        ([3, 2, 1], True),
        ([0.1, 0.25, 0.7], True),
        (["None", "none", "some"], True),
    ],
)
def test_predictions_use_the_users_own_labels(labels, declare, tmp_path):
    model = OrdinalLinear(grades=labels if declare else None).fit(X, [labels[grade] for grade in y])
    assert model.predict(X).tolist() == [labels[grade] for grade in OrdinalLinear().fit(X, y).predict(X)]
    assert type(model.predict(X).tolist()[0]) is type(labels[0])
    assert model.classes_.tolist() == sorted(labels)
    if labels[0] != "2":  # Undeclared digits are saved as the numbers that they spell.
        model.save(tmp_path / "model.json")
        assert ordinalis.load(tmp_path / "model.json").predict(X).tolist() == model.predict(X).tolist()


def test_booleans_stay_booleans():
    assert OrdinalLinear().fit(X, y > 0).predict(X).dtype == bool


@pytest.mark.parametrize("present", [[1, 2, 4], [1, 2, 3]])
def test_a_grade_without_rows_keeps_its_column(present):
    with pytest.warns(UserWarning, match=str(10 - sum(present))):
        model = OrdinalLinear(grades=[1, 2, 3, 4]).fit(X, np.array(present)[y])
    assert model.predict_proba(X).shape == (150, 4)
    assert set(model.predict(X)) == set(present)


@pytest.mark.parametrize(
    "partial",
    [
        hide(as_text(y)),
        [*as_text(y[:30]), *[np.nan] * 120],
        [*as_text(y[:30]), *[""] * 120],
        pd.Series(hide(as_text(y)), dtype="string"),
        pd.Series(hide(as_text(y)), dtype="category"),
        pl.Series(hide(as_text(y)).tolist()),
    ],
)
def test_a_missing_grade_in_any_form_is_an_ungraded_item(partial):
    expected = OrdinalLinear().fit(X, pd.Series(hide(y), dtype="Int64"), pairs=PAIRS).coef_
    assert_array_equal(OrdinalLinear(grades=LABELS).fit(X, partial, pairs=PAIRS).coef_, expected)
    with pytest.raises(ValueError, match="row 30: the grade is missing"):
        OrdinalLinear(grades=LABELS).fit(X, partial)


def test_an_interval_of_every_grade_says_nothing():
    widened = OrdinalLinear().fit(X, [*y[:100].tolist(), *["0..2"] * 50])
    assert widened.coef_ == pytest.approx(OrdinalLinear().fit(X[:100], y[:100]).coef_)
    assert widened.grades_.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("grades", "labels", "message"),
    [
        (None, np.ones(150), "one class"),
        (None, X[:, 0], "continuous"),
        (None, None, "requires y"),
        (LABELS[:2], as_text(y), '"high" is not on the scale low < mid'),
        (["low", "low", "mid"], as_text(y), "twice"),
        (LABELS, y, "text, but y holds numbers.*\n.*recode"),
        (["2", "1", "0"], y, "text, but y holds numbers"),
        ([1, 2, 3], y, "grade 0.*\n.*recode"),
    ],
)
def test_bad_grades_get_their_cause(grades, labels, message):
    with pytest.raises(ValueError, match=message):
        OrdinalLinear(grades=grades).fit(X, labels)


@pytest.mark.parametrize("grades", ["low,mid,high", set(LABELS), 3])
def test_grades_must_be_a_list(grades):
    with pytest.raises(TypeError, match="lowest to highest"):
        OrdinalLinear(grades=grades).fit(X, as_text(y))
