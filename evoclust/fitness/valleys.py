"""The default fitness: clusters are worth what the valleys around them prove."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import NOISE, Ints
from evoclust.clustering import Clustering
from evoclust.kernels import kernel
from evoclust.landscape.outliers import measure_remoteness
from evoclust.landscape.sketch import sketch
from evoclust.landscape.worth import total_worth
from evoclust.objective import Objective
from evoclust.relation import Relation

V = dict(agree=2.0)
HOOK = None


def _valleys(relation: Relation, clustering: Clustering) -> float:
    remoteness = relation.cached(measure_remoteness)
    basins, count = remoteness.basins, int(clustering.labels.max()) + 1
    labels = clustering.labels.take(basins.terrain.entities)

    # A cluster's territory is the basins that it holds, and the noise that drains into them.
    held = np.full(len(basins.sizes), NOISE, np.int32)
    _hold(remoteness.rising, basins.basin_of, labels, held)
    territories = basins.spread(held)
    agreement = relation.cached(_sketched_pairs).agreement(labels, count)
    if HOOK:
        HOOK(basins, territories, count, np.ones(count), agreement, clustering)
    return total_worth(basins, territories, count) + V["agree"] * agreement


class _Pairs(NamedTuple):
    """The sketch's clusters: their sites one cluster after another, and where each ends."""

    sites: Ints
    ends: Ints

    def agreement(self, labels: Ints, count: int) -> float:
        """Return the adjusted Rand index with `labels`, each noise site being on its own."""
        ours = _pairs_within(np.diff(self.ends, prepend=0))
        theirs = _pairs_within(np.bincount(labels + 1)[1:])
        shared = _shared_pairs(self.sites, self.ends, labels, np.zeros(count + 1, np.int64))
        # Against a single cluster every labelling would be at chance, so then nothing is adjusted.
        chance = ours * theirs / _pairs_within(np.array(len(labels))) if len(self.ends) > 1 else 0
        most = (ours + theirs) / 2
        return (shared - chance) / (most - chance) if most > chance else 1.0


def _sketched_pairs(relation: Relation) -> _Pairs:
    labels = sketch(relation)
    sizes = np.bincount(labels + 1)
    return _Pairs(np.argsort(labels, kind="stable")[sizes[0] :], sizes[1:][sizes[1:] > 0].cumsum())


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


valleys = Objective(_valleys, name="valleys", worst=-1e3)
"""The default fitness of the density problems, maximised."""
