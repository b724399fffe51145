"""Exports transformers' BertEmbeddings and BertLayer to ONNX, without their weights.

    pip install transformers torch onnx
    python crates/ordinalis-encoder/graphs/export.py

No size is fixed in the graphs. Each weight keeps its name and no data, and `src/bert.rs` binds it to a model's own.
"""

import io
from pathlib import Path

import onnx
import torch
from transformers import BertConfig
from transformers.models.bert.modeling_bert import BertEmbeddings, BertLayer

CONFIG = BertConfig(
    vocab_size=5, hidden_size=6, num_attention_heads=2, intermediate_size=7, attn_implementation="eager"
)


def export(module: torch.nn.Module, inputs: dict[str, torch.Tensor], name: str) -> None:
    # The exporter merges weights that are equal.
    for weight in module.parameters():
        torch.nn.init.normal_(weight)
    file = io.BytesIO()
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        file,
        input_names=list(inputs),
        output_names=["output"],
        dynamic_axes={value: {0: "texts", 1: "tokens"} for value in inputs},
        do_constant_folding=False,
        opset_version=20,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    for weight in model.graph.initializer:
        weight.CopyFrom(onnx.TensorProto(name=weight.name))
    onnx.save(model, Path(__file__).with_name(name))


if __name__ == "__main__":
    ids = {name: torch.zeros(3, 4, dtype=torch.long) for name in ("input_ids", "token_type_ids", "position_ids")}
    export(BertEmbeddings(CONFIG), ids, "embeddings.onnx")

    layer = BertLayer(CONFIG)
    # As buffers, these two become named values of the graph and not constants.
    for name in ("attention_head_size", "scaling"):
        layer.attention.self.register_buffer(name, torch.tensor(vars(layer.attention.self).pop(name)))
    export(layer, {"input": torch.zeros(3, 4, CONFIG.hidden_size)}, "layer.onnx")
