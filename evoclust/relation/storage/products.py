"""Points in many dimensions, screened by matrix products and then measured exactly."""

from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.relation.search.norms import SQUARES, add_gap, block_totals
from evoclust.relation.storage.points import Points
from evoclust.relation.storage.store import BLOCK_CELLS, Screen, Value

# A product needs many rows to run at full speed, but its block must not outgrow memory.
_ROWS_PER_PRODUCT = 128
_LARGEST_PRODUCT = 2**24
# The thread limit of BLAS is global, so two searches must not set and restore it at once.
_BLAS_LIMIT = Lock()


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
        unit = float(np.abs(self.points).max() + np.abs(centre).max()) or 1.0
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
        np.divide(points - centre, unit, out=scaled)
        squares = np.einsum("ij,ij->i", scaled, scaled, dtype=float)
        rows[:, -1] = squares * (1 - self._rounding(dtype)) - 1e8 * np.finfo(dtype).tiny
        return rows

    def screen_new(self, new: Floats) -> Screen:
        """Return lower bounds from one matrix product."""
        right, centre, unit = self._factor
        if np.abs(new).max() > 1e6 * unit:  # its square might overflow
            return super().screen_new(new)
        left = self._extended(new, centre, unit, right.dtype)
        left[:, :-2] *= -2
        left[:, -2:] = left[:, :-3:-1]
        totals = left @ right
        bounds = self.norm.to_distance(np.maximum(totals, 0, out=totals))
        # These distances are powers of the total, so the unit can be put back last.
        at_one, at_unit = self.norm.to_distance(np.array([1.0, unit**2]))

        def measure(rows: Ints, columns: Ints) -> Floats:
            exact, latest = np.empty(len(rows)), np.full(self.size, -1)
            _pair_totals(new, rows.copy(), self.points, self._twins[columns], latest, exact)
            return self.norm.to_distance(exact)

        return np.multiply(bounds, at_unit / at_one, dtype=float), measure

    def search_width(self, k: int) -> int:
        """Understate the width, so that chunks have enough rows for a product."""
        rows = min(_ROWS_PER_PRODUCT, max(1, _LARGEST_PRODUCT // self.size))
        return min(self.size, BLOCK_CELLS // rows)

    def map_chunks(self, function: Callable[[Ints], Value], rows: Ints, width: int) -> list[Value]:
        """Give each thread its own products, since the work between them is as heavy."""
        from threadpoolctl import threadpool_limits

        self._factor, self._twins  # noqa: B018 (built once, and not by each thread)
        with _BLAS_LIMIT, threadpool_limits(1, "blas"):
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


@kernel
def _pair_totals(
    queries: Floats, rows: Ints, points: Floats, columns: Ints, latest: Ints, totals: Floats
) -> None:
    """Measure `queries[rows]` against `points[columns]`, but no pair twice in a row's run."""
    for pair in range(len(totals)):
        i, j, total = rows[pair], columns[pair], 0.0
        if latest[j] >= 0 and rows[latest[j]] == i:
            total = totals[latest[j]]
        else:
            for axis in range(points.shape[1]):
                total = add_gap(total, queries[i, axis] - points[j, axis], SQUARES)
        totals[pair], latest[j] = total, pair
