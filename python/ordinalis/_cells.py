"""One column, as it comes, into the two kinds of cell that the core reads: numbers and text."""

import datetime
import numbers
from dataclasses import dataclass
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Cells: TypeAlias = Floats | list[str]
"""NaN and empty text are missing cells."""

# Dates count days as spreadsheets and the command line do.
_DAY_ZERO = np.datetime64("1899-12-30")
_DAY = np.timedelta64(1, "D")
# From here on, a float cannot tell all integers apart.
LONG = 2**53


@dataclass
class LongIntegers:
    """Numbers with their digits, which the core reads instead if they are categories."""

    numbers: Floats
    digits: list[str]

    def __len__(self) -> int:
        return len(self.digits)


def has_long_integers(values: NDArray[Any]) -> bool:
    """Whether these are integers, some of which a float would round."""
    return values.dtype.kind in "iu" and any_long(values)


def any_long(values: NDArray[Any]) -> bool:
    """Whether any number is too large for a float to hold every integer near it."""
    return bool((values >= LONG).any() or (values <= -LONG).any())


def series_values(series: nw.Series[Any]) -> NDArray[Any]:
    """A series' cells. Long integers beside missing cells stay exact, as objects."""
    values = series.to_numpy()
    if values.dtype.kind == "f" and series.dtype.is_integer() and any_long(values):
        return np.array(series.to_list(), object)
    return values


def as_series(values: Any) -> nw.Series[Any] | None:
    """`values` as a series, if it is one from pandas, Polars or Arrow."""
    if isinstance(values, np.ndarray) or not nw.dependencies.is_into_series(values):
        return None
    series: nw.Series[Any] = nw.from_native(values, series_only=True)
    return series


def as_array(values: Any) -> NDArray[Any]:
    """`values` as an array in which no number has become text and no missing cell a value."""
    if (series := as_series(values)) is not None:
        return series_values(series)
    if np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    array = np.asarray(values)
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def as_vector(values: Any, name: str) -> NDArray[Any]:
    """`values` as an array of one dimension."""
    array = as_array(values)
    if array.ndim != 1:
        raise ValueError(f"{name} should be a 1d array, but it has the shape {array.shape}")
    return array


def feature_cells(values: NDArray[Any], name: str) -> Cells | LongIntegers:
    """The cells of a feature, which may not mix numbers and text."""
    if values.dtype == object and mixes_numbers_and_text(values):
        row = next(row for row, cell in enumerate(values) if isinstance(cell, str) and cell)
        raise ValueError(
            f'X, row {row}, column "{name}": {values[row]!r} is text, but other cells are numbers\n'
            "hint: correct the cell, or make the whole column text if it holds categories"
        )
    column = cells(values)
    if values.dtype.kind in "iuO" and isinstance(column, np.ndarray) and any_long(column):
        return LongIntegers(column, text(values.tolist()))
    return column


def cells(values: NDArray[Any]) -> Cells:
    """Text if any cell is text, and otherwise numbers."""
    kind = values.dtype.kind
    if kind in "biuf":
        return np.asarray(values, np.float64, order="C")
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind in "Mm":
        return np.asarray(_days(values) if kind == "M" else values / _DAY, np.float64)
    objects = (values.astype(str) if kind == "S" else values).tolist()
    if any(isinstance(cell, str) and cell for cell in objects):
        return text(objects)
    return np.array([_number(cell) for cell in objects], np.float64)


def text(values: list[Any]) -> list[str]:
    """Each value's label."""
    return [cell if type(cell) is str else label(cell) for cell in values]


def label(value: Any) -> str:
    """A value as the core spells it: a whole number has no decimal point, and a missing one is empty."""
    if is_missing(value):
        return ""
    if isinstance(value, numbers.Integral | np.bool_) or (isinstance(value, float | np.floating) and value % 1 == 0):
        return str(int(value))
    return str(value)


def missing(column: Cells) -> NDArray[np.bool_]:
    """Which cells are missing."""
    return np.array([not cell for cell in column], bool) if isinstance(column, list) else np.isnan(column)


def _days(dates: Any) -> Any:
    # Nanoseconds since day zero would overflow in the year 2192.
    coarse = dates.astype("datetime64[us]")
    return (coarse - _DAY_ZERO) / _DAY


def _number(value: Any) -> float:
    if is_missing(value) or isinstance(value, str):
        return np.nan
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    if isinstance(value, datetime.date | np.datetime64):
        return float(_days(np.datetime64(value)))
    if isinstance(value, datetime.time):
        return _number(datetime.datetime.combine(_DAY_ZERO.item(), value))
    if isinstance(value, np.timedelta64):
        return float(value / _DAY)
    if isinstance(value, datetime.timedelta):
        return value / datetime.timedelta(days=1)
    return float(value)


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA is neither equal nor unequal to itself.
        return True


def mixes_numbers_and_text(values: NDArray[Any]) -> bool:
    """Whether some cells are numbers and others text, missing ones aside."""
    kinds = set(map(type, values))
    if not (any(issubclass(kind, str) for kind in kinds) and any(issubclass(kind, numbers.Real) for kind in kinds)):
        return False
    has_number = any(isinstance(cell, numbers.Real) and cell == cell for cell in values)
    return has_number and any(isinstance(cell, str) and cell for cell in values)
