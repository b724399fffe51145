"""The arguments of `fit`, gathered for the core."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from ._cells import Floats
from ._grades import Grades, Labels, read_grades
from ._pairs import Pairs
from ._tables import Table, as_frame, read_items, read_keys, read_weights
from ._warnings import warn


class Dataset(NamedTuple):
    items: Table
    grades: Grades | None
    weights: Floats | None
    pairs: Table | None
    ids: Table | None
    drop_unknown: bool


def read_dataset(
    X: Any, y: Any, grades: Labels | None, sample_weight: Any = None, pairs: Pairs | None = None, ids: Any = None
) -> Dataset:
    items = read_items(X)
    graded = read_evidence_grades(y, grades, other_evidence=pairs is not None)
    data = Dataset(items, graded, read_weights(sample_weight), None, None, False)
    if pairs is None:
        return data
    if not isinstance(pairs, Pairs):
        raise TypeError(f"pairs must be a Pairs, not {type(pairs).__name__}\nhint: see Pairs.from_frame")
    if ids is None:
        _ensure_positions_hold(X, pairs)
        return data._replace(pairs=pairs._table)
    keys = read_keys(ids, "ids")
    if len(keys) != items.rows:
        raise ValueError(f"there are {len(keys)} ids for {items.rows} items")
    return data._replace(pairs=pairs._table, ids=Table(None, ["ids"], [keys]), drop_unknown=pairs.unknown == "drop")


def read_evidence_grades(y: Any, grades: Labels | None, other_evidence: bool) -> Grades | None:
    """The grades to learn from. Only beside other evidence may some, or all, be missing."""
    if y is None:
        if not other_evidence:
            raise ValueError("fit requires y to be passed, but the target y is None\nhint: give grades, or pairs=")
        return None
    graded = read_grades(y, grades)
    missing = graded.missing()
    if missing.any() and not other_evidence:
        raise ValueError(
            f"y, row {missing.argmax()}: the grade is missing ({missing.sum()} of {len(missing)} are)\n"
            "hint: drop the ungraded rows, or pass their votes with pairs="
        )
    return None if len(missing) and missing.all() else graded


def _ensure_positions_hold(X: Any, pairs: Pairs) -> None:
    if pairs.unknown == "drop":
        raise ValueError('unknown="drop" needs ids, since row positions change in a split\nhint: pass ids= to fit')
    frame = as_frame(X)
    index = None if frame is None else nw.maybe_get_index(frame)
    if index is not None and index.dtype.kind in "iu" and not np.array_equal(index, np.arange(len(index))):
        warn("the pairs are read as row positions, but X has another index; pass ids=X.index if they name that")
