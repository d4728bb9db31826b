"""Read a matrix, a list of pairs or a feature table from a file."""

import os
from pathlib import PurePath
from typing import Any

from evoclust.readers.arrays import load_array, map_npy, read_array
from evoclust.readers.delimited import Delimited
from evoclust.readers.layouts import read_table
from evoclust.readers.parquet import parquet_table
from evoclust.readers.phylip import is_phylip, read_phylip
from evoclust.readers.reading import Job, Reading
from evoclust.readers.source import read_bytes, read_lines

__all__ = ["Reading", "read"]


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
    job = Job(**options)
    job.usually_distance = bool({".dist", ".phy", ".phylip"} & suffixes)
    if (array := map_npy(path)) is not None:
        return read_array(job, array)
    content = read_bytes(path)
    if (array := load_array(job, content)) is not None:
        return read_array(job, array)
    if content.startswith(b"PAR1\x15"):
        return read_table(job, parquet_table(content))
    lines = read_lines(job, content)
    del content  # parsing needs the room
    if job.kind != "features" and is_phylip(lines):
        return read_phylip(job, lines)
    return read_table(job, Delimited(job, lines))
