"""One partition's blocks, as the core takes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._cells import Floats
from .._dataset import Dataset
from .._grades import Grades, Scale, read_grades
from .._tables import Table, read_items, read_weights
from ._blocks import concatenated, in_partition

_NO_ROWS = np.zeros(0, np.uint32)


class Partition(NamedTuple):
    data: Dataset
    """The own rows, then the guests."""
    place: int
    first: int
    """The number of the first row in the whole table."""
    guests: NDArray[np.uint32] = _NO_ROWS
    """The numbers of the rows that were copied here for the votes."""
    lent: NDArray[np.uint32] = _NO_ROWS
    """The own rows that were copied elsewhere."""


def read_partition(
    X: Any, y: Any, weights: Any, scale: Scale | None, place: int, first: int, guests: Any = ()
) -> Partition:
    """`guests` are further blocks of features, which get no grade."""
    with in_partition(place):
        for name, given in (("y", y), ("sample_weight", weights)):
            if given is not None and len(given) != len(X):
                raise ValueError(f"X has {len(X)} rows, but {name} has {len(given)}\nhint: take both from one frame")
        items = read_items(concatenated([X, *guests]) if guests else X)
        extra = items.rows - len(X)
        grades = None if scale is None else _on_scale(read_grades(y, None), scale, extra)
        padded: Floats | None = None if weights is None else np.append(read_weights(weights), np.ones(extra))  # type: ignore[arg-type]
        return Partition(Dataset(items, grades, padded, None, None, None, False), place, first)


def _on_scale(grades: Grades, scale: Scale, ungraded: int) -> Grades:
    cells = grades.cells
    padded = cells + [""] * ungraded if isinstance(cells, list) else np.append(cells, np.full(ungraded, np.nan))
    return grades._replace(table=Table(None, grades.table.names, [padded]), scale=scale)
