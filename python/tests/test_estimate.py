"""`estimate`, `plan` and Krippendorff's alpha, on generated data."""

import io

import numpy as np
import pandas as pd
import pytest
from conftest import command
from scipy.stats import binomtest

from ordinalis import NoteWarning, Pairs, Ratings, estimate, fill, plan

pytestmark = pytest.mark.filterwarnings("ignore::ordinalis.NoteWarning")


def world(items=400, graded=60, seed=0):
    """True scores, all grades from 1 to 4, and those of a random sample."""
    random = np.random.default_rng(seed)
    scores = 3 * random.normal(size=items)
    truth = 1.0 + np.digitize(scores + random.logistic(size=items), [-2.5, 0, 2.5])
    return scores, truth, np.where(np.arange(items) < graded, truth, np.nan)


def voted(scores, count, seed=0):
    random = np.random.default_rng([seed, 1])
    left = random.integers(len(scores), size=count)
    right = (left + random.integers(1, len(scores), size=count)) % len(scores)
    won = (scores[left] - scores[right] > random.logistic(size=count)).astype(int)
    return pd.DataFrame({"left": left, "right": right, "left_votes": won, "right_votes": 1 - won})


def test_grades_alone_get_wilsons_interval():
    _, _, y = world()
    with pytest.warns(NoteWarning, match="stand alone"):
        found = estimate(y, at_least=3).table().iloc[0]
    expected = binomtest(int((y >= 3).sum()), 60).proportion_ci(method="wilson")
    assert (found["items"], found.graded, found.worth) == (400, 60, 0)
    assert [found.estimate, found.low, found.high] == pytest.approx([(y >= 3).sum() / 60, *expected])
    assert [found.alone_low, found.alone_high] == pytest.approx(list(expected))


def test_the_mean_is_of_numbers_or_else_of_positions():
    assert estimate([10, 20, 50, None]).table().estimate[0] == pytest.approx(80 / 3)
    assert estimate(["bad", "good", "good", None], grades=["bad", "fair", "good"]).table().estimate[0] == pytest.approx(
        7 / 3
    )


def test_equal_grades_leave_an_interval():
    found = estimate([3] * 10 + [None] * 5, np.c_[np.arange(15)], grades=range(1, 6)).table().iloc[0]
    assert found.low < found.estimate == 3 < found.high


@pytest.mark.parametrize("evidence", ["features", "votes", "ratings", "judge"])
def test_good_evidence_narrows_the_interval(evidence):
    scores, truth, y = world()
    items = np.arange(400)
    options = {
        "features": {"X": scores[:, None]},
        "votes": {"pairs": Pairs.from_frame(voted(scores, 4000))},
        "ratings": {"ratings": Ratings(items, 1 + np.digitize(scores, [-2.5, 0, 2.5]))},
        "judge": {"judges": {"model": Ratings(items, np.round(scores + 20))}},
    }[evidence]
    found = estimate(y, at_least=3, **options).table().iloc[0]
    assert found.low < (truth >= 3).mean() < found.high
    assert found.high - found.low < 0.9 * (found.alone_high - found.alone_low)
    assert found.worth > 20


def test_a_model_that_could_memorise_the_grades_is_worth_nothing():
    _, _, y = world()
    found = estimate(y, np.random.default_rng(1).normal(size=(400, 200)), at_least=3).table().iloc[0]
    assert abs(found.worth) < 6


def test_a_sample_that_is_not_random_gets_a_warning():
    scores, truth, _ = world()
    picked = np.where(scores > np.quantile(scores, 0.7), truth, np.nan)
    with pytest.warns(UserWarning, match='not a random sample.*"x0"'):
        estimate(picked, scores[:, None], grades=range(1, 5))
    doubtful = np.where(np.abs(scores) < 0.8, truth, np.nan)
    with pytest.warns(UserWarning, match="not a random sample.*cheap evidence"):
        estimate(doubtful, pairs=Pairs.from_frame(voted(scores, 6000)), grades=range(1, 5))


def test_groups_sampled_at_different_rates_count_by_their_size():
    group = pd.Series(["big"] * 900 + ["small"] * 100, name="site")
    y = np.full(1000, np.nan)
    y[:50], y[900:950] = np.arange(50) < 10, np.arange(50) < 40
    with pytest.warns(NoteWarning, match="different rates"):
        table = estimate(y, at_least=1, by=group).table()
    assert table.columns[0] == "site"
    assert table.site.isna().tolist() == [True, False, False]
    assert table.estimate.tolist() == pytest.approx([0.9 * 0.2 + 0.1 * 0.8, 0.2, 0.8])


def test_a_group_without_grades_has_no_estimate():
    with pytest.warns(UserWarning, match='no item is graded in "10"'):
        table = estimate([1, 2, 2, None, None], by=[9, 9, 9, 10, None]).table()
    assert table.by.tolist()[1:] == ["9", "10"]
    assert table.estimate.isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([None, None], {}, "no item is graded"),
        ([1, 2], {"at_least": 7}, "not on the scale"),
        ([1, 2], {"at_least": 1}, "every item is at least"),
        (["1", "1..2", "2"], {"at_least": 2}, "row 1: an interval"),
        ([1, 2], {"by": [1]}, "1 cells for 2 rows"),
        ([1, 2], {"by": "site"}, "no column 'site'"),
        ([1, 2], {"by": pd.Series([1, 1], name="low")}, "of its own"),
    ],
)
def test_estimate_refuses(y, options, message):
    with pytest.raises(ValueError, match=message):
        estimate(y, **options)


