"""Modularity (Newman and Girvan, 2004), of a network or of the nearest-neighbour graph."""

from typing import Any

import numpy as np
from scipy import sparse

from evoclust._support.arrays import Floats
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.connectivity import cut_weight, neighbour_links
from evoclust.relation import Relation
from evoclust.relation.trees.linkage import Edges


def graph_of(relation: Relation) -> Any:
    """Return a sparse relation's edges, or else the nearest-neighbour graph, as a symmetric CSR.

    Edges weigh 1, unless they were given as similarities.
    """
    graph = relation.edges
    if graph is None:
        tails, heads, weights = relation.cached(neighbour_links)
        graph = sparse.csr_array((weights, (tails, heads)), shape=(len(relation),) * 2)
        graph = graph + graph.T
    is_weighted = relation.edges is not None and relation.is_similarity
    weights = graph.data.astype(np.float64) if is_weighted else np.ones(graph.nnz)
    return sparse.csr_array((weights, graph.indices, graph.indptr), shape=graph.shape)


def _shares(relation: Relation) -> tuple[Edges, Floats]:
    """Return each edge once, and each entity's degree, both as shares of their sum."""
    graph = relation.cached(graph_of)
    if graph.nnz and graph.data.min() < 0:
        raise ValueError(f"modularity needs similarities of 0 or more, not {graph.data.min()}")
    upper, total = sparse.triu(graph), graph.sum() or 1.0
    tails, heads = upper.row.astype(np.int32), upper.col.astype(np.int32)
    return Edges(tails, heads, 2 * upper.data / total), graph.sum(axis=1) / total


def _score(relation: Relation, clustering: Clustering) -> float:
    (edges, degrees), labels = relation.cached(_shares), clustering.labels
    expected = np.square(np.bincount(labels + 1, degrees)[1:]).sum()
    expected += np.square(degrees[labels < 0]).sum()
    return float(degrees.sum() - cut_weight(edges, labels) - expected)


modularity = Objective(_score, name="modularity", worst=-0.5, thread_safe=True)
"""The share of the edges within clusters, less what the degrees predict, to be maximised.

Each noise entity is a cluster of its own.
"""
