"""Neighbour lists, and how to pick them from a block of distances."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel

NOBODY = -1
"""The index of a neighbour that does not exist."""

_RUN = 64

Measure: TypeAlias = Callable[[Ints, Ints], Floats]
"""Maps the rows and columns of some cells of a block to their exact values."""


class Neighbours(NamedTuple):
    """One row per entity, nearest first. A missing neighbour is at distance infinity."""

    indices: Ints
    distances: Floats


def no_neighbours(rows: int, k: int) -> Neighbours:
    """Return lists of `k` empty places."""
    return Neighbours(np.full((rows, k), NOBODY, np.int32), np.full((rows, k), np.inf))


@kernel
def insert(indices: Ints, distances: Floats, row: int, used: int, j: int, distance: float) -> None:
    """Put `j` after its equals in a list of `used` entries; if that is full, the last drops out."""
    place = min(used, indices.shape[1] - 1)
    while place > 0 and distances[row, place - 1] > distance:
        indices[row, place] = indices[row, place - 1]
        distances[row, place] = distances[row, place - 1]
        place -= 1
    indices[row, place] = j
    distances[row, place] = distance


def smallest(block: Floats, k: int, measure: Measure | None = None) -> Neighbours:
    """Return the `k` smallest finite cells of each row; of equal cells, the first.

    With `measure`, the block holds only lower bounds, which are measured where they matter.
    """
    found = no_neighbours(len(block), k)
    _scan(block, np.nextafter(_ceilings(block, k), np.inf), *found)
    if measure is None:
        return found
    # The k lowest bounds, once measured, tell which other cells could still beat them.
    rows, places = np.nonzero(found.indices != NOBODY)
    columns = found.indices[rows, places]
    found.distances[rows, places] = exact = measure(rows, columns)
    ceilings = found.distances.max(axis=1)
    # Nothing beats a cell at 0, which spares us from measuring a crowd of duplicates.
    limits = np.where(ceilings > 0, ceilings.clip(max=np.finfo(block.dtype).max), -np.inf)
    is_rival = block <= limits.astype(block.dtype)[:, None]
    is_rival[rows, columns] = False
    width, rivals = block.shape[1], np.flatnonzero(is_rival)
    cells = np.concatenate([rows * width + columns, rivals])
    values = np.concatenate([exact, measure(*np.divmod(rivals, width))])
    order = cells.argsort(kind="stable")
    starts = cells[order].searchsorted(np.arange(len(block) + 1) * width)
    return smallest_stored(starts, cells[order] % width, values[order], k)


def _ceilings(block: Floats, k: int) -> Floats:
    """Return, for each row, a value not far above its `k`-th smallest cell.

    Without it, nearly every cell of sorted data would pass through the list.
    """
    rows, columns = block.shape
    groups = min(columns, max(4 * k, 256))
    runs = block[:, : columns - columns % groups].reshape(rows, -1, groups)
    least = runs[:, :: 4 if runs.shape[1] > 2 * k + 8 else 1].min(axis=1)
    return np.partition(least, k - 1, axis=1)[:, k - 1]


@kernel
def _scan(block: Floats, limits: Floats, indices: Ints, distances: Floats) -> None:
    for row in range(len(block)):
        limit, used = limits[row], 0
        for start in range(0, block.shape[1], _RUN):
            # Most runs hold nothing near, which a vectorised count shows at once.
            run, below = block[row, start : start + _RUN], 0
            for t in range(len(run)):
                below += run[t] < limit
            for t in range(len(run) if below else 0):
                if run[t] < limit:
                    insert(indices, distances, row, used, start + t, run[t])
                    limit, used = min(limit, distances[row, -1]), used + 1


def smallest_stored(starts: Ints, columns: Ints, values: Floats, k: int) -> Neighbours:
    """Return the `k` smallest finite cells of each row of a matrix in CSR form."""
    found = no_neighbours(len(starts) - 1, k)
    _scan_stored(starts.astype(np.int64), columns.astype(np.int64), values, *found)
    return found


@kernel
def _scan_stored(
    starts: Ints, columns: Ints, values: Floats, indices: Ints, distances: Floats
) -> None:
    for row in range(len(indices)):
        for at in range(starts[row], starts[row + 1]):
            if values[at] < distances[row, -1]:
                insert(indices, distances, row, at - starts[row], columns[at], values[at])
