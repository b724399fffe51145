"""Generated encoders of a few kilobytes, with random weights, in the files of sentence-transformers."""

import json
import string

import numpy as np

WORDS = ["fine", "dull", "film", "a", "query"]
TOKENS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *string.ascii_lowercase[1:], ":"]
TOKENS += [f"##{letter}" for letter in string.ascii_lowercase]
WIDTH, INNER, LAYERS, WINDOW = 16, 24, 2, 24


def weights(seed, rename=lambda name: name):
    """The bytes of model.safetensors."""
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, WIDTH) for name, rows in _TABLES}
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{at}" for at in range(LAYERS)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        for name, shape in _DENSE:
            shapes |= {f"{layer}.{name}.weight": shape, f"{layer}.{name}.bias": shape[:1]}
    shapes |= {f"{norm}.{part}": (WIDTH,) for norm in norms for part in ("weight", "bias")}
    # The old generator, whose stream never changes, and whole numbers, which every machine rounds alike.
    random, header, data = np.random.RandomState(seed), {}, b""
    for name, shape in shapes.items():
        values = random.randint(-64, 65, shape, np.int32) / (64 if "word" in name else 256) + name.endswith(
            "Norm.weight"
        )
        start, data = len(data), data + values.astype("<f4").tobytes()
        header[rename(name)] = {"dtype": "F32", "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data


_TABLES = [("word", len(TOKENS)), ("position", 40), ("token_type", 2)]
_DENSE = [(f"attention.{name}", (WIDTH, WIDTH)) for name in ("self.query", "self.key", "self.value", "output.dense")]
_DENSE += [("intermediate.dense", (INNER, WIDTH)), ("output.dense", (WIDTH, INNER))]


def _tokenizer():
    special = {name: {"id": name, "ids": [TOKENS.index(name)], "tokens": [name]} for name in ("[CLS]", "[SEP]")}
    opening, closing = ({"SpecialToken": {"id": name, "type_id": 0}} for name in special)
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [opening, first, closing],
            "pair": [opening, first, closing, second, closing],
            "special_tokens": special,
        },
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: at for at, token in enumerate(TOKENS)},
        },
    }


def files(seed=0, kind="bert", pooling="mean_tokens", modules=("Normalize",), prompt=None):
    """Each file's bytes by its name."""
    paths = {"Transformer": "", "Pooling": "1_Pooling"} | {module: f"2_{module}" for module in modules}
    documents = {
        "config.json": {
            "model_type": kind,
            "vocab_size": len(TOKENS),
            "hidden_size": WIDTH,
            "intermediate_size": INNER,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": 4,
            "max_position_embeddings": 40,
            "pad_token_id": 1,
            "layer_norm_eps": 1e-3,
        },
        "modules.json": [
            {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{module}"}
            for at, (module, path) in enumerate(paths.items())
        ],
        "1_Pooling/config.json": {
            "word_embedding_dimension": WIDTH,
            "pooling_mode_mean_tokens": False,
            f"pooling_mode_{pooling}": True,
        },
        "sentence_bert_config.json": {"max_seq_length": WINDOW},
        "tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"},
        "tokenizer.json": _tokenizer(),
    }
    if prompt:
        documents["config_sentence_transformers.json"] = {"prompts": {"own": prompt}, "default_prompt_name": "own"}
    return {name: json.dumps(one).encode() for name, one in documents.items()} | {"model.safetensors": weights(seed)}


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
