"""Points in few dimensions, searched through a kd-tree."""

from functools import cached_property

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.relation import kdtree
from evoclust.relation.neighbours import Neighbours, no_neighbours
from evoclust.relation.points import Points
from evoclust.relation.store import ExitSearch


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

    def _nearest(self, queries: Floats, components: Ints, k: int) -> Neighbours:
        count = len(queries)
        return self._search(
            self._singletons,
            queries,
            components,
            np.zeros(count),
            np.full(count, np.inf),
            np.arange(count),
            k,
        )

    def exits(self, rows: Ints, search: ExitSearch) -> Neighbours:
        """Search the tree, passing over the nodes that lie within one's own component."""
        to_total = self.norm.to_total
        marks = kdtree.mark(self._tree, search.component, to_total(search.core))
        # The threads share the limits. A lost update only makes a later search longer.
        limits = np.array(to_total(search.limits))

        def find(some: Ints) -> Neighbours:
            i = rows[some]
            own = search.component[i]
            return self._search(
                marks, self.points[i], own, to_total(search.floor[i]), limits, own, 1
            )

        return self.gather(find, np.arange(len(rows)), 1)

    def _search(
        self,
        marks: kdtree.Marks,
        queries: Floats,
        components: Ints,
        floors: Floats,
        limits: Floats,
        slots: Ints,
        k: int,
    ) -> Neighbours:
        indices, totals = no_neighbours(len(queries), k)
        kdtree.search(
            self._tree,
            marks,
            self.norm.total,
            queries,
            components.astype(np.int32),
            floors,
            limits,
            slots.astype(np.int32),
            indices,
            totals,
        )
        return Neighbours(indices, self.norm.to_distance(totals))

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
