"""The default model: its members' scores, and the trees that differ by cut."""

from itertools import groupby
from typing import Any

import numpy as np

from ._graph import Graph
from ._scores import linear_score, tree_score

# As in the core, this keeps a band's grades apart where the score gives all of them no chance.
_TINY = 1e-12


def blend_score(graph: Graph, blend: dict[str, Any]) -> str:
    members = [(part["weight"], *next(iter(part["fitted"].items()))) for part in blend["parts"]]
    for reduction in blend.get("reductions", []):
        _add_reduction(graph, reduction, next(fitted["dense"] for _, kind, fitted in members if kind == "linear"))
    score = graph.op("Add", graph.zeros(), float(blend["offset"]))
    for weight, kind, fitted in members:
        if weight:
            own = linear_score(graph, fitted["dense"]) if kind == "linear" else _SCORES[kind](graph, fitted)
            score = graph.op("Add", score, graph.op("Mul", own, float(weight)))
    return score


def mixed_probabilities(graph: Graph, plain: str, by_cut: dict[str, Any], grades: int) -> str:
    """The trees give each band of grades its chance, which the `plain` probabilities divide."""

    def chance_above(trees: dict[str, Any]) -> str:
        [threshold] = trees["link"]["cumulative"]["thresholds"]
        return graph.op("Sigmoid", graph.op("Sub", tree_score(graph, trees), float(threshold)))

    above = graph.op("Concat", *(chance_above(cut["trees"]) for cut in by_cut["cuts"]), axis=1)
    ends = np.eye(len(by_cut["cuts"]) + 1)
    bands = graph.op("Relu", graph.op("Add", graph.op("MatMul", above, ends[1:] - ends[:-1]), ends[0]))
    bands = graph.op("Div", bands, graph.op("ReduceSum", bands, [1]))
    band_of = np.searchsorted([cut["above"] for cut in by_cut["cuts"]], np.arange(grades))
    padded = graph.op("Add", plain, _TINY)
    factors = graph.op("Div", bands, graph.op("MatMul", padded, ends[band_of]))
    own = graph.op("Mul", padded, graph.op("Gather", factors, band_of, axis=1))
    return graph.op("Add", graph.op("Mul", plain, 1.0 - by_cut["share"]), graph.op("Mul", own, float(by_cut["share"])))


def _add_reduction(graph: Graph, reduction: dict[str, Any], linear: dict[str, Any]) -> None:
    """The linear member's standardised score and the components, as further features."""
    terms, components = linear["shape"]["score"], reduction["components"]
    weights = np.zeros((len(terms), len(reduction["slopes"])))
    weights[:, 0] = np.array(linear["point"][len(linear["point"]) - len(terms) :]) * reduction["scale"]
    if components["columns"]:
        weights[components["columns"], 1:] = np.array(components["loadings"], np.float32)
    shifts = np.eye(weights.shape[1])[0] * reduction["centre"] * reduction["scale"]
    columns = graph.op("Sub", _times_terms(graph, terms, weights), shifts)
    graph.derived += [graph.op("Gather", columns, [at], axis=1) for at in range(weights.shape[1])]


def _times_terms(graph: Graph, terms: list[dict[str, Any]], weights: Any) -> str:
    return graph.op("MatMul", _terms(graph, terms), weights) if terms else graph.zeros()


def _terms(graph: Graph, terms: list[dict[str, Any]]) -> str:
    """The standardised terms. In a missing cell each is zero, but for the one that marks it."""
    blocks = []
    for (feature, kind), run in groupby(terms, lambda term: (term["feature"], _kind(term["part"]))):
        own, cells = list(run), graph.column(feature)
        levels = graph.features[feature].get("levels") if feature < len(graph.features) else None
        is_missing = graph.op("Equal", cells, len(levels)) if levels else graph.op("IsNaN", cells)
        if kind == "level":
            cells = graph.cast(graph.op("Equal", cells, [[term["part"]["level"] for term in own]]), float)
        elif kind == "missing":
            cells = graph.cast(is_missing, float)
        centres, scales = (np.array([[term[name] for term in own]], float) for name in ("centre", "scale"))
        block = graph.op("Mul", graph.op("Sub", cells, centres), scales)
        blocks.append(block if kind == "missing" else graph.op("Where", is_missing, 0.0, block))
    return graph.op("Concat", *blocks, axis=1)


def _kind(part: Any) -> str:
    return part if isinstance(part, str) else "level"


def _network_score(graph: Graph, fitted: dict[str, Any]) -> str:
    """In single precision, as in the core."""
    single = np.float32
    inputs = graph.op("Clip", graph.cast(_terms(graph, fitted["encoding"]), single), single(-1e6), single(1e6))
    bend = graph.op("Add", graph.op("Div", graph.op("Mul", inputs, inputs), single(9)), single(1))
    inputs = graph.op("Div", inputs, graph.op("Sqrt", bend))
    score = graph.op("Add", graph.zeros(), float(fitted["output"]["cumulative"]["offset"]))
    for layers in fitted["networks"]:
        values = inputs
        for depth, layer in enumerate(layers):
            if depth:
                slope = graph.op("HardSigmoid", values, alpha=0.5, beta=0.5)
                values = graph.op(
                    "Where", graph.op("Greater", values, single(1)), values, graph.op("Mul", slope, slope)
                )
            values = graph.op("Gemm", values, np.array(layer["weights"], single), np.array(layer["bias"], single))
        score = graph.op("Add", score, graph.cast(values, float))
    return score


_SCORES = {"boost": tree_score, "net": _network_score}
