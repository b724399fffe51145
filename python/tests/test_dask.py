import os
import pickle
import signal
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from conftest import LABELS, WRAPPERS, as_text, generated, generated_votes, hide
from dask import delayed
from dask.distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import ordinalis
import ordinalis.dask
from ordinalis import NoteWarning, OrdinalBoost, OrdinalLinear, OrdinalNet, Pairs, _core, metrics
from ordinalis.dask._workers import Workers

# Twenty partitions are more than meet in one task. Some are empty.
CUTS = [0, 0, 40, 41, *range(100, 1000, 60), 1000, 1000]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0, "silence_logs": 50}
    # Dask gives up on a worker that is absent so long after it first died, even if it has just died again.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def split(frame, cuts=CUTS):
    parts = [delayed(frame.iloc[start:end]) for start, end in pairwise(cuts)]
    return dd.from_delayed(parts, meta=frame.iloc[:0], verify_meta=False)


def arrays(*columns, rows=300):
    return [da.from_array(column, chunks=rows) for column in columns]


def items():
    """Sorted by grade, so that most partitions hold one. A category and the gaps occur only in some."""
    X, y = generated(1000)
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(X + np.array([0, 1e6, 0]), columns=["a", "b", "c"]).assign(y=y, weight=rng.uniform(0, 2, 1000))
    frame = frame.sort_values("y", kind="stable", ignore_index=True)
    frame["kind"] = np.where(frame.index % 7 == 0, np.where(frame.index % 200 > 150, "rare", "other"), "usual")
    frame.loc[[*range(41, 100), 900], "c"] = np.nan
    return frame


FEATURES = ["a", "b", "c", "kind"]


def notices(model):
    return model._model.notices()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"penalty": 3.0},
        {"penalty": "auto"},
        {"missing": "indicator"},
        {"link": "probit"},
        {"family": "adjacent", "penalty": 1.0},
        {"class_weight": "balanced"},
        {"grades": [-1, 0, 1, 2], "categorical": ["kind"]},
    ],
    ids=str,
)
def test_the_linear_fit_is_the_local_one(client, settings):
    frame = items()
    parts = split(frame)
    remote = ordinalis.dask.fit(OrdinalLinear(**settings), parts[FEATURES], parts["y"], parts["weight"])
    local = OrdinalLinear(**settings).fit(frame[FEATURES], frame["y"], frame["weight"])
    assert remote.terms_.tolist() == local.terms_.tolist()
    np.testing.assert_allclose(remote.coef_, local.coef_, rtol=1e-6)
    np.testing.assert_allclose(remote.predict_proba(frame), local.predict_proba(frame), atol=1e-7)
    assert remote.log_likelihood_ == pytest.approx(local.log_likelihood_)
    # A cluster has no clustered errors to advise.
    assert notices(remote) == [one for one in notices(local) if "sampling weights" not in one[0]]
    if "penalty" not in settings:
        np.testing.assert_allclose(remote.covariance_, local.covariance_, rtol=1e-4)


