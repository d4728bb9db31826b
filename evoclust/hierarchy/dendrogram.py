"""One tree that holds a partition and its coarser and finer alternatives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust._support.forest import follow
from evoclust.hierarchy.cuts import Cut, is_scrap
from evoclust.hierarchy.linkage import average_linkage, connected, merges_along
from evoclust.hierarchy.model import Model
from evoclust.hierarchy.tree import Across, Tree
from evoclust.relation import Relation

_SURELY_APART = 0.01  # below this probability, only distance says which clusters are nearest
_NEAREST_CLUSTERS, _PAIRS_PER_LINK = 16, 24


@dataclass(frozen=True)
class Dendrogram:
    """A tree in pointer form (Sibson, 1973): each merge links a point of one side to the other.

    Cutting any set of links leaves one more cluster for each.

    Attributes:
        parents: The point that each links to; the root links to itself.
        is_cut: The links that the partition cuts.
        is_noise: The points that it calls noise. They link to the nearest member of a cluster.
        apart: The probability that the two sides of each link do not belong together.
        priorities: How much each link deserves to be cut.
        leaves_scrap: The links inside a cluster that would only cut a scrap off it.
    """

    parents: Ints
    is_cut: Bools
    is_noise: Bools
    apart: Floats
    priorities: Floats
    leaves_scrap: Bools

    @cached_property
    def by_priority(self) -> Ints:
        """The links, from the one that most deserves to be cut; the root has none."""
        return np.argsort(-self.priorities, kind="stable")[:-1]

    def labels(self, is_cut: Bools) -> Ints:
        """Return, for each point, the one whose cut link sets its cluster apart, or the root."""
        return follow(np.where(is_cut, np.arange(len(is_cut), dtype=np.int32), self.parents))

    def partition(self, is_cut: Bools) -> Ints:
        """Return those labels with -1 for noise. A noise point whose link is cut is none."""
        is_root = self.parents == np.arange(len(is_cut))
        return np.where(
            self.is_noise & ~is_cut & ~(is_root & is_cut.any()), NOISE, self.labels(is_cut)
        )

    def sums_below(self, values: Floats) -> Floats:
        """Return, for each point, the sum over it and all whose links lead to it."""
        totals, moves = values.astype(float), self.parents != np.arange(len(values))
        while values.any():
            values = np.bincount(self.parents, values * moves, len(values)).astype(float)
            totals += values
        return totals


def dendrogram(model: Model, cut: Cut) -> Dendrogram:
    """Split the clusters of a partition as its tree does, and join them by average linkage on P."""
    pairs, sample, n = model.pairs, model.sample, len(cut.labels)
    is_noise = cut.labels == NOISE
    members = np.flatnonzero(~is_noise) if not is_noise.all() else np.zeros(1, int)
    members = members[np.lexsort([cut.tree.starts[members], cut.labels[members]])]
    clusters = np.unique(cut.labels[members], return_inverse=True)[1]
    parents, apart, lengths, sizes = (
        np.arange(n, dtype=np.int32),
        np.zeros(n),
        np.zeros(n),
        np.ones(n),
    )

    if len(members) > 1:
        inner = np.flatnonzero(clusters[:-1] == clusters[1:])
        inner = inner[cut.tree.joining(members[inner], members[inner + 1]).argsort()]
        tails, heads = np.hstack([[inner, inner + 1], _between_clusters(model, members, clusters)])
        tree = Tree.of(merges_along(tails, heads, len(members)))
        joined = members[tree.order[tree.starts[tree.children[:, 1]]]]
        across = Across.of(tree, pairs.trees, members)
        distances = sample.distances(across.first, across.second)
        apart[joined], lengths[joined] = 1 - pairs.across(across), across.means(distances)
        parents[joined] = _nearest_across(model, tree, members, across, distances)
        sizes[joined] = 1 / (1 / tree.sums(pairs.masses[members])[tree.children]).sum(axis=1)

    lone = np.setdiff1d(np.arange(n), members)
    parents[lone] = _nearest_members(model, lone, members)
    apart[lone] = 1 - pairs.between(lone, parents[lone])
    lengths[lone], sizes[lone] = sample.distances(lone, parents[lone]), pairs.masses[lone]
    is_cut = ~is_noise & (cut.labels != cut.labels[parents])
    # Evidence times distance; the sizes keep a cluster's fringe from coming before its halves.
    priorities = (
        -np.log((1 - apart).clip(_SURELY_APART, 1 - 1e-6)) * (lengths + 1e-12) * sizes**0.25
    )
    is_last = is_noise & (pairs.membership < 0.5)  # true noise, and not a point on its own
    priorities[parents == np.arange(n)] = 0
    priorities[is_last] *= 1e-12
    whole = np.bincount(cut.labels + 1, pairs.masses)[cut.labels + 1].astype(float)
    leaves_scrap = ~is_cut & ~is_noise & is_scrap(sizes, whole, 1 - apart)
    return Dendrogram(parents, is_cut, is_noise, apart, priorities, leaves_scrap)


def _nearest_across(
    model: Model, tree: Tree, members: Ints, across: Across, distances: Floats
) -> Ints:
    """Return the point of each merge's larger side that is nearest, among pairs and neighbours."""
    place = np.full(len(model.sample), -1, np.int32)
    place[members] = np.arange(len(members))
    lists = model.sample.lists
    listed, lengths = lists.indices[members, :4], lists.distances[members, :4]
    tails, ranks = np.nonzero((place[listed] >= 0) & (listed != members[:, None]))
    first, second = (
        np.concatenate([place[across.first], tails]),
        place[np.append(across.second, listed[tails, ranks])],
    )
    merges, distances = tree.joining(first, second), np.append(distances, lengths[tails, ranks])
    least, nearest = np.full(len(members) - 1, np.inf), np.empty(len(members) - 1, np.int32)
    np.minimum.at(least, merges, distances)
    is_least = distances == least[merges]
    nearest[merges[is_least]] = np.where(tree.starts[first] < tree.starts[second], first, second)[
        is_least
    ]
    return members[nearest]


