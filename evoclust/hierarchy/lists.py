"""Neighbour lists for where the relation's own would be too slow, or mostly ties."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from evoclust._support.arrays import Floats, Ints
from evoclust.relation import Neighbours, Relation
from evoclust.relation.search.neighbours import no_neighbours, smallest

_CELLS_PER_POINT = 6
_MOST_EXACT, _WIDEST_EXACT = 25_000, 12


def neighbour_lists(part: Relation, k: int, is_exact: bool) -> Neighbours:
    """Return everyone's `k` nearest; those of many wide rows are approximate unless `is_exact`."""
    is_wide = part.features is not None and np.prod(part.features.shape[1:]) > _WIDEST_EXACT
    if is_wide and len(part) > _MOST_EXACT and not is_exact:
        return within_cells(part, k)
    return part.neighbours(k)


def padded(lists: Neighbours, k: int) -> Neighbours:
    """Fill short lists with the point itself, at the last distance."""
    n, missing = len(lists.indices), k - lists.indices.shape[1]
    own = np.arange(n, dtype=np.int32)[:, None].repeat(missing, axis=1)
    return Neighbours(
        np.hstack([lists.indices, own]), np.pad(lists.distances, ((0, 0), (0, missing)), "edge")
    )


def within_cells(part: Relation, k: int) -> Neighbours:
    """Return approximate lists: a point searches only those that have its cell among their nearest.

    This is an inverted file (Sivic and Zisserman, 2003) with multiple assignment, in time n^1.5.
    """
    n = len(part)
    centres = np.random.default_rng(0).permutation(n)[: int(n**0.5)]
    cells = part.neighbours_among(slice(None), centres, _CELLS_PER_POINT).indices
    order = cells.argsort(axis=None, kind="stable")
    found = no_neighbours(n, k)
    for listed in np.split(order, np.flatnonzero(np.diff(cells.ravel()[order])) + 1):
        others, ranks = np.divmod(listed, _CELLS_PER_POINT)
        if len(rows := others[ranks == 0]):
            others = np.union1d(others, centres[: k + 1])  # so that no list is short
            places, distances = part.neighbours_among(rows, others, k + 1)
            found.indices[rows], found.distances[rows] = others[places[:, 1:]], distances[:, 1:]
    return found


def untied(
    part: Relation, order: Ints, tidy: Callable[..., Floats], points: Floats, lengths: Floats
) -> Neighbours:
    """Return lists in which the embedding ranks equal distances, as of a rounded matrix.

    Left to their order, the same few entities would be everybody's neighbours.
    """
    gaps = np.diff(np.unique(np.append(lengths[:: 1 + len(lengths) // 200], [0, tidy(np.inf)])))
    step, found = np.median(gaps[:3]), []
    place = order.argsort()
    for some, block in part.blocks(order, order):
        block = tidy(block)
        excess = cdist(points[place[some]], points) - block
        block += step / 2 * excess / (step / 2 + np.abs(excess))
        block[np.arange(len(some)), place[some]] = np.inf
        found.append(smallest(block, lengths.shape[1]))
    return Neighbours(*map(np.concatenate, zip(*found, strict=True)))
