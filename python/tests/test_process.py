"""Threads, forks, signals and the command, each in a Python of its own."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from conftest import LABELS, as_text, command, generated, generated_votes, hide
from numpy.testing import assert_allclose, assert_array_equal

import ordinalis

X, y = generated()
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_threads_share_a_model():
    model = ordinalis.OrdinalLinear().fit(X, y)
    with ThreadPoolExecutor(4) as threads:
        assert_array_equal(list(threads.map(lambda row: model.predict([row])[0], X)), model.predict(X))


@posix_only
def test_a_forked_child_can_fit_and_predict():
    code = """
import os, numpy as np, ordinalis
X = np.random.default_rng(0).normal(size=(50_000, 3))
fit = lambda: ordinalis.OrdinalLinear().fit(X, np.arange(50_000) % 3).predict(np.asfortranarray(X[:2])).tolist()
first = fit()
if os.fork() == 0:
    os._exit(0 if fit() == first else 1)
print(os.wait()[1])
"""
    assert python(code) == "0"


@posix_only
def test_ctrl_c_stops_long_work_and_the_gil_is_free_meanwhile():
    # Left alone, this search would run far beyond the time limit of `python`.
    code = """
import os, signal, threading, numpy as np, ordinalis
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).random((1_000_000, 16))
model = ordinalis.OrdinalNeighbors(n_jobs=1).fit(X, np.arange(len(X)) % 3)
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    model.predict(X)
except KeyboardInterrupt:
    print("stopped", len(model.predict(X[:20])))
"""
    assert python(code) == "stopped 20"


@posix_only
def test_ctrl_c_stops_the_reading_of_long_texts():
    code = """
import os, signal, threading, time, numpy as np, ordinalis
signal.signal(signal.SIGINT, signal.default_int_handler)
letters = np.random.default_rng(0).choice(np.frombuffer(b"abcdefghijklmnopqrstuvwxyz    ", "S1"), (400, 100_000))
texts = [[row.tobytes().decode()] for row in letters]
model = ordinalis.OrdinalLinear(text=[0], penalty=1, n_jobs=1)
model.fit([[text[:99]] for [text] in texts], np.arange(400) % 3)
for work in (lambda: model.predict(texts), lambda: model.fit(texts, np.arange(400) % 3)):
    sent = []
    threading.Timer(0.3, lambda: (sent.append(time.process_time()), os.kill(os.getpid(), signal.SIGINT))).start()
    try:
        work()
    except KeyboardInterrupt:
        print(time.process_time() - sent[0] < 1)
"""
    assert python(code).split() == ["True", "True"]


def test_long_work_does_not_block_another_thread():
    code = """
import os, threading, time, numpy as np, ordinalis
X = np.random.default_rng(0).random((1_000_000, 16))
model = ordinalis.OrdinalNeighbors(n_jobs=1).fit(X, np.arange(len(X)) % 3)
threading.Thread(target=model.predict, args=[X]).start()
time.sleep(0.5)
print(len(model.predict(X[:20])), flush=True)
os._exit(0)
"""
    assert python(code) == "20"


def test_importing_loads_nothing_heavy():
    assert python("import sys, ordinalis.__main__; print({'numpy', 'sklearn'} & set(sys.modules))") == "set()"


def test_the_command_and_python_share_model_files(tmp_path):
    items, saved = tmp_path / "items.csv", tmp_path / "model.json"
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=["u", "v"] * 75, quality=as_text(y))
    frame.to_csv(items, index=False)
    model = ordinalis.OrdinalLinear(grades=LABELS).fit(frame.drop(columns="quality"), frame.quality)

    fitted = command("fit", items, "--grade", "quality", "--order", ",".join(LABELS), "--model", "linear", "-o", saved)
    assert fitted.returncode == 0, fitted.stderr
    assert_allclose(ordinalis.load(saved).predict_proba(frame), model.predict_proba(frame))

    model.save(saved)
    evaluation = json.loads(command("evaluate", saved, items, "--json").stdout)
    for name in set(ordinalis.metrics.__all__) - {"off_by", "scorer"}:
        assert abs(ordinalis.metrics.scorer(name)(model, frame, frame.quality)) == pytest.approx(evaluation[name])


def test_the_command_and_python_give_the_same_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    left, right, won, lost = generated_votes(y)
    items = pd.DataFrame({"id": range(150), "x": X[:, 0], "grade": hide(y)})
    votes = pd.DataFrame({"left": left, "right": right, "left_votes": won, "right_votes": lost, "rater": left % 3})
    items.to_csv("items.csv", index=False)
    votes.to_csv("pairs.csv", index=False)
    given = (items.grade, ordinalis.Pairs.from_frame(votes), items[["x"]])

    def written(*words):
        assert command(*words, "-o", "out.csv").returncode == 0
        return pd.read_csv("out.csv")

    table, filled = written("fill", "items.csv", "--pairs", "pairs.csv", "--raters", "r.csv"), ordinalis.fill(*given)
    assert_allclose(table[["grade", "score_se", "group"]].T, [filled.grades, filled.score_se, filled.groups])
    assert (filled.raters[0]["severity"], filled.raters[0]["flag"]) == (None, None)
    raters = pd.DataFrame(filled.raters).astype(float)
    pd.testing.assert_frame_equal(pd.read_csv("r.csv"), raters, check_dtype=False)
    assert_array_equal(written("suggest", "items.csv", "--pairs", "pairs.csv").T, ordinalis.suggest(*given))
    model = ordinalis.OrdinalLinear().fit(items[["x"]], y)
    model.save("model.json")
    table = written("predict", "model.json", "items.csv").drop(columns="id")
    pd.testing.assert_frame_equal(table, model.predict_table(items))


def test_the_command_has_the_usual_exit_codes(tmp_path):
    assert command("--version").stdout.split() == ["ordinalis", ordinalis.__version__]
    assert command("no-such-command").returncode == 2
    assert command("summary", tmp_path / "absent.json").returncode == 1
