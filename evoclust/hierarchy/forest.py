"""Five cluster trees over a sample, since none suits all data."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from evoclust._support.arrays import Floats
from evoclust.hierarchy.linkage import Links, average_linkage, connected, merges_along, ward_linkage
from evoclust.hierarchy.neighbour_graph import ADAPTIVE, DENSITY, NeighbourGraph
from evoclust.hierarchy.tree import Tree
from evoclust.hierarchy.whitening import CANDIDATES, Whitened

BY_ADAPTIVE, BY_DENSITY, BY_WARD, BY_SHARED, BY_REACHABILITY = range(5)
"""The places of the trees."""


def tree_builders(graph: NeighbourGraph, white: Whitened) -> list[Callable[[], Tree]]:
    """Return a function for each tree, so that threads can share the work.

    The trees are average linkage on adaptive and on density affinities; in whitened coordinates,
    Ward's method and average linkage on shared neighbours; and single linkage under mutual
    reachability.
    """
    sample, points = graph.sample, graph.sample.embedding.points
    ones, near = np.ones(len(sample)), graph.neighbours[:, :CANDIDATES]
    tails = np.arange(len(sample), dtype=np.int32).repeat(CANDIDATES)
    links = connected(tails, near.ravel(), points)

    def by_affinity(kind: int) -> Tree:
        return average_linkage(links, graph.affinities[:, :CANDIDATES, kind].ravel(), ones, points)

    def by_ward() -> Tree:
        shares = graph.affinities[:, :CANDIDATES, ADAPTIVE]
        return ward_linkage(links, sample.weights, _smoothed(white.points, links, shares))

    def by_shared() -> Tree:
        own = connected(tails, white.neighbours.ravel(), points)
        return average_linkage(own, white.affinities.ravel(), ones, points)

    return [
        partial(by_affinity, ADAPTIVE),
        partial(by_affinity, DENSITY),
        by_ward,
        by_shared,
        partial(_by_reachability, graph, links),
    ]


def _smoothed(points: Floats, links: Links, affinities: Floats) -> Floats:
    """Move each point most of the way to its neighbours' mean, which draws clusters together."""
    ends = links.tails[: affinities.size], links.heads[: affinities.size]
    weights = sparse.coo_array((affinities.ravel() + 1e-12, ends), [len(points)] * 2)
    degrees = weights.sum(axis=0) + weights.sum(axis=1)
    means: Floats = (weights @ points + weights.T @ points) / degrees[:, None]
    return points + 0.75 * (means - points)


def _by_reachability(graph: NeighbourGraph, links: Links) -> Tree:
    (tails, heads), logs, core = links[:2], graph.logs[:, :CANDIDATES].ravel(), graph.logs[:, 2]
    bridges = graph.sample.distances(tails[len(logs) :], heads[len(logs) :])
    logs = np.append(logs, graph.log_length(bridges))
    order = np.argsort(np.maximum(logs, np.maximum(core[tails], core[heads])) + 1e-6 * logs)
    return Tree.of(merges_along(tails[order], heads[order], len(core)))
