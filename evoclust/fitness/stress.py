"""Sammon's stress: how badly a map's distances match the dissimilarities (Sammon, 1969)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats
from evoclust._support.kernels import map_ranges, summing_kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.relation import Relation, require_memory

MAX_ENTITIES = 20_000
"""The stress visits every pair, from tables of 6 n² bytes: 2.4 GB at this size."""

MAX_DIMENSIONS = 3

FAR = 2.0
"""An infinite dissimilarity counts as this many times the largest finite one."""

_NEGLIGIBLE = 1e-30  # counts as 0: the weight of a closer pair could overflow
_WAY_OUT = "Map a sample, or cluster with DBSCANRC."


class Targets(NamedTuple):
    """The distances that a map should have.

    Attributes:
        matrix: The dissimilarities divided by `unit`, square and in single precision.
        weights: The reciprocals of its lower triangle, row after row, and 0 for pairs left out.
        unit: The largest finite dissimilarity, or 1 if that is 0.
        total: The sum of `matrix` over unordered pairs.
    """

    matrix: Floats
    weights: Floats
    unit: float
    total: float


def targets_of(relation: Relation) -> Targets:
    """Return the relation's `Targets`, which are built once."""
    targets: Targets = relation.cached(_build_targets)
    return targets


def _build_targets(relation: Relation) -> Targets:
    size = len(relation)
    check_size(size)
    require_memory(6 * size**2, f"a Sammon map of {size:,} entities", _WAY_OUT)
    unit = relation.largest or 1.0
    matrix = np.empty((size, size), np.float32)
    for rows, block in relation.blocks():
        matrix[rows] = np.minimum(block / unit, FAR)
    # Stored because dividing would take a third of an evaluation's time.
    weights = np.zeros(size * (size - 1) // 2, np.float32)
    for i, row in enumerate(matrix):
        start = i * (i - 1) // 2
        np.reciprocal(row[:i], out=weights[start : start + i], where=row[:i] > _NEGLIGIBLE)
    return Targets(matrix, weights, unit, float(matrix.sum(dtype=np.float64)) / 2)


def check_size(size: int) -> None:
    """Raise a ValueError if a map of `size` entities is past the limit."""
    if size > MAX_ENTITIES:
        raise ValueError(
            f"a Sammon map holds at most {MAX_ENTITIES:,} entities, not {size:,}. {_WAY_OUT}"
        )


def as_axes(points: Floats) -> Floats:
    """Lay points out for the kernels: three rows of coordinates, with zeros for unused axes."""
    axes = np.zeros((MAX_DIMENSIONS, len(points)), np.float32)
    axes[: points.shape[1]] = points.T
    return axes


def axes_stress(targets: Targets, axes: Floats) -> float:
    """Return the stress of a map laid out by `as_axes`, in the targets' unit."""
    size = len(targets.matrix)
    error = partial(_error, targets.matrix, targets.weights, axes)
    errors = map_ranges(error, size, work=size**2 / 16)  # a vectorised pair is 1/8 of a step
    return sum(errors) / targets.total if targets.total else 0.0


@summing_kernel
def _error(matrix: Floats, weights: Floats, axes: Floats, start: int, stop: int) -> float:
    total = 0.0
    for i in range(start, stop):
        x, y, z = axes[0, i], axes[1, i], axes[2, i]
        row_weights = weights[i * (i - 1) // 2 :]
        row_total = np.float32(0)
        for j in range(i):
            dx, dy, dz = axes[0, j] - x, axes[1, j] - y, axes[2, j] - z
            miss = matrix[i, j] - np.sqrt(dx * dx + dy * dy + dz * dz)
            row_total += miss * miss * row_weights[j]
        total += float(row_total)
    return total


def _stress(relation: Relation, clustering: Clustering) -> float:
    points = clustering.embedding
    if points is None or points.ndim != 2 or not 1 <= points.shape[1] <= MAX_DIMENSIONS:
        raise ValueError(f"the stress needs a map with 1 to {MAX_DIMENSIONS} columns")
    if len(points) != len(relation):
        raise ValueError(f"the map has {len(points)} rows for {len(relation)} entities")
    targets = targets_of(relation)
    return axes_stress(targets, as_axes((points - points[0]) / targets.unit))


stress = Objective(_stress, maximize=False, name="stress", needs_map=True)
"""`sum((r - d)² / r) / sum(r)` over the pairs with r > 0, for a map in the data's own units.

It is 0 for a perfect map and 1 for a map collapsed to a point.
"""
