"""The linear model's variations and tests, against R's figures, hand-worked tables and simulation."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

import ordinalis
from ordinalis import OrdinalLinear, Pairs

X_TABLE, Y_TABLE = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1]}), [1, 2, 3, 1, 2, 3]
T1, T2 = [20, 10, 5, 5, 10, 20], [10, 30, 10, 20, 10, 20]
POVERTY = ["Too Little", "About Right", "Too Much"]


@pytest.fixture
def stats(real_data):
    return lambda name: pd.read_csv(real_data / "stats" / f"{name}.csv")


@pytest.fixture
def reference(real_data):
    return json.loads((real_data / "stats" / "reference.json").read_text())


def generated(rows=400, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"a": random.normal(size=rows), "b c": random.uniform(1, 5, rows)})
    X["kind"] = random.choice(["p", "q", "r"], rows)
    score = X.a + np.log(X["b c"]) + 0.7 * (X.kind == "q")
    return X, np.digitize(score + random.logistic(size=rows), [0, 1, 2.5])


def figures(model):
    return np.r_[model.thresholds_, model.coef_], np.sqrt(np.diag(model.covariance_))


def assert_agrees(model, fit, tolerance=1e-6):
    estimates, errors = figures(model)
    names = [*fit["thresholds"], *(term.replace("=", "") for term in model.terms_)]
    expected = fit["thresholds"] | fit["coefficients"]
    assert_allclose(estimates, [expected[name] for name in names], atol=tolerance)
    assert_allclose(errors[: len(names)], [fit["se"][name] for name in names], atol=tolerance)
    assert model.log_likelihood_ == pytest.approx(fit["logLik"], abs=tolerance)


@pytest.mark.parametrize(
    ("key", "settings", "tolerance"),
    [
        *((f"wine_clm_{link}", {"link": link}, 1e-6) for link in ("logit", "probit", "cloglog", "loglog")),
        ("wine_clm_scale", {"dispersion": ["temp"]}, 1e-6),
        # R finds these by finite differences.
        ("wine_clmm_laplace", {"formula": "rating ~ temp + contact + (1 | judge)"}, 1e-4),
        ("wine_clmm_agq10", {"formula": "rating ~ temp + contact + (1 | judge)", "quadrature": 10}, 1e-4),
    ],
)
def test_wine_agrees_with_r(stats, reference, key, settings, tolerance):
    wine, fit = stats("wine"), reference[key]
    model = OrdinalLinear(**{"formula": "rating ~ temp + contact"} | settings).fit(wine)
    assert_agrees(model, fit, tolerance)
    summary = model.summary().to_dict()
    assert summary["aic"] == pytest.approx(fit["AIC"], abs=1e-4)
    if "predict" in fit:
        assert_allclose(model.predict_proba(pd.DataFrame(fit["predict"]["newdata"])), fit["predict"]["prob"], atol=1e-7)
    if "judge_sd" in fit:
        assert summary["random_intercept"]["std_dev"] == pytest.approx(fit["judge_sd"], abs=1e-4)
        effects = [group["effect"] for group in summary["random_intercept"]["groups"]]
        assert_allclose(effects, fit["conditional_modes"], atol=1e-4)
    if "scale_coefficients" in fit:
        [row] = summary["dispersion"]
        expected = [fit["scale_coefficients"]["tempwarm"], fit["se"]["scale.tempwarm"]]
        assert_allclose([row["estimate"], row["std_error"]], expected, atol=1e-6)


def test_cauchit_agrees_with_r_without_its_finite_outer_thresholds(stats, reference):
    # clm stands 1e5 in for infinity, which this link's tails can tell from it.
    model = OrdinalLinear("cauchit", formula="rating ~ temp + contact").fit(stats("wine"))
    assert_agrees(model, reference["wine_clm_cauchit"], 1e-3)


def test_the_other_shapes_agree_with_r(stats, reference):
    def fit(**settings):
        return OrdinalLinear(formula="rating ~ temp + contact", **settings).fit(stats("wine"))

    nominal, (estimates, errors) = reference["wine_clm_nominal"], figures(fit(non_parallel=["contact"]))
    order = [0, 1, 2, 3, 8, 4, 5, 6, 7]
    expected = np.array([*nominal["thresholds"].values(), *nominal["coefficients"].values()])
    assert_allclose(estimates, expected[order] * np.repeat([1, -1], [5, 4]), atol=1e-6)
    assert_allclose(errors, np.array(list(nominal["se"].values()))[order], atol=1e-6)

    even, model = reference["wine_clm_equidistant"], fit(spacing="equidistant")
    contrasts = np.eye(6)[[0, 1, 4, 5]] - np.outer([0, 1, 0, 0], np.eye(6)[0])
    assert_allclose(contrasts @ figures(model)[0], [*even["thresholds"].values(), *even["coefficients"].values()])
    assert_allclose(contrasts @ model.covariance_ @ contrasts.T, even["vcov"], atol=1e-6)

    for family, key, sign in [("adjacent", "wine_vgam_acat", -1), ("sequential", "wine_vgam_sratio", 1)]:
        vgam, (estimates, errors) = reference[key], figures(fit(family=family))
        assert_allclose(estimates * np.repeat([sign, -sign], [4, 2]), list(vgam["coefficients"].values()), atol=1e-6)
        assert_allclose(errors, list(vgam.get("observed_information", vgam)["se"].values()), atol=1e-6)


def test_the_surveys_and_their_brant_tests_agree_with_r(stats, reference):
    housing = stats("housing")
    formula = "Sat ~ C(Infl, ref=Low) + C(Type, ref=Tower) + C(Cont, ref=Low)"
    model = OrdinalLinear(formula=formula, grades=["Low", "Medium", "High"]).fit(housing, sample_weight=housing.Freq)
    models = {"housing": model}
    models["wvs"] = OrdinalLinear(formula="poverty ~ .", grades=POVERTY).fit(stats("wvs"))
    likely = ["unlikely", "somewhat likely", "very likely"]
    models["ucla"] = OrdinalLinear(formula="apply ~ .", grades=likely).fit(stats("ologit"))
    for name, model in models.items():
        assert_agrees(model, reference[f"{name}_clm"])
        assert_agrees(model, reference[f"{name}_polr"], 1e-4)
        if brant := reference.get(f"{name}_brant"):
            assert model.brant_test()[:2] == pytest.approx((brant["omnibus"]["chi2"], brant["omnibus"]["df"]))
            found = {row["term"]: row["statistic"] for row in model.summary().to_dict()["brant_tests"][1:]}
            assert found == pytest.approx({term: one["chi2"] for term, one in brant["per_term"].items()}, rel=1e-5)
    assert "--set non_parallel=degree,country\n" in str(models["wvs"].summary())


def test_likelihood_ratio_tests_agree_with_r(stats, reference):
    wine = stats("wine")
    model = OrdinalLinear(formula="rating ~ temp + contact").fit(wine)
    for row in model.summary().to_dict()["parallel_tests"][1:]:
        expected = reference["wine_nominal_test"]["table"][row["term"]]
        assert (row["statistic"], row["df"]) == pytest.approx((expected["LRT"], expected["Df"]), abs=1e-5)
        wider = OrdinalLinear(formula=model.formula, dispersion=[row["term"]]).fit(wine)
        expected = reference["wine_scale_test"]["table"][row["term"]]
        assert model.likelihood_ratio_test(wider) == pytest.approx((expected["LRT"], 1, expected["Pr(>Chi)"]))


def test_odds_ratios_intervals_and_effects_of_a_hand_worked_table():
    for intervals, ends in [("wald", [2.9863, 21.4313]), ("profile", [3.0801, 22.3270])]:
        summary = OrdinalLinear(intervals=intervals).fit(X_TABLE, Y_TABLE, T1).summary()
        assert_allclose(summary.to_frame().filter(like="odds_ratio").iloc[0], [8, *ends], atol=1e-4)
    effects = summary.to_frame("marginal_effects")
    assert_allclose(effects.estimate, [-3 / 7, 0, 3 / 7], atol=1e-9)
    model = OrdinalLinear().fit(X_TABLE, Y_TABLE, T1)
    # The delta method by hand, for the lowest grade.
    at_0, at_1 = 4 / 7 * 3 / 7, 1 / 7 * 6 / 7
    gradient = np.array([at_1 - at_0, 0, -at_1])
    assert effects.std_error[0] == pytest.approx(np.sqrt(gradient @ model.covariance_ @ gradient))
    low, high = model.predict_interval(X_TABLE)
    assert_allclose([low[0, 0], high[0, 0]], expit(0.287682 + np.array([-1, 1]) * 1.959964 * 0.335824), atol=1e-6)


def test_lines_that_are_not_parallel_are_found_freed_and_kept_valid():
    model = OrdinalLinear().fit(X_TABLE, Y_TABLE, T2)
    assert model.coef_ == pytest.approx(0, abs=1e-9)
    assert model.brant_test()[:2] == pytest.approx((15.832, 1), abs=1e-3)
    assert model.summary().to_dict()["not_parallel"] == ["x"]
    free = OrdinalLinear(non_parallel=["x"]).fit(X_TABLE, Y_TABLE, T2)
    assert dict(zip(free.terms_, free.coef_, strict=True)) == pytest.approx({"x @ 1|2": -0.980829, "x @ 2|3": 0.980829})
    assert free.likelihood_ratio_test(model)[:2] == pytest.approx((17.26, 1), abs=5e-3)
    with pytest.warns(UserWarning, match="cross for 1 item"):
        far = free.predict_proba(pd.DataFrame({"x": [-50, 50]}))
    assert (far >= 0).all()
    assert_allclose(far.sum(axis=1), 1)


def test_a_formula_is_its_columns_made_by_hand_and_is_saved(tmp_path):
    X, y = generated()
    model = OrdinalLinear(formula="y ~ a * C(kind, ref=q) + log(b c) + I(a^2)").fit(X, y)
    p, r = X.kind == "p", X.kind == "r"
    by_hand = np.column_stack([X.a, p, r, np.log(X["b c"]), X.a**2, X.a * p, X.a * r])
    plain = OrdinalLinear().fit(by_hand, y)
    assert_allclose(figures(model), figures(plain), atol=1e-8)
    model.save(tmp_path / "model.json")
    assert_allclose(ordinalis.load(tmp_path / "model.json").predict_proba(X), plain.predict_proba(by_hand), atol=1e-9)
    tests = {row["term"]: row for row in model.summary().to_dict()["term_tests"]}
    without = OrdinalLinear().fit(by_hand[:, :5], y)
    assert tests["a:kind"]["statistic"] == pytest.approx(2 * (plain.log_likelihood_ - without.log_likelihood_))
    assert tests["a"]["reason"] == "it is part of a:kind"
    slopes = (model.predict_proba(X.assign(a=X.a + 1e-6)) - model.predict_proba(X)).mean(axis=0) / 1e-6
    assert_allclose(model.summary().to_frame("marginal_effects").estimate[:4], slopes, atol=1e-5)


def test_polynomials_and_splines_span_what_they_should():
    X, y = generated()
    likelihoods = [
        OrdinalLinear(formula=formula).fit(X, y).log_likelihood_
        for formula in ("poly(a, 3)", "a + I(a^2) + I(a^3)", "ns(a, 1)", "a", "y ~ 1")
    ]
    shares = np.bincount(y)
    assert_allclose(likelihoods[1::2], likelihoods[:4:2])
    assert likelihoods[4] == pytest.approx(shares @ np.log(shares / len(y)))


def doses():
    X, y = generated()
    return X.assign(dose=np.array([0, 2.5, 10])[np.arange(400) % 3], flag=X["b c"] > 3), y


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("factor(dose) + dose:a", lambda X: [X.dose == 2.5, X.dose == 10, X.dose * X.a]),
        ("C(dose, ref=10) + a:log1p(dose)", lambda X: [X.dose == 0, X.dose == 2.5, X.a * np.log1p(X.dose)]),
        ("dose + a + a:C(dose)", lambda X: [X.dose, X.a, X.a * (X.dose == 2.5), X.a * (X.dose == 10)]),
        ("C(dose) + . - dose - kind - flag - b c", lambda X: [X.dose == 2.5, X.dose == 10, X.a]),
        ("C(kind, ref=q) + kind:a", lambda X: [X.kind == "p", X.kind == "r", *(X.a * (X.kind == k) for k in "qpr")]),
        ("a:flag", lambda X: [X.a * X.flag]),
        ("a:C(flag)", lambda X: [X.a * ~X.flag, X.a * X.flag]),
    ],
)
def test_a_factor_converts_only_its_own_mention(formula, columns, tmp_path):
    X, y = doses()
    model, by_hand = OrdinalLinear(formula=formula).fit(X, y), np.column_stack(columns(X)).astype(float)
    plain = OrdinalLinear().fit(by_hand, y)
    assert_allclose(figures(model), figures(plain), atol=1e-7)
    model.save(tmp_path / "model.json")
    assert_allclose(ordinalis.load(tmp_path / "model.json").predict_proba(X), plain.predict_proba(by_hand), atol=1e-8)


def test_a_column_that_is_read_both_ways_is_known_only_at_its_levels():
    X, y = doses()
    model = OrdinalLinear(formula="factor(dose) + dose:a").fit(X, y)
    assert model.terms_.tolist() == ["factor(dose)=2.5", "factor(dose)=10", "dose:a"]
    effects = model.summary().to_dict()["marginal_effects"]
    assert {row["name"] for row in effects if row["estimate"] is not None} == {"a"}
    with pytest.raises(ValueError, match=r"row 0: factor\(dose\) has no level 1"):
        model.predict(X.assign(dose=X.dose + 1))


def test_a_setting_names_a_factor_by_its_column():
    X, y = doses()
    terms = [OrdinalLinear(formula="C(dose) + a", non_parallel=[name]).fit(X, y).terms_ for name in ("dose", "C(dose)")]
    assert terms[0].tolist() == terms[1].tolist()
    assert len(terms[0]) == 1 + 2 * 3


def test_the_dot_leaves_out_an_offsets_column_unless_it_is_named():
    X, y = generated()
    for formula, terms in (("y ~ . + offset(a)", ["b c"]), ("y ~ . + a + offset(a)", ["b c", "a"])):
        assert OrdinalLinear(formula=formula).fit(X[["a", "b c"]], y).terms_.tolist() == terms


def test_an_offset_is_a_coefficient_held_at_one():
    X, y = generated()
    free = OrdinalLinear(formula="a + kind").fit(X, y)
    held = OrdinalLinear(formula="offset(known) + kind").fit(X.assign(known=free.coef_[0] * X.a), y)
    assert_allclose(figures(held)[0], np.delete(figures(free)[0], 3), atol=1e-8)


def test_rows_with_missing_cells_are_dropped_and_counted():
    X, y = generated()
    X.loc[:19, "a"] = np.nan
    model = OrdinalLinear().fit(X, y)
    assert_allclose(figures(model), figures(OrdinalLinear().fit(X[20:], y[20:])), atol=1e-9)
    assert "380 used, 20 dropped" in str(model.summary())
    with pytest.raises(ValueError, match="different rows"):
        model.likelihood_ratio_test(OrdinalLinear(formula="kind").fit(X, y))
    assert "a (missing)" in OrdinalLinear(missing="indicator").fit(X, y).terms_


def test_free_slopes_without_a_maximum_are_named_and_penalised():
    with pytest.warns(ConvergenceWarning, match='separation: "x"'):
        model = OrdinalLinear(non_parallel=["x"]).fit(X_TABLE, Y_TABLE, [20, 10, 5, 0, 10, 20])
    with pytest.raises(ValueError, match="no Brant test: a penalty"):
        model.brant_test()


def test_a_random_intercept_predicts_for_known_and_new_groups():
    random = np.random.default_rng(1)
    groups, X = np.arange(1200) % 40, random.normal(size=(1200, 1))
    effects = 1.5 * random.normal(size=40)
    y = np.digitize(X[:, 0] + effects[groups] + random.logistic(size=1200), [-1, 1])
    model = OrdinalLinear().fit(X, y, groups=groups)
    assert np.corrcoef(model.for_groups(range(40)).predict_score(np.zeros((40, 1))), effects)[0, 1] > 0.93
    spread = model.summary().to_dict()["random_intercept"]["std_dev"]
    averaged = expit(model.thresholds_[0] - spread * random.normal(size=400_000)).mean()
    for new in (model, model.for_groups(["unseen"])):
        assert new.predict_proba([[0.0]])[0, 0] == pytest.approx(averaged, abs=2e-3)
        low, high = new.predict_interval([[0.0]])
        assert low[0, 0] < averaged < high[0, 0]


def test_the_sandwich_of_two_grades_is_that_of_logistic_regression():
    X, y = generated()
    X, y, clusters = X[["a"]], y > 1, np.arange(400) // 8
    model = OrdinalLinear().fit(X, y)
    gradients = np.c_[-np.ones(400), X] * (y - model.predict_proba(X)[:, 1])[:, None]
    summed = np.add.reduceat(gradients, np.arange(0, 400, 8))
    for fitted, meat in [
        (OrdinalLinear(errors="robust").fit(X, y), gradients.T @ gradients),
        (OrdinalLinear(cluster="c").fit(X.assign(c=clusters), y), summed.T @ summed * 50 / 49),
    ]:
        assert_allclose(fitted.covariance_, model.covariance_ @ meat @ model.covariance_, rtol=1e-6)
        assert_allclose(fitted.predict_proba(X), model.predict_proba(X))


def plain_sample(random):
    X = random.normal(size=(300, 2))
    return OrdinalLinear(tests=False).fit(X, np.digitize(X[:, 0] + random.logistic(size=300), [-1, 1])), 0, 1


def clustered_sample(random):
    """A column that does nothing, and that varies by cluster as the noise does."""
    cluster = np.arange(1000) // 5
    X = pd.DataFrame({"x": random.normal(size=200)[cluster], "cluster": cluster})
    y = np.digitize(2 * random.normal(size=200)[cluster] + random.logistic(size=1000), [-1, 1])
    return OrdinalLinear(cluster="cluster", tests=False).fit(X, y), 0, 0


def voted_sample(random):
    """Items have a part of their own, which all of their votes share. The second column does nothing."""
    X = random.normal(size=(300, 2))
    score, left = X[:, 0] + random.normal(size=300), random.integers(300, size=1500)
    right = (left + random.integers(1, 300, size=1500)) % 300
    won = random.random(1500) < expit(score[left] - score[right])
    y = np.where(np.arange(300) < 100, np.digitize(score + random.logistic(size=300), [-1, 1]), np.nan)
    return OrdinalLinear(tests=False).fit(X, y, pairs=Pairs(left, right, won, ~won)), 1, 0


@pytest.mark.parametrize("sample", [plain_sample, clustered_sample, voted_sample])
def test_intervals_cover_as_often_as_they_say(sample):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        model, term, truth = sample(random)
        row = model.summary().to_dict()["coefficients"][term]
        covered.append(row["low"] < truth < row["high"])
    print(f"coverage {np.mean(covered):.3f}")
    # With votes an error is the larger of two estimates, so it leans to the wide side.
    assert 0.93 <= np.mean(covered) <= (0.985 if sample is voted_sample else 0.97)
