"""Each entity's summed distance to each cluster, for the criteria that average over pairs.

A search meets clusterings that differ in a few entities, so the sums are updated from those of the
most similar earlier one. Distances are scaled to [0, 1] and rounded to a grid on which sums are
exact, so that no score depends on what came before.
"""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import kernel, map_ranges
from evoclust.core.clustering import Clustering
from evoclust.relation import Relation
from evoclust.relation.storage.store import chunks

_MOST_KEPT, _KEPT_CELLS = 48, 2**24
_PROBES = 256  # entities by which clusterings are compared
_PROBE_COST = 4  # of comparing one of them, in distances added
_COARSEST_GRID = 1e-6  # as a share of the usual distance between neighbours


class _Known(NamedTuple):
    labels: Ints
    probes: Ints
    sums: Floats


class ClusterSums:
    """The sums of one relation, as `relation.cached(ClusterSums)`. Threads may share it."""

    def __init__(self, relation: Relation) -> None:
        size, top = len(relation), relation.largest
        self._ceiling = top if top > 0 and relation.is_complete else far(top)
        # Adding and then taking off this number rounds to multiples of its last bit.
        self._rounder = 2.0 ** size.bit_length()
        nearest = relation.neighbours(1).distances
        usual = np.median(nearest[nearest > 0]) if nearest.any() else np.inf
        if np.spacing(self._rounder) * self._ceiling > _COARSEST_GRID * usual:
            self._rounder = 0.0  # beside a huge distance the grid would erase the others
        self._step = 1 + size // _PROBES
        self._blank = self._known_as(np.full(size, NOISE, np.int32), np.empty((0, size)))
        self._known: deque[_Known] = deque(maxlen=_MOST_KEPT)

    def _known_as(self, labels: Ints, sums: Floats) -> _Known:
        return _Known(labels, labels[:: self._step].copy(), sums)

    def of(self, relation: Relation, labels: Ints) -> Iterator[tuple[slice, Floats]]:
        """Yield runs of entities, each with a read-only row of sums for every cluster."""
        labels = labels.astype(np.int32)
        size, count = len(labels), int(labels.max()) + 1
        known = [self._blank, *self._known.copy()]
        probes = np.array([each.probes for each in known])
        base = known[_most_similar(probes, labels[:: self._step].copy(), size)]
        successors = np.empty(len(base.sums) + 1, np.int32)
        _follow(base.labels, labels, successors, np.empty_like(successors))
        before = successors[base.labels]
        moved = np.flatnonzero(before != labels)

        def fill(sums: Floats, first: int, start: int, stop: int) -> None:
            part, run = np.zeros((count, stop - start)), slice(first + start, first + stop)
            _inherit(base.sums, run.start, successors, part)
            for rows in chunks(moved, stop - start):
                self._move(relation.block(rows, run), before[rows], labels[rows], part)
            sums[:, start:stop] = part

        width = max(1, _KEPT_CELLS // 4 // count)
        for first in range(0, size, width):
            sums = np.empty((count, min(width, size - first)))
            length = sums.shape[1]
            map_ranges(partial(fill, sums, first), length, min(len(moved) * length, 1e3 * length))
            if length == size and self._rounder and (len(moved) or count > len(base.sums)):
                self._remember(self._known_as(labels, sums))
            yield slice(first, first + length), sums

    def within(self, relation: Relation, members: Ints) -> Floats:
        """Return the one row of sums that `of` would give `members` if they were a cluster."""
        sums = np.zeros((1, len(members)))
        for rows in chunks(members, len(members)):
            joins = np.zeros(len(rows), np.int32)
            self._move(relation.block(rows, members), joins + NOISE, joins, sums)
        return sums

    def _move(self, block: Floats, before: Ints, after: Ints, sums: Floats) -> None:
        _move(block, self._ceiling, self._rounder, before, after, sums)

    def _remember(self, new: _Known) -> None:
        known = deque([*self._known.copy(), new], _MOST_KEPT)
        while sum(each.sums.size for each in known) > _KEPT_CELLS:
            known.popleft()
        self._known = known  # another thread's entry may be lost, which only costs time


def are_small(clustering: Clustering, overhead: int = 0) -> bool:
    """Tell whether measuring within each cluster, at `overhead` pairs more, beats `ClusterSums`."""
    pairs = np.square(clustering.sizes, dtype=float).sum() + overhead * clustering.n_clusters
    return bool(pairs < len(clustering.labels) ** 2 / 10)


def far(largest: float) -> float:
    """Return what an infinite distance counts as in a mean, given the largest finite one."""
    return 2 * largest or 1.0


@kernel
def _follow(old: Ints, new: Ints, successors: Ints, votes: Ints) -> int:
    """Find where most of each old cluster goes, and count the entities that go elsewhere.

    This is Boyer and Moore's majority vote. The last place is for noise, which stays noise.
    """
    for i in range(len(old)):
        votes[old[i]] = 0
    successors[:] = NOISE
    for i in range(len(old)):
        if votes[old[i]] == 0:
            successors[old[i]] = new[i]
        votes[old[i]] += 1 if successors[old[i]] == new[i] else -1
    successors[NOISE], moved = NOISE, 0
    for i in range(len(old)):
        moved += successors[old[i]] != new[i]
    return moved


@kernel
def _most_similar(olds: Ints, new: Ints, size: int) -> int:
    room = 2
    for old in olds:
        for i in range(len(old)):
            room = max(room, old[i] + 2)
    successors, votes = np.empty(room, np.int32), np.empty(room, np.int32)
    best, fewest = 0, size + 1
    for at in range(len(olds) - 1, -1, -1):
        moved = _follow(olds[at], new, successors, votes)
        if moved < fewest:
            best, fewest = at, moved
        # Stop once comparing the rest would take longer than moving these entities.
        if fewest * (size / len(new)) * size <= _PROBE_COST * at * len(new):
            break
    return best


@kernel
def _inherit(old_sums: Floats, start: int, successors: Ints, sums: Floats) -> None:
    for cluster in range(len(old_sums)):
        if successors[cluster] != NOISE:
            old, new = old_sums[cluster, start:], sums[successors[cluster]]
            for j in range(len(new)):
                new[j] += old[j]


@kernel
def _move(
    block: Floats, ceiling: float, rounder: float, before: Ints, after: Ints, sums: Floats
) -> None:
    """Take each row of `block` off one cluster's sums, and add it to another's."""
    for row in range(len(block)):
        cells = block[row]
        for j in range(len(cells)):
            cells[j] = (min(cells[j] / ceiling, 1.0) + rounder) - rounder
        for cluster, sign in (before[row], -1.0), (after[row], 1.0):
            if cluster != NOISE:
                totals = sums[cluster]
                for j in range(len(cells)):
                    totals[j] += sign * cells[j]