@pytest.mark.parametrize(("rows", "link"), [(2000, "logit"), (400_000, "logit"), (160_000, "probit")])
def test_a_linear_fit_reads_its_files_at_most_four_times(client, tmp_path, rows, link):
    X, y = generated(rows)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y).sort_values("y", ignore_index=True)
    for place in range(4):
        frame.iloc[place * rows // 4 :][: rows // 4].to_pickle(tmp_path / f"{place}.pickle")

    def read(path):
        with path.with_suffix(".reads").open("a") as reads:
            reads.write(".")
        return pd.read_pickle(path)

    parts = dd.from_delayed([delayed(read)(tmp_path / f"{place}.pickle") for place in range(4)], meta=frame[:0])
    remote = ordinalis.dask.fit(OrdinalLinear(link), parts.drop(columns="y"), parts["y"])
    assert max(len(path.read_text()) for path in tmp_path.glob("*.reads")) <= 4
    local = OrdinalLinear(link, tests=False).fit(frame.drop(columns="y"), frame["y"])
    np.testing.assert_allclose(remote.coef_, local.coef_, atol=1e-6)
    np.testing.assert_allclose(np.diag(remote.covariance_), np.diag(local.covariance_), rtol=2e-3)


@pytest.mark.filterwarnings("ignore:the votes measure something other")
@pytest.mark.parametrize("settings", [{}, {"penalty": 3.0, "sharpness": 1.0}], ids=str)
@pytest.mark.parametrize("named", [False, True])
def test_votes_across_partitions_give_the_local_linear_fit(client, settings, named):
    """These are the local fits in which votes and grades share one score."""
    frame = items()
    left, right, won, lost = generated_votes(frame["y"].to_numpy(), 600)
    frame = frame.assign(y=frame["y"].where(frame.index % 10 == 0), id=[f"item {row}" for row in frame.index])
    names = frame["id"].to_numpy() if named else np.arange(1000)
    votes = pd.DataFrame({"left": names[left], "right": names[right], "left_votes": won, "right_votes": lost})
    votes["ties"] = votes.index % 3
    parts, estimator = split(frame), OrdinalLinear(errors="model", **settings)
    remote = ordinalis.dask.fit(
        clone(estimator),
        parts[FEATURES],
        parts["y"],
        pairs=split(votes, [0, 0, 250, 600]),
        ids=parts["id"] if named else None,
    )
    local = estimator.fit(frame[FEATURES], frame["y"], pairs=Pairs.from_frame(votes), ids=names if named else None)
    complete = frame.dropna(subset="c")
    np.testing.assert_allclose(remote.predict_proba(complete), local.predict_proba(complete), atol=1e-6)
    assert remote.log_likelihood_ == pytest.approx(local.log_likelihood_)


@pytest.mark.parametrize("kind", [OrdinalLinear, OrdinalBoost])
def test_votes_alone_give_scores(client, kind):
    X, y = generated(600)
    model = ordinalis.dask.fit(kind(), *arrays(X), pairs=Pairs(*generated_votes(y, 2000)))
    assert len(model.grades_) == 0
    assert np.corrcoef(model.predict_score(X), X @ [2, -1, 0])[0, 1] > 0.9


def test_stumps_are_the_local_ones_with_votes_across_partitions(client):
    """With one split a tree, growing by level changes nothing, so only the sums are under test."""
    X, y = generated(900)
    pairs, y = Pairs(*generated_votes(y, 1500)), hide(y, 200)
    estimator = OrdinalBoost(max_leaves=2, n_estimators=15, early_stopping=False, sharpness=1.0, lapse=0.05)
    remote, local = (
        ordinalis.dask.fit(clone(estimator), *arrays(X, y, rows=200), pairs=pairs),
        estimator.fit(X, y, pairs=pairs),
    )
    np.testing.assert_allclose(remote.predict_proba(X), local.predict_proba(X), atol=1e-3)
    np.testing.assert_allclose(remote.feature_importances_, local.feature_importances_, atol=1e-3)


def test_deep_trees_are_the_local_ones_when_no_level_is_cut_short(client):
    frame = items()
    parts, estimator = split(frame), OrdinalBoost(max_depth=3, n_estimators=1, early_stopping=False)
    remote = ordinalis.dask.fit(clone(estimator), parts[FEATURES], parts["y"], parts["weight"])
    local = estimator.fit(frame[FEATURES], frame["y"], frame["weight"])
    np.testing.assert_allclose(remote.predict_score(frame), local.predict_score(frame), atol=1e-5)
    np.testing.assert_allclose(remote.predict_contributions(frame), local.predict_contributions(frame), atol=1e-5)


def test_boosting_stops_early_and_is_as_good_as_the_local_fit(client, tmp_path):
    (X, y), (new, truth) = generated(6000), generated(4000, seed=1)
    y, truth = as_text(y), as_text(truth)
    remote = ordinalis.dask.fit(OrdinalBoost(grades=LABELS), da.from_array(X, (2500, 2)), da.from_array(y, 1000))
    local = OrdinalBoost(grades=LABELS).fit(X, y)
    losses = [metrics.log_loss(truth, model.predict_proba(new), LABELS) for model in (remote, local)]
    assert losses[0] == pytest.approx(losses[1], rel=0.02)
    remote.save(tmp_path / "model.json")
    assert (ordinalis.load(tmp_path / "model.json").predict(new) == remote.predict(new)).all()


def test_boosting_drops_votes_that_are_noise(client):
    X, y = generated(1500)
    noise = Pairs(*generated_votes(np.zeros(1500), 3000))
    with pytest.warns(UserWarning, match="no better than a coin, so only the grades were used"):
        model = ordinalis.dask.fit(OrdinalBoost(n_estimators=16), *arrays(X, y, rows=800), pairs=noise)
    alone = ordinalis.dask.fit(OrdinalBoost(n_estimators=16), *arrays(X, y, rows=800))
    np.testing.assert_array_equal(model.predict_score(X), alone.predict_score(X))


@pytest.mark.parametrize("estimator", [OrdinalLinear(), OrdinalBoost(n_estimators=8, early_stopping=False)], ids=str)
def test_votes_that_run_against_the_grades_get_a_warning(client, estimator):
    X, y = generated(600)
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        ordinalis.dask.fit(
            clone(estimator).set_params(sharpness=1.0), *arrays(X, y), pairs=Pairs(*generated_votes(-y, 2000))
        )
    assert any("run against the grades" in str(one.message) for one in caught)


def test_separation_falls_back_to_a_penalty(client):
    X = generated(600)[0]
    y = np.digitize(X[:, 0], [-1, 1])
    with pytest.warns(ConvergenceWarning, match="separation"):
        remote = ordinalis.dask.fit(OrdinalLinear(), *arrays(X, y))
    np.testing.assert_allclose(remote.coef_, OrdinalLinear(penalty="auto").fit(X, y).coef_, atol=1e-6)


def test_parquet_files_keep_their_rows_together_and_their_order_of_grades(client, tmp_path):
    frame = items().assign(y=lambda frame: pd.Categorical(as_text(frame["y"]), LABELS, ordered=True))
    split(frame, range(0, 1001, 100)).to_parquet(tmp_path)
    parts = dd.read_parquet(tmp_path)
    with pytest.warns(NoteWarning, match="dropped 60 rows") as caught:
        remote = ordinalis.dask.fit(OrdinalLinear(), parts[FEATURES], parts["y"])
    assert caught[0].filename == __file__
    assert remote.grades_.tolist() == LABELS
    assert remote.feature_names_in_.tolist() == FEATURES
    local = OrdinalLinear().fit(frame[FEATURES], frame["y"])
    error = ordinalis.dask.metric("mae", parts["y"], ordinalis.dask.predict(remote, parts[FEATURES]))
    assert error.compute() == pytest.approx(metrics.mae(frame["y"], local.predict(frame)))


SHUFFLES = {
    "set_index": lambda parts: parts.set_index("key"),
    "sort_values": lambda parts: parts.sort_values("key"),
    "shuffle": lambda parts: parts.shuffle("key", ignore_index=True),
    "merge": lambda parts: parts.merge(dd.from_pandas(pd.DataFrame({"key": range(50)}), 4), on="key", broadcast=False),
}


def keyed_items():
    return items().dropna().assign(key=lambda frame: frame.index * 7 % 50, id=lambda frame: frame.index)


@pytest.mark.filterwarnings("ignore:the votes measure something other")
@pytest.mark.parametrize("shuffle", SHUFFLES.values(), ids=SHUFFLES)
@pytest.mark.parametrize("method", ["disk", "p2p"])
def test_rows_stay_together_after_a_shuffle(client, shuffle, method):
    frame = keyed_items()
    left, right, won, lost = generated_votes(frame["y"].to_numpy())
    pairs = Pairs(frame.index[left], frame.index[right], won, lost) if shuffle is SHUFFLES["set_index"] else None
    local = OrdinalLinear(penalty=1, sharpness=1.0)  # A given sharpness means one score, as on a cluster.
    local.fit(frame[FEATURES], frame["y"], frame["weight"], pairs=pairs, ids=frame["id"])
    with dask.config.set({"dataframe.shuffle.method": method}):
        parts = shuffle(dd.from_pandas(frame, 4))
        remote = ordinalis.dask.fit(
            clone(local), parts[FEATURES], parts["y"], parts["weight"], pairs=pairs, ids=parts["id"]
        )
        predicted = ordinalis.dask.predict(local, parts[FEATURES])
        error = ordinalis.dask.metric("mae", parts["y"], predicted, sample_weight=parts["weight"]).compute()
    np.testing.assert_allclose(remote.coef_, local.coef_, atol=1e-6)
    assert error == pytest.approx(metrics.mae(frame["y"], local.predict(frame), sample_weight=frame["weight"]))


@pytest.mark.parametrize("method", ["disk", "p2p"])
def test_arrays_must_come_from_one_shuffle(client, method):
    frame = keyed_items()[["a", "y", "key"]]
    parts = dd.from_pandas(frame, 4).set_index("key", shuffle_method=method)
    with pytest.raises(ValueError, match="separate shuffles"):
        ordinalis.dask.fit(OrdinalLinear(), parts[["a"]].to_dask_array(), parts["y"].to_dask_array())
    both = parts.to_dask_array()
    remote = ordinalis.dask.fit(OrdinalLinear(), both[:, :1], both[:, 1])
    np.testing.assert_allclose(remote.coef_, OrdinalLinear().fit(frame[["a"]], frame["y"]).coef_, rtol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "method", "when"),
    [(OrdinalLinear(), "ask", 2), (OrdinalBoost(n_estimators=12), "ask_kept", 23)],
    ids=["linear", "boost"],
)
@pytest.mark.parametrize("with_votes", [False, True])
def test_a_fit_survives_a_worker_with_the_same_model(client, monkeypatch, estimator, method, when, with_votes):
    X, y = generated(1200)
    pairs = Pairs(*generated_votes(y, 900)) if with_votes else None
    client.wait_for_workers(2, timeout=180)
    undisturbed = ordinalis.dask.fit(clone(estimator), *arrays(X, y), pairs=pairs)
    ask, requests, processes = getattr(Workers, method), [], client.run(os.getpid)

    def ask_while_one_dies(self, request):
        requests.append(request)
        if len(requests) == when:
            held = client.has_what()
            os.kill(processes[max(processes, key=lambda address: len(held[address]))], signal.SIGKILL)
        return ask(self, request)

    monkeypatch.setattr(Workers, method, ask_while_one_dies)
    disturbed = ordinalis.dask.fit(clone(estimator), *arrays(X, y), pairs=pairs)
    client.wait_for_workers(2, timeout=180)
    assert len(requests) > when
    assert set(client.run(os.getpid).values()) != set(processes.values())
    assert disturbed._model.json() == undisturbed._model.json()


