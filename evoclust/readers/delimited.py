"""Parse the lines of a text file into a table."""

import io
import re
import warnings
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from evoclust._support.text import listing
from evoclust.readers import dialect, margins
from evoclust.readers.cells import MISSING, is_code, is_number, is_word
from evoclust.readers.reading import Job
from evoclust.readers.table import TEXT, Column, Table
from evoclust.relation import require_memory

_SAMPLE_ROWS, _MOST_FOOTERS, _MOST_COLUMNS = 30, 12, 100_000
_THOUSANDS = re.compile(r"\.\d{3}\b")
# Before 3.1, the default parser of pandas loses the last digits.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0")) else {}


class Delimited(Table):
    """The rows of a text file, without its titles, comments, footers and blank lines."""

    place = "line"

    def __init__(self, job: Job, lines: list[str]) -> None:
        records = margins.find_records(lines)
        hashed = (at for at, line in enumerate(lines) if "#" in line)
        body = records.drop([at for at in hashed if lines[at].startswith(margins.COMMENTS)])
        if body.empty:
            raise ValueError("the file holds no data")
        self._separator = job.separator or dialect.find_separator(_sample(body), job.decimal)
        if len(max(lines, key=len).split(self._separator.strip(" ") or None)) > _MOST_COLUMNS:
            raise ValueError(f"a line has over {_MOST_COLUMNS:,} cells; save the numbers as .npy")
        body = body.iloc[margins.count_titles(self._split(_sample(body))) :]
        last = body.tail(_MOST_FOOTERS + 1)
        top, *rows = self._split([body.iloc[0], *last])
        body = body.head(len(body) - margins.count_footers(rows, last.index.diff() > 1, top))
        start = body.index[0]
        header, self._body = self._take_header(body, records.get(start - 1, ""), job.header)
        if len(skipped := records.drop(self._body.index).drop(start, errors="ignore")):
            starts = [line.strip().strip(",;")[:30] for line in skipped]
            job.notes.append(f"skipped {len(starts):,} line(s) by the data: {listing(starts, 3)}")
        self._read_body(job, header)
        self.lines = self._body.index.to_numpy() + 1
        # Empty rows are numbered too, or the later ones would shift.
        start = start if header or start > records.index[0] else 0
        gaps = pd.RangeIndex(start, self.lines[-1]).difference(records.index)
        empty = [at for at in gaps if self._width == 1 or self._separator in lines[at].strip(" ")]
        self.rows += np.searchsorted(empty, self.lines - 1)

    def _split(self, lines: Iterable[str]) -> list[dialect.Row]:
        return dialect.split(lines, self._separator)

    def _take_header(self, body: Any, above: str, has_header: bool | None) -> tuple[list[str], Any]:
        """Return the columns' titles, if there are any, and the lines of data."""
        rows = self._split(_sample(body))
        if not (dialect.has_header(rows) if has_header is None else has_header):
            (names,) = self._split([above[2:] if above.startswith("# ") else ""])  # as NumPy writes
            return names * (len(names) == len(rows[0]) and not any(map(is_number, names))), body
        data = body.iloc[1 + margins.starts_with_units(rows[0], rows[1:]) :]
        if any(map(is_word, rows[0])):  # files that were joined repeat it
            data = data[data != body.iloc[0]]
        if data.empty:
            raise ValueError("the file has column names but no rows of data")
        return rows[0], data

    def _read_body(self, job: Job, header: list[str]) -> None:
        """Parse the numbers that pandas can, and keep every other column as text."""
        rows = self._split(_sample(self._body))
        # One 1.231 among whole numbers may come late.
        late = self._body if self._separator in ";\t" else ()
        marked = rows + self._split(islice(filter(_THOUSANDS.search, late), _SAMPLE_ROWS))
        self.decimal = job.decimal or dialect.find_decimal(marked, self._separator)
        self.is_decimal_stated = job.decimal is not None
        if self.decimal == ",":
            job.notes.append("read commas in numbers as decimal marks")
        if header and dialect.lacks_corner(header, rows):
            if self._separator == "," and not job.id_column:
                dialect.refuse_split_decimals(header, rows)
            header = ["", *header]
        self._width = max(map(len, [header, *rows]))
        require_memory(24 * self._width * len(self._body), "the table", "A .npy file needs less.")
        frame = self._parse(keep_default_na=False, na_values=MISSING)
        # Parse again as text what pandas has changed: 007, a name such as NA, or true and false.
        changed = {
            at for at, cells in enumerate(zip_longest(*rows, fillvalue="")) if is_code(cells)
        }
        others = (frame[at] for at, dtype in frame.dtypes.items() if dtype.kind not in "fiu")
        changed |= {cells.name for cells in others if cells.hasnans or not is_string_dtype(cells)}
        if changed:
            frame[sorted(changed)] = self._parse(usecols=changed, dtype=TEXT, na_filter=False)
        super().__init__(header + [""] * (self._width - len(header)), frame)
        if re.fullmatch(r"#?FID1 I?ID1 FID2 I?ID2", " ".join(header[:4])):
            # PLINK's names need differ only within a family.
            family, name, other_family, other = map(self.text, self.columns[:4])
            joined = family + ":" + name, other_family + ":" + other
            if pd.concat(joined).nunique() > pd.concat([name, other]).nunique():
                self.columns[1].cells, self.columns[3].cells = joined

    def _parse(self, **options: Any) -> Any:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    io.BytesIO("".join(self._body.to_numpy()).encode()),
                    sep=r"\s+" if self._separator == " " else self._separator,
                    decimal=self.decimal,
                    skipinitialspace=True,
                    names=range(self._width),
                    **_EXACT | options,
                )
        except pd.errors.ParserError:
            frame = ()
        if len(frame) != len(self._body):
            widths = map(len, self._split(self._body))
            is_odd = (np.fromiter(widths, int) > self._width) | (self._body.str.count('"') % 2 > 0)
            raise ValueError(
                f"line {is_odd.idxmax() + 1} has more cells than the first rows, or a quotation "
                "mark that is never closed; quote such text"
            )
        return frame

    def text(self, column: Column) -> Any:
        """Parse a column of numbers again, since 1, 01 and 1.0 are different names."""
        if not column.is_parsed:
            return column.cells
        frame = self._parse(usecols=[column.position], dtype=TEXT, na_filter=False)
        return frame[column.position].str.strip()

    def require_cells(self, count: int) -> None:
        """Refuse a row that ends early, since any of its cells may be the one that is lacking."""
        last = pd.Series(self.columns[count - 1].cells)
        for at, line in self._body[(last.isna() | (last == "")).to_numpy(bool)].items():
            if (found := len(self._split([line])[0])) < count:
                raise ValueError(
                    f"line {at + 1} has {found} cells where others have {count}; correct it, or "
                    "pass missing='median' if only its last cells are lacking"
                )


def _sample(body: Any) -> list[str]:
    """Return the first rows and the last, which is the widest of a lower triangle."""
    return [*body.head(_SAMPLE_ROWS), *body.iloc[_SAMPLE_ROWS:].tail(1)]
