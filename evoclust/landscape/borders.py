"""Sum the links between sites into borders between groups of sites."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, map_ranges
from evoclust.landscape.terrain import Terrain
from evoclust.relation.trees.linkage import stable_order

_FLOW_LINKS = 16
_STEEPEST = 10.0  # in many dimensions, the full power would leave only the densest link
_LEAP = 0.8


class Borders(NamedTuple):
    """One entry for each group and each other group that its sites' links lead to.

    Attributes:
        tails: The group that the links leave.
        heads: The group that they lead to.
        flows: The flow along them.
        passes: The lowest level at which one of them can be crossed: its length, or the
            level of one of its ends if that is higher.
    """

    tails: Ints
    heads: Ints
    flows: Floats
    passes: Floats


def concatenated(parts: Sequence[Borders]) -> Borders:
    """Return the borders of all `parts`."""
    return Borders._make(map(np.concatenate, zip(*parts, strict=True)))


def flow_at(terrain: Terrain, level: Floats) -> Floats:
    """Return the squared density at a level, so that sparse ground and noise count for little."""
    flow: Floats = np.exp(-min(2 * terrain.dimension, _STEEPEST) * level.clip(-6, 8))
    return flow


def link_flows(terrain: Terrain) -> Floats:
    """Return the flow from each site to its nearest neighbours, set by a link's sparsest part."""
    # In a group of a few sites, the eighth neighbour lies beyond a gap and says nothing of density.
    level = np.minimum(terrain.mean_length(8, 8), terrain.mean_length(3, 3) + _LEAP)
    lengths = terrain.lengths
    width = min(_FLOW_LINKS, lengths.shape[1])
    flows = np.empty((len(terrain), width), np.float32)

    def fill(start: int, stop: int) -> None:
        rows = slice(start, stop)
        near = lengths[rows, :width].copy()
        sparsest = np.maximum(level.take(terrain.neighbours[rows, :width]), level[rows, None])
        # Fading out by distance, not by rank, keeps tied neighbours equal whatever their order.
        beyond = lengths[rows, min(width, lengths.shape[1] - 1), None]
        fading = 1 - np.exp(terrain.dimension * (near - beyond))
        fading *= terrain.neighbours[rows, :width] != np.arange(start, stop)[:, None]
        flows[rows] = fading * flow_at(terrain, np.maximum(sparsest, near))

    map_ranges(fill, len(flows), 10 * flows.size)
    return flows


def find_borders(terrain: Terrain, flows: Floats, group_of: Ints) -> Borders:
    """Return the borders between the groups of sites, given `link_flows`."""
    sites = stable_order(group_of)
    starts = np.concatenate([[0], np.cumsum(np.bincount(group_of))])
    links = terrain.neighbours, terrain.lengths, terrain.levels, flows

    def of_groups(first: int, last: int) -> Borders:
        some = sites[starts[first] : starts[last]]
        most = len(some) * terrain.neighbours.shape[1]
        found = Borders(
            np.empty(most, np.int32),
            np.empty(most, np.int32),
            np.empty(most),
            np.empty(most, np.float32),
        )
        count = _sum_links(some, group_of, *links, np.full(len(starts), -1, np.int32), *found)
        return Borders._make(column[:count].copy() for column in found)

    return concatenated(map_ranges(of_groups, len(starts) - 1, terrain.lengths.size))


@kernel
def _sum_links(
    sites: Ints,
    group_of: Ints,
    neighbours: Ints,
    lengths: Floats,
    levels: Floats,
    link_flows: Floats,
    newest: Ints,
    tails: Ints,
    heads: Ints,
    flows: Floats,
    passes: Floats,
) -> int:
    """Fill in the borders of `sites`, which come group by group, and return how many there are."""
    count = 0
    for site in sites:
        tail = group_of[site]
        for place in range(neighbours.shape[1]):
            other = neighbours[site, place]
            head = group_of[other]
            if head == tail:
                continue
            border = newest[head]
            if border < 0 or tails[border] != tail:
                border = newest[head] = count
                tails[border], heads[border], flows[border], passes[border] = tail, head, 0, np.inf
                count += 1
            if place < link_flows.shape[1]:
                flows[border] += link_flows[site, place]
            level = max(levels[site], levels[other], lengths[site, place])
            passes[border] = min(passes[border], level)
    return count
