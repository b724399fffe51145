"""The default model on generated tables that are not plain: text, wide numbers, and several scores."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from conftest import command, generated, generated_votes, hide
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import ordinalis
from ordinalis import FrankHall, OrdinalAuto, OrdinalBoost, OrdinalLinear, Pairs


def graded(random, scores):
    return np.digitize(scores + random.logistic(size=len(scores)), [-2, 0, 2])


def noted(rows, seed=0):
    """A word in a note raises the grade, and turns the slope of a number."""
    random = np.random.default_rng(seed)
    X, word = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"]), random.integers(2, size=rows)
    filler = random.choice([f"w{at}" for at in range(50)], (rows, 3))
    X["note"] = [" ".join([("dull", "fine")[own], *others]) for own, others in zip(word, filler, strict=True)]
    return X, graded(random, (2 * word - 1) * (1 + 2 * X.a.to_numpy()))


def embedded(rows, columns, seed=0):
    """Many noisy views of four factors, of which the first acts linearly and the second does not."""
    random = np.random.default_rng(seed)
    factors, loadings = random.normal(size=(rows, 4)), np.random.default_rng(0).normal(size=(4, columns))
    X = pd.DataFrame(factors @ loadings + 2 * random.normal(size=(rows, columns))).add_prefix("e")
    return X, graded(random, 1.5 * factors[:, 0] + 4 * np.abs(factors[:, 1]) - 3)


def separate_cuts(rows, seed=0):
    """Each cut of the scale follows a feature of its own."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    passed = 3 * np.abs(X) - 1.2 + random.logistic(size=(rows, 3)) / 2 > 0
    return pd.DataFrame(X).add_prefix("x"), np.cumprod(passed, axis=1).sum(axis=1)


def log_loss(model, X, y):
    return -np.log(model.predict_proba(X)[np.arange(len(y)), y]).mean()


@pytest.fixture(scope="module")
def models():
    """A blend of each kind, with new items for it."""
    X, y = generated()
    return {
        "text": (OrdinalAuto(text=["note"]).fit(*noted(500)), *noted(1000, 1)),
        "wide": (OrdinalAuto().fit(*embedded(150, 200)), *embedded(1000, 200, 1)),
        "by cut": (OrdinalAuto().fit(*separate_cuts(1200)), *separate_cuts(2000, 1)),
        "votes": (OrdinalAuto().fit(X, hide(y), pairs=Pairs(*generated_votes(y))), *generated(seed=1)),
        "tiny": (OrdinalAuto().fit(X[:25], y[:25]), X[:25], y[:25]),
    }


def test_text_interacts_with_numbers(models):
    model, X, y = models["text"]
    linear = OrdinalLinear(text=["note"], penalty="auto").fit(*noted(500))
    assert log_loss(model, X, y) < 0.85 * log_loss(linear, X, y)


def test_sparse_columns_reach_the_trees():
    def data(seed):
        random = np.random.default_rng(seed)
        topic = random.integers(2, size=(600, 2))
        X = random.random((600, 100)) < np.repeat(0.02 + 0.3 * topic, 50, axis=1)
        return sparse.csr_array(X.astype(float)), graded(random, 6.0 * (topic[:, 0] ^ topic[:, 1]) - 3)

    model, (X, y) = OrdinalAuto().fit(*data(0)), data(1)
    assert log_loss(model, X, y) < 0.75 * log_loss(OrdinalLinear(penalty="auto").fit(*data(0)), X, y)
    assert_allclose(model.predict_contributions(X).sum(axis=1), model.predict_score(X), atol=1e-4)


def test_more_columns_than_items_need_not_be_linear(models):
    model, X, y = models["wide"]
    assert log_loss(model, X, y) < 0.95 * log_loss(OrdinalLinear(penalty="auto").fit(*embedded(150, 200)), X, y)


@pytest.mark.parametrize("split", [{}, {"time": np.arange(300)}], ids=["at random", "by time"])
def test_a_text_that_only_names_its_item_is_not_believed(split):
    def data(rows, seed):
        (X, y), random = generated(rows, seed), np.random.default_rng(seed)
        notes = [" ".join(f"w{word}" for word in words) for words in random.integers(500, size=(rows, 10))]
        return pd.DataFrame(X).add_prefix("x").assign(note=notes), y

    (X, y), (new, truth) = data(300, 0), data(1000, 1)
    without = log_loss(OrdinalAuto().fit(X.drop(columns="note"), y, **split), new, truth)
    assert log_loss(OrdinalAuto(text=["note"]).fit(X, y, **split), new, truth) < 1.08 * without


def test_rare_categories_do_not_give_held_out_grades_away():
    def data(rows, random):
        groups = random.integers(40, size=rows)
        return np.eye(40)[groups], graded(random, effects[groups])

    effects, covered = np.random.default_rng(0).choice([-1.0, 1.0], 40), []
    for random in map(np.random.default_rng, range(4)):
        model, (X, y) = OrdinalAuto().fit(*data(160, random)), data(1000, random)
        low, high = model.predict_range(X, 0.8)
        covered.append(np.mean((low <= y) & (y <= high)))
    assert np.mean(covered) > 0.72


def test_a_score_of_many_numbers_can_interact_with_one():
    def data(rows, seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows, 40))
        return X, graded(random, X[:, 1:].sum(axis=1) * np.where(X[:, 0] > 0, 0.8, 0.1))

    model, linear = (one.fit(*data(1200, 0)) for one in (OrdinalAuto(), OrdinalLinear(penalty="auto")))
    assert log_loss(model, *data(2000, 1)) < 0.92 * log_loss(linear, *data(2000, 1))