def _between_clusters(model: Model, members: Ints, clusters: Ints) -> Ints:
    """Return links that join the clusters in turn, as places in `members`, sorted by cluster."""
    counts, sample = np.bincount(clusters), model.sample
    if len(counts) == 1:
        return np.empty((2, 0), int)
    starts, masses = counts.cumsum() - counts, np.bincount(clusters, sample.weights[members])
    centres = np.add.reduceat(sample.embedding.points[members], starts) / counts[:, None]
    near = Relation(centres, "sqeuclidean").neighbours(_NEAREST_CLUSTERS).indices
    cluster_of = np.full(len(sample), -1, np.int64)
    cluster_of[members] = clusters
    linked = np.hstack(
        [
            [np.arange(len(counts)).repeat(near.shape[1]), near.ravel()],
            [clusters.repeat(4), cluster_of[sample.lists.indices[members, :4]].ravel()],
        ]
    )
    low, high = np.sort(linked[:, (linked[1] >= 0) & (linked[0] != linked[1])], axis=0)
    ends = np.array(np.divmod(np.unique(low * len(counts) + high), len(counts)))

    shares = np.random.default_rng(0).random((2, 1, _PAIRS_PER_LINK))
    drawn = members[starts[ends, None] + (shares * counts[ends, None]).astype(int)]
    together = model.pairs.between(*drawn.reshape(2, -1)).reshape(-1, _PAIRS_PER_LINK).mean(axis=1)
    affinities = (together - _SURELY_APART).clip(0) * masses[ends].prod(axis=0)
    tree = average_linkage(
        connected(ends[0], ends[1], centres), affinities, masses.astype(float), centres
    )
    links: Ints = starts[tree.order[tree.starts[tree.children.T]]]
    return links


def _nearest_members(model: Model, lone: Ints, members: Ints) -> Ints:
    """Return the first member in each point's list, or else the nearest in the embedding."""
    listed = model.sample.lists.indices[lone]
    is_member = np.isin(listed, members)
    nearest: Ints = listed[np.arange(len(lone)), is_member.argmax(axis=1)]
    if (is_unlisted := ~is_member.any(axis=1)).any():
        embedded = Relation(model.sample.embedding.points, "sqeuclidean")
        nearest[is_unlisted] = members[
            embedded.neighbours_among(lone[is_unlisted], members, 1).indices[:, 0]
        ]
    return nearest
