"""Read a Parquet file as a table."""

import io
from typing import Any

import numpy as np
import pandas as pd

from evoclust.readers.source import unpacking
from evoclust.readers.table import Table
from evoclust.relation import require_memory


def parquet_table(content: bytes) -> Table:
    """Return the columns, after the index if it is more than a count of the rows."""
    from pyarrow import parquet

    with unpacking():
        about = parquet.read_metadata(io.BytesIO(content))
        groups = map(about.row_group, range(about.num_row_groups))
        count = sum(part.column(at).num_values for part in groups for at in range(part.num_columns))
        require_memory(24 * count, "the table", "Save fewer rows or columns.")
        frame = pd.read_parquet(io.BytesIO(content))
    if frame.empty:
        raise ValueError("the file holds no data")
    if frame.index.name or not frame.index.equals(pd.RangeIndex(len(frame))):
        titles = [name or "" for name in frame.index.names]
        frame = frame.rename_axis(titles).reset_index(allow_duplicates=True)
    frame = pd.concat([_flat(cells) for _, cells in frame.items()], axis=1)
    return Table([*map(str, frame.columns)], frame)


def _flat(cells: Any) -> Any:
    """Make several columns of a column of vectors, and numbers of digits, as in a text file."""
    if isinstance(first := cells.iloc[0], np.ndarray) and first.dtype.kind in "fiu":
        if {np.shape(cell) for cell in cells} == {first.shape}:
            return pd.DataFrame(np.vstack(cells)).add_prefix(f"{cells.name}_")
        if first.dtype.kind == "f":  # whole numbers may be tags
            raise ValueError(f"the lists in column {cells.name!r} differ in length")
    if isinstance(first, str) and cells.str.fullmatch(r"0|[1-9][0-9]{0,17}", na=False).all():
        return cells.astype(int)
    return cells.map(str, na_action="ignore") if cells.dtype == object else cells