def test_orders_may_be_repeated_and_pieces_moved(client, monkeypatch):
    X, y = generated(900)
    pairs, estimator = Pairs(*generated_votes(y)), OrdinalBoost(n_estimators=4)
    undisturbed = ordinalis.dask.fit(clone(estimator), *arrays(X, y), pairs=pairs)
    ask_kept = Workers.ask_kept

    def ask_twice_and_move(self, request):
        first = ask_kept(self, request)
        assert ask_kept(self, request) == first
        self._shards = client.map(lambda shards: pickle.loads(pickle.dumps(shards)), self._shards, pure=False)
        assert ask_kept(self, request) == first
        return first

    monkeypatch.setattr(Workers, "ask_kept", ask_twice_and_move)
    assert ordinalis.dask.fit(estimator, *arrays(X, y), pairs=pairs)._model.json() == undisturbed._model.json()


def test_many_shards_merge_on_the_workers(client, monkeypatch):
    frame, estimator = items(), OrdinalBoost(n_estimators=2, early_stopping=False)
    parts = split(frame)
    few = ordinalis.dask.fit(clone(estimator), parts[FEATURES], parts["y"])
    monkeypatch.setattr(client, "nthreads", lambda: dict.fromkeys((f"absent {number}" for number in range(20)), 1))
    many = ordinalis.dask.fit(estimator, parts[FEATURES], parts["y"], client=client)
    np.testing.assert_allclose(many.predict_proba(frame), few.predict_proba(frame), atol=1e-6)


