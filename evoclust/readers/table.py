"""A delimited table: its columns as a few rows show them, and all its cells on request."""

import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evoclust._support.arrays import Floats
from evoclust.readers import dialect, margins
from evoclust.readers.cells import MISSING, is_number, is_word, listing, read_number
from evoclust.readers.reading import Job, Options

_SAMPLE_ROWS = 30
_MOST_FOOTERS = 12


@dataclass(frozen=True)
class Column:
    """One column of a table, with the cells of a few rows."""

    position: int
    title: str
    sample: tuple[str, ...]
    is_text: bool

    @property
    def name(self) -> str:
        """What options and messages call the column: its title, or else its number from 1."""
        return self.title or str(self.position + 1)


class Table:
    """The rows of a text file, without its titles, comments, footers and blank lines."""

    def __init__(self, job: Job, lines: list[str]) -> None:
        options = job.options
        records = margins.find_records(lines)
        body = [at for at in records if not lines[at].startswith(margins.COMMENTS)]
        if not body:
            raise ValueError("the file holds no data")
        self._separator = options.separator or dialect.find_separator(_sample(lines, body))
        body = self._without_footers(lines, self._without_titles(lines, body))
        header, body = self._take_header(lines, body, options.header)
        self.has_header = bool(header)
        if len(records) > len(body) + self.has_header:
            self._note_skipped(job, lines, np.setdiff1d(records, body, assume_unique=True), header)

        rows = self._split(_sample(lines, body))
        self._decimal = options.decimal or dialect.find_decimal(rows)
        if self._decimal == ",":
            job.notes.append("read commas in numbers as decimal marks")
        self._job = job
        self._lines = [lines[at] for at in body]
        self.line_numbers = np.array(body) + 1
        if header:
            header = [""] * dialect.lacks_corner(header, rows) + header
        self._width = max(map(len, [header, *rows]))
        header, *rows = (row + [""] * (self._width - len(row)) for row in [header, *rows])
        self.columns = [
            Column(position, header[position], cells, dialect.is_text(cells))
            for position, cells in enumerate(zip(*rows, strict=True))
        ]

    def _split(self, lines: Iterable[str]) -> list[dialect.Row]:
        return dialect.split(lines, self._separator)

    def _without_titles(self, lines: list[str], body: list[int]) -> list[int]:
        return body[margins.count_titles(self._split(_sample(lines, body))) :]

    def _without_footers(self, lines: list[str], body: list[int]) -> list[int]:
        last = body[-_MOST_FOOTERS - 1 :]
        top, *rows = self._split(lines[at] for at in body[:1] + last)
        set_apart = (np.diff(last, prepend=last[0]) > 1).tolist()
        return body[: len(body) - margins.count_footers(rows, set_apart, top)]

    def _take_header(
        self, lines: list[str], body: list[int], has_header: bool | None
    ) -> tuple[dialect.Row, list[int]]:
        """Return the columns' titles, if there are any, and the lines of data."""
        rows = self._split(_sample(lines, body))
        if not (dialect.has_header(rows) if has_header is None else has_header):
            return self._commented_header(lines[: body[0]], rows), body
        header, top = rows[0], lines[body[0]]
        body = body[1 + margins.starts_with_units(rows[1:]) :]
        if any(map(is_word, header)):  # files that were joined repeat it
            body = [at for at in body if lines[at] != top]
        if not body:
            raise ValueError("the file has column names but no rows of data")
        return header, body

    def _note_skipped(
        self, job: Job, lines: list[str], unused: Iterable[int], header: dialect.Row
    ) -> None:
        skipped = [lines[at] for at in unused]
        if header:
            skipped = [
                line for line in skipped if self._split([line.removeprefix("# ")]) != [header]
            ]
        if skipped:
            starts = [line.strip().strip(",;")[:30] for line in skipped]
            job.notes.append(
                f"skipped {len(starts):,} line(s) beside the data: {listing(starts, 3)}"
            )

    def _commented_header(self, above: list[str], rows: list[dialect.Row]) -> dialect.Row:
        """Return the names in a comment such as "# x,y", which is how NumPy writes a header."""
        if not above or not above[-1].startswith("# "):
            return []
        (names,) = self._split([above[-1][2:]])
        return names if len(names) == len(rows[0]) and not any(map(is_number, names)) else []

    def find(self, name: str) -> Column:
        """Return the column with this title in any letter case, or with this number from 1."""
        wanted = str(name).strip()
        for found in (
            [column for column in self.columns if column.title == wanted],
            [column for column in self.columns if column.title.casefold() == wanted.casefold()],
            [column for column in self.columns if str(column.position + 1) == wanted],
        ):
            if len(found) > 1:
                raise ValueError(f"{len(found)} columns are called {name!r}; give a column number")
            if found:
                return found[0]
        names = [column.name for column in self.columns]
        raise ValueError(f"there is no column {name!r}; the columns are {listing(names, 20)}")

    def chosen(self, options: Options) -> list[Column]:
        """Return the columns that --columns and --drop leave."""
        dropped = {self.find(name).position for name in options.drop}
        columns = [self.find(name) for name in options.columns] or self.columns
        return [column for column in columns if column.position not in dropped]

    def read(
        self, text: Sequence[Column], numbers: Sequence[Column]
    ) -> tuple[list[list[str]], Floats]:
        """Return the cells of each `text` column, and those of `numbers` with NaN for missing."""
        positions = [column.position for column in numbers]
        try:
            try:
                frame = self._parse(positions)
                values = frame[positions].to_numpy(np.float64)
            except ValueError:
                frame, values = self._read_as_printed(text, numbers)
        except pd.errors.ParserError as error:
            self._explain_ragged(str(error))
        cells = [[cell.strip() for cell in frame[column.position].to_numpy()] for column in text]
        return cells, np.require(values, requirements=["C", "W"])

    def _parse(self, numbers: Collection[int], **options: Any) -> Any:
        content = io.BytesIO()
        content.writelines(map(str.encode, self._lines))
        content.seek(0)
        return pd.read_csv(
            content,
            sep=r"\s+" if self._separator == " " else self._separator,
            decimal=self._decimal,
            skipinitialspace=True,
            names=range(self._width),
            dtype=dict.fromkeys(range(self._width), object) | dict.fromkeys(numbers, np.float64),
            keep_default_na=False,
            na_values=dict.fromkeys(numbers, MISSING),
            **options,
        )

    def _explain_ragged(self, complaint: str) -> NoReturn:
        if found := re.search(r"in line (\d+), saw (\d+)", complaint):
            raise ValueError(
                f"line {self.line_numbers[int(found[1]) - 1]} has {found[2]} cells, but the first "
                f"rows have {self._width}; put quotes around text that holds the separator"
            ) from None
        raise ValueError("a quotation mark is opened and never closed") from None

    def _read_as_printed(
        self, text: Sequence[Column], numbers: Sequence[Column]
    ) -> tuple[Any, Floats]:
        """Read the numbers that pandas does not, such as "12%", or name a cell that is none."""
        texts, blocks = [], []
        for chunk in self._parse((), chunksize=1 + 1_000_000 // self._width):
            texts.append(chunk[[column.position for column in text]])
            blocks.append(self._convert(chunk, numbers))
        values, units = map(np.vstack, zip(*blocks, strict=True))
        telling = np.isfinite(values) & (values != 0)  # zero is the same in any unit
        first = units[telling.argmax(axis=0), np.arange(len(numbers))]
        if (odd := telling & (units != first)).any():
            row, place = divmod(int(odd.argmax()), len(numbers))
            self._refuse(row, numbers[place], "this number and the first have different units")
        if signs := [sign for sign in "%$€£" if (first == sign).any()]:
            self._job.notes.append(f"read the numbers without their {' and '.join(signs)} sign")
        return pd.concat(texts), values

    def _convert(self, chunk: Any, numbers: Sequence[Column]) -> tuple[Floats, NDArray[np.str_]]:
        """Return the value and the unit of each cell, looking at each spelling once."""
        cells = chunk[[column.position for column in numbers]].to_numpy()
        codes, spellings = pd.factorize(cells.ravel())
        values, units = np.empty(len(spellings)), np.empty(len(spellings), "U1")
        is_stated = self._job.options.decimal is not None
        for code, cell in enumerate(map(str.strip, spellings)):
            try:
                values[code], units[code] = read_number(
                    cell, self._decimal, allow_thousands=is_stated
                )
            except ValueError as fault:
                row, place = divmod(int(np.argmax(codes == code)), len(numbers))
                self._refuse(chunk.index[row], numbers[place], f"{cell[:40]!r} {fault}")
        return values[codes].reshape(cells.shape), units[codes].reshape(cells.shape)

    def _refuse(self, row: int, column: Column, fault: str) -> NoReturn:
        raise ValueError(
            f"line {self.line_numbers[row]}, column {column.name!r}: {fault}; "
            "correct it, or --drop the column"
        ) from None


def _sample(lines: list[str], body: list[int]) -> list[str]:
    """Return the first rows and the last, which is the widest of a lower triangle."""
    return [lines[at] for at in body[:_SAMPLE_ROWS] + body[_SAMPLE_ROWS:][-1:]]
