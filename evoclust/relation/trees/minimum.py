"""The edges of a relation's minimum spanning tree."""

import numpy as np

from evoclust.relation.relation import Relation
from evoclust.relation.trees.boruvka import connect
from evoclust.relation.trees.linkage import Edges

_LISTED = 10  # neighbours, among which most edges are found


def spanning_edges(relation: Relation) -> Edges:
    """Return a minimum spanning tree, or a forest if some parts are infinitely far apart."""
    n = len(relation)
    everyone = np.arange(n, dtype=np.int32)
    indices, distances = relation.neighbours(_LISTED)
    listed = Edges(everyone.repeat(indices.shape[1]), indices.ravel(), distances.ravel())
    listed = listed.only(np.isfinite(listed.weights))
    if n == 1:
        return listed
    edges = connect(relation._index.store, np.zeros(n), everyone, listed, distances[:, -1].copy())
    ends = np.sort([edges.tails, edges.heads], axis=0)
    return edges.only(np.unique(ends, axis=1, return_index=True)[1])  # both ends may have chosen it
