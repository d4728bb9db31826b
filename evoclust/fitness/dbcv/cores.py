"""DBCV's core distances: a power mean of the distances to the rest of the cluster."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, map_ranges, summing_kernel
from evoclust.fitness.dbcv.rows import START, Rows, Space, measure

LARGE_CLUSTER = 3000
"""From this size on, a single cluster is spread over the threads."""

_TILE = 512  # targets that stay in the processor's cache while the sources pass by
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
    sums, ratios, powers = np.zeros(size), np.empty(_TILE), np.empty(_TILE)
    for tile in range(start, size, _TILE):
        for source in range(start, min(stop, tile + _TILE)):
            first = max(tile, source + 1)
            later = sums[first : tile + _TILE]
            measure(rows, source, first, ratios[: len(later)])
            for j in range(len(later)):
                ratios[j] = powers[j] = unit / ratios[j] if ratios[j] > 0 else 0.0
            _raise(powers[: len(later)], ratios, exponent)
            total = 0.0
            for j in range(len(later)):
                later[j] += powers[j]
                total += powers[j]
            sums[source] += total
    return sums


@kernel
def _raise(powers: Floats, bases: Floats, exponent: float) -> None:
    """Raise `powers`, a copy of `bases`: by squaring if possible, which vectorises."""
    whole, bit = int(exponent), 1
    if whole != exponent:
        for j in range(len(powers)):
            powers[j] **= exponent
        return
    while 2 * bit <= whole:
        bit *= 2
    while bit > 1:
        bit //= 2
        for j in range(len(powers)):
            powers[j] *= powers[j] * (bases[j] if whole & bit else 1.0)
