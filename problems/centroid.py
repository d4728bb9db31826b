"""Evolve centroids, with k-means as local search: HG-means (Gribel and Vidal, 2019)."""

import random
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from evoclust._support.arrays import Floats
from evoclust.core.clustering import Clustering
from evoclust.core.representation import Reals
from evoclust.fitness.squared_error import centred
from evoclust.operators.bits import numpy_generator
from evoclust.operators.labels import renumber
from evoclust.operators.matching import pairs_to_swap
from evoclust.problems.centroid_search import k_means, nearest_centres, spread_centres
from evoclust.problems.counted import CountedProblem

_RESIZE_RATE = 0.5  # of the mutations, if the number of clusters may vary


class CentroidProblem(CountedProblem):
    """Each entity joins the nearest of k centres, whose coordinates are the genes.

    The default fitness is `squared_error`, or `calinski_harabasz` for a range of k.

    Args:
        data: Features, or a `Relation` of Euclidean features.
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
    """

    thread_safe = True

    def __init__(self, data: Any, n_clusters: int | tuple[int, int]) -> None:
        super().__init__(data, "euclidean", n_clusters)
        features = self.relation.features
        if features is None or self.relation.metric != "euclidean":
            raise ValueError(
                f"centroids need Euclidean features, not metric={self.relation.metric!r}; "
                "MedoidProblem takes any relation"
            )
        self._mean: Floats = np.mean(features, axis=0, dtype=np.float64)
        width = features.shape[1]
        lengths = range(self.counts[0] * width, self.counts[-1] * width + 1, width)
        bounds = np.array([features.min(axis=0), features.max(axis=0)], np.float64)
        self.representation = Reals(bounds[0], bounds[1], lengths)
        self.default_fitness = "squared_error" if len(self.counts) == 1 else "calinski_harabasz"

    def decode(self, genome: Any) -> Clustering:
        """Give each entity to its nearest centre."""
        centres = self._centres(genome)
        return Clustering(renumber(nearest_centres(self._points, centres)[0], len(centres)))

    def centres(self, genome: Any) -> Floats:
        """Return the centre of each cluster, in the order of the labels."""
        nearest = nearest_centres(self._points, self._centres(genome))[0]
        used = list(dict.fromkeys(nearest.tolist()))
        centres: Floats = np.reshape(genome, (-1, len(self._mean)))[used]
        return centres

    def sample(self) -> Floats:
        """Return entities that lie far apart, as k-means++ draws them."""
        draws = numpy_generator().random(random.choice(self.counts))
        chosen = spread_centres(self._points, draws)
        return np.asarray(self.relation.features)[chosen].ravel()

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Pair the parents' centres, and swap some pairs."""
        ones, others = (np.reshape(genome, (-1, len(self._mean))) for genome in (first, second))
        rows, columns = pairs_to_swap(cdist(ones, others))
        ones[rows], others[columns] = others[columns], ones[rows]
        first[:], second[:] = ones.ravel(), others.ravel()
        return first, second

    def mutate(self, genome: Any) -> tuple[Any]:
        """Move a centre that is little missed to an entity that is far from all, or do just one."""
        centres, generator = self._centres(genome), numpy_generator()
        _, errors, losses = nearest_centres(self._points, centres)
        removes = adds = True
        if len(self.counts) > 1 and random.random() < _RESIZE_RATE:
            adds = len(centres) - 1 not in self.counts or (
                len(centres) + 1 in self.counts and random.random() < 0.5
            )
            removes = not adds
        if removes:
            # A tournament of random size ranges from any centre to the least needed.
            entrants = generator.integers(len(centres), size=random.choice([1, 4, 16]))
            centres = np.delete(centres, entrants[losses[entrants].argmin()], axis=0)
        if adds:
            odds = errors.cumsum()
            entity = odds.searchsorted(random.random() * odds[-1])
            centres = np.vstack([centres, self._points[entity]])
        genome[:] = (centres + self._mean).ravel()
        return (genome,)

    def improve(self, genome: Any) -> None:
        """Run k-means from the genome's centres."""
        centres = self._centres(genome)
        k_means(self._points, centres, nearest_centres(self._points, centres)[0])
        genome[:] = (centres + self._mean).ravel()

    @property
    def _points(self) -> Floats:
        return self.relation.cached(centred)

    def _centres(self, genome: Any) -> Floats:
        """Return a copy of the centres that is centred like `_points`."""
        centres: Floats = np.reshape(genome, (-1, len(self._mean))) - self._mean
        return centres
