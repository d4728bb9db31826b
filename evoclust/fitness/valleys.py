"""The default fitness: clusters are worth what the valleys around them prove."""

from typing import NamedTuple, Self

import numpy as np

from evoclust.arrays import NOISE, Bools, Ints
from evoclust.clustering import Clustering
from evoclust.kernels import kernel
from evoclust.landscape.branches import find_branches
from evoclust.landscape.outliers import Remoteness, measure_remoteness
from evoclust.landscape.sketch import sketch
from evoclust.landscape.worth import are_clumps, total_worth
from evoclust.objective import Objective
from evoclust.relation import Relation

_AGREEMENT = 2.0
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
        ideal = _Ideal.of(remoteness, territories)
    in_clumps = float(sizes @ clumps) / len(labels)
    return worth + _AGREEMENT * ideal.agreement(labels, sizes) - _CLUMP_COST * in_clumps


class _Ideal(NamedTuple):
    """Territories less their outliers: the sites one cluster after another, and where each ends."""

    sites: Ints
    ends: Ints

    @classmethod
    def of(cls, remoteness: Remoteness, territories: Ints) -> Self:
        outliers = remoteness.outliers(territories)
        sites = np.flatnonzero(outliers.excess <= outliers.limit)
        clusters = outliers.cluster_of[sites]
        sizes = np.bincount(clusters)
        return cls(sites[clusters.argsort(kind="stable")], sizes[sizes > 0].cumsum())

    def agreement(self, labels: Ints, sizes: Ints) -> float:
        """Return the adjusted Rand index with `labels`, each noise site being on its own."""
        ours, theirs = _pairs_within(np.diff(self.ends, prepend=0)), _pairs_within(sizes)
        shared = _shared_pairs(self.sites, self.ends, labels, np.zeros(len(sizes) + 1, np.int64))
        # Against a single cluster every labelling would be at chance, so then nothing is adjusted.
        chance = ours * theirs / _pairs_within(np.array(len(labels))) if len(self.ends) > 1 else 0
        most = (ours + theirs) / 2
        return (shared - chance) / (most - chance) if most > chance else float(sizes.sum() == len(labels))


def _sketched(relation: Relation) -> tuple[float, _Ideal]:
    remoteness = relation.cached(measure_remoteness)
    territories = relation.cached(find_branches, 1).territories(relation.cached(sketch, 1))
    return total_worth(remoteness.basins, territories), _Ideal.of(remoteness, territories)


def _pairs_within(sizes: Ints) -> float:
    return float((sizes * (sizes - 1.0)).sum() / 2)


@kernel
def _shared_pairs(sites: Ints, ends: Ints, labels: Ints, seen: Ints) -> int:
    shared = start = 0
    for end in ends:
        for site in sites[start:end]:
            if labels[site] != NOISE:
                shared += seen[labels[site]]
                seen[labels[site]] += 1
        for site in sites[start:end]:
            seen[labels[site]] = 0
        start = end
    return shared


@kernel
def _hold(densest_first: Ints, basin_of: Ints, labels: Ints, clumps: Bools, held: Ints) -> None:
    """Give each basin the label of its densest site that is neither noise nor in a clump."""
    for site in densest_first:
        basin, label = basin_of[site], labels[site]
        if held[basin] == NOISE and label != NOISE and not clumps[label]:
            held[basin] = label


valleys = Objective(_valleys, name="valleys")
"""The default fitness of the density problems, maximised."""
