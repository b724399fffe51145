"""Ranges of grades, and warnings of drift: what a saved model knows about its own limits."""

import json
import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LABELS, as_text, command, generated, generated_votes
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

import ordinalis
from ordinalis import FrankHall, OrdinalAuto, OrdinalBoost, OrdinalLinear, Pairs

ROOT = Path(__file__).resolve().parents[2]
measure = runpy.run_path(str(ROOT / "benchmarks" / "ranges.py"))["measure"]

X, y = generated(400)
NEW, TRUTH = generated(2000, 1)


def covered(model, coverage):
    low, high = model.predict_range(NEW, coverage)
    return np.mean((low <= TRUTH) & (high >= TRUTH))


@pytest.mark.parametrize(
    ("study", "rows", "samples"),
    [("plain", 25, 60), ("wrong-model", 100, 60), ("votes", 300, 8), ("visits", 300, 8), ("periods", 300, 8)],
)
def test_ranges_cover_as_stated(study, rows, samples):
    assert 0.86 < measure(study, rows, samples)[0] < 0.96


def test_ranges_allow_for_the_tuning_on_their_own_grades():
    assert 0.88 < measure("weak", 130, 20)[0] < 0.93


def test_every_learner_can_give_ranges(estimator):
    assert covered(estimator(ranges=True).fit(X, y), 0.9) == pytest.approx(0.9, abs=0.045)


@pytest.mark.parametrize(
    "model",
    [
        OrdinalBoost(class_weight={0: 20}),
        OrdinalBoost(decide=[[0, 9, 9], [1, 0, 9], [1, 1, 0]]),
        OrdinalLinear(decide="qwk"),
        FrankHall(LogisticRegression(), ranges=True),
    ],
    ids=repr,
)
def test_ranges_are_nested_and_hold_the_predicted_grade(model):
    model = pickle.loads(pickle.dumps(model.fit(X, y)))
    low = high = model.predict(NEW)
    for coverage in (0.1, 0.8, 0.9, 0.99):
        inner, (low, high) = (low, high), model.predict_range(NEW, coverage)
        assert ((low <= inner[0]) & (inner[1] <= high)).all()
    assert covered(model, 0.9) == pytest.approx(0.9, abs=0.045)


def test_too_few_grades_widen_the_range_with_a_warning():
    model = OrdinalAuto(grades=LABELS).fit(X[:19], as_text(y[:19]))
    low, high = model.predict_range(X[:19], 0.95)
    assert (low == high).any()
    with pytest.warns(UserWarning, match="96% coverage takes 24 held-out graded items or groups, and the fit had 19"):
        low, high = model.predict_range(X[:19], 0.96)
    assert ({*low}, {*high}) == ({"low"}, {"high"})


def test_groups_count_once_towards_the_level():
    with pytest.warns(UserWarning, match="the fit had 5"):
        OrdinalBoost().fit(X, y, split_by=np.arange(400) % 5).predict_range(NEW)


@pytest.mark.parametrize("coverage", [0, 1, 90, np.nan])
def test_a_coverage_is_a_share(coverage):
    with pytest.raises(ValueError, match="coverage must be between 0 and 1"):
        OrdinalLinear(ranges=True).fit(X, y).predict_range(X, coverage)


def test_a_model_without_held_out_grades_asks_for_a_refit():
    saved = ROOT / "crates" / "ordinalis-cli" / "tests" / "saved"
    old, items = ordinalis.load(saved / "format-1" / "auto.json"), pd.read_csv(saved / "new.csv")
    for model, new in ((old, items), (OrdinalLinear().fit(X, y), X)):
        with pytest.raises(ValueError, match="fit it again"):
            model.predict_range(new)
    np.testing.assert_allclose(old.predict_contributions(items).sum(axis=1), old.predict_score(items), atol=1e-4)
    with pytest.raises(ValueError, match="votes but no grades"):
        OrdinalAuto().fit(X[:50], pairs=Pairs(*generated_votes(y[:50]))).predict_range(X[:50])


def test_evaluate_and_the_report_show_coverage_and_width(tmp_path):
    model, weights = OrdinalBoost().fit(X, y), 1 + TRUTH
    model.save(tmp_path / "model.json")
    pd.DataFrame(NEW).add_prefix("x").assign(grade=TRUTH, w=weights).to_csv(tmp_path / "new.csv", index=False)
    for coverage, asked in ((0.9, []), (0.97, ["--coverage", 0.97])):
        printed = command("evaluate", tmp_path / "model.json", tmp_path / "new.csv", "--weight", "w", "--json", *asked)
        low, high = model.predict_range(NEW, coverage)
        share, width = np.average([(low <= TRUTH) & (high >= TRUTH), high - low + 1], axis=1, weights=weights)
        expected = {"coverage": coverage, "covered": share, "width": width}
        assert json.loads(printed.stdout)["ranges"] == pytest.approx(expected)
    assert "Inside the 90% range" in ordinalis.report(model, NEW, TRUTH).html


def awkward(rows, seed):
    """Heavy tails, a rare flag, missing cells, and categories and words that new items add to."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": random.normal(50, 10, rows), "pay": random.lognormal(0, 2, rows)})
    frame["flag"], frame["lab"] = 1.0 * (random.random(rows) < 0.005), frame.age.mask(random.random(rows) < 0.3)
    frame["town"] = [f"t{at}" for at in random.zipf(1.3, rows)]
    frame["note"] = [chr(0x4E00 + at) for at in random.integers(2000, size=rows)]
    return frame, random.integers(3, size=rows)


def fit_awkward(rows=200, seed=0):
    return OrdinalLinear(penalty=1, text=["note"], categorical=["town"]).fit(*awkward(rows, seed))


@pytest.mark.filterwarnings("error::UserWarning", "ignore::ordinalis.NoteWarning")
def test_ordinary_new_items_get_no_warning():
    for seed in range(20):
        model = fit_awkward((40, 200)[seed % 2], seed)
        for rows in (1, 3, 30, 2000):
            assert len(model.predict(awkward(rows, 100 + seed)[0])) == rows


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"age": lambda new: 12 * new.age}, '"age" has 100% far outside the training range of 2'),
        ({"age": lambda new: new.age.mask(new.index % 4 == 0, -99)}, '"age" has 25% far outside'),
        ({"lab": np.nan}, '"lab" has 100% missing, against'),
        ({"town": ""}, '"town" has 100% missing, against 0%'),
        ({"age": np.nan, "pay": -1e6}, 'in "age", "pay", so'),
    ],
)
def test_drift_is_said_once_and_by_column(change, said, tmp_path):
    fit_awkward().save(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="differ from the training data|not seen") as caught:
        ordinalis.load(tmp_path / "model.json").predict(awkward(100, 1)[0].assign(**change))
    [message] = [str(one.message) for one in caught if one.category is UserWarning]
    assert said in message
    assert "flag" not in message


def test_a_stream_of_batches_warns_once(tmp_path):
    model = OrdinalLinear().fit(X, y)
    model.save(tmp_path / "model.json")
    pd.DataFrame(np.tile(NEW * [1, 50, 1], (40, 1)).round()).add_prefix("x").to_csv(tmp_path / "new.csv", index=False)
    printed = command("predict", tmp_path / "model.json", tmp_path / "new.csv")
    assert printed.returncode == 0
    assert printed.stderr.count('"x1" has') == 1


def test_saving_keeps_the_ranges(tmp_path):
    model = OrdinalBoost().fit(X, y)
    model.save(tmp_path / "model.json")
    assert_array_equal(ordinalis.load(tmp_path / "model.json").predict_range(NEW), model.predict_range(NEW))
