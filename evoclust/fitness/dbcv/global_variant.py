"""DBCV as Christopher Jenness's Python package defines it: one tree over all the entities."""

import numpy as np

from evoclust._support.arrays import Floats
from evoclust.core.clustering import Clustering
from evoclust.fitness.dbcv.cores import core_distances
from evoclust.fitness.dbcv.objective import contrast, members_of
from evoclust.fitness.dbcv.rows import Space
from evoclust.relation import Relation, require_memory

_BYTES_PER_CELL = 36


def global_validities(
    relation: Relation, clustering: Clustering, dim: float, names: list[object]
) -> Floats:
    """Return each cluster's validity, given no noise; `names` label the clusters in errors."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    if len(names) < 2:
        raise ValueError("the global variant of DBCV needs at least two different labels")
    require_memory(
        _BYTES_PER_CELL * len(relation) ** 2,
        "the global variant of DBCV",
        "The default variant needs no matrix.",
    )
    cores = np.empty(len(relation))
    for name, members in zip(names, members_of(clustering), strict=True):
        if len(members) < 2 or not relation.block(members[:1], members).any():
            raise ValueError(
                f"the global variant of DBCV is undefined for the cluster {name!r}, which has "
                + ("one member" if len(members) < 2 else "only identical members")
            )
        cores[members] = core_distances(Space(relation), members, dim)

    reach = relation.block(slice(None), slice(None))
    np.maximum(reach, cores, out=reach)
    np.maximum(reach, cores[:, None], out=reach)
    # From a dense matrix SciPy would drop the weights below 1e-8.
    tree = minimum_spanning_tree(csr_array(np.triu(reach, 1)), overwrite=True).tocoo()
    ends = clustering.labels[[tree.row, tree.col]]
    inside = ends[0] == ends[1]
    sparseness, separation = np.zeros(len(names)), np.full(len(names), np.inf)
    np.maximum.at(sparseness, ends[0, inside], tree.data[inside])
    for end in ends:
        np.minimum.at(separation, end[~inside], tree.data[~inside])
    return contrast(separation, sparseness)