def test_the_forecast_is_near_what_buying_gives():
    figures = []
    for seed in range(4):
        scores, truth, y = world(300, 60, seed)
        votes = voted(scores, 1800, seed)
        ways = plan(y, Pairs.from_frame(votes[:600]), budget=120).table().set_index(["grades", "votes"]).mae
        assert ways.is_monotonic_increasing
        assert {(0, 0), (120, 0), (0, 1200)} <= set(ways.index)
        real = [np.abs(fill(y, Pairs.from_frame(votes[:count])).grades - truth)[60:].mean() for count in (600, 1800)]
        figures.append([ways[0, 0], ways[0, 1200], *real])
    now, later, real_now, real_later = np.mean(figures, axis=0)
    assert [now, later] == pytest.approx([real_now, real_later], rel=0.12)
    assert now - later == pytest.approx(real_now - real_later, rel=0.4)


def test_a_grade_is_worth_the_votes_that_do_as_much():
    scores, _, y = world(300, 30)
    pairs = Pairs.from_frame(voted(scores, 900))
    found = plan(y, pairs, budget=50)
    fair = plan(y, pairs, budget=50, cost={"grade": 1, "vote": 1 / found.grade_in_votes}).table()
    assert fair[fair.grades == 50].mae.item() == pytest.approx(fair[fair.grades == 0].mae.min(), abs=0.002)


def test_useless_votes_are_not_bought():
    scores, _, y = world(300, 60)
    noise = Pairs.from_frame(voted(np.random.default_rng(5).normal(size=300), 3000))
    best = plan(y, noise, scores[:, None], budget=100).table().iloc[0]
    assert best.grades >= 80


def test_votes_alone_reach_the_reliability_that_was_planned():
    scores = np.random.default_rng(0).normal(size=300)
    votes = voted(scores, 20_000)
    needed = int(plan(None, Pairs.from_frame(votes[:2000]), reliability=0.9).votes_needed)
    later = fill(None, Pairs.from_frame(votes[: 2000 + needed]))
    assert np.corrcoef(later.scores, scores)[0, 1] ** 2 == pytest.approx(0.9, abs=0.025)


def test_thin_data_is_called_thin():
    scores, _, y = world(100, 8)
    with pytest.warns(UserWarning, match="too thin to tell: there are only 8 graded"):
        plan(y, Pairs.from_frame(voted(scores, 400)), budget=10, grades=range(1, 5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "budget must be"),
        ({"budget": 1, "cost": {"rating": 1}}, '"rating" cannot be bought'),
        ({"budget": 1, "cost": {"vote": 0}}, "above 0"),
        ({"reliability": 1}, "below 1"),
        ({}, "nothing to plan"),
        ({"budget": 1, "pairs": None}, "no votes yet"),
    ],
)
def test_plan_refuses(options, message):
    with pytest.raises(ValueError, match=message):
        plan([1, 2, None], **{"pairs": Pairs([0, 1], [1, 2], 1, 3)} | options)


def test_the_command_line_gives_the_same(tmp_path):
    scores, _, y = world(200, 40)
    items = pd.DataFrame({"id": range(200), "grade": y, "site": ["<b>", "north"] * 100})
    votes, page = voted(scores, 800), tmp_path / "page.html"
    items.to_csv(tmp_path / "items.csv", index=False)
    votes.to_csv(tmp_path / "votes.csv", index=False)
    files, X, pairs = (
        [tmp_path / "items.csv", "--pairs", tmp_path / "votes.csv"],
        items[["site"]],
        Pairs.from_frame(votes),
    )
    for words, ours in (
        (
            ["plan", *files, "--budget", 50, "--cost", "grade=2,vote=0.5"],
            plan(y, pairs, X, budget=50, cost={"grade": 2, "vote": 0.5}),
        ),
        (["estimate", *files, "--at-least", 3, "--by", "site"], estimate(y, X, at_least=3, by="site", pairs=pairs)),
    ):
        assert command(*words, "--report", page).stdout.strip() == repr(ours)
        assert page.read_text(encoding="utf-8").strip() == ours.html
        written = pd.read_csv(io.StringIO(command(*words, "--format", "csv").stdout))
        table = ours.table().map(lambda cell: np.nan if cell is None else cell)  # pandas 2 tells the two apart.
        pd.testing.assert_frame_equal(written, table, check_dtype=False)
    assert "&lt;b&gt;" in ours.html


def test_alpha_is_that_of_the_coincidence_matrix():
    random = np.random.default_rng(0)
    item = random.integers(60, size=150)
    grade = np.clip(item % 5 + random.integers(-1, 2, size=150), 0, 4)
    counts = pd.crosstab(item, grade).to_numpy()
    pairable = counts[counts.sum(axis=1) > 1]
    together = sum((np.outer(one, one) - np.diag(one)) / (one.sum() - 1) for one in pairable)
    totals = together.sum(axis=0)
    between = [
        [totals[min(a, b) : max(a, b) + 1].sum() - (totals[a] + totals[b]) / 2 for a in range(5)] for b in range(5)
    ]
    distance = np.square(between)
    expected = 1 - (totals.sum() - 1) * (together * distance).sum() / (np.outer(totals, totals) * distance).sum()
    assert fill(None, None, ratings=Ratings(item, grade)).alpha == pytest.approx(expected)
    assert fill(None, None, ratings=Ratings([0, 1, 2], [1, 2, 3])).alpha is None
