"""What votes, rankings and ratings share: a table whose rows name items."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np

from . import _core
from ._cells import as_array
from ._grades import Scale
from ._tables import Table, as_frame, read_keys
from ._warnings import warn_of

Self = TypeVar("Self", bound="Comparisons")


class Judged(NamedTuple):
    """Votes or rankings of people, or any judgements of a judge, for the core."""

    table: Table
    kind: str
    controls: Sequence[str]
    drop_unknown: bool
    judge: str | None
    scale: Scale | None = None


class Judgements:
    # There is no __len__ or shape: scikit-learn would split these like rows if their numbers matched.

    _source: ClassVar[str]
    _controls: tuple[str, ...] = ()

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

    def _read_frame(
        self, table: Any, unknown: str, control: Sequence[str] | None, roles: Mapping[str, str] | None
    ) -> dict[str, Any]:
        """Reads the columns that the frame's form has, and gives them."""
        frame = as_frame(table)
        if frame is None:
            raise TypeError(
                f"{type(self).__name__}.from_frame needs a pandas or Polars frame, not {type(table).__name__}"
            )
        self._controls = (control,) if isinstance(control, str) else tuple(map(str, () if control is None else control))
        by_name = {str(name): name for name in frame.columns}
        chosen = [(str(role), str(column)) for role, column in (roles or {}).items()]
        _, used, _, notices = _core.judgement_form(self._source, list(by_name), chosen, list(self._controls))
        warn_of(notices)
        columns = {name: frame.get_column(by_name[own]).to_native() for name, own in used}
        self._read(columns, unknown)
        return columns

    def _judged(self, judge: str | None = None) -> Judged:
        table = self._table if judge is None else self._table._replace(source=judge)
        return Judged(table, self._source, self._controls, self.unknown == "drop", judge)

    def _named_items(self) -> list[Any]:
        """The columns whose cells name items: arrays of numbers, or lists of text."""
        own = _core.judgement_form(self._source, self._table.names, [], [])[2]
        return [one for name, one in zip(self._table.names, self._table.values, strict=True) if name in own]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._table.rows} rows of {', '.join(self._table.names)}>"


class Comparisons(Judgements):
    """Votes or rankings, which may have controls."""

    @classmethod
    def from_frame(
        cls: type[Self],
        table: Any,
        unknown: Literal["error", "drop"] = "error",
        *,
        control: Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Self:
        """Reads a pandas or Polars frame in any of the forms that the class lists, as the command line reads a file.

        Each form may have a ``rater`` and a ``count``. Other columns are not read, and a note names them.

        Parameters
        ----------
        control : list of str, optional
            What sways a vote and is no part of quality: the columns ``left_NAME`` and ``right_NAME`` of pairs,
            ``NAME`` beside the ranks, or else ``NAME`` of the items, which then is no feature.
        columns : dict, optional
            Your names for the columns, as in ``{"left": "system_1"}``.
        """
        comparisons = cls.__new__(cls)
        comparisons._read_frame(table, unknown, control, columns)
        return comparisons


def names_raters(columns: Iterable[str]) -> bool:
    """Whether a table of pairs with these columns says who voted."""
    names = set(map(_core.folded, columns))
    return "rater" in names or {"judge", "model_a"} <= names
