"""Take in a file or standard input, and turn text or a workbook into lines."""

import gzip
import io
import os
import re
import sys
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Return the content of `path`, or of standard input for "-", with any gzip undone."""
    size = 0 if path == "-" else Path(path).stat().st_size
    require_memory(size, "the file", "Only a .npy file is read without being loaded.")
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    if not content.startswith(b"\x1f\x8b"):
        return content
    most, unpacked = most_unpacked(content), io.BytesIO()
    with unpacking(), gzip.open(io.BytesIO(content)) as packed:
        while unpacked.tell() <= most and unpacked.write(packed.read(2**22)):
            require_memory(unpacked.tell() / 4, "unpacking the file", "Unpack it first.")
    if unpacked.tell() > most:
        raise ValueError(f"the gzip expands over {_MOST_GROWTH}-fold; unpack it first")
    return unpacked.getvalue()


def most_unpacked(content: bytes) -> int:
    """Return the size to which a compressed file may expand."""
    return max(_ALWAYS_UNPACKED, _MOST_GROWTH * len(content))


@contextmanager
def unpacking() -> Iterator[None]:
    """Blame the file for a library's failure; a broken archive fails in any number of ways."""
    try:
        with warnings.catch_warnings(action="ignore"):  # they concern a workbook's styles
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"the file is damaged or cut short ({error})") from error


@unpacking()
def zip_members(content: bytes) -> dict[str, int]:
    """Return the size of each file in a zip archive, such as .xlsx or .npz; none for any other."""
    members = zipfile.ZipFile(io.BytesIO(content)).filelist if content[:4] == b"PK\x03\x04" else []
    return {member.filename: member.file_size for member in members}


def read_lines(job: Job, content: bytes) -> list[str]:
    """Return the lines of a text file, or the rows of a workbook as if it were one."""
    if "[Content_Types].xml" in (members := zip_members(content)):
        from evoclust.readers.workbook import sheet_lines

        if sum(members.values()) > most_unpacked(content):
            raise ValueError("the workbook expands hugely when unpacked; save the sheet as CSV")
        return sheet_lines(job, content)
    for signature, name in _UNREAD_FORMATS.items():
        if re.match(signature, content[:50_000].replace(b"\0", b"")):
            raise ValueError(f"this is {name} file, which is not read; save its table as CSV")
    size = 4 * len(content) + _BYTES_PER_LINE * max(content.count(b"\n"), content.count(b"\r"))
    require_memory(size, "the lines of the file", "Parquet and .npy files need less.")
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    encoding = job.encoding or ("utf-16" if is_utf16 else "utf-8-sig")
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
