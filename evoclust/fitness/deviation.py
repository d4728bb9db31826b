"""The summed distances to the clusters' medoids, which k-medoids minimises."""

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.pairs import ClusterSums, are_small, far
from evoclust.relation import Relation


def _score(relation: Relation, clustering: Clustering) -> float:
    ends = np.bincount(clustering.labels + 1).cumsum()
    noise, *clusters = np.split(clustering.labels.argsort(kind="stable"), ends[:-1])
    clusters = [members for members in clusters if len(members) > 1]
    if not clusters or are_small(clustering):
        total = sum(_sums(relation, members, members).min() for members in clusters)
    else:
        own = _rounded_sums(relation, clustering.labels)
        total = sum(_sums(relation, each[[own[each].argmin()]], each)[0] for each in clusters)
    if len(noise):
        total += relation.cached(_to_overall_medoid)[clustering.labels == NOISE].sum()
    return float(total)


def _rounded_sums(relation: Relation, labels: Ints) -> Floats:
    """Return scaled sums within the clusters, updated from those of a similar clustering."""
    runs = relation.cached(ClusterSums).of(relation, labels)
    return np.concatenate([np.take_along_axis(sums, labels[None, run], 0)[0] for run, sums in runs])


def _sums(relation: Relation, rows: Ints, members: Ints) -> Floats:
    """Return the summed distance from each of `rows` to the members."""
    blocks = relation.blocks(rows, members)
    return np.concatenate([_finite(relation, block).sum(axis=1) for _, block in blocks])


def _to_overall_medoid(relation: Relation) -> Floats:
    everyone = np.arange(len(relation))
    medoid = _sums(relation, everyone, everyone).argmin()
    distances: Floats = _finite(relation, relation.block(np.array([medoid]), slice(None)))[0]
    return distances


def _finite(relation: Relation, block: Floats) -> Floats:
    return block if block.max() < np.inf else np.minimum(block, far(relation.largest))


deviation = Objective(_score, maximize=False, name="deviation", thread_safe=True)
"""The summed distances to each cluster's most central member, to be minimised.

Noise is measured from the medoid of all the data.
"""
