"""SMC-R as published (Banerjee, 2013): evolve a Sammon map and its clusters from random bits."""

from numbers import Integral
from typing import Any

import numpy as np
import xxhash

from evoclust._support.arrays import Ints
from evoclust.core.clustering import Clustering
from evoclust.fitness.davies_bouldin import davies_bouldin
from evoclust.fitness.stress import MAX_DIMENSIONS, stress, targets_of
from evoclust.operators.labels import repair_labels, rgf_reorder
from evoclust.problems.base import Problem
from evoclust.problems.constraints import Constraints
from evoclust.problems.smcr_genome import MapCode
from evoclust.relation import Relation


class PaperSMCRProblem(Problem):
    """The literal method: a random start, one-point crossover, bit flips and label repair.

    It finds nothing beyond a few dozen entities; `SMCRProblem` is the one to use.

    Args:
        data: Features, a matrix as `metric` says, or a `Relation`.
        n_clusters: The number of clusters, at most that of the distinct entities.
        metric: As for `Relation`.
        n_components: The map's dimensions, from 1 to 3.
        min_cluster_size: Clusterings with a smaller cluster lose to all others.
    """

    has_map = True
    keeps_duplicates = True

    def __init__(
        self,
        data: Any,
        n_clusters: int,
        metric: Any = "euclidean",
        *,
        n_components: int = 1,
        min_cluster_size: int | None = None,
    ) -> None:
        super().__init__(data, metric)
        _check_settings(self.relation, n_clusters, n_components)
        self.n_clusters = int(n_clusters)
        self.constraints = Constraints(self.n_clusters, min_cluster_size)
        # The paper's weights are unknown. Equal ones shrink all clusters but one to an entity.
        self.default_fitness = 0.9 * stress + 0.1 * davies_bouldin if n_clusters > 1 else stress
        self.code = MapCode(
            dimensions=int(n_components),
            coordinate_bits=max(1, (len(self.relation) - 1).bit_length()),
            label_bits=max(3, (self.n_clusters - 1).bit_length()),
            low=0,
            high=1,
        )
        self.n_bits = len(self.relation) * self.code.entity_bits
        self._unit = targets_of(self.relation).unit
        # Whose genes each entity shows: here its own.
        self._shown: Ints = np.arange(len(self.relation))

    def decode(self, genome: bytearray) -> Clustering:
        """Return the genome's labels and its map, in the data's own units."""
        labels = rgf_reorder(self.code.labels(genome)[self._shown])
        return Clustering(labels, self._unit * self.code.points(genome).take(self._shown, axis=0))

    def repair(self, genome: bytearray) -> None:
        """Split or merge random clusters until there are `n_clusters`, in RGF order."""
        owners = np.flatnonzero(self._shown == np.arange(len(self._shown)))
        labels = self.code.labels(genome)
        labels[owners] = repair_labels(labels[owners], self.n_clusters)
        self.code.write_labels(genome, labels[self._shown])

    def shortfall(self, clustering: Clustering) -> float:
        """Return how far a clustering is from the number and the size of clusters asked for."""
        return self.constraints.shortfall(clustering)


def first_copies(relation: Relation) -> Ints:
    """Return, for each entity, the first one that has the very same dissimilarities."""
    first: dict[bytes, int] = {}
    rows = targets_of(relation).matrix
    return np.array([first.setdefault(xxhash.xxh3_128_digest(r), i) for i, r in enumerate(rows)])


def _check_settings(relation: Relation, n_clusters: int, n_components: int) -> None:
    if not isinstance(n_clusters, Integral) or n_clusters < 1:
        raise ValueError(f"n_clusters must be a whole number from 1 up, not {n_clusters!r}")
    if not isinstance(n_components, Integral) or not 1 <= n_components <= MAX_DIMENSIONS:
        raise ValueError(f"n_components must be 1, 2 or 3, not {n_components!r}")
    distinct = len(np.unique(relation.cached(first_copies)))
    if n_clusters > distinct:
        raise ValueError(
            f"n_clusters={n_clusters} is more than the number of distinct entities, "
            f"which is {distinct} of n_samples={len(relation)}"
        )
