"""The tree from which DBSCAN's clusters can be read at any radius."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.relation.storage.inputs import read_only

_IN_TREE = 2**63 - 1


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
    # Only a minimum of integers is vectorised. Floats sort like their bits from 0 up, and -0.0,
    # which does not, always meets a core distance in a maximum.
    cells, cores = read_only(matrix).view(np.int64), np.abs(core).view(np.int64)
    joins, reach = tree.joins.view(np.int64), tree.reach.view(np.int64)
    _prim(cells, cores, joins.copy(), tree.order, joins, tree.anchor, reach)
    return tree


@kernel
def _prim(
    matrix: Ints, core: Ints, key: Ints, order: Ints, joins: Ints, anchor: Ints, reach: Ints
) -> None:
    # A vectorised minimum cannot say where it lies. With places in the values' last bits, it finds
    # the first value that is about least, which is nearly always the one.
    places = 1
    while places < len(core):
        places = 2 * places + 1
    i = 0
    for t in range(len(core)):
        order[t], joins[t], key[i] = i, key[i], _IN_TREE
        own = core[i]
        least_level = least_key = nearest = following = _IN_TREE
        for j in range(len(core)):
            level = max(matrix[i, j], core[j])
            key[j] = lowered = _IN_TREE if key[j] == _IN_TREE else min(key[j], max(level, own))
            least_level, nearest = min(least_level, level), min(nearest, level & ~places | j)
            least_key, following = min(least_key, lowered), min(following, lowered & ~places | j)
        nearest, following = nearest & places, following & places
        if least_level < own:
            while max(matrix[i, nearest], core[nearest]) != least_level:
                nearest += 1
            anchor[i], reach[i] = nearest, least_level
        while key[following] != least_key:
            following += 1
        i = following
