"""Open a file or standard input, and turn text or a workbook into lines."""

import csv
import gzip
import io
import os
import sys
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from evoclust.readers.cells import is_number
from evoclust.readers.reading import Job

_DAMAGE = (EOFError, csv.Error, gzip.BadGzipFile, zlib.error)


@contextmanager
def open_source(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open `path`, or standard input for "-", as a seekable stream with any gzip undone."""
    with io.BytesIO(sys.stdin.buffer.read()) if path == "-" else Path(path).open("rb") as file:
        stream: IO[bytes] = file if file.seekable() else io.BytesIO(file.read())
        if starts_with(stream, b"\x1f\x8b"):
            stream = cast(IO[bytes], gzip.open(stream))  # noqa: SIM115
        try:
            yield stream
        except _DAMAGE as error:
            raise ValueError(f"the file is damaged or cut short ({error})") from error


@contextmanager
def unpacking() -> Iterator[None]:
    """Blame the file for a library's failure; a broken archive fails in any number of ways."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"the file is damaged or of another kind ({error})") from error


def starts_with(stream: IO[bytes], signature: bytes) -> bool:
    """Tell whether `stream` begins with `signature`, and rewind it."""
    start = stream.read(len(signature))
    stream.seek(0)
    return start == signature


def zip_members(stream: IO[bytes]) -> list[str]:
    """List the files in a zip archive, such as an .xlsx or .npz file; none for any other."""
    if not starts_with(stream, b"PK\x03\x04"):
        return []
    with unpacking():
        members = zipfile.ZipFile(stream).namelist()
    stream.seek(0)
    return members


def read_lines(job: Job, stream: IO[bytes]) -> list[str]:
    """Return the lines of a text file, or the rows of a workbook as if it were one."""
    members = zip_members(stream)
    if "xl/workbook.xml" in members:
        return _sheet_lines(stream, job.options.sheet, job.notes)
    if members or starts_with(stream, b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is a .zip, .ods or old .xls file; unpack it, or save it as .xlsx")
    return _text_lines(stream, job.options.encoding)


def _text_lines(stream: IO[bytes], encoding: str | None) -> list[str]:
    """Decode `stream` as UTF-8, with or without a byte-order mark, or as `encoding`."""
    try:
        with io.TextIOWrapper(stream, encoding or "utf-8-sig") as text:
            return text.readlines()
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"the file is not {encoding or 'UTF-8'} text; name its encoding, such as "
            "--encoding cp1252 for Excel's CSV or --encoding utf-16 for its Unicode text"
        ) from error


def _sheet_lines(stream: IO[bytes], name: str | None, notes: list[str]) -> list[str]:
    """Return the sheet `name`, or else the first that holds numbers, as tab-separated lines."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # they concern styles, never values
        with unpacking():
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        if name is not None and name not in titles:
            raise ValueError(f"there is no sheet {name!r}; the sheets are {titles}")
        for title in titles if name is None else [name]:
            book[title].reset_dimensions()  # some writers state too small a range
            with unpacking():
                rows = list(book[title].values)
            if name is not None or len(titles) == 1 or _holds_numbers(rows):
                break
        else:
            raise ValueError(
                f"no sheet holds a table of numbers; pick one of {titles} with --sheet"
            )
    if len(titles) > 1:
        notes.append(f"read sheet {title!r} of {len(titles)} (--sheet picks another)")
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    text.seek(0)
    return text.readlines()


def _holds_numbers(rows: list[tuple[Any, ...]]) -> bool:
    return sum(any(is_number(str(cell)) for cell in row) for row in rows[:50]) >= 3
