"""Density trees of large relations: from neighbour lists first, and from the data if need be.

An edge weighs max(core[i], core[j], d(i, j)). Most entities list a neighbour that is denser than
they are, and no edge of theirs can be lighter than that one. These edges gather the entities into
*basins*, which leaves only the lightest edges between basins to be found.
"""

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, map_ranges
from evoclust.relation.search.neighbours import NOBODY, Neighbours
from evoclust.relation.storage.store import ExitSearch, Store
from evoclust.relation.trees.boruvka import connect, roots
from evoclust.relation.trees.density import DensityTree, unconnected
from evoclust.relation.trees.linkage import Edges, joined, single_linkage, stable_order


def tree_of_store(store: Store, lists: Neighbours, core: Floats) -> DensityTree:
    """Build a tree from neighbour lists, asking `store` for the edges that they lack."""
    tree, downhill, basin = _descend(lists, core)
    listed = _passes(lists, lists.indices.shape[1], core, basin)
    passes = connect(store, core, basin, listed, np.maximum(core, lists.distances[:, -1]))
    _anchor_beyond_lists(store, tree, lists)
    return _laid_out(tree, joined(downhill, passes))


def tree_below(upper: DensityTree, lists: Neighbours, width: int, core: Floats) -> DensityTree:
    """Build a tree from `upper`, the tree for the larger MinPts `width`, without the data.

    An edge that is not among the first `width` of either end weighs the same in both trees, so
    `upper` already accounts for it (CORE-SG: Neto, Naldi, Campello and Sander, ICDE 2022).
    """
    tree, downhill, basin = _descend(lists, core)
    chain = Edges(upper.order[:-1], upper.order[1:], upper.joins[1:]).between(basin)
    return _laid_out(tree, joined(downhill, chain, _passes(lists, width, core, basin)))


def _laid_out(tree: DensityTree, edges: Edges) -> DensityTree:
    order, joins = single_linkage(len(tree.core), edges)
    return tree._replace(order=order, joins=joins)


def _descend(lists: Neighbours, core: Floats) -> tuple[DensityTree, Edges, Ints]:
    """Return a tree with only its anchors, the edges to denser neighbours, and their basins."""
    tree, n = unconnected(core), len(core)
    denser = tree.order.copy()
    map_ranges(lambda start, stop: _scan_lists(start, stop, lists, tree, denser), n, n * 16)
    return tree, Edges(tree.order, denser, core).only(denser != tree.order), roots(denser)


@kernel
def _scan_lists(start: int, stop: int, lists: Neighbours, tree: DensityTree, denser: Ints) -> None:
    (indices, distances), (core, _, _, anchor, reach) = lists, tree
    for i in range(start, stop):
        own, down, best, lowest = core[i], i, i, core[i]
        for t in range(indices.shape[1]):
            j, distance = indices[i, t], distances[i, t]
            if distance > own or distance == np.inf:
                break
            # Ties go to the lower index, so that following `denser` never leads in a circle.
            down = j if (core[j] < own) | ((core[j] == own) & (j < i)) else down
            level = max(distance, core[j])
            best, lowest = j if level < lowest else best, min(lowest, level)
        denser[i], anchor[i], reach[i] = down if own < np.inf else i, best, lowest


def _passes(lists: Neighbours, width: int, core: Floats, basin: Ints) -> Edges:
    """Return the lightest edges between basins, among each entity's first `width` neighbours."""
    members, basins = stable_order(basin), basin.max() + 1

    def of_members(start: int, stop: int) -> Edges:
        room = (stop - start) * width
        edges = Edges(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
        latest = np.full(basins, NOBODY, np.int32)
        count = _lightest_passes(members[start:stop], lists, width, core, basin, latest, edges)
        return edges.only(np.arange(count))

    return joined(*map_ranges(of_members, len(core), len(core) * width))


@kernel
def _lightest_passes(
    members: Ints,
    lists: Neighbours,
    width: int,
    core: Floats,
    basin: Ints,
    latest: Ints,
    edges: Edges,
) -> int:
    """Write the passes of `members`, sorted by basin; `latest` is the last pass into each basin."""
    (indices, distances), (tails, heads, weights) = lists, edges
    count, first, own, outside = 0, 0, NOBODY, np.empty(width, np.int64)
    for i in members:
        if basin[i] != own:
            first, own = count, basin[i]
        # Without a branch, the processor can wait for many scattered reads at once.
        found = 0
        for t in range(width):
            outside[np.uint64(found)] = t
            found += basin[np.uint64(indices[i, t])] != own
        for at in range(found):
            t = outside[at]
            j = indices[i, t]
            weight, edge = max(distances[i, t], core[i], core[j]), latest[basin[j]]
            if edge < first:
                edge = latest[basin[j]] = count
                weights[edge] = np.inf
                count += 1
            if weight <= weights[edge]:
                tails[edge], heads[edge], weights[edge] = i, j, weight
    return count


def _anchor_beyond_lists(store: Store, tree: DensityTree, lists: Neighbours) -> None:
    """Correct the anchors of the entities whose list ends before their reach."""
    sweep, n = store.sweep(), len(tree.core)
    rows = sweep[(lists.distances[:, -1] < tree.reach)[sweep]]
    if len(rows):
        everyone = np.arange(n, dtype=np.int32)
        search = ExitSearch(everyone, np.zeros(n), tree.core, tree.reach.copy())
        targets, levels = store.exits(rows, search)
        is_lower = (levels[:, 0] < tree.reach[rows]) & (targets[:, 0] != NOBODY)
        tree.anchor[rows[is_lower]] = targets[is_lower, 0]
        tree.reach[rows[is_lower]] = levels[is_lower, 0]
