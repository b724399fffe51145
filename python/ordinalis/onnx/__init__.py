"""Linear and boosted models as ONNX graphs. It needs the extra ``ordinalis[onnx]``.

>>> from ordinalis import OrdinalLinear
>>> model = OrdinalLinear().fit([[0], [1], [2], [3], [4], [5]], [1, 2, 1, 3, 2, 3])
>>> [output.name for output in to_onnx(model).graph.output]
['score', 'probabilities', 'grade']
"""

import json
from typing import Any

from .._estimator import OrdinalEstimator
from ._grades import add_grades
from ._graph import Graph
from ._scores import linear_score, tree_score

__all__ = ["to_onnx"]


def to_onnx(model: OrdinalEstimator) -> Any:
    """A fitted `OrdinalLinear` or `OrdinalBoost` as an ``onnx.ModelProto``.

    The input ``numbers`` is float64, with a column for each numeric feature and NaN where a cell is
    missing. The input ``categories`` is text, in which an unknown value is missing. Each is there only
    if the model has such features, and the metadata of the same names lists their columns.

    The outputs are ``score``, ``probabilities`` in the order of ``grades_``, and ``grade`` under the
    model's decision rule. After a fit on votes alone there is only ``score``.
    """
    model._ensure_fitted()
    if "_model" not in model.__dict__:
        raise _refusal("a scikit-learn estimator inside the model")
    saved = json.loads(model._model.json())["model"]
    [(kind, fitted)] = saved["fitted"].items()
    if kind not in ("linear", "boost"):
        raise _refusal(f"the {kind} model")
    if kind == "linear":
        _ensure_expressible(fitted, saved["settings"])
    graph = Graph(saved["features"])
    if kind == "linear":
        fitted = fitted["dense"]
        score, thresholds, link = linear_score(graph, fitted), model.thresholds_, fitted["shape"]["link"]
    else:
        score, link, fitted = tree_score(graph, fitted), "logit", fitted["link"]["cumulative"]
        thresholds = fitted["thresholds"]
    graph.output("score", graph.op("Reshape", score, [-1]), float, [None])
    if len(model.grades_):
        add_grades(graph, score, (link, thresholds, fitted["present"]), saved, model.grades_)
    return graph.finish()


def _ensure_expressible(fitted: dict[str, Any], settings: dict[str, Any]) -> None:
    if fitted["dense"]["sparse"]:
        raise _refusal("text or sparse features")
    for name in ("formula", "non_parallel", "dispersion", "group", "cluster"):
        if settings[name]:
            raise _refusal(f"the setting {name}")
    if settings["family"] != "cumulative":
        raise _refusal(f"the {settings['family']} family")


def _refusal(what: str) -> ValueError:
    return ValueError(
        f"ONNX export cannot express {what}\nhint: it takes OrdinalBoost, and OrdinalLinear on plain columns"
    )
