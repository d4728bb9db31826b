"""Density trees of large relations: from neighbour lists first, and from the data if need be.

An edge weighs max(core[i], core[j], d(i, j)). Most entities list a neighbour that is denser than
they are, and no edge of theirs can be lighter than that one. These edges gather the entities into
*basins*, which leaves only the lightest edges between basins to be found.
"""

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.kernels import kernel, map_ranges
from evoclust.relation.density import DensityTree, unconnected
from evoclust.relation.linkage import Edges, joined, single_linkage, stable_order
from evoclust.relation.neighbours import NOBODY, Neighbours
from evoclust.relation.store import ExitSearch, Store


def tree_of_store(store: Store, lists: Neighbours, width: int, core: Floats) -> DensityTree:
    """Build a tree from the first `width` neighbours, asking `store` for edges that they lack."""
    tree, downhill, basin = _descend(lists, core)
    unlisted = np.maximum(core, lists.distances[:, width - 1])
    passes = _boruvka(store, core, basin, _passes(lists, width, core, basin), unlisted)
    _anchor_beyond_lists(store, tree, lists)
    return _laid_out(tree, joined(downhill, passes))


def tree_below(upper: DensityTree, lists: Neighbours, width: int, core: Floats) -> DensityTree:
    """Build a tree from `upper`, the tree for the larger MinPts `width`, without the data.

    An edge that is not among the first `width` of either end weighs the same in both trees, so
    `upper` already accounts for it (CORE-SG: Neto, Naldi, Campello and Sander, ICDE 2022).
    """
    tree, downhill, basin = _descend(lists, core)
    chain = _between(basin, Edges(upper.order[:-1], upper.order[1:], upper.joins[1:]))
    return _laid_out(tree, joined(downhill, chain, _passes(lists, width, core, basin)))


def _laid_out(tree: DensityTree, edges: Edges) -> DensityTree:
    order, joins = single_linkage(len(tree.core), edges)
    return tree._replace(order=order, joins=joins)


def _between(component: Ints, edges: Edges) -> Edges:
    return edges.only(component[edges.tails] != component[edges.heads])


def _descend(lists: Neighbours, core: Floats) -> tuple[DensityTree, Edges, Ints]:
    """Return a tree with only its anchors, the edges to denser neighbours, and their basins."""
    tree, n = unconnected(core), len(core)
    denser = tree.order.copy()
    map_ranges(
        lambda start, stop: _scan_lists(start, stop, *lists, core, tree.anchor, tree.reach, denser),
        n,
        n * 16,
    )
    return tree, Edges(tree.order, denser, core).only(denser != tree.order), _roots(denser)


@kernel
def _scan_lists(
    start: int,
    stop: int,
    indices: Ints,
    distances: Floats,
    core: Floats,
    anchor: Ints,
    reach: Floats,
    denser: Ints,
) -> None:
    for i in range(start, stop):
        densest, least, best, lowest = i, core[i], i, core[i]
        for t in range(indices.shape[1]):
            j, distance = indices[i, t], distances[i, t]
            if distance > core[i] or distance == np.inf:
                break
            if core[j] < least or (core[j] == least and j < densest):
                densest, least = j, core[j]
            if max(distance, core[j]) < lowest:
                best, lowest = j, max(distance, core[j])
        denser[i], anchor[i], reach[i] = (densest if core[i] < np.inf else i), best, lowest


def _roots(parent: Ints) -> Ints:
    """Number the trees of a forest from 0, and return each node's number."""
    while not np.array_equal(grandparent := parent[parent], parent):
        parent = grandparent
    return np.cumsum(parent == np.arange(len(parent)), dtype=np.int32)[parent] - 1


def _passes(lists: Neighbours, width: int, core: Floats, basin: Ints) -> Edges:
    """Return the lightest listed edge from each basin to each other one."""
    members, basins = stable_order(basin), basin.max() + 1

    def of_members(start: int, stop: int) -> Edges:
        room = (stop - start) * width
        edges = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        latest = np.full(basins, NOBODY, np.int32)
        count = _lightest_passes(members[start:stop], *lists, width, core, basin, latest, *edges)
        return Edges(*edges).only(np.arange(count))

    return joined(*map_ranges(of_members, len(core), len(core) * width))


