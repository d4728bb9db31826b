"""Read a matrix, a list of pairs or a feature table from a file."""

import os
from pathlib import PurePath
from typing import Any

from evoclust.readers import source
from evoclust.readers.arrays import read_matrix_market, read_npy, read_npz
from evoclust.readers.delimited import Delimited
from evoclust.readers.layouts import read_table
from evoclust.readers.phylip import is_phylip, read_phylip
from evoclust.readers.reading import Job, Options, Reading
from evoclust.readers.table import parquet_table

__all__ = ["Reading", "read"]

_DISTANCE_SUFFIXES = {".dist", ".phy", ".phylip"}


def read(path: str | os.PathLike[str], **options: Any) -> Reading:
    """Read text, .xlsx, Parquet, .npy, .npz or Matrix Market; the path "-" is standard input.

    What the options leave open is worked out from the file. Where it allows several readings, a
    ValueError gives the options for each.

    Keyword Args:
        kind: "distance", "similarity" or "features".
        metric: For features, "gower" or a SciPy or scikit-learn name; "haversine" takes degrees.
        id_column: The column of names, by title or by number from 1.
        columns: The only columns that make the clusters.
        describe: Columns that are kept in `Reading.table` but do not make the clusters.
        drop: Columns to leave out.
        scale: "standard", "minmax" or "none" for features; "log" or "none" for pairs.
        missing: "drop" rows with a missing value, or fill in the nearest rows' "median".
        preparation: An earlier `Reading.preparation`, which finds its columns by name and makes
            features of them as it did then.
        header: Whether the first row names the columns.
        separator: The character between cells; " " is any run of blanks.
        decimal: "." or ",".
        sheet: The worksheet's name.
        encoding: The text's encoding, if it is neither UTF-8 nor UTF-16 with a byte-order mark.
    """
    suffixes = {suffix.lower() for suffix in PurePath(path).suffixes}
    job = Job(Options(**options), usually_distance=bool(suffixes & _DISTANCE_SUFFIXES))
    with source.open_source(path) as stream:
        if source.starts_with(stream, b"\x93NUMPY"):
            return read_npy(job, stream)
        if source.starts_with(stream, b"%%MatrixMarket"):
            return read_matrix_market(job, stream)
        if source.starts_with(stream, b"PAR1\x15"):
            return read_table(job, parquet_table(stream))
        if (members := source.zip_members(stream)) and all(m.endswith(".npy") for m in members):
            return read_npz(job, stream, members)
        lines = source.read_lines(job, stream)
    if job.options.kind != "features" and is_phylip(lines):
        return read_phylip(job, lines)
    return read_table(job, Delimited(job, lines))