def test_predictions_are_lazy_and_equal_for_every_model(client, estimator):
    assert_predicts_by_partition(estimator(grades=LABELS))


@pytest.mark.parametrize("wrapper", WRAPPERS, ids=str)
def test_wrappers_predict_by_partition(client, wrapper):
    assert_predicts_by_partition(clone(wrapper).set_params(grades=LABELS))


def assert_predicts_by_partition(model):
    X, y = generated()
    frame = pd.DataFrame(X, columns=["a", "b", "c"], index=np.arange(150) * 2)
    for method in ("predict", "predict_proba", "predict_score"):
        lazy = getattr(ordinalis.dask, method)
        for whole, parts in ((X, da.from_array(X, ((0, 100, 50), (2, 1)))), (frame, split(frame, [0, 0, 100, 150]))):
            expected = getattr(model.fit(whole, as_text(y)), method)(whole)
            found = lazy(model, parts).compute()
            if method == "predict" or getattr(model, "estimator", None) is None:
                assert np.asarray(found).tolist() == expected.tolist()
            else:  # scikit-learn's rounding depends on how many rows it is given.
                np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-14)
        assert found.index.equals(frame.index)


@pytest.mark.parametrize("name", sorted(set(metrics.__all__) - {"off_by", "scorer"}))
def test_a_metric_is_the_local_one(client, name):
    frame = items().assign(y=lambda frame: as_text(frame["y"]))
    model = OrdinalLinear(grades=LABELS).fit(frame[FEATURES], frame["y"])
    frame.loc[100:170, "y"] = None
    method, parts = "predict_proba" if _core.describe_metric(name)[1] else "predict", split(frame)
    predicted = getattr(ordinalis.dask, method)(model, parts)
    lazy = ordinalis.dask.metric(name, parts["y"], predicted, LABELS, sample_weight=parts["weight"])
    expected = getattr(metrics, name)(frame["y"], getattr(model, method)(frame), LABELS, sample_weight=frame["weight"])
    assert lazy.compute() == pytest.approx(expected)


