"""A kd-tree whose one search finds both nearest neighbours and exits from components.

Node 1 is the root and node `v` has the children `2v` and `2v + 1`. Leaves are full tiles, filled
from the left, so the nodes at the right end may be empty.
"""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.relation.search.neighbours import insert
from evoclust.relation.search.norms import START, add_gap, tile_totals

LEAF = 64
_DEEPEST = 64


class KDTree(NamedTuple):
    """The points in tree order, their coordinates leaf by leaf, and each node's two corners."""

    order: Ints
    tiles: Floats
    boxes: Floats


class Marks(NamedTuple):
    """A component and a core total for each point in tree order, and a summary for each node.

    A node has the component of its `densest` point, and two `least` core totals: of all its points,
    and of those outside that component.
    """

    component: Ints
    core: Floats
    densest: Ints
    least: Floats


class Queries(NamedTuple):
    """The points to search from. Query `q` obeys, and may lower, the limit `limits[slots[q]]`."""

    points: Floats
    components: Ints
    floors: Floats
    slots: Ints
    limits: Floats


def build(points: Floats) -> KDTree:
    """Split all nodes of a level at once, each along its widest axis."""
    n, dimensions = points.shape
    levels = ((n - 1) // LEAF).bit_length()
    order, axes = np.arange(n), np.ascontiguousarray(points.T)
    boxes = np.full((2 << levels, 2, dimensions), np.inf)
    for level in range(levels + 1):
        span = LEAF << (levels - level)
        starts = np.arange(0, n, span)
        low, high = np.minimum.reduceat(axes, starts, 1), np.maximum.reduceat(axes, starts, 1)
        boxes[1 << level :][: len(starts)] = np.stack([low.T, high.T], axis=1)
        if level < levels:
            keys = np.full((len(starts), span), np.inf)
            keys.ravel()[:n] = axes[(high - low).argmax(axis=0).repeat(span)[:n], np.arange(n)]
            moves = (keys.argpartition(span // 2) + starts[:, None]).ravel()
            moves = moves[moves < n]
            order, axes = order[moves], axes.take(moves, axis=1)
    tiles = np.pad(axes, ((0, 0), (0, -n % LEAF)), constant_values=np.inf)
    by_leaf = np.ascontiguousarray(tiles.reshape(dimensions, -1, LEAF).swapaxes(0, 1))
    return KDTree(order, by_leaf.reshape(-1, LEAF), boxes)


def mark(tree: KDTree, component: Ints, core: Floats) -> Marks:
    """Note for each node what its points weigh at least, from inside and outside any component."""
    densest, least = np.full(len(tree.boxes), -1, np.int32), np.full((len(tree.boxes), 2), np.inf)
    marks = Marks(component[tree.order], core[tree.order], densest, least)
    _summarise(marks)
    return marks


@kernel
def _summarise(marks: Marks) -> None:
    """Offer each point to the nodes above it, until one has no use for it."""
    components, cores, densest, least = marks
    for place in range(len(cores)):
        own, core, node = components[place], cores[place], len(least) // 2 + place // LEAF
        while node and core < least[node, int(own != densest[node])]:
            if own != densest[node]:
                least[node, 1] = max(core, least[node, 0])
            if core < least[node, 0]:
                least[node, 0], densest[node] = core, own
            node //= 2


@kernel
def search(
    tree: KDTree, marks: Marks, kind: int, asked: Queries, indices: Ints, weights: Floats
) -> None:
    """List for each query the lightest points outside its component and below its limit.

    A point weighs the most of its total to the query, its core total and the query's floor. A list
    that stays short ends in the limit.
    """
    order, tiles, boxes = tree
    queries, components, floors, slots, limits = asked
    component, core, densest, least = marks
    first_leaf, width, totals = len(boxes) // 2, queries.shape[1], np.empty(LEAF)
    nodes, bounds, near = np.empty(_DEEPEST, np.int64), np.empty(_DEEPEST), np.empty(LEAF, np.int64)
    for q in range(len(queries)):
        own, floor = components[q], floors[q]
        limit, used = limits[slots[q]], 0
        nodes[0], bounds[0], pending = 1, 0.0, 1
        while pending and floor < limit:
            pending -= 1
            node = nodes[pending]
            if max(bounds[pending], least[node, int(densest[node] == own)]) >= limit:
                continue
            if node < first_leaf:
                left = right = 0.0
                for axis in range(width):
                    x = queries[q, axis]
                    left = add_gap(left, _outside(boxes, 2 * node, axis, x), kind)
                    right = add_gap(right, _outside(boxes, 2 * node + 1, axis, x), kind)
                nearer = 2 * node + (right < left)
                nodes[pending], bounds[pending] = nearer ^ 1, max(left, right)
                nodes[pending + 1], bounds[pending + 1] = nearer, min(left, right)
                pending += 2
                continue
            tile_totals(queries, q, tiles, (node - first_leaf) * width, START, kind, totals)
            below = 0
            for t in range(LEAF):  # most leaves hold nothing near, as a vectorised count shows
                below += totals[t] < limit
            if below == 0:
                continue
            below = 0
            for t in range(LEAF):  # listed without a branch, which could not be predicted
                near[np.uint64(below)] = t
                below += totals[t] < limit
            for at in range(below):
                place = (node - first_leaf) * LEAF + near[at]
                weight = max(totals[near[at]], core[place], floor)
                if weight < limit and component[place] != own:
                    insert(indices, weights, q, used, order[place], weight)
                    limit, used = min(limit, weights[q, -1]), used + 1
        weights[q, -1] = limit
        limits[slots[q]] = min(limits[slots[q]], limit)


@kernel
def _outside(boxes: Floats, node: int, axis: int, x: float) -> float:
    return max(boxes[node, 0, axis] - x, x - boxes[node, 1, axis], 0.0)


@kernel
def largest_total(tree: KDTree, kind: int, queries: Floats, largest: float) -> float:
    """Return the largest total from any query to any point, or `largest` if none exceeds it."""
    _, tiles, boxes = tree
    first_leaf, width, totals = len(boxes) // 2, queries.shape[1], np.empty(LEAF)
    nodes = np.empty(_DEEPEST, np.int64)
    for q in range(len(queries)):
        nodes[0], pending = 1, 1
        while pending:
            pending -= 1
            node, bound = nodes[pending], 0.0
            for axis in range(width):
                x = queries[q, axis]
                bound = add_gap(
                    bound, max(x - boxes[node, 0, axis], boxes[node, 1, axis] - x), kind
                )
            if not largest < bound < np.inf:
                continue
            if node < first_leaf:
                nodes[pending], nodes[pending + 1] = 2 * node, 2 * node + 1
                pending += 2
                continue
            tile_totals(queries, q, tiles, (node - first_leaf) * width, START, kind, totals)
            for total in totals:
                if largest < total < np.inf:
                    largest = total
    return largest
