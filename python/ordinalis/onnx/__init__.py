"""The default, linear and boosted models as ONNX graphs. It needs the extra ``ordinalis[onnx]``.

>>> from ordinalis import OrdinalLinear
>>> model = OrdinalLinear().fit([[0], [1], [2], [3], [4], [5]], [1, 2, 1, 3, 2, 3])
>>> [output.name for output in to_onnx(model).graph.output]
['score', 'probabilities', 'grade']
"""

import json
from typing import Any

from .._estimator import OrdinalEstimator
from ._blend import blend_score
from ._grades import add_grades
from ._graph import Graph
from ._scores import linear_score, tree_score

__all__ = ["to_onnx"]


def to_onnx(model: OrdinalEstimator) -> Any:
    """A fitted `OrdinalAuto`, `OrdinalLinear` or `OrdinalBoost` as an ``onnx.ModelProto``.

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
    if kind not in ("auto", "linear", "boost"):
        raise _refusal(f"the {kind} model")
    if any(feature["kind"] in ("text", "sparse", "vectors") for feature in saved["features"]):
        raise _refusal("text or sparse features, or a list as one feature")
    if kind == "linear":
        _ensure_expressible(saved["settings"])
    elif "alone" in fitted:
        [(kind, fitted)] = fitted["alone"]["fitted"].items()
    graph = Graph(saved["features"])
    if kind == "linear":
        fitted = fitted["dense"]
        thresholds = [one["estimate"] for one in model.summary().to_dict()["thresholds"]]
        score, cumulative = linear_score(graph, fitted), (fitted["shape"]["link"], thresholds, fitted["present"])
    else:
        fitted = fitted.get("blend", fitted)
        score, own = (blend_score if kind == "auto" else tree_score)(graph, fitted), fitted["link"]["cumulative"]
        cumulative = ("logit", own["thresholds"], own["present"])
    graph.output("score", graph.op("Reshape", score, [-1]), float, [None])
    if len(model.grades_):
        add_grades(graph, score, cumulative, saved, model.grades_, fitted.get("by_cut"))
    return graph.finish()


def _ensure_expressible(settings: dict[str, Any]) -> None:
    for name in ("formula", "non_parallel", "dispersion", "group", "cluster"):
        if settings[name]:
            raise _refusal(f"the setting {name}")
    if settings["family"] != "cumulative":
        raise _refusal(f"the {settings['family']} family")


def _refusal(what: str) -> ValueError:
    return ValueError(
        f"ONNX export cannot express {what}\nhint: it takes auto, boost and plain linear, on numbers and categories"
    )