def test_compare_sends_its_folds_to_the_cluster(client):
    X, y = generated()
    options = {"models": ["linear", "neighbors", *WRAPPERS[:1]], "folds": 3, "pairs": Pairs(*generated_votes(y))}
    assert str(ordinalis.compare(X, y, client=client, **options)) == str(ordinalis.compare(X, y, **options))


X, Y = generated(600)
UNKNOWN = Pairs(["0", "nobody"], ["1", "2"], 1, 0)


@pytest.mark.parametrize(
    ("estimator", "given", "message"),
    [
        (OrdinalNet(), {}, "can fit OrdinalLinear and OrdinalBoost"),
        (OrdinalLinear(formula="~ x0"), {}, "formula needs all rows on one machine"),
        (OrdinalBoost(decide="qwk"), {}, "needs all rows on one machine"),
        (OrdinalBoost(text=[0]), {}, "text needs all rows on one machine"),
        (OrdinalLinear(), {"X": X.tolist()}, "must be a Dask array or data frame"),
        (OrdinalLinear(), {"y": Y[:550]}, "in partition 1: X has 300 rows, but y has 250"),
        (OrdinalLinear(), {"y": Y[:300]}, "y has 1 partitions for the 2"),
        (OrdinalLinear(), {"y": hide(Y, 310)}, "in partition 1: y, row 10: the grade is missing"),
        (OrdinalLinear(), {"y": as_text(Y)}, "grades="),
        (OrdinalLinear(grades=[0, 1, 2]), {"y": np.append(Y[1:], 7)}, "in partition 1: .*row 299"),
        (OrdinalLinear(), {"sample_weight": (Y == 1) * 1.0}, "every graded item has the grade"),
        (OrdinalLinear(), {"X": np.vstack([X[1:], [0, np.inf, 0]])}, "in partition 1: X, row 299.*infinite"),
        (OrdinalLinear(), {"pairs": Pairs([0], [600], 1, 0)}, "no item 600 among 600"),
        (OrdinalLinear(), {"pairs": UNKNOWN, "ids": np.arange(600)}, 'no item has the id "nobody"'),
        (OrdinalLinear(), {"pairs": UNKNOWN, "ids": np.arange(600) % 599}, 'two items have the id "0"'),
    ],
)
def test_bad_input_is_explained(client, estimator, given, message):
    given = {
        name: arrays(one)[0] if isinstance(one, np.ndarray) else one for name, one in ({"X": X, "y": Y} | given).items()
    }
    with pytest.raises((ValueError, TypeError), match=message):
        ordinalis.dask.fit(estimator, **given)


def test_votes_on_other_items_can_be_dropped(client):
    parts = arrays(X, Y)
    model = ordinalis.dask.fit(OrdinalLinear(), *parts, pairs=UNKNOWN, ids=arrays(np.arange(600))[0], unknown="drop")
    np.testing.assert_allclose(model.coef_, OrdinalLinear().fit(X, Y, pairs=Pairs([0], [1], 1, 0)).coef_, rtol=1e-6)
