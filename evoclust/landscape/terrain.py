"""Measure how crowded the surroundings of each site are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import map_ranges
from evoclust.landscape.sites import find_sites
from evoclust.relation import Relation

NEIGHBOURS = 32
"""How many neighbours of each site are surveyed."""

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
        lengths: The log distance to each of them. As a level, a low one is a high density.
        dimension: The data's intrinsic dimension.
        unit: The distance whose logarithm is 0.
        crowding: What was taken off each site's lengths for the repeats around it.
    """

    site_of: Ints
    entities: Ints
    neighbours: Ints
    lengths: Floats
    dimension: float
    unit: float
    crowding: Floats

    def __len__(self) -> int:
        return len(self.entities)

    @cached_property
    def levels(self) -> Floats:
        """The log distance within which each site has four neighbours."""
        return self.mean_length(4, 4)

    @cached_property
    def spacings(self) -> Floats:
        """A steadier measure of the same, from more neighbours."""
        return self.mean_length(2, 6)

    def thinness(self, rank: int) -> Floats:
        """Estimate one over each site's dimension, from its `rank`th neighbour and twice as far."""
        near, far = (min(each, self.lengths.shape[1]) - 1 for each in (rank, 2 * rank))
        in_one_dimension = np.sum(1 / np.arange(rank, 2 * rank))
        thinness: Floats = (self.lengths[:, far] - self.lengths[:, near]) / in_one_dimension
        return thinness

    def mean_length(self, first: int, last: int) -> Floats:
        """Return each site's mean log distance to its `first` to `last` neighbour, from 1."""
        first, last = (min(rank, widest_local(len(self))) for rank in (first, last))
        means: Floats = self.lengths[:, first - 1 : last].mean(axis=1)
        return means


def survey(relation: Relation) -> Terrain:
    """Return the terrain of a relation."""
    site_of, neighbours, distances = find_sites(relation, NEIGHBOURS)
    if not distances.size:  # a lone entity
        neighbours, distances = np.zeros((1, 1), np.int32), np.full((1, 1), np.inf)
    lengths, unit = _log_lengths(distances)
    listed = np.count_nonzero(distances < np.inf, axis=1)
    # In a graph of k neighbours, the entries past the kth are whoever chose this site, however far.
    listed = np.minimum(listed, max(5, int(np.quantile(listed, 0.01))))
    dimension = _dimension(lengths, listed)
    _extend(lengths, listed, dimension)
    crowding: Floats = np.zeros(len(lengths), np.float32)
    if len(lengths) < len(site_of):
        crowding = _crowding(site_of, neighbours) / dimension
        lengths -= crowding[:, None]
    entities = np.empty(len(lengths), np.int32)
    entities[site_of] = np.arange(len(site_of))
    neighbours = np.array(neighbours, np.int32, order="C")
    return Terrain(site_of, entities, neighbours, lengths, dimension, unit, crowding)


def _dimension(lengths: Floats, listed: Ints) -> float:
    """In d dimensions, c times the neighbours lie c^(1/d) times as far (Levina and Bickel)."""
    wide = int(np.clip(np.median(listed), 1, 16))
    narrow, enough = max(1, wide // 4), listed >= wide
    if wide == narrow:
        return 1.0
    growth = float(np.median(lengths[enough, wide - 1] - lengths[enough, narrow - 1]))
    return float(np.clip(np.log(wide / narrow) / max(growth, 1e-3), 1, _MOST_DIMENSIONS))


def _extend(lengths: Floats, listed: Ints, dimension: float) -> None:
    """Continue the lists that a sparse graph cuts short, as if the ground around them were even."""
    short = np.flatnonzero((listed > 0) & (listed < lengths.shape[1]))
    ranks, last = np.arange(1, lengths.shape[1] + 1), listed[short, None]
    guessed = lengths[short[:, None], last - 1] + np.log(ranks / last) / dimension
    lengths[short] = np.minimum(lengths[short], np.where(ranks > last, guessed, np.inf))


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
    around = np.column_stack([repeats, repeats[neighbours[:, :8]]]).mean(axis=1)
    crowding: Floats = around - around.min()
    return crowding
