"""The default fitness: clusters are worth what the valleys around them prove."""

import numpy as np

from evoclust.arrays import NOISE, Bools, Ints
from evoclust.clustering import Clustering
from evoclust.kernels import kernel
from evoclust.landscape.branches import find_branches
from evoclust.landscape.ideal import Ideal
from evoclust.landscape.outliers import measure_remoteness
from evoclust.landscape.sketch import sketch
from evoclust.landscape.worth import are_clumps, total_worth
from evoclust.objective import Objective
from evoclust.relation import Relation

_AGREEMENT = 3.0
_CLUMP_COST = 3.0


def _valleys(relation: Relation, clustering: Clustering) -> float:
    remoteness = relation.cached(measure_remoteness)
    basins = remoteness.basins
    labels = clustering.labels.take(basins.terrain.entities)
    sizes = np.bincount(labels + 1)[1:]
    clumps = are_clumps(sizes)

    # A cluster's territory is the basins that it holds, and the noise that drains into them.
    held = np.full(len(basins.sizes), NOISE, np.int32)
    _hold(remoteness.rising, basins.basin_of, labels, clumps, held)
    territories = basins.spread(held)
    worth = total_worth(basins, territories)

    # Worth is blind to noise, so the labels are also compared with the best territories at hand.
    sketch_worth, ideal = relation.cached(_sketched)
    if worth > sketch_worth:
        ideal = Ideal.of(remoteness, territories)
    in_clumps = float(sizes @ clumps) / len(labels)
    return worth + _AGREEMENT * ideal.agreement(labels, sizes) - _CLUMP_COST * in_clumps


def _sketched(relation: Relation) -> tuple[float, Ideal]:
    remoteness = relation.cached(measure_remoteness)
    territories = relation.cached(find_branches, 1).territories(relation.cached(sketch, 1))
    return total_worth(remoteness.basins, territories), Ideal.of(remoteness, territories)


@kernel
def _hold(densest_first: Ints, basin_of: Ints, labels: Ints, clumps: Bools, held: Ints) -> None:
    """Give each basin the label of its densest site that is neither noise nor in a clump."""
    for site in densest_first:
        basin, label = basin_of[site], labels[site]
        if held[basin] == NOISE and label != NOISE and not clumps[label]:
            held[basin] = label


valleys = Objective(_valleys, name="valleys", thread_safe=True)
"""The default fitness of the density problems, maximised."""
