"""Open a file or standard input, and turn text or a workbook into lines."""

import gzip
import io
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from evoclust.readers.reading import Job
from evoclust.relation import require_memory

_MOST_GROWTH, _ALWAYS_UNPACKED = 100, 2**24
_BYTES_PER_LINE = 200
# Matched against the start of a file without its zero bytes, so that UTF-16 is known too.
_UNREAD_FORMATS = {
    rb"\x89HDF\r\n|MATLAB [57]": "an HDF5 or MATLAB",
    rb"(?i)\W{0,9}#nexus\s": "a NEXUS",
    rb"(?i)\W{0,9}#mega\s": "a MEGA",
    rb"(?i)[^\w%@\n]{0,3}(%.*\n|[ \t\r]*\n)*[ \t]*@relation\s": "an ARFF",
    rb"\W{0,3}(\{\s*\"|\[\s*[\[{]|<\?xml|(?i:<!doctype|<html))": "a JSON, XML or HTML",
    rb"\x80[\x02-\x05]|(RD[AX]\d\n)?X\n[\x02\x03]": "a pickle or R data",
    rb"ARROW1|SQLite format 3": "a Feather or SQLite",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a .zip, .ods or old .xls",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "a .bz2, .xz or .zst",
}


@contextmanager
def open_source(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open `path`, or standard input for "-", as a seekable stream with any gzip undone."""
    with io.BytesIO(sys.stdin.buffer.read()) if path == "-" else Path(path).open("rb") as file:
        stream: IO[bytes] = file if file.seekable() else io.BytesIO(file.read())
        if starts_with(stream, b"\x1f\x8b"):
            most = most_unpacked(stream)
            with unpacking(), gzip.open(stream) as packed:
                stream = io.BytesIO()
                while stream.tell() <= most and stream.write(packed.read(2**22)):
                    require_memory(stream.tell() / 4, "unpacking the file", "Unpack it first.")
            if stream.tell() > most:
                raise ValueError(f"the gzip expands over {_MOST_GROWTH}-fold; unpack it first")
        yield stream


def most_unpacked(stream: IO[bytes]) -> int:
    """Return the size to which a compressed file may expand, and rewind it."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return max(_ALWAYS_UNPACKED, _MOST_GROWTH * size)


@contextmanager
def unpacking() -> Iterator[None]:
    """Blame the file for a library's failure; a broken archive fails in any number of ways."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"the file is damaged or cut short ({error})") from error


def starts_with(stream: IO[bytes], signature: bytes) -> bool:
    """Tell whether `stream` begins with `signature`, and rewind it."""
    stream.seek(0)
    start = stream.read(len(signature))
    stream.seek(0)
    return start == signature


def zip_members(stream: IO[bytes]) -> dict[str, int]:
    """Return the size of each file in a zip archive, such as .xlsx or .npz; none for any other."""
    if not starts_with(stream, b"PK\x03\x04"):
        return {}
    with unpacking():
        members = {each.filename: each.file_size for each in zipfile.ZipFile(stream).infolist()}
    stream.seek(0)
    return members


def read_lines(job: Job, stream: IO[bytes]) -> list[str]:
    """Return the lines of a text file, or the rows of a workbook as if it were one."""
    members = zip_members(stream)
    if "[Content_Types].xml" in members:
        from evoclust.readers.workbook import sheet_lines

        return sheet_lines(job, stream, sum(members.values()))
    content = stream.read()
    for signature, name in _UNREAD_FORMATS.items():
        if re.match(signature, content[:50_000].replace(b"\0", b"")):
            raise ValueError(f"this is {name} file, which is not read; save its table as CSV")
    size = 4 * len(content) + _BYTES_PER_LINE * max(content.count(b"\n"), content.count(b"\r"))
    require_memory(size, "the lines of the file", "Parquet and .npy files need less.")
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    encoding = job.options.encoding or ("utf-16" if is_utf16 else "utf-8-sig")
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), encoding).readlines()
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"the file is not {encoding.removesuffix('-sig')} text; name its encoding, such as "
            "encoding='cp1252' for Excel's CSV"
        ) from error
    if b"\0" in content and any("\0" in line for line in lines):
        raise ValueError("the file has zero bytes: it is damaged, or needs encoding='utf-16-le'")
    return lines
