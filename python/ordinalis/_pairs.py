"""Votes on which of two items has the higher grade."""

from typing import Any, Literal

import numpy as np

from ._cells import Cells, as_array
from ._tables import Table, as_frame, read_keys

_COLUMNS = {"left", "right", "left_votes", "right_votes", "ties", "tie", "winner", "loser", "rater"}


class Pairs:
    """Pairs of items and their votes. A vote goes to the item with the **higher** grade.

    Parameters
    ----------
    left, right : array-like of shape (n_pairs,)
        The two items of each pair: row positions, or values of ``ids`` where ``fit`` is given ``ids``.
    left_votes, right_votes : array-like of shape (n_pairs,), or one number for all
        How many voted for each. Counts may be fractions.
    ties : array-like of shape (n_pairs,), optional
        How many saw no difference.
    rater : array-like of shape (n_pairs,), optional
        Who voted.
    unknown : {"error", "drop"}, default="error"
        What to do with a pair whose id is not among ``ids``. Dropping it is how pairs survive
        scikit-learn's splitters: a vote that touches a test item is then not trained on.

    Examples
    --------
    >>> Pairs(left=[0, 2], right=[1, 0], left_votes=[7, 1], right_votes=[3, 4])
    <Pairs: 2 rows of left, right, left_votes, right_votes>
    """

    # There is no __len__ or shape: scikit-learn would split pairs like rows if their numbers matched.

    def __init__(
        self,
        left: Any,
        right: Any,
        left_votes: Any,
        right_votes: Any,
        ties: Any = None,
        rater: Any = None,
        unknown: Literal["error", "drop"] = "error",
    ) -> None:
        columns = {"left": left, "right": right, "left_votes": left_votes, "right_votes": right_votes}
        columns |= {name: values for name, values in (("ties", ties), ("rater", rater)) if values is not None}
        shape = as_array(left).shape
        self._read({name: np.full(shape, v) if np.isscalar(v) else v for name, v in columns.items()}, unknown)

    @classmethod
    def from_frame(cls, table: Any, unknown: Literal["error", "drop"] = "error") -> "Pairs":
        """Reads a pandas or Polars frame in any form of the command line's pairs file.

        The forms are ``left, right, left_votes, right_votes`` with optional ``ties``; ``left, right,
        winner``, where the winner is ``"left"``, ``"right"``, ``"tie"`` or an id; and ``winner, loser``.

        Examples
        --------
        >>> import pandas as pd
        >>> Pairs.from_frame(pd.DataFrame({"winner": ["a", "c"], "loser": ["b", "a"]}))
        <Pairs: 2 rows of winner, loser>
        """
        frame = as_frame(table)
        if frame is None:
            raise TypeError(f"Pairs.from_frame needs a pandas or Polars frame, not {type(table).__name__}")
        # With no known column, all go to the core, whose error then lists them.
        names = [name for name in frame.columns if str(name).lower() in _COLUMNS] or frame.columns
        pairs = cls.__new__(cls)
        pairs._read({str(name): frame.get_column(name).to_native() for name in names}, unknown)
        return pairs

    def _read(self, columns: dict[str, Any], unknown: str) -> None:
        if unknown not in ("error", "drop"):
            raise ValueError(f'unknown must be "error" or "drop", not {unknown!r}')
        values: list[Cells] = [read_keys(column, name) for name, column in columns.items()]
        if len(set(map(len, values))) > 1:
            lengths = ", ".join(f"{name} {len(column)}" for name, column in zip(columns, values, strict=True))
            raise ValueError(f"the columns of the pairs differ in length: {lengths}")
        self._table = Table("pairs", list(columns), values)
        self.unknown = unknown

    def __repr__(self) -> str:
        return f"<Pairs: {self._table.rows} rows of {', '.join(self._table.names)}>"
