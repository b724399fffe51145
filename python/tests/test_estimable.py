"""What a fit reports means what its label says, and what the data cannot tell is withheld."""

import warnings

import numpy as np
import pandas as pd
import pytest
from conftest import WRAPPERS, generated
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.base import clone
from sklearn.feature_selection import RFE

import ordinalis
from ordinalis import NoteWarning, OrdinalLinear, Pairs


def sites(rows=300):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=rows), "site": np.resize(["east", "north", "south"], rows)})
    X["arm"] = random.choice(["u", "v"], rows)
    return X, np.digitize(X.x + np.resize([1.5, -1, 0], rows) + random.logistic(size=rows), [-1, 1])


def estimable(model):
    effects = model.summary().to_dict()["marginal_effects"]
    return {row["name"]: row["estimate"] is not None for row in effects}


def test_effects_that_reach_an_empty_cell_are_withheld():
    X, y = sites()
    kept = ((X.site != "south") | (X.arm != "v")).to_numpy()
    model = OrdinalLinear(formula="y ~ x + site * arm").fit(X[kept], y[kept])
    assert estimable(model) == {"x": True, "site=north": True, "site=south": False, "arm=v": False}
    assert "not estimable" in str(model.summary())
    renamed = OrdinalLinear(formula=model.formula).fit(X[kept].replace({"south": "a"}), y[kept])
    assert estimable(renamed) == {"x": True, "site=east": False, "site=north": False, "arm=v": False}


def test_effects_of_aliased_columns_are_withheld():
    X, y = sites()
    model = OrdinalLinear().fit(X.assign(coast=X.site == "south", double=2 * X.x), y)
    assert estimable(model) == {"x": False, "site=north": False, "site=south": False, "arm=v": True}


def test_a_level_of_rows_without_weight_is_unseen(estimator, tmp_path):
    X, y = sites()
    estimator().fit(X, y, 1.0 * (X.site != "east")).save(tmp_path / "model.json")
    model = ordinalis.load(tmp_path / "model.json")
    with pytest.warns(NoteWarning, match="not seen in training.*east"):
        found = model.predict_proba(X.assign(site="east"))
    assert_allclose(found, model.predict_proba(X.assign(site="nowhere")))


def test_a_level_of_rows_without_evidence_is_unseen_but_a_vote_counts():
    X, y = sites()
    X.loc[0, "site"] = "voted"
    y = np.where(X.site.isin(["east", "voted"]), np.nan, y)
    model = OrdinalLinear(penalty=1).fit(X, y, pairs=Pairs([0, 1], [1, 2], [3, 1], [1, 2]))
    east, voted, nowhere = (model.predict_score(X.assign(site=site)) for site in ("east", "voted", "nowhere"))
    assert_allclose(east, nowhere)
    assert not np.allclose(voted, nowhere)


@pytest.mark.parametrize("formula", [None, "y ~ x + site * arm"])
def test_a_level_of_dropped_rows_is_unseen(formula):
    X, y = sites()
    is_used = (X.site != "south").to_numpy()
    model = OrdinalLinear(formula=formula).fit(X.assign(x=X.x.where(is_used)), y)
    expected = OrdinalLinear(formula=formula).fit(X[is_used], y[is_used])
    assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("settings", [{}, {"non_parallel": ["site"]}, {"formula": "y ~ x + C(site, ref=north)"}])
def test_a_tiny_penalty_reports_what_no_penalty_does(settings, tmp_path):
    X, y = sites()
    plain = OrdinalLinear(**settings).fit(X, y)
    OrdinalLinear(**settings, penalty=1e-4).fit(X, y).save(tmp_path / "model.json")
    penalised = ordinalis.load(tmp_path / "model.json")
    assert penalised.terms_.tolist() == plain.terms_.tolist()
    for name in ("coef_", "thresholds_", "covariance_"):
        assert_allclose(getattr(penalised, name), getattr(plain, name), atol=1e-3)
    assert_allclose(penalised.predict_score(X), plain.predict_score(X), atol=1e-3)


def test_a_penalised_fit_is_its_coefficients_and_thresholds():
    X, y = sites()
    model = OrdinalLinear(penalty=20).fit(X, y)
    scores = pd.get_dummies(X, prefix_sep="=")[model.terms_].to_numpy(float) @ model.coef_
    assert_allclose(model.predict_score(X), scores, atol=1e-9)
    assert_allclose(model.predict_proba(X)[:, 0], expit(model.thresholds_[0] - scores), atol=1e-9)


