"""Evolve medoids, with swaps as local search: HG-means (Gribel and Vidal, 2019) on any relation."""

import random
from typing import Any

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.core.clustering import Clustering
from evoclust.core.representation import Permutation
from evoclust.operators.labels import renumber
from evoclust.operators.matching import pairs_to_swap
from evoclust.problems.counted import CountedProblem
from evoclust.problems.medoid_search import nearest_medoids, scaled_matrix, swap_medoids, vicinities

_RESIZE_RATE = 0.5  # of the mutations, if the number of clusters may vary


class MedoidProblem(CountedProblem):
    """Each entity joins the nearest of k medoids, whose row numbers are the genes.

    The default fitness is `deviation`, or `silhouette` for a range of k. It keeps all distances,
    in 4 n² bytes.

    Args:
        data: Features, a matrix as `metric` says, or a `Relation`.
        metric: As for `Relation`.
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
    """

    thread_safe = True

    def __init__(
        self, data: Any, metric: Any = "euclidean", *, n_clusters: int | tuple[int, int]
    ) -> None:
        super().__init__(data, metric, n_clusters)
        self.representation = Permutation(len(self.relation), self.counts)
        self.default_fitness = "deviation" if len(self.counts) == 1 else "silhouette"

    def decode(self, genome: Any) -> Clustering:
        """Give each entity to its nearest medoid."""
        medoids = np.sort(genome)  # so that ties do not depend on the genes' order
        labels = nearest_medoids(self._matrix, medoids).first
        labels[medoids] = np.arange(len(medoids))  # even if one repeats another
        return Clustering(renumber(labels, len(medoids)))

    def medoids(self, genome: Any) -> Ints:
        """Return the medoid of each cluster, in the order of the labels."""
        medoids: Ints = np.array(genome)
        return medoids.take(self.decode(genome).labels[medoids].argsort())

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Pair the parents' medoids, and swap some pairs."""
        ones, others = np.array(first), np.array(second)
        rows, columns = pairs_to_swap(self._matrix[np.ix_(ones, others)])
        ones[rows], others[columns] = others[columns], ones[rows]
        first[:], second[:] = ones, others
        return first, second

    def mutate(self, genome: Any) -> tuple[Any]:
        """Draw a few neighbouring medoids anew, or change how many there are.

        The local search would only undo the change of a single one.
        """
        medoids = np.array(genome)
        if len(self.counts) > 1 and random.random() < _RESIZE_RATE:
            count = random.choice(
                [k for k in (len(genome) - 1, len(genome) + 1) if k in self.counts]
            )
            genome[:] = random.sample(
                [*medoids.tolist(), random.randrange(len(self.relation))], count
            )
            return (genome,)
        distances = self._matrix[random.choice(genome)]
        chosen = distances[medoids].argsort()[: random.randint(2, 8)]
        region = np.flatnonzero(distances <= distances[medoids[chosen[-1]]])
        medoids[chosen] = random.sample(region.tolist(), len(chosen))
        genome[:] = medoids
        return (genome,)

    def improve(self, genome: Any) -> None:
        """Swap medoids for other entities until no swap lowers the deviation."""
        medoids = np.array(genome)
        swap_medoids(self._matrix, self.relation.cached(vicinities, self.counts[0]), medoids)
        genome[:] = medoids

    @property
    def _matrix(self) -> Floats:
        return self.relation.cached(scaled_matrix)
