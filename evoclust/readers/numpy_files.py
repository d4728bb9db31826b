"""NumPy's .npy and .npz files and SciPy's sparse .npz files. Nothing is ever unpickled."""

import io
import math
from typing import IO, Any

import numpy as np

from evoclust.readers.features import read_features
from evoclust.readers.matrix import is_matrix, read_matrix
from evoclust.readers.pairs import may_be_numbered_pairs
from evoclust.readers.pairwise import from_condensed, from_pairs
from evoclust.readers.reading import Job, Reading
from evoclust.readers.source import unpacking
from evoclust.relation import require_memory


def read_npy(job: Job, stream: IO[bytes]) -> Reading:
    """Read a .npy file, mapped into memory if it is on disk; changes stay out of the file."""
    on_disk = isinstance(stream, io.BufferedReader)
    with unpacking():
        array = np.load(stream.name, mmap_mode="c") if on_disk else np.load(stream)
    return _read_array(job, array)


def read_npz(job: Job, stream: IO[bytes], members: list[str]) -> Reading:
    """Read an archive that holds a sparse matrix or one array."""
    if "format.npy" in members:
        return _read_sparse(job, stream)
    if len(members) != 1:
        raise ValueError(f"the archive holds {len(members)} arrays; save the one to cluster alone")
    with unpacking(), np.load(stream) as archive:
        array = archive[archive.files[0]]
    return _read_array(job, array)


def _read_sparse(job: Job, stream: IO[bytes]) -> Reading:
    from scipy.sparse import load_npz

    with unpacking():
        graph = load_npz(stream)
        if hasattr(graph, "check_format"):  # the compressed formats trust their indices otherwise
            graph.check_format()
    if job.options.kind == "features":
        require_memory(8 * math.prod(graph.shape), "the features", "Use fewer of them.")
        return _read_array(job, graph.toarray())
    if graph.shape[0] != graph.shape[-1] or graph.ndim != 2:
        raise ValueError("the sparse matrix is not square; for features pass --kind features")
    job.usually_distance = True
    pairs = graph.tocoo()
    values = _floats(pairs.data)
    return from_pairs(job, (pairs.row, pairs.col), values, int(graph.shape[0]), "sparse matrix")


def _read_array(job: Job, array: Any) -> Reading:
    options, values = job.options, _floats(array)
    if options.columns or options.drop or options.id_column:
        raise ValueError("--columns, --drop and --id-column are for tables, not for NumPy files")
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"the array has the shape {values.shape}; it needs rows and columns")
    if values.ndim == 1 and options.kind != "features":
        return from_condensed(job, values)
    values = values.reshape(len(values), -1)
    if options.pairwise or (options.kind is None and is_matrix(values, None, None)):
        return read_matrix(job, values, None, None)
    if options.kind is None and may_be_numbered_pairs(values, None):
        raise ValueError("the array may list pairs: save those as text, or pass --kind features")
    titles = [str(column) for column in range(values.shape[1])]
    return read_features(job, values, None, titles, "row {}".format)


def _floats(array: Any) -> Any:
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {array.dtype}, not real numbers")
    return np.asarray(array, np.float32 if array.dtype == np.float32 else np.float64)
