"""Keep a store's neighbour lists and density trees, and choose how to build each."""

from functools import cached_property
from threading import Lock

import numpy as np
from cachetools import LRUCache

from evoclust.arrays import Floats, Ints
from evoclust.kernels import map_ranges, map_threads
from evoclust.relation.density import DensityTree, tree_of_matrix, unconnected
from evoclust.relation.inputs import read_only
from evoclust.relation.memory import require_memory
from evoclust.relation.neighbours import NOBODY, Neighbours, no_neighbours
from evoclust.relation.spanning import tree_below, tree_of_store
from evoclust.relation.store import ALL, Store

SMALL = 1200
"""Up to this many entities, all distances are kept in a matrix of their own."""

# A larger MinPts makes do with short lists, since long ones would rival the matrix in size.
_LONGEST_LIST, _SHORT_LIST = 256, 32
_LIST_BYTES, _TREE_BYTES, _BUILDING_BYTES = 12, 32, 250
_TREE_CACHE_BYTES, _FEWEST_TREES = 2**27, 16
WAY_OUT = "Cluster a sample and predict the rest, or ask for fewer neighbours."


class Index:
    """The caches of one store. Threads may share it, and no result depends on what is cached."""

    def __init__(self, store: Store) -> None:
        self.store, self._n = store, store.size
        self._lists = no_neighbours(self._n, 0)
        room = max(_FEWEST_TREES, _TREE_CACHE_BYTES // (_TREE_BYTES * self._n + 1000))
        self._trees: LRUCache[int, DensityTree] = LRUCache(room)
        self._lists_lock, self._trees_lock = Lock(), Lock()

    def lists(self, k: int) -> Neighbours:
        """Return neighbour lists at least `k` long."""
        with self._lists_lock:
            if self._lists.indices.shape[1] < k:
                what = f"{k:,} neighbours of each of {self._n:,} entities"
                require_memory(_LIST_BYTES * self._n * k, what, WAY_OUT)
                self._lists = self.store.gather(
                    lambda rows: self._padded(rows, k), self.store.sweep(), k
                )
            return self._lists

    def _padded(self, rows: Ints, k: int) -> Neighbours:
        found = self.store.nearest(rows, k)
        np.copyto(found.indices, rows[:, None], where=found.indices == NOBODY)
        return found

    def trees(self, ladder: list[int]) -> list[DensityTree]:
        """Return a tree for each MinPts, building the largest first so that the others can use it."""
        with self._trees_lock:
            trees = {rung: self._trees[rung] for rung in ladder if rung in self._trees}
        if missing := sorted(set(ladder) - set(trees), reverse=True):
            require_memory(
                (_BUILDING_BYTES + _TREE_BYTES * len(missing)) * self._n,
                f"the density trees of {self._n:,} entities",
                WAY_OUT,
            )
            first = self._build(missing[0])
            rest = map_threads(self._build, missing[1:], 200 * self._n * (len(missing) - 1))
            trees.update(zip(missing, [first, *rest], strict=True))
        return [trees[rung] for rung in ladder]

    def _build(self, min_pts: int) -> DensityTree:
        if min_pts > self.store.degree():
            tree = unconnected(np.full(self._n, np.inf))
        elif self._n <= SMALL:
            matrix, ranked = self._matrix_and_ranked
            tree = tree_of_matrix(matrix, ranked[:, min_pts].copy())
        elif min_pts > _LONGEST_LIST:
            lists = Neighbours(*(part[:, :_SHORT_LIST].copy() for part in self.lists(_SHORT_LIST)))
            tree = tree_of_store(self.store, lists, _SHORT_LIST, self._kth_distances(min_pts))
        else:
            tree = self._tree_from_lists(min_pts)
        tree = DensityTree(*map(read_only, tree))
        with self._trees_lock:
            self._trees[min_pts] = tree
        return tree

    def _tree_from_lists(self, min_pts: int) -> DensityTree:
        lists = self.lists(max(min_pts, 1))
        length = lists.indices.shape[1]
        core = lists.distances[:, min_pts - 1].copy() if min_pts else np.zeros(self._n)
        with self._trees_lock:
            above = min((rung for rung in self._trees if min_pts < rung <= length), default=None)
            upper = None if above is None else self._trees[above]
        if above is None or upper is None:
            return tree_of_store(self.store, lists, length, core)
        return tree_below(upper, lists, above, core)

    @cached_property
    def _matrix_and_ranked(self) -> tuple[Floats, Floats]:
        matrix = self.store.block(self.store.sweep(), ALL)
        np.fill_diagonal(matrix, 0)
        ranked = matrix.copy()
        map_ranges(lambda start, stop: ranked[start:stop].sort(), self._n, 4 * matrix.size)
        return matrix, ranked

    def _kth_distances(self, k: int) -> Floats:
        """Return each entity's distance to its `k`-th nearest other, without keeping the lists."""
        store, distances = self.store, np.empty(self._n)

        def by_lists(rows: Ints) -> None:
            distances[rows] = store.nearest(rows, k).distances[:, -1]

        def by_blocks(rows: Ints) -> None:
            block = store.block(rows, ALL)
            block[np.arange(len(rows)), rows] = 0
            block.partition(k)
            distances[rows] = block[:, k]

        if k * k < 16 * self._n:  # filling a list takes about k² steps
            store.map_chunks(by_lists, store.sweep(), store.search_width(k))
        else:
            store.map_chunks(by_blocks, store.sweep(), self._n)
        return distances
