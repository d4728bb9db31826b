"""Square and condensed matrices, read where they lie."""

from collections.abc import Iterable
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, map_threads
from evoclust.relation.search.neighbours import Neighbours, smallest_in_rows, without_own
from evoclust.relation.storage.cells import CellRules, Extent
from evoclust.relation.storage.given import Given, sample_of
from evoclust.relation.storage.inputs import Names
from evoclust.relation.storage.store import BLOCK_CELLS, Screen, Selection

# Compared tile by tile, a matrix and its transpose are both read from the processor's cache.
_TILE = 280
_CELLS_WORTH_COMPILING = 2**22


class Square(Given):
    """An n x n array of any real type."""

    def __init__(self, matrix: NDArray[Any], is_similarity: bool, names: Names) -> None:
        self.size = len(matrix)
        self.rules = CellRules(is_similarity, sample_of(matrix), names)
        self.rules.check_diagonal(matrix.diagonal())
        self._matrix = matrix
        starts = range(0, self.size, _TILE)
        corners = [(top, left) for top in starts for left in starts if top <= left]
        self.rules.settle(map_threads(self._check_tile, corners, matrix.size), matrix.diagonal())
        if abs(matrix.strides[0]) < abs(matrix.strides[1]):
            self._matrix = matrix.T  # the same distances, with each row in one piece

    @property
    def _suits_kernels(self) -> bool:
        return self._matrix.dtype in (np.float32, np.float64) and self._matrix.flags.c_contiguous

    @cached_property
    def _is_plain(self) -> bool:
        """Whether the cells are the distances as they lie."""
        rules = self.rules
        is_exact = rules.extent.is_symmetric and rules.extent.low >= 0 and not rules.is_similarity
        return is_exact and self._suits_kernels and not self._matrix.diagonal().any()

    def _check_tile(self, corner: tuple[int, int]) -> Extent:
        top, left = corner
        rows, columns = slice(top, top + _TILE), slice(left, left + _TILE)
        tile, mirrored = self._matrix[rows, columns], self._matrix[columns, rows].T
        if top == left:  # the diagonal has rules of its own, so let a neutral value stand in
            tile = tile.astype(float)
            np.fill_diagonal(tile, self.rules.far)
            mirrored = tile.T
        elif self._matrix.size > _CELLS_WORTH_COMPILING and self._suits_kernels:
            mirrored, rules = mirrored.copy(), self.rules
            ends = np.repeat(np.array([[np.inf], [-np.inf]], tile.dtype), tile.shape[1], axis=1)
            unequal, doubtful = _glance(
                self._matrix[rows], left, mirrored, rules.is_similarity, rules.slack, ends
            )
            extent = Extent(float(ends.min()), float(ends.max()), not unequal)
            if not doubtful and rules.is_ordinary(extent):
                return extent
        return self.rules.check(tile, mirrored, lambda i, j: (top + i, left + j))

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Read the cells, and their mirror images only if any differ."""
        if self.rules.extent.is_symmetric:
            return self._as_given(rows, columns)
        return self._read(rows if isinstance(columns, slice) else rows[:, None], columns)

    def _as_given(self, rows: Ints, columns: Selection) -> Floats:
        """Read the cells without their mirror images."""
        matrix = self._matrix
        if isinstance(columns, slice):
            cells = matrix[rows, columns]
        elif 8 * len(columns) > self.size:
            cells = matrix[rows].take(columns, axis=1)
        else:
            cells = matrix[rows[:, None], columns]
        return self.rules.distances(cells)

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Read the cells."""
        return self._read(i, j)

    def _read(self, rows: Ints, columns: Selection) -> Floats:
        cells = self._matrix[rows, columns]
        if not self.rules.extent.is_symmetric:
            cells = self.rules.farther(cells, self._matrix.T[rows, columns])
        return self.rules.distances(cells)

    def whole(self) -> Floats:
        """Return the matrix itself if it needs no conversion."""
        return self._matrix if self._is_plain and self._matrix.dtype == float else super().whole()

    def nearest(self, rows: Ints, k: int) -> Neighbours:
        """Search everyone."""
        return without_own(self.chunk_among(rows, np.arange(self.size), k + 1), rows)

    def chunk_among(self, rows: Ints, candidates: Ints, k: int) -> Neighbours:
        """Search the rows where they lie, unless the candidates are few."""
        if self._is_plain and 16 * len(candidates) > self.size:
            return smallest_in_rows(self._matrix, rows, self.places(candidates), k)
        return super().chunk_among(rows, candidates, k)

    def screen_among(self, rows: Ints, columns: Selection) -> Screen:
        """Let the rows alone serve as lower bounds, because columns are slow to read."""
        block = self._as_given(rows, columns)
        if self.rules.extent.is_symmetric:
            return block, None
        others = np.arange(self.size)[columns]
        return block, lambda i, j: self._read(rows[i], others[j])

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the matrix."""
        return [self._matrix]


@kernel
def _glance(
    strip: Floats, left: int, mirrored: Floats, is_similarity: bool, slack: float, ends: Floats
) -> tuple[int, int]:
    """Count the cells that differ from their mirror images at all, and by more than `slack`.

    The rows of `ends` get the least and the greatest of each column's farther directions.
    """
    lows, highs, unequal, doubtful = ends[0], ends[1], 0, 0
    for i in range(len(mirrored)):
        cells, images = strip[i, left:], mirrored[i]
        for t in range(len(images)):
            a, b = cells[t], images[t]
            unequal += a != b
            doubtful += (a != b) & (not abs(a - b) <= slack)
            farther = a if (a < b) == is_similarity else b
            lows[t] = farther if farther < lows[t] else lows[t]
            highs[t] = farther if farther > highs[t] else highs[t]
    return unequal, doubtful


class Condensed(Given):
    """The cells above the diagonal, row after row, as `scipy.spatial.distance.pdist` gives them."""

    def __init__(self, cells: NDArray[Any], is_similarity: bool, names: Names) -> None:
        self.size = condensed_size(len(cells))
        self.rules = CellRules(is_similarity, sample_of(cells), names)
        self._cells = cells
        starts = range(0, len(cells), BLOCK_CELLS)
        self.rules.settle(map_threads(self._check_stretch, starts, len(cells)), np.empty(0))

    def _check_stretch(self, start: int) -> Extent:
        def locate(place: int) -> tuple[int, int]:
            rows = np.arange(self.size - 1)
            firsts = condensed_places(self.size, rows, rows + 1)
            row = int(np.searchsorted(firsts, start + place, side="right")) - 1
            return row, int(row + 1 + start + place - firsts[row])

        stretch = self._cells[start : start + BLOCK_CELLS]
        return self.rules.check(stretch, stretch, locate)

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Pair each row with each column."""
        return self.pairs(rows[:, None], np.arange(self.size)[columns])

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Look each cell up on whichever side of the diagonal it is stored."""
        return self.rules.distances(self._cells[condensed_places(self.size, i, j)])

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the cells."""
        return [self._cells]


def condensed_places(size: int, i: Ints, j: Ints) -> Ints:
    """Return where a condensed matrix has each pair; for `i == j`, some valid place."""
    before_i, before_j = (row * (2 * size - row - 3) // 2 - 1 for row in (i, j))
    return np.asarray(np.where(i < j, before_i + j, before_j + i))


def condensed_size(length: int) -> int:
    """Return how many entities a condensed matrix of this length relates."""
    size = (1 + isqrt(1 + 8 * length)) // 2
    if size * (size - 1) != 2 * length:
        raise ValueError(
            f"A condensed matrix of n entities has n(n-1)/2 cells, and no n gives {length}. "
            "Pass the output of scipy.spatial.distance.pdist, or a square matrix."
        )
    return size
