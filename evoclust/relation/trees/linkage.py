"""Lay a weighted graph out in single-linkage order."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Bools, Floats, Ints
from evoclust._support.forest import root_of
from evoclust._support.kernels import kernel


class Edges(NamedTuple):
    """The two ends and the weight of each edge."""

    tails: Ints
    heads: Ints
    weights: Floats

    def only(self, chosen: Bools | Ints) -> "Edges":
        """Return the edges picked by a mask or by indices."""
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Edges(self.tails[chosen], self.heads[chosen], self.weights[chosen])

    def between(self, component: Ints) -> "Edges":
        """Return the edges whose ends lie in different components."""
        return self.only(component[self.tails] != component[self.heads])


def joined(*parts: Edges) -> Edges:
    """Return the edges of all `parts`."""
    tails, heads, weights = zip(*parts, strict=True)
    return Edges(
        np.concatenate(tails, dtype=np.int32),
        np.concatenate(heads, dtype=np.int32),
        np.concatenate(weights),
    )


def stable_order(keys: Ints) -> Ints:
    """Return `np.argsort(keys, kind="stable")` for 32-bit keys, several times faster."""
    return (np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF).astype(
        np.int32
    )


def single_linkage(n: int, edges: Edges) -> tuple[Ints, Floats]:
    """Return an order in which every cluster is a run, and the level between each two places.

    The result depends on the clusters alone, and not on which of the edges that tie came first:
    a cluster is led by its lowest entity, and those that join it at one level follow by leader.
    """
    tails, heads, weights = edges.only(np.argsort(edges.weights))
    everyone = np.arange(n, dtype=np.int32)
    # Whoever is never absorbed follows entity 0, at infinity.
    leader, step = np.zeros(n, np.int32), np.full(n, len(weights), np.int32)
    _absorb(tails, heads, weights, everyone.copy(), np.empty(n, np.int32), leader, step)
    place = np.zeros(n, np.int32)
    _place(stable_order(step[1:]) + 1, leader, np.ones(n, np.int32), place)
    order = np.empty(n, np.int32)
    order[place] = everyone
    return order, np.append(weights, np.inf)[step[order]]


@kernel
def _absorb(
    tails: Ints, heads: Ints, weights: Floats, parent: Ints, waiting: Ints, leader: Ints, step: Ints
) -> None:
    """Run Kruskal's algorithm, noting when each entity stops leading and whom it then follows."""
    count = 0
    for edge in range(len(weights)):
        if weights[edge] == np.inf:
            break
        a, b = root_of(parent, tails[edge]), root_of(parent, heads[edge])
        if a != b:
            parent[max(a, b)], waiting[count] = min(a, b), max(a, b)
            count += 1
        if edge + 1 == len(weights) or weights[edge + 1] > weights[edge]:
            for t in range(count):
                leader[waiting[t]], step[waiting[t]] = root_of(parent, waiting[t]), edge
            count = 0


@kernel
def _place(followers: Ints, leader: Ints, size: Ints, place: Ints) -> None:
    """Append each follower's run to its leader's, then make the offsets absolute."""
    for i in followers:
        place[i] = size[leader[i]]
        size[leader[i]] += size[i]
    for i in range(1, len(place)):
        place[i] += place[leader[i]]
