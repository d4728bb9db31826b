"""Sparse features, such as TF-IDF, under the Euclidean or the cosine metric.

A squared distance is |x|² + |y|² - 2 x.y. Every sum runs over the columns in rising order, so a
pair has one distance however it is reached, and equal rows are exactly 0 apart.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.relation.search.norms import NORMS
from evoclust.relation.storage.inputs import (
    Names,
    as_csr,
    as_numbers,
    cell,
    is_sparse,
    label,
    without_absent_cells,
)
from evoclust.relation.storage.repeats import first_equal
from evoclust.relation.storage.store import ALL, Screen, Selection
from evoclust.relation.storage.table import LARGEST_FEATURE, Embedded

SPARSE_METRICS = ("euclidean", "l2", "sqeuclidean", "cosine")


class SparsePoints(Embedded):
    """A CSR matrix of features, searched through its columns as an inverted index."""

    def __init__(self, data: Any, metric: str, names: Names) -> None:
        super().__init__(data, metric, names)
        self.norm = NORMS[metric]

    def _checked(self, data: Any, names: Names) -> Any:
        data = without_absent_cells(data, only_zeros=True)
        rows = as_csr(data if is_sparse(data) else np.atleast_2d(as_numbers(data))).astype(float)
        rows.eliminate_zeros()
        if not (is_valid := np.abs(rows.data) < LARGEST_FEATURE).all():
            at = int(is_valid.argmin())
            where = cell(rows.tocoo().row[at], rows.indices[at], names, self.column_names)
            value = "NaN" if np.isnan(rows.data[at]) else rows.data[at]
            raise ValueError(f"The feature at {where} is {value}. Correct it, or drop the row.")
        if self.metric == "cosine" and not (lengths := _squares(rows)).all():
            raise ValueError(
                "The cosine distance is undefined (NaN) for row "
                f"{label(int(lengths.argmin()), names)}, whose features are all zero. "
                "Drop that row, or choose another metric."
            )
        return rows

    def _to_points(self, rows: Any) -> Any:
        if self.metric != "cosine":
            return rows
        lengths = np.sqrt(_squares(rows)).repeat(np.diff(rows.indptr))
        return type(rows)((rows.data / lengths, rows.indices, rows.indptr), rows.shape)

    @cached_property
    def _points(self) -> Any:
        return self._to_points(self.features)

    @cached_property
    def _lengths(self) -> Floats:
        return _squares(self._points)

    @cached_property
    def _by_column(self) -> Any:
        return self._points.tocsc()

    def admit(self, new: Any) -> Any:
        """Map new features, sparse or dense, to points."""
        return self._to_points(super().admit(new))

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Measure the distances."""
        return self._measure(self._points[rows], columns)

    def screen_new(self, new: Any) -> Screen:
        """Measure the distances from new points."""
        return self._measure(new, ALL), None

    def _measure(self, queries: Any, columns: Selection) -> Floats:
        lengths = self._lengths[columns]
        # An index of a few columns costs less to make than the others cost to measure.
        is_few = len(lengths) * (32 + queries.shape[0]) < self.size * queries.shape[0]
        index = self._points[columns].tocsc() if is_few else self._by_column
        products = np.zeros((queries.shape[0], index.shape[0]))
        _multiply(*_parts(queries), *_parts(index), products)
        if not is_few and columns is not ALL:
            products = np.ascontiguousarray(products[:, columns])
        return self._distances(products, _squares(queries)[:, None] + lengths)

    def _distances(self, products: Floats, lengths: Floats) -> Floats:
        products *= -2
        products += lengths
        return self.norm.to_distance(np.maximum(products, 0, out=products))

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Multiply the rows cell by cell."""
        products = _row_sums(self._points[i].multiply(self._points[j]))
        return self._distances(products, self._lengths[i] + self._lengths[j])

    def points_of(self, rows: Ints) -> Any:
        """Return some points."""
        return self._points[rows]

    def first_equal(self) -> Ints:
        """Compare the rows' stored bytes."""
        starts, columns, values = _parts(self._points)
        spans = map(slice, starts[:-1], starts[1:])
        rows = (columns[span].tobytes() + values[span].tobytes() for span in spans)
        return first_equal(np.array([*map(xxhash.xxh3_128_digest, rows)], "V16"))

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the stored cells."""
        starts, columns, values = _parts(self.features)
        return starts.astype(np.int64), columns.astype(np.int64), values


def _parts(matrix: Any) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr, matrix.indices, matrix.data


def _row_sums(rows: Any) -> Floats:
    """Add up in order, which `sum` does not."""
    owners = np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))
    return np.bincount(owners, rows.data, rows.shape[0]).astype(float)


def _squares(rows: Any) -> Floats:
    return _row_sums(rows.power(2))


@kernel
def _multiply(
    starts: Ints,
    columns: Ints,
    values: Floats,
    column_starts: Ints,
    holders: Ints,
    held: Floats,
    products: Floats,
) -> None:
    for row in range(len(products)):
        out = products[row]
        for at in range(starts[row], starts[row + 1]):
            first, stop = column_starts[columns[at]], column_starts[columns[at] + 1]
            others, factors, value = holders[first:stop], held[first:stop], values[at]
            for t in range(len(others)):
                out[np.uint64(others[t])] += value * factors[t]
