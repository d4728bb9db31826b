"""Parse the lines of a text file into a table."""

import io
import re
import warnings
from collections.abc import Collection, Iterable
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evoclust._support.text import listing
from evoclust.readers import dialect, margins
from evoclust.readers.cells import MISSING, is_code, is_number, is_text, is_word
from evoclust.readers.reading import Job
from evoclust.readers.table import Column, Table
from evoclust.relation import require_memory

_SAMPLE_ROWS, _MOST_FOOTERS, _MOST_COLUMNS = 30, 12, 100_000
_PLINK_IDS = (0, 2), (1, 3)
# Before 3.1, the default parser of pandas loses the last digits.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0")) else {}


class Delimited(Table):
    """The rows of a text file, without its titles, comments, footers and blank lines."""

    place = "line"

    def __init__(self, job: Job, lines: list[str]) -> None:
        options, records = job.options, margins.find_records(lines)
        body = [at for at in records if not lines[at].startswith(margins.COMMENTS)]
        if not body:
            raise ValueError("the file holds no data")
        sample, longest = _sample(lines, body), max(lines, key=len)
        self._separator = options.separator or dialect.find_separator(sample, options.decimal)
        if len(longest.split(self._separator.strip(" ") or None, _MOST_COLUMNS)) > _MOST_COLUMNS:
            raise ValueError(f"a line has over {_MOST_COLUMNS:,} cells; save the numbers as .npy")
        body = body[margins.count_titles(self._split(sample)) :]
        top, *last = self._split(lines[at] for at in body[:1] + body[-_MOST_FOOTERS - 1 :])
        is_apart = (np.diff(body[-len(last) :], prepend=body[-len(last)]) > 1).tolist()
        body = body[: len(body) - margins.count_footers(last, is_apart, top)]
        start = body[0]
        header, body = self._take_header(lines, body, options.header)
        if len(records) > len(body) + (body[0] != start):
            skipped = np.setdiff1d(records, [start, *body], assume_unique=True)
            starts = [lines[at].strip().strip(",;")[:30] for at in skipped]
            job.notes.append(f"skipped {len(starts):,} line(s) by the data: {listing(starts, 3)}")

        self._lines = [lines[at] for at in body]
        rows = self._split(_sample(lines, body))
        self.is_decimal_stated = options.decimal is not None
        self.decimal = options.decimal or self._find_decimal(rows)
        if self.decimal == ",":
            job.notes.append("read commas in numbers as decimal marks")
        if header and dialect.lacks_corner(header, rows):
            if self._separator == "," and not options.id_column:
                dialect.refuse_split_decimals(header, rows)
            header = ["", *header]
        self._width = max(map(len, [header, *rows]))
        require_memory(24 * self._width * len(body), "the table", "A .npy file needs less.")
        columns = self._columns(rows)
        if re.fullmatch(r"#?FID1 I?ID1 FID2 I?ID2", " ".join(header[:4])):
            # PLINK's names need differ only within a family.
            families, names = (np.array(self._written(at)) for at in _PLINK_IDS)
            if len({*(joined := families + ":" + names).flat}) > len({*names.flat}):
                columns[1], columns[3] = joined
        super().__init__(header + [""] * (self._width - len(header)), columns)
        self.lines = np.array(body) + 1
        start = start if header or start > records[0] else 0
        if body[-1] - start >= len(body):  # empty rows are numbered too, or the later would shift
            gaps = np.setdiff1d(np.arange(start, body[-1]), records, assume_unique=True)
            empty = [at for at in gaps if self._width == 1 or self._separator in lines[at]]
            self.rows += np.searchsorted(empty if self._separator != " " else [], body)

    def _split(self, lines: Iterable[str]) -> list[dialect.Row]:
        return dialect.split(lines, self._separator)

    def _take_header(
        self, lines: list[str], body: list[int], has_header: bool | None
    ) -> tuple[dialect.Row, list[int]]:
        """Return the columns' titles, if there are any, and the lines of data."""
        rows, top = self._split(_sample(lines, body)), lines[body[0]]
        if not (dialect.has_header(rows) if has_header is None else has_header):
            above = lines[body[0] - 1] if body[0] else ""  # NumPy writes a header as "# x,y"
            (names,) = self._split([above[2:] if above.startswith("# ") else ""])
            return names * (len(names) == len(rows[0]) and not any(map(is_number, names))), body
        body = body[1 + margins.starts_with_units(rows[1:]) :]
        if any(map(is_word, rows[0])):  # files that were joined repeat it
            body = [at for at in body if lines[at] != top]
        if not body:
            raise ValueError("the file has column names but no rows of data")
        return rows[0], body

    def _find_decimal(self, rows: list[dialect.Row]) -> str:
        if self._separator in ";\t" and not any(map(dialect.shows_decimal, rows)):
            doubtful = filter(re.compile(r"\.\d{3}\b").search, self._lines)
            rows = rows + self._split(islice(doubtful, _SAMPLE_ROWS))
        return dialect.find_decimal(rows, self._separator)

    def _columns(self, rows: list[dialect.Row]) -> list[NDArray[Any]]:
        """Parse the numbers that pandas can, and keep every other column as text."""
        samples = enumerate(zip_longest(*rows, fillvalue=""))
        text = {at for at, cells in samples if is_text(cells[:9]) or is_code(cells)}
        columns = self._parse(text, keep_default_na=False, na_values=MISSING)
        whole = {at: _stripped(columns[at]) for at in text if not pd.isna(columns[at]).any()}
        rest = [at for at in columns if columns[at].dtype.kind not in "fiu" and at not in whole]
        return list((columns | whole | dict(zip(rest, self._written(rest), strict=True))).values())

    def _written(self, positions: Collection[int]) -> list[NDArray[Any]]:
        columns = self._parse(positions, usecols=positions, na_filter=False) if positions else {}
        return list(map(_stripped, columns.values()))

    def _parse(self, text: Collection[int], **options: Any) -> dict[int, NDArray[Any]]:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    io.BytesIO("".join(self._lines).encode()),
                    sep=r"\s+" if self._separator == " " else self._separator,
                    decimal=self.decimal,
                    skipinitialspace=True,
                    names=range(self._width),
                    dtype=dict.fromkeys(text, object),
                    **_EXACT | options,
                )
        except pd.errors.ParserError:
            frame = ()
        if len(frame) != len(self._lines):
            for line, row in zip(self._lines, self._split(self._lines), strict=True):
                if len(row) > self._width or line.count('"') % 2:
                    raise ValueError(
                        f"the line starting {line.strip()[:30]!r} has more cells than the first "
                        "rows, or a quotation mark that is never closed; quote such text"
                    )
            raise ValueError("a quotation mark is opened and never closed")
        return {at: cells.to_numpy() for at, cells in frame.items()}

    def text(self, column: Column) -> NDArray[Any]:
        """Parse a column of numbers again, since 1, 01 and 1.0 are different names."""
        return column.cells if column.cells.dtype == object else self._written([column.position])[0]

    def require_cells(self, count: int) -> None:
        """Refuse a row that ends early, since any of its cells may be the one that is lacking."""
        last = self.columns[count - 1].cells
        for row in np.flatnonzero(last == "" if last.dtype == object else np.isnan(last)):
            if (found := len(self._split([self._lines[row]])[0])) < count:
                raise ValueError(
                    f"line {self.lines[row]} has {found} cells where others have {count}; correct "
                    "it, or pass missing='median' if only its last cells are lacking"
                )


def _stripped(cells: NDArray[Any]) -> NDArray[Any]:
    return np.array([cell.strip() for cell in cells], object)


def _sample(lines: list[str], body: list[int]) -> list[str]:
    """Return the first rows and the last, which is the widest of a lower triangle."""
    return [lines[at] for at in body[:_SAMPLE_ROWS] + body[_SAMPLE_ROWS:][-1:]]
