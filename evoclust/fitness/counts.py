"""Criteria that only count, for weighted sums and multi-objective runs."""

from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.relation import Relation


def _coverage(relation: Relation, clustering: Clustering) -> float:
    return 1 - clustering.noise_share


def _n_clusters(relation: Relation, clustering: Clustering) -> float:
    return clustering.n_clusters


coverage = Objective(_coverage, name="coverage", worst=0.0, thread_safe=True)
"""The share of the entities that are not noise, from 0 to 1, to be maximised."""

n_clusters = Objective(_n_clusters, maximize=False, name="n_clusters", thread_safe=True)
"""The number of clusters, to be minimised. Noise is not one."""
