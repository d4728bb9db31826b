"""Read a matrix, a list of pairs or a feature table from a file."""

import os
from collections.abc import Sequence
from pathlib import PurePath
from typing import IO

from evoclust.readers import source
from evoclust.readers.cells import require_distinct
from evoclust.readers.layouts import read_table
from evoclust.readers.numpy_files import read_npy, read_npz
from evoclust.readers.pairwise import from_square
from evoclust.readers.phylip import is_phylip, parse_phylip
from evoclust.readers.reading import Job, Options, Reading
from evoclust.readers.table import Table

__all__ = ["Reading", "read"]

_DISTANCE_SUFFIXES = {".dist", ".phy", ".phylip"}


def read(
    path: str | os.PathLike[str],
    *,
    kind: str | None = None,
    metric: str | None = None,
    id_column: str | None = None,
    columns: Sequence[str] = (),
    drop: Sequence[str] = (),
    scale: str | None = None,
    missing: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """Read text, .xlsx, .npy or .npz, gzipped or not; the path "-" is standard input.

    What is left as None is worked out from the file. Where the file allows two readings, a
    ValueError names the keyword that decides, spelled as its command-line option.

    Args:
        path: The file.
        kind: "distance", "similarity" or "features".
        metric: For features, a SciPy or scikit-learn metric; "haversine" takes degrees.
        id_column: The column of names, by title or by number from 1.
        columns: The only columns to use.
        drop: Columns to leave out.
        scale: For features, "standard" or "minmax".
        missing: For features, "drop" rows with a missing value or fill in the "median".
        header: Whether the first row names the columns.
        separator: The character between cells; " " is any run of blanks.
        decimal: "." or ",".
        sheet: The worksheet's name.
        encoding: The text's encoding, if it is not UTF-8.
    """
    options = Options(
        kind, metric, id_column, columns, drop, scale, missing, header, separator, decimal, sheet,
        encoding,
    )  # fmt: skip
    suffixes = {suffix.lower() for suffix in PurePath(path).suffixes}
    job = Job(options, usually_distance=bool(suffixes & _DISTANCE_SUFFIXES))
    with source.open_source(path) as stream:
        return _read_stream(job, stream)


def _read_stream(job: Job, stream: IO[bytes]) -> Reading:
    if source.starts_with(stream, b"\x93NUMPY"):
        return read_npy(job, stream)
    members = source.zip_members(stream)
    if members and all(member.endswith(".npy") for member in members):
        return read_npz(job, stream, members)
    lines = source.read_lines(job, stream)
    if job.options.kind != "features" and is_phylip(lines):
        names, values = parse_phylip(lines)
        require_distinct(names, "entities")
        return from_square(job, values, names, "PHYLIP matrix")
    return read_table(job, Table(job, lines))
