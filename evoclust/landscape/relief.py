"""Measure the shape of clusters that are unions of basins."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.landscape.basins import RANKS, Basins

_DEEPEST = 3.0  # a gap of twenty times the spacing is as good as an infinite one


class Relief(NamedTuple):
    """What is measured of each cluster. Flows are in units of that through a typical site of it.

    Attributes:
        sizes: Its number of sites.
        leaks: The flow over its border.
        girths: The flow between its two halves.
        thinness: One over its dimension, so 1 for a thread.
        roughness: The same between first and second neighbours: 1 for a thread of randomly
            placed sites, 0 for evenly placed ones.
        depths: How far below its lowest pass the sites below that pass lie, on average.
    """

    sizes: Floats
    leaks: Floats
    girths: Floats
    thinness: Floats
    roughness: Floats
    depths: Floats


def measure_relief(basins: Basins, labels: Ints) -> Relief:
    """Measure the clusters into which `labels` puts the basins; -1 is none of them."""
    count = labels.max() + 1
    # In each of these arrays, a spare last place takes what has the label -1.
    sizes, masses, counted, leaks, girths, depths, below = np.zeros((7, count + 1))
    growths = np.zeros((2, count + 1))
    passes = np.full(count + 1, np.inf, np.float32)
    later = np.empty(len(labels), bool)
    _sum_basins(labels, basins.sizes, basins.masses, basins.growths, sizes, masses, growths)
    _halve(labels, basins.sizes, sizes, counted, later)
    _sum_borders(labels, later, *basins.borders, leaks, girths, passes)
    _sum_depths(labels, basins.basin_of, basins.terrain.levels, passes, depths, below)
    members = np.maximum(sizes, 1)
    typical = np.maximum(masses / members, 1e-50) ** 2
    thinness, roughness = np.minimum(growths / members, 1)
    depths = np.minimum(depths / np.maximum(below, 1), _DEEPEST)
    measures = sizes, leaks / typical, girths / typical, thinness, roughness, depths
    return Relief(*(measure[:-1] for measure in measures))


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
        row = 1 + (sizes[cluster] >= 4 * RANKS[2]) + (sizes[cluster] >= 4 * RANKS[3])
        growths[0, cluster] += basin_growths[row, basin]
        growths[1, cluster] += basin_growths[0, basin]


@kernel
def _halve(labels: Ints, basin_sizes: Ints, sizes: Floats, counted: Floats, later: Bools) -> None:
    """Mark each cluster's later half: basins are in tree order, so each half hangs together."""
    for basin, cluster in enumerate(labels):
        later[basin] = 2 * counted[cluster] + basin_sizes[basin] >= sizes[cluster]
        counted[cluster] += basin_sizes[basin]


@kernel
def _sum_borders(
    labels: Ints,
    later: Bools,
    tails: Ints,
    heads: Ints,
    flows: Floats,
    passes: Floats,
    leaks: Floats,
    girths: Floats,
    lowest: Floats,
) -> None:
    for border in range(len(tails)):
        ends = labels[tails[border]], labels[heads[border]]
        if ends[0] != ends[1]:
            for cluster in ends:
                leaks[cluster] += flows[border]
                lowest[cluster] = min(lowest[cluster], passes[border])
        elif later[tails[border]] != later[heads[border]]:
            girths[ends[0]] += flows[border]


@kernel
def _sum_depths(
    labels: Ints, basin_of: Ints, levels: Floats, passes: Floats, depths: Floats, below: Floats
) -> None:
    for site, basin in enumerate(basin_of):
        cluster = labels[basin]
        if cluster != NOISE and levels[site] < passes[cluster]:
            depths[cluster] += passes[cluster] - levels[site]
            below[cluster] += 1
