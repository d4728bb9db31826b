"""Rousseeuw's silhouette (1987), on any relation."""

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.pairs import ClusterSums
from evoclust.relation import Relation


def mean_width(own: Floats, nearest: Floats, labels: Ints, sizes: Ints) -> float:
    """Average `(b - a) / max(a, b)`, to which noise and clusters of one add 0.

    Args:
        own: Each entity's summed distance to the rest of its cluster.
        nearest: Its least mean distance to another cluster, b.
        labels: Its cluster.
        sizes: The size of each cluster.
    """
    others = sizes[labels] - 1
    counted = (labels != NOISE) & (others > 0)
    a, b = own[counted] / others[counted], nearest[counted]
    widths = np.divide(b - a, np.maximum(a, b), out=np.zeros(len(a)), where=a != b)
    return float(widths.sum() / len(labels))


def _score(relation: Relation, clustering: Clustering) -> float:
    if clustering.n_clusters < 2:
        return 0.0
    labels, sizes = clustering.labels, clustering.sizes
    own, nearest = np.zeros(len(labels)), np.full(len(labels), np.inf)
    for run, sums in relation.cached(ClusterSums).of(relation, labels):
        _compare(sums, labels[run], sizes, own[run], nearest[run])
    return mean_width(own, nearest, labels, sizes)


@kernel
def _compare(sums: Floats, labels: Ints, sizes: Ints, own: Floats, nearest: Floats) -> None:
    for cluster, size in enumerate(sizes):
        for i in range(len(labels) if size else 0):
            if labels[i] == cluster:
                own[i] = sums[cluster, i]
            else:
                nearest[i] = min(nearest[i], sums[cluster, i] / size)


silhouette = Objective(_score, name="silhouette", worst=-1.0, thread_safe=True)
"""The mean silhouette width of all entities, from -1 to 1, to be maximised. Noise adds 0."""
