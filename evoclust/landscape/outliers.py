"""Tell a background of noise from the thinning edge of a cluster."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.landscape.basins import Basins, find_basins
from evoclust.landscape.terrain import widest_local
from evoclust.landscape.worth import CLUMP, DWARFING
from evoclust.relation import Relation

_WITNESSES = 4
_WINDOW = 0.82  # times the square root of the spread
_LEAST_SPREAD = 0.7  # or the edge of a grid, and the long tails of a thread, would pass for noise
_STEPS = 8  # limits tried per window
_BINS = 32 * _STEPS
_PILE_UP = 0.9  # noise puts over this many sites beyond some window for each one in it
_CAUTION = 1.2
_INTO_WINDOW = 0.2  # noise reaches back over most of the emptiest window
_PULL, _MOST_PULL = 0.4, 0.2


class Outliers(NamedTuple):
    """How far the sites stand out from their clusters, on a logarithmic scale.

    Attributes:
        cluster_of: The cluster that each site lies in or beside, or -1.
        norms: About the median remoteness in each cluster, and last that for the label -1.
        excess: How much more remote than its cluster's norm each site is.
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
        values: Each site's `remoteness`.
        rising: The sites in order of it.
        clumped: The sites in small groups that a gap sets apart.
        gaps: Their remoteness if such a group is too small to count.
    """

    basins: Basins
    values: Floats
    rising: Ints
    clumped: Ints
    gaps: Floats

    def outliers(self, labels: Ints) -> Outliers:
        """Compare each site with its cluster, given each basin's label; -1 is infinitely far."""
        cluster_of = labels.take(self.basins.basin_of)
        sizes = np.bincount(labels + 1, self.basins.sizes)[1:]
        norms = np.full(len(sizes) + 1, -np.inf, np.float32)
        _medians(self.rising, self.values, cluster_of, np.append(sizes // 2, -1), norms)
        excess = self.values - norms.take(cluster_of)
        # The window widens with the spread on the dense side, which noise leaves alone.
        least = _LEAST_SPREAD / self.basins.terrain.dimension**2
        window = _WINDOW * max(-2 * float(np.minimum(excess, 0).mean()), least) ** 0.5

        # The background is the same around every cluster, so their norms move a little together.
        overall = self.values[self.rising[len(self.rising) // 2]]
        norms += (_PULL * (overall - norms)).clip(-_MOST_PULL, _MOST_PULL)
        excess = self.values - norms.take(cluster_of)
        hosts = cluster_of[self.clumped]
        dwarfed = np.append(sizes, 0)[hosts] >= DWARFING * CLUMP
        excess[self.clumped[dwarfed]] = (self.gaps - norms[hosts])[dwarfed]
        return Outliers(cluster_of, norms, excess, _limit(excess, window))


def measure_remoteness(relation: Relation) -> Remoteness:
    """Return the remoteness of a relation's sites."""
    basins = relation.cached(find_basins)
    terrain = basins.terrain
    near = slice(witnesses(len(terrain)))
    values = remoteness(terrain.spacings, terrain.neighbours[:, near], terrain.lengths[:, near])
    # Twice the distance at which even ground would have `CLUMP` neighbours means a gap.
    usual = np.log(2 * (CLUMP / 4) ** (1 / terrain.dimension), dtype=np.float32)
    gaps = terrain.mean_length(CLUMP, CLUMP) - usual
    clumped = np.flatnonzero(gaps > values)
    return Remoteness(basins, values, np.argsort(values).astype(np.int32), clumped, gaps[clumped])


def witnesses(count: int) -> int:
    """Return how many of its nearest neighbours give a site's remoteness, among `count` sites."""
    return min(_WITNESSES, widest_local(count))


def remoteness(spacings: Floats, neighbours: Ints, lengths: Floats) -> Floats:
    """Return the mean log distance at which the given neighbours reach each site.

    The edge of a cluster has few close neighbours, but is still reached from dense ground.
    """
    means: Floats = np.maximum(spacings[neighbours], lengths).mean(axis=1)
    return means


def _limit(excess: Floats, window: float) -> float:
    """Return a limit in the window of excess that the sites beyond it most outnumber.

    An edge thins out, so few sites lie beyond any window of it. Noise piles up instead.
    """
    counts = np.zeros(_BINS + 1, np.int64)
    _count(excess, _STEPS / window, counts)
    over = counts[::-1].cumsum()[::-1][1:]  # over[j] counts the excesses over j steps
    beyond, within = over[_STEPS:], over[:-_STEPS] - over[_STEPS:]
    if not (beyond > _PILE_UP * within).any():
        return float(excess.max()) + window / 2
    # Once noise is certain, counting the window heavily finds where it is emptiest.
    emptiest = (beyond - _CAUTION * within)[beyond > 0].argmax()
    return window * (float(emptiest) / _STEPS + _INTO_WINDOW)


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
