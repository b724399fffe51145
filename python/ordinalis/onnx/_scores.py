"""The score of a saved model, as one column of a graph."""

from collections import defaultdict
from typing import Any

import numpy as np

from ._graph import Graph


def linear_score(graph: Graph, fitted: dict[str, Any]) -> str:
    terms = fitted["shape"]["score"]
    by_feature: dict[int, list[tuple[Any, float, float]]] = defaultdict(list)
    for term, weight in zip(terms, fitted["point"][len(fitted["point"]) - len(terms) :], strict=True):
        by_feature[term["feature"]].append((term["part"], weight * term["scale"], term["centre"]))
    score = graph.zeros()
    for feature, parts in by_feature.items():
        # In a missing cell every term is at its mean, but for the one that marks it.
        if_missing = sum(slope * (1.0 if part == "missing" else centre) for part, slope, centre in parts)
        column = graph.column(feature)
        if levels := graph.features[feature].get("levels"):
            slopes = {part["level"]: slope for part, slope, _ in parts if part != "missing"}
            origin = next(iter(slopes.values()), 0.0) if fitted["against_first_level"] else 0.0
            by_code = np.array([*(slopes.get(code, 0.0) for code in range(len(levels))), if_missing])
            added = graph.op("Gather", by_code - origin, column)
        else:
            value = graph.op("Mul", column, sum((slope for part, slope, _ in parts if part == "value"), 0.0))
            added = graph.op("Where", graph.op("IsNaN", column), if_missing, value)
        score = graph.op("Add", score, added)
    return score


def tree_score(graph: Graph, fitted: dict[str, Any]) -> str:
    """The trees read bins, which single precision holds exactly, so no item takes a wrong turn."""
    score = graph.op("Add", graph.zeros(), fitted["offset"])
    if not fitted["trees"] or not fitted["columns"]:
        return graph.op("Add", score, sum((tree["values"][0] for tree in fitted["trees"]), 0.0))
    bins = graph.op("Concat", *(_bins(graph, column) for column in fitted["columns"]), axis=1)
    ensemble = _Ensemble()
    for number, tree in enumerate(fitted["trees"]):
        ensemble.add(number, tree)
    total = graph.op("TreeEnsembleRegressor", bins, domain="ai.onnx.ml", n_targets=1, **ensemble.attributes)
    return graph.op("Add", score, graph.cast(total, float))


def _bins(graph: Graph, column: dict[str, Any]) -> str:
    """From 1. A missing number is NaN, and a missing category 0."""
    cells = graph.column(column["feature"])
    if "edges" in column:
        bins = graph.cast(graph.count_above(cells, [-np.inf, *column["edges"]]), np.float32)
        return graph.op("Where", graph.op("IsNaN", cells), np.float32("nan"), bins)
    table = np.full(len(graph.features[column["feature"]]["levels"]) + 1, len(column["levels"]) + 1, np.float32)
    table[column["levels"]], table[-1] = np.arange(1, len(column["levels"]) + 1), 0
    return graph.op("Gather", table, cells)


class _Ensemble:
    """The attributes of ONNX's tree operator."""

    def __init__(self) -> None:
        self.attributes: dict[str, list[Any]] = defaultdict(list)

    def add(self, number: int, tree: dict[str, Any]) -> None:
        # A split sends some of its leaf's rows to a new leaf, so each leaf has a chain of tests.
        chains: list[list[dict[str, Any]]] = [[] for _ in tree["values"]]
        for new_leaf, (leaf, column, test) in enumerate(tree["splits"], 1):
            [(kind, bins)] = test.items()
            mode, values = ("BRANCH_EQ", bins) if kind == "among" else ("BRANCH_GT", [bins])
            shared = {"modes": mode, "featureids": column, "missing_value_tracks_true": int(kind == "above_or_missing")}
            chains[leaf] += [shared | {"values": float(value), "truenodeids": new_leaf} for value in values]
        firsts = np.cumsum([0, *(len(chain) + 1 for chain in chains)]).tolist()
        end = {"modes": "LEAF", "featureids": 0, "missing_value_tracks_true": 0, "values": 0.0, "truenodeids": 0}
        for chain, first, value in zip(chains, firsts, tree["values"], strict=False):
            for node, test in enumerate([*chain, end], first):
                links = {"truenodeids": firsts[test["truenodeids"]], "falsenodeids": 0 if test is end else node + 1}
                self._append("nodes", test | links | {"treeids": number, "nodeids": node})
            self._append(
                "target", {"treeids": number, "nodeids": first + len(chain), "ids": 0, "weights": float(value)}
            )

    def _append(self, prefix: str, values: dict[str, Any]) -> None:
        for name, value in values.items():
            self.attributes[f"{prefix}_{name}"].append(value)
