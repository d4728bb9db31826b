"""A table's columns, whichever kind of file they came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from evoclust._support.arrays import Floats
from evoclust._support.text import listing
from evoclust.readers.cells import MISSING, is_code, is_text, read_number

TEXT = "string[pyarrow]"
_DATE = re.compile(r"\d{1,4}[-/. ](\d\d?|[A-Za-z]{3})[-/. ]\d{2,4}\b|\d{4}-\d\d-\d|\d\d?:\d\d")


@dataclass(eq=False)
class Column:
    """An array of numbers or a Series of text. Its `name` is its title, or its number from 1."""

    position: int
    title: str
    name: str
    cells: Any

    @property
    def is_parsed(self) -> bool:
        """Whether it is stored as numbers."""
        return isinstance(self.cells, np.ndarray)

    @cached_property
    def sample(self) -> list[str]:
        """Some cells that are not missing, from all over a column that is stored as text."""
        given = () if self.is_parsed else self.cells[~self.cells.isin(MISSING)]
        return list(given[:: 1 + len(given) // 200])

    @cached_property
    def is_text(self) -> bool:
        """Whether it holds words or codes such as 007, and not numbers however they are printed."""
        return is_text(self.sample) or is_code(self.sample)

    @property
    def is_label(self) -> bool:
        """Whether it holds text other than dates and times."""
        return self.is_text and not all(map(_DATE.match, self.sample))

    @cached_property
    def is_whole(self) -> bool:
        """Whether every cell is a whole number."""
        return self.is_parsed and bool((self.cells == self.cells.round()).all())

    @property
    def is_blank(self) -> bool:
        """Whether no cell has a value."""
        return bool(np.isnan(self.cells).all()) if self.is_parsed else not self.sample

    @cached_property
    def levels(self) -> Any:
        """The different cells, as a pandas Index."""
        return pd.Index(pd.unique(self.cells))

    @property
    def is_distinct(self) -> bool:
        """Whether each row has a cell of its own."""
        return len(self.levels) == len(self.cells)


class Table:
    """A DataFrame's columns. `lines` tells where each row is, and `rows` its number from 0."""

    decimal, is_decimal_stated, place = ".", False, "row"

    def __init__(self, titles: Sequence[str], frame: Any) -> None:
        self.has_header = any(titles)
        is_unclear = pd.Index(titles).duplicated(keep=False) | (pd.Index(titles) == "")
        self.columns = [
            Column(at, titles[at], str(at + 1) if is_unclear[at] else titles[at], _stored(cells))
            for at, (_, cells) in enumerate(frame.items())
        ]
        self._by_name = {column.name: column for column in self.columns}
        self.rows = np.arange(len(frame))
        self.lines = self.rows + 1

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

    def text(self, column: Column) -> Any:
        """Return a Series of a column's cells as they are written."""
        cells = column.cells.astype(int) if column.is_whole else column.cells
        return pd.Series(cells).astype(TEXT).fillna("")

    def names(self, column: Column) -> Any:
        """Return a Series of names, none of which is blank."""
        if (is_blank := (names := self.text(column)) == "").any():
            self.refuse(is_blank, column, "the name is blank; fill it in")
        return names

    def numbers(self, column: Column) -> Floats:
        """Return a column's values, with NaN for missing; also those printed like "12%"."""
        if column.is_parsed:
            return np.asarray(column.cells, None if column.cells.dtype.kind == "f" else float)
        codes, spellings = pd.factorize(column.cells)
        values, units = np.empty(len(spellings)), np.empty(len(spellings), object)
        remedy = f"correct it, or pass drop={[column.name]}"
        # Two marks in one number, as in 1,200.5, show what a lone mark means in the others.
        is_sure = self.is_decimal_stated or bool(spellings.str.contains(r"[.,]\d{3}[.,]").any())
        for code, cell in enumerate(spellings.tolist()):
            try:
                values[code], units[code] = read_number(cell, self.decimal, is_sure)
            except ValueError as error:
                self.refuse(codes == code, column, f"{cell[:40]!r} {error}; {remedy}")
        has_unit = np.isfinite(values) & (values != 0)  # 0 is the same in any unit
        if (is_odd := has_unit & (units != units[has_unit.argmax()])).any():
            fault = f"this number and the first have different units; {remedy}"
            self.refuse(is_odd[codes], column, fault)
        return np.asarray(values[codes])

    def require_cells(self, count: int) -> None:
        """Refuse a row that ends before `count` cells."""

    def refuse(self, is_faulty: Any, column: Column, fault: str) -> NoReturn:
        """Raise a ValueError about the first cell that is faulty."""
        where = f"{self.place} {self.lines[np.argmax(is_faulty)]}, column {column.name!r}"
        raise ValueError(f"{where}: {fault}") from None


def _stored(cells: Any) -> Any:
    is_numeric = cells.dtype.kind in "fiu"
    return cells.to_numpy() if is_numeric else cells.astype(TEXT).fillna("").str.strip()
