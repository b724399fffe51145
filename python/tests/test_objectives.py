import pickle

import lightgbm
import numpy as np
import pytest
import scipy.optimize
import xgboost
from conftest import LABELS, as_text, generated, generated_votes, hide
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from ordinalis import OrdinalLinear, Pairs, metrics
from ordinalis.objectives import Link, Objective

X, y = generated(400)
X_new, y_new = generated(2000, seed=1)
VOTES = generated_votes(y, pairs=2000)
SCORES = X @ [2, -1, 0]

LIGHT = {"num_leaves": 4, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
EXTREME = {"max_depth": 2, "learning_rate": 0.1, "n_jobs": 1}


def native_xgboost(objective):
    booster = xgboost.train(EXTREME, xgboost.DMatrix(X), 100, obj=objective)
    return lambda X: booster.predict(xgboost.DMatrix(X))


BOOSTERS = {
    "lightgbm.train": lambda objective: lightgbm.train({"objective": objective, **LIGHT}, lightgbm.Dataset(X)).predict,
    "LGBMRegressor": lambda objective: lightgbm.LGBMRegressor(objective=objective, **LIGHT).fit(X, 0 * y).predict,
    "xgboost.train": native_xgboost,
    "XGBRegressor": lambda objective: xgboost.XGBRegressor(objective=objective, **EXTREME).fit(X, y + 1000).predict,
}


@pytest.mark.parametrize("train", BOOSTERS.values(), ids=BOOSTERS)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_booster_learns_from_grades_and_from_votes(train):
    def error(objective):
        score = train(objective)
        return metrics.rps(as_text(y_new), objective.link(score(X)).predict_proba(score(X_new)), LABELS)

    best = metrics.rps(y_new, OrdinalLinear().fit(X, y).predict_proba(X_new))
    few = error(Objective(as_text(y), np.arange(400) < 20, grades=LABELS))
    voted = error(Objective(hide(as_text(y), 20), pairs=Pairs(*VOTES), grades=LABELS))
    assert error(Objective(as_text(y), grades=LABELS)) < 1.35 * best
    assert voted < 0.9 * few


def test_the_loss_and_its_derivatives_are_those_of_a_naive_likelihood():
    left, right, won, lost = VOTES
    weights = np.linspace(0.5, 2, 400)

    def naive(scores, thresholds):
        bounds, gap = np.r_[-np.inf, thresholds, np.inf], 0.7 * (scores[left] - scores[right])
        of_grades = weights @ np.log(expit(bounds[y + 1] - scores) - expit(bounds[y] - scores))
        return -of_grades - won @ np.log(expit(gap)) - lost @ np.log(expit(-gap))

    best = scipy.optimize.minimize(lambda thresholds: naive(SCORES + 5, thresholds), [4, 6])
    objective = Objective(y, weights, pairs=Pairs(*VOTES), sharpness=0.7, lapse=0)
    assert objective.loss(SCORES + 5) == pytest.approx(best.fun, rel=1e-6)
    assert_allclose(Objective(y, weights).link(SCORES + 5).thresholds_, best.x, atol=1e-2)
    gradient, hessian = objective(y, SCORES + 5)
    for item in range(5):
        below, above = (naive(SCORES + 5 + step * (np.arange(400) == item), best.x) for step in (-1e-3, 1e-3))
        assert gradient[item] == pytest.approx((above - below) / 2e-3, abs=1e-2)
        assert hessian[item] == pytest.approx((above + below - 2 * best.fun) / 1e-6, rel=1e-2)


def test_an_objective_can_be_used_again_or_pickled():
    objective = Objective(hide(y), pairs=Pairs(*VOTES))
    first, again = native_xgboost(objective), native_xgboost(objective)
    assert_array_equal(first(X), again(X))
    assert_array_equal(first(X), native_xgboost(pickle.loads(pickle.dumps(objective)))(X))


# XGBoost's other methods place their bins by the weights.
EXACT = EXTREME | {"tree_method": "exact"}

WEIGHTED = {
    "lightgbm.train": lambda own, weights: lightgbm.train(
        {"objective": own, **LIGHT}, lightgbm.Dataset(X, weight=weights)
    ).predict(X),
    "LGBMRegressor": lambda own, weights: (
        lightgbm.LGBMRegressor(objective=own, **LIGHT).fit(X, 0 * y, sample_weight=weights).booster_.predict(X)
    ),
    "xgboost.train": lambda own, weights: xgboost.train(
        EXACT, xgboost.DMatrix(X, weight=weights), obj=own
    ).inplace_predict(X),
    "XGBRegressor": lambda own, weights: (
        xgboost.XGBRegressor(objective=own, **EXACT).fit(X, 0 * y, sample_weight=weights).predict(X)
    ),
}


@pytest.mark.parametrize("scores", WEIGHTED.values(), ids=WEIGHTED)
def test_a_boosters_weights_count_once_or_are_refused(scores):
    weights = np.linspace(0.1, 3, 400)
    assert_array_equal(scores(Objective(y, weights), weights), scores(Objective(y, weights), None))
    for objective in (Objective(y), Objective(y, weights[::-1])):
        with pytest.raises(ValueError, match="give them to Objective as sample_weight"):
            scores(objective, weights)


def test_raters_are_named_as_unused():
    with pytest.warns(UserWarning, match="the column rater is not used"):
        Objective(y, pairs=Pairs(*VOTES, rater=np.arange(2000) % 3))


def test_a_link_of_held_out_scores_is_a_linear_model_of_them():
    link = pickle.loads(pickle.dumps(Link(grades=LABELS).fit(SCORES, as_text(y))))
    linear = OrdinalLinear(grades=LABELS).fit(SCORES[:, None], as_text(y))
    assert_allclose(link.predict_proba(SCORES), linear.predict_proba(SCORES[:, None]), atol=5e-3)
    assert list(link.predict_table(SCORES)) == ["grade", "score", "p_low", "p_mid", "p_high"]
    likeliest = link.classes_[link.predict_proba(SCORES).argmax(axis=1)]
    assert_array_equal(link.set_params(decide="mode").predict(SCORES), likeliest)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Objective(y)(y[:100], SCORES[:100]), "100 scores for 400 items\n.*each fold"),
        (lambda: Objective(y)(SCORES, xgboost.DMatrix(X, weight=y + 1)), "weights would be ignored"),
        (lambda: Objective(y).loss(X), "one score for each item"),
        (lambda: Objective(y).link(SCORES).predict([0, np.nan]), "row 1: the score is NaN"),
        (lambda: Objective([None] * 400, pairs=Pairs(*VOTES)).link(SCORES), "votes but no grades"),
        (lambda: Objective(None, pairs=Pairs(*VOTES)), "a missing grade for each item"),
        (lambda: Objective(as_text(y)), "order is unknown"),
        (lambda: Objective(y, lapse=2), "lapse"),
    ],
)
def test_misuse_gets_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
