"""What a union of basins is worth as a cluster. docs/default-fitness.md explains the formula."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import NOISE, Floats, Ints
from evoclust.kernels import kernel
from evoclust.landscape.basins import Basins
from evoclust.landscape.terrain import SCALES

T = dict(base=7.0, leak=2.0, thin=15.0, cost=0.1, iso=0.82, big=3000.0, each=16.0, cap=0.15, margin=0.1)

_DEEPEST = 3.0  # a gap of twenty times the spacing is as good as an infinite one


class Worth(NamedTuple):
    """What each cluster gains and what it costs; a chance piece of a cloud costs more."""

    gains: Floats
    costs: Floats


def total_worth(basins: Basins, labels: Ints, count: int) -> float:
    """Return the worth of a whole partition of the basins."""
    gains, costs = appraise(basins, labels, count)
    return float(gains.sum() - costs.sum() - T["margin"] * (np.count_nonzero(costs) > 1))


def appraise(basins: Basins, labels: Ints, count: int) -> Worth:
    """Value the `count` clusters into which `labels` puts the basins; -1 is none of them."""
    n = len(basins.terrain)
    sizes, leaks, thinness, depths = _relief(basins, labels, count)
    # Past the sizes at which chance matters, a border is compared with the cluster's girth.
    leaks = leaks / (1 + sizes / T["big"]) ** (1 - thinness)
    log_odds = T["base"] - T["leak"] * np.log(leaks + 0.1) - T["thin"] * thinness
    credibility = 1 / (1 + np.exp(-log_odds))
    shares = sizes / n
    information = -shares * np.log(np.maximum(shares, 1 / n))
    isolation = shares * (1 - shares) * depths
    gains = (information * credibility + T["iso"] * isolation) * (sizes >= fewest_sites(n))
    return Worth(gains, T["cost"] * information + min(T["each"] / n, T["cap"]) * (sizes > 0))


def fewest_sites(count: int) -> int:
    """Return the size of the smallest group among `count` sites that can be a cluster."""
    return 3 if count >= 6 else 2


def _relief(basins: Basins, labels: Ints, count: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Measure each cluster.

    Returns:
        Its number of sites; the flow over its border, in units of that through a typical site
        of it; one over its dimension, so 1 for a thread; and its depth below its lowest pass.
    """
    # In each of these arrays, a spare last place takes what has the label -1.
    sizes, masses, growths, outflows, depths, below = np.zeros((6, count + 1))
    passes = np.full(count + 1, np.inf, np.float32)
    _sum_basins(labels, basins.sizes, basins.masses, basins.growths, sizes, masses, growths)
    _find_exits(labels, *basins.borders, outflows, passes)
    _sum_depths(labels, basins.basin_of, basins.terrain.levels[0], passes, depths, below)
    members = np.maximum(sizes, 1)
    leaks = outflows / np.maximum(masses / members, 1e-50) ** 2
    thinness = np.minimum(growths / members / np.log(2), 1)
    depths = np.minimum(depths / np.maximum(below, 1), _DEEPEST)
    return sizes[:-1], leaks[:-1], thinness[:-1], depths[:-1]


@kernel
def _sum_basins(
    labels: Ints,
    basin_sizes: Ints,
    basin_masses: Floats,
    basin_growths: Floats,
    sizes: Floats,
    masses: Floats,
    growths: Floats,
) -> None:
    for basin, cluster in enumerate(labels):
        sizes[cluster] += basin_sizes[basin]
        masses[cluster] += basin_masses[basin]
    for basin, cluster in enumerate(labels):
        # The widest neighbourhood that holds no more than half the cluster shows its shape.
        doubling = int(sizes[cluster] >= 2 * SCALES[2]) + int(sizes[cluster] >= 2 * SCALES[3])
        growths[cluster] += basin_growths[doubling, basin]


@kernel
def _find_exits(
    labels: Ints,
    tails: Ints,
    heads: Ints,
    flows: Floats,
    passes: Floats,
    outflows: Floats,
    lowest: Floats,
) -> None:
    for border in range(len(tails)):
        ends = labels[tails[border]], labels[heads[border]]
        if ends[0] != ends[1]:
            for cluster in ends:
                outflows[cluster] += flows[border]
                lowest[cluster] = min(lowest[cluster], passes[border])


@kernel
def _sum_depths(
    labels: Ints, basin_of: Ints, levels: Floats, passes: Floats, depths: Floats, below: Floats
) -> None:
    for site, basin in enumerate(basin_of):
        cluster = labels[basin]
        if cluster != NOISE and levels[site] < passes[cluster]:
            depths[cluster] += passes[cluster] - levels[site]
            below[cluster] += 1
