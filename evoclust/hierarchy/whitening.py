"""Coordinates that discount the directions in which the points of one cluster differ."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.hierarchy.embedding import principal_axes
from evoclust.hierarchy.lists import neighbour_lists, padded
from evoclust.hierarchy.neighbour_graph import SHARED_NEIGHBOURS, shared_affinities
from evoclust.hierarchy.sample import Sample
from evoclust.relation import Relation

CANDIDATES = 16
"""The neighbours of a point with whose clusters it may be merged."""
_COMPARED = [1, 3, 5, 7]  # the ranks of the neighbours
_DIMENSIONS = 32
_BY_NEIGHBOURS, _BY_CLUSTERS = 0.05, 0.5  # shrinkages; a wrong partition must not confirm itself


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
    points = principal_axes(_whiten(wide, steps, _BY_NEIGHBOURS), _DIMENSIONS)
    lists = neighbour_lists(Relation(points, "sqeuclidean"), SHARED_NEIGHBOURS, is_exact=False)
    neighbours = padded(lists, SHARED_NEIGHBOURS).indices
    return Whitened(points, neighbours[:, :CANDIDATES], shared_affinities(neighbours, CANDIDATES))


def whitened_by_clusters(points: Floats, labels: Ints) -> Floats:
    """Return coordinates in which the clusters of a partition are rounder.

    This is one round of clustering and discriminant analysis in turn (Ding and Li, 2007).
    """
    members = points[labels != NOISE]
    _, clusters, sizes = np.unique(labels[labels != NOISE], return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(clusters, axis) / sizes for axis in members.T])
    return _whiten(points, members - centres[clusters], _BY_CLUSTERS)


def _whiten(points: Floats, steps: Floats, shrinkage: float) -> Floats:
    steps /= np.sqrt(np.einsum("ij,ij->i", steps, steps) + 1e-60)[:, None]  # or outliers decide
    variances, axes = np.linalg.eigh(steps.T @ steps)
    scales = variances / (variances.mean() + 1e-30) + shrinkage
    white: Floats = points @ (axes / np.sqrt(scales))
    return white
