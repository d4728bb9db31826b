"""DBCV's core distances: a power mean of the distances to the rest of the cluster."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, map_ranges, summing_kernel
from evoclust.fitness.dbcv.rows import Rows, Space, measure
from evoclust.relation.search.norms import START

LARGE_CLUSTER = 3000
"""From this size on, a single cluster is spread over the threads."""

_TILE_CELLS = 4096  # coordinates that stay in the processor's cache while the sources pass by
# A sum of powers outside this range may have lost terms to underflow or overflow.
_LEAST_SUM, _MOST_SUM = 1e-250, 1e250


def core_distances(space: Space, members: Ints, exponent: float) -> Floats:
    """Return `(sum of D ** -exponent / (m - 1)) ** (-1 / exponent)` over each member's D > 0."""
    size = len(members)
    # Distances are taken in one unit for all members, so that each pair is visited once.
    sums, unit = np.zeros(size), 0.0
    for strip in space.strips(size, size):
        rows = space.rows(members[strip], members[strip.start :])
        unit = unit or _nearest(rows, 0, np.empty(size)) or 1.0
        add_up, count = partial(_sum_pairs, rows, unit, exponent), len(rows.sources)
        if size < LARGE_CLUSTER:
            sums[strip.start :] += add_up(0, count)
        else:
            sums[strip.start :] += sum(map_ranges(add_up, count, count * size))

    cores = np.empty(size)
    if _take_roots(sums, unit, exponent, cores):
        unsafe = np.flatnonzero(np.isnan(cores))
        cores[unsafe] = list(_one_by_one(space, members[unsafe], members, exponent))
    return cores


def _one_by_one(space: Space, sources: Ints, members: Ints, exponent: float) -> Iterator[float]:
    """Yield cores each in a unit of its own, since in high dimensions no unit suits all."""
    row = np.empty(len(members))
    for strip in space.strips(len(sources), len(members)):
        rows = space.rows(sources[strip], members)
        for source in range(len(rows.sources)):
            core = _nearest(rows, source, row)
            if 0 < core < np.inf:
                core *= (((core / row[row > 0]) ** exponent).sum() / (len(row) - 1)) ** (
                    -1 / exponent
                )
            yield core


@kernel
def _nearest(rows: Rows, source: int, row: Floats) -> float:
    """Fill `row`, and return its least positive distance, or 0 if there is none."""
    measure(rows, source, START, row)
    least = 0.0
    for distance in row:
        if distance > 0 and not 0 < least < distance:
            least = distance
    return least


@kernel
def _take_roots(sums: Floats, unit: float, exponent: float, cores: Floats) -> bool:
    """Fill `cores`, with NaN where a sum cannot be trusted, and tell whether there is one."""
    any_unsafe = False
    for i, total in enumerate(sums):
        safe = _LEAST_SUM < total < _MOST_SUM
        cores[i] = unit * (total / (len(sums) - 1)) ** (-1 / exponent) if safe else np.nan
        any_unsafe |= not safe
    return any_unsafe


@summing_kernel
def _sum_pairs(rows: Rows, unit: float, exponent: float, start: int, stop: int) -> Floats:
    """Add `(unit / D) ** exponent` to both ends of each pair of a source and a later target."""
    size = rows.targets.shape[1]
    width = min(2048, max(128, _TILE_CELLS // len(rows.targets) // 32 * 32))
    sums, terms = _aligned_zeros(size), _aligned_zeros(width)
    targets = _aligned_zeros(len(rows.targets) * width).reshape(-1, width)
    tiled = Rows(rows.sources, targets, rows.stored)
    whole = int(exponent) if exponent == int(exponent) and exponent < 32 else 0
    for tile in range(start, size, width):
        for axis in range(len(targets)):
            for j in range(min(width, size - tile)):
                targets[axis, j] = rows.targets[axis, tile + j]
        for source in range(start, min(stop, tile + width)):
            first = max(tile, source + 1)
            later, total = sums[first : tile + width], 0.0
            measure(tiled, source, first - tile, terms[: len(later)])
            if whole:
                for j in range(len(later)):
                    term = _small_power(unit / terms[j] if terms[j] > 0 else 0.0, whole)
                    later[j] += term
                    total += term
            else:
                for j in range(len(later)):
                    terms[j] = unit / terms[j] if terms[j] > 0 else 0.0
                _raise(terms[: len(later)], exponent)
                for j in range(len(later)):
                    later[j] += terms[j]
                    total += terms[j]
            sums[source] += total
    return sums


@kernel
def _aligned_zeros(size: int) -> Floats:
    """Start at a cache line, since a vector that straddles two takes twice as long to load."""
    room = np.zeros(size + 8)
    first = 8 - np.int64(room.ctypes.data) // 8 % 8
    return room[first : first + size]


@kernel
def _small_power(base: float, exponent: int) -> float:
    """Square and multiply for five bits, in a fixed number of steps so that it vectorises."""
    power = base if exponent & 16 else 1.0
    for bit in 8, 4, 2, 1:
        power *= power
        power = power * base if exponent & bit else power
    return power


@kernel
def _raise(values: Floats, exponent: float) -> None:
    """Raise `values` in place: to a whole power five bits at a time, which vectorises."""
    whole = int(exponent)
    if whole != exponent:
        for j in range(len(values)):
            values[j] **= exponent
        return
    bases = values.copy()
    values[:] = 1.0
    while whole:
        for j in range(len(values)):
            values[j] *= _small_power(bases[j], whole & 31)
            bases[j] = _small_power(bases[j] * bases[j], 16)
        whole >>= 5
