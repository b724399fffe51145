"""What `compare` found."""

from typing import Any

from ._summary import Printed
from ._tables import frame_like


class Comparison(Printed):
    """The result of `compare`. It prints as ``ordinalis compare`` does, and `to_dict` is that command's JSON.

    Its tables are pandas frames, or else Polars ones.
    """

    def __init__(self, text: str, document: str, page: str) -> None:
        super().__init__(text, document)
        self._page = page

    @property
    def models(self) -> list[str]:
        """The models' names, best first. One that was given the votes ends in `` + votes``."""
        return list(self.to_dict()["models"])

    def table(self) -> Any:
        """A row for each model, best first, with the overall mean of each metric."""
        found = self.to_dict()
        rows = {model: {"model": model} for model in found["models"]}
        for one in found["measurements"]:
            if one["data"] is None:
                rows[one["model"]][one["metric"]] = one["mean"]
        return _frame(list(rows.values()), list(rows[found["models"][0]]))

    def measurements(self) -> Any:
        """The ``mean`` and ``spread`` over the folds, for each ``data`` set, ``model`` and ``metric``."""
        found = self.to_dict()
        by_data = [one for one in found["measurements"] if one["data"] is not None]
        rows = by_data or [one | {"data": found["data"][0]["name"]} for one in found["measurements"]]
        return _frame(rows, ["data", "model", "metric", "mean", "spread"])

    def differences(self) -> Any:
        """The test of every two models on every metric. A ``difference`` is ``model`` less ``against``."""
        columns = ["model", "against", "metric", "difference", "wins", "losses", "p_value", "adjusted_p_value"]
        return _frame(self.to_dict()["differences"], columns)


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> Any:
    values = {name: [float("nan") if row[name] is None else row[name] for row in rows] for name in columns}
    return frame_like(None, values).to_native()
