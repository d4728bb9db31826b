"""The sum of squared distances to the clusters' means, which k-means minimises."""

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import summing_kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.relation import Relation


def centred(relation: Relation) -> Floats:
    """Return the features in double precision, less their mean. Ask through `Relation.cached`."""
    if relation.features is None:
        raise ValueError("means need features, not a matrix")
    points = np.array(relation.features, np.float64, order="C")
    if not np.isfinite(points).all():
        raise ValueError(
            f"means need finite features; see row {np.isfinite(points).all(1).argmin()}"
        )
    points -= points.mean(axis=0)
    return points


@summing_kernel
def weighted_error(points: Floats, weights: Floats, labels: Ints) -> float:
    """Return the squared error of weighted points, in which the mean of noise is 0."""
    count = labels.max() + 1
    means, totals = np.zeros((count + 1, points.shape[1])), np.zeros(count + 1)
    for i, label in enumerate(labels):
        totals[label] += weights[i]
        for axis in range(points.shape[1]):
            means[label, axis] += weights[i] * points[i, axis]
    for label in range(count + 1):
        for axis in range(points.shape[1]):
            means[label, axis] /= max(totals[label], 1.0)
    means[NOISE] = 0
    error = 0.0
    for i, label in enumerate(labels):
        squared = 0.0
        for axis in range(points.shape[1]):
            squared += (points[i, axis] - means[label, axis]) ** 2
        error += weights[i] * squared
    return error


def _unweighted(relation: Relation) -> tuple[Floats, Floats]:
    return relation.cached(centred), np.ones(len(relation))


def _score(relation: Relation, clustering: Clustering) -> float:
    return weighted_error(*relation.cached(_unweighted), clustering.labels)


squared_error = Objective(
    _score, maximize=False, name="squared_error", needs_features=True, thread_safe=True
)
"""The summed squared Euclidean distances to the clusters' means, to be minimised.

Noise is measured from the mean of all the data.
"""
