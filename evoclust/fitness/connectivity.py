"""How often near neighbours are parted (Handl and Knowles, 2007)."""

import numpy as np

from evoclust._support.arrays import NOISE, Ints
from evoclust._support.kernels import summing_kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.relation import Relation
from evoclust.relation.trees.linkage import Edges

N_NEIGHBOURS = 10


def neighbour_links(relation: Relation) -> Edges:
    """Return a link of weight 1 / j from each entity to its j-th nearest neighbour."""
    indices, distances = relation.neighbours(N_NEIGHBOURS)
    tails, ranks = np.nonzero(distances < np.inf)
    return Edges(tails.astype(np.int32), indices[tails, ranks].astype(np.int32), 1 / (ranks + 1))


@summing_kernel
def cut_weight(links: Edges, labels: Ints) -> float:
    """Return the weight of the links whose ends share no cluster."""
    tails, heads, weights = links
    total = 0.0
    for link in range(len(weights)):
        # Unsigned indices need no check.
        own, other = labels[np.uint32(tails[link])], labels[np.uint32(heads[link])]
        total += weights[link] * ((own != other) | (own == NOISE))
    return total


def _score(relation: Relation, clustering: Clustering) -> float:
    return cut_weight(relation.cached(neighbour_links), clustering.labels)


connectivity = Objective(_score, maximize=False, name="connectivity", thread_safe=True)
"""The sum of 1 / j for each j-th of ten nearest neighbours in another cluster, to be minimised.

Noise is parted from all of its neighbours.
"""
