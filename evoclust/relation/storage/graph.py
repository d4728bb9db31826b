"""Sparse graphs, in which an absent cell is far and a stored zero is a distance."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust._support.memory import require_memory
from evoclust.relation.search.neighbours import NOBODY, Neighbours, smallest_stored
from evoclust.relation.storage.cells import CellRules
from evoclust.relation.storage.given import Given, sample_of
from evoclust.relation.storage.inputs import Names, as_csr
from evoclust.relation.storage.repeats import ROUNDING, equal_in_graph
from evoclust.relation.storage.store import ExitSearch, Selection

_BYTES_PER_EDGE, _BYTES_PER_ENTITY = 120, 100


class Graph(Given):
    """A CSR matrix that holds each edge in both directions."""

    def __init__(self, matrix: Any, is_similarity: bool, names: Names) -> None:
        from scipy.sparse import csr_array

        require_memory(
            _BYTES_PER_EDGE * matrix.nnz + _BYTES_PER_ENTITY * matrix.shape[0],
            f"a graph of {matrix.shape[0]:,} entities and {matrix.nnz:,} edges",
            "Keep fewer of them.",
        )
        matrix = as_csr(matrix)
        self.size = matrix.shape[0]
        self.rules = CellRules(is_similarity, sample_of(matrix.data), names)
        self.rules.check_diagonal(matrix.diagonal())
        rows, columns, values, mirrored = _both_directions(matrix)
        extent = self.rules.check(values, mirrored, lambda at: (rows[at], columns[at]))
        self.rules.settle([extent], matrix.diagonal()[matrix.diagonal() != 0])
        values = self.rules.farther(values, mirrored).astype(float)
        self.edges = csr_array((values, (rows, columns)), matrix.shape)

    @cached_property
    def _edges(self) -> Any:
        """The edges as distances."""
        edges = self.edges
        distances = self.rules.distances(edges.data.copy())
        return type(edges)((distances, edges.indices, edges.indptr), edges.shape)

    def subset(self, rows: Ints) -> "Graph":
        """Keep the edges between `rows`."""
        part = copy(self)
        part.size, part.rules = len(rows), self.rules.of_subset(rows)
        part.edges = self.edges[rows][:, rows].sorted_indices()
        return part

    def first_equal(self) -> Ints:
        """Follow the edges of length 0."""
        is_unweighted = self.rules.is_similarity and self.rules.largest() == 0
        return equal_in_graph(self, self._edges, ROUNDING * self.rules.typical(), is_unweighted)

    def largest(self) -> float:
        """Return the longest finite edge."""
        lengths = self._edges.data
        return float(lengths.max(initial=0, where=lengths < np.inf))

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Search the sorted rows."""
        edges, found = self._edges, np.empty(len(i))
        _look_up(edges.indptr, edges.indices, edges.data, i, j, found)
        return found

    def nearest_among(self, rows: Ints, candidates: Ints, k: int) -> Neighbours:
        """Search only the stored cells, and each entity's own."""
        place = np.full(self.size, NOBODY)
        place[candidates] = np.arange(len(candidates))

        def find(some: Ints) -> Neighbours:
            edges = self._edges[rows[some]]
            places = place[np.insert(edges.indices, edges.indptr[:-1], rows[some])]
            lengths = np.insert(edges.data, edges.indptr[:-1], 0)
            lengths[places == NOBODY] = np.inf
            return smallest_stored(edges.indptr + np.arange(len(some) + 1), places, lengths, k)

        return self.gather(find, np.arange(len(rows)), k)

    def degree(self) -> int:
        """Return the most edges at one entity."""
        return int(np.diff(self._edges.indptr).max())

    def search_width(self, k: int) -> int:
        """Count the list and a usual entity's edges."""
        return int(k + self._edges.nnz // self.size)

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Spread the stored cells over a block of infinities."""
        cells = self._edges[rows][:, columns].tocoo()
        block = np.full(cells.shape, np.inf)
        block[cells.row, cells.col] = cells.data
        return block

    def nearest(self, rows: Ints, k: int) -> Neighbours:
        """Search only the stored cells."""
        edges = self._edges[rows]
        return smallest_stored(edges.indptr, edges.indices, edges.data, k)

    def chunk_exits(self, rows: Ints, search: ExitSearch) -> Neighbours:
        """Weigh only the stored cells."""
        edges = self._edges[rows]
        i, j = rows.repeat(np.diff(edges.indptr)), edges.indices
        weights = np.maximum(edges.data, np.maximum(search.floor[i], search.core[j]))
        weights[search.component[i] == search.component[j]] = np.inf
        return smallest_stored(edges.indptr, edges.indices, weights, 1)

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the edges."""
        edges = self._edges
        return edges.indptr.astype(np.int64), edges.indices.astype(np.int64), edges.data


def _both_directions(matrix: Any) -> tuple[Ints, Ints, NDArray[Any], NDArray[Any]]:
    """Return each edge's row, column, value and mirror image; one direction stands for both."""
    # Sparse arithmetic drops zeros, so it is done on the cells' places, counted from 1: the real
    # part is where the cell is stored, and the imaginary part where its mirror image is.
    places = type(matrix)(
        (np.arange(1.0, matrix.nnz + 1), matrix.indices, matrix.indptr), matrix.shape
    )
    pairs = (places + 1j * places.T).tocoo()
    is_edge = pairs.row != pairs.col
    own, mirror = pairs.data.real[is_edge].astype(int), pairs.data.imag[is_edge].astype(int)
    values = matrix.data[np.where(own, own, mirror) - 1]
    mirrored = matrix.data[np.where(mirror, mirror, own) - 1]
    return pairs.row[is_edge], pairs.col[is_edge], values, mirrored


@kernel
def _look_up(starts: Ints, columns: Ints, values: Floats, i: Ints, j: Ints, found: Floats) -> None:
    for pair in range(len(found)):
        low, high = starts[i[pair]], starts[i[pair] + 1]
        found[pair] = np.inf
        while low < high:
            middle = (low + high) // 2
            if columns[middle] == j[pair]:
                found[pair] = values[middle]
            low, high = (middle + 1, high) if columns[middle] < j[pair] else (low, middle)
