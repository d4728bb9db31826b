"""Turn a worksheet into the lines of a CSV file."""

import csv
import io
from itertools import islice
from types import SimpleNamespace
from typing import Any

import openpyxl
from openpyxl.worksheet.formula import ArrayFormula

from evoclust.readers.cells import is_number
from evoclust.readers.reading import Job
from evoclust.readers.source import most_unpacked, unpacking


def sheet_lines(job: Job, content: bytes) -> list[str]:
    """Return the sheet that the caller names, or else the one visible sheet that has a table."""
    with unpacking():
        sheets = _sheets(content, data_only=False)
        visible = [title for title in sheets if sheets[title].sheet_state == "visible"]
        found = [title for title in visible if _has_table(sheets[title])] or visible
    if job.sheet not in (None, *sheets) or (not job.sheet and len(found) != 1):
        doubt = f"there is no sheet {job.sheet!r}" if job.sheet else "several sheets have tables"
        raise ValueError(f"{doubt}; pass {' or '.join(f'sheet={title!r}' for title in found)}")
    title, most = job.sheet or found[0], most_unpacked(content)
    rows = _rows(sheets[title], most)
    if (width := max(map(len, rows), default=0)) * len(rows) > most:
        raise ValueError(f"column {width:,} has a value far from the table; delete it")
    cells = ((down, at, cell) for down, row in enumerate(rows) for at, cell in enumerate(row))
    if formulas := [(down, at) for down, at, cell in cells if _is_formula(cell)]:
        rows = _rows(_sheets(content, data_only=True)[title], most)
        if not any(any(rows[down][at : at + 1]) for down, at in formulas):  # all absent or 0
            cell = f"{openpyxl.utils.get_column_letter(formulas[0][1] + 1)}{formulas[0][0] + 1}"
            raise ValueError(f"the formula in cell {cell} has no result; recalculate and save it")
    if len(sheets) > 1:
        job.notes.append(f"read sheet {title!r} of {len(sheets)}")
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n")
    writer.writerows((*row, *[None] * (width - len(row))) for row in rows)
    job.separator = ","
    return lines


@unpacking()
def _sheets(content: bytes, *, data_only: bool) -> dict[str, Any]:
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers state too small a range
    return {sheet.title: sheet for sheet in book.worksheets}


def _has_table(sheet: Any) -> bool:
    cells = (cell for row in islice(sheet.values, 50) for cell in row if cell is not None)
    return sum(is_number(str(cell)) or _is_formula(cell) for cell in cells) >= 3


def _is_formula(cell: Any) -> bool:
    return isinstance(cell, ArrayFormula) or (isinstance(cell, str) and cell.startswith("="))


@unpacking()
def _rows(sheet: Any, room: int) -> list[tuple[Any, ...]]:
    """Return rows without their empty ends, which formatting can stretch over 16,384 columns."""
    rows = []
    for row in islice(sheet.values, 2**20):
        filled = (at + 1 for at, cell in enumerate(row) if cell is not None)
        rows.append(row[: max(islice(filled, len(row) - row.count(None)), default=0)])
        if (room := room - len(rows[-1])) < 0:
            break
    return rows
