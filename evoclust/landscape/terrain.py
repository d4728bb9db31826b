"""Measure how crowded the surroundings of each site are."""

from dataclasses import dataclass

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.kernels import map_ranges
from evoclust.landscape.sites import find_sites
from evoclust.relation import Relation

SCALES = np.array([4, 8, 16, 32])
"""The neighbourhood sizes at which density is measured."""

_MOST_DIMENSIONS = 10.0
_FAR = np.log(100)  # infinity counts as this much beyond the longest finite link
_NEAR = np.log(1e-4)  # and zero as this much below the shortest positive one


@dataclass(frozen=True)
class Terrain:
    """Neighbour distances of the distinct entities, as logarithms relative to a typical one.

    Attributes:
        site_of: The site of each entity.
        entities: One entity of each site.
        neighbours: The nearest sites of each site; a list that runs out ends in the site itself.
        lengths: The log distance to each of them.
        levels: A row for each of `SCALES`: the log distance within which each site has that many
            neighbours. A low level is a high density.
        dimension: The data's intrinsic dimension.
        unit: The distance whose logarithm is 0.
        crowding: What was taken off each site's lengths for the repeats around it.
    """

    site_of: Ints
    entities: Ints
    neighbours: Ints
    lengths: Floats
    levels: Floats
    dimension: float
    unit: float
    crowding: Floats

    def __len__(self) -> int:
        return len(self.entities)

    def mean_length(self, first: int, last: int) -> Floats:
        """Return each site's mean log distance to its `first` to `last` neighbour, from 1."""
        first, last = (min(rank, widest_local(len(self))) for rank in (first, last))
        means: Floats = self.lengths[:, first - 1 : last].mean(axis=1)
        return means


def survey(relation: Relation) -> Terrain:
    """Return the terrain of a relation."""
    site_of, neighbours, distances = find_sites(relation, SCALES[-1])
    if not distances.size:  # a lone entity
        neighbours, distances = np.zeros((1, 1), np.int32), np.full((1, 1), np.inf)
    lengths, unit = _log_lengths(distances)
    ranks = np.minimum(SCALES, lengths.shape[1])
    ranks[0] = min(ranks[0], widest_local(len(lengths)))
    # In d dimensions, four times the neighbours lie 4^(1/d) times as far (Levina and Bickel).
    growth = max(float(np.median(lengths[:, ranks[2] - 1] - lengths[:, ranks[0] - 1])), 1e-3)
    dimension = float(np.clip(np.log(ranks[2] / ranks[0]) / growth, 1, _MOST_DIMENSIONS))
    crowding: Floats = np.zeros(len(lengths), np.float32)
    if len(lengths) < len(site_of):
        crowding = _crowding(site_of, neighbours) / dimension
        lengths -= crowding[:, None]
    entities = np.empty(len(lengths), np.int32)
    entities[site_of] = np.arange(len(site_of))
    levels = np.ascontiguousarray(lengths[:, ranks - 1].T)
    neighbours = np.array(neighbours, np.int32, order="C")
    return Terrain(site_of, entities, neighbours, lengths, levels, dimension, unit, crowding)


def widest_local(count: int) -> int:
    """Return how many neighbours can still be called near, when there are only `count` sites."""
    return max(1, count // 4)


def _log_lengths(distances: Floats) -> tuple[Floats, float]:
    """Return finite float32 logarithms, which round away the last digits that scaling changes."""
    typical = distances[:, 0] if distances[:, 0].any() else distances.ravel()
    typical = typical[(typical > 0) & (typical < np.inf)]
    unit = float(np.median(typical)) if len(typical) else 1.0
    lengths = np.empty(distances.shape, np.float32)

    def fill(start: int, stop: int) -> None:
        with np.errstate(divide="ignore", over="ignore"):
            np.divide(distances[start:stop], unit, out=lengths[start:stop], casting="same_kind")
            np.log(lengths[start:stop], out=lengths[start:stop])

    map_ranges(fill, len(lengths), lengths.size)
    if not np.isfinite(lengths[:, [0, -1]]).all():
        finite = lengths[np.isfinite(lengths)]
        lengths.clip(finite.min(initial=0) + _NEAR, finite.max(initial=0) + _FAR, out=lengths)
    return lengths, unit


def _crowding(site_of: Ints, neighbours: Ints) -> Floats:
    """Return the log density that rounding has hidden in repeats.

    It is a mean over the neighbourhood, so one row that is repeated many times counts for little.
    """
    repeats = np.log(np.bincount(site_of), dtype=np.float32)
    around: Floats = np.column_stack([repeats, repeats[neighbours[:, : SCALES[1]]]]).mean(axis=1)
    return around - around.min()
