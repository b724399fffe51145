import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.stats
import sklearn.metrics as sk
from conftest import LABELS, as_text, generated
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.pipeline import make_pipeline

from ordinalis import OrdinalLinear, metrics

X, y = generated()


def test_known_values():
    assert metrics.qwk(as_text([0, 0, 1, 1, 2, 2]), as_text([0, 1, 1, 2, 2, 1]), LABELS) == pytest.approx(4 / 7)
    assert metrics.qwk([1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5]) == pytest.approx(0.423077, abs=1e-6)
    assert metrics.macro_mae([0, 0, 2], [0, 1, 1]) == 0.75
    assert metrics.rps(["mid"], [[0.3, 0.2, 0.5]], LABELS) == pytest.approx(0.065)
    assert metrics.off_by([-2, 0, 0, 0], [1, 2, 1, 0], k=3) == 0.25
    assert metrics.off_by_2([-2, 0, 0, 0], [1, 2, 1, 0]) == 0.5


def test_metrics_agree_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    guess, weights, chances = np.clip(y + rng.integers(-1, 2, 150), 0, 2), rng.random(150), rng.dirichlet([1] * 3, 150)
    weighted = {"sample_weight": weights}
    for ours, theirs in [
        (metrics.mae, sk.mean_absolute_error(y, guess, **weighted)),
        (metrics.zero_one, sk.zero_one_loss(y, guess, **weighted)),
        (metrics.qwk, sk.cohen_kappa_score(y, guess, weights="quadratic", **weighted)),
        (metrics.linear_kappa, sk.cohen_kappa_score(y, guess, weights="linear", **weighted)),
        (metrics.macro_f1, sk.f1_score(y, guess, average="macro", **weighted)),
    ]:
        assert ours(y, guess, **weighted) == pytest.approx(theirs)
    assert metrics.log_loss(y, chances, **weighted) == pytest.approx(sk.log_loss(y, chances, **weighted))
    assert metrics.c_index(y, guess) == pytest.approx((1 + scipy.stats.somersd(y, guess).statistic) / 2)


def test_an_undefined_metric_is_nan_with_its_reason():
    with pytest.warns(UndefinedMetricWarning, match="every true and predicted grade is the same"):
        assert np.isnan(metrics.qwk([2, 2], [2, 2]))


def test_the_order_comes_from_grades_or_a_type_or_the_integers():
    assert metrics.mae([1, 10], [10, 10]) == 4.5
    assert metrics.mae([1, 10], [10, 10], grades=[1, 5, 10]) == 1
    assert metrics.mae(pd.Categorical(["low"], LABELS, ordered=True), ["high"]) == 2
    assert metrics.mae(["low"], pl.Series(["high"], dtype=pl.Enum(LABELS))) == 2


def test_ungraded_rows_and_intervals_are_skipped():
    assert metrics.mae([np.nan, 1, 3], [9, 1, 1], sample_weight=[5, 1, 3]) == 1.5
    assert metrics.mae([None, "low..mid", "high"], ["low"] * 3, LABELS) == 2


def test_probabilities_are_read_by_sorted_label_or_by_name():
    model, text = OrdinalLinear(grades=LABELS).fit(X, as_text(y)), as_text(y)
    table = model.predict_table(X)
    expected = pytest.approx(((np.cumsum(table.values[:, 2:4], axis=1) - (y[:, None] <= [0, 1])) ** 2).mean())
    assert metrics.rps(text, model.predict_proba(X), LABELS) == expected
    assert metrics.rps(text, table.iloc[:, ::-1]) == expected
    assert metrics.rps(text, pd.DataFrame(model.predict_proba(X), columns=model.classes_), LABELS) == expected
    assert metrics.rps(y + 1, OrdinalLinear().fit(X, y + 1).predict_table(X).iloc[:, ::-1]) == expected


@pytest.mark.parametrize(("truth", "grades"), [([0, 1], [0, 1, 2]), ([2, 3], [1, 2, 3]), ([4, 6], [4, 5, 6])])
def test_a_fold_that_lacks_a_grade_changes_nothing(truth, grades):
    chances = [[0.2, 0.5, 0.3], [0.1, 0.3, 0.6]]
    assert metrics.rps(truth, chances) == metrics.rps(truth, chances, grades)


def test_columns_that_could_start_at_0_or_1_get_a_warning():
    with pytest.warns(UserWarning, match="grades 0 to 2"):
        assert metrics.rps([1], [[0.2, 0.5, 0.3]]) == pytest.approx(0.065)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.mae(["a"], ["b"]), "order is unknown"),
        (lambda: metrics.mae([1.5], [1]), "only integers"),
        (lambda: metrics.mae([1], [1.3]), "y_pred holds 1.3"),
        (lambda: metrics.mae([1, 2], [1]), "1 predictions for 2"),
        (lambda: metrics.mae([1, 2], [1, None]), "row 1"),
        (lambda: metrics.mae([], []), "nothing can be measured"),
        (lambda: metrics.mae(["low"], ["top"], LABELS), "not on the scale"),
        (lambda: metrics.rps([0, 1], [0, 1]), "row of probabilities"),
        (lambda: metrics.rps([0, 1], [[2, 1], [1, 1]]), "add up to one"),
        (lambda: metrics.rps([7], [[0.5, 0.5]]), "grades="),
        (lambda: metrics.rps(["low"], [[0.5, 0.5]], LABELS), "2 columns"),
        (lambda: metrics.scorer("accuracy"), "the metrics are mae"),
    ],
)
def test_bad_input_gets_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("name", ["mae", "rps"])
def test_a_scorer_skips_the_estimators_missing_codes(name):
    X, y = generated()
    coded = np.where(np.arange(len(y)) < 20, 99, y)
    model = make_pipeline(OrdinalLinear(missing_codes=[99])).fit(X, coded)
    assert metrics.scorer(name)(model, X, coded) == pytest.approx(metrics.scorer(name)(model, X[20:], y[20:]))
