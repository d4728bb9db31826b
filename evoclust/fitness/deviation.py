"""The summed distances to the clusters' medoids, which k-medoids minimises."""

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.pairs import far
from evoclust.relation import Relation


def _score(relation: Relation, clustering: Clustering) -> float:
    ends = np.bincount(clustering.labels + 1).cumsum()
    noise, *clusters = np.split(clustering.labels.argsort(kind="stable"), ends[:-1])
    total = sum(_sums(relation, members).min() for members in clusters if len(members) > 1)
    if len(noise):
        total += relation.cached(_to_overall_medoid)[clustering.labels == NOISE].sum()
    return float(total)


def _sums(relation: Relation, members: Ints) -> Floats:
    """Return each member's summed distance to the others."""
    blocks = relation.blocks(members, members)
    return np.concatenate([_finite(relation, block).sum(axis=1) for _, block in blocks])


def _to_overall_medoid(relation: Relation) -> Floats:
    medoid = _sums(relation, np.arange(len(relation))).argmin()
    distances: Floats = _finite(relation, relation.block(np.array([medoid]), slice(None)))[0]
    return distances


def _finite(relation: Relation, block: Floats) -> Floats:
    return block if block.max() < np.inf else np.minimum(block, far(relation.largest))


deviation = Objective(_score, maximize=False, name="deviation", thread_safe=True)
"""The summed distances to each cluster's most central member, to be minimised.

Noise is measured from the medoid of all the data.
"""
