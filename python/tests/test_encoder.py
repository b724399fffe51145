"""Encoders in fits and saved models, and their vectors beside those of sentence-transformers."""

import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny_encoder
from conftest import command, generated_votes, hide
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from test_process import posix_only, python

import ordinalis
from ordinalis import OrdinalAuto, OrdinalLinear, Pairs, embed

HERE = Path(__file__).parent / "encoders"
REFERENCE = json.loads((HERE / "reference.json").read_text())
SMALLEST, E5 = "sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def texts(rows, seed=0):
    """Generated reviews, whose grade rises with the word fine."""
    random = np.random.default_rng(seed)
    words = random.choice(["fine", "dull", "film", *"bcdefg"], (rows, 6), p=[0.25, 0.25, 0.2, *[0.05] * 6])
    y = np.digitize((words == "fine").sum(axis=1) - (words == "dull").sum(axis=1), [-0.5, 0.5])
    return pd.DataFrame({"review": list(map(" ".join, words)), "x": random.normal(size=rows)}), y


X, y = texts(60)
NEW = texts(30, 1)[0]


def downloaded(name):
    """The name of a model that is at hand. CI must be able to download the two small ones."""
    try:
        embed([], name)
    except OSError as error:
        if os.environ.get("CI") and name != MULTILINGUAL:
            raise
        pytest.skip(f"the model is not at hand: {error}")
    return name


@pytest.fixture
def folder(tmp_path):
    return tiny_encoder.write(tmp_path / "tiny", tiny_encoder.files())


@pytest.mark.parametrize("name", [SMALLEST, E5, MULTILINGUAL])
def test_pretrained_vectors_are_those_of_sentence_transformers(name, monkeypatch):
    if name == MULTILINGUAL:
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # It has 470 MB, so it is tested only where it is cached.
    expected = np.load(HERE / "reference.npz")[name.split("/")[1]]
    assert_allclose(embed(REFERENCE["texts"], downloaded(name)), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", REFERENCE["generated"])
def test_each_pooling_and_prompt_is_that_of_sentence_transformers(name, tmp_path):
    folder = tiny_encoder.write(tmp_path, tiny_encoder.files(**REFERENCE["generated"][name]))
    assert_allclose(embed(REFERENCE["texts"], folder), np.load(HERE / "reference.npz")[name], rtol=0, atol=1e-5)


def test_an_encoder_knows_words_that_the_fit_never_saw():
    good, bad = "superb wonderful excellent brilliant lovely great", "awful dreadful terrible boring poor horrid"
    seen = [f"The {thing} was {word}" for word in f"{good} {bad}".split() for thing in ("film", "plot", "cast")]
    new = [["A delight from start to finish"], ["I adored it"], ["What a waste of time"], ["I hated it"]]
    model = OrdinalLinear(text=[0], encoder=downloaded(E5)).fit([[text] for text in seen], [1] * 18 + [0] * 18)
    scores = model.predict_score(new)
    assert min(scores[:2]) > max(scores[2:]) + 1


def test_weights_are_found_under_a_head_and_by_their_old_names(folder, tmp_path):
    def rename(name):
        return "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    old = tiny_encoder.files() | {"model.safetensors": tiny_encoder.weights(0, rename)}
    assert_array_equal(embed(X.review, tiny_encoder.write(tmp_path / "old", old)), embed(X.review, folder))


def test_another_kind_runs_from_its_own_onnx(folder):
    from onnx import TensorProto, helper, numpy_helper

    table = np.random.default_rng(0).normal(size=(len(tiny_encoder.TOKENS), 5)).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["texts", "tokens", 5])],
        [numpy_helper.from_array(table, "table")],
    )
    tiny_encoder.write(folder, tiny_encoder.files(kind="mpnet", modules=[]))
    tiny_encoder.write(folder, {"onnx/model.onnx": helper.make_model(graph).SerializeToString()})
    rows = [tiny_encoder.TOKENS.index(token) for token in ("[CLS]", "fine", "film", "[SEP]")]
    assert_allclose(embed(["Fine film"], folder)[0], table[rows].mean(axis=0), atol=1e-6)