def test_a_dropped_column_keeps_its_place():
    X, y = generated()
    wide = np.c_[np.ones(len(X)), X[:, 0], 2 * X[:, 0], X[:, 1:]]
    model, narrow = (OrdinalLinear(intervals="profile").fit(table, y) for table in (wide, X))
    assert model.terms_.tolist() == ["x0", "x1", "x2", "x3", "x4"]
    assert_allclose(model.coef_, np.insert(narrow.coef_, [0, 1], 0))
    expected = np.insert(np.insert(narrow.covariance_, [2, 3], np.nan, axis=0), [2, 3], np.nan, axis=1)
    assert_allclose(model.covariance_, expected)
    assert_allclose(model.summary().to_frame().low, narrow.summary().to_frame().low)
    assert RFE(OrdinalLinear(), n_features_to_select=2).fit(wide, y).get_support(True).tolist() == [1, 3]


def test_few_rows_a_grade_and_curves_that_cross_give_only_the_score_test():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 2))
    y = np.digitize(X[:, 0] + random.logistic(size=200), np.linspace(-4, 4, 10))
    parallel = OrdinalLinear().fit(X, y)
    assert all(row["by_score"] for row in parallel.summary().to_dict()["parallel_tests"])
    assert "all terms (score test)" in str(parallel.summary())
    with pytest.raises(ValueError, match="fewer than 5 rows"):
        parallel.brant_test()
    with pytest.warns(UserWarning, match="cross"):
        free = OrdinalLinear(non_parallel=["."]).fit(X, y)
    assert "cross" in free.summary().to_dict()["untested"]
    with pytest.raises(ValueError, match="cross"):
        free.likelihood_ratio_test(parallel)


def test_the_score_test_of_two_groups_is_pearsons():
    """Free slopes saturate this model, and then the two statistics are one."""
    X, counts = np.repeat([[0], [1]], 4, axis=0), np.array([9, 1, 6, 4, 3, 2, 4, 12])
    model = OrdinalLinear().fit(X, np.tile(range(4), 2), counts)
    expected = (counts.reshape(2, 4).sum(axis=1, keepdims=True) * model.predict_proba([[0], [1]])).ravel()
    test = model.summary().to_dict()["parallel_tests"][0]
    assert (test["statistic"], test["df"]) == pytest.approx((((counts - expected) ** 2 / expected).sum(), 2))


WEIGHTS = {
    "survey weights": [20_000.5 + np.arange(300), 80.0 + np.arange(300)],
    "shares": [np.full(300, 1 / 300)],
}


def assert_warns_of_weights(model):
    X, y = generated(300)
    for kind, cases in WEIGHTS.items():
        for weights in cases:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                model.fit(X, y, weights)
            assert any(kind in str(one.message) and one.category is not NoteWarning for one in caught)
    with pytest.raises(ValueError, match="1e300 is too large"):
        model.fit(X, y, np.full(300, 1e300))


def test_weights_that_are_no_counts_get_a_warning(estimator):
    assert_warns_of_weights(estimator())


@pytest.mark.parametrize("wrapper", WRAPPERS, ids=repr)
def test_a_wrapper_warns_of_them_too(wrapper):
    assert_warns_of_weights(clone(wrapper))


@pytest.mark.parametrize(
    "settings",
    [{"formula": "y ~ x + k + (1 | k)"}, {"formula": "y ~ x:k", "group": "k"}, {"formula": "y ~ k", "cluster": "k"}],
)
def test_a_number_in_a_formula_cannot_label_groups_too(settings):
    X, y = sites()
    with pytest.raises(ValueError, match="cannot both label groups"):
        OrdinalLinear(**settings).fit(X.assign(k=np.arange(300) % 10), y)


def test_categories_can_be_a_term_and_clusters():
    X, y = sites()
    X["k"] = np.arange(300) % 4
    for formula, settings in [("y ~ C(k)", {}), ("y ~ k", {"categorical": ["k"]})]:
        assert len(OrdinalLinear(formula=formula, cluster="k", **settings).fit(X, y).coef_) == 3
    assert len(OrdinalLinear(formula="y ~ site", cluster="site").fit(X, y).coef_) == 2
