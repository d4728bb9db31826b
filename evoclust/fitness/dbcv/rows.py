"""Rows of distances for DBCV's kernels, worked out from coordinates or read from a relation."""

import math
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.relation import Relation
from evoclust.relation.search.norms import SQUARES, START, tile_totals

TIED = 1 - 1e-12
"""Values whose ratio is above this count as equal, so that rounding never breaks a tie."""

_STORED_CELLS = 2**22


class Rows(NamedTuple):
    """The distances from some entities, the sources, to others, the targets.

    Attributes:
        sources: A row for each source: its coordinates, or its stored distances.
        targets: A column for each target: its coordinates, or its place in a stored row.
            Moving a column therefore moves the target in either case.
        stored: Which of the two it is.
    """

    sources: Floats
    targets: Floats
    stored: bool


@kernel
def measure(rows: Rows, source: int, first: int | np.int64, out: Floats) -> None:
    """Fill `out` with the distances from a source to the targets from `first` on."""
    if rows.stored:
        cells, places = rows.sources[source], rows.targets[0, first:]
        for j in range(len(out)):
            out[j] = cells[int(places[j])]
    else:
        tile_totals(rows.sources, source, rows.targets, START, first, SQUARES, out)


class Space:
    """Serves a relation's distances as `Rows`, in bounded memory.

    Attributes:
        power: The rows hold the distances, up to a common factor, raised to this power.
    """

    power = 1

    def __init__(self, relation: Relation) -> None:
        self.relation = relation

    def rows(self, sources: Ints, targets: Ints) -> Rows:
        """Return the distances between two lists of entities."""
        places = np.arange(len(targets), dtype=float)[None]
        return Rows(self.relation.block(sources, targets), places, True)

    def capacity(self, n_targets: int) -> int:
        """Return how many sources to ask for at once."""
        return max(1, _STORED_CELLS // n_targets)

    def strips(self, n_sources: int, n_targets: int) -> list[slice]:
        """Cut the sources into runs that can be asked for at once."""
        step = self.capacity(n_targets)
        return [slice(start, start + step) for start in range(0, n_sources, step)]

    def balls(self, rows: Rows, starts: Ints, sizes: Ints) -> tuple[Rows, Floats]:
        """Enclose each run of targets in a ball; return the rows to the centres, and the radii."""
        # Without the triangle inequality a ball rules nothing out.
        return rows, np.full(len(sizes), np.inf)


class EuclideanSpace(Space):
    """Has the kernels work squared distances out as they go, which beats storing them."""

    power = 2

    def __init__(self, relation: Relation) -> None:
        super().__init__(relation)
        self.points = relation.cached(_points)

    def rows(self, sources: Ints, targets: Ints) -> Rows:
        """Return the squared distances between two lists of entities."""
        return Rows(self.points.take(sources, 0), self.points.take(targets, 0).T.copy(), False)

    def capacity(self, n_targets: int) -> int:
        """Return the number of entities: coordinates always fit."""
        return len(self.points)

    def balls(self, rows: Rows, starts: Ints, sizes: Ints) -> tuple[Rows, Floats]:
        """Enclose each run of targets in a ball; return the rows to the centres, and the radii."""
        centres = np.ascontiguousarray(np.add.reduceat(rows.targets, starts, axis=1) / sizes)
        offsets = rows.targets - centres.repeat(sizes, axis=1)
        squares = np.maximum.reduceat(np.square(offsets, out=offsets).sum(0), starts)
        return rows._replace(targets=centres), np.sqrt(squares)


def _points(relation: Relation) -> Floats:
    """Return the coordinates scaled by a power of two, which is exact, so that squares fit."""
    points = np.array(relation.coordinates, float, order="C")
    _, exponent = math.frexp(max(points.max(), -points.min()))
    points *= 2.0 ** -max(exponent, -1000)
    return points


def space_of(relation: Relation) -> Space:
    """Return the fastest way to the relation's distances."""
    return Space(relation) if relation.coordinates is None else EuclideanSpace(relation)
