"""What votes and ratings share: a table whose rows name items."""

from itertools import compress
from typing import Any, ClassVar

import numpy as np

from . import _core
from ._cells import as_array
from ._tables import Table, as_frame, read_keys
from ._warnings import warn_of

ITEM_COLUMNS = ("id", "left", "right", "winner", "loser")
"""The columns whose cells may name items."""


class Judgements:
    # There is no __len__ or shape: scikit-learn would split these like rows if their numbers matched.

    _source: ClassVar[str]

    def _read(self, columns: dict[str, Any], unknown: str) -> None:
        """A column that is None is left out, and one number stands for every row."""
        if unknown not in ("error", "drop"):
            raise ValueError(f'unknown must be "error" or "drop", not {unknown!r}')
        shape = as_array(next(iter(columns.values()))).shape
        given = {
            name: np.full(shape, one) if np.isscalar(one) else one for name, one in columns.items() if one is not None
        }
        values = {name: read_keys(column, name) for name, column in given.items()}
        if len(set(map(len, values.values()))) > 1:
            lengths = ", ".join(f"{name} {len(column)}" for name, column in values.items())
            raise ValueError(f"the columns of the {self._source} differ in length: {lengths}")
        self._table = Table(self._source, list(values), list(values.values()))
        self.unknown = unknown

    @classmethod
    def _columns_of(cls, table: Any) -> dict[str, Any]:
        frame = as_frame(table)
        if frame is None:
            raise TypeError(f"{cls.__name__}.from_frame needs a pandas or Polars frame, not {type(table).__name__}")
        used, notices = _core.used_columns(cls._source, list(map(str, frame.columns)))
        names = list(compress(frame.columns, used))
        if names:
            warn_of(notices)
        else:
            names = frame.columns  # All go to the core, whose error then lists them.
        return {str(name): frame.get_column(name).to_native() for name in names}

    def _last_position(self) -> int:
        """The highest row position that is named, or -1."""
        columns = zip(self._table.names, self._table.values, strict=True)
        items = [one for name, one in columns if _core.folded(name) in ITEM_COLUMNS]
        numbers = [one[np.isfinite(one)] for one in items if isinstance(one, np.ndarray)]
        return int(max((one.max(initial=-1) for one in numbers), default=-1))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._table.rows} rows of {', '.join(self._table.names)}>"
