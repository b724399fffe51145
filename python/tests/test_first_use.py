"""What a newcomer is likely to try first works, or says what to do instead."""

import io

import numpy as np
import pandas as pd
import pytest
from conftest import command
from numpy.testing import assert_allclose

import ordinalis
from ordinalis import NoteWarning, OrdinalLinear, Pairs, read_table

RANDOM = np.random.default_rng(0)
VISITS = pd.DataFrame({"Dose": RANDOM.normal(size=200), "patient": np.arange(200) % 20, "week": np.arange(200) // 20})
VISITS["grade"] = np.digitize(VISITS.Dose + RANDOM.normal(size=20)[VISITS.patient] + RANDOM.logistic(size=200), [-1, 1])
VOTES = pd.DataFrame({"left": ["a", "a", "b"], "right": ["b", "c", "c"], "left_votes": 4000, "right_votes": 5000})


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VISITS.to_csv("visits.csv", index=False)
    VOTES.to_csv("votes.csv", index=False)


def test_a_formula_in_another_letter_case_is_told_the_column():
    with pytest.raises(ValueError, match='no column "dose"\nhint: spell it "Dose"'):
        OrdinalLinear(formula="grade ~ dose").fit(VISITS)


def test_a_formula_leaves_out_the_rows_without_a_grade():
    with pytest.warns(NoteWarning, match="without a grade: 10 of 200"):
        model = OrdinalLinear(formula="grade ~ Dose").fit(VISITS.assign(grade=VISITS.grade[10:]))
    assert_allclose(model.coef_, OrdinalLinear(formula="grade ~ Dose").fit(VISITS[10:]).coef_)


@pytest.mark.parametrize("split", [["--split-by", "patient"], ["--time", "week"]])
def test_a_formula_keeps_the_column_that_splits_go_by(split):
    formula = "grade ~ Dose + week + (1 | patient)"
    result = command("fit", "visits.csv", "--formula", formula, *split, "--set", "ranges=true", "-o", "model.json")
    assert result.returncode == 0, result.stderr
    assert_allclose(ordinalis.load("model.json").coef_, OrdinalLinear(formula=formula).fit(VISITS).coef_, rtol=1e-5)


def test_a_model_of_votes_without_features_points_to_fill_and_rank():
    assert "use fill or rank" in command("fit", "--pairs", "votes.csv", "-o", "model.json").stderr


@pytest.mark.parametrize("option", ["--weight", "--sampling-weight", "--numeric"])
def test_an_option_about_the_items_needs_their_table(option):
    assert "needs a table of items" in command("fill", "--pairs", "votes.csv", option, "size").stderr


def test_the_table_of_fill_is_the_commands():
    written = pd.read_csv(io.StringIO(command("fill", "--pairs", "votes.csv").stdout))
    pd.testing.assert_frame_equal(ordinalis.fill(pairs=Pairs.from_frame(VOTES)).table(), written, check_dtype=False)
    graded = ordinalis.fill(["bad", None, "good"], Pairs.from_frame(VOTES), grades=["bad", "good"], ids=list("abc"))
    assert graded.table().grade[[0, 2]].tolist() == ["bad", "good"]


def test_plan_looks_beyond_many_votes_on_few_items():
    pairs = Pairs.from_frame(VOTES)
    now = ordinalis.plan(None, pairs, reliability=0.5).table().reliability[0]
    # A tenth of the error variance takes about ten times the 27,000 votes.
    assert 150_000 < ordinalis.plan(None, pairs, reliability=1 - (1 - now) / 10).votes_needed < 400_000


@pytest.mark.parametrize("other", ["\uff47\uff50\uff54-4", "GPT-4", "gpt 4", "gpt_4."])
def test_ids_that_look_alike_get_a_warning(other):
    with pytest.warns(UserWarning, match="taken for two items"):
        ordinalis.rank(VOTES.replace({"a": "gpt-4", "b": other}))


def test_a_sign_or_a_range_makes_another_id():
    for one, other in [("A", "A-"), ("1", "-1"), ("12", "1-2")]:
        assert len(ordinalis.rank(VOTES.replace({"a": one, "b": other})).table()) == 3


def test_long_lookalikes_are_quoted_where_they_differ():
    pd.DataFrame({"prompt": ["word " * 30 + end for end in ("end", "End")] * 10}).to_csv("prompts.csv", index=False)
    with pytest.warns(UserWarning, match='word end" and .* word End"'):
        read_table("prompts.csv")
