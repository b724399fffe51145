"""Reading a model file."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import ordinalis

from . import _core
from ._estimator import Encoder, OrdinalEstimator


@dataclass(eq=False, repr=False)
class SavedEstimator(OrdinalEstimator):
    """A model that only the command line and Rust have a name for, such as ``multiclass``."""

    _model_name = ""

    settings: dict[str, Any] | None = None

    def _settings(self, columns: Sequence[str] = ()) -> str:
        shared = json.loads(super()._settings(columns))
        own = shared.pop("settings") or {}
        return json.dumps(shared | own)


def load(path: str | os.PathLike[str], *, encoder: Encoder | None = None) -> OrdinalEstimator:
    """Reads a model that `save` or the command line wrote, as a fitted estimator.

    The file is data, not code, and is checked as it is read. `encoder` says where the model's encoder is,
    if that has moved; one with other weights is refused.
    """
    os.stat(path)  # For Python's own FileNotFoundError.
    model = _core.Model.load(path)
    if encoder is not None:
        model = model.with_encoder(os.fspath(encoder))
    estimator = _unfitted(json.loads(model.settings()))
    estimator._adopt(model, None)
    estimator.grades = "continuous" if model.is_continuous() else estimator.grades_.tolist() or None
    if isinstance(estimator.class_weight, dict) and estimator.grades_.dtype != object:
        estimator.class_weight = {float(grade): factor for grade, factor in estimator.class_weight.items()}
    return estimator


def _unfitted(settings: dict[str, Any]) -> OrdinalEstimator:
    kind = _estimator_of(settings["model"])
    if inner := settings.get("estimator"):
        usual = json.loads(_core.complete_settings(json.dumps({"model": settings["model"]})))
        settings["estimator"] = None if inner == usual["estimator"] else _unfitted(inner)
    parameters = {field.name: settings.pop(field.name) for field in fields(kind) if field.name in settings}
    unset = {name: None for name, value in parameters.items() if value in ([], {})}
    tuples = {field.name: tuple(parameters[field.name]) for field in fields(kind) if isinstance(field.default, tuple)}
    parameters |= unset | tuples
    estimator = kind(**parameters, random_state=settings.pop("seed", None))
    if isinstance(estimator, SavedEstimator):
        estimator.settings = settings
    return estimator


def _estimator_of(model: str) -> type[OrdinalEstimator]:
    """The exported class that fits the core's model of this name."""
    classes = (getattr(ordinalis, name) for name in dir(ordinalis) if name[0].isupper())
    return next((kind for kind in classes if getattr(kind, "_model_name", None) == model), SavedEstimator)
