"""Core distances of entities that count more or less than once."""

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.relation.search.neighbours import Neighbours
from evoclust.relation.storage.store import Store

_GROWTH = 4


def weighted_cores(store: Store, lists: Neighbours, weights: Floats, least: float) -> Floats:
    """Return the radius within which each entity has `least` weight, counting its own.

    An entity of weight 0 is as good as absent, and so is never core.
    """
    core, least = np.full(store.size, np.inf), least * (1 - 1e-12)

    def settle(rows: Ints, near: Neighbours) -> None:
        within = weights[rows, None] + np.cumsum(weights[near.indices], axis=1)
        core[rows] = np.min(near.distances, axis=1, initial=np.inf, where=within >= least)

    def search(rows: Ints) -> None:
        settle(rows, store.nearest(rows, k) if k < store.size else _sorted(store.to_others(rows)))

    settle(np.arange(store.size), lists)
    core[weights >= least] = 0
    k = lists.indices.shape[1]
    # Light neighbours leave a list short of the weight, and only those lists are lengthened.
    while k < store.degree() and weights.sum() >= least:
        rows = np.flatnonzero((core == np.inf) & (weights > 0))
        k = k * _GROWTH if (k * _GROWTH) ** 2 < 16 * store.size else store.size
        if len(rows):
            store.map_chunks(search, rows, max(k, store.search_width(k)))
    return np.where(weights > 0, core, np.inf)


def _sorted(block: Floats) -> Neighbours:
    order = block.argsort()
    return Neighbours(order, np.take_along_axis(block, order, axis=1))
