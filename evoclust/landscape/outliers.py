"""Tell a background of noise from the thinning edge of a cluster."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.kernels import kernel
from evoclust.landscape.basins import Basins, find_basins
from evoclust.relation import Relation

U = dict(window=0.875, kappa=1.4, near=4, lo=3, hi=6, mix=0.5, least=0.0, back=0.0)
WITNESSES = 4
_STEPS = 8  # limits tried per window
_BINS = 32 * _STEPS


class Outliers(NamedTuple):
    """How far the sites stand out from their clusters, on a logarithmic scale.

    Attributes:
        norms: The median remoteness in each cluster, and last that of the label -1.
        excess: How much more remote than its cluster's median each site is.
        limit: The excess beyond which a site is noise.
    """

    norms: Floats
    excess: Floats
    limit: float


@dataclass(frozen=True)
class Remoteness:
    """How far each site is from dense ground.

    Attributes:
        basins: The landscape that was measured.
        spacings: Each site's mean log distance to its second to sixth neighbour.
        values: Each site's `remoteness`.
        rising: The sites in order of it.
    """

    basins: Basins
    spacings: Floats
    values: Floats
    rising: Ints

    def outliers(self, labels: Ints, count: int) -> Outliers:
        """Compare each site with its cluster, given each basin's label; -1 is infinitely far."""
        cluster_of = labels.take(self.basins.basin_of)
        halves = np.bincount(labels + 1, self.basins.sizes, count + 1)[1:] // 2
        norms = np.full(count + 1, -np.inf, np.float32)
        _medians(self.rising, self.values, cluster_of, np.append(halves, -1), norms)
        excess = self.values - norms.take(cluster_of)
        return Outliers(norms, excess, _limit(excess, self.basins.terrain.dimension))


def measure_remoteness(relation: Relation) -> Remoteness:
    """Return the remoteness of a relation's sites."""
    basins = relation.cached(find_basins)
    terrain = basins.terrain
    spacings = terrain.mean_length(U['lo'], U['hi'])
    values = remoteness(spacings, terrain.neighbours, terrain.lengths)
    return Remoteness(basins, spacings, values, np.argsort(values).astype(np.int32))


def remoteness(spacings: Floats, neighbours: Ints, lengths: Floats) -> Floats:
    """Return the mean log distance at which the nearest neighbours reach a site.

    The edge of a cluster has few close neighbours, but is still reached from dense ground.
    """
    near = slice(min(U['near'], max(1, len(spacings) // 4)))
    means: Floats = np.maximum(spacings[neighbours[:, near]], lengths[:, near]).mean(axis=1)
    return means


def _limit(excess: Floats, dimension: float) -> float:
    """Return the excess beyond which the sites most outnumber those just before it.

    An edge thins out, so few sites lie beyond any window of it. Noise piles up instead.
    """
    inward = np.minimum(excess, 0)
    spread = 1e-3 - 2 * float(inward.mean())
    step = U["window"] * spread ** U['mix'] * (0.25 / np.sqrt(dimension)) ** (1 - U['mix']) * 2 / _STEPS
    counts = np.zeros(_BINS + 1, np.int64)
    _count(excess, np.float32(1 / step), counts)
    beyond = counts[::-1].cumsum()[::-1][1:]  # beyond[j] counts excesses over j steps
    surplus = beyond[_STEPS:] - U["kappa"] * (beyond[:-_STEPS] - beyond[_STEPS:])
    # With no surplus anywhere, the first limit that leaves no noise has the most: 0.
    return float(step * (_STEPS + surplus.argmax()))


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
