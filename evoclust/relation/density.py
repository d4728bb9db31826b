"""The tree from which DBSCAN's clusters can be read at any radius."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.kernels import kernel


class DensityTree(NamedTuple):
    """DBSCAN's results at every radius, for one MinPts.

    At radius `eps`, entity `i` is core if `core[i] <= eps`. Cutting `order` before each place `t`
    with `joins[t] > eps` leaves the clusters of core entities, and every other entity alone.
    Such an entity borders on the cluster of `anchor[i]` if `reach[i] <= eps`, and is else noise.
    """

    core: Floats
    order: Ints
    joins: Floats
    anchor: Ints
    reach: Floats


def tree_of_matrix(matrix: Floats, core: Floats) -> DensityTree:
    """Build the tree by Prim's algorithm."""
    n = len(core)
    order, joins = np.empty(n, np.int32), np.empty(n)
    _prim(matrix, core, np.full(n, np.inf), np.zeros(n, np.bool_), order, joins)
    levels = np.maximum(matrix, core)
    reach = levels.min(axis=1)
    anchor = np.where(reach < core, levels.argmin(axis=1), np.arange(n)).astype(np.int32)
    return DensityTree(core, order, joins, anchor, reach)


@kernel
def _prim(
    matrix: Floats, core: Floats, key: Floats, done: Ints, order: Ints, joins: Floats
) -> None:
    i = 0
    for t in range(len(core)):
        order[t], joins[t], done[i] = i, key[i], True
        best = -1
        for j in range(len(core)):
            if not done[j]:
                key[j] = min(key[j], max(matrix[i, j], core[i], core[j]))
                if best < 0 or key[j] < key[best]:
                    best = j
        i = best
