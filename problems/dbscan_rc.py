"""DBSCAN-RC (Banerjee, 2013): evolve DBSCAN's radius and MinPts."""

from functools import cached_property
from operator import call
from typing import Any

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import kernel, map_threads
from evoclust.core.clustering import Clustering
from evoclust.operators.bits import to_fraction, to_integer
from evoclust.operators.labels import renumber
from evoclust.problems.density import DensityProblem
from evoclust.relation import DensityTree, Relation

_MIN_PTS = (2, 3, 4, 6, 9, 14, 21, 32)
_MIN_PTS_BITS, _RADIUS_BITS = 3, 10
_ROUNDING = 1e-6  # a radius stays this clear of every distance that matters, relatively
_LEAST_RADIUS = np.finfo(float).tiny ** 0.5


class DBSCANRCProblem(DensityProblem):
    """Search DBSCAN's settings: MinPts on a logarithmic scale, and a radius from the data.

    Both genes are Gray codes. The radii lie between the levels at which the clustering changes,
    so one far outlier cannot use them up.
    """

    n_bits = _MIN_PTS_BITS + _RADIUS_BITS
    _bytes_per_entity = 1900

    def prepare(self) -> None:
        """Build the model and the trees side by side, since neither keeps all cores busy."""
        is_safe = not callable(self.relation.metric)  # a user's function gets one thread
        map_threads(call, [super().prepare, lambda: self._grid], is_safe * 1e3 * len(self.relation))

    def decode(self, genome: bytearray) -> Clustering:
        """Return DBSCAN's clustering, with scikit-learn's `eps` and `min_samples` as parameters."""
        return self.cut(*self.settings(genome))

    def cut(self, min_pts: int, radius: float) -> Clustering:
        """Return DBSCAN's clustering at one setting."""
        labels = self._labels(min_pts, radius)
        return Clustering(labels, parameters={"eps": radius, "min_samples": min_pts + 1})

    def _labels(self, min_pts: int, radius: float) -> Ints:
        _, order, joins, anchor, reach = self.tree(min_pts)
        return renumber(_cut(order, joins, anchor, reach, radius), len(order))

    def tree(self, min_pts: int) -> DensityTree:
        """Return DBSCAN's results at every radius, with the entities' weights if they have any."""
        if self.constraints.weights is None:
            return self.relation.density_tree(min_pts)
        return self.relation.cached(_weighted_tree, self.constraints.knowledge, min_pts)

    def settings(self, genome: bytearray) -> tuple[int, float]:
        """Return how many others within the radius make an entity core, and the radius."""
        min_pts, radii = self._grid[to_integer(genome[:_MIN_PTS_BITS], gray=True)]
        return min_pts, float(radii[to_integer(genome[_MIN_PTS_BITS:], gray=True)])

    @cached_property
    def _total(self) -> float:
        weights = self.constraints.weights
        return len(self.relation) if weights is None else float(weights.sum())

    @cached_property
    def _grid(self) -> list[tuple[int, Floats]]:
        ladder = [min(min_pts, max(0, int(self._total) - 1)) for min_pts in _MIN_PTS]
        if self.constraints.weights is None:
            trees = self.relation.density_trees(ladder)
        else:
            trees = [self.tree(min_pts) for min_pts in ladder]
        return list(zip(ladder, map_threads(_radii, trees, 100 * len(self.relation)), strict=True))


class PaperDBSCANRCProblem(DBSCANRCProblem):
    """The paper's encoding and fitness: two linear 8-bit genes, the radius and MinPts."""

    n_bits = 16
    default_fitness = "cmeans"
    keeps_duplicates = True

    def settings(self, genome: bytearray) -> tuple[int, float]:
        """Read MinPts as a share of the entities, and the radius as one of the largest distance."""
        radius = to_fraction(genome[:8]) * self.relation.largest
        # The nudge keeps distances that equal the radius inside it, however others round them.
        nudged = max(radius * (1 + 1e-9), _LEAST_RADIUS)
        # At a MinPts of 0 each entity could be a cluster, for which the fitness is perfect.
        return max(1, round(to_fraction(genome[8:]) * self._total)), nudged

    def _labels(self, min_pts: int, radius: float) -> Ints:
        """Spare the tree where nobody is core, or where all are known to form one cluster."""
        if self.constraints.weights is not None:
            return super()._labels(min_pts, radius)
        n, uniting = len(self.relation), self.relation.cached(_uniting_radii)
        if min_pts >= n or radius < self.relation.least_cores[min_pts]:
            return np.full(n, NOISE, np.int32)
        if radius >= uniting[min_pts]:
            return np.zeros(n, np.int32)
        labels = super()._labels(min_pts, radius)
        if not labels.any():  # and so it stays for any larger radius and any smaller MinPts
            uniting[: min_pts + 1] = np.minimum(uniting[: min_pts + 1], radius)
        return labels


def _uniting_radii(relation: Relation) -> Floats:
    """Return for each MinPts a radius that puts all in one cluster; decoding finds lower ones."""
    return np.full(len(relation), relation.least_cores[-1])


def _weighted_tree(relation: Relation, knowledge: Any, min_pts: int) -> DensityTree:
    return relation.weighted_density_tree(min_pts, knowledge.weights)


def _radii(tree: DensityTree) -> Floats:
    """Return rising radii, closest together where the last few clusters and outliers join."""
    levels = np.concatenate([[0], tree.core, tree.joins, tree.reach])
    levels = np.sort(levels[levels < np.inf])
    levels = np.append(levels, 1.1 * levels[-1] or 1)
    gaps = np.flatnonzero(levels[:-1] < levels[1:] * (1 - 2 * _ROUNDING))
    from_top = np.linspace(1, 0, 2**_RADIUS_BITS) ** 2 * (len(gaps) - 1)
    chosen = gaps[-1 - from_top.round().astype(int)]
    radii: Floats = (levels[chosen] + levels[chosen + 1]) / 2
    return radii


@kernel
def _cut(order: Ints, joins: Floats, anchor: Ints, reach: Floats, radius: float) -> Ints:
    """Number the runs of the tree at `radius`; an entity follows the core that reaches it first."""
    run_of = np.empty(len(order), np.int32)
    run = -1
    for place, entity in enumerate(order):
        run += joins[place] > radius
        run_of[entity] = run
    labels = np.empty(len(order), np.int32)
    for entity in range(len(order)):
        labels[entity] = run_of[anchor[entity]] if reach[entity] <= radius else NOISE
    return labels
