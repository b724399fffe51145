"""Exported graphs in onnxruntime, against our own predictions."""

from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from conftest import LABELS, as_text, generated, generated_votes
from numpy.testing import assert_allclose
from test_default import embedded, separate_cuts
from test_docs import examples

from ordinalis import OrdinalAuto, OrdinalBoost, OrdinalLinear, OrdinalNet, Pairs
from ordinalis.onnx import to_onnx

# The page's own recipe for the inputs is what is under test.
RECIPE = {}
PAGE = Path(__file__).resolve().parents[2] / "docs" / "onnx.md"
exec(next(code for _, code in examples(PAGE) if "def inputs_of" in code), RECIPE)


def table(rows, seed, kinds):
    """Numbers and categories, with missing cells that say something about the grade."""
    X, y = generated(rows, seed)
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(
        kind=[f"k{at}" for at in (y + random.integers(kinds, size=rows))]
    )
    frame.loc[(y == 2) & (random.random(rows) < 0.3), "a"] = np.nan
    frame.loc[random.random(rows) < 0.1, "kind"] = None
    return frame, y


def run(model, frame):
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    return session.run(None, RECIPE["inputs_of"](session, frame))


@pytest.mark.parametrize(
    "model",
    [
        *(OrdinalLinear(link, penalty=1) for link in ("logit", "probit", "cloglog", "loglog", "cauchit")),
        OrdinalLinear(decide="mode", spacing="equidistant", missing="indicator", penalty=0.1),
        OrdinalAuto(),
        OrdinalBoost(),
        OrdinalBoost(decide="qwk", early_stopping=False, n_estimators=30),
        OrdinalBoost(decide=[[0, 1, 9, 9], [1, 0, 1, 9], [2, 1, 0, 1], [3, 2, 1, 0]]),
    ],
    ids=repr,
)
def test_the_graph_predicts_as_the_model_does(model):
    (X, y), (new, _) = table(600, 0, kinds=5), table(300, 1, kinds=7)
    model.set_params(grades=[LABELS[0], "never", *LABELS[1:]]).fit(X, as_text(y))
    score, probabilities, grade = run(model, new)
    expected = model.predict_table(new)
    assert_allclose(score, expected.score, atol=1e-4)
    assert_allclose(probabilities, expected.filter(like="p_"), atol=1e-5)
    assert grade.tolist() == expected.grade.tolist()


@pytest.mark.parametrize(
    ("data", "part"),
    [(table(25, 0, kinds=2), '"alone"'), (separate_cuts(1200), '"by_cut"'), (embedded(150, 200), '"reductions"')],
    ids=["linear alone", "trees by cut", "wide"],
)
def test_every_part_of_the_default_model_is_exported(data, part):
    X, y = data
    model = OrdinalAuto().fit(X, y)
    assert part in model._model.json()
    new = X.mask(np.random.default_rng(0).random(X.shape) < 0.01)
    score, probabilities, grade = run(model, new)
    assert_allclose(score, model.predict_score(new), atol=1e-4)
    assert_allclose(probabilities, model.predict_proba(new), atol=1e-5)
    assert grade.tolist() == model.predict(new).tolist()


TIMES = pd.to_datetime(["2024-01-01 00:00", "2024-03-01 12:30", "2025-01-01 06:00", None])

COLUMNS = {
    "integers": pd.Series([1, 2, 30, 30]),
    "floats": pd.Series([-0.0, 2.0, 1e-7, None]),
    "large floats": pd.Series([1e16, 2e16, 2.5e17, None]),
    "single floats": pd.Series([0.1, 0.2, 3, None], dtype="float32"),
    "nullable integers": pd.Series([1, 2, 3, None], dtype="Int64"),
    "booleans": pd.Series([False, True, True, False]),
    "nullable booleans": pd.Series([False, True, True, None], dtype="boolean"),
    "Categorical of floats": pd.Series([1.0, 2.0, 2.5, None], dtype="category"),
    "Categorical of booleans": pd.Series([False, True, True, None], dtype="category"),
    "times": pd.Series(TIMES),
    "times in a zone": pd.Series(TIMES.tz_localize("Asia/Tokyo")),
    "dates": pd.Series(TIMES.date),
    "durations": pd.Series(TIMES - TIMES[0]),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("categorical", [None, ["k"]])
@pytest.mark.parametrize("model", [OrdinalLinear(penalty=1), OrdinalBoost(n_estimators=10)], ids=repr)
def test_the_recipe_holds_for_every_type_of_column(kind, categorical, model):
    X, y = generated()
    cells = COLUMNS[kind].take(np.where(np.arange(150) % 10, y, 3)).reset_index(drop=True)
    frame = pd.DataFrame({"k": cells, "x": X[:, 2]})
    model.set_params(categorical=categorical).fit(frame, y)
    assert_allclose(run(model, frame)[0], model.predict_score(frame), atol=1e-4)


def test_numeric_grades_and_scores_alone():
    X, y = generated()
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    for grades in (y + 1, y / 2):
        model = OrdinalLinear().fit(frame, grades)
        assert run(model, frame)[2].tolist() == model.predict(frame).tolist()
    ranker = OrdinalLinear().fit(frame, pairs=Pairs(*generated_votes(y)))
    assert_allclose(run(ranker, frame), [ranker.predict_score(frame)], atol=1e-9)


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (OrdinalNet(), "the net model"),
        (OrdinalAuto(text=[2]), "text"),
        (OrdinalLinear(formula="x0 * x1"), "formula"),
        (OrdinalLinear(family="adjacent"), "adjacent family"),
        (OrdinalLinear(text=[2], penalty=1), "text"),
    ],
)
def test_what_it_cannot_express_is_refused_by_name(model, named):
    with pytest.raises(ValueError, match=named):
        to_onnx(model.fit(*generated()))


@pytest.mark.parametrize("kind", [OrdinalLinear, OrdinalBoost])
def test_the_graph_reads_codes_padding_and_unused_levels_as_the_model_does(kind):
    X, y = table(600, 0, kinds=3)
    X = X.assign(b=X.b.mask(y + X.c > 2, -9), kind=" " + X.kind.fillna("no kind") + "  ")
    model = kind(missing_codes=[-9], **({"penalty": 1} if kind is OrdinalLinear else {}))
    model.fit(X, y, 1.0 * (X.kind != " k0  "))
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    for new in (X, X.assign(kind=" ")):
        raw = {"numbers": new[["a", "b", "c"]].to_numpy(), "categories": new[["kind"]].to_numpy(object)}
        assert_allclose(session.run(["score"], raw)[0], model.predict_score(new), atol=1e-4)
    untidy = X.assign(kind="\t" + X.kind)
    assert_allclose(run(model, untidy)[0], model.predict_score(untidy), atol=1e-4)
