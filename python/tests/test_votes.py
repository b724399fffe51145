"""Votes beside grades, on generated data with a known truth."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ordinalis import OrdinalAuto, OrdinalBoost, OrdinalLinear, OrdinalNeighbors, OrdinalNet, Pairs, Ratings, fill

GRADES = [0, 1, 2, 3, 4]
GRADED, UNRELATED = np.array([1.5, -1.5, 1, 1, 0, 0]), np.array([1, 1, 0, 0, 1.5, -1.5])
LEARNERS = {
    "auto": lambda: OrdinalAuto(grades=GRADES),
    "boost": lambda: OrdinalBoost(grades=GRADES),
    "linear": lambda: OrdinalLinear(grades=GRADES, penalty="auto"),
}


def grade(rng, scores):
    return np.searchsorted([-2.5, -0.8, 0.8, 2.5], scores + rng.logistic(size=len(scores)))


def items(rng, rows):
    X = rng.normal(size=(rows, len(GRADED)))
    return X, grade(rng, X @ GRADED)


def single_votes(rng, scores, count, bias=0.0):
    """Random pairs, and whether the left one won."""
    left = rng.integers(len(scores), size=count)
    right = (left + rng.integers(1, len(scores), size=count)) % len(scores)
    return left, right, 1 * (rng.random(count) < expit(scores[left] - scores[right] + bias))


def votes(rng, scores, count):
    left, right, won = single_votes(rng, scores, count)
    return Pairs(left, right, won, 1 - won)


def first(y, kept):
    return np.where(np.arange(len(y)) < kept, y, np.nan)


def quietly(fit, *data, **more):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return fit(*data, **more)


def error_ratio(make, voted_on, graded, seeds=6):
    """The log loss on new items with votes, over that without them."""
    losses = []
    for rng in map(np.random.default_rng, range(seeds)):
        (X, y), (new, truth) = items(rng, 300), items(rng, 2000)
        both = quietly(make().fit, X, first(y, graded), pairs=votes(rng, X @ voted_on, 1500))
        alone = quietly(make().fit, X[:graded], y[:graded])
        losses.append([-np.log(one.predict_proba(new)[np.arange(2000), truth]).mean() for one in (both, alone)])
    both, alone = np.mean(losses, axis=0)
    return both / alone


@pytest.mark.parametrize("name", LEARNERS)
def test_votes_on_the_graded_quality_help_few_grades(name):
    assert error_ratio(LEARNERS[name], GRADED, graded=30) < 0.95


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("correlation", [0.7, 0.0])
def test_votes_on_another_quality_do_not_hurt(name, correlation):
    voted_on = correlation * GRADED + np.sqrt(1 - correlation**2) * UNRELATED
    assert error_ratio(LEARNERS[name], voted_on, graded=300, seeds=3) < 1.03


@pytest.mark.parametrize("penalty", ["auto", 0])
def test_the_summary_says_how_well_votes_and_grades_agree(penalty):
    rng = np.random.default_rng(0)
    X, y = items(rng, 400)
    model = OrdinalLinear(grades=GRADES, penalty=penalty)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.fit(X, y, pairs=votes(rng, X @ GRADED, 3000))
    assert model.summary().to_dict()["agreement"]["correlation"] > 0.95
    with pytest.warns(UserWarning, match="something other than the grades"):
        model.fit(X, y, pairs=votes(rng, X @ (0.6 * GRADED + 0.8 * UNRELATED), 3000))
    assert model.summary().to_dict()["agreement"]["correlation"] == pytest.approx(0.6, abs=0.15)


@pytest.mark.parametrize(("spread", "each"), [(1, 2), (1, 20), (3, 5), (3, 20)])
def test_the_intervals_of_fill_cover(spread, each):
    covered = []
    for rng in map(np.random.default_rng, range(8)):
        truth = spread * rng.normal(size=200)
        filled = quietly(fill, None, votes(rng, truth, 100 * each), ids=np.arange(200))
        gaps = filled.scores - filled.scores.mean() - truth + truth.mean()
        covered.append(np.abs(gaps) < 1.96 * filled.score_se)
    assert 0.9 < np.mean(covered) < 0.985


def test_links_votes_raters_groups_text_and_free_slopes_combine():
    rng = np.random.default_rng(0)
    X, site, word = rng.normal(size=(500, 2)), rng.integers(12, size=500), rng.integers(2, size=500)
    scores = X @ [2, -1] + rng.normal(size=12)[site] + word
    y = grade(rng, scores)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(
        site=[f"s{one}" for one in site], note=[f"{('dull', 'fine')[one]} work" for one in word]
    )
    left, right, won = single_votes(rng, scores[:300], 900)
    voters = [None, Pairs(left, right, won, 1 - won), Pairs(left, right, won, 1 - won, rater=np.arange(900) % 6)]
    constant = np.abs(y[300:] - np.median(y[:300])).mean()
    for link, pairs, group, text, free in itertools.product(
        ["logit", "probit"], voters, [None, "site"], [None, ["note"]], [None, ["a"]]
    ):
        used = table[["a", "b", *([group] if group else []), *(text or [])]]
        model = OrdinalLinear(grades=GRADES, penalty="auto", link=link, group=group, text=text, non_parallel=free)
        quietly(model.fit, used[:300], y[:300], pairs=pairs)
        assert np.abs(model.predict(used[300:]) - y[300:]).mean() < 0.8 * constant


def test_the_grades_settle_which_raters_are_reversed():
    rng = np.random.default_rng(0)
    X, y = items(rng, 200)
    left, right, won = single_votes(rng, X @ GRADED, 3000)
    rater = np.arange(3000) % 5
    won = np.where(rater < 3, 1 - won, won)
    filled = quietly(fill, first(y, 60), Pairs(left, right, won, 1 - won, rater=rater), grades=GRADES)
    assert np.corrcoef(filled.scores, X @ GRADED)[0, 1] > 0.85


def test_a_sharp_rater_among_bad_ones_does_not_make_the_others_look_random():
    rng = np.random.default_rng(0)
    scores, rater = 2 * rng.normal(size=1000), np.minimum(rng.integers(60, size=6000), 50)
    reliability = np.r_[np.tile([-1, 0, 1, 1, 1], 10), 2]
    left, right, _ = single_votes(rng, scores, 6000)
    won = 1 * (rng.random(6000) < expit(reliability[rater] * (scores[left] - scores[right])))
    filled = quietly(fill, None, Pairs(left, right, won, 1 - won, rater=rater), ids=np.arange(1000))
    raters = pd.DataFrame(filled.raters)
    truth = reliability[raters.name.astype(int)]
    assert raters.flag[truth > 0].isna().all()
    assert 0.6 < raters.reliability[truth == 1].mean() < 1.1


@pytest.mark.parametrize("penalty", [0.1, 10, "auto"])
def test_the_variances_settle_with_two_votes_an_item(penalty):
    for rng in map(np.random.default_rng, range(10)):
        X, y = items(rng, 250)
        model = OrdinalLinear(grades=GRADES, penalty=penalty)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model.fit(X, first(y, 15), pairs=votes(rng, X @ GRADED, 250))
        assert not any("did not converge" in str(one.message) for one in caught)


def swiss_votes(rng, scores, rounds, raters):
    """Each round pairs the items that have won equally often, and a few raters judge it."""
    wins, tables = np.zeros(len(scores)), []
    for turn in range(rounds):
        left, right = np.argsort(wins + rng.random(len(scores))).reshape(-1, 2).T
        won = rng.random(len(left)) < expit(scores[left] - scores[right])
        wins[np.where(won, left, right)] += 1
        rater = (turn + rng.integers(2, size=len(left))) % raters
        tables.append(
            pd.DataFrame({"left": left, "right": right, "winner": np.where(won, "left", "right"), "rater": rater})
        )
    return pd.concat(tables)


@pytest.mark.filterwarnings("error:the fit did not converge")
@pytest.mark.parametrize(("rounds", "raters"), [(3, 3), (6, 5), (10, 10)])
def test_raters_settle_on_adaptively_chosen_pairs(rounds, raters):
    rng = np.random.default_rng(0)
    scores = 3 * rng.normal(size=400)
    filled = fill(np.full(400, np.nan), pairs=Pairs.from_frame(swiss_votes(rng, scores, rounds, raters)))
    assert np.corrcoef(filled.scores, scores)[0, 1] > 0.7
    assert pd.DataFrame(filled.raters).reliability.between(0.4, 1.7).all()


@pytest.mark.filterwarnings("error:the fit did not converge")
@pytest.mark.parametrize("name", ["votes.csv", "votes-second-panel.csv"])
def test_real_raters_of_adaptively_chosen_pairs_change_the_scores_little(real_data, name):
    table = pd.read_csv(real_data / "pairs" / "maths-scripts" / name)
    named, alike = (fill(None, pairs=Pairs.from_frame(one)) for one in (table, table.drop(columns="rater")))
    assert np.corrcoef(named.scores, alike.scores)[0, 1] > 0.98
    assert named.scores.std() == pytest.approx(alike.scores.std(), rel=0.2)


def test_many_votes_give_the_logistic_regression_on_the_differences():
    """They are enough for a start from a sample, and a feature has enough categories to be indexed."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=2000), "kind": [f"k{at:02}" for at in rng.integers(20, size=2000)]})
    dense = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    left, right, won = single_votes(rng, dense @ rng.normal(size=20), 40_000)
    model = OrdinalLinear(lapse=0, position_bias=False, errors="model", tests=False)
    model.fit(frame, None, pairs=Pairs(left, right, won, 1 - won))
    gaps, weights = dense[left] - dense[right], np.zeros(20)
    for _ in range(12):
        chances = expit(gaps @ weights)
        weights += np.linalg.solve(gaps.T * chances * (1 - chances) @ gaps, gaps.T @ (won - chances))
    np.testing.assert_allclose(model.coef_, weights, atol=1e-6)


