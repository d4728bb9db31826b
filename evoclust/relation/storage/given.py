"""What the stores of given distances or similarities share: matrices and graphs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust.relation.search.neighbours import Neighbours, smallest_stored, without_own
from evoclust.relation.storage.cells import CellRules
from evoclust.relation.storage.inputs import (
    as_csr,
    as_numbers,
    cell,
    columns_in_order,
    is_sparse,
    row_names,
    without_absent_cells,
)
from evoclust.relation.storage.repeats import ROUNDING, equal_in_matrix
from evoclust.relation.storage.store import Screen, Selection, Store


class Given(Store):
    """A store whose cells are given, not computed. New entities come as a new-by-old matrix."""

    rules: CellRules

    def largest(self) -> float:
        """Return what validation saw."""
        return self.rules.largest()

    def subset(self, rows: Ints) -> Store:
        """Read the same cells through a list of members."""
        return Part(self, rows)

    def first_equal(self) -> Ints:
        """Scan the cells, unless validation saw none near 0."""
        zero = ROUNDING * self.rules.typical()
        return np.arange(self.size) if self.rules.smallest() > zero else equal_in_matrix(self, zero)

    def admit(self, new: Any) -> Any:
        """Check a dense or sparse new-by-old matrix."""
        names, old_names = row_names(new), self.rules.names
        new = without_absent_cells(columns_in_order(new, old_names))
        new = as_csr(new) if is_sparse(new) else as_numbers(new)
        if new.ndim != 2 or new.shape[1] != self.size:
            raise ValueError(
                f"Expected one row per new entity, with its {self.rules.kind} to each of the "
                f"{self.size} known ones, but the shape is {new.shape}."
            )
        if new.size and is_sparse(new):
            self.rules.check_values(
                new.data, lambda at: cell(new.tocoo().row[at], new.indices[at], None, old_names)
            )
        elif new.size:
            self.rules.check_values(new, lambda i, j: cell(i, j, names, old_names))
        return new

    def screen_new(self, new: Any) -> Screen:
        """Convert the cells; one that is more similar than any known pair is at distance 0."""
        return self.rules.distances(np.array(new)).clip(min=0), None

    def nearest_to(self, new: Any, k: int) -> Neighbours:
        """Search only the stored cells of a sparse matrix."""
        if not is_sparse(new):
            return super().nearest_to(new, k)
        return smallest_stored(new.indptr, new.indices, self.screen_new(new.data)[0], k)


class Part(Given):
    """Some entities of a matrix, which is not copied."""

    def __init__(self, matrix: Given, members: Ints) -> None:
        self._matrix, self._members = matrix, members
        self.size, self.rules = len(members), matrix.rules.of_subset(members)

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Read the members' cells."""
        return self._matrix.block(self._members[rows], self._members[columns])

    def screen_among(self, rows: Ints, columns: Selection) -> Screen:
        """Screen the members' cells."""
        return self._matrix.screen_among(self._members[rows], self._members[columns])

    def nearest(self, rows: Ints, k: int) -> Neighbours:
        """Let the matrix search the members."""
        members = self._members
        return without_own(self._matrix.chunk_among(members[rows], members, k + 1), rows)

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Read the members' cells."""
        return self._matrix.pairs(self._members[i], self._members[j])

    def subset(self, rows: Ints) -> Store:
        """Go to the matrix itself."""
        return Part(self._matrix, self._members[rows])

    def largest(self) -> float:
        """Scan the cells, since validation saw others too."""
        return Store.largest(self)

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the matrix and the members."""
        return *self._matrix.contents(), self._members


def sample_of(cells: NDArray[Any]) -> NDArray[Any]:
    """Return a few thousand cells from all over an array."""
    rng = np.random.default_rng(0)
    if cells.size <= 4096:
        return cells.ravel()
    return cells[tuple(rng.integers(length, size=4096) for length in cells.shape)]
