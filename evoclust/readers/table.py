"""A table's columns, whichever kind of file they came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evoclust._support.arrays import Floats
from evoclust._support.text import listing
from evoclust.readers.cells import MISSING, is_code, is_text, read_number
from evoclust.readers.source import unpacking
from evoclust.relation import require_memory

_DATE = re.compile(r"\d{1,4}[-/. ](\d\d?|[A-Za-z]{3})[-/. ]\d{2,4}\b|\d{4}-\d\d-\d|\d\d?:\d\d")


@dataclass(eq=False)
class Column:
    """Numbers or text. Its `name` is a title that no other has, or else its number from 1."""

    position: int
    title: str
    name: str
    cells: NDArray[Any]

    @cached_property
    def sample(self) -> list[str]:
        """Some cells that are not missing, from all over a column that is stored as text."""
        cells = self.cells if self.cells.dtype == object else self.cells[:0]
        sample = [cell for cell in cells[:: 1 + len(cells) // 200] if cell not in MISSING]
        return sample or [cell for cell in cells if cell not in MISSING][:200]

    @cached_property
    def is_text(self) -> bool:
        """Whether it holds words or codes such as 007, and not numbers however they are printed."""
        return is_text(self.sample) or is_code(self.sample)

    @property
    def is_date(self) -> bool:
        """Whether it holds dates or times."""
        return self.is_text and all(map(_DATE.match, self.sample))

    @cached_property
    def is_whole(self) -> bool:
        """Whether every cell is a whole number."""
        return self.cells.dtype != object and _are_whole(self.cells[:9]) and _are_whole(self.cells)

    @cached_property
    def is_blank(self) -> bool:
        """Whether no cell has a value."""
        return not self.sample if self.cells.dtype == object else bool(np.isnan(self.cells).all())

    @cached_property
    def levels(self) -> Any:
        """The different cells, as a pandas Index."""
        return pd.Index(pd.unique(self.cells), self.cells.dtype)

    @property
    def is_distinct(self) -> bool:
        """Whether each row has a cell of its own."""
        return len(self.levels) == len(self.cells)


class Table:
    """Columns of one length. `lines` tells where each row is, and `rows` its number from 0."""

    decimal, is_decimal_stated, place = ".", False, "row"

    def __init__(self, titles: Sequence[str], cells: Sequence[NDArray[Any]]) -> None:
        self.has_header = any(titles)
        is_unclear = pd.Index(titles).duplicated(keep=False) | (pd.Index(titles) == "")
        self.columns = [
            Column(at, title, str(at + 1) if is_unclear[at] else title, cells[at])
            for at, title in enumerate(titles)
        ]
        self._by_name = {column.name: column for column in self.columns}
        self.rows = np.arange(len(cells[0]))
        self.lines = self.rows + 1
        self.signs: set[str] = set()

    def find(self, name: str) -> Column:
        """Return the column with this title in any letter case, or with this number from 1."""
        if (wanted := str(name).strip()) in self._by_name:
            return self._by_name[wanted]
        found = [column for column in self.columns if column.title.casefold() == wanted.casefold()]
        found = found or [column for column in self.columns if str(column.position + 1) == wanted]
        if len(found) == 1:
            return found[0]
        names = listing([column.name for column in found or self.columns], 20)
        raise ValueError(f"there is no {'one ' * bool(found)}column {name!r}; choose from {names}")

    def text(self, column: Column) -> NDArray[Any]:
        """Return a column's cells as they are written."""
        return _as_text(pd.Series(column.cells.astype(int) if column.is_whole else column.cells))

    def names(self, column: Column) -> list[str]:
        """Return a column of names, none of which is blank."""
        names: list[str] = self.text(column).tolist()
        if "" in names:
            self.refuse(names.index(""), column, "the name is blank", "fill it in")
        return names

    def numbers(self, column: Column) -> Floats:
        """Return a column's values, with NaN for missing; also those printed like "12%"."""
        if column.cells.dtype != object:
            return column.cells if column.cells.dtype.kind == "f" else column.cells.astype(float)
        codes, spellings = pd.factorize(column.cells)
        values, units = np.empty(len(spellings)), np.empty(len(spellings), object)
        # Two marks in one number, as in 1,200.5, show what a lone mark means in the others.
        is_sure = self.is_decimal_stated or any(re.search(r"[.,]\d{3}[.,]", c) for c in spellings)
        for code, cell in enumerate(spellings):
            try:
                values[code], units[code] = read_number(cell, self.decimal, is_sure)
            except ValueError as fault:
                self.refuse(int(np.argmax(codes == code)), column, f"{cell[:40]!r} {fault}")
        telling = np.flatnonzero(np.isfinite(values) & (values != 0))  # 0 is the same in any unit
        if len(odd := telling[units[telling] != units[telling[:1]]]):
            row = int(np.argmax(codes == odd[0]))
            self.refuse(row, column, "this number and the first have different units")
        self.signs.update(filter(None, units[telling[:1]]))
        return np.asarray(values[codes])

    def require_cells(self, count: int) -> None:
        """Refuse a row that ends before `count` cells."""

    def refuse(self, row: int, column: Column, fault: str, remedy: str = "") -> NoReturn:
        """Raise a ValueError about one cell."""
        remedy = remedy or f"correct it, or pass drop={[column.name]}"
        where = f"{self.place} {self.lines[row]}, column {column.name!r}"
        raise ValueError(f"{where}: {fault}; {remedy}") from None


def parquet_table(stream: IO[bytes]) -> Table:
    """Read a Parquet file; a column of lists, as embeddings are stored, becomes several."""
    from pyarrow import parquet

    with unpacking():
        about = parquet.read_metadata(stream)
        groups = map(about.row_group, range(about.num_row_groups))
        count = sum(part.column(at).num_values for part in groups for at in range(part.num_columns))
        require_memory(24 * count, "the table", "Save fewer rows or columns.")
        frame = pd.read_parquet(stream)
    if frame.empty:
        raise ValueError("the file holds no data")
    if frame.index.name or not frame.index.equals(pd.RangeIndex(len(frame))):
        titles = [name or "" for name in frame.index.names]
        frame = frame.rename_axis(titles).reset_index(allow_duplicates=True)
    columns: list[tuple[str, NDArray[Any]]] = []
    for title, cells in frame.items():
        if isinstance(first := cells.iloc[0], np.ndarray) and first.dtype.kind == "f":
            if {np.shape(cell) for cell in cells} != {first.shape}:
                raise ValueError(f"the lists in column {title!r} differ in length")
            columns += [(f"{title}_{at}", axis) for at, axis in enumerate(np.vstack(cells).T)]
        else:
            is_numeric = (array := cells.to_numpy()).dtype.kind in "fiu"
            columns.append((str(title), array if is_numeric else _as_text(cells)))
    return Table(*zip(*columns, strict=True))


def _are_whole(numbers: NDArray[Any]) -> bool:
    return bool((numbers == numbers.round()).all())


def _as_text(cells: Any) -> NDArray[Any]:
    return np.asarray(cells.astype(str).str.strip().where(cells.notna(), ""), object)
