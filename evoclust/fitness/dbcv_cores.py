"""DBCV's core distances: a power mean of the distances to the rest of the cluster."""

from functools import partial

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.fitness.dbcv_rows import Rows, Space, measure
from evoclust.kernels import map_ranges, summing_kernel

# A sum of powers outside this range may have lost terms to underflow or overflow.
_LEAST_SUM, _MOST_SUM = 1e-250, 1e250


def core_distances(space: Space, members: Ints, exponent: float) -> Floats:
    """Return `(sum of D ** -exponent / (m - 1)) ** (-1 / exponent)` over each member's D > 0."""
    size = len(members)
    # Distances are taken in one unit for all members, so that each pair is visited once.
    sums, unit = np.zeros(size), 0.0
    for strip in space.strips(size, size):
        rows = space.rows(members[strip], members[strip.start :])
        unit = unit or _positive(rows, 0).min(initial=np.inf)
        work = len(rows.sources) * rows.targets.shape[1] * (len(rows.targets) + 6) / 16
        add_up = partial(_sum_pairs, rows, unit, exponent)
        sums[strip.start :] += sum(map_ranges(add_up, len(rows.sources), work))

    # In high dimensions no unit suits all. The others start again, each from its nearest.
    units = np.full(size, unit)
    unsafe = np.flatnonzero(~((sums > _LEAST_SUM) & (sums < _MOST_SUM)))
    for strip in space.strips(len(unsafe), size):
        rows = space.rows(members[unsafe[strip]], members)
        for source, member in enumerate(unsafe[strip]):
            positive = _positive(rows, source)
            units[member] = nearest = positive.min() if len(positive) else 0.0
            sums[member] = ((nearest / positive) ** exponent).sum() if 0 < nearest < np.inf else 1
    return units * (sums / (size - 1)) ** (-1 / exponent)


def _positive(rows: Rows, source: int) -> Floats:
    row = np.empty(rows.targets.shape[1])
    measure(rows, source, 0, row)
    return row[row > 0]


@summing_kernel
def _sum_pairs(rows: Rows, unit: float, exponent: float, start: int, stop: int) -> Floats:
    """Add `(unit / D) ** exponent` to both ends of each pair of a source and a later target."""
    size = rows.targets.shape[1]
    sums, ratios, powers = np.zeros(size), np.empty(size), np.empty(size)
    for source in range(start, stop):
        later = sums[source + 1 :]
        measure(rows, source, source + 1, ratios[: len(later)])
        for j in range(len(later)):
            ratios[j] = unit / ratios[j] if ratios[j] > 0 else 0.0
        _raise(ratios[: len(later)], exponent, powers)
        total = 0.0
        for j in range(len(later)):
            later[j] += powers[j]
            total += powers[j]
        sums[source] += total
    return sums


@summing_kernel
def _raise(bases: Floats, exponent: float, out: Floats) -> None:
    """Raise `bases`, which are used up, to a power: by squaring, which vectorises."""
    whole = int(exponent)
    if whole != exponent:
        for j in range(len(bases)):
            out[j] = bases[j] ** exponent
        return
    for j in range(len(bases)):
        out[j] = bases[j] if whole & 1 else 1.0
    while whole > 1:
        whole >>= 1
        if whole & 1:
            for j in range(len(bases)):
                bases[j] *= bases[j]
                out[j] *= bases[j]
        else:
            for j in range(len(bases)):
                bases[j] *= bases[j]
