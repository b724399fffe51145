"""Text, ratings, raters, `fill` and `suggest`."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.special import expit

import ordinalis
from ordinalis import (
    OrdinalAuto,
    OrdinalBoost,
    OrdinalLinear,
    OrdinalNeighbors,
    OrdinalNet,
    Pairs,
    Ratings,
    fill,
    suggest,
)

CUTS = [-1.5, 0, 1.5]


def random_votes(truth, count, random):
    left = random.integers(len(truth), size=count)
    right = (left + random.integers(1, len(truth), size=count)) % len(truth)
    return left, right, random.random(count) < expit(truth[left] - truth[right])


def reviews(count, random):
    moods = [["awful", "很差"], ["dull", "一般"], ["fine", "不错"], ["superb", "很棒"]]
    y = random.integers(4, size=count)
    filler = ["the", "film", "was", "plot", "cast", "really", "电影"]
    return pd.DataFrame({"text": [" ".join([*random.choice(filler, 5), random.choice(moods[at])]) for at in y]}), y


def test_text_in_any_script_is_learned_and_saved(tmp_path):
    random = np.random.default_rng(0)
    (X, y), (X_new, y_new) = reviews(300, random), reviews(100, random)
    model = OrdinalAuto(text=["text"]).fit(X.assign(noise=random.normal(size=300)), y)
    X_new = X_new.assign(noise=0.0)
    assert (model.predict(X_new) == y_new).mean() > 0.9
    model.save(tmp_path / "model.json")
    assert_allclose(ordinalis.load(tmp_path / "model.json").predict_proba(X_new), model.predict_proba(X_new))
    for other in (OrdinalBoost, ordinalis.OrdinalMargin, ordinalis.FrankHall, ordinalis.RoundedRegression):
        with pytest.raises(ValueError, match="cannot read free text"):
            other(text=["text"]).fit(X, y)


def test_a_sparse_matrix_gives_the_dense_fit_under_one_penalty():
    random = np.random.default_rng(1)
    signs = random.permuted(np.tile([-1.0, 1.0], (100, 150)), axis=1).T
    y = np.digitize(signs[:, :5].sum(axis=1) + random.logistic(size=300), CUTS)
    padded = scipy.sparse.hstack([scipy.sparse.csr_array(signs), scipy.sparse.csr_array((300, 100_000))])
    dense, sparse = OrdinalLinear(penalty=5).fit(signs, y), OrdinalLinear(penalty=5).fit(padded, y)
    assert_allclose(sparse.predict_proba(padded), dense.predict_proba(signs), atol=1e-3)
    assert_allclose(sparse.coef_, np.r_[dense.coef_, np.zeros(100_000)], atol=1e-3)
    with pytest.raises(ValueError, match="expecting 100100 features"):
        sparse.predict(signs)


def test_embeddings_with_more_columns_than_rows_are_learned():
    random = np.random.default_rng(2)
    hidden = random.normal(size=(700, 6))
    X, y = hidden @ random.normal(size=(6, 400)) + random.normal(size=(700, 400)), np.digitize(2 * hidden[:, 0], CUTS)
    assert np.abs(OrdinalLinear(penalty="auto").fit(X[:100], y[:100]).predict(X[100:]) - y[100:]).mean() < 0.25


@pytest.mark.parametrize("estimator", [OrdinalAuto, OrdinalBoost, OrdinalLinear, OrdinalNeighbors, OrdinalNet])
def test_ratings_singly_and_as_counts_give_one_model(estimator):
    random = np.random.default_rng(3)
    X, item = random.normal(size=(200, 2)), np.repeat(np.arange(200), 4)
    rated = pd.DataFrame({"id": item, "grade": np.digitize(2 * X[item, 0] + random.logistic(size=800), CUTS)})
    counted = rated.value_counts(sort=False).reset_index()
    single, summed = (estimator().fit(X, ratings=Ratings.from_frame(table)) for table in (rated, counted))
    assert np.abs(single.predict_proba(X) - summed.predict_proba(X)).mean() < 0.03
    assert np.abs(single.predict(X) - np.digitize(2 * X[:, 0], CUTS)).mean() < 0.3


def test_raters_get_their_severity():
    random = np.random.default_rng(4)
    X, severity = random.normal(size=(300, 1)), np.linspace(-1.5, 1.5, 6)
    item, rater = np.repeat(np.arange(300), 3), random.integers(6, size=900)
    grade = np.array(list("abcd"))[np.digitize(2 * X[item, 0] - severity[rater] + random.logistic(size=900), CUTS)]
    model = OrdinalLinear(grades=list("abcd")).fit(X, ratings=Ratings(item, grade, rater=rater))
    found = model.summary().to_frame("raters").sort_values("name").severity
    assert_allclose(found - found.mean(), severity, atol=0.4)
    assert model.coef_[0] == pytest.approx(2, abs=0.25)


def test_bad_raters_are_flagged_and_do_little_harm():
    random = np.random.default_rng(5)
    truth = 2 * random.normal(size=100)
    left, right, won = random_votes(truth, 4000, random)
    rater = np.arange(4000) % 10
    won = np.where(rater < 2, ~won, np.where(rater < 4, random.random(4000) < 0.5, won))
    pairs = Pairs(left, right, won, ~won, rater=rater)
    filled = fill(None, pairs)
    flags = ["reversed"] * 2 + ["random"] * 2 + [None] * 6
    assert [one["flag"] for one in filled.raters] == flags
    assert np.corrcoef(filled.scores, truth)[0, 1] > 0.96
    summary = OrdinalLinear().fit(truth[:, None], pairs=pairs).summary()
    assert [one["flag"] for one in summary.to_dict()["raters"]] == flags


def test_the_side_shown_first_gets_a_bias():
    model = OrdinalLinear(lapse=0).fit([[0], [1]], pairs=Pairs([0, 1], [1, 0], 7, 3))
    assert model.coef_ == pytest.approx(0, abs=1e-9)
    assert model.summary().to_dict()["votes"]["position_bias"] == pytest.approx(0.847298, abs=1e-6)


def test_fill_gives_grades_with_honest_errors():
    random = np.random.default_rng(6)
    truth = 1.5 * random.normal(size=500)
    left, right, won = random_votes(truth, 5000, random)
    pairs, y = Pairs(left, right, won, ~won), np.digitize(truth + random.logistic(size=500) / 2, CUTS)
    ranked = fill(None, pairs)
    assert 0.9 < np.mean(np.abs(ranked.scores - truth + truth.mean()) < 1.96 * ranked.score_se) < 0.99
    with pytest.raises(ValueError, match="no item is graded"):
        _ = ranked.grades
    filled = fill(np.where(np.arange(500) < 60, y, np.nan), pairs)
    assert (filled.grades[:60] == y[:60]).all()
    assert np.abs(filled.grades - y)[60:].mean() < 0.6
    assert filled.probabilities[60:].max(axis=1).mean() == pytest.approx((filled.grades == y)[60:].mean(), abs=0.08)


def test_features_fill_in_items_without_votes():
    random = np.random.default_rng(7)
    X = random.normal(size=(200, 1))
    left, right, won = random_votes(2 * X[:150, 0], 1500, random)
    filled = fill(None, Pairs(left, right, won, ~won), X)
    assert np.corrcoef(filled.scores[150:], X[150:, 0])[0, 1] > 0.99
    assert filled.groups.tolist() == [1] * 150 + [0] * 50


def test_a_chain_is_finite_and_more_votes_narrow_the_interval():
    scores = fill(None, Pairs([0, 1, 2, 3], [1, 2, 3, 4], 1, 0)).scores
    assert (np.diff(scores) < 0).all()
    assert_allclose(scores, -scores[::-1], atol=1e-4)
    few, many = (fill(None, Pairs([0], [1], 7 * times, 3 * times)).score_se[0] for times in (1, 10))
    assert many < 0.5 * few
    with pytest.warns(UserWarning, match="2 groups .* nothing links them"):
        assert fill(None, Pairs([0, 2], [1, 3], 3, 1)).groups.tolist() == [1, 1, 2, 2]


def test_suggestions_keep_to_what_was_asked():
    random = np.random.default_rng(8)
    truth, ids = 2 * random.normal(size=60), np.array([f"item {at}" for at in range(60)])
    left, right, won = random_votes(truth, 400, random)
    y, pairs = np.where(np.arange(60) < 25, np.digitize(truth, CUTS), np.nan), Pairs(left, right, won, ~won)

    def distinct(left, right):
        return {frozenset(pair) for pair in zip(left, right, strict=True) if pair[0] != pair[1]}

    assert len(distinct(*suggest(y, pairs, n=700))) == 700
    assert len(distinct(*suggest(y, pairs, n=5000))) == 60 * 59 // 2
    assert len({*np.concatenate(suggest([None] * 60, None, n=30))}) > 50
    first, second = suggest(y, pairs, n=50, within=np.arange(60) % 3)
    assert (first % 3 == second % 3).all()
    assert distinct(*suggest(y, pairs, n=5, candidates=(left[:20], right[:20]))) < distinct(left[:20], right[:20])
    voted = suggest(y, pairs, n=80, voted=True)
    assert distinct(*voted) < distinct(left, right)
    assert np.abs(truth[voted[0]] - truth[voted[1]]).mean() < 0.7 * np.abs(truth[left] - truth[right]).mean()
    items = ordinalis.suggest_items(y, Pairs(ids[left], ids[right], won, ~won), ids=ids, n=8)
    assert len(set(items) & set(ids[25:])) == 8


def test_embeddings_with_few_grades_keep_the_scale_of_the_grades():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 10)) @ random.normal(size=(10, 200)) + random.normal(size=(900, 200))
    signal = X @ random.normal(size=200)
    quality = 2 * signal / signal.std() + random.normal(size=900)
    truth = np.digitize(quality + random.logistic(size=900), [-2.5, -0.8, 0.8, 2.5])
    left = random.integers(300, size=6000)
    right = (left + random.integers(1, 300, size=6000)) % 300
    won = (quality[left] - quality[right] > random.logistic(size=6000)).astype(float)
    known = np.where(np.arange(300) < 20, truth[:300], np.nan)
    model = OrdinalLinear(penalty="auto", grades=range(5)).fit(X[:300], known, pairs=Pairs(left, right, won, 1 - won))
    assert np.abs(model.predict(X[300:]) - truth[300:]).mean() < 0.75 * np.abs(2 - truth[300:]).mean()
