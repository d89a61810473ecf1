"""Arrays and data frames as the columns that the extension module reads. Doubles are never copied."""

import sys
from collections.abc import Collection, Sequence
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array, column_or_1d

from opticom._native import Frame


class ArrowStream(Protocol):
    """A frame of Polars, PyArrow, DuckDB or any other library with Arrow's PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = ArrayLike | ArrowStream
Floats: TypeAlias = NDArray[np.float64]

# Up to this size, one copy of a pandas frame takes less time than visiting its columns.
_FEW_ROWS = 2000
# Up to this one, so does a copy into Python objects.
_SINGLE_ROWS = 16
_NUMBER_KINDS = frozenset("biuf")


class Source:
    """A user's X, whose shape and names are known but whose columns are not yet converted."""

    names: list[str] | None
    """None if the columns have only positions."""
    width: int

    def __init__(self, X: Any) -> None:
        self._data: Any = X
        if _is_pandas(X, "DataFrame"):
            columns = self._data.columns.tolist()
            self.width = len(columns)
            self.names = [str(name) for name in columns] if any(isinstance(name, str) for name in columns) else None
            if columns and all(getattr(dtype, "fill_value", None) == 0 for dtype in self._data.dtypes):
                self._data = self._data.sparse.to_coo()
        elif issparse(X):
            if X.ndim != 2 or X.dtype.kind not in _NUMBER_KINDS:
                raise ValueError(f"a sparse X must have two dimensions and real numbers, not {X.ndim} and {X.dtype}")
            self.names, self.width = None, X.shape[1]
        elif hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", ())) != 1:
            if (polars := sys.modules.get("polars")) and isinstance(X, polars.DataFrame) and polars.Null in X.dtypes:
                # Polars gives such a column a buffer that Arrow's interface does not allow.
                X = X.cast({polars.Null: polars.Float64})
            self._data = Frame()
            self._data.add_arrow(X.__arrow_c_stream__())
            self.names = self._data.names
            self.width = len(self._data.names)
        else:
            self._data = _matrix(X)
            self.names, self.width = None, self._data.shape[1]

    def frame(self, names: Sequence[str], labels: Collection[str], wanted: Collection[str] | None = None) -> Frame:
        """The columns under the given names.

        Those among `labels` keep their spelling, even where it is a number's. Those not `wanted` may be left out.
        """
        data = self._data
        if isinstance(data, Frame):
            data.rename(names)
            return data
        frame = Frame()
        if issparse(data):
            _add_sparse(frame, names, data)
        elif isinstance(data, np.ndarray):
            if data.dtype.kind in _NUMBER_KINDS:
                frame.add_numbers(names, _doubles(data))
            else:
                for name, column in zip(names, data.T, strict=True):
                    _add_array(frame, name, column, name in labels)
        elif len(data) <= _FEW_ROWS and not labels and all(_is_plain(dtype) for dtype in data.dtypes.tolist()):
            frame.add_numbers(names, _doubles(data.to_numpy(np.float64)))
        elif labels and 0 < len(data) <= _SINGLE_ROWS:
            _add_cells(frame, data, names, labels, wanted)
        else:
            frame.add_numbers([], np.empty((len(data), 0)))
            for name, (_, series) in zip(names, data.items(), strict=True):
                if wanted is None or name in wanted:
                    _add_series(frame, name, series, name in labels)
        return frame


def is_row(X: object) -> TypeGuard[Floats]:
    """Whether X is one row of doubles, for which building a frame would take longer than the prediction."""
    return type(X) is np.ndarray and X.ndim == 2 and len(X) == 1 and X.dtype == np.float64 and X.flags.aligned


def numbers(name: str, values: Any) -> Floats:
    """A target or weights, with NaN for whatever is missing or masked."""
    if _is_pandas(values, "DataFrame") or (_is_pandas(values, "Series") and values.dtype.kind in _NUMBER_KINDS):
        values = values.to_numpy(np.float64, na_value=np.nan)
    column = column_or_1d(_unmasked(values), warn=True)
    if column.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, not {column.dtype}")
    return _doubles(column)


def add_numbers(frame: Frame, name: str, values: Any) -> None:
    """Add a target or weights."""
    frame.add_numbers([name], numbers(name, values)[:, None])


def target_columns(y: Any) -> list[Any]:
    """Each of several targets. A single one stays as it is, also where it is a matrix of one column."""
    if not hasattr(y, "shape"):
        y = np.asarray(y, dtype=object if np.asarray(y).dtype.kind == "U" else None)
    if len(y.shape) != 2 or y.shape[1] < 2:
        return [y]
    return [y[name] for name in y.columns] if hasattr(y, "columns") else list(y.T)


def classes(values: Any) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Each row's position among the distinct labels, or -1 where it has none, and those labels."""
    if _is_pandas(values, "Series") and not isinstance(values.dtype, np.dtype):
        values = values.astype(object).where(values.notna(), None)
    mask = np.ma.getmask(values)
    column = column_or_1d(np.asarray(values), warn=True)
    if column.dtype.kind in "OT":
        is_known = np.array([cell is not None and (cell == cell) is not False for cell in column.tolist()], dtype=bool)
    else:
        is_known = column == column
    is_known &= ~np.ravel(mask)
    known = column[is_known]
    if column.dtype.kind in "OT":
        if len({isinstance(cell, str) for cell in known.tolist()}) > 1:
            raise ValueError("y mixes text with other labels; give them one type")
        known = np.array(known.tolist())
    codes = np.full(len(column), -1, dtype=np.int64)
    labels, codes[is_known] = np.unique(known, return_inverse=True)
    return codes, labels


