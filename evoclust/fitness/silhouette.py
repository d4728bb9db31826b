"""Rousseeuw's silhouette (1987), on any relation."""

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import summing_kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.pairs import blocks_within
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
    clustered = np.flatnonzero(labels != NOISE)
    places = None
    for rows, columns, block in blocks_within(relation, [clustered]):
        if places is None:
            places = labels[columns].argsort(kind="stable")[-len(clustered) :]  # noise sorts first
        _compare(block, rows, places, labels, sizes, own, nearest)
    return mean_width(own, nearest, labels, sizes)


@summing_kernel
def _compare(
    block: Floats, rows: Ints, places: Ints, labels: Ints, sizes: Ints, own: Floats, nearest: Floats
) -> None:
    """Fill `own` and `nearest` for `rows`; `places` lists the columns cluster by cluster."""
    for i, entity in enumerate(rows):
        if labels[entity] == NOISE:
            continue
        first = 0
        for cluster, size in enumerate(sizes):
            total, members = 0.0, places[first : first + size]
            for j in range(size):
                total += block[i, np.uint64(members[j])]  # unsigned indices need no check
            first += size
            if cluster == labels[entity]:
                own[entity] = total
            elif size:
                nearest[entity] = min(nearest[entity], total / size)


silhouette = Objective(_score, name="silhouette", worst=-1.0, thread_safe=True)
"""The mean silhouette width of all entities, from -1 to 1, to be maximised. Noise adds 0."""
