"""The tree from which DBSCAN's clusters can be read at any radius."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.kernels import kernel


class DensityTree(NamedTuple):
    """DBSCAN's results at every radius, for one MinPts.

    At a finite radius `eps`, entity `i` is core if `core[i] <= eps`. Cutting `order` before each
    place `t` with `joins[t] > eps` leaves the clusters of core entities, and every other entity
    alone. That one borders on the cluster of `anchor[i]` if `reach[i] <= eps`, and else is noise.
    """

    core: Floats
    order: Ints
    joins: Floats
    anchor: Ints
    reach: Floats


def unconnected(core: Floats) -> DensityTree:
    """Return a tree in which nobody joins or borders on another."""
    everyone = np.arange(len(core), dtype=np.int32)
    return DensityTree(core, everyone, np.full(len(core), np.inf), everyone.copy(), core.copy())


def tree_of_matrix(matrix: Floats, core: Floats) -> DensityTree:
    """Build the tree of a small matrix by Prim's algorithm."""
    tree = unconnected(core)
    _prim(matrix, np.full(len(core), np.inf), *tree)
    return tree


@kernel
def _prim(
    matrix: Floats,
    key: Floats,
    core: Floats,
    order: Ints,
    joins: Floats,
    anchor: Ints,
    reach: Floats,
) -> None:
    i = 0
    for t in range(len(core)):
        # NaN marks the entities in the tree. Read as integers, floats keep their order and NaN
        # comes last, and only a minimum of integers is vectorised.
        order[t], joins[t], key[i] = i, key[i], np.nan
        own, least = core[i], np.iinfo(np.int64).max
        for j in range(len(core)):
            level = max(matrix[i, j], own)
            if level < reach[j]:
                anchor[j], reach[j] = i, level
            level = max(level, core[j])
            key[j] = lowered = level if level < key[j] else key[j]
            least = min(least, np.float64(lowered).view(np.int64))
        i = 0
        while np.float64(key[i]).view(np.int64) != least:
            i += 1
