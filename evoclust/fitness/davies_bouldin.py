"""The Davies-Bouldin index (Davies and Bouldin, 1979)."""

import math

import numpy as np

from evoclust._support.arrays import NOISE, Floats
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.squared_error import centred
from evoclust.operators.labels import rgf_reorder
from evoclust.relation import Relation


def _davies_bouldin(relation: Relation, clustering: Clustering) -> float:
    places = relation.cached(centred) if clustering.embedding is None else clustering.embedding
    if clustering.n_clusters < 2:
        return math.inf
    clustered = clustering.labels != NOISE
    points, labels = places[clustered], rgf_reorder(clustering.labels[clustered])
    sizes = np.bincount(labels)
    centroids = np.column_stack([np.bincount(labels, axis) / sizes for axis in points.T])
    scatters = np.bincount(labels, np.linalg.norm(points - centroids[labels], axis=1)) / sizes
    return _mean_worst_ratio(centroids, scatters)


@kernel
def _mean_worst_ratio(centroids: Floats, scatters: Floats) -> float:
    total = 0.0
    for a in range(len(centroids)):
        worst = 0.0
        for b in range(len(centroids)):
            if a == b:
                continue
            squared = 0.0
            for axis in range(centroids.shape[1]):
                squared += (centroids[a, axis] - centroids[b, axis]) ** 2
            if squared == 0:
                return math.inf
            worst = max(worst, (scatters[a] + scatters[b]) / math.sqrt(squared))
        total += worst
    return total / len(centroids)


davies_bouldin = Objective(
    _davies_bouldin, maximize=False, name="davies_bouldin", needs_coordinates=True
)
"""The mean over clusters of the worst `(S_a + S_b) / |v_a - v_b|`, with noise left out.

v is a cluster's centroid and S its members' mean distance to it, on the map if there is one and
else in the features. A single cluster, or two with one centroid, scores worst of all, so collapsing
the map does not pay.
"""
