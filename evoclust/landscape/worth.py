"""What a union of basins is worth as a cluster. docs/default-fitness.md explains the formula."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Bools, Floats, Ints
from evoclust.landscape.basins import Basins
from evoclust.landscape.relief import Relief, measure_relief

CLUMP, DWARFING = 16, 10
"""A group of at most the first, beside clusters the second times as large, is outliers."""

_INFORMATION_COST = 0.22
_FEE = 0.01
_ISOLATION_WEIGHT = 1.7
_CHANCE_GAP = 1.6  # the depth that chance leaves in a thread of randomly placed sites
_STRUCTURE_PRICE = 0.145
_FEW_SITES_PRICE = 5.0
_SURE_CONTRAST = 3.5
_LARGE = 3000


class Worth(NamedTuple):
    """What each cluster gains and what it costs; a chance piece of a cloud costs more."""

    gains: Floats
    costs: Floats


def total_worth(basins: Basins, labels: Ints, pressure: float) -> float:
    """Return the worth of a whole partition of the basins, under some `pressure`."""
    n, relief = len(basins.terrain), measure_relief(basins, labels)
    gains, costs = appraise(relief, n)
    worth = float(gains @ ~are_clumps(relief.sizes) - pressed(costs, pressure).sum())
    if np.count_nonzero(relief.sizes) < 2:
        return worth
    # Claiming any structure has a price. A rare cluster could never pay it, so a deep gap will do.
    minorities = (relief.sizes > CLUMP) & (relief.sizes < n / 2)
    contrast = basins.terrain.dimension * relief.depths.max(initial=0, where=minorities)
    parted_pairs = 1 - relief.sizes @ relief.sizes / n**2
    doubt = max(_SURE_CONTRAST - contrast, 4 * parted_pairs)
    return worth - (_STRUCTURE_PRICE + _FEW_SITES_PRICE / (n + 15)) * min(1, float(doubt))


def appraise(relief: Relief, n: int) -> Worth:
    """Value each of some clusters among `n` sites on its own."""
    shares = relief.sizes / n
    information = -shares * np.log(np.maximum(shares, 1 / n))
    gaps = np.maximum(relief.depths - _CHANCE_GAP * relief.roughness**3, 0)
    isolation = shares * (1 - shares) * gaps * relief.thinness
    gains = information * _credibility(relief) + _ISOLATION_WEIGHT * isolation
    return Worth(gains * (relief.sizes >= fewest_sites(n)), _INFORMATION_COST * information)


def pressed(costs: Floats, pressure: float) -> Floats:
    """Change the costs so as to get fewer clusters, or with a negative pressure more.

    A fee per cluster takes the scraps away first, and a discount on information adds none.
    """
    return costs * (1 + pressure) if pressure < 0 else costs + _FEE * pressure * (costs > 0)


def are_clumps(sizes: Floats | Ints) -> Bools:
    """Tell which of the clusters with these sizes are mere clumps of outliers."""
    typical = sizes @ sizes / max(1, sizes.sum())  # the size of the average site's cluster
    return (sizes <= CLUMP) & (DWARFING * sizes < typical)


def fewest_sites(count: int) -> int:
    """Return the size of the smallest group among `count` sites that can be a cluster."""
    return 3 if count >= 6 else 2


def _credibility(relief: Relief) -> Floats:
    """Return the probability that each cluster is more than a chance piece of a larger one."""
    sizes, leaks, girths, thinness, roughness, _ = relief
    # Past the sizes at which chance matters, only the proportions count.
    surface = (1 + sizes / _LARGE) ** (1 - thinness)
    log_odds = (  # fitted to labelled and generated data
        5.0
        - 1.9 * np.log(leaks / surface + 0.07)
        + 1.2 * np.log(girths / surface + 0.33)
        - 13.5 * np.where(sizes < CLUMP, roughness, thinness)
        - 4.0 * np.minimum(leaks, sizes) / (sizes + 1)
    )
    credibility: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return credibility
