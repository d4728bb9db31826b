"""The fitness of DBSCAN-RC (Banerjee, 2013): relational c-means with coverage."""

from functools import partial

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import summing_kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.pairs import blocks_within
from evoclust.relation import Relation


def make_cmeans(w1: float = 0.5) -> Objective:
    """Return `w1 * (1 - J) + (1 - w1) * coverage`, from 0 to 1, to be maximised.

    J is the mean over the clusters of their mean scaled distance, over all ordered pairs.
    A clustering that covers half of the entities or fewer scores 0.
    """
    if not 0 <= w1 <= 1:
        raise ValueError(f"w1 must be between 0 and 1, not {w1!r}")
    return Objective(partial(_score, w1=w1), name="cmeans", worst=0.0, thread_safe=True)


def _score(relation: Relation, clustering: Clustering, w1: float) -> float:
    coverage = 1 - clustering.noise_share
    if coverage <= 0.5:
        return 0.0
    labels, sizes = clustering.labels, clustering.sizes
    clusters = np.flatnonzero(sizes)
    sums = np.zeros(len(sizes))
    groups = (np.flatnonzero(labels == cluster) for cluster in clusters)
    for rows, columns, block in blocks_within(relation, groups, lower=True):
        _add_pairs(block, labels[rows], labels[columns], int((columns == rows[0]).argmax()), sums)
    spread = 2 * (sums[clusters] / sizes[clusters] ** 2).sum() / len(clusters)
    return float(w1 * (1 - spread) + (1 - w1) * coverage)


@summing_kernel
def _add_pairs(
    block: Floats, row_labels: Ints, column_labels: Ints, diagonal: int, sums: Floats
) -> None:
    """Add each cluster's cells left of the diagonal, which starts in column `diagonal`."""
    starts = np.zeros(len(sums) + 1, np.int64)  # the last is for noise
    for j in range(len(column_labels) - 1, -1, -1):
        starts[column_labels[j]] = j
    for i, label in enumerate(row_labels):
        if label != NOISE:
            cells, owners = block[i, starts[label] : diagonal + i], column_labels[starts[label] :]
            total = 0.0
            for j in range(len(cells)):
                total += cells[j] * (1.0 if owners[j] == label else 0.0)
            sums[label] += total


cmeans = make_cmeans()
"""The paper's fitness with equal weights; see `make_cmeans`."""
