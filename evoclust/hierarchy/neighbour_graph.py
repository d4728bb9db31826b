"""The nearest-neighbour graph of a sample: each point's density, and the affinity of each link."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.hierarchy.sample import NEIGHBOURS, Sample

NEAREST, NEAR, LISTED, ADAPTIVE, DENSITY, SHARED = range(6)
"""The columns of `NeighbourGraph.affinities`."""
FINEST, FINE, COARSE, COARSEST, SMOOTH = range(5)
"""The columns of `NeighbourGraph.spacings`."""

_RANKS = ((0, 3), (2, 6), (7, 16), (23, 32))  # of the neighbours that give each spacing
_WIDEST_LOG = 14
_MOST_STEEPNESS = 8
_ADAPTIVE_NEIGHBOURS, SHARED_NEIGHBOURS = 15, 20


@dataclass(frozen=True)
class NeighbourGraph:
    """Links from each point to its nearest, with lengths as logarithms of a typical one.

    Attributes:
        sample: The points.
        unit: The typical length: the median distance to the fourth neighbour.
        shortest: What a distance of 0 counts as.
        dimension: The intrinsic dimension, from how fast the distances to neighbours grow.
        logs: The log length of each link, by point and rank.
        spacings: The log spacing around each point at five scales; more weight makes it less.
        affinities: Six weights of each link, by point and rank; 0 where a list is padded.
    """

    sample: Sample
    unit: float
    shortest: float
    dimension: float
    logs: Floats
    spacings: Floats
    affinities: Floats

    @property
    def neighbours(self) -> Ints:
        """The point at the far end of each link."""
        return self.sample.lists.indices

    @property
    def steepness(self) -> float:
        """What turns a difference of log spacings into one of log densities, within reason."""
        return min(self.dimension, _MOST_STEEPNESS)

    @cached_property
    def jumps(self) -> Floats:
        """For each point, the widest step between its neighbours' log lengths, and its log rank.

        Chance makes wider steps among the first neighbours, so those count for less.
        """
        steps = np.diff(self.logs) * np.sqrt(np.arange(1, NEIGHBOURS))
        return np.log([steps.max(axis=1) + 0.05, steps.argmax(axis=1) + 1])

    def log_length(self, distances: Floats) -> Floats:
        """Return distances on the scale of `logs`."""
        return _log_length(distances, self.shortest, self.unit)


def neighbour_graph(sample: Sample) -> NeighbourGraph:
    """Measure a sample's density and weigh its links."""
    neighbours, lengths = sample.lists
    positive = lengths[:, :4][lengths[:, :4] > 0]
    shortest = float(np.quantile(positive, 0.001)) / 2 if len(positive) else 1e-6
    unit = max(float(np.median(lengths[:, 3])), shortest)
    logs = _log_length(lengths, shortest, unit)
    dimension = intrinsic_dimension(logs)

    weights = sample.weights / sample.weights.mean()
    spacings = np.empty((len(sample), 5))
    for scale, (first, last) in enumerate(_RANKS):
        around = (weights + weights[neighbours[:, : first + 1]].sum(axis=1)) / (first + 2)
        spacings[:, scale] = logs[:, first:last].mean(axis=1) - np.log(around) / max(dimension, 1)
    spacings[:, SMOOTH] = spacings[:, COARSE].take(neighbours).mean(axis=1)

    affinities = np.zeros((*neighbours.shape, 6))
    for column, count in (NEAREST, 3), (NEAR, 10), (LISTED, NEIGHBOURS):
        affinities[:, :count, column] = 1 / count
    near = slice(_ADAPTIVE_NEIGHBOURS)
    affinities[:, near, ADAPTIVE] = (memberships(lengths[:, near]) + 1e-3) / 4
    # In a group of a few points the eighth neighbour lies beyond a gap and says nothing of density.
    own = np.minimum(logs[:, 7], logs[:, 2] + 0.8)
    crowding = logs[:, 2:6].mean(axis=1) - spacings[:, FINE]  # 0 unless the weights differ
    sparsest = np.maximum(np.maximum(own[:, None], own[neighbours]), logs)
    sparsest -= np.minimum(crowding[:, None], crowding[neighbours])
    fading = np.append(np.linspace(1, 0.1, NEIGHBOURS // 2), np.full(NEIGHBOURS // 2, 1e-4))
    affinities[..., DENSITY] = np.exp(-min(2 * dimension, 10) * sparsest) * fading
    affinities[:, :SHARED_NEIGHBOURS, SHARED] = shared_affinities(neighbours, SHARED_NEIGHBOURS)
    affinities[neighbours == np.arange(len(sample))[:, None]] = 0
    return NeighbourGraph(sample, unit, shortest, dimension, logs, spacings, affinities)


def intrinsic_dimension(logs: Floats) -> float:
    """Return the dimension in which the log distances to neighbours would grow as these do."""
    return float(np.clip(np.log(4) / max(np.median(logs[:, 15] - logs[:, 3]), 1e-3), 0.5, 40))


def _log_length(distances: Floats, shortest: float, unit: float) -> Floats:
    logs: Floats = np.log(np.maximum(distances, shortest) / unit).clip(-_WIDEST_LOG, _WIDEST_LOG)
    return logs


def memberships(lengths: Floats) -> Floats:
    """Return UMAP's weight of each link in a list (McInnes, Healy and Melville, 2018)."""
    beyond = lengths - lengths[:, :1]
    beyond = (beyond / (beyond[:, -1:] + 1e-100)).astype(np.float32)
    rates = np.ones((len(lengths), 1), np.float32)
    for _ in range(8):  # Newton's method, on a convex function and from its safe side
        weights: Floats = np.exp(-rates * beyond)
        excess = weights.sum(axis=1) - np.log2(lengths.shape[1])
        slopes = np.einsum("ij,ij->i", weights, beyond) + 1e-4
        rates = (rates + (excess / slopes)[:, None]).clip(1, 1e4)
    return weights


def shared_affinities(neighbours: Ints, count: int) -> Floats:
    """Return how alike the neighbourhoods of each point and its `count` nearest are."""
    overlaps = np.empty((len(neighbours), count))
    _overlaps(neighbours, np.full(len(neighbours), -1, np.int32), overlaps)
    return overlaps**2


@kernel
def _overlaps(neighbours: Ints, marks: Ints, overlaps: Floats) -> None:
    """Write the Jaccard index of the neighbourhoods of each link's ends (Jarvis and Patrick)."""
    size = SHARED_NEIGHBOURS + 1
    for i in range(len(neighbours)):
        marks[i] = i
        for rank in range(SHARED_NEIGHBOURS):
            marks[neighbours[i, rank]] = i
        for link in range(overlaps.shape[1]):
            j = neighbours[i, link]
            shared = int(marks[j] == i)
            for rank in range(SHARED_NEIGHBOURS):
                shared += marks[np.uint32(neighbours[j, rank])] == i
            overlaps[i, link] = shared / (2 * size - shared)
