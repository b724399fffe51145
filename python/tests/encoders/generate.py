"""Writes what sentence-transformers makes of some texts to reference.json and reference.npz.

saved.json is a linear model of test_encoder.py's table under the usual generated encoder, and saved.csv has its
scores. Those two never change.

    pip install sentence-transformers
    PYTHONPATH=python/tests python python/tests/encoders/generate.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import sentence_transformers
import tiny_encoder

HERE = Path(__file__).parent
TEXTS = [
    "A fine film",
    "",
    "Déjà vu: crème brûlée",
    "Cafe\u0301 STRA\u1e9eE İzmir",
    "Скучный фильм",
    "这部电影很好看",
    "とても面白い 재미있다",
    "فيلم رائع",
    "बहुत अच्छी फ़िल्म",
    "\ufb01ne \U0001f600 5½\tx\u00a0y\nz",
]
# Each with the prefix that its model card asks for.
PRETRAINED = {
    "sentence-transformers/all-MiniLM-L6-v2": None,
    "intfloat/e5-small-v2": "query: ",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": None,
}
GENERATED = {
    "usual": {},
    "first": {"pooling": "cls_token", "modules": []},
    "prompted": {"pooling": "max_tokens", "prompt": "query: "},
    "roberta": {"kind": "roberta"},
}


def encode(name, prompt=None):
    return sentence_transformers.SentenceTransformer(name, device="cpu").encode(TEXTS, prompt=prompt)


if __name__ == "__main__":
    vectors = {name.split("/")[1]: encode(name, prompt) for name, prompt in PRETRAINED.items()}
    for name, settings in GENERATED.items():
        with tempfile.TemporaryDirectory() as folder:
            vectors[name] = encode(str(tiny_encoder.write(Path(folder), tiny_encoder.files(**settings))))
    np.savez(HERE / "reference.npz", **vectors)
    about = {"version": sentence_transformers.__version__, "texts": TEXTS, "generated": GENERATED}
    (HERE / "reference.json").write_text(json.dumps(about, indent=1) + "\n")