def fitted_bias(X, y, pairs, **settings):
    model = quietly(OrdinalLinear(grades=GRADES, **settings).fit, X, y, pairs=pairs)
    return model.summary().to_dict()["votes"].get("position_bias") or 0.0


def test_a_bias_is_fitted_when_each_item_has_one_pair_unless_it_is_refused():
    rng = np.random.default_rng(0)
    X, y = items(rng, 4000)
    left, right = np.arange(4000).reshape(2, -1)
    won = 1 * (rng.random(2000) < expit((X[left] - X[right]) @ GRADED + 1))
    pairs = Pairs(left, right, won, 1 - won)
    assert fitted_bias(X, y, pairs) == pytest.approx(1, abs=0.25)
    assert fitted_bias(X, y, pairs, position_bias=False) == 0


def test_no_bias_is_invented_when_the_majority_is_written_on_the_left_unless_it_is_asked_for():
    rng = np.random.default_rng(0)
    X, y = items(rng, 1000)
    a, b = np.arange(1000).reshape(2, -1)
    won = rng.binomial(5, expit((X[a] - X[b]) @ GRADED / 2))
    most = np.maximum(won, 5 - won)
    pairs = Pairs(np.where(won > 2, a, b), np.where(won > 2, b, a), most, 5 - most)
    assert fitted_bias(X, y, pairs) == 0
    assert fitted_bias(X, y, pairs, position_bias=True) > 0.3


