"""A cluster's spanning tree under mutual reachability, with DBCV's rules for ties."""

import math
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Bools, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.fitness.dbcv.rows import TIED, Rows, Space, measure
from evoclust.relation.search.norms import START

_RUN = 64
_FAN = 8  # children of a node of the queue


class _Growth(NamedTuple):
    """The state of Prim's algorithm.

    A member is open until it joins or is offered its own core, which no offer can beat. That
    happens early to most, and only the open ones need distances, so they are kept packed.

    Attributes:
        parents: Each member's best parent so far.
        weights: The weight of the edge to that parent.
        queue: A tournament tree whose leaves are the weights of those yet to join. Node 1 is its
            root, and the children of `v` start at `v * _FAN`.
        open: The open members, in the order of the rows' targets.
        bars: What an offer to each of those has to stay below.
    """

    parents: Ints
    weights: Floats
    queue: Floats
    open: Ints
    bars: Floats


def sparseness_of(space: Space, members: Ints, cores: Floats) -> tuple[float, Bools]:
    """Return the tree's heaviest internal edge, and which members are internal.

    The tree grows from the first member, and `cores` must rise. A member keeps the earliest
    parent that offers its best weight, and the lowest index joins first.
    """
    size = len(members)
    leaves = _FAN ** math.ceil(math.log(size, _FAN) + 1e-9)
    infinite = np.full(2 * size + 2 * leaves, np.inf)
    weights, bars, queue = infinite[:size], infinite[size : 2 * size], infinite[2 * size :]
    growth = _Growth(np.zeros(size, np.int64), weights, queue, np.arange(size), bars)
    rows = space.rows(members if space.capacity(size) >= size else members[:1], members)
    joining, n_open = 0, size if cores[-1] < np.inf else int(np.isfinite(cores).sum())
    while n_open:
        if joining:
            rows = rows._replace(sources=space.rows(members[[joining]], members).sources)
        joining, n_open = _grow(rows, cores, growth, joining, n_open)
    internal = np.zeros(size, bool)
    return _heaviest(growth.parents, weights, internal), internal


@kernel
def _heaviest(parents: Ints, weights: Floats, internal: Bools) -> float:
    """Mark the members of degree above 1; return the heaviest edge between two, or else of all."""
    root_degree = 0
    for member in range(1, len(parents)):
        internal[parents[member]] = True
        root_degree += parents[member] == 0
    internal[0] = root_degree > 1
    if len(parents) == 2:
        internal[0] = internal[1] = True
    heaviest = heaviest_internal = -1.0
    for member in range(1, len(parents)):
        heaviest = max(heaviest, weights[member])
        if internal[member] and internal[parents[member]]:
            heaviest_internal = max(heaviest_internal, weights[member])
    return heaviest if heaviest_internal < 0 else heaviest_internal


@kernel
def _grow(rows: Rows, cores: Floats, growth: _Growth, first: int, n_open: int) -> tuple[int, int]:
    """Join members, from `first` on, until none is open or the next one's row is not at hand."""
    parents, weights, queue, open_members, bars = growth
    targets, row, offers = rows.targets, np.empty(n_open), np.zeros(n_open, np.int64)
    joining = first
    while n_open and 0 <= joining - first < len(rows.sources):
        _remove(queue, joining)
        measure(rows, joining - first, START, row[:n_open])
        core, n_offers = cores[joining], 0
        for run in range(0, n_open, _RUN):
            # A vectorised count passes over most runs, and the rest are listed without a branch.
            distances, limits, better = row[run : min(run + _RUN, n_open)], bars[run:], 0
            for t in range(len(distances)):
                better += (distances[t] < limits[t]) & (core < limits[t])
            for t in range(len(distances) if better else 0):
                offers[np.uint64(n_offers)] = run + t
                n_offers += (distances[t] < limits[t]) & (core < limits[t])
        for offer in range(n_offers - 1, -1, -1):
            place = offers[offer]
            member = open_members[place]
            if member != joining:
                weight = max(row[place], core, cores[member])
                parents[member], weights[member], bars[place] = joining, weight, weight * TIED
                _lower(queue, member, weight)
            if member == joining or bars[place] <= cores[member]:
                n_open -= 1
                open_members[place], bars[place] = open_members[n_open], bars[n_open]
                for f in range(len(targets)):
                    targets[f, place] = targets[f, n_open]
        joining = _winner(queue)
        if queue[1] == np.inf:  # nothing is within reach, as in a graph that falls apart
            joining = len(cores)
            for place in range(n_open):
                joining = min(joining, open_members[place])
    return joining, n_open


@kernel
def _lower(queue: Floats, member: int, weight: float) -> None:
    node = np.uint64(len(queue) // 2 + member)
    while node > 0:  # going all the way up is faster than a test that cannot be predicted
        queue[node] = min(queue[node], weight)
        node //= np.uint64(_FAN)


@kernel
def _remove(queue: Floats, member: int) -> None:
    node = len(queue) // 2 + member
    queue[node] = np.inf
    while node > 1:
        node, least = node // _FAN, np.inf
        for child in range(_FAN):
            least = min(least, queue[np.uint64(node * _FAN + child)])
        queue[node] = least


@kernel
def _winner(queue: Floats) -> int:
    """Return the lowest member of those that tie for the least weight."""
    node, leaves = 1, len(queue) // 2
    while node < leaves:
        node, is_before = node * _FAN, True
        for child in range(node, node + _FAN - 1):
            is_before &= queue[np.uint64(child)] * TIED > queue[1]
            node += is_before
    return node - leaves
