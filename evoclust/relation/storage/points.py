"""Feature tables whose metric is a norm."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import map_threads
from evoclust._support.memory import require_memory
from evoclust.relation.search.norms import block_distances, fit_norm, pair_totals
from evoclust.relation.storage.inputs import Names, label, row_names
from evoclust.relation.storage.repeats import equal_rows
from evoclust.relation.storage.store import ALL, Screen, Selection, chunks
from evoclust.relation.storage.table import Embedded

# The points, their copy inside an index, and a temporary.
_BYTES_PER_FEATURE = 24
_MOST_KEPT = 2**24


class Points(Embedded):
    """Features mapped to float64 points, which are measured exactly, gap by gap.

    A large table is mapped chunk by chunk, unless it is searched as a whole.
    """

    def __init__(self, data: Any, metric: str, names: Names) -> None:
        super().__init__(data, metric, names)
        self.norm = fit_norm(metric, self.features)
        if self.norm.maps_features:
            map_threads(
                self._check,
                chunks(np.arange(self.size), 8 * self.features.shape[1]),
                self.features.size,
            )

    def _check(self, rows: Ints) -> None:
        self._checked_points(self.features[rows[0] : rows[-1] + 1], rows, self.names)

    @cached_property
    def points(self) -> Floats:
        """The features as the norm sees them."""
        require_memory(
            _BYTES_PER_FEATURE * self.features.size,
            f"indexing {self.size:,} rows of {self.features.shape[1]:,} features",
            "Reduce the features, or cluster a sample and predict the rest.",
        )
        return self._to_points(self.features)

    @property
    def _keeps_points(self) -> bool:
        return self.features.size <= _MOST_KEPT or "points" in vars(self)

    def points_of(self, rows: Ints) -> Floats:
        """Return a copy of some points."""
        if self._keeps_points:
            return self.points.take(rows, axis=0)
        return self._to_points(self.features[rows])

    def _to_points(self, features: NDArray[Any]) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.ascontiguousarray(self.norm.to_points(np.array(features, float, order="C")))

    def _checked_points(self, features: NDArray[Any], rows: Ints, names: Names) -> Floats:
        points = self._to_points(features)
        if not (is_defined := np.isfinite(points.sum(axis=1))).all():
            raise ValueError(
                f"The {self.metric} distance is undefined (NaN) for row "
                f"{label(rows[is_defined.argmin()], names)}, whose features are all "
                f"{'zero' if self.metric == 'cosine' else 'equal'}. "
                "Drop that row, or choose another metric."
            )
        return points

    def admit(self, new: Any) -> Floats:
        """Map new features to points."""
        features = super().admit(new)
        return self._checked_points(features, np.arange(len(features)), row_names(new))

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Measure the distances."""
        return self._measure(self.points_of(rows), columns)

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Measure the distances."""
        if self._keeps_points:
            return self.norm.to_distance(
                pair_totals(self.points, i, self.points, j, self.norm.total)
            )
        totals = np.empty(len(i))
        for some in chunks(np.arange(len(i)), 4 * self.features.shape[1]):
            tails, heads, places = self.points_of(i[some]), self.points_of(j[some]), some - some[0]
            totals[some] = pair_totals(tails, places, heads, places, self.norm.total)
        return self.norm.to_distance(totals)

    def first_equal(self) -> Ints:
        """Compare the points."""
        return equal_rows(self.points_of, self.size)

    def screen_new(self, new: Floats) -> Screen:
        """Measure the distances from new points."""
        return self._measure(new, ALL), None

    def _measure(self, queries: Floats, columns: Selection) -> Floats:
        if isinstance(columns, slice):
            columns = np.arange(*columns.indices(self.size))
        if self._keeps_points:
            return block_distances(queries, self.points, columns, self.norm)
        block = np.empty((len(queries), len(columns)))
        for some in chunks(np.arange(len(columns)), 4 * self.features.shape[1]):
            known = self.points_of(columns[some])
            block[:, some] = block_distances(queries, known, some - some[0], self.norm)
        return block
