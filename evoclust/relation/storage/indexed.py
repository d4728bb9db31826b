"""Points in few dimensions, searched through a kd-tree."""

from functools import cached_property

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.relation.search import kdtree
from evoclust.relation.search.neighbours import NOBODY, Neighbours, no_neighbours
from evoclust.relation.storage.points import Points
from evoclust.relation.storage.store import ExitSearch


class Indexed(Points):
    """Points under any norm, with a kd-tree."""

    @cached_property
    def _tree(self) -> kdtree.KDTree:
        return kdtree.build(self.points)

    @cached_property
    def _singletons(self) -> kdtree.Marks:
        """Marks under which a search finds plain nearest neighbours."""
        return kdtree.mark(self._tree, np.arange(self.size, dtype=np.int32), np.zeros(self.size))

    def sweep(self) -> Ints:
        """Return the tree's order, in which successive searches visit the same nodes."""
        self._singletons  # noqa: B018 (built once, and not by each thread)
        return self._tree.order

    def search_width(self, k: int) -> int:
        """Count the list and a few leaves."""
        return k + 4 * kdtree.LEAF

    def nearest(self, rows: Ints, k: int) -> Neighbours:
        """Search the tree."""
        return self._nearest(self.points[rows], rows, k)

    def nearest_to(self, new: Floats, k: int) -> Neighbours:
        """Search the tree, as members of a component that no stored point is in."""
        return self._nearest(new, np.full(len(new), self.size), k)

    def _nearest(self, points: Floats, components: Ints, k: int) -> Neighbours:
        count = len(points)
        slots, limits = np.arange(count, dtype=np.int32), np.full(count, np.inf)
        asked = kdtree.Queries(points, components.astype(np.int32), np.zeros(count), slots, limits)
        indices, totals = self._search(self._singletons, asked, k)
        return Neighbours(indices, self.norm.to_distance(totals))

    def exits(self, rows: Ints, search: ExitSearch) -> Neighbours:
        """Search the tree, passing over the nodes that lie within one's own component."""
        floor, core, limits = map(self.norm.to_total, (search.floor, search.core, search.limits))
        marks = kdtree.mark(self._tree, search.component, core)

        def find(some: Ints) -> Neighbours:
            i, own = rows[some], search.component[rows[some]]
            j, totals = self._search(
                marks, kdtree.Queries(self.points[i], own, floor[i], own, limits), 1
            )
            # A core distance may not survive the way to a total and back to the last bit.
            is_core = (j != NOBODY) & (totals == np.maximum(floor[i, None], core[j]))
            cores = np.maximum(search.floor[i, None], search.core[j])
            return Neighbours(j, np.where(is_core, cores, self.norm.to_distance(totals)))

        return self.gather(find, np.arange(len(rows)), 1)

    def _search(self, marks: kdtree.Marks, asked: kdtree.Queries, k: int) -> Neighbours:
        found = no_neighbours(len(asked.points), k)
        kdtree.search(self._tree, marks, self.norm.total, asked, *found)
        return found

    def largest(self) -> float:
        """Search the tree for points farther apart than a sample's farthest."""
        tree, kind = self._tree, self.norm.total
        start = kdtree.largest_total(tree, kind, self.points[:: 1 + self.size // 256].copy(), 0.0)
        totals = self.map_chunks(
            lambda rows: kdtree.largest_total(tree, kind, self.points[rows], start),
            self.sweep(),
            self.search_width(1),
        )
        return float(self.norm.to_distance(np.array(totals)).max())
