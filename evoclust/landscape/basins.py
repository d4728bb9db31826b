"""Cut the terrain into small basins, each around a local peak of density.

Clusters are judged as unions of basins, which are about ten times fewer than the sites.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import kernel, map_ranges, summing_kernel
from evoclust.landscape.borders import Borders, find_borders, link_flows
from evoclust.landscape.linkage import join
from evoclust.landscape.terrain import Terrain, survey
from evoclust.relation import Relation
from evoclust.relation.trees.linkage import root_of

RANKS = (1, 4, 8, 16)
"""The neighbourhood sizes at which thinness is measured."""

_CLIMB = 2  # neighbours among which a site looks for a denser one
_SMOOTHING_ROUNDS = 2


@dataclass(frozen=True)
class Basins:
    """A terrain, cut up.

    Attributes:
        terrain: What was cut.
        basin_of: The basin of each site. Basins are numbered in the order of their tree.
        sizes: The number of sites in each basin.
        masses: The sum over each basin's sites of the square root of the flow through the site.
        growths: A row for each of `RANKS`: the sum of the sites' thinness.
        borders: Where basins touch.
    """

    terrain: Terrain
    basin_of: Ints
    sizes: Ints
    masses: Floats
    growths: Floats
    borders: Borders

    def spread(self, labels: Ints) -> Ints:
        """Give each basin labelled -1 the label that reaches it over the densest ground, if any."""
        return _flood(
            labels.astype(np.int32), np.arange(len(labels), dtype=np.int32), *self._ridges
        )

    @cached_property
    def _ridges(self) -> tuple[Ints, Ints]:
        """The spanning tree of the lowest passes, lowest first."""
        tails, heads, flows, passes = self.borders
        # Heights keep clear of 0, which SciPy reads as no edge, and more flow breaks their ties.
        heights = passes - (passes.min(initial=0) - 1.0) - 1e-10 * np.log(flows + 1e-60)
        graph = coo_array((heights, (tails, heads)), shape=[len(self.sizes)] * 2)
        tree = minimum_spanning_tree(graph).tocoo()
        rising = np.argsort(tree.data)
        return tree.row[rising].astype(np.int32), tree.col[rising].astype(np.int32)


def find_basins(relation: Relation) -> Basins:
    """Return the basins of a relation."""
    terrain = survey(relation)
    flows = link_flows(terrain)
    densest_first = np.argsort(terrain.mean_length(4, 12))
    reach = terrain.mean_length(_CLIMB, _CLIMB)
    rough = _climb(terrain.neighbours, terrain.lengths, densest_first, reach)
    basin_of = _smoothed(terrain, flows, rough)

    targets = terrain.neighbours[:, : flows.shape[1]]
    through = flows.sum(axis=1, dtype=float) + np.bincount(
        targets.ravel(), flows.ravel(), len(flows)
    )
    masses = np.bincount(basin_of, np.sqrt(through)).astype(float)
    growths = np.array([np.bincount(basin_of, terrain.thinness(rank)) for rank in RANKS], float)
    borders = find_borders(terrain, flows, basin_of)
    return Basins(terrain, basin_of, np.bincount(basin_of), masses, growths, borders)


def _smoothed(terrain: Terrain, flows: Floats, basin_of: Ints) -> Ints:
    """Move each site to the side of every likely cluster border that most of its flow goes to.

    In the order of their tree, the basins of any likely cluster form a run, so the median place
    of a site's neighbours lies in whichever cluster holds their majority.
    """
    tree = join(terrain, np.bincount(basin_of), find_borders(terrain, flows, basin_of))
    places = tree.firsts[basin_of]
    # Among few sites the neighbours are most of the data, and would pull everything together.
    for _ in range(_SMOOTHING_ROUNDS if len(terrain) > 2 * flows.shape[1] else 0):
        places = _median_places(terrain.neighbours, flows, places)
    occupied = np.bincount(places) > 0
    return np.cumsum(occupied, dtype=np.int32)[places] - 1


def _median_places(neighbours: Ints, flows: Floats, places: Ints) -> Ints:
    medians = places.copy()
    map_ranges(
        lambda start, stop: _medians(start, stop, neighbours, flows, places, medians),
        len(places),
        5 * flows.size,
    )
    return medians


@summing_kernel
def _medians(
    start: int, stop: int, neighbours: Ints, flows: Floats, places: Ints, medians: Ints
) -> None:
    width = flows.shape[1]
    near = np.empty(width, np.int32)
    for site in range(start, stop):
        half, best = np.float32(0), np.int32(len(places))
        for link in range(width):
            near[link] = places[neighbours[site, link]]
            half += flows[site, link] / np.float32(2)
        for candidate in near:
            if candidate < best and half > 0:
                below = np.float32(0)
                for link in range(width):
                    below += flows[site, link] * np.float32(near[link] <= candidate)
                if below >= half:
                    medians[site] = best = candidate


@kernel
def _climb(neighbours: Ints, lengths: Floats, densest_first: Ints, reach: Floats) -> Ints:
    """Let each site join the basin of the nearest denser one within its reach, or start one."""
    basin_of = np.full(len(reach), -1, np.int32)
    count = 0
    for site in densest_first:
        basin, limit = count, reach[site]
        for place in range(neighbours.shape[1]):
            if lengths[site, place] > limit:
                break
            theirs = basin_of[neighbours[site, place]]
            if 0 <= theirs < basin:  # among tied neighbours the densest peak wins
                basin, limit = theirs, lengths[site, place]
        basin_of[site] = basin
        count += basin == count
    return basin_of


@kernel
def _flood(labels: Ints, parent: Ints, tails: Ints, heads: Ints) -> Ints:
    for edge in range(len(tails)):
        first, second = root_of(parent, tails[edge]), root_of(parent, heads[edge])
        if labels[first] == NOISE:
            parent[first] = second
        elif labels[second] == NOISE:
            parent[second] = first
    for basin in range(len(labels)):
        labels[basin] = labels[root_of(parent, parent[basin])]
    return labels
