"""The variance ratio criterion (Calinski and Harabasz, 1974)."""

import numpy as np

from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.squared_error import centred, squared_error
from evoclust.relation import Relation


def _score(relation: Relation, clustering: Clustering) -> float:
    count, total = clustering.n_clusters, relation.cached(_total)
    if count < 2 or total == 0:
        return 0.0
    # Clusters without any spread are best of all, and yet must score a finite number.
    within = max(squared_error(relation, clustering), total * float(np.finfo(float).eps))
    return max(0, total - within) / (count - 1) / within * (len(relation) - count)


def _total(relation: Relation) -> float:
    return float(np.square(relation.cached(centred)).sum())


calinski_harabasz = Objective(
    _score, name="calinski_harabasz", worst=0.0, needs_features=True, thread_safe=True
)
"""The variance between clusters over that within them, from 0 up, to be maximised.

Noise adds to the variance within, as in `squared_error`.
"""
