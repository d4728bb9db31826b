"""What can be measured of every node and merge of a tree, in time about linear in its size."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, summing_kernel
from evoclust.hierarchy.neighbour_graph import ADAPTIVE, COARSE, FINE, NeighbourGraph
from evoclust.hierarchy.tree import Across, Tree
from evoclust.hierarchy.whitening import CANDIDATES, Whitened

_MOST_PROJECTED = 400
_BINS = 7


class Links(NamedTuple):
    """The graph's links in one list, with what is summed and what is minimised over a cut.

    Attributes:
        tails: The point whose list holds the link.
        heads: Its neighbour.
        amounts: The six affinities, then the adaptive one times the log spacing at the link.
        heights: The log length, then the most of it and each spacing from `FINE` on at both ends.
        volumes: Half of the amounts of each point's links.
    """

    tails: Ints
    heads: Ints
    amounts: Floats
    heights: Floats
    volumes: Floats

    @classmethod
    def of(cls, graph: NeighbourGraph) -> "Links":
        """List a graph's links."""
        n, k = graph.neighbours.shape
        tails, heads = np.arange(n, dtype=np.int32).repeat(k), graph.neighbours.ravel()
        amounts, heights = np.empty((n * k, 7)), np.empty((n * k, 5), np.float32)
        volumes = np.zeros((n, 7))
        _list_links(heads, graph.logs, graph.spacings, graph.affinities, amounts, heights, volumes)
        return cls(tails, heads, amounts, heights, volumes)


@dataclass(frozen=True)
class MergeStatistics:
    """Measures of each merge, of two sides A and B.

    Attributes:
        volumes: Those of `Links`, for each point.
        cuts: The `Links.amounts` summed over the links across.
        inward: How many of those links start in B.
        saddles: The least `Links.heights` across.
        distances: The mean distance across, and its mean square, from a sample of pairs.
        standardised: The mean of `Sample.standardised` over those pairs, seen from both ends.
        whitened_conductance: The log share of the smaller side's whitened links that cross.
        joined_at: For each tree, the mean log size of the node that joins those pairs there.
        profiles: Along the whitened line from A's centre to B's, of length 1: the deviation of each
            side, the gap between them, the share of each beyond the midpoint, and the mass in
            seven bins.
        centre_gaps: The squared length of that line.
    """

    volumes: Floats
    cuts: Floats
    inward: Floats
    saddles: Floats
    distances: Floats
    standardised: Floats
    whitened_conductance: Floats
    joined_at: Floats
    profiles: Floats
    centre_gaps: Floats


def measure(
    graph: NeighbourGraph,
    white: Whitened,
    links: Links,
    trees: list[Tree],
    which: int,
    across: Across,
) -> MergeStatistics:
    """Measure the merges of one of the trees."""
    sample, tree, n = graph.sample, trees[which], len(graph.sample)
    cuts, inward = np.zeros((n - 1, links.amounts.shape[1])), np.zeros(n - 1)
    saddles = np.full((n - 1, links.heights.shape[1]), np.inf, np.float32)
    _book(links, tree.joining(links.tails, links.heads), tree.starts, cuts, inward, saddles)

    lengths = np.maximum(sample.distances(across.first, across.second), graph.shortest)
    log_sizes = [
        np.log(each.sizes[n:]).take(merges)
        for each, merges in zip(trees, across.joins, strict=True)
    ]
    means = np.column_stack([across.means(each) for each in (lengths, lengths**2, *log_sizes)])

    scores = sample.standardised(across.first, lengths) + sample.standardised(
        across.second, lengths
    )

    points, weights = white.points, sample.weights
    masses = tree.sums(weights)
    centres = tree.sums(points * weights[:, None]) / masses[:, None]
    lines = centres[tree.children[:, 1]] - centres[tree.children[:, 0]]
    gaps = np.einsum("ij,ij->i", lines, lines) + 1e-4 * graph.shortest**2
    profiles = np.zeros((n - 1, 5 + _BINS))
    ordered = points[tree.order], weights[tree.order]
    _project(tree, *ordered, masses, centres, lines / gaps[:, None], profiles)
    return MergeStatistics(
        links.volumes,
        cuts,
        inward,
        saddles,
        means[:, :2],
        across.means(scores / 2),
        _conductance(white, tree),
        means[:, 2:],
        profiles,
        gaps,
    )


