"""One battery over every estimator whose model lives in the core."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ESTIMATORS, EXPORTED, LABELS, WRAPPERS, as_text, generated, generated_votes, hide
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import ordinalis
from ordinalis import OrdinalLinear, Pairs, _core

X, y = generated()


def test_the_battery_covers_every_estimator():
    kinds = {kind for kind in EXPORTED if isinstance(kind, type) and issubclass(kind, ordinalis.OrdinalClassifier)}
    bases = {ordinalis.OrdinalClassifier, ordinalis.OrdinalEstimator}
    assert kinds - bases == {*ESTIMATORS, *map(type, WRAPPERS)}


def test_a_signature_has_the_cores_settings_and_defaults(estimator):
    core = json.loads(_core.complete_settings(json.dumps({"model": estimator._model_name})))
    ours = json.loads(estimator()._settings())
    assert ours.keys() == core.keys()
    core |= {"estimator": None} if "estimator" in core else {}
    # None leaves a default to the core, but only where there is no value to show.
    assert {name: core[name] if value is None and not core[name] else value for name, value in ours.items()} == core


def test_every_parameter_is_documented(estimator):
    assert [field.name for field in dataclasses.fields(estimator) if field.name not in estimator.__doc__] == []


def test_text_grades_are_sorted_for_scikit_learn_and_ordered_for_people(estimator):
    model, numeric = estimator(grades=LABELS).fit(X, as_text(y)), estimator().fit(X, y)
    assert model.grades_.tolist() == LABELS
    assert model.classes_.tolist() == ["high", "low", "mid"]
    assert_array_equal(model.predict(X), as_text(numeric.predict(X)))
    assert_array_equal(model.predict_proba(X), numeric.predict_proba(X)[:, [2, 0, 1]])

    table = model.predict_table(X)
    assert list(table) == ["grade", "score", "p_low", "p_mid", "p_high"]
    assert table.grade.cat.ordered
    assert table.grade.cat.categories.tolist() == LABELS
    assert_array_equal(table.grade, model.predict(X))
    assert_array_equal(table.score, model.predict_score(X))
    assert_array_equal(table.iloc[:, 2:], numeric.predict_proba(X))


def test_mode_is_the_likeliest_class(estimator):
    model = estimator(grades=LABELS, decide="mode").fit(X, as_text(y))
    probabilities = model.predict_proba(X)
    assert_array_equal(
        probabilities[range(len(X)), np.searchsorted(model.classes_, model.predict(X))], probabilities.max(1)
    )


def test_a_saved_or_pickled_model_is_the_same(estimator, tmp_path):
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=["u", "v", None] * 50)
    model = estimator(grades=LABELS, decide="mode", random_state=3).fit(frame, as_text(y))
    model.save(tmp_path / "model.json")
    for copy in (ordinalis.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is estimator
        assert copy.get_params() == model.get_params()
        assert copy.feature_names_in_.tolist() == list(frame)
        pd.testing.assert_frame_equal(copy.predict_table(frame), model.predict_table(frame))
        assert str(copy.summary()) == str(model.summary())


def test_threads_change_nothing(estimator):
    X, y = generated(3000)
    one, three = (estimator(n_jobs=threads).fit(X, y).predict_proba(X) for threads in (1, 3))
    assert_array_equal(one, three)


def test_one_row_is_graded_as_in_a_batch(estimator):
    model = estimator().fit(X, y)
    assert_allclose(model.predict_proba(X[:1]), model.predict_proba(X)[:1], rtol=1e-12)
    assert model.predict_proba(X[:0]).shape == (0, 3)


def test_nothing_works_before_a_fit(estimator, tmp_path):
    for call in (lambda model: model.predict(X), estimator.summary, lambda model: model.save(tmp_path / "model.json")):
        with pytest.raises(NotFittedError):
            call(estimator())


def test_votes_help_scarce_grades():
    X_new, y_new = generated(2000, seed=1)
    alone = OrdinalLinear(penalty="auto").fit(X[:8], y[:8])
    voted = OrdinalLinear(penalty="auto").fit(X, hide(y, 8), pairs=Pairs(*generated_votes(y)))
    assert ordinalis.metrics.mae(y_new, voted.predict(X_new)) < ordinalis.metrics.mae(y_new, alone.predict(X_new))


def test_votes_alone_give_scores_and_ranks():
    model = OrdinalLinear().fit(X, None, pairs=Pairs(*generated_votes(y)))
    table = model.predict_table(pl.DataFrame(X))
    assert table.columns == ["score", "rank"]
    assert table["rank"][int(table["score"].arg_max())] == 1
    for method in (model.predict, model.predict_proba):
        with pytest.raises(ValueError, match="votes but no grades"):
            method(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalty": -1}, "penalty"),
        ({"penalty": "strong"}, "penalty"),
        ({"penalty": np.nan}, "penalty"),
        ({"decide": "mean"}, "decide"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"categorical": [7]}, "categorical"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        OrdinalLinear(**settings).fit(X, y)


def test_numpy_settings_are_taken():
    model = ordinalis.OrdinalNeighbors(np.int64(3), random_state=np.random.RandomState(0)).fit(X, y)
    assert_array_equal(model.predict(X), ordinalis.OrdinalNeighbors(3).fit(X, y).predict(X))


def test_files_fail_with_the_usual_exceptions(tmp_path):
    with pytest.raises(FileNotFoundError):
        ordinalis.load(tmp_path / "absent.json")
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(ValueError, match=r"other\.json"):
        ordinalis.load(tmp_path / "other.json")
    with pytest.raises(OSError, match="absent"):
        OrdinalLinear().fit(X, y).save(tmp_path / "absent" / "model.json")
