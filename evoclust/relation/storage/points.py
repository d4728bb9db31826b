"""Feature tables whose metric is a norm."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.memory import require_memory
from evoclust.relation.search.neighbours import Neighbours
from evoclust.relation.search.norms import block_totals, fit_norm, pair_totals
from evoclust.relation.storage.inputs import Names, label, row_names
from evoclust.relation.storage.repeats import equal_rows
from evoclust.relation.storage.store import ALL, Screen, Selection
from evoclust.relation.storage.table import Table

# The points, their copy inside an index, and a temporary.
_BYTES_PER_FEATURE = 24


class Points(Table):
    """Features mapped to float64 points, which are measured exactly, gap by gap."""

    def __init__(self, data: Any, metric: str, names: Names) -> None:
        super().__init__(data, metric, names)
        require_memory(
            _BYTES_PER_FEATURE * self.features.size,
            f"indexing {self.size:,} rows of {self.features.shape[1]:,} features",
            "Reduce the features, or cluster a sample and predict the rest.",
        )
        self.norm = fit_norm(metric, self.features)
        self.points  # noqa: B018 (mapping the features is what validates them)

    @cached_property
    def points(self) -> Floats:
        """The features as the norm sees them."""
        return self._to_points(self.features, self.names)

    def _to_points(self, features: NDArray[Any], names: Names) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            points = self.norm.to_points(np.array(features, float, order="C"))
        if not (is_defined := np.isfinite(points).all(axis=1)).all():
            raise ValueError(
                f"The {self.metric} distance is undefined (NaN) for row "
                f"{label(int(is_defined.argmin()), names)}, whose features are all "
                f"{'zero' if self.metric == 'cosine' else 'equal'}. "
                "Drop that row, or choose another metric."
            )
        return np.ascontiguousarray(points)

    def admit(self, new: Any) -> Floats:
        """Map new features to points."""
        return self._to_points(super().admit(new), row_names(new))

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Measure the distances."""
        return self._measure(self.points[rows], columns)

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Measure the distances."""
        return self.norm.to_distance(pair_totals(self.points, i, self.points, j, self.norm.total))

    def first_equal(self) -> Ints:
        """Compare the points."""
        return equal_rows(lambda rows: self.points[rows], self.size)

    def nearest_among(self, rows: Ints, candidates: Ints, k: int) -> Neighbours:
        """Search a store of the candidates alone."""
        part = self.subset(candidates)
        return part.gather(
            lambda some: part.nearest_to(self.points[rows[some]], k), np.arange(len(rows)), k
        )

    def screen(self, rows: Ints) -> Screen:
        """Treat stored points like new ones."""
        return self.screen_new(self.points[rows])

    def screen_new(self, new: Floats) -> Screen:
        """Measure the distances from new points."""
        return self._measure(new, ALL), None

    def _measure(self, queries: Floats, columns: Selection) -> Floats:
        if isinstance(columns, slice):
            columns = np.arange(*columns.indices(self.size))
        return self.norm.to_distance(block_totals(queries, self.points, columns, self.norm.total))
