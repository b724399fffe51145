"""Arrays and frames into the core's tables, without a copy of float64 numbers, and results back."""

import importlib.util
import sys
from collections.abc import Collection, Iterator, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeGuard

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from ._cells import (
    LONG,
    Cells,
    Floats,
    LongIntegers,
    any_long,
    as_array,
    as_vector,
    cells,
    feature_cells,
    has_long_integers,
    is_missing,
    series_values,
    text,
)
from ._warnings import warn

# A sparse matrix this narrow is made dense, so that every model reads it and the linear one has tests.
_NARROW = 64
_FEW_ROWS = 16


@dataclass
class Sparse:
    """A matrix in compressed rows, as one column of a table."""

    width: int
    starts: NDArray[np.uintp]
    columns: NDArray[np.uint32]
    values: Floats

    def __len__(self) -> int:
        return len(self.starts) - 1


@dataclass
class Coded:
    """Text as its different labels, and each cell's place among them. Any other code is a missing cell."""

    levels: list[str]
    codes: NDArray[np.uintp]

    def __len__(self) -> int:
        return len(self.codes)


@dataclass
class InList:
    """The numbers at one place of a column of lists."""

    place: Floats

    def __len__(self) -> int:
        return len(self.place)


class Table(NamedTuple):
    source: str | None
    """The argument's name, for messages."""
    names: list[str]
    values: Floats | list[Any]
    """A matrix in C order, or the columns as `Cells`, `Coded`, `InList`, `LongIntegers` or `Sparse`."""

    @property
    def rows(self) -> int:
        return len(self.values[0] if isinstance(self.values, list) else self.values)

    def with_column(self, name: str, keys: Any, what: str) -> "Table":
        """This table and one more column, of a label for each row."""
        column = read_keys(keys, what)
        if len(column) != self.rows:
            raise ValueError(f"there are {len(column)} {what} for {self.rows} items")
        others = self.values if isinstance(self.values, list) else [np.ascontiguousarray(one) for one in self.values.T]
        return Table(self.source, [*self.names, name], [*others, column])

    def unused_name(self, name: str) -> str:
        return self.unused_name(name + "_") if name in self.names else name


