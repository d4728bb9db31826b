"""DBSCAN-RC (Banerjee, 2012): evolve DBSCAN's radius and MinPts."""

from typing import Any

import numpy as np

from evoclust.arrays import NOISE, Floats, Ints
from evoclust.clustering import Clustering
from evoclust.kernels import kernel
from evoclust.operators.bits import to_fraction
from evoclust.operators.labels import renumber
from evoclust.problems.base import Problem
from evoclust.problems.constraints import Constraints
from evoclust.relation import Relation


class DBSCANRCProblem(Problem):
    """Search DBSCAN's settings."""

    n_bits = 16

    def __init__(
        self, data: Any, metric: Any = "euclidean", *, paper: bool = False, **constraints: Any
    ) -> None:
        super().__init__(data, metric)
        self.constraints = Constraints(**constraints)
        self.default_fitness = "cmeans"
        self.keeps_duplicates = self.paper = paper

    def decode(self, genome: bytearray) -> Clustering:
        """Return DBSCAN's clustering at the genome's radius and MinPts."""
        radius = to_fraction(genome[:8]) * self.relation.largest
        min_pts = round(to_fraction(genome[8:]) * len(self.relation))
        return dbscan(self.relation, radius, min_pts)

    def shortfall(self, clustering: Clustering) -> float:
        """Return how far a clustering is from meeting the constraints."""
        return self.constraints.shortfall(clustering)


def dbscan(relation: Relation, radius: float, min_pts: int) -> Clustering:
    """Return DBSCAN's clustering, in which a border point follows the core that reaches it first."""
    tree = relation.density_tree(min_pts)
    labels = _cut(tree.order, tree.joins, tree.anchor, tree.reach, radius)
    parameters = {"eps": radius, "min_samples": min_pts + 1}
    return Clustering(renumber(labels, len(labels)), parameters=parameters)


@kernel
def _cut(order: Ints, joins: Floats, anchor: Ints, reach: Floats, radius: float) -> Ints:
    run_of = np.empty(len(order), np.int32)
    run = -1
    for place, entity in enumerate(order):
        run += joins[place] > radius
        run_of[entity] = run
    labels = np.empty(len(order), np.int32)
    for entity in range(len(order)):
        labels[entity] = run_of[anchor[entity]] if reach[entity] <= radius else NOISE
    return labels
