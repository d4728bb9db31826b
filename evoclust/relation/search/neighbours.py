"""Neighbour lists, and how to pick them from a block of distances."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel

NOBODY = -1
"""The index of a neighbour that does not exist."""

_BINS, _LARGE_PRIME = 256, 1_000_003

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
def insert(indices: Ints, distances: Floats, row: int, used: int, j: int, distance: float) -> int:
    """Put `j` after its equals among `used` entries, and say where; a full list drops its last."""
    place = min(used, indices.shape[1] - 1)
    while place > 0 and distances[row, place - 1] > distance:
        indices[row, place] = indices[row, place - 1]
        distances[row, place] = distances[row, place - 1]
        place -= 1
    indices[row, place] = j
    distances[row, place] = distance
    return place


def smallest(block: Floats, k: int, measure: Measure | None = None) -> Neighbours:
    """Return the `k` smallest finite cells of each row; of equal cells, the first.

    With `measure`, the block holds only lower bounds, which are measured where they matter.
    """
    height, width = block.shape
    found = smallest_in_rows(block, np.arange(height), np.arange(width, dtype=np.int32), k)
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
    rivals = np.flatnonzero(is_rival)
    cells = np.concatenate([rows * width + columns, rivals])
    values = np.concatenate([exact, measure(*np.divmod(rivals, width))])
    order = cells.argsort(kind="stable")
    starts = cells[order].searchsorted(np.arange(height + 1) * width)
    return smallest_stored(starts, cells[order] % width, values[order], k)


def smallest_in_rows(cells: Floats, rows: Ints, places: Ints, k: int) -> Neighbours:
    """Like `smallest`, for some rows where they lie; column `j` is called `places[j]`, or NOBODY.

    A row is folded into bins, and only the `k` bins with the lowest minima are looked into.
    """
    found, bins = no_neighbours(len(rows), k), min(len(places), max(4 * k, _BINS))
    shuffled = np.arange(bins) * _LARGE_PRIME % bins
    _scan(cells, rows.astype(np.int64), places, shuffled, np.empty(bins, cells.dtype), *found)
    return found


@kernel
def _scan(
    cells: Floats,
    rows: Ints,
    places: Ints,
    shuffled: Ints,
    lows: Floats,
    indices: Ints,
    distances: Floats,
) -> None:
    for row in range(len(rows)):
        line = cells[rows[row]]
        _fold(line, places, lows)
        limit, used = _ranked(lows, shuffled, indices.shape[1]), 0
        for first in range(len(lows)):
            if lows[first] > limit or lows[first] == np.inf:
                continue
            for j in range(first, len(line), len(lows)):
                value = line[np.uint64(j)]
                if value > limit or places[j] == NOBODY:
                    continue
                last = distances[row, -1]
                if value < last or (value == last and places[j] < indices[row, -1]):
                    at = insert(indices, distances, row, used, places[j], value)
                    while (
                        at and distances[row, at - 1] == value and indices[row, at - 1] > places[j]
                    ):
                        indices[row, at], indices[row, at - 1] = indices[row, at - 1], places[j]
                        at -= 1
                    limit, used = min(limit, distances[row, -1]), used + 1


@kernel
def _fold(line: Floats, places: Ints, lows: Floats) -> None:
    """Put the least of every `len(lows)`-th cell in `lows`."""
    for t in range(len(lows)):
        lows[t] = np.inf
    for start in range(0, len(line), len(lows)):
        run, named = line[start : start + len(lows)], places[start : start + len(lows)]
        for t in range(len(run)):
            lows[t] = run[t] if (run[t] < lows[t]) & (named[t] != NOBODY) else lows[t]


@kernel
def _ranked(values: Floats, shuffled: Ints, k: int) -> float:
    """Return the `k`-th smallest value, by trying them as pivots; counting is vectorised."""
    low, high = -np.inf, np.inf
    for at in shuffled:
        pivot, count = values[at], 0
        if (low < pivot) & (pivot < high):
            for t in range(len(values)):
                count += values[t] <= pivot
            low, high = (low, float(pivot)) if count >= k else (float(pivot), high)
    return high


def without_own(lists: Neighbours, own: Ints) -> Neighbours:
    """Drop `own[row]` from each list, or else its last entry."""
    is_kept = lists.indices != own[:, None]
    is_kept[is_kept.all(axis=1), -1] = False
    return Neighbours(*(part[is_kept].reshape(len(own), part.shape[1] - 1) for part in lists))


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
