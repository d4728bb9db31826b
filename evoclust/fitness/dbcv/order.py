"""An order of a cluster's members that does not depend on the order of the rows."""

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.fitness.dbcv.cores import core_distances
from evoclust.fitness.dbcv.rows import TIED, Space
from evoclust.relation import Relation


def by_rising_core(space: Space, members: Ints, exponent: float) -> tuple[Ints, Floats]:
    """Return the members and their core distances; equal cores go by coordinates or landmarks."""
    known = space.relation.lexical_ranks
    if known is not None:
        members = members[known[members].argsort()]
    cores = core_distances(space, members, exponent)
    order = cores.argsort()
    if _any_tie(cores, order):
        ranks = _refine(np.zeros(len(members), int), cores)
        if known is None:
            ranks = _refine(ranks, space.relation.cached(_by_landmarks)[members])
        order = ranks.argsort(kind="stable")
    return members[order], cores[order]


@kernel
def _any_tie(values: Floats, order: Ints) -> bool:
    for place in range(1, len(order)):
        low, high = values[order[place - 1]], values[order[place]]
        if min(high, high * TIED) <= low:
            return True
    return False


def _refine(ranks: Ints, values: Floats | Ints) -> Ints:
    """Split each group of equal rank by rising value. A rank counts the members that precede."""
    order = np.lexsort((values, ranks))
    ranks, values = ranks[order], values[order]
    rises = (ranks[1:] > ranks[:-1]) | (values[1:] * TIED > values[:-1])
    starts = np.maximum.accumulate(np.append(0, rises * np.arange(1, len(ranks))))
    refined = np.empty_like(ranks)
    refined[order] = ranks + starts - ranks.searchsorted(ranks)
    return refined


def _by_landmarks(relation: Relation) -> Ints:
    """Rank all entities by their total distance, and then by their distances to landmarks.

    Entities that still tie are as good as interchangeable, so any one can be the next landmark.
    """
    size = len(relation)
    totals, twins = np.empty(size), np.empty(size, int)
    for rows, block in relation.blocks():
        totals[rows], twins[rows] = block.sum(1, where=block < np.inf), block.argmin(1)
    ranks = _refine(np.zeros(size, int), totals)
    # No landmark parts duplicates, so the first of them stands for all.
    twins = np.where(ranks[twins] == ranks, twins, np.arange(size))
    tied = np.unique(twins)
    while len(tied := tied[np.bincount(ranks[tied])[ranks[tied]] > 1]):
        landmark = tied[ranks[tied].argmin()]
        distances = relation.block(landmark[None], tied)[0]
        ranks[tied] = _refine(ranks[tied], np.where(tied == landmark, -1, distances))
    return ranks.take(twins)