def as_frame(values: Any) -> nw.DataFrame[Any] | None:
    """`values` as a frame, if it is one from pandas, Polars or Arrow."""
    if isinstance(values, np.ndarray | list | tuple):
        return None
    frame = nw.from_native(values, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("a lazy frame has no rows yet\nhint: collect or compute it first")
    return frame if isinstance(frame, nw.DataFrame) else None


def default_names(width: int) -> list[str]:
    """What an array's columns are called."""
    return [f"x{index}" for index in range(width)]


def read_items(X: Any) -> Table:
    """The items to fit on."""
    frame = as_frame(X)
    if frame is not None and frame.columns:
        return _frame_table(frame)
    if _is_sparse(X) and X.shape[-1] > _NARROW and X.ndim == 2:
        return _sparse_table(X)
    matrix = _matrix(X)
    return _matrix_table(matrix, default_names(matrix.shape[1]))


def read_sparse_items(X: Any, width: int, estimator: str) -> Table:
    """New items for a model that was fitted to a sparse matrix."""
    from scipy.sparse import csr_array

    matrix = X if _is_sparse(X) and X.ndim == 2 else csr_array(_matrix(X))
    _ensure_width(matrix.shape[1], width, estimator)
    return _sparse_table(matrix)


def read_new_items(X: Any, names: list[str], named: bool, estimator: str) -> Table:
    """New items for a model with these features: by name if both sides have names, else by position."""
    frame = as_frame(X)
    if frame is not None:
        if named or set(names) <= set(map(str, frame.columns)):
            return _frame_table(frame, wanted=set(names))
        table = _frame_table(frame)
        _ensure_width(len(table.names), len(names), estimator)
        return table._replace(names=names)
    matrix = _matrix(X)
    _ensure_width(matrix.shape[1], len(names), estimator)
    if named:
        warn(f"X does not have valid feature names, but {estimator} was fitted with feature names")
    return _matrix_table(matrix, names)


def read_keys(values: Any, name: str) -> Cells:
    """Ids, counts or words. Integers that a float would round become text."""
    array = as_vector(values, name)
    if array.dtype == object or has_long_integers(array):
        return text(array.tolist())
    return cells(array)


def read_coded(series: nw.Series[Any], name: str) -> Cells | Coded:
    """As `read_keys`, without a Python object for each cell of a column of text."""
    native = series.to_native()
    if series.dtype not in (nw.String, nw.Categorical) or not hasattr(native, "factorize"):
        return read_keys(native, name)
    codes, values = native.factorize()
    levels = text(list(values))
    # Among objects, 1 and "1" are two values with one label.
    return Coded(levels, codes.astype(np.uintp)) if len(set(levels)) == len(levels) else read_keys(native, name)


def read_weights(weights: Any) -> Floats | None:
    return None if weights is None else np.asarray(as_vector(weights, "sample_weight"), np.float64, order="C")


def frame_like(X: Any, columns: dict[str, Any]) -> nw.DataFrame[Any]:
    """A frame from the same library as `X` and with its index; for an array, from pandas or else Polars."""
    frame = as_frame(X)
    if frame is None:
        return nw.from_dict(columns, backend=_frame_library())
    result = nw.from_dict(columns, backend=frame.implementation)
    if (index := nw.maybe_get_index(frame)) is not None:
        result = nw.from_native(result.to_native().set_axis(index), eager_only=True)
    return result


def _frame_library() -> Any:
    for library in ("pandas", "polars"):
        if importlib.util.find_spec(library):
            return library
    raise ImportError("a table of results needs pandas or Polars\nhint: pip install pandas")


def _ensure_width(width: int, expected: int, estimator: str) -> None:
    if width != expected:
        raise ValueError(f"X has {width} features, but {estimator} is expecting {expected} features as input")


def _is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


def _sparse_table(matrix: Any) -> Table:
    rows = matrix.tocsr()
    if rows.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    parts = rows.indptr.astype(np.uintp), rows.indices.astype(np.uint32), np.ascontiguousarray(rows.data, np.float64)
    return Table("X", ["X"], [Sparse(rows.shape[1], *parts)])


def _matrix(X: Any) -> NDArray[Any]:
    if type(X) is not np.ndarray:
        X = X.toarray() if _is_sparse(X) else as_array(X)
    if X.ndim != 2:
        raise ValueError(
            f"X must have a row for each item and a column for each feature, but it has the shape {X.shape}\n"
            "hint: Reshape your data with X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one item"
        )
    if X.shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X  # type: ignore[no-any-return]


def _matrix_table(matrix: NDArray[Any], names: list[str]) -> Table:
    flags = matrix.flags
    if matrix.dtype == np.float64 and flags.c_contiguous and flags.aligned:
        return Table("X", names, matrix)
    if matrix.dtype.kind in "biuf" and not flags.f_contiguous and not has_long_integers(matrix):
        return Table("X", names, np.asarray(matrix, np.float64, order="C"))
    return Table("X", names, [feature_cells(column, name) for column, name in zip(matrix.T, names, strict=True)])


def _frame_table(frame: nw.DataFrame[Any], wanted: Collection[str] = ()) -> Table:
    """Reads only the `wanted` columns, unless one is absent: the core's error then lists them all."""
    if (matrix := _pandas_matrix(frame)) is not None:
        return _matrix_table(matrix, list(map(str, frame.columns)))
    chosen = [name for name in frame.columns if str(name) in wanted or f"{name}_0" in wanted]
    plain = _few_plain_cells(frame)
    columns = [
        column
        for name in chosen or frame.columns
        for column in ([(str(name), plain[name])] if name in plain else _columns(frame.get_column(name)))
    ]
    if chosen and not {name for name, _ in columns}.issuperset(wanted):
        return _frame_table(frame)
    return Table("X", [name for name, _ in columns], [column for _, column in columns])


def _few_plain_cells(frame: nw.DataFrame[Any]) -> dict[Any, Cells]:
    """Those columns of a short pandas frame that need no conversion: NumPy's numbers, and text without gaps.

    They are read all at once, since pandas takes longer to hand over one column than a model to grade a row.
    """
    native = frame.to_native()
    if not frame.implementation.is_pandas() or not 0 < len(native) <= _FEW_ROWS:
        return {}
    plain: dict[Any, Cells] = {}
    for name, dtype, own in zip(frame.columns, native.dtypes.tolist(), native.to_numpy(object).T.tolist(), strict=True):
        kind = dtype.kind if isinstance(dtype, np.dtype) else "O"
        if kind in "bf" or (kind in "iu" and max(map(abs, own)) < LONG):
            plain[name] = np.array(own, np.float64)
        elif all(type(cell) is str and cell for cell in own):
            plain[name] = own
    return plain


def _pandas_matrix(frame: nw.DataFrame[Any]) -> NDArray[Any] | None:
    """A numeric pandas frame's matrix, where that is cheaper than its columns.

    It is for a few rows, and for a frame made from a matrix in C order, whose columns have gaps.
    """
    native = frame.to_native()
    if not frame.implementation.is_pandas() or native.empty:
        return None
    dtypes = list(native.dtypes)
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
        return None
    if native.size > 10_000 and native.iloc[:, 0].to_numpy().flags.forc:
        return None
    matrix: Floats = native.to_numpy(np.float64)
    integers = [dtype.kind != "f" for dtype in dtypes]
    return None if any(integers) and any_long(matrix[:, integers]) else matrix


def _columns(series: nw.Series[Any]) -> Iterator[tuple[str, Cells | InList | LongIntegers]]:
    """A frame's column as it is or, if it holds lists such as embeddings, as one column for each place."""
    name = str(series.name)
    if series.dtype in (nw.Categorical, nw.Enum):
        yield name, text(series.to_list())
        return
    values = series_values(series)
    if values.dtype == object and _is_list(first := next(filter(_is_present, values), None)):
        absent = np.full(len(first), np.nan)
        try:
            values = np.array([cell if _is_present(cell) else absent for cell in values], np.float64)
        except (TypeError, ValueError):
            raise ValueError(f'X, column "{name}": its lists must hold numbers and have one length') from None
    if values.ndim == 1:
        yield name, feature_cells(values, name)
    else:
        for index, place in enumerate(map(cells, values.reshape(len(values), -1).T)):
            yield f"{name}_{index}", InList(place) if isinstance(place, np.ndarray) else place


def _is_list(cell: Any) -> TypeGuard[Sized]:
    return isinstance(cell, np.ndarray | list | tuple)


def _is_present(cell: Any) -> bool:
    return len(cell) > 0 if _is_list(cell) else not is_missing(cell)
