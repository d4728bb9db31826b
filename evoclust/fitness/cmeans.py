"""The paper's fitness for DBSCAN-RC."""

import numpy as np

from evoclust.clustering import Clustering
from evoclust.objective import Objective
from evoclust.relation import Relation


def _score(relation: Relation, clustering: Clustering) -> float:
    coverage = 1 - clustering.noise_share
    if coverage <= 0.5:
        return 0.0
    clusters = [np.flatnonzero(clustering.labels == c) for c in range(clustering.n_clusters)]
    spread = np.mean([relation.block(members, members).mean() for members in clusters])
    return float(0.5 * (1 - spread / relation.largest) + 0.5 * coverage)


cmeans = Objective(_score, name="cmeans", worst=0.0)