@kernel
def _lightest_passes(
    members: Ints,
    indices: Ints,
    distances: Floats,
    width: int,
    core: Floats,
    basin: Ints,
    latest: Ints,
    tails: Ints,
    heads: Ints,
    weights: Floats,
) -> int:
    """Write the passes of `members`, sorted by basin; `latest` is the last pass into each basin."""
    count, first, own = 0, 0, NOBODY
    for i in members:
        if basin[i] != own:
            first, own = count, basin[i]
        for t in range(width):
            j = indices[i, t]
            if basin[j] == own:
                continue
            weight, edge = max(distances[i, t], core[i], core[j]), latest[basin[j]]
            if edge < first:
                edge = latest[basin[j]] = count
                weights[edge] = np.inf
                count += 1
            if weight <= weights[edge]:
                tails[edge], heads[edge], weights[edge] = i, j, weight
    return count


def _boruvka(store: Store, core: Floats, component: Ints, known: Edges, unknown: Floats) -> Edges:
    """Return edges that connect the components, each the lightest out of some group of them.

    No edge from `i` to another component weighs less than `unknown[i]`, unless it is `known`.
    """
    forest, sweep = [known.only(np.arange(0))], store.sweep()
    while True:
        sizes = np.bincount(component)
        limits = _lightest(known, component, len(sizes))
        limits[sizes.argmax()] = 0  # the costliest to search; the others will find it
        rows = sweep[(unknown < limits[component])[sweep]]
        targets, weights = store.exits(rows, ExitSearch(component, core, core, limits))
        unknown[rows] = weights[:, 0]
        known = joined(
            known, Edges(rows, targets[:, 0], weights[:, 0]).only(targets[:, 0] != NOBODY)
        )
        chosen, parent = _choose(known, component, len(sizes), int(sizes.argmax()))
        if len(chosen.weights) == 0:
            return joined(*forest)
        forest.append(chosen)
        component = _roots(parent)[component]
        known = _between(component, known)


def _lightest(edges: Edges, component: Ints, count: int) -> Floats:
    lightest = np.full(count, np.inf)
    for ends in edges.tails, edges.heads:
        np.minimum.at(lightest, component[ends], edges.weights)
    return lightest


def _choose(edges: Edges, component: Ints, count: int, idle: int) -> tuple[Edges, Ints]:
    """Let each component but `idle` take its lightest edge; return these and the forest they form."""
    lightest, none = _lightest(edges, component, count), len(edges.weights)
    # All take the first of equal edges, so the only cycles are pairs that take the same one.
    choice = np.full(count, none)
    for ends in edges.tails, edges.heads:
        ties = np.flatnonzero(edges.weights == lightest[component[ends]])
        np.minimum.at(choice, component[ends[ties]], ties)
    choice[idle] = choice[lightest == np.inf] = none
    takers, parent = np.flatnonzero(choice < none), np.arange(count)
    chosen = edges.only(choice[takers])
    parent[takers] = component[chosen.tails] + component[chosen.heads] - takers
    leads_pair = takers[(parent[parent[takers]] == takers) & (takers < parent[takers])]
    parent[leads_pair] = leads_pair
    return chosen, parent


def _anchor_beyond_lists(store: Store, tree: DensityTree, lists: Neighbours) -> None:
    """Correct the anchors of the entities whose list ends before their reach."""
    sweep, n = store.sweep(), len(tree.core)
    rows = sweep[(lists.distances[:, -1] < tree.reach)[sweep]]
    if len(rows):
        everyone = np.arange(n, dtype=np.int32)
        search = ExitSearch(everyone, np.zeros(n), tree.core, tree.reach.copy())
        targets, levels = (column[:, 0] for column in store.exits(rows, search))
        is_lower = (levels < tree.reach[rows]) & (targets != NOBODY)
        tree.anchor[rows[is_lower]], tree.reach[rows[is_lower]] = (
            targets[is_lower],
            levels[is_lower],
        )
