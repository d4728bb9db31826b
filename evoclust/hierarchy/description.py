"""All that the networks read of a sample, and their opinions of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from evoclust._support.arrays import Floats
from evoclust._support.kernels import map_threads
from evoclust.hierarchy.context import Context
from evoclust.hierarchy.forest import tree_builders
from evoclust.hierarchy.merge_features import merge_features
from evoclust.hierarchy.merge_statistics import Links, measure
from evoclust.hierarchy.neighbour_graph import NeighbourGraph, neighbour_graph
from evoclust.hierarchy.network import Stage
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.point_features import data_features, point_features
from evoclust.hierarchy.sample import Sample
from evoclust.hierarchy.tree import Across, Tree
from evoclust.hierarchy.whitening import whitened

_STEPS_PER_POINT = 1000
UNRESOLVED = 0.02
"""About the least probability that the networks tell from 0."""


@dataclass(frozen=True)
class Description:
    """A sample's graph and trees, with tables of features.

    Attributes:
        graph: The neighbour graph.
        trees: The trees over it.
        across: For each tree, a sample of the pairs across its merges.
        tables: A row for each merge of each tree, and last a row for each point.
    """

    graph: NeighbourGraph
    trees: list[Tree]
    across: list[Across]
    tables: list[Floats]

    @classmethod
    def of(cls, sample: Sample) -> "Description":
        """Build the graph and the trees, and describe them."""
        spread = partial(map_threads, work=_STEPS_PER_POINT * len(sample))
        graph, white = neighbour_graph(sample), whitened(sample)
        trees = spread(lambda build: build(), tree_builders(graph, white))
        across = spread(lambda tree: Across.of(tree, trees), trees)
        links, overall = Links.of(graph), data_features(graph)

        def table(which: int) -> Floats:
            if which == len(trees):
                return _table(point_features(graph, trees), overall)
            measured = measure(graph, white, links, trees, which, across[which])
            columns = merge_features(graph, trees[which], measured)
            return _table(columns, np.append(np.arange(len(trees)) == which, overall))

        return cls(graph, trees, across, spread(table, range(len(trees) + 1)))

    def opinion(self, stage: Stage) -> Pairs:
        """Return the probabilities that a stage's networks give."""
        networks, weights = (
            [stage.merge] * len(self.trees) + [stage.point],
            self.graph.sample.weights,
        )
        *together, membership = map_threads(
            lambda which: networks[which](self.tables[which]),
            range(len(networks)),
            _STEPS_PER_POINT * len(weights),
        )
        return Pairs(self.trees, [_faded(each) for each in together], membership, weights)

    def with_context(self, first: Pairs, count: int | None = None) -> "Description":
        """Return the description with what follows from a first opinion, and last from a count."""
        context = Context(self.graph, self.across, first)

        def table(which: int) -> Floats:
            of_merges = which < len(self.trees)
            columns = context.of_merges(which) if of_merges else context.of_points()
            parts = [self.tables[which].T, _table(columns, context.overall).T]
            counted = context.of_count(which, count) if count and of_merges else ()
            return np.vstack([*parts, *counted], dtype=np.float32).T

        tables = map_threads(table, range(len(self.tables)), _STEPS_PER_POINT * len(first.weights))
        return Description(self.graph, self.trees, self.across, tables)


def _faded(together: Floats) -> Floats:
    """Send the smallest probabilities toward 0.

    Training cannot tell one in a thousand from one in a million, and among many points the first,
    times all their pairs, would outweigh the pairs that do belong together.
    """
    faded: Floats = together * together / (together + UNRESOLVED * (1 - together))
    return faded


def _table(varying: Iterable[Floats], constant: Floats) -> Floats:
    columns = list(varying)
    table = np.empty((len(columns) + len(constant), len(columns[0])), np.float32)
    for row, column in zip(table, [*columns, *constant], strict=True):
        row[:] = column
    return table.T
