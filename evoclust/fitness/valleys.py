"""The default fitness: clusters are worth what the valleys around them prove."""

from functools import partial

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Ints
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.landscape.branches import find_branches
from evoclust.landscape.ideal import Ideal
from evoclust.landscape.outliers import measure_remoteness
from evoclust.landscape.sketch import sketch
from evoclust.landscape.worth import are_clumps, total_worth
from evoclust.relation import Relation

_AGREEMENT = 3.0
_CLUMP_COST = 3.0


Counts = tuple[int, ...] | None


def make_valleys(min_cluster_size: int = 1, counts: Counts = None) -> Objective:
    """Return the default fitness, to be maximised, as the density problems set it up.

    Args:
        min_cluster_size: The size of the smallest cluster to look for.
        counts: The fewest and the most clusters to look for, if that is known.
    """
    score = partial(_score, least_size=min_cluster_size, counts=counts)
    return Objective(score, name="valleys", thread_safe=True)


def _score(relation: Relation, clustering: Clustering, least_size: int, counts: Counts) -> float:
    pressure, sketch_worth, ideal = relation.cached(_sketched, least_size, counts)
    remoteness = relation.cached(measure_remoteness)
    basins = remoteness.basins
    labels = clustering.labels.take(basins.terrain.entities)
    sizes = np.bincount(labels + 1)[1:]
    clumps = are_clumps(sizes)

    # A cluster's territory is the basins that it holds, and the noise that drains into them.
    held = np.full(len(basins.sizes), NOISE, np.int32)
    _hold(remoteness.rising, basins.basin_of, labels, clumps, held)
    territories = basins.spread(held)
    worth = total_worth(basins, territories, pressure)

    # Worth is blind to noise, so the labels are also compared with the best territories at hand.
    if worth > sketch_worth:
        ideal = Ideal.of(remoteness, territories)
    in_clumps = float(sizes @ clumps) / len(labels)
    return worth + _AGREEMENT * ideal.agreement(labels, sizes) - _CLUMP_COST * in_clumps


def _sketched(relation: Relation, least_size: int, counts: Counts) -> tuple[float, float, Ideal]:
    remoteness = relation.cached(measure_remoteness)
    cut, pressure = relation.cached(sketch, least_size, counts)
    territories = relation.cached(find_branches, least_size).territories(cut)
    worth = total_worth(remoteness.basins, territories, pressure)
    return pressure, worth, Ideal.of(remoteness, territories)


@kernel
def _hold(densest_first: Ints, basin_of: Ints, labels: Ints, clumps: Bools, held: Ints) -> None:
    """Give each basin the label of its densest site that is neither noise nor in a clump."""
    for site in densest_first:
        basin, label = basin_of[site], labels[site]
        if held[basin] == NOISE and label != NOISE and not clumps[label]:
            held[basin] = label


valleys = make_valleys()
"""The default fitness with nothing known in advance; see `make_valleys`."""
