"""What a union of basins is worth as a cluster. docs/default-fitness.md explains the formula."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.landscape.basins import Basins
from evoclust.landscape.relief import Relief, measure_relief

T = dict(base=5.6, neck=0.87, thin=15.4, los=5.3, cost=0.1, iso=1.66, big=3000.0, each=8.0, cap=0.1, margin=0.15, floor=0.05)


class Worth(NamedTuple):
    """What each cluster gains and what it costs; a chance piece of a cloud costs more."""

    gains: Floats
    costs: Floats


def total_worth(basins: Basins, labels: Ints) -> float:
    """Return the worth of a whole partition of the basins."""
    gains, costs = appraise(basins, labels)
    return float(gains.sum() - costs.sum() - T["margin"] * (np.count_nonzero(costs) > 1))


def appraise(basins: Basins, labels: Ints) -> Worth:
    """Value the clusters into which `labels` puts the basins; -1 is none of them."""
    n, relief = len(basins.terrain), measure_relief(basins, labels)
    shares = relief.sizes / n
    information = -shares * np.log(np.maximum(shares, 1 / n))
    isolation = shares * (1 - shares) * relief.depths * relief.thinness
    gains = information * _credibility(relief) + T["iso"] * isolation
    costs = T["cost"] * information + min(T["each"] / n, T["cap"])
    return Worth(gains * (relief.sizes >= fewest_sites(n)), costs * (relief.sizes > 0))


def fewest_sites(count: int) -> int:
    """Return the size of the smallest group among `count` sites that can be a cluster."""
    return 3 if count >= 6 else 2


def _credibility(relief: Relief) -> Floats:
    """Return the probability that each cluster is more than a chance piece of a larger one."""
    sizes, leaks, girths, thinness, _ = relief
    # Past the sizes at which chance matters, only the proportions count.
    surface = (1 + sizes / T["big"]) ** (1 - thinness)
    neck = (leaks / surface + T["floor"]) ** 2 / (girths / surface + 0.1)
    exposure = np.minimum(leaks, sizes) / (sizes + 1)
    log_odds = T["base"] - T["neck"] * np.log(neck) - T["thin"] * thinness - T["los"] * exposure
    credibility: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return credibility
