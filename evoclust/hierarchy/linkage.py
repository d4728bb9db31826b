"""Agglomerative clustering along the links of a sparse graph."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.forest import follow, root_of
from evoclust._support.kernels import kernel, summing_kernel
from evoclust.hierarchy.tree import Tree
from evoclust.relation import Relation
from evoclust.relation.trees.linkage import stable_order

_BRIDGES = 8


class Links(NamedTuple):
    """Links, and the order that lists them in both directions by point, from `starts[i]` on."""

    tails: Ints
    heads: Ints
    starts: Ints
    by_point: Ints


class _Adjacency(NamedTuple):
    """The links at each point, from `starts[i]` on: their far ends and their affinities."""

    starts: Ints
    ends: Ints
    weights: Floats


class _Clusters(NamedTuple):
    """The mass, centre and variance of each cluster, kept at its representative point."""

    masses: Floats
    centres: Floats
    variances: Floats


def average_linkage(links: Links, affinities: Floats, masses: Floats, centres: Floats) -> Tree:
    """Merge by the mean affinity across, and where there is none, by the centres' distance."""
    return _agglomerate(links, affinities, masses, centres, is_ward=False)


def ward_linkage(links: Links, masses: Floats, centres: Floats) -> Tree:
    """Merge the linked clusters that add least to the squared error (Ward, 1963)."""
    return _agglomerate(links, np.empty(0), masses, centres, is_ward=True)


def merges_along(tails: Ints, heads: Ints, n: int) -> Ints:
    """Return the merges that links make, taken in order, as in Kruskal's algorithm."""
    everyone, children = np.arange(n, dtype=np.int32), np.empty((n - 1, 2), np.int32)
    _kruskal(tails.astype(np.int32), heads.astype(np.int32), everyone, everyone.copy(), children)
    return children


def connected(tails: Ints, heads: Ints, points: Floats) -> Links:
    """Add links between components whose centres are near, until the graph is connected."""
    parents, parts = np.arange(len(points), dtype=np.int32), [np.array([tails, heads], np.int32)]
    while True:
        tails, heads = parts[-1]
        _kruskal(tails, heads, parents, parents.copy(), np.empty((len(points), 2), np.int32))
        roots, component = np.unique(follow(parents), return_inverse=True)
        if len(roots) == 1:
            break
        centres = np.column_stack([np.bincount(component, axis) for axis in points.T])
        near = Relation(centres / np.bincount(component)[:, None], "sqeuclidean")
        nearest = near.neighbours(_BRIDGES).indices
        parts.append(np.array([roots.repeat(nearest.shape[1]), roots[nearest.ravel()]]))
    both = np.hstack(parts)
    starts = np.append(0, np.bincount(both.ravel(), minlength=len(points)).cumsum())
    return Links(both[0], both[1], starts, stable_order(both.ravel()))


@kernel
def _kruskal(tails: Ints, heads: Ints, parents: Ints, nodes: Ints, children: Ints) -> None:
    merges = 0
    for link in range(len(tails)):
        a, b = root_of(parents, tails[link]), root_of(parents, heads[link])
        if a != b:
            children[merges, 0], children[merges, 1] = nodes[a], nodes[b]
            parents[max(a, b)], nodes[min(a, b)] = min(a, b), len(parents) + merges
            merges += 1


class _Lists(NamedTuple):
    """A cluster's links fill its points' stretches of the adjacency, which are chained."""

    stops: Ints
    following: Ints
    parents: Ints
    seen: Ints
    totals: Floats


def _agglomerate(
    graph: Links, affinities: Floats, masses: Floats, centres: Floats, is_ward: bool
) -> Tree:
    n = len(masses)
    clusters = _Clusters(masses.copy(), centres.copy(), np.zeros(n))
    weights = np.tile(np.pad(affinities, (0, len(graph.tails) - len(affinities))), 2)
    ends = np.append(graph.heads, graph.tails)
    links = _Adjacency(graph.starts, ends.take(graph.by_point), weights.take(graph.by_point))
    everyone, nobody = np.arange(n, dtype=np.int32), np.full(n, -1, np.int32)
    lists = _Lists(links.starts[1:].copy(), nobody, everyone, nobody.copy(), np.full(n, -1.0))
    children = np.empty((n - 1, 2), np.int32)
    _follow_chains(links, lists, clusters, is_ward, everyone.copy(), nobody.copy(), children)
    return Tree.of(children)


@kernel
def _follow_chains(
    links: _Adjacency,
    lists: _Lists,
    clusters: _Clusters,
    is_ward: bool,
    nodes: Ints,
    chain: Ints,
    children: Ints,
) -> None:
    """Merge clusters by the nearest-neighbour chain algorithm (Murtagh, 1983)."""
    (masses, centres, variances), n = clusters, len(nodes)
    length = merges = start = 0
    while merges < n - 1:
        if length == 0:
            start = (start + 1) % n
            chain[0], length = start, int(lists.parents[start] == start)
            continue
        a = chain[length - 1]
        b = _nearest(links, lists, clusters, is_ward, a)
        place = length - 2
        while place >= 0 and chain[place] != b:
            place -= 1
        if place < 0:
            chain[length] = b
            length += 1
            continue
        children[merges, 0], children[merges, 1] = nodes[a], nodes[b]
        nodes[a], lists.parents[b], length = n + merges, a, place
        merges += 1
        share = masses[b] / (masses[a] + masses[b])
        apart = _squared_gap(centres, a, b)
        variances[a] += share * (variances[b] - variances[a] + (1 - share) * apart)
        for axis in range(centres.shape[1]):
            centres[a, axis] += share * (centres[b, axis] - centres[a, axis])
        masses[a] += masses[b]
        while lists.following[a] >= 0:
            a = lists.following[a]
        lists.following[a] = b


@kernel
def _nearest(links: _Adjacency, lists: _Lists, clusters: _Clusters, is_ward: bool, own: int) -> int:
    """Leave a cluster one link to each neighbouring cluster, and return the nearest of those."""
    (starts, ends, weights), (stops, following, parents, seen, totals) = links, lists
    masses, centres, variances = clusters
    count, stretch = 0, own
    while stretch >= 0:
        for link in range(starts[stretch], stops[stretch]):
            other = root_of(parents, ends[link])
            if other != own:
                if totals[other] < 0:
                    seen[count], totals[other] = other, 0.0
                    count += 1
                totals[other] += weights[link]
        stretch = following[stretch]

    nearest, least, stretch, link = -1, np.inf, own, starts[own]
    for place in range(count):
        other = seen[place]
        if link == starts[stretch + 1]:
            stops[stretch], stretch = link, following[stretch]
            link = starts[stretch]
        ends[link], weights[link], totals[other] = other, totals[other], -1.0
        if weights[link] > 0:
            cost = -weights[link] / (masses[own] * masses[other])
        elif is_ward:
            cost = _squared_gap(centres, own, other) / (1 / masses[own] + 1 / masses[other])
        else:
            cost = _squared_gap(centres, own, other) + (variances[own] + variances[other])
        if cost < least or (cost == least and other < nearest):
            nearest, least = other, cost
        link += 1
    stops[stretch], following[stretch] = link, -1
    return nearest


@summing_kernel
def _squared_gap(centres: Floats, a: int, b: int) -> float:
    total = 0.0
    for axis in range(centres.shape[1]):
        total += (centres[a, axis] - centres[b, axis]) ** 2
    return total
