"""Take arrays, DataFrames and sparse matrices as they come, and name their cells in errors."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Names: TypeAlias = tuple[str, ...] | None


def is_frame(data: Any) -> bool:
    """Tell whether `data` is a pandas DataFrame, without importing pandas."""
    return isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_sparse(data: Any) -> bool:
    """Tell whether `data` is a SciPy sparse matrix, without importing SciPy."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def as_names(labels: Iterable[Any]) -> tuple[str, ...]:
    """Return `labels` as text."""
    return tuple(map(str, labels))


def names_on(axis: Any) -> Names:
    """Return the labels of a DataFrame's axis, unless they merely count from 0."""
    return None if axis.equals(sys.modules["pandas"].RangeIndex(len(axis))) else as_names(axis)


def row_names(data: Any) -> Names:
    """Return the names of a DataFrame's rows."""
    return names_on(data.index) if is_frame(data) else None


def names_of(rows: Iterable[int], names: Names) -> Names:
    """Return the names of some entities."""
    return None if names is None else tuple(names[row] for row in rows)


def label(index: int, names: Names) -> str:
    """Name a row or column in an error."""
    return repr(names[index]) if names and index < len(names) else str(index)


def cell(row: int, column: int, row_names: Names, column_names: Names) -> str:
    """Name a cell in an error."""
    return f"row {label(row, row_names)}, column {label(column, column_names)}"


def columns_in_order(frame: Any, names: Names) -> Any:
    """Return `frame` with its columns in the order of `names`, if both have names."""
    columns = names_on(frame.columns) if is_frame(frame) else None
    if names is None or columns is None or columns == names:
        return frame
    if missing := Counter(names) - Counter(columns):
        raise ValueError(
            f"No column is named {next(iter(missing))!r}. Columns are matched by name; "
            "to match them by position, pass frame.to_numpy()."
        )
    place = {name: index for index, name in enumerate(columns)}
    if len(place) < len(columns):
        repeated = Counter(columns).most_common(1)[0][0]
        raise ValueError(f"Several columns are named {repeated!r}: give each its own name.")
    return frame.iloc[:, [place[name] for name in names]]


def as_numbers(data: Any) -> NDArray[Any]:
    """Return a read-only array of real numbers, which shares the memory of `data` if it can."""
    if np.ma.is_masked(data):
        raise ValueError("The data has masked cells. Fill them first, with data.filled(value).")
    array = np.asarray(data)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: pass real numbers.")
    if array.dtype.kind not in "biuf":
        try:
            array = data.to_numpy(float, na_value=np.nan) if is_frame(data) else array.astype(float)
        except ValueError as error:
            raise ValueError(
                f"The data must hold only numbers ({error}). "
                "Move names to a DataFrame's index, and drop or encode other text."
            ) from None
    return read_only(array)


def as_csr(matrix: Any) -> Any:
    """Return a CSR copy of a sparse matrix, with its stored zeros and without repeated cells."""
    from scipy.sparse import csr_array

    copy = csr_array(matrix, copy=True)
    copy.sum_duplicates()
    as_numbers(copy.data)
    return copy


def without_absent_cells(data: Any, *, only_zeros: bool = False) -> Any:
    """Return a DataFrame of sparse columns as a sparse matrix, and anything else as it is.

    The cells left out must be 0 or, unless `only_zeros` is set, NaN or infinite.
    """
    fills = [getattr(kind, "fill_value", 1) for kind in data.dtypes] if is_frame(data) else []
    if not fills or any(fill != 0 and (only_zeros or np.isfinite(fill)) for fill in fills):
        return data
    from scipy.sparse import csc_array

    columns = [cells.array for _, cells in data.items()]
    rows = [column.sp_index.to_int_index().indices for column in columns]
    starts = np.cumsum([0, *map(len, rows)])
    values = np.concatenate([column.sp_values for column in columns])
    return csc_array((values, np.concatenate(rows), starts), data.shape)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view of `array` that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view
