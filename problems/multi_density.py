"""Clusters of different densities: evolve which links of a cluster tree are cut."""

import random
from functools import cached_property

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Ints
from evoclust.core.clustering import Clustering
from evoclust.hierarchy.network import revision
from evoclust.operators.bits import flip_bits, to_integer
from evoclust.operators.labels import renumber
from evoclust.problems.density import DensityProblem

# The power to which the outlier gene raises the model's own ratio. In a Gray code the two ends are
# one flip apart, so a gene of zeros lies between slightly stricter and slightly milder.
_STRICTER, _MILDER = (0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.05), (3, 2, 1.5, 1.25, 1.1, 1.03, 1.01)
_OUTLIER_POWERS = 1, *_STRICTER, np.inf, *_MILDER
_OUTLIER_BITS = 4


class MultiDensityProblem(DensityProblem):
    """Search for clusters that each have a density of their own, and for the outliers among them.

    The genome has a bit for each link of the model's dendrogram, which cuts it if set, and then a
    gene for how far out outliers lie.
    """

    @property
    def n_bits(self) -> int:  # type: ignore[override]
        """The length of a genome."""
        return len(self.answer.model.sample) + _OUTLIER_BITS

    @property
    def revision(self) -> str:
        """The dendrogram follows from the model's weights."""
        return revision()

    def decode(self, genome: bytearray) -> Clustering:
        """Return the genome's clusters, and the `outlier_ratio` beyond which entities are noise."""
        tree, (point_of, anchors) = self.answer.dendrogram, self.answer.placement
        is_cut = self._cuts(genome) & self._may_be_cut
        hosts = tree.labels(is_cut)
        ratio = anchors.ratio ** _OUTLIER_POWERS[to_integer(genome[-_OUTLIER_BITS:], gray=True)]
        ratio = max(min(ratio, self._mildest_ratio), self._least_ratio)
        labels = hosts.take(point_of)
        is_noise = anchors.scores > ratio
        if (is_lifted := tree.is_noise & (tree.partition(is_cut) != NOISE)).any():
            is_noise &= ~np.append(is_lifted, False)[self.answer.model.point_of]
        labels[is_noise] = NOISE
        # Only the few entities that a tiny cluster could have need to be counted exactly.
        if (np.bincount(hosts)[hosts] < self._smallest).any() or ratio < anchors.ratio:
            sizes = np.bincount(labels + 1, self.constraints.weights)
            labels[(sizes < self._smallest).take(labels + 1)] = NOISE
        return Clustering(renumber(labels, len(hosts)), parameters={"outlier_ratio": ratio})

    def sample(self) -> bytearray:
        """Return the model's own cuts, or now and then more or fewer links by their priority."""
        genome, start = bytearray(self.n_bits), self.answer.start
        if self.constraints.counts or random.random() < 0.7:
            self._cuts(genome)[:] = start
        else:
            count = int((1 + start.sum()) * 4 ** random.uniform(-1, 1))
            self._cuts(genome)[self._by_priority[:count]] = True
        return genome

    def mutate(self, genome: bytearray) -> tuple[bytearray]:
        """Split a cluster, join two, do both, or change the outlier gene."""
        is_cut, move = self._cuts(genome), random.choice(("split", "join", "both", "outliers"))
        if move == "outliers":
            (genome[-_OUTLIER_BITS:],) = flip_bits(genome[-_OUTLIER_BITS:], 1.5 / _OUTLIER_BITS)
            return (genome,)
        cut, whole = (self._by_priority[is_cut[self._by_priority] == state] for state in (1, 0))
        for links, skipped in (cut[::-1], "split"), (whole, "join"):
            if move != skipped and len(links):
                # The most doubtful links are the likeliest, and any is possible.
                is_cut[links[int((len(links) + 1) ** random.random() ** 2) - 1]] ^= True
        return (genome,)

    def _cuts(self, genome: bytearray) -> Bools:
        return np.frombuffer(genome, bool, len(genome) - _OUTLIER_BITS)

    @cached_property
    def _by_priority(self) -> Ints:
        order = self.answer.dendrogram.by_priority
        return order[self._may_be_cut[order]]

    @cached_property
    def _may_be_cut(self) -> Bools:
        """The links that give a cluster worth the name, and those that the constraints need."""
        tree = self.answer.dendrogram
        return ~(tree.leaves_scrap | tree.is_noise) | self.answer.start

    @cached_property
    def _smallest(self) -> int:
        """The size below which a cluster is noise: one entity is, unless the start needs it."""
        labels = self.answer.dendrogram.partition(self.answer.start)
        sizes = np.bincount(labels + 1, self.answer.model.sample.weights)[1:]
        weights = self.constraints.weights
        is_fractional = weights is not None and (weights % 1).any()
        return self.constraints.min_cluster_size or (0 if 1 in sizes or is_fractional else 2)

    @cached_property
    def _mildest_ratio(self) -> float:
        """A ratio at which only the infinitely far are noise."""
        anchors = self.answer.placement[1]
        return float(anchors.scores.max(initial=anchors.ratio, where=anchors.scores < np.inf))

    @cached_property
    def _least_ratio(self) -> float:
        """The ratio that leaves as much noise as is allowed."""
        if self.constraints.max_noise is None:
            return 0.0
        scores, weights = self.answer.placement[1].scores, self.constraints.weights
        order = scores.argsort()[::-1]
        beyond = np.cumsum(np.ones(len(order)) if weights is None else weights[order])
        allowed = np.searchsorted(beyond / beyond[-1], self.constraints.max_noise, "right")
        return float(scores[order[allowed]]) if allowed < len(order) else 0.0
