"""Splits by group and by time: within a fit, and in a comparison."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from conftest import command, generated, generated_votes
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin
from test_default import log_loss, noted

from ordinalis import (
    FrankHall,
    NoteWarning,
    OrdinalAuto,
    OrdinalBoost,
    OrdinalLinear,
    OrdinalNeighbors,
    OrdinalNet,
    Pairs,
    compare,
)

X, y = generated(200)
GROUP, TIME = np.arange(200) % 23, np.random.default_rng(0).integers(40, size=200)
KEYS = [{"split_by": GROUP}, {"time": TIME}, {"split_by": GROUP, "time": TIME}]


def visits(patients, seed):
    """Six visits each, with one grade and nearly the same features."""
    X, y = generated(patients, seed)
    random, patient = np.random.default_rng(seed + 100), np.repeat(np.arange(patients), 6)
    X = X + random.normal(size=X.shape)
    return X[patient] + random.normal(size=(len(patient), 3)) / 50, y[patient], patient


class Spy(ClassifierMixin, BaseEstimator):
    """Records the rows that it learns from and is then asked about, which the first column numbers."""

    splits = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen_, self.classes_ = X[:, 0].astype(int), np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X):
        Spy.splits.append((self.seen_, X[:, 0].astype(int)))
        return np.full((len(X), len(self.classes_)), 1 / len(self.classes_))


@pytest.mark.parametrize("keys", KEYS, ids=" and ".join)
@pytest.mark.parametrize(
    "run",
    [
        lambda X, **keys: compare(X, y, [Spy()], folds=4, **keys),
        lambda X, **keys: FrankHall(Spy(), decide="qwk").fit(X, y, **keys),
    ],
    ids=["compare", "cut-points"],
)
def test_no_fold_learns_from_its_groups_or_its_future(keys, run):
    Spy.splits.clear()
    run(np.arange(200.0)[:, None], **keys)
    for seen, tested in Spy.splits:
        assert "split_by" not in keys or not {*GROUP[seen]} & {*GROUP[tested]}
        assert "time" not in keys or TIME[seen].max() < TIME[tested].min()
    assert len({row for _, tested in Spy.splits for row in tested}) >= (100 if "time" in keys else 200)


@pytest.mark.parametrize(
    "model",
    [
        OrdinalAuto(),
        OrdinalBoost(),
        OrdinalNet(),
        OrdinalNet(head="corn"),
        OrdinalNeighbors(),
        FrankHall(OrdinalBoost()),
    ],
    ids=repr,
)
@pytest.mark.parametrize("key", ["split_by", "time"])
def test_repeated_visits_no_longer_make_a_model_too_sure(model, key):
    (X, y, patient), (new, truth, _) = visits(80, 0), visits(300, 1)
    told = log_loss(model.fit(X, y, **{key: patient}), new, truth)
    assert told < 0.8 * log_loss(model.fit(X, y), new, truth)


@pytest.mark.parametrize("model", [OrdinalAuto(), OrdinalBoost(), OrdinalNet(head="coral")], ids=repr)
def test_a_fit_by_time_still_learns_from_the_latest_items(model):
    X, y = generated(600)
    is_late = np.arange(600) >= 560
    X, y = np.c_[X, is_late], np.where(is_late, 2, y)
    new = np.c_[generated(200, 1)[0], np.ones(200)]
    assert model.fit(X, y, time=np.arange(600)).predict(new).mean() > 1.4


@pytest.mark.parametrize("keys", KEYS, ids=" and ".join)
@pytest.mark.parametrize("graded", [200, 4, 0])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_keys_combine_with_text_and_votes(keys, graded):
    X, y = noted(200)
    known = np.where(np.arange(200) < graded, y, np.nan)
    model = OrdinalAuto(text=["note"]).fit(X, known, pairs=Pairs(*generated_votes(y)), **keys)
    assert np.corrcoef(model.predict_score(X), y)[0, 1] > 0.3


def test_dates_are_times():
    dates = pd.Series(pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(TIME, unit="D"))
    assert_allclose(*(OrdinalBoost().fit(X, y, time=time).predict_score(X) for time in (dates, TIME)))


@pytest.mark.parametrize("key", ["split_by", "time"])
def test_one_value_cannot_be_split_by(key):
    with pytest.warns(UserWarning, match=f'the values of "{key}" are too few'):
        OrdinalAuto().fit(X, y, **{key: np.ones(200)})
    with pytest.raises(ValueError, match="cannot fill 10 folds"):
        compare(X, y, ["linear"], **{key: np.ones(200)})
    with pytest.warns(NoteWarning, match="holds no items out"):
        OrdinalLinear().fit(X, y, **{key: GROUP})


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"split_by": GROUP[:50]}, "50 values for 200 items"),
        ({"split_by": np.where(np.arange(200) == 7, np.nan, GROUP)}, "row 7.*the group is missing"),
        ({"time": ["May"] * 200}, '"May" is no number or date'),
        ({"time": "date"}, "a value for each item"),
    ],
)
def test_bad_keys_are_refused(keys, fault):
    with pytest.raises((ValueError, TypeError), match=fault):
        OrdinalBoost().fit(X, y, **keys)


def test_the_command_line_splits_alike(tmp_path):
    frame, items = pd.DataFrame(X).add_prefix("x"), tmp_path / "items.csv"
    days = (pd.Timestamp("2024-01-01") + pd.to_timedelta(TIME, unit="D")).date
    frame.assign(grade=y, who=[f"p{at}" for at in GROUP], day=days).to_csv(items, index=False)
    keys = ["--split-by", "who", "--time", "day"]
    assert command("fit", items, *keys, "-o", tmp_path / "model.json").returncode == 0
    scores = pd.read_csv(io.StringIO(command("predict", tmp_path / "model.json", items).stdout)).score
    assert_allclose(scores, OrdinalAuto().fit(frame, y, **KEYS[2]).predict_score(frame), atol=1e-4)
    [data] = json.loads(command("compare", items, *keys, "--models", "linear", "--json").stdout)["data"]
    assert (data["split_by"], data["time"]) == ("who", "day")


def test_integers_that_look_like_ids_get_a_note():
    (X, y, patient), random = visits(80, 0), np.random.default_rng(0)
    frame = pd.DataFrame(X).add_prefix("x").assign(who=1000 + 7 * patient, row=random.permutation(480))
    frame["shop_id"], frame["age"] = random.integers(50, size=(2, 480))
    frame["dose"] = 20 * y + random.integers(20, size=480)
    frame["pay"] = random.integers(10**5, size=480)
    with pytest.warns(NoteWarning, match='look like ids.*: "who", "row", "shop_id". Leave'):
        OrdinalBoost(n_estimators=5).fit(frame, y)


def test_categories_that_name_small_groups_get_a_note():
    (X, y, patient), random = visits(80, 0), np.random.default_rng(0)
    frame = pd.DataFrame(X).add_prefix("x").assign(who=[f"p{one}" for one in patient])
    frame["town"] = [f"t{one}" for one in random.integers(50, size=480)]
    with pytest.warns(NoteWarning, match='name small groups.*: "who". If'):
        OrdinalBoost(n_estimators=5).fit(frame, y)
