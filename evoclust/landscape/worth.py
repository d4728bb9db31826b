"""What a union of basins is worth as a cluster. docs/default-fitness.md explains the formula."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import NOISE, Floats, Ints
from evoclust.kernels import kernel
from evoclust.landscape.basins import Basins
from evoclust.landscape.terrain import SCALES

# The log odds that a cluster is real, fitted to labelled and generated data.
T = dict(base=8.0, leak=2.1, thin=14.0, depth=1.5, cost=0.23, iso=0.83, big=3000.0)

_DEEPEST = 3.0  # a gap of twenty times the spacing is as good as an infinite one
_WEIGHT_OF_SCALE = np.sqrt(SCALES / 16)  # a density from k neighbours is good to 1 / sqrt(k)


class Worth(NamedTuple):
    """What each cluster gains and what it costs; a chance piece of a cloud costs more."""

    gains: Floats
    costs: Floats


class Relief(NamedTuple):
    """What is measured of each cluster.

    Attributes:
        sizes: Its number of sites.
        leaks: The flow over its border, in units of the flow through one of its typical sites.
        depths: For each scale, how far below its lowest pass the sites below that pass lie.
        thinness: One over its dimension at the widest scale that fits: 1 for a thread.
    """

    sizes: Floats
    leaks: Floats
    depths: Floats
    thinness: Floats


def appraise(basins: Basins, labels: Ints, count: int) -> Worth:
    """Value the `count` clusters into which `labels` puts the basins; -1 is none of them."""
    return worth_of(measure_relief(basins, labels, count), len(basins.terrain), basins.terrain.dimension)


def worth_of(relief: Relief, n: int, dimension: float) -> Worth:
    sizes, leaks, depths, thinness = relief
    contrast = dimension * np.sqrt(np.square(depths * _WEIGHT_OF_SCALE).mean(axis=1))
    leaks = leaks / (1 + sizes / T["big"]) ** (1 - thinness)
    log_odds = T["base"] - T["leak"] * np.log(leaks + 0.1) - T["thin"] * thinness + T["depth"] * np.log(contrast + 0.05)
    credibility = (1 + np.tanh(log_odds / 2)) / 2
    shares = sizes / n
    information = -shares * np.log(np.maximum(shares, 1 / n))
    isolation = shares * (1 - shares) * depths[:, 0]
    gains = (information * credibility + T["iso"] * isolation) * (sizes >= fewest_sites(n))
    return Worth(gains, T["cost"] * information)


def fewest_sites(count: int) -> int:
    """Return the size of the smallest group among `count` sites that can be a cluster."""
    return 3 if count >= 6 else 2


def measure_relief(basins: Basins, labels: Ints, count: int) -> Relief:
    """Measure the `count` clusters into which `labels` puts the basins."""
    sizes = np.bincount(labels + 1, basins.sizes, count + 1)[1:]
    members = np.maximum(sizes, 1)
    typical_flows = (np.bincount(labels + 1, basins.masses, count + 1)[1:] / members) ** 2

    shape = count + 1, len(SCALES)  # the spare last row takes what has the label -1
    outflows, passes = np.zeros(count + 1), np.full(shape, np.inf, np.float32)
    _find_exits(labels, *basins.borders, outflows, passes)
    depths, below, levels = sums = np.zeros((3, *shape))
    _sum_depths(labels, basins.basin_of, basins.terrain.levels, passes, *sums)

    wide = np.searchsorted(2 * SCALES[2:], sizes, side="right") + 1
    clusters = np.arange(count)
    growth = (levels[clusters, wide] - levels[clusters, wide - 1]) / members
    return Relief(
        sizes,
        np.minimum(outflows[:-1] / np.maximum(typical_flows, 1e-100), 1e6),
        np.minimum(depths / np.maximum(below, 1), _DEEPEST)[:-1],
        np.minimum(growth / np.log(2), 1),
    )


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
                for scale in range(passes.shape[1]):
                    lowest[cluster, scale] = min(lowest[cluster, scale], passes[border, scale])


@kernel
def _sum_depths(
    labels: Ints,
    basin_of: Ints,
    levels: Floats,
    passes: Floats,
    depths: Floats,
    below: Floats,
    level_sums: Floats,
) -> None:
    for site, basin in enumerate(basin_of):
        cluster = labels[basin]
        if cluster != NOISE:
            for scale in range(levels.shape[1]):
                depth = max(0, passes[cluster, scale] - levels[site, scale])
                depths[cluster, scale] += depth
                below[cluster, scale] += depth > 0
                level_sums[cluster, scale] += levels[site, scale]
