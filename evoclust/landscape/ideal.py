"""The labels that a division of the landscape implies, and how close other labels come."""

from typing import NamedTuple, Self

import numpy as np

from evoclust._support.arrays import NOISE, Ints
from evoclust._support.kernels import kernel
from evoclust.landscape.outliers import Remoteness
from evoclust.relation.trees.linkage import stable_order


class Ideal(NamedTuple):
    """Territories less their outliers: the sites one cluster after another, and where each ends."""

    sites: Ints
    ends: Ints

    @classmethod
    def of(cls, remoteness: Remoteness, territories: Ints) -> Self:
        """Make one from each basin's label."""
        outliers = remoteness.outliers(territories)
        sites = np.flatnonzero(outliers.excess <= outliers.limit)
        clusters = outliers.cluster_of[sites]
        sizes = np.bincount(clusters)
        return cls(sites[stable_order(clusters)], sizes[sizes > 0].cumsum())

    def agreement(self, labels: Ints, sizes: Ints) -> float:
        """Return the adjusted Rand index with `labels`, whose clusters have these `sizes`.

        Each noise site is on its own.
        """
        ours, theirs = _pairs_within(np.diff(self.ends, prepend=0)), _pairs_within(sizes)
        shared = _shared_pairs(self.sites, self.ends, labels, np.zeros(len(sizes) + 1, np.int64))
        # Against a single cluster every labelling would be at chance, so then nothing is adjusted.
        chance = ours * theirs / _pairs_within(np.array(len(labels))) if len(self.ends) > 1 else 0
        most = (ours + theirs) / 2
        return (
            (shared - chance) / (most - chance)
            if most > chance
            else float(sizes.sum() == len(labels))
        )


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
