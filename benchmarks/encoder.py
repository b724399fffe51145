"""Encoders: texts a second beside ONNX Runtime on the same model and threads, and the error on real texts.

    pip install huggingface_hub onnxruntime 'tokenizers>=1'
    python benchmarks/encoder.py speed [THREADS]
    python benchmarks/encoder.py errors [ENCODER...]

For speed the texts are generated. Both sides tokenise, run and pool; loading is not timed. ONNX Runtime gets the texts
sorted by length, and the better of two sizes of batch.
"""

import sys
import time
import warnings

import numpy as np
import onnxruntime
import pandas as pd
from common import DATA, THREADS
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import ordinalis

ONNX, SAFETENSORS = "Xenova/all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2"
# The number of texts, and the fewest and the most words in one.
SIZES = {"sentences": (600, 5, 35), "paragraphs": (100, 60, 240)}
ROUNDS = 3


def generated(words, size, seed):
    count, fewest, most = size
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(words, length)) for length in random.integers(fewest, most, count)]


def runtime(tokenizer, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(hf_hub_download(ONNX, "onnx/model.onnx"), options)

    def embed(texts, batch):
        tokens = [one.ids for one in tokenizer.encode_batch(texts)]
        order, vectors = np.argsort(list(map(len, tokens))), np.zeros((len(texts), 384), np.float32)
        for rows in np.split(order, range(batch, len(texts), batch)):
            ids = np.zeros((len(rows), len(tokens[rows[-1]])), np.int64)
            for padded, row in zip(ids, rows, strict=True):
                padded[: len(tokens[row])] = tokens[row]
            mask = (ids > 0).astype(np.int64)
            (states,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
            vectors[rows] = (mask[:, None].astype(np.float32) @ states)[:, 0] / mask.sum(axis=1, keepdims=True)
        return vectors

    return embed


def speed(threads=THREADS):
    threads = int(threads)
    parts = Tokenizer.from_file(hf_hub_download(ONNX, "tokenizer.json"))
    parts.padding = parts.truncation = None
    tokenizer = parts.compile()
    words = sorted(word for word, at in tokenizer.get_vocab().items() if 2000 <= at < 8000 and word.isalpha())
    peer = runtime(tokenizer, threads)
    contenders = {
        "ours": lambda texts: ordinalis.embed(texts, ONNX, n_jobs=threads),
        "ours from safetensors": lambda texts: ordinalis.embed(texts, SAFETENSORS, n_jobs=threads),
        "ONNX Runtime by 4": lambda texts: peer(texts, 4),
        "ONNX Runtime by 32": lambda texts: peer(texts, 32),
    }
    first = {name: embed(generated(words, (8, 5, 35), ROUNDS)) for name, embed in contenders.items()}
    print(f"largest difference: {np.abs(first['ours'] - first['ONNX Runtime by 4']).max():.1e}")
    for label, size in SIZES.items():
        speeds = dict.fromkeys(contenders, 0.0)
        # New texts in each round, since ours remembers the old ones.
        for texts in (generated(words, size, seed) for seed in range(ROUNDS)):
            for name, embed in contenders.items():
                start = time.perf_counter()
                embed(texts)
                speeds[name] = max(speeds[name], len(texts) / (time.perf_counter() - start))
        best = max(rate for name, rate in speeds.items() if name.startswith("ONNX"))
        for name, rate in speeds.items():
            print(f"{label}, {threads} threads, {name}: {rate:.0f} texts a second, {rate / best:.2f} of the peer")


def error(name, votes, encoder):
    """The default model's error on five folds of unseen texts, from 30 grades and the votes on the others."""
    items, voted = (pd.read_csv(DATA / "pairs" / name / file) for file in ("items.csv", votes))
    items = items[items.text.notna()].reset_index(drop=True)
    y, grades = items.grade.to_numpy(float), list(range(1, int(items.grade.max()) + 1))
    order, missed = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(y))), []
    for fold in range(5):
        test, train = order[fold::5], np.setdiff1d(items.index, order[fold::5])
        shown = np.isin(train, np.random.default_rng(fold).permutation(np.setdiff1d(order, test))[:30])
        model = ordinalis.OrdinalAuto(grades=grades, text=["text"], encoder=encoder).fit(
            items.loc[train, ["text"]],
            np.where(shown, y[train], np.nan),
            pairs=ordinalis.Pairs.from_frame(voted, unknown="drop"),
            ids=items.id[train].to_numpy(),
        )
        missed.extend(np.abs(model.predict(items.loc[test, ["text"]]) - y[test]))
    return np.mean(missed)


def errors(*encoders):
    warnings.simplefilter("ignore")
    for encoder in (None, *(encoders or ["intfloat/e5-small-v2", SAFETENSORS])):
        for name, votes in (("movie-reviews", "votes.csv"), ("arguments", "pairs.csv")):
            print(f"{name}, {encoder or 'n-grams alone'}: {error(name, votes, encoder):.3f}", flush=True)


if __name__ == "__main__":
    {"speed": speed, "errors": errors}[sys.argv[1]](*sys.argv[2:])
