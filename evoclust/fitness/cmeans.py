"""The fitness of DBSCAN-RC (Banerjee, 2013): relational c-means with coverage."""

from functools import partial

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.pairs import ClusterSums, are_small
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
    clusters, totals = np.flatnonzero(sizes), np.zeros(len(sizes))
    known = relation.cached(ClusterSums)
    if are_small(clustering, overhead=20_000):
        for cluster in clusters:
            members = np.flatnonzero(labels == cluster)
            _add_own(known.within(relation, members), 0 * labels[members], totals[cluster:])
    else:
        for run, sums in known.of(relation, labels):
            _add_own(sums, labels[run], totals)
    spread = (totals[clusters] / np.square(sizes[clusters], dtype=float)).sum() / len(clusters)
    return float(w1 * (1 - spread) + (1 - w1) * coverage)


@kernel
def _add_own(sums: Floats, labels: Ints, totals: Floats) -> None:
    for i, label in enumerate(labels):
        if label != NOISE:
            totals[label] += sums[label, i]


cmeans = make_cmeans()
"""The paper's fitness with equal weights; see `make_cmeans`."""
