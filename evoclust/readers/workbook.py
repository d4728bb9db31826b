"""Turn a worksheet into the lines of a CSV file."""

import csv
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from types import SimpleNamespace
from typing import IO, Any

import openpyxl

from evoclust.readers.cells import is_number
from evoclust.readers.reading import Job
from evoclust.readers.source import most_unpacked, unpacking

_SHEET_ROWS = 2**20


def sheet_lines(job: Job, stream: IO[bytes], unpacked: int) -> list[str]:
    """Return the sheet that the caller names, or else the one visible sheet that has a table."""
    most, name = most_unpacked(stream), job.options.sheet
    if unpacked > most:
        raise ValueError("the workbook expands hugely when unpacked; save the sheet as CSV")
    with warnings.catch_warnings(action="ignore"), unpacking():  # warnings concern only styles
        sheets = {sheet.title: sheet for sheet in _sheets(stream, data_only=True)}
        found = [title for title in sheets if sheets[title].sheet_state == "visible"]
        found = [name] if name else [title for title in found if _has_table(sheets[title])] or found
        is_settled = len(found) == 1 and found[0] in sheets
        rows = list(_filled_rows(sheets[found[0]], most)) if is_settled else []
        blank = _uncomputed(stream, found[0], rows) if is_settled else None
    if not is_settled:
        doubt = f"there is no sheet {name!r}" if name else "several sheets may hold the table"
        titles = sheets if name else found
        raise ValueError(f"{doubt}; pass {' or '.join(f'sheet={title!r}' for title in titles)}")
    if blank:
        raise ValueError(
            f"the formula in cell {blank} has no stored result; open the workbook in a spreadsheet "
            "program, recalculate it and save it"
        )
    width = max(map(len, rows), default=0)
    if width * len(rows) > most:
        raise ValueError(f"column {width:,} has a value far from the table; delete it")
    if len(sheets) > 1:
        job.notes.append(f"read sheet {found[0]!r} of {len(sheets)}")
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n")
    writer.writerows((*row, *[None] * (width - len(row))) for row in rows)
    job.options.separator = ","
    return lines


def _sheets(stream: IO[bytes], *, data_only: bool) -> Iterator[Any]:
    for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=data_only).worksheets:
        sheet.reset_dimensions()  # some writers state too small a range
        yield sheet


def _has_table(sheet: Any) -> bool:
    rows = islice(sheet.values, 50)
    return sum(any(is_number(str(cell)) for cell in row if cell is not None) for row in rows) >= 3


def _filled_rows(sheet: Any, room: int) -> Iterator[tuple[Any, ...]]:
    """Yield rows without their empty ends, which formatting can stretch over 16,384 columns."""
    for row in islice(sheet.values, _SHEET_ROWS):
        filled = (at + 1 for at, cell in enumerate(row) if cell is not None)
        row = row[: max(islice(filled, len(row) - row.count(None)), default=0)]
        yield row
        if (room := room - len(row)) < 0:
            return


def _uncomputed(stream: IO[bytes], title: str, rows: list[tuple[Any, ...]]) -> str | None:
    """Name a formula that a program wrote and nothing computed: all results are absent or 0."""
    archive = zipfile.ZipFile(stream)
    if not any(re.search(rb"[<:]f[ >]", archive.read(name)) for name in archive.namelist()):
        return None
    (sheet,) = (sheet for sheet in _sheets(stream, data_only=False) if sheet.title == title)
    first, width = None, max(map(len, rows), default=0) + 1
    for cells, values in zip(sheet.iter_rows(max_col=width), rows, strict=False):
        for at, cell in enumerate(cells):
            if cell.data_type == "f" and any(values[at : at + 1]):
                return None
            first = first or (cell.coordinate if cell.data_type == "f" else None)
    return first
