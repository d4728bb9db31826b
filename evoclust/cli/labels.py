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
from evoclust.readers import Reading
from evoclust.readers.cells import is_id_title, is_number, listing, require_distinct
from evoclust.readers.reading import Job, Options
from evoclust.readers.source import open_source, read_lines
from evoclust.readers.table import Table

_SHEET_ROWS = 2**20
_FORMULA = re.compile(r"'*[=+\-@]")
_NOISE_LABELS = ("-1", "-1.0", "noise")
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
    with open_source(path) as stream:
        try:
            lines = read_lines(Job(Options(encoding=encoding)), stream)
        except ValueError as error:
            raise ValueError(str(error).replace("--encoding", "--label-encoding")) from error
    # Labels need not be numbers, which is what the separator of a data file is known by.
    start = [line for line in lines[:30] if line.strip()]
    separator = next((mark for mark in "\t,;" if all(mark in line for line in start)), None)
    table = Table(Job(Options(header=False, separator=separator, decimal=".")), lines)
    cells, _ = table.read([each for each in table.columns if any(each.sample)], [])
    id_cells, label_cells = _pick_columns(cells, column)
    by_id = dict(zip(id_cells, label_cells, strict=False))
    ids = reading.ids
    keys = [safe if (safe := protect(name)) in by_id else name for name in ids]
    unlabelled = [name for name, key in zip(ids, keys, strict=True) if key not in by_id]
    if not unlabelled:
        require_distinct(id_cells[1:] if id_cells[0] == "id" else id_cells, "rows")
        labels, how = [by_id[key] for key in keys], "by id"
    elif id_cells and reading.relation.names:
        raise ValueError(f"there is no label for {listing(unlabelled, 3)}")
    else:
        titled = _TITLE.fullmatch(label_cells[0]) or column
        labels, how = label_cells[bool(titled) :], "by position"
        if len(labels) != len(ids):
            raise ValueError(f"there are {len(labels):,} labels for {len(ids):,} entities")
    if "" in labels:
        raise ValueError(f"the label of {ids[labels.index('')]!r} is blank; noise is -1")
    named = np.array([None if label in _NOISE_LABELS else label for label in labels], object)
    codes: Ints = pd.factorize(named)[0]
    return np.where(codes < 0, NOISE, codes), how


def _pick_columns(cells: list[list[str]], wanted: str | None) -> tuple[list[str], list[str]]:
    """Return the ids, if there are any, and the labels, each with its title if it has one."""
    titles = [column[0] for column in cells]
    if wanted is not None and wanted not in titles:
        raise ValueError(f"there is no column {wanted!r}; the first row is {listing(titles)}")
    titled = [at for at, title in enumerate(titles) if _TITLE.fullmatch(title)]
    if wanted is None and len(titled) != 1 and len(cells) > 2:
        raise ValueError(f"choose one of {listing(titles)} with --label-column")
    label_at = titles.index(wanted) if wanted else titled[0] if len(titled) == 1 else len(cells) - 1
    others = [column for at, column in enumerate(cells) if at != label_at]
    return min(others, key=lambda column: not is_id_title(column[0]), default=[]), cells[label_at]
