"""The default fitness: clusters are worth what the valleys around them prove."""

from typing import NamedTuple, Self

import numpy as np

from evoclust.arrays import NOISE, Ints
from evoclust.clustering import Clustering
from evoclust.kernels import kernel
from evoclust.landscape.outliers import Remoteness, measure_remoteness
from evoclust.landscape.sketch import sketch
from evoclust.landscape.worth import total_worth
from evoclust.objective import Objective
from evoclust.relation import Relation

V = dict(agree=2.0)


def _valleys(relation: Relation, clustering: Clustering) -> float:
    remoteness = relation.cached(measure_remoteness)
    basins = remoteness.basins
    labels = clustering.labels.take(basins.terrain.entities)

    # A cluster's territory is the basins that it holds, and the noise that drains into them.
    held = np.full(len(basins.sizes), NOISE, np.int32)
    _hold(remoteness.rising, basins.basin_of, labels, held)
    territories = basins.spread(held)
    worth = total_worth(basins, territories)

    # Worth is blind to noise, so the labels are also compared with the best territories at hand.
    sketch_worth, ideal = relation.cached(_sketched)
    if worth > sketch_worth:
        ideal = _Ideal.of(remoteness, territories)
    return worth + V["agree"] * ideal.agreement(labels)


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

    def agreement(self, labels: Ints) -> float:
        """Return the adjusted Rand index with `labels`, each noise site being on its own."""
        sizes = np.bincount(labels + 1)
        ours, theirs = _pairs_within(np.diff(self.ends, prepend=0)), _pairs_within(sizes[1:])
        shared = _shared_pairs(self.sites, self.ends, labels, np.zeros_like(sizes))
        # Against a single cluster every labelling would be at chance, so then nothing is adjusted.
        chance = ours * theirs / _pairs_within(np.array(len(labels))) if len(self.ends) > 1 else 0
        most = (ours + theirs) / 2
        return (shared - chance) / (most - chance) if most > chance else float(sizes[0] == 0)


def _sketched(relation: Relation) -> tuple[float, _Ideal]:
    worth, territories = sketch(relation)
    return worth, _Ideal.of(relation.cached(measure_remoteness), territories)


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
def _hold(densest_first: Ints, basin_of: Ints, labels: Ints, held: Ints) -> None:
    """Give each basin the label of its densest site that is not noise."""
    for site in densest_first:
        if held[basin_of[site]] == NOISE:
            held[basin_of[site]] = labels[site]


valleys = Objective(_valleys, name="valleys")
"""The default fitness of the density problems, maximised."""
