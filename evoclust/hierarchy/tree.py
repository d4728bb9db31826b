"""A binary cluster tree, laid out so that each node's points are consecutive."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.forest import follow
from evoclust._support.kernels import kernel

_MOST_PAIRS = 96
_GOLDEN = (5**0.5 - 1) / 2


class Tree(NamedTuple):
    """Nodes 0 to n - 1 are the points, and node n + m is made by merge m, as in SciPy's linkage.

    Attributes:
        children: The two nodes of each merge, the larger first.
        sizes: The number of points in each node.
        starts: Where each node's points begin in `order`.
        order: The points, from left to right.
        ancestors: A sparse table (Bender and Farach-Colton, 2000) of the last merge among the
            `2 ** row` gaps that follow each place in `order`.
    """

    children: Ints
    sizes: Ints
    starts: Ints
    order: Ints
    ancestors: Ints

    @classmethod
    def of(cls, children: Ints) -> "Tree":
        """Lay out the merges, of which each comes after those of its children."""
        n, children = len(children) + 1, children.astype(np.int32)
        sizes, starts = np.ones(2 * n - 1, np.int32), np.zeros(2 * n - 1, np.int32)
        _lay_out(children, sizes, starts)
        order = np.empty(n, np.int32)
        order[starts[:n]] = np.arange(n)
        ancestors = np.zeros((n.bit_length(), n), np.int32)
        ancestors[0, starts[children[:, 1]] - 1] = np.arange(n - 1)
        for row in range(1, len(ancestors)):
            half, above = 1 << (row - 1), ancestors[row - 1]
            np.maximum(above[:-half], above[half:], out=ancestors[row, :-half])
        return cls(children, sizes, starts, order, ancestors)

    def joining(self, first: Ints, second: Ints) -> Ints:
        """Return the merge that joins each pair of different points."""
        merges = np.empty(len(first), np.int32)
        _joining(self.ancestors, self.starts.take(first), self.starts.take(second), merges)
        return merges

    def sums(self, of_points: Floats | None = None, of_merges: Floats | None = None) -> Floats:
        """Return, for every node, the sum of the rows of the points and merges inside it."""
        n, given = len(self.order), of_merges if of_points is None else of_points
        assert given is not None
        totals = np.zeros((2 * n - 1, *given.shape[1:]))
        totals[:n] = 0 if of_points is None else of_points
        totals[n:] = 0 if of_merges is None else of_merges
        _add_up(self.children, totals.reshape(2 * n - 1, -1))
        return totals

    def best_inside(self, values: Floats) -> Ints:
        """Return, for every node, the node with the largest value among it and those below."""
        best = np.arange(len(values), dtype=np.int32)
        _best_inside(self.children, values.astype(float), best)
        return best

    def parents(self) -> Ints:
        """Return each node's parent; the root is its own."""
        n = len(self.order)
        parents = np.full(2 * n - 1, 2 * n - 2, np.int32)
        parents[self.children] = np.arange(n, 2 * n - 1)[:, None]
        return parents

    def next_large(self) -> Ints:
        """Return, for each merge, the first node above it that adds at least a quarter."""
        parents, n = self.parents(), len(self.order)
        has_peer = self.sizes[parents] >= 1.25 * self.sizes
        return parents[follow(np.where(has_peer, np.arange(2 * n - 1), parents))][n:]


class Across(NamedTuple):
    """Evenly spread pairs of points across each merge of a tree, more for the larger merges.

    Attributes:
        first: The point in the larger side.
        second: The point in the smaller.
        offsets: Where each merge's pairs begin.
        joins: For each of some other trees, the merge that joins each pair there.
    """

    first: Ints
    second: Ints
    offsets: Ints
    joins: list[Ints]

    @classmethod
    def of(cls, tree: Tree, others: list[Tree], points: Ints | None = None) -> "Across":
        """Draw the pairs of a tree, whose leaves may be only some `points` of the others'."""
        sizes, starts = tree.sizes[tree.children].astype(np.int64), tree.starts[tree.children]
        counts = np.minimum(sizes.prod(axis=1), np.minimum(2 + 2 * sizes[:, 1], _MOST_PAIRS))
        offsets, order = (
            counts.cumsum() - counts,
            tree.order if points is None else points[tree.order],
        )
        ranks = np.arange(counts.sum()) - offsets.repeat(counts) + 0.5
        first, second = (
            order[
                starts[:, side].repeat(counts) + (share * sizes[:, side].repeat(counts)).astype(int)
            ]
            for side, share in enumerate((ranks / counts.repeat(counts), ranks * _GOLDEN % 1))
        )
        return cls(first, second, offsets, [other.joining(first, second) for other in others])

    def means(self, values: Floats) -> Floats:
        """Return each merge's mean of a value for each pair."""
        means: Floats = np.add.reduceat(values, self.offsets) / np.diff(
            self.offsets, append=len(values)
        )
        return means


@kernel
def last_merge(ancestors: Ints, left: int, right: int) -> int:
    """Return the merge that joins the places `left < right` of the order."""
    row = 0
    while 2 << row <= right - left:
        row += 1
    merge: int = max(ancestors[row, left], ancestors[row, right - (1 << row)])
    return merge


@kernel
def _joining(ancestors: Ints, first: Ints, second: Ints, merges: Ints) -> None:
    for pair in range(len(merges)):
        a, b = first[pair], second[pair]
        merges[pair] = last_merge(ancestors, min(a, b), max(a, b))


@kernel
def _lay_out(children: Ints, sizes: Ints, starts: Ints) -> None:
    n = len(children) + 1
    for merge in range(n - 1):
        a, b = children[merge, 0], children[merge, 1]
        if sizes[a] < sizes[b] or (sizes[a] == sizes[b] and a > b):
            children[merge, 0], children[merge, 1] = b, a
        sizes[n + merge] = sizes[a] + sizes[b]
    for merge in range(n - 2, -1, -1):
        a, b = children[merge, 0], children[merge, 1]
        starts[a], starts[b] = starts[n + merge], starts[n + merge] + sizes[a]


@kernel
def _add_up(children: Ints, totals: Floats) -> None:
    n = len(children) + 1
    for merge in range(n - 1):
        a, b = children[merge, 0], children[merge, 1]
        for column in range(totals.shape[1]):
            totals[n + merge, column] += totals[a, column] + totals[b, column]


@kernel
def _best_inside(children: Ints, values: Floats, best: Ints) -> None:
    n = len(children) + 1
    for merge in range(n - 1):
        for side in range(2):
            rival = best[children[merge, side]]
            if values[rival] > values[best[n + merge]]:
                best[n + merge] = rival