def add_labels(frame: Frame, name: str, values: ArrayLike) -> None:
    """Add groups."""
    if _is_pandas(values, "Series"):
        _add_series(frame, name, values, as_labels=True)
    else:
        _add_array(frame, name, column_or_1d(_unmasked(values)), as_labels=True)


def _unmasked(values: Any) -> NDArray[Any]:
    """An array with its type's own missing value where `values` is masked."""
    if not np.ma.is_masked(values):
        return np.asarray(values)
    kind = values.dtype.kind
    if kind in "mM":
        return np.asarray(values.filled(values.dtype.type("NaT")))
    if kind in _NUMBER_KINDS:
        return np.asarray(values.astype(np.float64).filled(np.nan))
    return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))


def _is_pandas(value: object, kind: str) -> bool:
    # Whoever holds a pandas object has imported pandas.
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in _NUMBER_KINDS


def _matrix(X: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(X):
        X = _unmasked(X)
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] > 0 and X.dtype.kind != "c":
        return X
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        # NumPy would turn the numbers beside a string into strings.
        X = np.array(X, dtype=object)
    return np.asarray(check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=0, input_name="X"))


def _doubles(values: NDArray[Any]) -> Floats:
    doubles = np.asarray(values, dtype=np.float64)
    return doubles if doubles.flags.aligned else doubles.copy()


def _seconds(values: NDArray[Any]) -> Floats:
    """Dates or durations, rounded as those from a file are: whole seconds, plus the fraction."""
    whole = values.astype(f"{values.dtype.kind}8[s]")
    fraction = (values - whole) / np.timedelta64(1, "s")
    return _doubles(whole.astype(np.int64) + fraction)


def _add_sparse(frame: Frame, names: Sequence[str], matrix: Any) -> None:
    columns = matrix.tocsc(copy=True)
    columns.sum_duplicates()
    starts, rows = columns.indptr.astype(np.uintp), columns.indices.astype(np.uint32)
    frame.add_sparse(names, matrix.shape[0], starts, rows, _doubles(columns.data))


def _add_array(frame: Frame, name: str, column: NDArray[Any], as_labels: bool) -> None:
    if column.dtype.kind == "T":
        # Strings of any length, whose missing value is an object.
        column = column.astype(object)
    kind = column.dtype.kind
    if kind in "mM":
        frame.add_numbers([name], _seconds(column)[:, None], time=kind == "M")
    elif kind == "f" or (kind in _NUMBER_KINDS and not as_labels):
        frame.add_numbers([name], _doubles(column)[:, None])
    elif kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r}")
    elif kind != "O":
        distinct, codes = np.unique(column, return_inverse=True)
        frame.add_text(name, codes.astype(np.int64), distinct.astype(str).tolist(), as_labels)
    elif as_labels or any(isinstance(cell, str) or hasattr(cell, "isoformat") for cell in column):
        known: dict[object, int] = {None: -1}
        codes = np.array([known.setdefault(cell, len(known) - 1) for cell in column], dtype=np.int64)
        frame.add_text(name, codes, [str(cell) for cell in known][1:], as_labels)
    else:
        frame.add_numbers([name], _doubles(column)[:, None])


def _add_cells(
    frame: Frame, data: Any, names: Sequence[str], labels: Collection[str], wanted: Collection[str] | None
) -> None:
    """Add a pandas frame of a few rows. Only columns of neither plain numbers nor strings become a Series."""
    frame.add_numbers([], np.empty((len(data), 0)))
    columns = zip(names, data.dtypes.tolist(), data.to_numpy(object).T.tolist(), strict=True)
    for position, (name, dtype, cells) in enumerate(columns):
        if wanted is not None and name not in wanted:
            continue
        if _is_plain(dtype) and name not in labels:
            frame.add_numbers([name], np.array(cells, np.float64)[:, None])
        elif name in labels and all(type(cell) is str for cell in cells):
            texts = list(dict.fromkeys(cells))
            frame.add_text(name, np.array([texts.index(cell) for cell in cells], np.int64), texts, True)
        else:
            _add_series(frame, name, data.iloc[:, position], name in labels)


def _add_series(frame: Frame, name: str, series: Any, as_labels: bool) -> None:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        _add_array(frame, name, series.to_numpy(), as_labels)
    elif _is_pandas(dtype, "ArrowDtype"):
        frame.add_arrow(sys.modules["pyarrow"].table({name: series.array.__arrow_array__()}).__arrow_c_stream__())
    elif dtype.kind in "mM":
        _add_array(frame, name, series.to_numpy(f"{dtype.kind}8[{getattr(dtype, 'unit', 'us')}]"), as_labels)
    elif not as_labels and (dtype.kind in _NUMBER_KINDS or _holds_numbers(series)):
        frame.add_numbers([name], _doubles(series.to_numpy(np.float64, na_value=np.nan))[:, None])
    else:
        codes, distinct = series.factorize()
        texts = [str(cell) for cell in distinct.tolist()]
        frame.add_text(name, codes.astype(np.int64, copy=False), texts, as_labels or dtype.name == "category")


def _holds_numbers(series: Any) -> bool:
    numbers = ("boolean", "decimal", "floating", "integer", "mixed-integer-float")
    return sys.modules["pandas"].api.types.infer_dtype(series, skipna=True) in numbers
