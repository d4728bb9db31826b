"""A cluster's spanning tree under mutual reachability, with DBCV's rules for ties."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.fitness.dbcv_rows import TIED, Rows, Space, measure
from evoclust.kernels import kernel


class _Growth(NamedTuple):
    """The state of Prim's algorithm.

    A member is open until it joins or is offered its own core, which no offer can beat. That
    happens early to most, and only the open ones need distances, so they are kept packed.

    Attributes:
        parents: Each member's best parent so far.
        weights: The weight of the edge to that parent.
        queue: A tournament tree whose leaves are the weights of those yet to join.
        open: The open members, in the order of the rows' targets.
        bars: What an offer to each of those has to stay below.
    """

    parents: Ints
    weights: Floats
    queue: Floats
    open: Ints
    bars: Floats


def spanning_tree(space: Space, members: Ints, cores: Floats) -> tuple[Ints, Floats]:
    """Return the parent and the edge's weight for each member but the first, which is the root.

    A member keeps the earliest parent that offers its best weight; the lowest index joins first.
    `cores` must rise.
    """
    size = len(members)
    growth = _Growth(
        parents=np.zeros(size, np.int64),
        weights=np.full(size, np.inf),
        queue=np.full(2 << (size - 1).bit_length(), np.inf),
        open=np.arange(size),
        bars=np.full(size, np.inf),
    )
    rows = space.rows(members if space.capacity(size) >= size else members[:1], members)
    joining, n_open = 0, int(np.count_nonzero(cores < np.inf))
    while n_open:
        if joining:
            rows = rows._replace(sources=space.rows(members[[joining]], members).sources)
        joining, n_open = _grow(rows, cores, growth, joining, n_open)
    return growth.parents[1:], growth.weights[1:]


@kernel
def _grow(rows: Rows, cores: Floats, growth: _Growth, first: int, n_open: int) -> tuple[int, int]:
    """Join members, from `first` on, until none is open or the next one's row is not at hand."""
    parents, weights, queue, open_members, bars = growth
    targets, row = rows.targets, np.empty(n_open)
    joining = first
    while n_open and 0 <= joining - first < len(rows.sources):
        _enter(queue, joining, np.inf)
        measure(rows, joining - first, 0, row[:n_open])
        core = cores[joining]
        for signed in range(n_open - 1, -1, -1):
            place = np.uint64(signed)  # spares the check for a negative index
            if row[place] >= bars[place] or core >= bars[place]:
                continue
            member = open_members[place]
            if member != joining:
                weight = max(row[place], core, cores[member])
                parents[member], weights[member], bars[place] = joining, weight, weight * TIED
                _enter(queue, member, weight)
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
def _enter(queue: Floats, member: int, weight: float) -> None:
    node = len(queue) // 2 + member
    while node and queue[node] != weight:
        queue[node] = weight
        weight = min(weight, queue[node ^ 1])
        node >>= 1


@kernel
def _winner(queue: Floats) -> int:
    """Return the lowest member of those that tie for the least weight."""
    node, leaves = 1, len(queue) // 2
    while node < leaves:
        node = 2 * node + (queue[2 * node] * TIED > queue[1])
    return node - leaves
