"""SMC-R with informed starts, and variation that knows about maps and clusters."""

import math
import random
from dataclasses import replace
from typing import Any

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.core.clustering import Clustering
from evoclust.fitness.stress import FAR, stress, targets_of
from evoclust.operators.bits import numpy_generator
from evoclust.problems.smcr_ellipses import Ellipses, fit_ellipses, spread, strays
from evoclust.problems.smcr_map import improve_map, starting_map
from evoclust.problems.smcr_paper import PaperSMCRProblem, first_copies

# On one map any weight picks the same clusters; a small one keeps the map from bending to them.
_SPREAD_WEIGHT = 0.02
_COORDINATE_BITS = 24  # what single precision holds
_SMALLEST_BULK = 1e-5  # about 40 levels of a coordinate
_MAP_MUTATION_RATE = 0.25
_MOVE_RATE = 0.7  # of the other mutations
_CIRCLE_RATE = 0.3
_ROUNDS = 6
_LEAST_REMOTE_GROUP = 10  # fewer are outliers


class SMCRProblem(PaperSMCRProblem):
    """Search for a Sammon map and `n_clusters` compact clusters on it.

    The genome and the repair are the paper's. Duplicates share one position and one label.

    Args:
        data: Features, a matrix as `metric` says, or a `Relation`.
        n_clusters: The number of clusters, at most that of the distinct entities.
        metric: As for `Relation`.
        n_components: The map's dimensions, from 1 to 3.
        min_cluster_size: Clusterings with a smaller cluster lose to all others. By default the
            square root of the mean cluster size is preferred, so that a few outliers get no
            cluster, but no more than the size of a remote group of ten or more.
    """

    keeps_duplicates = False

    def __init__(
        self,
        data: Any,
        n_clusters: int,
        metric: Any = "euclidean",
        *,
        n_components: int = 2,
        min_cluster_size: int | None = None,
    ) -> None:
        super().__init__(
            data, n_clusters, metric, n_components=n_components, min_cluster_size=min_cluster_size
        )
        size = len(self.relation)
        smallest = min_cluster_size or self._preferred_size()
        self._required = self.constraints
        self.constraints = replace(self.constraints, min_cluster_size=smallest)
        if n_clusters > 1:
            self.default_fitness = stress + _SPREAD_WEIGHT * spread(smallest)
        self.code = replace(self.code, coordinate_bits=_COORDINATE_BITS, low=-FAR, high=FAR)
        self.n_bits = size * self.code.entity_bits
        self._shown = self.relation.cached(first_copies)
        self._strays = self.relation.cached(strays, smallest)
        self._check_resolution()

    def sample(self) -> bytearray:
        """Return a converged Sammon map, with clusters grown from random, far-apart medoids."""
        genome = bytearray(self.n_bits)
        points = self.relation.cached(starting_map, self.code.dimensions)
        self.code.write_points(genome, points)
        self._settle(genome, points, self._medoid_labels())
        return genome

    def mate(self, first: bytearray, second: bytearray) -> tuple[bytearray, bytearray]:
        """Cut both maps across one random direction, and swap the entities and clusters beyond.

        All maps descend from one start and clusters go by place, so nothing needs aligning.
        """
        maps = [self.code.points(genome) for genome in (first, second)]
        clusters = [
            self._fit(points, self.code.labels(genome))
            for genome, points in zip((first, second), maps, strict=True)
        ]
        direction = numpy_generator().normal(size=self.code.dimensions)
        orders = [np.argsort(ellipses.centres @ direction) for ellipses in clusters]
        cut = random.randrange(1, max(2, self.n_clusters))
        heights = maps[0] @ direction
        beyond = heights[:, None] > random.choice(heights)
        for genome, own, other in (first, 0, 1), (second, 1, 0):
            points = np.where(beyond, maps[other], maps[own])
            mixed = (
                np.concatenate([near[orders[own][:cut]], far[orders[other][cut:]]])
                for near, far in zip(clusters[own], clusters[other], strict=True)
            )
            self.code.write_points(genome, points)
            self.code.write_labels(genome, self._assign(points, Ellipses(*mixed)))
        return first, second

    def mutate(self, genome: bytearray) -> tuple[bytearray]:
        """Take Sammon steps or move a cluster elsewhere, and let the clusters settle."""
        points = self.code.points(genome)
        labels = self.code.labels(genome)
        if random.random() < _MAP_MUTATION_RATE:
            points = improve_map(targets_of(self.relation), points.take(self._shown, axis=0))
            self.code.write_points(genome, points)
        elif self.n_clusters > 1 and random.random() < _MOVE_RATE:
            labels = self._move_cluster(points, labels)
        self._settle(genome, points, labels)
        return (genome,)

    def accepts(self, clustering: Clustering) -> bool:
        """Tell whether a clustering meets what was asked for; the default size is a preference."""
        return not self._required.shortfall(clustering)

    @property
    def usual_size(self) -> int | None:
        """The size preferred where no remote group is smaller; None if a size was asked for."""
        return None if self._required.min_cluster_size else self._root_of_mean_size()

    def _root_of_mean_size(self) -> int:
        return math.isqrt(len(self.relation) // self.n_clusters)

    def _preferred_size(self) -> int:
        usual = self._root_of_mean_size()
        matrix, remote = targets_of(self.relation).matrix, self.relation.cached(strays, usual)
        rows = matrix[remote]
        # A stray's group lies much nearer to it than the bulk does.
        gaps = rows[:, ~remote].min(axis=1, keepdims=True)
        groups = np.count_nonzero(rows < gaps / 2, axis=1)
        return int(groups[groups >= _LEAST_REMOTE_GROUP].min(initial=usual))

    def _check_resolution(self) -> None:
        bulk = np.flatnonzero(~self._strays)
        if 0 < targets_of(self.relation).matrix[bulk[0], bulk].max() < _SMALLEST_BULK:
            raise ValueError(
                f"the entities in rows {np.flatnonzero(self._strays)[:10].tolist()} are so far "
                f"away that the rest would span under {_SMALLEST_BULK:g} of the map; remove them, "
                "or give their dissimilarities as infinite"
            )

    def _medoid_labels(self) -> Ints:
        """Seed as k-means++ does (Arthur and Vassilvitskii, 2007), on the dissimilarities."""
        matrix = targets_of(self.relation).matrix
        generator = numpy_generator()
        labels = np.zeros(len(matrix), np.int32)
        nearest = np.full(len(matrix), 2 * FAR)
        for cluster in range(self.n_clusters):
            odds = np.where(self._strays, 0, nearest**2) + 1e-300
            distances = matrix[generator.choice(len(matrix), p=odds / odds.sum())]
            labels[distances < nearest] = cluster
            nearest = np.minimum(nearest, distances)
        return labels

    def _move_cluster(self, points: Floats, labels: Ints) -> Ints:
        """Dissolve a random cluster, and cut the cluster of a random entity in two."""
        moved = random.randrange(self.n_clusters)
        ellipses = self._fit(points, labels)
        ellipses.costs[moved] = np.inf
        labels = ellipses.assign(points)
        members = np.flatnonzero(labels == random.choice(labels))
        heights = points[members] @ numpy_generator().normal(size=self.code.dimensions)
        labels[members[heights > random.choice(heights)]] = moved
        return labels

    def _settle(self, genome: bytearray, points: Floats, labels: Ints) -> None:
        """Refit and reassign a few times, to the nearest centroid or else to the best ellipse."""
        circles = random.random() < _CIRCLE_RATE
        for _ in range(_ROUNDS):
            ellipses = self._fit(points, labels)
            previous, labels = (
                labels,
                self._assign(points, ellipses.as_circles() if circles else ellipses),
            )
            if np.array_equal(labels, previous):
                break
        self.code.write_labels(genome, labels)

    def _fit(self, points: Floats, labels: Ints) -> Ellipses:
        # An unrepaired genome may hold labels that are too large.
        return fit_ellipses(
            points, np.where(self._strays, NOISE, labels % self.n_clusters), self.n_clusters
        )

    def _assign(self, points: Floats, ellipses: Ellipses) -> Ints:
        labels = ellipses.assign(points)
        if self._strays.any():  # far out, the widest ellipse would take them all
            labels[self._strays] = ellipses.as_circles().assign(points[self._strays])
        return labels
