"""A second view of a sample, which discounts the directions in which neighbours differ."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy.embedding import principal_axes
from evoclust.hierarchy.lists import neighbour_lists, padded
from evoclust.hierarchy.neighbour_graph import SHARED_NEIGHBOURS, shared_affinities
from evoclust.hierarchy.sample import Sample
from evoclust.relation import Relation

CANDIDATES = 16
"""The neighbours of a point with whose clusters it may be merged."""
_COMPARED = [1, 3, 5, 7]  # the ranks of the neighbours
_SHRINKAGE, _DIMENSIONS = 0.05, 32


class Whitened(NamedTuple):
    """Coordinates, each point's `CANDIDATES` nearest in them, and their shared affinities."""

    points: Floats
    neighbours: Ints
    affinities: Floats


def whitened(sample: Sample) -> Whitened:
    """Return the view in which the steps between neighbours are alike along all axes.

    Neighbours mostly share a cluster, so this is discriminant analysis without labels, as in
    locality preserving projections (He and Niyogi, 2003). The light in photos or the baseline of
    spectra then no longer decides who is near.
    """
    wide = sample.wide
    steps = (wide[:, None] - wide[sample.lists.indices[:, _COMPARED]]).reshape(-1, wide.shape[1])
    steps /= np.sqrt(np.einsum("ij,ij->i", steps, steps) + 1e-60)[:, None]  # or outliers decide
    variances, axes = np.linalg.eigh(steps.T @ steps)
    scales = variances / (variances.mean() + 1e-30) + _SHRINKAGE
    points = principal_axes(wide @ (axes / np.sqrt(scales)), _DIMENSIONS)
    lists = neighbour_lists(Relation(points, "sqeuclidean"), SHARED_NEIGHBOURS, is_exact=False)
    neighbours = padded(lists, SHARED_NEIGHBOURS).indices
    return Whitened(points, neighbours[:, :CANDIDATES], shared_affinities(neighbours, CANDIDATES))
