"""Write a table of labels, and read one back."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evoclust._support.arrays import NOISE, Ints
from evoclust._support.files import atomic_write
from evoclust._support.text import listing
from evoclust.readers import Reading
from evoclust.readers.cells import MISSING, is_integer, is_number, require_distinct
from evoclust.readers.delimited import Delimited
from evoclust.readers.reading import Job, Options
from evoclust.readers.source import open_source, read_lines

_SHEET_ROWS = 2**20
_FORMULA = re.compile(r"'*[=+\-@]")
_NOISE_LABELS = {"-1", "noise", "outlier", "unassigned", "unclustered", *map(str.lower, MISSING)}
_TITLE = re.compile(r"(.*[ _.])?(cluster|label|class|group)s?([ _.]id)?", re.I)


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


def write_labels(path: str | None, ids: Sequence[str], columns: dict[str, list[Any]]) -> None:
    """Write `ids` and `columns` in the format of the path's suffix, or print them as CSV."""
    header, name = ["id", *columns], (path or "").lower()
    if name.endswith(".xlsx"):
        content = _workbook(header, zip(ids, *columns.values(), strict=True))
    else:
        text, separator = io.StringIO(), "\t" if name.endswith((".tsv", ".tsv.gz")) else ","
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(zip(map(protect, ids), *columns.values(), strict=True))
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


def _workbook(header: list[str], rows: Iterable[tuple[Any, ...]]) -> bytes:
    import openpyxl

    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("labels")
    sheet.append(header)
    for name, *values in rows:
        cell = openpyxl.cell.WriteOnlyCell(sheet, name)
        cell.data_type = "s"  # text, even if it starts with "="
        sheet.append([cell, *("inf" if value == np.inf else value for value in values)])
    book.save(content)
    return content.getvalue()


def read_labels(
    path: str, reading: Reading, column: str | None, encoding: str | None
) -> tuple[Ints, str]:
    """Return the label of each entity, numbered from 0 with noise as -1, and how they matched."""
    cells = _read_columns(path, encoding)
    at = _label_column(cells, column, reading)
    others = [each for each in cells if each is not cells[at]]
    matches = [rows for each in others if (rows := _rows_by_id(each, reading))]
    if matches:
        labels, how = [cells[at][row] for row in matches[0]], "by id"
    else:
        is_titled = bool(column or _TITLE.fullmatch(cells[at][0]))
        _refuse_unmatched([each[is_titled:] for each in others], reading)
        labels, how = _by_position(cells[at][is_titled:], reading), "by position"
    if "" in labels:
        raise ValueError(f"the label of {reading.ids[labels.index('')]!r} is blank; noise is -1")
    plain = [re.sub(r"^(-?\d+)\.0*$", r"\1", label) for label in labels]
    named = np.array([None if label.lower() in _NOISE_LABELS else label for label in plain], object)
    codes: Ints = pd.factorize(named)[0]
    return np.where(codes < 0, NOISE, codes), how


def _read_columns(path: str, encoding: str | None) -> list[list[str]]:
    """Return the columns as text, each with its title if it has one."""
    with open_source(path) as stream:
        try:
            lines = read_lines(Job(Options(encoding=encoding)), stream)
        except ValueError as error:
            advice = re.sub("pass sheet=.*", "save the labels alone", str(error))
            raise ValueError(advice.replace("encoding=", "label_encoding=")) from error
    # Labels need not be numbers, which is what the separator of a data file is known by.
    start = [line for line in lines[:30] if line.strip()]
    separator = next((mark for mark in "\t,;" if all(mark in line for line in start)), None)
    table = Delimited(Job(Options(header=False, separator=separator, decimal=".")), lines)
    columns = [table.text(column).tolist() for column in table.columns]
    if not (filled := [column for column in columns if any(column)]):
        raise ValueError("the file holds no labels")
    return filled


def _label_column(cells: list[list[str]], wanted: str | None, reading: Reading) -> int:
    titles = [column[0] for column in cells]
    if wanted is not None and wanted not in titles:
        raise ValueError(f"there is no column {wanted!r}; the first row is {listing(titles)}")
    titled = [at for at, title in enumerate(titles) if _TITLE.fullmatch(title)]
    if wanted is not None or len(titled) == 1:
        return titled[0] if wanted is None else titles.index(wanted)
    if len(cells) > 2:
        raise ValueError(f"choose one of {listing(titles)} with --label-column")
    return 0 if _rows_by_id(cells[-1], reading) and not _rows_by_id(cells[0], reading) else -1


def _rows_by_id(cells: list[str], reading: Reading) -> list[int] | None:
    """Return the row of each entity, if a column has every name, or numbers the rows from 1."""
    row_of, ids = {cell: row for row, cell in enumerate(cells)}, reading.ids
    keys = [safe if (safe := protect(name)) in row_of else name for name in ids]
    if _is_numbered(reading) and "0" not in row_of and str(len(reading.by_row(ids))) in row_of:
        keys = [str(int(name) + 1) for name in ids]
    if not all(key in row_of for key in keys):
        return None
    require_distinct(cells[1:] if cells[0] == "id" else cells, "rows")
    return [row_of[key] for key in keys]


def _is_numbered(reading: Reading) -> bool:
    """Tell whether the entities go by their row numbers, for want of names."""
    ids = reading.by_row(reading.ids)
    return all(name == str(row) for row, name in enumerate(ids))


def _refuse_unmatched(columns: list[list[str]], reading: Reading) -> None:
    """Refuse ids that match nothing, unless the entities have no names and the order can count."""
    for cells in columns:
        numbers = [int(cell) for cell in cells if is_integer(cell)]
        if not _is_numbered(reading) or (len(numbers) == len(cells) and numbers != sorted(numbers)):
            known = max(map(set, columns), key=lambda ids: len(ids.intersection(reading.ids)))
            absent = [name for name in reading.ids if not {name, protect(name)} & known]
            raise ValueError(f"there is no label for {listing(absent, 3)}")


def _by_position(labels: list[str], reading: Reading) -> list[str]:
    if len(labels) != (count := len(reading.relation) + len(reading.unplaced)):
        raise ValueError(f"there are {len(labels):,} labels for {count:,} entities")
    return [label for row, label in enumerate(labels) if row not in reading.unplaced]