@pytest.mark.parametrize("tuned", [make() for make in LEARNERS.values()] + [OrdinalNeighbors(), OrdinalNet()], ids=repr)
def test_copies_of_rows_do_not_make_a_model_sure_of_noise(tuned):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 20)), rng.integers(5, size=150)
    copies = np.repeat(np.arange(150), 4)
    model = quietly(tuned.fit, X[copies], y[copies])
    assert -np.log(model.predict_proba(rng.normal(size=(500, 20)))).mean() < 1.15 * np.log(5)


def test_a_grade_that_no_item_has_stays_possible(estimator):
    X, y = items(np.random.default_rng(0), 200)
    settings = {"penalty": "auto"} if estimator is OrdinalLinear else {}
    model = quietly(estimator(grades=[*GRADES, 5], **settings).fit, X, y)
    assert model.predict_proba(X).min() > 0


def test_raters_are_used_or_said_to_be_unused(estimator):
    rng = np.random.default_rng(0)
    X, _ = items(rng, 150)
    item, rater = np.arange(450) % 150, np.arange(450) // 150
    ratings = Ratings(item, grade(rng, X[item] @ GRADED + rater - 1), rater=rater)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = estimator(grades=GRADES).fit(X, ratings=ratings)
    is_unused = any("the column rater is not used" in str(one.message) for one in caught)
    assert is_unused != bool(model.summary().to_dict().get("raters"))
    assert not (is_unused and estimator in (OrdinalAuto, OrdinalBoost, OrdinalLinear, OrdinalNeighbors))
