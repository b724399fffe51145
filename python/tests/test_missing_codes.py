"""Numbers that stand for "no answer"."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from conftest import command, generated, generated_votes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import ordinalis
from ordinalis import FrankHall, NoteWarning, OrdinalLinear, Pairs, Ratings

X, y = generated()
ROWS = np.arange(150)
CODED = pd.DataFrame(
    {
        "agree": np.where(ROWS % 9 == 0, 99, 1 + np.digitize(X[:, 0], [-1, -0.3, 0.3, 1])),
        "region": np.where(ROWS % 11 == 0, -9, ROWS % 3),
        "x": X[:, 1],
    }
)
STARS = pd.Series(np.where(ROWS % 13 == 0, 98, y), name="stars")
BLANK, GRADED = CODED.replace([99, -9], np.nan), STARS != 98
CODES = [98, 99, -9]


def expected(estimator=OrdinalLinear):
    """The fit to the same table with empty cells, in which a weight of 0 leaves a row ungraded."""
    return estimator(categorical=["region"]).fit(BLANK, y, 1.0 * GRADED)


def test_codes_are_missing_cells_in_the_fit_and_in_new_items(estimator):
    model = estimator(categorical=["region"], missing_codes=CODES).fit(CODED, STARS)
    assert_array_equal(model.grades_, [0, 1, 2])
    assert_allclose(model.predict_proba(CODED), expected(estimator).predict_proba(BLANK), atol=1e-9)


@pytest.mark.parametrize(
    "codes", [set(CODES), {"stars": 98, "agree": [99], 1: np.array([-9])}, {"*": [98, -9], "AGREE": [99]}]
)
def test_codes_are_saved_in_any_form(codes, tmp_path):
    with pytest.warns(NoteWarning) as said:
        OrdinalLinear(categorical=["region"], missing_codes=codes).fit(CODED, STARS).save(tmp_path / "model.json")
    assert 'count as missing in "stars", "agree", "region"' in str(said[0].message)
    model = ordinalis.load(tmp_path / "model.json")
    assert_allclose(model.predict_interval(CODED), expected().predict_interval(BLANK))
    assert model.score(CODED, STARS) == expected().score(BLANK[GRADED], y[GRADED])
    assert "Odds ratios" in ordinalis.report(model, CODED[:99], STARS[:99]).html
    assert_allclose(model.fit(CODED, STARS).coef_, expected().coef_)


def test_a_matrix_is_read_with_its_codes():
    coded, blank = (np.ascontiguousarray(table, float) for table in (CODED, BLANK))
    model = OrdinalLinear(missing_codes=CODES).fit(coded, y)
    assert_allclose(model.predict_score(coded), OrdinalLinear().fit(blank, y).predict_score(blank))


def test_a_code_of_one_column_is_a_value_in_another():
    ages = CODED.assign(age=ROWS)
    model = OrdinalLinear(missing_codes={"agree": [99], "region": [-9]}).fit(ages, y)
    assert_allclose(model.coef_, OrdinalLinear().fit(BLANK.assign(age=ROWS), y).coef_)


def test_fill_suggest_and_compare_take_codes():
    pairs, rated = Pairs(*generated_votes(y)), np.roll(STARS, 1)
    coded = {"y": STARS, "pairs": pairs, "X": CODED, "ratings": Ratings(ROWS, rated), "missing_codes": CODES}
    blank = {"y": STARS.where(GRADED), "pairs": pairs, "X": BLANK}
    blank["ratings"] = Ratings(ROWS[rated != 98], rated[rated != 98])
    assert_allclose(ordinalis.fill(**coded).scores, ordinalis.fill(**blank).scores)
    assert_array_equal(ordinalis.suggest(**coded), ordinalis.suggest(**blank))
    compared = [
        ordinalis.compare(
            items, grades, {"linear": OrdinalLinear(penalty=1, missing_codes=codes)}, folds=3, pairs=pairs
        )
        for items, grades, codes in ((CODED, STARS, CODES), (BLANK, STARS.where(GRADED), None))
    ]
    assert str(compared[0]) == str(compared[1])


def test_likely_codes_are_named_until_the_question_is_settled():
    with pytest.warns(UserWarning, match=r'98 in "stars"; 99 in "agree"; -9 in "region".*codes=\[-9, 98, 99\]'):
        OrdinalLinear(penalty=1).fit(CODED, STARS)
    with pytest.warns(UserWarning, match=r'values: 98 in "stars"\. '):
        OrdinalLinear(penalty=1, missing_codes=[99, -9]).fit(CODED, STARS)
    assert_array_equal(OrdinalLinear(penalty=1, missing_codes=[]).fit(CODED, STARS).grades_, [0, 1, 2, 98])


@pytest.mark.parametrize("values", [ROWS % 100, ROWS % 19 - 9, 96 + ROWS % 4, np.r_[18 + ROWS[1:] % 70, 99]])
def test_ordinary_numbers_get_no_warning(values, recwarn):
    OrdinalLinear().fit(np.c_[X, values], y)
    assert not [warning for warning in recwarn if "codes" in str(warning.message)]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (OrdinalLinear(grades=[0, 1, 2], missing_codes=[99, -9]), r"not on the scale.*\n.*missing_codes=\[98\]$"),
        (OrdinalLinear(grades=[0, 1, 2, 98], missing_codes=CODES), "98 is both a missing code and a grade"),
        (OrdinalLinear(missing_codes={"age": [99]}), '"age", which is no feature\n.*"stars", "agree"'),
        (OrdinalLinear(missing_codes=["refused"]), "give a list of numbers"),
        (FrankHall(LogisticRegression(), missing_codes=CODES), "reads X itself"),
    ],
)
def test_codes_that_cannot_apply_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(CODED, STARS)


def test_a_cluster_refuses_codes():
    arrays, cluster = pytest.importorskip("dask.array"), pytest.importorskip("ordinalis.dask")
    with pytest.raises(ValueError, match="missing_codes needs all rows on one machine"):
        cluster.fit(OrdinalLinear(missing_codes=CODES), arrays.from_array(X), arrays.from_array(y))


def test_the_command_takes_codes_and_its_model_applies_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CODED.assign(stars=STARS).to_csv("items.csv", index=False)
    fit = ["fit", "items.csv", "--grade", "stars", "--categorical", "region", "--model", "linear", "-o", "model.json"]
    assert "give --missing-codes -9,98,99;" in command(*fit).stderr
    assert "look like codes" not in command(*fit, "--missing-codes", "none").stderr
    assert command(*fit, "--order", "0,1,2").stderr.endswith("--missing-codes 98\n")
    assert command(*fit, "--missing-codes", "-9,98", "--missing-codes", "Agree=99").returncode == 0
    predicted = pd.read_csv(io.StringIO(command("predict", "model.json", "items.csv").stdout))
    assert_allclose(predicted.score, expected().predict_score(BLANK))
    evaluation = json.loads(command("evaluate", "model.json", "items.csv", "--json").stdout)
    assert 1 - evaluation["zero_one"] == pytest.approx(expected().score(BLANK[GRADED], y[GRADED]))
