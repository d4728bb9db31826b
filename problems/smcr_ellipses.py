"""Clusters on a map as ellipses: fit them, assign entities to them, and score their size."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.stress import targets_of
from evoclust.relation import Relation

# The share of the clusters' mean variance that pads every axis, so that none can shrink to a line.
_PADDING = 0.05
# A Gaussian mixture's likelihood has 1 here. Below 0.73, halving even a round Gaussian beats
# shaving a few entities off it.
_SIZE_REWARD = 0.5
_TINY = 1e-100


class Ellipses(NamedTuple):
    """A centre, an inverse covariance and a cost of joining, per cluster."""

    centres: Floats
    precisions: Floats
    costs: Floats

    def as_circles(self) -> "Ellipses":
        """Return equal circles about the same centres, so that entities join the nearest."""
        circles = np.zeros_like(self.precisions) + np.eye(self.centres.shape[1])
        return Ellipses(self.centres, circles, np.zeros_like(self.costs))

    def assign(self, points: Floats) -> Ints:
        """Return the cluster that each point is cheapest in."""
        labels = np.empty(len(points), np.int32)
        _assign(points, self.centres, self.precisions, self.costs, labels)
        return labels


def fit_ellipses(points: Floats, labels: Ints, count: int) -> Ellipses:
    """Return the ellipses of `count` clusters, noise left out. An empty one costs infinity."""
    dimensions = points.shape[1]
    sizes, centres = np.zeros(count), np.zeros((count, dimensions))
    covariances = np.zeros((count, dimensions, dimensions))
    _moments(points, labels.astype(np.int32), sizes, centres, covariances)
    shares = sizes / sizes.sum()
    variance = shares @ covariances.trace(axis1=1, axis2=2) / dimensions
    covariances += (_PADDING * variance + _TINY) * np.eye(dimensions)
    with np.errstate(divide="ignore"):
        costs = np.linalg.slogdet(covariances).logabsdet / 2 - _SIZE_REWARD * np.log(shares)
    return Ellipses(centres, np.linalg.inv(covariances), costs)


def spread(min_cluster_size: int = 1) -> Objective:
    """Return an objective to minimise: the clusters' typical radius as a share of the map's.

    It is a geometric mean over entities, so a small cluster has little say, and shrinking the map
    changes nothing. Noise and `strays` are left out.
    """
    return Objective(
        partial(_spread, min_cluster_size=min_cluster_size),
        maximize=False,
        name="spread",
        needs_map=True,
    )


def strays(relation: Relation, min_cluster_size: int) -> Bools:
    """Mark the entities that are too few for a cluster and far more isolated than all the rest."""
    matrix = targets_of(relation).matrix
    others = min(min_cluster_size, len(matrix)) - 1
    reach = np.array([np.partition(row, others)[others] for row in matrix])
    isolated: Bools = reach > 2 * np.sort(reach)[-1 - others]
    return isolated


def _spread(relation: Relation, clustering: Clustering, min_cluster_size: int) -> float:
    if clustering.embedding is None:
        raise ValueError("the spread needs a map")
    counted = (clustering.labels != NOISE) & ~relation.cached(strays, min_cluster_size)
    labels = clustering.labels[counted]
    points = clustering.embedding.compress(counted, axis=0) / targets_of(relation).unit
    if not (points != points[:1]).any():
        return math.inf
    costs = fit_ellipses(points, labels, len(clustering.sizes)).costs
    radius = math.exp(costs[labels].mean() / points.shape[1])
    return radius / math.sqrt(np.mean([axis.var() for axis in points.T]))


@kernel
def _moments(
    points: Floats, labels: Ints, sizes: Floats, centres: Floats, covariances: Floats
) -> None:
    for label in labels:
        if label != NOISE:
            sizes[label] += 1
    for i, label in enumerate(labels):
        if label != NOISE:
            for a in range(points.shape[1]):
                centres[label, a] += points[i, a] / sizes[label]
    for i, label in enumerate(labels):
        if label != NOISE:
            for a in range(points.shape[1]):
                share = (points[i, a] - centres[label, a]) / sizes[label]
                for b in range(points.shape[1]):
                    covariances[label, a, b] += share * (points[i, b] - centres[label, b])


@kernel
def _assign(
    points: Floats, centres: Floats, precisions: Floats, costs: Floats, labels: Ints
) -> None:
    for i in range(len(points)):
        least = np.inf
        for cluster in range(len(centres)):
            squared = 0.0
            for a in range(points.shape[1]):
                along = points[i, a] - centres[cluster, a]
                for b in range(points.shape[1]):
                    squared += (
                        along * precisions[cluster, a, b] * (points[i, b] - centres[cluster, b])
                    )
            if costs[cluster] + squared / 2 <= least:
                least = costs[cluster] + squared / 2
                labels[i] = cluster