def _conductance(white: Whitened, tree: Tree) -> Floats:
    n, heads = len(tree.order), white.neighbours.ravel()
    tails = np.arange(n, dtype=np.int32).repeat(CANDIDATES)
    weights = (white.affinities.ravel() + 0.01) * (tails != heads)
    cuts = np.bincount(tree.joining(tails, heads), weights, n - 1)
    volumes = tree.sums((np.bincount(tails, weights) + np.bincount(heads, weights, n)) / 2)
    conductance: Floats = np.log(cuts / volumes[tree.children].min(axis=1) + 1e-5)
    return conductance


@kernel
def _list_links(
    heads: Ints,
    logs: Floats,
    spacings: Floats,
    affinities: Floats,
    amounts: Floats,
    heights: Floats,
    volumes: Floats,
) -> None:
    for i in range(len(logs)):
        for rank in range(logs.shape[1]):
            link = i * logs.shape[1] + rank
            j, length = heads[link], logs[i, rank]
            for kind in range(6):
                amounts[link, kind] = affinities[i, rank, kind]
            middle = (spacings[i, COARSE] + spacings[j, COARSE]) / 2
            amounts[link, 6] = affinities[i, rank, ADAPTIVE] * middle
            for kind in range(7):
                volumes[i, kind] += amounts[link, kind] / 2
                volumes[j, kind] += amounts[link, kind] / 2
            heights[link, 0] = length
            for scale in range(FINE, spacings.shape[1]):
                heights[link, scale] = max(length, spacings[i, scale], spacings[j, scale])


@kernel
def _book(
    links: Links, merges: Ints, places: Ints, cuts: Floats, inward: Floats, saddles: Floats
) -> None:
    """Book each link to the merge that joins its ends."""
    tails, heads, amounts, heights, _ = links
    for link in range(len(merges)):
        if tails[link] != heads[link]:
            merge = merges[link]
            inward[merge] += places[tails[link]] > places[heads[link]]
            for kind in range(7):
                cuts[merge, kind] += amounts[link, kind]
            for kind in range(5):
                saddles[merge, kind] = min(saddles[merge, kind], heights[link, kind])


@summing_kernel
def _project(
    tree: Tree,
    points: Floats,
    weights: Floats,
    masses: Floats,
    centres: Floats,
    lines: Floats,
    profiles: Floats,
) -> None:
    """Project a sample of each side on the line between the centres; points are in tree order."""
    children, sizes, starts, _, _ = tree
    for merge in range(len(children)):
        most = min(8 + 8 * sizes[children[merge, 1]], _MOST_PROJECTED)
        origin = 0.0
        for axis in range(points.shape[1]):
            origin += centres[children[merge, 0], axis] * lines[merge, axis]
        for side in range(2):
            node = children[merge, side]
            count, total, foremost = min(sizes[node], most), 0.0, -9.0
            stride = sizes[node] / count
            for rank in range(count):
                total += weights[starts[node] + int((rank + 0.5) * stride)]
            for rank in range(count):
                place, x = starts[node] + int((rank + 0.5) * stride), -origin
                for axis in range(points.shape[1]):
                    x += points[place, axis] * lines[merge, axis]
                share, ahead = weights[place] / total, 1 - x if side else x
                profiles[merge, side] += share * ahead * ahead
                profiles[merge, 3 + side] += share * (ahead > 0.5)
                foremost = max(foremost, ahead)
                # The bins are centred on -1/4, 0, ..., 5/4, and a point is shared between two.
                at = 4 * x + 1
                if 0 <= at < _BINS - 1:
                    profiles[merge, 5 + int(at)] += masses[node] * share * (1 - at % 1)
                    profiles[merge, 6 + int(at)] += masses[node] * share * (at % 1)
            profiles[merge, side] = np.sqrt(profiles[merge, side])
            profiles[merge, 2] += 0.5 - foremost
