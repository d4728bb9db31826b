"""Points in many dimensions, screened by matrix products and then measured exactly."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.blas import serial_blas
from evoclust.relation.search.neighbours import Measure, Neighbours, smallest
from evoclust.relation.search.norms import SQUARES, block_totals, pair_totals
from evoclust.relation.storage.points import Points
from evoclust.relation.storage.store import BLOCK_CELLS, Screen, Value

# A product needs many rows to run at full speed, but its block must not outgrow memory.
_ROWS_PER_PRODUCT = 512
_LARGEST_PRODUCT = 2**24


class _Factor(NamedTuple):
    """Columns `(y, 1, |y|²)`, whose product with `(-2x, |x|², 1)` is the squared distance."""

    columns: Floats
    centre: Floats
    unit: float


class Products(Points):
    """Points under a Euclidean norm, too wide for a kd-tree."""

    @cached_property
    def _factor(self) -> _Factor:
        # Rounding errors grow with the distance from the centre, which no outlier should move.
        probes = self.points[:: max(1, self.size // 32)]
        centre = np.median(self.points[:: max(1, self.size // 256)], axis=0)
        reach = max(self.points.max(), -self.points.min()) + np.abs(centre).max()
        unit = 2.0 ** max(math.frexp(reach)[1], -500)  # scaling by a power of two is exact
        # Single precision is twice as fast, unless it leaves too many neighbours in doubt.
        totals = np.sort(block_totals(probes.copy(), self.points, self.sweep(), SQUARES))
        errors = 4 * self._rounding(np.float32) * ((probes - centre) ** 2).sum(axis=1)
        in_doubt = totals < (totals[:, min(32, self.size - 1)] + errors + 1e-29 * unit**2)[:, None]
        dtype = np.float32 if in_doubt.sum(axis=1).mean() < 33 + self.size / 100 else np.float64
        return _Factor(self._extended(self.points, centre, unit, dtype).T.copy(), centre, unit)

    @cached_property
    def _twins(self) -> Ints:
        """For each point, one that stands for all its duplicates."""
        return self.first_equal()

    def _rounding(self, dtype: Any) -> float:
        """Bound a product's rounding error, as a share of `|x|² + |y|²`."""
        return float((self.points.shape[1] + 16) * 2 * np.finfo(dtype).eps)

    def _extended(self, points: Floats, centre: Floats, unit: float, dtype: Any) -> Floats:
        """Return rows `(y, 1, |y|²)`, with `|y|²` short by any rounding error and underflow."""
        rows = np.ones((len(points), points.shape[1] + 2), dtype)
        scaled = rows[:, :-2]
        np.multiply(points - centre, 1 / unit, out=scaled)
        squares = np.einsum("ij,ij->i", scaled, scaled, dtype=float)
        rows[:, -1] = squares * (1 - self._rounding(dtype)) - 1e8 * np.finfo(dtype).tiny
        return rows

    def _screen_totals(self, new: Floats) -> tuple[Floats, Measure]:
        """Return lower bounds on the totals, and their measure, both in the factor's unit."""
        right, centre, unit = self._factor
        left = self._extended(new, centre, unit, right.dtype)
        left[:, :-2] *= -2
        left[:, -2:] = left[:, :-3:-1]

        def measure(rows: Ints, columns: Ints) -> Floats:
            cells, inverse = np.unique(rows * self.size + self._twins[columns], return_inverse=True)
            i, j = np.divmod(cells, self.size)
            return np.asarray(pair_totals(new, i, self.points, j, SQUARES)[inverse] / unit**2)

        return left @ right, measure

    def _fits(self, new: Floats) -> bool:
        """Tell whether the squares of new points stay within single precision."""
        return bool(max(new.max(), -new.min()) <= 1e6 * self._factor.unit)

    def screen_new(self, new: Floats) -> Screen:
        """Return lower bounds from one matrix product."""
        if not self._fits(new):
            return super().screen_new(new)
        totals, measure = self._screen_totals(new)
        return self._distances(np.maximum(totals, 0)), lambda i, j: self._distances(measure(i, j))

    def _distances(self, totals: Floats) -> Floats:
        return self.norm.to_distance(np.multiply(totals, self._factor.unit**2, dtype=float))

    def nearest(self, rows: Ints, k: int) -> Neighbours:
        """Compare the totals as the product gives them, and convert only the nearest."""
        totals, measure = self._screen_totals(self.points_of(rows))
        totals[np.arange(len(rows)), rows] = np.inf
        indices, found = smallest(totals, k, measure)
        return Neighbours(indices, self._distances(found))

    def nearest_to(self, new: Floats, k: int) -> Neighbours:
        """Likewise, for new points."""
        if not self._fits(new):
            return super().nearest_to(new, k)
        totals, measure = self._screen_totals(new)
        indices, found = smallest(totals, k, measure)
        return Neighbours(indices, self._distances(found))

    def search_width(self, k: int) -> int:
        """Understate the width, so that chunks have enough rows for a product."""
        rows = min(_ROWS_PER_PRODUCT, max(1, _LARGEST_PRODUCT // self.size))
        return min(self.size, BLOCK_CELLS // rows)

    def map_chunks(self, function: Callable[[Ints], Value], rows: Ints, width: int) -> list[Value]:
        """Give each thread its own products, since the work between them is as heavy."""
        self._factor, self._twins  # noqa: B018 (built once, and not by each thread)
        with serial_blas():
            return super().map_chunks(function, rows, width)

    def largest(self) -> float:
        """Measure only the rows whose largest bound is within rounding of the overall largest."""
        right, _, unit = self._factor
        rows = self.sweep()
        peaks = self.map_chunks(
            lambda some: self.screen(some)[0].max(axis=1), rows, self.search_width(1)
        )
        totals = self.norm.to_total(np.concatenate(peaks))
        slack = 4 * self._rounding(right.dtype) * (abs(float(right[-1].max())) + 1e-20) * unit**2
        return self.largest_from(rows[totals >= totals.max() - slack])
