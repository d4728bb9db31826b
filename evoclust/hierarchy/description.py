"""All that the networks read of a sample."""

from dataclasses import dataclass

import numpy as np

from evoclust._support.arrays import Floats
from evoclust._support.kernels import map_threads
from evoclust.hierarchy.linkage import tree_builders
from evoclust.hierarchy.merge_features import merge_features
from evoclust.hierarchy.merge_statistics import Links
from evoclust.hierarchy.neighbour_graph import NeighbourGraph, neighbour_graph
from evoclust.hierarchy.point_features import data_features, point_features
from evoclust.hierarchy.sample import Sample
from evoclust.hierarchy.tree import Tree


@dataclass(frozen=True)
class Description:
    """A sample's graph and trees, from which features are made on request, as they are large."""

    graph: NeighbourGraph
    links: Links
    trees: list[Tree]
    overall: Floats

    @classmethod
    def of(cls, sample: Sample) -> "Description":
        """Build the graph and the trees."""
        graph = neighbour_graph(sample)
        trees = map_threads(lambda build: build(), tree_builders(graph), 1000 * len(sample))
        return cls(graph, Links.of(graph), trees, data_features(graph))

    def of_merges(self, which: int) -> Floats:
        """Return the features of the merges of one tree."""
        return self._beside_overall(merge_features(self.graph, self.links, self.trees, which))

    def of_points(self) -> Floats:
        """Return the features of the points."""
        return self._beside_overall(point_features(self.graph, self.trees))

    def _beside_overall(self, columns: list[Floats]) -> Floats:
        table = np.empty((len(columns) + len(self.overall), len(columns[0])), np.float32)
        for row, column in zip(table, [*columns, *self.overall], strict=True):
            row[:] = column
        return table.T
