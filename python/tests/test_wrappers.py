"""Frank-Hall and rounded regression around scikit-learn's estimators, and around ours."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from conftest import LABELS, WRAPPERS, as_text, generated, generated_votes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.isotonic import isotonic_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import ordinalis
from ordinalis import FrankHall, OrdinalLinear, OrdinalMargin, Pairs, RoundedRegression, metrics

X, y = generated()


@pytest.fixture(params=WRAPPERS, ids=lambda model: type(model).__name__)
def wrapper(request):
    return clone(request.param)


def test_frank_hall_counts_and_repairs_the_binary_chances():
    noise = np.random.default_rng(0).integers(5, size=len(X))
    forest = RandomForestClassifier(5, random_state=1)
    above = np.column_stack([clone(forest).fit(X, noise > cut).predict_proba(-X)[:, 1] for cut in range(4)])
    assert (np.diff(above) > 0).any()

    def differences(above):
        return -np.diff(above, prepend=1, append=0)

    def floored(chances):
        least, is_zero = 0.5 / ((len(X) + 1) * 5), chances == 0
        return np.where(is_zero, least, chances * (1 - least * is_zero.sum(1, keepdims=True)))

    isotonic, clip = (FrankHall(forest, repair).fit(X, noise) for repair in ("isotonic", "clip"))
    assert_array_equal(isotonic.predict(-X), (above > 0.5).sum(1))
    falling = [isotonic_regression(row, increasing=False) for row in above]
    assert_allclose(isotonic.predict_proba(-X), floored(differences(falling)), atol=1e-12)
    clipped = differences(above).clip(0)
    assert_allclose(clip.predict_proba(-X), floored(clipped / clipped.sum(1, keepdims=True)), atol=1e-12)


def test_an_interval_is_left_out_of_the_cuts_inside_it():
    grades = np.where(np.arange(len(y)) < 40, "low..mid", as_text(y))
    first, second = FrankHall(LogisticRegression(), grades=LABELS).fit(X, grades).estimators_
    assert_allclose(first.coef_, LogisticRegression().fit(X[40:], y[40:] > 0).coef_)
    assert_allclose(second.coef_, LogisticRegression().fit(X, grades == "high").coef_)


@pytest.mark.parametrize("rare", [1, 3, 30])
def test_a_classifier_without_probabilities_is_calibrated(rare):
    kept = (y < 2) | (np.cumsum(y == 2) <= rare)
    model = FrankHall(LinearSVC()).fit(X[kept], y[kept])
    assert metrics.mae(y[kept], model.predict(X[kept])) < 0.3
    assert metrics.rps(y[kept], model.predict_proba(X[kept])) < 0.1


def test_rounded_regression_rounds_positions_not_labels():
    positions = LinearRegression().fit(X, y).predict(X)
    model = RoundedRegression(LinearRegression()).fit(X, 10**y)
    assert_allclose(model.predict_score(X), positions)
    assert_array_equal(model.predict(X), 10 ** positions.round().clip(0, 2))
    ridge = make_pipeline(StandardScaler(), Ridge(30)).fit(X, y)
    assert_allclose(RoundedRegression(penalty=30).fit(X, y).predict_score(X), ridge.predict(X))


def test_a_regressor_that_memorises_still_gives_honest_probabilities():
    X_new, y_new = generated(2000, seed=1)
    assert metrics.log_loss(y_new, RoundedRegression(DecisionTreeRegressor()).fit(X, y).predict_proba(X_new)) < 0.9


def test_weights_reach_the_estimator_also_in_a_pipeline(wrapper):
    weights = np.where(y == 2, 3, 1) * (np.arange(len(y)) > 9)
    repeated = clone(wrapper).fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_score(X)
    assert_allclose(clone(wrapper).fit(X, y, weights).predict_score(X), repeated, atol=1e-3)
    wrapper.set_params(estimator=make_pipeline("passthrough", wrapper.estimator), class_weight={2: 3})
    assert_allclose(wrapper.fit(X[10:], y[10:]).predict_score(X), repeated, atol=1e-3)


def test_absent_grades_keep_their_columns(wrapper):
    model = wrapper.set_params(grades=[-1, 0, 0.5, 1, 2, 3]).fit(X, y)
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(1), 1)
    assert probabilities[:, [0, 2, 5]].mean() < 0.01


def test_the_estimator_gets_the_features_as_they_are(wrapper):
    sparse = clone(wrapper).fit(scipy.sparse.coo_matrix(X), y).predict_score(X)
    assert_allclose(sparse, clone(wrapper).fit(X, y).predict_score(X), atol=1e-3)
    texts = [["awful film", "fine film", "superb film"][grade] for grade in y]
    wrapper.set_params(estimator=make_pipeline(CountVectorizer(), wrapper.estimator), decide="qwk")
    assert_array_equal(wrapper.fit(texts, y).predict(texts), y)


def test_a_scikit_learn_estimator_pickles_but_is_not_saved(wrapper, tmp_path):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = wrapper.set_params(grades=LABELS, decide="qwk").fit(frame, as_text(y))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict_table(frame), model.predict_table(frame))
    with pytest.raises(ValueError, match="pickle it"):
        model.save(tmp_path / "model.json")
    assert list(tmp_path.iterdir()) == []
    model.set_params(estimator=None).fit(frame, as_text(y)).save(tmp_path / "model.json")


def test_our_own_estimator_is_saved_and_gives_what_it_does_from_outside(tmp_path):
    inner = OrdinalLinear(penalty=2)
    FrankHall(inner).fit(X, y).save(tmp_path / "model.json")
    loaded = ordinalis.load(tmp_path / "model.json")
    assert (type(loaded), loaded.estimator.penalty) == (FrankHall, 2)
    assert_allclose(loaded.predict_proba(X), FrankHall(make_pipeline(inner)).fit(X, y).predict_proba(X), atol=1e-12)


def test_open_random_choices_follow_the_seed():
    first, again, other = (
        FrankHall(RandomForestClassifier(3), random_state=seed).fit(X, y).predict_proba(X) for seed in (None, None, 1)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        (FrankHall(LogisticRegression()), {"pairs": Pairs(*generated_votes(y))}, "frank-hall model cannot learn from"),
        (RoundedRegression(Ridge()), {"pairs": Pairs(*generated_votes(y))}, "regression model cannot learn from"),
        (OrdinalMargin(), {"pairs": Pairs(*generated_votes(y))}, "margin model cannot learn from"),
        (FrankHall(KNeighborsClassifier(), class_weight="balanced"), {}, "KNeighborsClassifier cannot learn from"),
        (FrankHall(Ridge()), {}, "must be a classifier"),
        (FrankHall("boost"), {}, "must be a classifier"),
        (FrankHall(LogisticRegression(), "sort"), {}, "repair"),
        (FrankHall(LogisticRegression(), categorical=[0]), {}, "reads X itself"),
        (FrankHall(OrdinalLinear(decide="mode")), {}, "beside the estimator"),
        (RoundedRegression(Ridge(), penalty=2), {}, "default estimator"),
    ],
)
def test_what_cannot_be_used_is_refused_by_name(model, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(X, y, **given)