def test_a_network_reads_a_category_as_it_does_its_indicators():
    """Contributions multiply the indicators out, and predictions look the weights up."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"kind": random.choice([*"abcde", None], 400), "x": random.normal(size=400)})
    X["other"] = random.choice([*"uvw"], 400)
    y = graded(random, np.where(X.kind == "a", 3, -1) * X.x + 2 * (X.other == "v"))
    model = OrdinalAuto().fit(X, y)
    assert next(one["share"] for one in model.summary().to_dict()["learners"] if one["model"] == "net") > 0.2
    assert_allclose(model.predict_contributions(X).sum(axis=1), model.predict_score(X), atol=1e-4)
    assert log_loss(model, X, y) < 0.9 * log_loss(OrdinalLinear().fit(X, y), X, y)


@pytest.mark.parametrize("kind", ["wide", "by cut"])
def test_one_row_gets_what_it_gets_among_many(models, kind):
    model, X, _ = models[kind]
    assert_allclose(
        [model.predict_proba(X[at : at + 1])[0] for at in range(20)], model.predict_proba(X[:20]), atol=1e-6
    )


def test_trees_by_cut_join_where_one_score_is_not_enough(models):
    model, X, y = models["by cut"]
    one_score, by_cut = (one.fit(*separate_cuts(1200)) for one in (OrdinalBoost(), FrankHall(OrdinalBoost())))
    assert log_loss(model, X, y) < min(0.85 * log_loss(one_score, X, y), 1.02 * log_loss(by_cut, X, y))
    assert model.summary().to_dict()["by_cut"]["share"] > 0.5
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("seed", range(3))
def test_they_stay_out_where_it_is(seed):
    assert OrdinalAuto().fit(*generated(500, seed)).summary().to_dict()["by_cut"] is None


@pytest.mark.parametrize("kind", ["text", "wide", "by cut", "votes", "tiny"])
def test_contributions_add_up_and_survive_saving(models, kind, tmp_path):
    model, X, _ = models[kind]
    shares = model.predict_contributions(X[:100])
    assert shares.shape == (len(X[:100]), X.shape[1] + 1)
    assert_allclose(shares.sum(axis=1), model.predict_score(X[:100]), atol=1e-4)
    assert np.ptp(shares[:, -1]) < 1e-9
    model.save(tmp_path / "model.json")
    loaded = ordinalis.load(tmp_path / "model.json")
    assert_array_equal(loaded.predict_contributions(X[:100]), shares)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("columns", [3, 40])
def test_contributions_recover_additive_effects(columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, columns))
    effects = 0.5 * X
    effects[:, 0], effects[:, 1] = 3 * np.abs(X[:, 0]) - 2.4, 0
    model = OrdinalAuto().fit(X, graded(random, effects.sum(axis=1)))
    shares = model.predict_contributions(X[:300])
    assert all(np.corrcoef(shares[:, at], effects[:300, at])[0, 1] > 0.85 for at in (0, 2))
    assert model.feature_importances_.argmax() == 0
    assert model.feature_importances_[1] < 0.1 * model.feature_importances_[0]


def test_a_text_has_its_own_contribution(models):
    model, X, _ = models["text"]
    shares, is_fine = model.predict_contributions(X)[:, 2], X.note.str.contains("fine")
    assert shares[is_fine].mean() - shares[~is_fine].mean() > 1
    assert model.feature_importances_[1] < 0.2 * model.feature_importances_[2]


def test_the_threads_change_nothing():
    one, two = (OrdinalAuto(text=["note"], n_jobs=jobs).fit(*noted(120))._model.json() for jobs in (1, 2))
    assert one == two


def test_the_command_line_explains_and_gives_ranges(models, tmp_path):
    model, X, _ = models["text"]
    model.save(tmp_path / "model.json")
    X[:50].to_csv(tmp_path / "new.csv", index=False)
    printed = command("predict", tmp_path / "model.json", tmp_path / "new.csv", "--explain", "--coverage", 0.8)
    table = pd.read_csv(io.StringIO(printed.stdout))
    names = ["score_from_a", "score_from_b", "score_from_note", "score_base"]
    assert_allclose(table[names], model.predict_contributions(X[:50]), atol=1e-4)
    assert_array_equal([table.grade_low, table.grade_high], model.predict_range(X[:50], 0.8))


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("text", lambda blend: blend["reductions"][0].update(feature=0)),
        ("text", lambda blend: blend["reductions"][0]["components"]["columns"].append(10**6)),
        ("text", lambda blend: blend["parts"].pop()),
        ("wide", lambda blend: blend["reductions"][0]["slopes"].pop()),
        ("wide", lambda blend: blend["importances"].pop()),
        ("by cut", lambda blend: blend["by_cut"]["cuts"][-1].update(above=3)),
        ("by cut", lambda blend: blend["by_cut"]["cuts"].reverse()),
    ],
)
def test_a_damaged_blend_is_refused(models, kind, damage, tmp_path):
    saved = json.loads(models[kind][0]._model.json())
    damage(saved["model"]["fitted"]["auto"]["blend"])
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(ValueError, match="do not fit"):
        ordinalis.load(tmp_path / "model.json")