def test_a_long_text_is_the_mean_of_its_pieces_each_with_the_prefix(tmp_path):
    folder = tiny_encoder.write(tmp_path, tiny_encoder.files(modules=[], prompt="query: "))
    # With the prefix and the special tokens, 20 words fill the window.
    pieces = [" ".join([word] * 20) for word in ("fine", "dull", "film")]
    assert_allclose(embed([" ".join(pieces)], folder)[0], embed(pieces, folder).mean(axis=0), atol=1e-6)
    with pytest.warns(ordinalis.NoteWarning) as notes:
        OrdinalLinear(text=["review"], encoder=folder).fit(X.assign(review=[" ".join(pieces), *X.review[1:]]), y)
    said = " ".join(str(note.message) for note in notes)
    assert "1 text beyond the encoder's window" in said
    assert 'prefix "query: "' in said


def test_a_vector_depends_on_neither_other_texts_nor_threads(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    alone = np.vstack([embed([text], folder, n_jobs=3) for text in X.review])
    assert_array_equal(embed(X.review, copy, n_jobs=1), alone)


def test_a_fit_to_text_without_an_encoder_mentions_it():
    with pytest.warns(ordinalis.NoteWarning, match="--encoder or encoder="):
        OrdinalAuto(text=["review"]).fit(X, y)


def test_a_text_with_its_embedding_is_one_feature(folder):
    gaps = X.assign(review=X.review.mask(X.index % 9 == 0))
    model = clone(OrdinalAuto(text=["review"], encoder=folder)).fit(gaps, y)
    shares = model.predict_contributions(gaps)
    assert model.feature_names_in_.tolist() == ["review", "x"]
    assert shares.shape == (len(X), 3)
    assert_allclose(shares.sum(axis=1), model.predict_score(gaps), atol=1e-4)
    assert np.abs(shares[:, 0]).mean() > 5 * np.abs(shares[:, 1]).mean()
    assert "review (encoded)" in ordinalis.report(model, *texts(40, 1)).html


def test_the_places_of_an_embedding_share_one_scale(folder, tmp_path):
    OrdinalLinear(text=["review"], encoder=folder).fit(X, y).save(path := tmp_path / "model.json")
    vectors = json.loads(path.read_text())["model"]["features"][1]["vectors"]
    assert_allclose(vectors["scales"], embed(X.review, folder).var(axis=0).sum() ** -0.5, rtol=1e-5)


@pytest.mark.parametrize("formula", [None, "review + x", ". - x"])
def test_a_linear_model_uses_the_embedding_and_lists_only_words(folder, formula):
    with_it, without = (
        OrdinalLinear(text=["review"], formula=formula, encoder=one).fit(X, y) for one in (folder, None)
    )
    assert np.abs(with_it.predict_score(NEW) - without.predict_score(NEW)).max() > 0.01
    assert len(with_it.coef_) == len(without.coef_)
    assert f"Encoder: {folder}" in str(with_it.summary())
    assert "encoded" not in str(with_it.summary())


def test_many_rows_are_predicted_in_parts_as_they_are_alone(folder):
    model = OrdinalLinear(text=["review"], encoder=folder).fit(X.assign(kind=["a", "b"] * 30), y)
    new = NEW.assign(kind=["a", "b", "c"] * 10)
    with pytest.warns(ordinalis.NoteWarning, match="not seen in training") as notes:
        many = model.predict_proba(pd.concat([new] * 150))
    assert len(notes) == 1
    assert_allclose(many, np.tile(model.predict_proba(new), (150, 1)), atol=1e-12)


def test_functions_of_the_crowd_take_an_encoder(folder):
    arguments = {"y": hide(y.astype(float)), "pairs": Pairs(*generated_votes(y, 80)), "X": X, "text": ["review"]}
    with_it, without = (ordinalis.fill(**arguments, encoder=one).scores for one in (folder, None))
    assert np.abs(with_it - without).max() > 0.01
    for function, own in [(ordinalis.suggest, {}), (ordinalis.estimate, {}), (ordinalis.plan, {"budget": 9})]:
        with pytest.raises(OSError, match="neither a folder"):
            function(**arguments, **own, encoder="./absent")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("job", ["estimate", "plan --budget 9", "suggest", "compare --folds 3"])
def test_an_encoder_is_first_loaded_in_parallel_fits_without_a_deadlock(job, threads, folder, tmp_path):
    X.assign(id=X.index, grade=np.where(X.index < 45, y, np.nan)).to_csv(items := tmp_path / "items.csv", index=False)
    left, right, won, lost = generated_votes(y, 80)
    votes = pd.DataFrame({"left": left, "right": right, "left_votes": won, "right_votes": lost})
    votes.to_csv(pairs := tmp_path / "pairs.csv", index=False)
    words = [*job.split(), items, "--pairs", pairs, "--text", "review", "--encoder", folder, "--threads", threads]
    assert subprocess.check_output([sys.executable, "-m", "ordinalis", *map(str, words)], timeout=120)


def test_each_text_is_encoded_once_in_a_comparison(folder, tmp_path):
    def batches(*words):
        # With this variable, the runtime prints a line for each batch.
        program = [sys.executable, "-m", "ordinalis", *map(str, words), "--text", "review", "--encoder", folder]
        printed = subprocess.check_output(program, text=True, env=os.environ | {"RTEN_TIMING": "1"})
        return printed.count("ops evaluated")

    X.assign(grade=y).to_csv(tmp_path / "items.csv", index=False)
    once = batches("fit", tmp_path / "items.csv", "-o", tmp_path / "model.json")
    assert batches("compare", tmp_path / "items.csv", "--folds", 3) == once > 1


def test_a_saved_model_finds_its_encoder_and_refuses_any_other(folder, tmp_path):
    model = OrdinalAuto(text=["review"], encoder=folder).fit(X, y)
    model.save(path := tmp_path / "model.json")
    NEW.to_csv(new := tmp_path / "new.csv", index=False)
    scores = model.predict_score(NEW)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_score(NEW), scores)
    assert_allclose(pd.read_csv(io.StringIO(command("predict", path, new).stdout)).score, scores, atol=1e-9)

    moved = shutil.copytree(folder, tmp_path / "moved")
    for changed, fault in [({"seed": 1}, "other weights"), ({"pooling": "cls_token"}, "another tokenizer")]:
        tiny_encoder.write(folder, tiny_encoder.files(**changed))
        with pytest.raises(ValueError, match=fault):
            ordinalis.load(path).predict(NEW)
        assert fault in command("predict", path, new).stderr
    with pytest.raises(ValueError, match="another tokenizer"):
        ordinalis.load(path, encoder=folder)
    assert_array_equal(ordinalis.load(path, encoder=moved).predict_score(NEW), scores)
    assert command("predict", path, new, "--encoder", moved).returncode == 0


