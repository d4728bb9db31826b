"""A delimited table: its columns as a few rows show them, and all its cells on request."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from evoclust.arrays import Floats
from evoclust.readers import dialect
from evoclust.readers.cells import MISSING, is_number, listing
from evoclust.readers.reading import Job, Options

_SAMPLE_ROWS = 30
_COMMENTS = ("# ", "##", "#\n")  # "#query" and "#1" are names
_NO_CONTENT = ' \t\n,;|"`'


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
    """The rows of a text file, without its titles, comments and blank lines."""

    def __init__(self, job: Job, lines: list[str]) -> None:
        options, notes = job.options, job.notes
        filled = [at for at, line in enumerate(lines) if line.lstrip(_NO_CONTENT)]
        body = [at for at in filled if not lines[at].startswith(_COMMENTS)]
        if not body:
            raise ValueError("the file holds no data")
        # The last row is the widest of a triangle.
        sample = [lines[at] for at in body[:_SAMPLE_ROWS] + body[_SAMPLE_ROWS:][-1:]]
        self._separator = options.separator or dialect.find_separator(sample)
        rows = dialect.split(sample, self._separator)
        titles = dialect.count_titles(rows)
        body, rows = body[titles:], rows[titles:]
        skipped = len(filled) - len(body)

        self.has_header = dialect.has_header(rows) if options.header is None else options.header
        if self.has_header:
            header, rows, body = rows[0], rows[1:], body[1:]
            if not rows:
                raise ValueError("the file has column names but no rows of data")
            header = [""] * dialect.lacks_corner(header, rows) + header
        else:
            header = self._commented_header(lines[: body[0]], rows)
            self.has_header = bool(header)
            skipped -= self.has_header
        if skipped:
            notes.append(f"skipped {skipped:,} title or comment line(s)")

        self._decimal = options.decimal or dialect.find_decimal(rows)
        if self._decimal == ",":
            notes.append("read commas in numbers as decimal marks")
        self._lines = [lines[at] for at in body]
        self.line_numbers = np.array(body) + 1
        self._width = max(map(len, [header, *rows]))
        header, *rows = (row + [""] * (self._width - len(row)) for row in [header, *rows])
        self.columns = [
            Column(position, header[position], cells, dialect.is_text(cells))
            for position, cells in enumerate(zip(*rows, strict=True))
        ]

    def _commented_header(self, above: list[str], rows: list[dialect.Row]) -> dialect.Row:
        """Return the names in a comment such as "# x,y", which is how NumPy writes a header."""
        if not above or not above[-1].startswith("# "):
            return []
        (names,) = dialect.split([above[-1][2:]], self._separator)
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
            frame = self._parse(positions)
        except pd.errors.ParserError as error:
            self._explain_ragged(str(error))
        except ValueError:
            self._explain_text(numbers)
            raise
        cells = [[cell.strip() for cell in frame[column.position].to_numpy()] for column in text]
        return cells, np.require(frame[positions].to_numpy(np.float64), requirements=["C", "W"])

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

    def _explain_text(self, numbers: Sequence[Column]) -> None:
        """Name the first cell that should be a number and is not; pandas does not say where."""
        other_mark = "," if self._decimal == "." else "."
        for chunk in self._parse((), chunksize=1 + 100_000 // self._width):
            cells = chunk[[column.position for column in numbers]].to_numpy()
            for row, values in zip(chunk.index, cells, strict=True):
                for column, cell in zip(numbers, values, strict=True):
                    if cell not in MISSING and (other_mark in cell or not is_number(cell.strip())):
                        hint = f" with --decimal {self._decimal}" if other_mark in cell else ""
                        raise ValueError(
                            f"line {self.line_numbers[row]}, column {column.name!r}: {cell[:40]!r} "
                            f"is not a number{hint}; correct it, or --drop the column"
                        ) from None
