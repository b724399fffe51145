"""Inside scikit-learn's tools, an estimator is right or raises. It is never silently wrong."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from conftest import ESTIMATORS, LABELS, WRAPPERS, as_text, generated, generated_votes, hide
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ordinalis import OrdinalLinear, Pairs, metrics

X, y = generated()
FOLDS = KFold(3)
MODELS = [estimator() for estimator in ESTIMATORS] + WRAPPERS


@pytest.fixture(params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


def by_hand(model, method="predict"):
    folds = FOLDS.split(X)
    return np.concatenate([getattr(clone(model).fit(X[train], y[train]), method)(X[test]) for train, test in folds])


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks(model):
    # Text grades with no order are refused on purpose, and a random split cannot treat a weight as repeated rows.
    excused = ("check_classifiers_classes", "check_sample_weight_equivalence")
    results = check_estimator(model.set_params(decide="mode"), on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert {name: error for name, error in failed.items() if not name.startswith(excused)} == {}


def test_cross_validation_of_text_grades_is_that_of_their_positions(model):
    expected = by_hand(model)
    model.set_params(grades=LABELS)
    assert_array_equal(cross_val_predict(model, X, as_text(y), cv=FOLDS), as_text(expected))
    errors = cross_val_score(model, X, as_text(y), cv=FOLDS, scoring=metrics.scorer("mae"), n_jobs=2)
    assert errors.mean() == pytest.approx(-np.abs(expected - y).mean())
    assert cross_val_score(model, X, as_text(y), cv=FOLDS).mean() == pytest.approx((expected == y).mean())


def test_a_search_over_a_pipeline_knows_the_order(model):
    pipeline = make_pipeline(StandardScaler(), model.set_params(grades=LABELS))
    scoring = {name: metrics.scorer(name) for name in ("qwk", "rps")}
    grid = {f"{pipeline.steps[1][0]}__decide": ["median", "mode"]}
    search = GridSearchCV(pipeline, grid, scoring=scoring, refit="qwk", cv=FOLDS).fit(X, as_text(y))
    numeric = make_pipeline(StandardScaler(), clone(model).set_params(grades=None))
    assert_allclose(search.cv_results_["mean_test_rps"], -metrics.rps(y, by_hand(numeric, "predict_proba")))
    assert metrics.scorer("mae")(search, X, as_text(y)) == -metrics.mae(as_text(y), search.predict(X), LABELS)


def test_calibration_of_text_grades_is_that_of_their_positions(model):
    numeric = CalibratedClassifierCV(model, cv=FOLDS).fit(X, y)
    text = CalibratedClassifierCV(clone(model).set_params(grades=LABELS), cv=FOLDS).fit(X, as_text(y))
    assert_allclose(text.predict_proba(X), numeric.predict_proba(X)[:, [2, 0, 1]])
    assert metrics.scorer("rps")(text, X, as_text(y)) == pytest.approx(metrics.scorer("rps")(numeric, X, y))


RECODERS = {
    "stacking": lambda model, y: StackingClassifier([("ours", model)], cv=2).fit(X, y).predict_proba(X),
    "voting": lambda model, y: VotingClassifier([("ours", model)], voting="soft").fit(X, y).predict_proba(X),
    "bagging": lambda model, y: BaggingClassifier(model, 2, random_state=0).fit(X, y).predict_proba(X),
    "cross_val_predict": lambda model, y: cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba"),
}


@pytest.mark.parametrize("recoder", RECODERS.values(), ids=RECODERS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tools_that_recode_grades_work_on_numbers_and_raise_on_text(model, recoder):
    assert metrics.mae(y, recoder(model, 10 * y + 5).argmax(axis=1)) < 0.4
    with pytest.raises(ValueError, match="recode grades"):
        recoder(model.set_params(grades=LABELS), as_text(y))
    with pytest.raises(ValueError, match="recode grades"):
        recoder(model.set_params(grades=[1, 2, 3]), y + 1)


@pytest.mark.filterwarnings("ignore:the votes form")
@pytest.mark.parametrize("routing", [False, True])
def test_pairs_pass_through_a_pipeline_and_a_search(routing):
    # As many pairs as rows, which must not make scikit-learn split them like rows.
    left, right, won, lost = generated_votes(y, pairs=len(y))
    known, ids = np.where(np.arange(150) % 3, None, as_text(y)), np.arange(150) + 1000
    pairs = Pairs(ids[left], ids[right], won, lost, unknown="drop")
    with sklearn.config_context(enable_metadata_routing=routing):
        model, prefix = OrdinalLinear(grades=LABELS), "" if routing else "ordinallinear__"
        pipeline = make_pipeline(StandardScaler(), model.set_fit_request(pairs=True, ids=True) if routing else model)
        search = GridSearchCV(pipeline, {"ordinallinear__penalty": [1]}, scoring=metrics.scorer("rps"), cv=FOLDS)
        search.fit(X, known, **{f"{prefix}pairs": pairs, f"{prefix}ids": ids})

    inside, scaled = (left < 100) & (right < 100), StandardScaler().fit(X[:100]).transform(X)
    within = Pairs(left[inside], right[inside], won[inside], lost[inside])
    last_fold = OrdinalLinear(penalty=1, grades=LABELS).fit(scaled[:100], known[:100], pairs=within)
    expected = metrics.rps(known[100:], last_fold.predict_proba(scaled[100:]), LABELS)
    assert search.cv_results_["split2_test_score"] == pytest.approx(-expected)


def test_pairs_by_position_do_not_survive_a_split():
    with pytest.raises(ValueError, match="no item"):
        cross_val_predict(OrdinalLinear(), X, hide(y, 120), cv=FOLDS, params={"pairs": Pairs(*generated_votes(y))})


@pytest.mark.parametrize("asked", [True, False, "importance", "nothing"])
@pytest.mark.parametrize("several", [False, True])
def test_scorers_take_routed_weights_as_scikit_learns_do(asked, several):
    weights = np.linspace(0.1, 3, 150)
    given = {"sample_weight": weights} | ({"importance": weights[::-1]} if asked == "importance" else {})

    def scores(scorer):
        scorer = scorer if asked == "nothing" else scorer.set_score_request(sample_weight=asked)
        model = OrdinalLinear().set_fit_request(sample_weight=True)
        search = GridSearchCV(model, {"penalty": [1]}, scoring={"score": scorer} if several else scorer, cv=FOLDS)
        try:
            return clone(search.set_params(refit=False)).fit(X, y, **given).cv_results_["mean_test_score"].tolist()
        except UnsetMetadataPassedError:
            return "refused"

    with sklearn.config_context(enable_metadata_routing=True):
        assert scores(metrics.scorer("mae")) == scores(make_scorer(metrics.mae, greater_is_better=False))


def test_scorers_count_half_stars_as_steps():
    errors = cross_val_score(OrdinalLinear(), X, y / 2 + 1, cv=FOLDS, scoring=metrics.scorer("mae"))
    assert errors.mean() == pytest.approx(-np.abs(by_hand(OrdinalLinear()) - y).mean())


def test_scorers_take_a_grade_that_training_lacked():
    model = OrdinalLinear().fit(X[y < 2], y[y < 2])
    widened = np.c_[model.predict_proba(X), np.zeros(150)]
    assert metrics.scorer("rps")(model, X, y) == -metrics.rps(y, widened)


def test_scorers_judge_other_libraries_estimators():
    peer, expected = LogisticRegression().fit(X, as_text(y)), LogisticRegression().fit(X, y)
    for name in ("mae", "rps"):
        value = pytest.approx(metrics.scorer(name)(expected, X, y))
        assert metrics.scorer(name, LABELS)(peer, X, as_text(y)) == value
        assert metrics.scorer(name)(peer, X, pd.Categorical(as_text(y), LABELS, ordered=True)) == value
        with pytest.raises(ValueError, match="order is unknown"):
            metrics.scorer(name)(peer, X, as_text(y))
