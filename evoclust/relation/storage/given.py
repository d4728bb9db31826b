"""What the stores of given distances or similarities share: matrices and graphs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust.relation.search.neighbours import Neighbours, smallest_stored
from evoclust.relation.storage.cells import CellRules
from evoclust.relation.storage.inputs import (
    as_csr,
    as_numbers,
    cell,
    columns_in_order,
    is_sparse,
    row_names,
)
from evoclust.relation.storage.store import Screen, Store


class Given(Store):
    """A store whose cells are given, not computed. New entities come as a new-by-old matrix."""

    rules: CellRules

    def largest(self) -> float:
        """Return what validation saw."""
        return self.rules.largest()

    def admit(self, new: Any) -> Any:
        """Check a dense or sparse new-by-old matrix."""
        names, old_names = row_names(new), self.rules.names
        new = as_csr(new) if is_sparse(new) else as_numbers(columns_in_order(new, old_names))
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


def sample_of(cells: NDArray[Any]) -> NDArray[Any]:
    """Return a few thousand cells from all over an array."""
    rng = np.random.default_rng(0)
    if cells.size <= 4096:
        return cells.ravel()
    return cells[tuple(rng.integers(length, size=4096) for length in cells.shape)]
