"""The default fitness: clusters are worth what the valleys around them prove."""

import numpy as np

from evoclust.arrays import NOISE, Floats, Ints
from evoclust.clustering import Clustering
from evoclust.kernels import kernel
from evoclust.landscape.outliers import measure_remoteness
from evoclust.landscape.worth import appraise
from evoclust.objective import Objective
from evoclust.relation import Relation

V = dict(power=2.0, agree=1.0)


def _valleys(relation: Relation, clustering: Clustering) -> float:
    remoteness = relation.cached(measure_remoteness)
    basins, count = remoteness.basins, int(clustering.labels.max()) + 1
    labels = clustering.labels.take(basins.terrain.entities)

    # A cluster's territory is the basins that it holds, and the noise that drains into them.
    held = np.full(len(basins.sizes), NOISE, np.int32)
    _hold(remoteness.rising, basins.basin_of, labels, held)
    territories = basins.spread(held)
    gains, costs = appraise(basins, territories, count)

    _, excess, limit = remoteness.outliers(territories, count)
    right, wrong = np.zeros((2, count + 1))
    _compare(labels, territories, basins.basin_of, excess, limit, right, wrong)
    overlaps = (right / np.maximum(right + wrong, 1))[:-1]
    return float(gains @ overlaps ** V["power"] - costs.sum() + V["agree"] * right.sum() / len(labels))


@kernel
def _hold(densest_first: Ints, basin_of: Ints, labels: Ints, held: Ints) -> None:
    """Give each basin the label of its densest site that is not noise."""
    for site in densest_first:
        if held[basin_of[site]] == NOISE:
            held[basin_of[site]] = labels[site]


@kernel
def _compare(
    labels: Ints,
    territories: Ints,
    basin_of: Ints,
    excess: Floats,
    limit: float,
    right: Floats,
    wrong: Floats,
) -> None:
    """Count for each label, noise last, the sites that have it rightly, and those in dispute."""
    for site, label in enumerate(labels):
        territory = territories[basin_of[site]]
        if territory == NOISE:
            continue  # leaving out what no cluster reaches earns nothing
        expected = territory if excess[site] <= limit else NOISE
        if label == expected:
            right[label] += 1
        else:
            wrong[label] += 1
            wrong[expected] += 1


valleys = Objective(_valleys, name="valleys", worst=-5.0)
"""The default fitness of the density problems, maximised. One cluster of everything scores 1."""
