"""A column of lists as one feature with one prior."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import command, generated_votes, hide
from numpy.testing import assert_allclose

import ordinalis
from ordinalis import OrdinalAuto, OrdinalLinear, Pairs


def table(rows, seed=0, width=200, signal=0.0):
    """Generated: three columns that matter, and vectors in a unit of their own that matter as much as `signal`."""
    random = np.random.default_rng(seed)
    numbers, vectors = random.normal(size=(rows, 3)), random.normal(size=(rows, width))
    score = numbers @ [2, -2, 1] + signal * vectors.sum(axis=1) / width**0.5
    frame = pd.DataFrame(numbers, columns=list("abc")).assign(v=list(5 + vectors / 1000))
    return frame, np.digitize(score + random.logistic(size=rows), [-3, -1, 1, 3])


def spread(frame):
    return frame.drop(columns="v").join(pd.DataFrame(frame.v.tolist()).add_prefix("v_"))


def error(model, frame, y):
    return np.abs(model.predict(frame) - y).mean()


@pytest.mark.parametrize("model", [OrdinalAuto(), OrdinalLinear(penalty="auto")], ids=repr)
def test_vectors_of_noise_do_not_swamp_three_columns(model):
    (X, y), (new, truth) = table(80), table(1000, 1)
    alone = error(model.fit(X[list("abc")], y), new, truth)
    assert error(model.fit(X, y), new, truth) < 1.1 * alone
    assert model.feature_names_in_.tolist() == ["a", "b", "c", "v"]
    assert error(OrdinalLinear(penalty="auto").fit(spread(X), y), spread(new), truth) > 1.3 * alone


def test_vectors_that_matter_are_learned_and_explained_as_one():
    (X, y), (new, truth) = table(300, width=20, signal=4), table(500, 1, 20, 4)
    model = OrdinalAuto().fit(X, y)
    assert error(model, new, truth) < 0.5 * error(OrdinalAuto().fit(X[list("abc")], y), new, truth)
    shares = model.predict_contributions(new)
    assert np.abs(shares[:, :4]).mean(axis=0).argmax() == 3
    assert_allclose(shares.sum(axis=1), model.predict_score(new), atol=1e-4)


def test_coefficients_are_in_the_units_of_the_vectors():
    X, y = table(200, width=4, signal=3)
    model = OrdinalLinear(penalty="auto").fit(X, y)
    assert np.ptp(spread(X).to_numpy() @ model.coef_ - model.predict_score(X)) < 1e-4


def test_fill_gives_vectors_one_prior():
    X, y = table(80)
    given, votes = hide(y.astype(float), 50), Pairs(*generated_votes(y, 20))
    as_one, as_many = (np.abs(ordinalis.fill(given, votes, one).grades - y)[50:].mean() for one in (X, spread(X)))
    assert as_one < 0.8 * as_many


def test_a_missing_vector_stands_at_the_mean_and_a_bad_one_is_refused():
    X, y = table(100, width=5, signal=3)
    model = OrdinalLinear(penalty="auto").fit(X, y)
    missing, mean = (
        model.predict_score(X[:2].assign(v=[one, X.v[1]])) for one in (None, np.mean(X.v.tolist(), axis=0))
    )
    assert_allclose(missing, mean, atol=1e-6)
    with pytest.raises(ValueError, match='row 1, column "v_2": the value is infinite'):
        model.predict(X[:2].assign(v=[X.v[0], [0, 0, np.inf, 0, 0]]))
    with pytest.raises(ValueError, match='no column "v_4"'):
        model.predict(X[:1].assign(v=[[0, 0, 0, 0]]))
    with pytest.raises(ValueError, match="longer than the 5 numbers"):
        model.predict(X[:1].assign(v=[[0] * 6]))


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_a_file_of_lists_gives_the_model_that_a_frame_does(suffix, tmp_path):
    X, y = table(60, width=6, signal=2)
    frame, items = pl.DataFrame(X.assign(v=X.v.map(list), grade=y).to_dict("list")), tmp_path / f"items.{suffix}"
    frame.write_parquet(items) if suffix == "parquet" else frame.write_ndjson(items)
    assert 'column "v" are one feature' in command("fit", items, "-o", tmp_path / "model.json").stderr
    found = pd.read_csv(io.StringIO(command("predict", tmp_path / "model.json", items, "--explain").stdout))
    assert [name for name in found if "_from_" in name] == [f"score_from_{name}" for name in "abcv"]
    assert_allclose(found.score, OrdinalAuto().fit(X, y).predict_score(X), atol=1e-6)
    frame.with_columns(pl.concat_list("v", "a")).write_parquet(tmp_path / "longer.parquet")
    assert (
        "longer than the 6 numbers" in command("predict", tmp_path / "model.json", tmp_path / "longer.parquet").stderr
    )
