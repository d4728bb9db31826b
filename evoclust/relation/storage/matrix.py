"""Square and condensed matrices, read where they lie."""

from collections.abc import Iterable
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import map_threads
from evoclust.relation.storage.cells import CellRules, Extent
from evoclust.relation.storage.given import Given, sample_of
from evoclust.relation.storage.inputs import Names
from evoclust.relation.storage.store import ALL, BLOCK_CELLS, Screen, Selection

# Compared tile by tile, a matrix and its transpose are both read from the processor's cache.
_TILE = 400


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

    def _check_tile(self, corner: tuple[int, int]) -> Extent:
        top, left = corner
        rows, columns = slice(top, top + _TILE), slice(left, left + _TILE)
        tile, mirrored = self._matrix[rows, columns], self._matrix[columns, rows].T
        if top == left:  # the diagonal has rules of its own, so let a neutral value stand in
            tile = tile.astype(float)
            np.fill_diagonal(tile, self.rules.far)
            mirrored = tile.T
        return self.rules.check(tile, mirrored, lambda i, j: (top + i, left + j))

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Read the cells, and their mirror images only if any differ."""
        if isinstance(columns, slice):
            return self._read(rows, columns)
        if self.rules.extent.is_symmetric and 8 * len(columns) > self.size:
            return self.rules.distances(self._matrix[rows].take(columns, axis=1))
        return self._read(rows[:, None], columns)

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
        matrix, rules = self._matrix, self.rules
        is_plain = rules.extent.is_symmetric and rules.extent.low >= 0 and not rules.is_similarity
        if is_plain and matrix.dtype == float and matrix.flags.c_contiguous:
            return matrix
        return super().whole()

    def screen(self, rows: Ints) -> Screen:
        """Let the rows alone serve as lower bounds, because columns are slow to read."""
        if self.rules.extent.is_symmetric:
            return self.block(rows, ALL), None
        return self.rules.distances(self._matrix[rows]), lambda i, j: self._read(rows[i], j)

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the matrix."""
        return [self._matrix]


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
