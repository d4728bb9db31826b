"""Keep a store's neighbour lists and density trees, and choose how to build each."""

from functools import cached_property
from threading import Lock

import numpy as np
from cachetools import LRUCache

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import map_ranges, map_threads, thread_count
from evoclust._support.memory import require_memory
from evoclust.relation.search.neighbours import Neighbours, no_neighbours
from evoclust.relation.storage.inputs import read_only
from evoclust.relation.storage.store import Store, chunks
from evoclust.relation.trees.cores import weighted_cores
from evoclust.relation.trees.density import DensityTree, tree_of_matrix, unconnected
from evoclust.relation.trees.spanning import tree_below, tree_of_store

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
        if k * k < 300 * self._n:  # filling a list takes about k² steps
            indices, distances = self.store.nearest(rows, k)
        else:
            block = self.store.to_others(rows)
            indices = block.argsort(kind="stable")[:, :k]
            distances = np.take_along_axis(block, indices, axis=1)
        np.copyto(indices, rows[:, None], where=distances == np.inf)
        return Neighbours(indices, distances)

    def trees(self, ladder: list[int]) -> list[DensityTree]:
        """Return a tree for each MinPts, building the largest first for the others to use."""
        with self._trees_lock:
            trees = {rung: self._trees[rung] for rung in ladder if rung in self._trees}
        if missing := sorted(set(ladder) - set(trees), reverse=True):
            what = f"the density trees of {self._n:,} entities"
            require_memory(self._bytes_per_entity(missing) * self._n, what, WAY_OUT)
            first = self._build(missing[0])
            rest = map_threads(self._build, missing[1:], 200 * self._n * (len(missing) - 1))
            trees.update(zip(missing, [first, *rest], strict=True))
        return [trees[rung] for rung in ladder]

    def _bytes_per_entity(self, ladder: list[int]) -> int:
        longest = ladder[0] if ladder[0] <= _LONGEST_LIST else _SHORT_LIST
        lists = _LIST_BYTES * longest if longest > self._lists.indices.shape[1] else 0
        building = _BUILDING_BYTES * min(len(ladder), thread_count())
        return lists + building + _TREE_BYTES * len(ladder)

    def _build(self, min_pts: int) -> DensityTree:
        if min_pts > self.store.degree():
            tree = unconnected(np.full(self._n, np.inf))
        elif self._n <= SMALL:
            tree = tree_of_matrix(self._matrix, self._core(min_pts))
        elif min_pts > _LONGEST_LIST:
            tree = tree_of_store(self.store, self._short_lists(), self._core(min_pts))
        else:
            tree = self._tree_from_lists(min_pts)
        tree = DensityTree(*map(read_only, tree))
        with self._trees_lock:
            self._trees[min_pts] = tree
        return tree

    def weighted_tree(self, min_pts: int, weights: Floats) -> DensityTree:
        """Build the tree of entities that each count as `weights` says; it is not kept."""
        lists = self._short_lists()
        core = weighted_cores(self.store, lists, weights, min_pts + 1)
        if self._n <= SMALL:
            return DensityTree(*map(read_only, tree_of_matrix(self._matrix, core)))
        return DensityTree(*map(read_only, tree_of_store(self.store, lists, core)))

    def _short_lists(self) -> Neighbours:
        k = min(_SHORT_LIST, self._n - 1)
        indices, distances = self.lists(k)
        return Neighbours(indices[:, :k].copy(), distances[:, :k].copy())

    def _tree_from_lists(self, min_pts: int) -> DensityTree:
        lists, core = self.lists(max(min_pts, 1)), self._core(min_pts)
        with self._trees_lock:
            above = [rung for rung in self._trees if min_pts < rung <= lists.indices.shape[1]]
            upper = self._trees[min(above)] if above else None
        if upper is None:
            return tree_of_store(self.store, lists, core)
        return tree_below(upper, lists, min(above), core)

    @cached_property
    def _matrix(self) -> Floats:
        return self.store.whole()

    @cached_property
    def _sorted_rows(self) -> Floats:
        rows = self.store.to_others(np.arange(self._n))
        map_ranges(lambda start, stop: rows[start:stop].sort(), self._n, 4 * rows.size)
        return rows

    def least_cores(self) -> Floats:
        """Return the least core distance for each MinPts from 0 to n - 1."""
        if self._n <= SMALL:
            least = self._sorted_rows.min(axis=0)
        else:
            least = np.full(self._n, np.inf)
            for rows in chunks(self.store.sweep(), self._n):
                np.minimum(least, np.sort(self.store.to_others(rows)).min(axis=0), out=least)
        return np.append(0, least[:-1])

    def _core(self, k: int) -> Floats:
        """Return each entity's distance to its `k`-th nearest other, without keeping new lists."""
        if k == 0:
            return np.zeros(self._n)
        if k <= self._lists.distances.shape[1]:
            return self._lists.distances[:, k - 1].copy()
        if self._n <= SMALL:
            return self._sorted_rows[:, k - 1].copy()
        store, distances = self.store, np.empty(self._n)

        def by_lists(rows: Ints) -> None:
            distances[rows] = store.nearest(rows, k).distances[:, -1]

        def by_blocks(rows: Ints) -> None:
            distances[rows] = np.partition(store.to_others(rows), k - 1)[:, k - 1]

        if k * k < 16 * self._n:  # as in _padded, but partitioning a row is cheaper than sorting
            store.map_chunks(by_lists, store.sweep(), store.search_width(k))
        else:
            store.map_chunks(by_blocks, store.sweep(), self._n)
        return distances
