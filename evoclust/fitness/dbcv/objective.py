"""Density-Based Clustering Validation (Moulavi et al., 2014), as its authors' code defines it."""

import math
from functools import partial
from itertools import pairwise
from numbers import Real

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.dbcv.rows import space_of
from evoclust.fitness.dbcv.separation import separations
from evoclust.fitness.dbcv.shapes import shapes_of
from evoclust.relation import Relation
from evoclust.relation.trees.linkage import stable_order

_DIMENSION_NEIGHBOURS = 10


def make_dbcv(dim: float | None = None) -> Objective:
    """Return DBCV, from -1 to 1, to be maximised; `dim` is as in `evoclust.dbcv`."""
    check_dim(dim)
    return Objective(partial(_score, dim=dim), name="dbcv", worst=-1.0, thread_safe=True)


def _score(relation: Relation, clustering: Clustering, dim: float | None) -> float:
    return overall(clustering, validities(relation, clustering, dim or dimension(relation)))


def overall(clustering: Clustering, validity: Floats) -> float:
    """Weigh each cluster's validity by its share of all entities, noise included."""
    return math.fsum(validity * clustering.sizes) / len(clustering.labels)


def validities(relation: Relation, clustering: Clustering, dim: float) -> Floats:
    """Return each cluster's validity. A cluster of one is noise, and a lone cluster gets 0."""
    sizes = clustering.sizes
    validity = np.zeros(len(sizes))
    clusters = np.flatnonzero(sizes > 1)
    if len(clusters) < 2:
        return validity
    space, members = space_of(relation), members_of(clustering)
    shapes = shapes_of(space, dim, [members[cluster] for cluster in clusters])
    sparseness, internal, cores = zip(*shapes, strict=True)
    separation = separations(space, internal, cores)
    validity[clusters] = contrast(separation, np.array(sparseness), 2 / space.power)
    return validity


def members_of(clustering: Clustering) -> list[Ints]:
    """Return each cluster's members, in rising order."""
    labels = clustering.labels
    order = stable_order(labels).astype(np.int64)
    bounds = labels[order].searchsorted(np.arange(len(clustering.sizes) + 1)).tolist()
    return [order[start:stop] for start, stop in pairwise(bounds)]


def contrast(separation: Floats, sparseness: Floats, power: float = 1) -> Floats:
    """Return `(P - S) / max(P, S)` of their powers, or its limit where they are 0 or infinite."""
    low, high = np.minimum(separation, sparseness), np.maximum(separation, sparseness)
    gap = 1 - np.divide(low, high, out=np.ones(len(low)), where=low < high) ** power
    return np.where(separation < sparseness, -gap, gap)


def check_dim(dim: float | None) -> None:
    """Raise a ValueError unless `dim` can be a number of dimensions."""
    if dim is not None and not (isinstance(dim, Real) and 1 <= float(dim) <= 1e9):
        raise ValueError(f"dim must be a number from 1 to 1e9, not {dim!r}")


def dimension(relation: Relation) -> int:
    """Return the number of features, or an estimate of it if the relation has none."""
    features = relation.features
    return relation.cached(_estimate_dimension) if features is None else features.shape[1]


def _estimate_dimension(relation: Relation) -> int:
    """Levina and Bickel's estimate (2004), pooled over the entities and rounded."""
    distances = relation.neighbours(_DIMENSION_NEIGHBOURS).distances
    usable = (distances > 0) & (distances < np.inf)
    radii = distances.max(axis=1, where=usable, initial=0, keepdims=True)
    logs = np.log(np.divide(radii, distances, out=np.ones(distances.shape), where=usable))
    inner = usable.sum() - np.count_nonzero(radii)
    if logs.max(initial=0) < 1e-9:  # neighbours at one distance tell nothing
        return 1
    return max(1, round(min(float(inner / logs.sum()), len(relation))))


dbcv = make_dbcv()
"""DBCV as a fitness; see `make_dbcv`."""
