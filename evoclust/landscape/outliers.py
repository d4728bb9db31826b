"""Tell a background of noise from the thinning edge of a cluster."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.kernels import kernel
from evoclust.landscape.basins import Basins, find_basins
from evoclust.landscape.terrain import widest_local
from evoclust.relation import Relation

WITNESSES = 4
"""How many of its nearest neighbours a site's remoteness is taken from."""

_SPACING_RANKS = 1, 5
_WINDOW = 0.875
_STEPS = 8  # limits tried per window
_BINS = 32 * _STEPS
_PILE_UP = 1.4  # noise has this many times more sites beyond a window than in it
_OVERLAP = 3  # steps by which noise reaches back into that window


class Outliers(NamedTuple):
    """How far the sites stand out from their clusters, on a logarithmic scale.

    Attributes:
        cluster_of: The cluster that each site lies in or beside, or -1.
        norms: The median remoteness in each cluster, and last that for the label -1.
        excess: How much more remote than its cluster's median each site is.
        limit: The excess beyond which a site is noise.
    """

    cluster_of: Ints
    norms: Floats
    excess: Floats
    limit: float


@dataclass(frozen=True)
class Remoteness:
    """How far each site is from dense ground.

    Attributes:
        basins: The landscape that was measured.
        spacings: Each site's mean log distance to its nearest few neighbours.
        values: Each site's `remoteness`.
        rising: The sites in order of it.
    """

    basins: Basins
    spacings: Floats
    values: Floats
    rising: Ints

    def outliers(self, labels: Ints) -> Outliers:
        """Compare each site with its cluster, given each basin's label; -1 is infinitely far."""
        cluster_of = labels.take(self.basins.basin_of)
        halves = np.bincount(labels + 1, self.basins.sizes)[1:] // 2
        norms = np.full(len(halves) + 1, -np.inf, np.float32)
        _medians(self.rising, self.values, cluster_of, np.append(halves, -1), norms)
        excess = self.values - norms.take(cluster_of)
        return Outliers(cluster_of, norms, excess, _limit(excess, self.basins.terrain.dimension))


def measure_remoteness(relation: Relation) -> Remoteness:
    """Return the remoteness of a relation's sites."""
    basins = relation.cached(find_basins)
    terrain = basins.terrain
    spacings = terrain.mean_length(*_SPACING_RANKS)
    near = slice(min(WITNESSES, widest_local(len(terrain))))
    values = remoteness(spacings, terrain.neighbours[:, near], terrain.lengths[:, near])
    return Remoteness(basins, spacings, values, np.argsort(values).astype(np.int32))


def remoteness(spacings: Floats, neighbours: Ints, lengths: Floats) -> Floats:
    """Return the mean log distance at which the given neighbours reach each site.

    The edge of a cluster has few close neighbours, but is still reached from dense ground.
    """
    means: Floats = np.maximum(spacings[neighbours], lengths).mean(axis=1)
    return means


def _limit(excess: Floats, dimension: float) -> float:
    """Return the excess beyond which the sites most outnumber those just before it.

    An edge thins out, so few sites lie beyond any window of it. Noise piles up instead.
    """
    # The window is a compromise between the spread seen inside the clusters and that of chance.
    spread = 1e-3 - 2 * float(np.minimum(excess, 0).mean())
    step = _WINDOW * np.sqrt(spread / np.sqrt(dimension)) / _STEPS
    counts = np.zeros(_BINS + 1, np.int64)
    _count(excess, np.float32(1 / step), counts)
    beyond = counts[::-1].cumsum()[::-1][1:]  # beyond[j] counts excesses over j steps
    surplus = beyond[_STEPS:] - _PILE_UP * (beyond[:-_STEPS] - beyond[_STEPS:])
    # With no surplus anywhere, the first limit that leaves no noise has the most: 0.
    return float(step * (_STEPS + surplus.argmax() - _OVERLAP * (surplus.max() > 0)))


@kernel
def _count(excess: Floats, scale: float, counts: Ints) -> None:
    for value in excess:
        counts[int(np.ceil(min(max(value * scale, 0), len(counts) - 1)))] += 1


@kernel
def _medians(
    rising: Ints, values: Floats, cluster_of: Ints, to_skip: Floats, norms: Floats
) -> None:
    for site in rising:
        cluster = cluster_of[site]
        if to_skip[cluster] == 0:
            norms[cluster] = values[site]
        to_skip[cluster] -= 1
