"""NumPy's, SciPy's and Matrix Market's dense and sparse arrays. Nothing is ever unpickled."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy

from evoclust.readers.features import read_features
from evoclust.readers.matrix import is_matrix, read_matrix
from evoclust.readers.pairs import read_pairs
from evoclust.readers.pairwise import from_condensed, from_pairs
from evoclust.readers.reading import Job, Reading
from evoclust.readers.source import unpacking, zip_members
from evoclust.readers.table import Table
from evoclust.relation import Relation, require_memory

_NPY = b"\x93NUMPY"
_BYTES_PER_ENTITY = 400  # what clustering takes at the least


def map_npy(path: str | os.PathLike[str]) -> Any:
    """Return the array of a .npy file on disk, mapped into memory; changes stay out of the file."""
    if not Path(path).is_file() or np.fromfile(path, "S6", 1).tobytes() != _NPY:
        return None
    with unpacking():
        return np.load(path, mmap_mode="c")


def load_array(job: Job, content: bytes) -> Any:
    """Return the array that a file holds, or None if it is another kind of file."""
    members, stream = zip_members(content), io.BytesIO(content)
    is_npz, is_sparse = {name[-4:] for name in members} == {".npy"}, "format.npy" in members
    if is_npz and not is_sparse and len(members) > 1:
        raise ValueError(f"the archive holds {len(members)} arrays; save the one to cluster alone")
    job.usually_distance |= is_sparse
    with unpacking():
        if content.startswith(b"%%MatrixMarket"):
            return scipy.io.mmread(io.BytesIO(content.rstrip() + b"\n"))
        if not is_npz:
            return np.load(stream) if content.startswith(_NPY) else None
        require_memory(3 * sum(members.values()), "the unpacked arrays", "Cluster a sample.")
        array = scipy.sparse.load_npz(stream) if is_sparse else np.load(stream)[min(members)]
        if hasattr(array, "check_format"):  # the compressed formats trust their indices otherwise
            array.check_format()
    return array


def read_array(job: Job, array: Any) -> Reading:
    """Read a dense or sparse array in whichever layout it has."""
    if (job.columns and not job.preparation) or job.drop or job.describe or job.id_column:
        raise ValueError("an array has no named columns to choose from; save it as a table")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {array.dtype}, not real numbers")
    if array.ndim not in (1, 2) or 0 in array.shape:
        raise ValueError(f"the array has the shape {array.shape}; it needs rows and columns")
    if not isinstance(array, np.ndarray):
        return _read_sparse(job, array)
    values: Any = np.asarray(array, np.float32 if array.dtype == np.float32 else np.float64)
    if values.ndim == 1 and job.kind != "features":
        return from_condensed(job, values)
    values = values.reshape(len(values), -1)
    frame = pd.DataFrame(values, columns=np.arange(1, values.shape[1] + 1).astype(str), copy=False)
    table = Table([""] * 3, frame) if values.shape[1] == 3 else None
    if table and (reading := read_pairs(job, table, table.columns)):
        return reading
    if job.pairwise or (job.kind is None and is_matrix(values, [], [])):
        return read_matrix(job, values, [], [])
    if job.preparation and len(job.columns) != values.shape[1]:
        raise ValueError(f"the array has {values.shape[1]} columns, not {len(job.columns)}")
    return read_features(job, frame, [], np.arange(len(values)), asked=[*frame] * bool(job.columns))


def _read_sparse(job: Job, array: Any) -> Reading:
    size = int(array.shape[0])
    require_memory(_BYTES_PER_ENTITY * size, f"{size:,} entities", "Check the file's shape.")
    if job.kind == "features" and (job.preparation or job.scale not in (None, "none")):
        require_memory(24 * size * array.shape[-1], "dense features", "Leave them unscaled.")
        return read_array(job, array.toarray())
    if job.kind == "features":
        notes = (f"{array.shape[-1]:,} feature(s), {job.metric or 'euclidean'} distances",)
        relation = Relation(array, job.metric or "euclidean")
        return Reading(relation, "features", "sparse matrix", notes)
    if array.shape != (size, size):
        raise ValueError("the sparse matrix is not square; for features pass kind='features'")
    pairs = array.tocoo()
    return from_pairs(job, (pairs.row, pairs.col), pairs.data.astype(float), size)
