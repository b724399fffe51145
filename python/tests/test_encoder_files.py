"""Faults in an encoder's folder, and downloads from a hub of our own on loopback."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tiny_encoder
from numpy.testing import assert_array_equal
from test_encoder import X, y

import ordinalis
from ordinalis import embed

FILES = tiny_encoder.files()
WEIGHTS = "model.safetensors"


def config(**changes):
    return {"config.json": json.dumps(json.loads(FILES["config.json"]) | changes).encode()}


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"config.json": None}, "it has no config.json"),
        ({"tokenizer.json": None}, "it has no tokenizer.json"),
        ({"1_Pooling/config.json": None}, "it has no 1_Pooling/config.json"),
        ({WEIGHTS: None, "pytorch_model.bin": b"a pickle"}, "it has no model.safetensors"),
        ({"config.json": b"{"}, "config.json is damaged"),
        ({"modules.json": b"{}"}, "modules.json is damaged"),
        ({"tokenizer.json": b"{}"}, "tokenizer.json is damaged"),
        ({WEIGHTS: b""}, "safetensors is damaged"),
        ({WEIGHTS: FILES[WEIGHTS][:-8]}, "safetensors is damaged"),
        ({WEIGHTS: FILES[WEIGHTS][:-8] + b"\xff" * 8}, "not finite"),
        ({WEIGHTS: b"version https://git-lfs.github.com/spec/v1\n"}, "pointer of Git LFS"),
        ({WEIGHTS: FILES[WEIGHTS].replace(b'"F32"', b'"I32"')}, 'type "I32" are not supported'),
        ({WEIGHTS: None, "onnx/model.onnx": b"no graph"}, "model.onnx is damaged"),
        (config(num_hidden_layers=3), "it lacks encoder.layer.2"),
        (config(num_attention_heads=0), "it gives no num_attention_heads"),
        (config(max_position_embeddings=1), "no room for text"),
        (config(model_type="gpt2"), 'kind "gpt2" are not supported'),
        (config(model_type="mpnet"), "only with an onnx/model.onnx"),
        (config(hidden_act="relu"), "only with an onnx/model.onnx"),
        (tiny_encoder.files(modules=["Dense"]), "Dense.* is not supported"),
        (tiny_encoder.files(pooling="lasttoken"), "lasttoken.* is not supported"),
        ({"modules.json": FILES["modules.json"].replace(b"1_Pooling", b"../other")}, "outside itself"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_folder_is_named_with_its_fault(changes, fault, tmp_path):
    tiny_encoder.write(tmp_path, {name: content for name, content in (FILES | changes).items() if content is not None})
    with pytest.raises((OSError, ValueError), match=f'(?s)^the encoder ".*": .*{fault}.*\nhint: '):
        embed(["fine"], tmp_path)


@pytest.mark.parametrize("name", ["", "all-MiniLM-L6-v2", "./absent", "a/../b", "a/b/c", "a/b@.."])
def test_what_is_no_name_is_not_looked_for(name, hub):
    with pytest.raises(OSError, match="neither a folder nor the name"):
        embed(["fine"], name)
    assert hub.requests == []


class Hub(BaseHTTPRequestHandler):
    """Lists small files after a redirect on the hub, and the weights in a redirect to a store."""

    def do_HEAD(self):
        hub = self.server
        hub.requests.append(self.path)
        name, _, rest = self.path.removeprefix("/store").removeprefix("/cache")[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        commit = hub.main if revision == "main" else revision
        content = hub.commits.get(commit, {}).get(file) if name == hub.name else None
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self.answer(401)
        if content is None:
            return self.answer(404)
        if self.path.startswith("/store"):
            self.answer(200, {"Content-Length": len(content)})
            return hub.damage(content)
        if self.path.startswith("/cache"):
            etag = f'"{hashlib.sha1(content).hexdigest()}"'
            self.answer(200, {"Content-Length": len(content), "ETag": etag, "X-Repo-Commit": commit})
            return content
        if file != WEIGHTS:
            return self.answer(307, {"Location": "/cache" + self.path})
        listing = {"X-Linked-ETag": f'"{hashlib.sha256(content).hexdigest()}"', "X-Linked-Size": len(content)}
        return self.answer(302, listing | {"Location": f"{hub.address}/store{self.path}", "X-Repo-Commit": commit})

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def answer(self, status, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        # A name for each test, since a process keeps the encoders that it has loaded.
        hub.name, hub.address = f"owner/{tmp_path.name}", f"http://127.0.0.1:{hub.server_port}"
        hub.main, hub.commits = "a" * 40, {"a" * 40: FILES}
        hub.requests, hub.token, hub.damage = [], None, lambda content: content
        hub.cache = tmp_path / "home" / "hub" / f"models--owner--{tmp_path.name}"
        for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH"):
            monkeypatch.delenv(name, raising=False)
        for name, value in {"HF_HOME": tmp_path / "home", "HF_ENDPOINT": hub.address, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, str(value))
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        yield hub
        hub.shutdown()


def unload(hub):
    """Makes this process load the model again, as another would."""
    (hub.cache / "snapshots" / hub.main / "config.json").touch()


def test_a_model_is_downloaded_once_into_the_standard_cache(hub, tmp_path):
    expected = embed(["fine"], tiny_encoder.write(tmp_path / "folder", FILES))
    ordinalis.OrdinalLinear(text=["review"]).fit(X, y)
    assert hub.requests == []
    assert_array_equal(embed(["fine"], hub.name), expected)
    assert (hub.cache / "refs" / "main").read_text() == hub.main
    assert (hub.cache / "blobs" / hashlib.sha256(FILES[WEIGHTS]).hexdigest()).exists()
    assert {name: (hub.cache / "snapshots" / hub.main / name).read_bytes() for name in FILES} == FILES
    hub.requests.clear()
    unload(hub)
    assert_array_equal(embed(["fine"], hub.name), expected)
    assert hub.requests == []


def test_a_cache_without_marks_of_absent_files_works_when_the_hub_does_not(hub):
    expected = embed(["fine"], hub.name)
    shutil.rmtree(hub.cache / ".no_exist")
    hub.token = "unknown"
    unload(hub)
    assert_array_equal(embed(["fine"], hub.name), expected)


def test_the_variables_of_the_hub_are_honoured(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(OSError, match=r"not in the cache .* HF_HUB_OFFLINE"):
        embed(["fine"], hub.name)
    assert hub.requests == []
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    hub.token = "made-up"
    with pytest.raises(OSError, match=r"(?s)answers 401.*HF_TOKEN"):
        embed(["fine"], hub.name)
    monkeypatch.setenv("HF_TOKEN", hub.token)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "other"))
    embed(["fine"], hub.name)
    assert (tmp_path / "other" / hub.cache.name).exists()
    assert not hub.cache.exists()


@pytest.mark.parametrize("damage", [lambda content: content[:-100], lambda content: content[::-1]])
def test_a_broken_download_is_not_kept(hub, damage):
    hub.damage = damage
    with pytest.raises(OSError, match=r"model\.safetensors is broken"):
        embed(["fine"], hub.name)
    assert max(blob.stat().st_size for blob in (hub.cache / "blobs").iterdir()) < len(FILES[WEIGHTS]) / 2
    hub.damage = lambda content: content
    assert embed(["fine"], hub.name).shape == (1, tiny_encoder.WIDTH)


def test_weights_that_changed_in_the_cache_are_refused(hub):
    embed(["fine"], hub.name)
    if not (weights := hub.cache / "snapshots" / hub.main / WEIGHTS).is_symlink():
        pytest.skip("without links, a file in the cache is not named by its digest")
    weights.write_bytes(tiny_encoder.weights(1))
    with pytest.raises(ValueError, match="changed since it was downloaded"):
        embed(["fine"], hub.name)


def test_a_missing_model_and_a_missing_hub_are_told_apart(hub):
    with pytest.raises(OSError, match=r"(?s)no such folder, and the hub has no .*check the name"):
        embed(["fine"], "owner/absent")
    hub.RequestHandlerClass = lambda *_: None
    with pytest.raises(OSError, match="cannot be reached"):
        embed(["fine"], hub.name)


def test_a_saved_model_downloads_the_commit_that_it_was_fitted_with(hub, tmp_path):
    model = ordinalis.OrdinalLinear(text=["review"], encoder=hub.name).fit(X, y)
    model.save(tmp_path / "model.json")
    shutil.rmtree(hub.cache)
    hub.main = "b" * 40
    hub.commits[hub.main] = tiny_encoder.files(seed=1)
    assert_array_equal(ordinalis.load(tmp_path / "model.json").predict_score(X), model.predict_score(X))
    with pytest.raises(ValueError, match="other weights"):
        ordinalis.load(tmp_path / "model.json", encoder=hub.name)