def test_a_model_that_was_saved_earlier_predicts_the_same(folder):
    expected = pd.read_csv(HERE / "saved.csv")
    assert_allclose(
        ordinalis.load(HERE / "saved.json", encoder=folder).predict_score(expected), expected.score, atol=1e-4
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda fields: fields[1]["vectors"]["scales"].pop(),
        lambda fields: fields[1]["vectors"].update(columns=[]),
        lambda fields: fields[1]["vectors"].pop("embedder"),
        lambda fields: fields[1].pop("vectors"),
        lambda fields: fields.reverse(),
    ],
)
def test_a_damaged_record_is_refused(damage, tmp_path):
    document = json.loads((HERE / "saved.json").read_text())
    damage(document["model"]["features"])
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="not a valid ordinalis model"):
        ordinalis.load(tmp_path / "model.json")


def test_an_encoder_that_would_be_ignored_is_refused(folder, tmp_path):
    with pytest.raises(ValueError, match="encoder must be given with columns of text"):
        OrdinalAuto(encoder=folder).fit(X[["x"]], y)
    with pytest.raises(ValueError, match="cannot read free text"):
        ordinalis.OrdinalBoost(text=["review"], encoder="./absent").fit(X, y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        OrdinalLinear().fit(X[["x"]], y).save(tmp_path / "model.json")
    with pytest.raises(ValueError, match="fitted without an encoder"):
        ordinalis.load(tmp_path / "model.json", encoder=folder)


@posix_only
def test_ctrl_c_stops_the_encoder():
    # Left alone, this would run far beyond the time limit of `python`.
    code = f"""
import os, signal, threading, ordinalis
signal.signal(signal.SIGINT, signal.default_int_handler)
ordinalis.embed([], {downloaded(SMALLEST)!r})
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    ordinalis.embed([f"{{at}} " * 50 for at in range(100_000)], {SMALLEST!r}, n_jobs=1)
except KeyboardInterrupt:
    print("stopped", ordinalis.embed(["a"], {SMALLEST!r}).shape)
"""
    assert python(code) == "stopped (1, 384)"


@posix_only
def test_a_forked_child_can_load_an_encoder(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    code = f"""
import os, numpy as np, ordinalis
first = ordinalis.embed(["fine"], {str(folder)!r})
if os.fork() == 0:
    os._exit(0 if np.allclose(ordinalis.embed(["fine"], {str(copy)!r}), first, atol=1e-6) else 1)
print(os.wait()[1])
"""
    assert python(code) == "0"
