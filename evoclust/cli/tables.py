"""Write tables as CSV, TSV or a workbook, in which the user's text stays text."""

import csv
import gzip
import io
import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from evoclust._support.files import atomic_write
from evoclust.readers.cells import is_number

_SHEET_ROWS = 2**20
_FORMULA = re.compile(r"'*[=+\-@]")


def protect(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would run as a formula.

    Names that already look protected get one more, so that no two names become the same.
    """
    is_formula = _FORMULA.match(name) and not (is_number(name) and name[-1].isdigit())
    return f"'{name}" if is_formula else name


def check_fits(path: str | None, ids: Sequence[str]) -> None:
    """Refuse a workbook that could not hold these names."""
    if path and path.lower().endswith(".xlsx"):
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        if len(ids) >= _SHEET_ROWS or any(map(ILLEGAL_CHARACTERS_RE.search, ids)):
            raise ValueError("a workbook cannot hold so many rows or such names; write a .csv file")


def write_table(path: str | None, columns: dict[str, list[Any]], title: str = "labels") -> None:
    """Write `columns` in the format of the path's suffix, or print them as CSV; None is blank."""
    name = (path or "").lower()
    if name.endswith(".xlsx"):
        content = _workbook(title, [tuple(columns), *zip(*columns.values(), strict=True)])
    else:
        text, separator = io.StringIO(), "\t" if name.endswith((".tsv", ".tsv.gz")) else ","
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*map(_protected, columns.values()), strict=True))
        content = text.getvalue().encode()
    save(path, gzip.compress(content, 6) if name.endswith(".gz") else content)


def save(path: str | None, content: bytes) -> None:
    """Write a whole file or nothing; a device or a pipe is written to, never replaced."""
    if path is None:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    elif Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(content)
    else:
        with atomic_write(path) as file:
            file.write(content)


def _protected(cells: list[Any]) -> list[Any]:
    return [protect(cell) if isinstance(cell, str) else cell for cell in cells]


def _workbook(title: str, rows: Iterable[tuple[Any, ...]]) -> bytes:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet(title)

    def cell_of(value: Any) -> Any:
        if not isinstance(value, str):
            return "inf" if value == math.inf else value
        cell = openpyxl.cell.WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"  # text, even if it starts with "="
        return cell

    for row in rows:
        sheet.append(list(map(cell_of, row)))
    book.save(content)
    return content.getvalue()
