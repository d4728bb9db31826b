"""What DBCV works out for each cluster by itself, remembered between evaluations."""

import threading
from functools import partial
from typing import NamedTuple

import xxhash
from cachetools import LRUCache

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import map_threads
from evoclust.fitness.dbcv.cores import LARGE_CLUSTER
from evoclust.fitness.dbcv.order import by_rising_core
from evoclust.fitness.dbcv.rows import Space
from evoclust.fitness.dbcv.tree import sparseness_of
from evoclust.relation import Relation

_CACHE_BYTES = 32 * 2**20
_CACHE_LOCK = threading.Lock()
_SMALL_CLUSTER = 300


class Shape(NamedTuple):
    """All that DBCV needs of a cluster; it does not depend on the other clusters.

    Attributes:
        sparseness: The heaviest internal edge of its tree.
        internal: The internal members, by rising core.
        cores: Their core distances.
    """

    sparseness: float
    internal: Ints
    cores: Floats


def shapes_of(space: Space, dim: float, clusters: list[Ints]) -> list[Shape]:
    """Describe the clusters, most of which a search has met before."""
    known = space.relation.cached(_known_shapes, dim)
    keys = [xxhash.xxh3_128_digest(members.data) for members in clusters]
    with _CACHE_LOCK:
        shapes = {key: known[key] for key in keys if key in known}
    new = {key: members for key, members in zip(keys, clusters, strict=True) if key not in shapes}
    describe = partial(_shape, space, dim)
    # Small clusters cost mostly Python, and large ones keep the threads busy by themselves.
    medium = [key for key in new if _SMALL_CLUSTER < len(new[key]) < LARGE_CLUSTER]
    # Threads can take over only the work beside the largest cluster.
    work = sum(sorted(len(new[key]) ** 2 / 4 for key in medium)[:-1])
    shapes.update(zip(medium, map_threads(describe, map(new.get, medium), work), strict=True))
    shapes.update({key: describe(members) for key, members in new.items() if key not in shapes})
    with _CACHE_LOCK:
        known.update((key, shapes[key]) for key in new)
    return [shapes[key] for key in keys]


def _known_shapes(relation: Relation, dim: float) -> LRUCache[bytes, Shape]:
    capacity = _CACHE_BYTES + 16 * len(relation)
    return LRUCache(capacity, getsizeof=lambda shape: 500 + 16 * len(shape.cores))


def _shape(space: Space, dim: float, members: Ints) -> Shape:
    members, cores = by_rising_core(space, members, 2 * dim / space.power)
    sparseness, internal = sparseness_of(space, members, cores)
    return Shape(sparseness, members[internal], cores[internal])
