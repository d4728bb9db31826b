"""NumPy's, SciPy's and Matrix Market's dense and sparse arrays. Nothing is ever unpickled."""

import io
from typing import IO, Any

import numpy as np
import pandas as pd

from evoclust.readers.features import read_features
from evoclust.readers.matrix import is_matrix, read_matrix
from evoclust.readers.pairs import read_pairs
from evoclust.readers.pairwise import from_condensed, from_pairs
from evoclust.readers.reading import Job, Reading
from evoclust.readers.source import unpacking
from evoclust.readers.table import Table
from evoclust.relation import Relation, require_memory

_BYTES_PER_ENTITY = 400  # what clustering takes at the least


def read_npy(job: Job, stream: IO[bytes]) -> Reading:
    """Read a .npy file, mapped into memory if it is on disk; changes stay out of the file."""
    on_disk = isinstance(stream, io.BufferedReader)
    with unpacking():
        array = np.load(stream.name, mmap_mode="c") if on_disk else np.load(stream)
    return _read_array(job, array)


def read_npz(job: Job, stream: IO[bytes], members: dict[str, int]) -> Reading:
    """Read an archive that holds a sparse matrix or one array."""
    from scipy.sparse import load_npz

    if "format.npy" not in members and len(members) != 1:
        raise ValueError(f"the archive holds {len(members)} arrays; save the one to cluster alone")
    require_memory(3 * sum(members.values()), "the unpacked arrays", "Cluster a sample.")
    with unpacking():
        array = load_npz(stream) if len(members) > 1 else np.load(stream)[next(iter(members))]
        if hasattr(array, "check_format"):  # the compressed formats trust their indices otherwise
            array.check_format()
    job.usually_distance |= len(members) > 1
    return _read_array(job, array)


def read_matrix_market(job: Job, stream: IO[bytes]) -> Reading:
    """Read a Matrix Market file of either layout."""
    from scipy.io import mmread

    content = stream.read().rstrip() + b"\n"
    with unpacking():
        array = mmread(io.BytesIO(content))
    return _read_array(job, array)


def _read_array(job: Job, array: Any) -> Reading:
    options = job.options
    chosen = () if options.preparation else options.columns
    if chosen or options.drop or options.describe or options.id_column:
        raise ValueError("an array has no named columns to choose from; save it as a table")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {array.dtype}, not real numbers")
    if array.ndim not in (1, 2) or 0 in array.shape:
        raise ValueError(f"the array has the shape {array.shape}; it needs rows and columns")
    if not isinstance(array, np.ndarray):
        return _read_sparse(job, array)
    values: Any = np.asarray(array, np.float32 if array.dtype == np.float32 else np.float64)
    if values.ndim == 1 and options.kind != "features":
        return from_condensed(job, values)
    values = values.reshape(len(values), -1)
    table = Table([""] * 3, list(values.T)) if values.shape[1] == 3 else None
    if table and (reading := read_pairs(job, table, table.columns)):
        return reading
    if options.pairwise or (options.kind is None and is_matrix(values, None, None)):
        return read_matrix(job, values, None, None)
    frame = pd.DataFrame(values, columns=np.arange(1, values.shape[1] + 1).astype(str), copy=False)
    if options.preparation and len(options.columns) != values.shape[1]:
        raise ValueError(f"the array has {values.shape[1]} columns, not {len(options.columns)}")
    asked = list(frame.columns) if options.preparation else []
    return read_features(job, frame, None, np.arange(len(values)), asked=asked)


def _read_sparse(job: Job, array: Any) -> Reading:
    size, options = int(array.shape[0]), job.options
    require_memory(_BYTES_PER_ENTITY * size, f"{size:,} entities", "Check the file's shape.")
    if options.kind == "features" and (options.preparation or options.scale not in (None, "none")):
        require_memory(24 * size * array.shape[-1], "dense features", "Leave them unscaled.")
        return _read_array(job, array.toarray())
    if options.kind == "features":
        notes = (f"{array.shape[-1]:,} feature(s), {options.metric or 'euclidean'} distances",)
        relation = Relation(array, options.metric or "euclidean")
        return Reading(relation, "features", "sparse matrix", notes)
    if array.shape != (size, size):
        raise ValueError(
            "the sparse matrix is not square; if rows are entities, pass kind='features'"
        )
    pairs = array.tocoo()
    return from_pairs(job, (pairs.row, pairs.col), pairs.data.astype(float), size, "sparse matrix")
