"""The branches of the basins' tree, each of them a possible cluster."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.landscape.basins import Basins, find_basins
from evoclust.landscape.borders import Borders, concatenated
from evoclust.landscape.linkage import join
from evoclust.landscape.relief import measure_relief
from evoclust.landscape.worth import Worth, appraise, are_clumps, fewest_sites, pressed
from evoclust.relation import Relation

_GROWTH = 1.03  # a branch that is hardly smaller than its parent is no different a cluster
_MOST_BRIDGED = 300


@dataclass(frozen=True)
class Branches:
    """Nested runs of basins, each listed before the runs inside it.

    Attributes:
        basins: What the tree joins.
        places: Each basin's place in the order in which the branches are runs.
        starts: The first place of each branch.
        stops: The place after its last.
        sizes: The number of sites in it.
        parents: The next larger branch around it, or -1.
    """

    basins: Basins
    places: Ints
    starts: Ints
    stops: Ints
    sizes: Floats
    parents: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def innermost(self, chosen: Ints) -> Ints:
        """Return those of the `chosen` branches, in rising order, that hold no other of them."""
        next_starts = np.append(self.starts[chosen[1:]], len(self.places))[: len(chosen)]
        return chosen[next_starts >= self.stops[chosen]]

    def inside(self, branch: int) -> Ints:
        """Return the branches inside one, or all of them for -1."""
        stop = len(self) if branch < 0 else np.searchsorted(self.starts, self.stops[branch])
        return np.arange(branch + 1, stop)

    def fork_of(self, prong: int) -> Ints:
        """Return a branch and its siblings."""
        return np.flatnonzero(self.parents == self.parents[prong])

    def labels(self, separate: Ints) -> Ints:
        """Return for each basin which of some `separate` branches holds it, or -1."""
        changes = np.zeros(len(self.places) + 1, np.int32)
        numbers = np.arange(1, len(separate) + 1)
        changes[self.starts[separate]] += numbers
        changes[self.stops[separate]] -= numbers
        labels: Ints = changes.cumsum(dtype=np.int32).take(self.places) + NOISE
        return labels

    def territories(self, separate: Ints) -> Ints:
        """Return each basin's cluster if `separate` branches are the clusters; none means one."""
        if not len(separate):
            return np.zeros(len(self.places), np.int32)
        return self.basins.spread(self.labels(separate))

    @cached_property
    def worths(self) -> Worth:
        """What each branch gains and costs as a cluster."""
        gains, costs = np.empty((2, len(self)))
        heights = _heights(self.parents)
        for height in range(heights.max(initial=-1) + 1):
            layer = np.flatnonzero(heights == height)
            relief = measure_relief(self.basins, self.labels(layer))
            gains[layer], costs[layer] = appraise(relief, len(self.basins.terrain))
        return Worth(gains, costs)

    @cached_property
    def lesser_gains(self) -> Floats:
        """Each branch's gain, or 0 for the best among its siblings: how well its fork splits."""
        gains = self.worths.gains + 1e-9
        ranked = np.lexsort([-gains, self.parents])
        gains[ranked[np.diff(self.parents[ranked], prepend=-2) > 0]] = 0
        return gains

    def cuts(self, pressure: float) -> list[Ints]:
        """Return a few promising sets of separate branches, under some `pressure` on their number.

        Each has the highest sum of its branches' own worths, give or take some of their costs. That
        is only a guide, since a branch's worth changes once the rest of the data drains into it.
        """
        gains, costs = self.worths
        cuts = []
        for shift in (0, -0.5, 1):
            values = gains - pressed(costs, pressure) - shift * costs
            covering = np.flatnonzero(_best_cut(self.parents, values))
            winners = np.flatnonzero(_best_cut(self.parents, np.maximum(values, 0)) & (values > 0))
            cuts += [cut[~are_clumps(self.sizes[cut])] for cut in (covering, winners)]
        return cuts


def find_branches(relation: Relation, least_size: int) -> Branches:
    """Return the branches that hold at least `least_size` entities."""
    basins = relation.cached(find_basins)
    tree = join(basins.terrain, basins.sizes, _bridged(relation, basins))
    places = tree.firsts[: len(basins.sizes)]
    stops = tree.firsts + tree.widths
    entities = np.bincount(places[basins.basin_of[basins.terrain.site_of]] + 1).cumsum()

    bands = np.append(np.log(tree.sizes) // np.log(_GROWTH), np.inf)
    kept = bands[:-1] < bands[tree.parents]
    kept &= tree.sizes >= fewest_sites(len(basins.terrain))
    kept &= entities[stops] - entities[tree.firsts] >= least_size
    nodes = np.flatnonzero(kept)
    nodes = nodes[np.lexsort([-stops[nodes], tree.firsts[nodes]])]
    starts, stops = tree.firsts[nodes], stops[nodes]
    return Branches(basins, places, starts, stops, tree.sizes[nodes], _enclosing(starts, stops))


def _bridged(relation: Relation, basins: Basins) -> Borders:
    """Add faint borders between unlinked parts, so the nearest join if clusters must be few."""
    borders = basins.borders
    links = coo_array((np.ones(len(borders.tails), bool), borders[:2]), [len(basins.sizes)] * 2)
    _, part_of = connected_components(links, directed=False)
    densest_first = np.argsort(basins.terrain.lengths[:, -1])
    _, firsts = np.unique(part_of[basins.basin_of[densest_first]], return_index=True)
    peaks = densest_first[np.sort(firsts)[:_MOST_BRIDGED]]
    if len(peaks) < 3:
        return borders
    entities, ends = basins.terrain.entities[peaks], basins.basin_of[peaks]
    lengths = relation.block(entities, entities) / basins.terrain.unit
    tails, heads = np.nonzero(np.triu(lengths < np.inf, 1))
    faint = 1e-100 / np.maximum(lengths[tails, heads], 1) ** 8
    never = np.full(len(faint), np.inf, np.float32)
    return concatenated([borders, Borders(ends[tails], ends[heads], faint, never)])


@kernel
def _enclosing(starts: Ints, stops: Ints) -> Ints:
    parents = np.empty(len(starts), np.int32)
    for branch in range(len(starts)):
        parent = branch - 1
        while parent >= 0 and stops[parent] <= starts[branch]:
            parent = parents[parent]
        parents[branch] = parent
    return parents


@kernel
def _heights(parents: Ints) -> Ints:
    heights = np.zeros(len(parents) + 1, np.int32)
    for branch in range(len(parents) - 1, -1, -1):
        heights[parents[branch]] = max(heights[parents[branch]], heights[branch] + 1)
    return heights[:-1]


@kernel
def _best_cut(parents: Ints, values: Floats) -> Bools:
    parts = np.zeros(len(parents) + 1)  # the best sum over each branch's children
    whole = np.zeros(len(parents), np.bool_)
    for branch in range(len(parents) - 1, -1, -1):
        is_leaf = branch + 1 == len(parents) or parents[branch + 1] != branch
        whole[branch] = is_leaf or values[branch] >= parts[branch]
        parts[parents[branch]] += values[branch] if whole[branch] else parts[branch]
    covered = np.zeros(len(parents) + 1, np.bool_)
    for branch, parent in enumerate(parents):
        covered[branch] = covered[parent] or whole[branch]
        whole[branch] = whole[branch] and not covered[parent]
    return whole
