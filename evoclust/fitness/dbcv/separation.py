"""Each cluster's least mutual reachability to another cluster."""

import math
from collections.abc import Sequence

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.fitness.dbcv.rows import Rows, Space, measure
from evoclust.relation.search.norms import START

_MARGIN = 1 - 1e-9  # keeps rounding from ruling out the closest pair


def separations(space: Space, members: Sequence[Ints], cores: Sequence[Floats]) -> Floats:
    """Return the separation of each group of `members`, whose `cores` must rise."""
    sizes = np.array([len(group) for group in members])
    stops, owners = sizes.cumsum(), np.arange(len(sizes)).repeat(sizes)
    entities, all_cores = np.concatenate(members), np.concatenate(cores)
    # Sources of low core, from every cluster, soon give bounds that rule the rest out.
    order = all_cores.argsort()
    least = np.full(len(sizes), np.inf)
    for strip in space.strips(len(order), len(order)):
        sources = order[strip]
        rows = space.rows(entities[sources], entities)
        centres, radii = space.balls(rows, stops - sizes, sizes)
        _approach(
            rows, centres, radii, owners[sources], all_cores[sources], all_cores, stops, least
        )
    return least


@kernel
def _approach(
    rows: Rows,
    centres: Rows,
    radii: Floats,
    owners: Ints,
    source_cores: Floats,
    cores: Floats,
    stops: Ints,
    least: Floats,
) -> None:
    """Lower each cluster's `least` to its reachability from the sources of other clusters."""
    row, to_centres = np.empty(len(cores)), np.empty(len(radii))
    for source, core in enumerate(source_cores):
        measure(centres, source, START, to_centres)
        for cluster, best in enumerate(least):
            first, stop = stops[cluster - 1] if cluster else 0, stops[cluster]
            if cluster == owners[source] or max(core, cores[first]) >= best:
                continue
            gap = math.sqrt(to_centres[cluster]) - radii[cluster]
            if gap > 0 and gap * gap * _MARGIN >= best:
                continue
            target_cores = cores[first:stop]
            measure(rows, source, first, row[: len(target_cores)])
            for j, target_core in enumerate(target_cores):
                if row[j] < best:
                    best = min(best, max(row[j], core, target_core))
            least[cluster] = best
