"""The log scale of distances or similarities, which new values must share with fitted ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evoclust._support.arrays import Floats
from evoclust.relation.storage.inputs import as_csr, as_numbers, is_sparse, without_absent_cells


@dataclass(frozen=True)
class LogScale:
    """Decimal logarithms, shifted so that `least` becomes 1. A tenth of it or less becomes 0."""

    least: float

    @classmethod
    def of(cls, cells: Floats) -> Self:
        """Return the scale that starts at the smallest positive value."""
        least = float(cells.min(initial=np.inf, where=cells > 0))
        return cls(least if least < np.inf else 1.0)

    def overwrite(self, cells: Floats) -> None:
        """Replace values by their logarithms; zeros and what is not finite stay."""
        if ((cells < 0) & (cells > -np.inf)).any():
            raise ValueError("scale='log' needs values of 0 or more")
        is_given, least = cells > 0, cells.dtype.type(self.least)
        cells[is_given] = np.maximum(np.log10(cells[is_given]) - np.log10(least) + 1, 0)

    def apply(self, matrix: Any) -> Any:
        """Return the logarithms of an array, a sparse matrix or a DataFrame."""
        matrix = without_absent_cells(matrix)
        if is_sparse(matrix):
            self.overwrite((logs := as_csr(matrix).astype(float)).data)
            return logs
        self.overwrite(cells := as_numbers(matrix).astype(float))
        is_frame = isinstance(matrix, pd.DataFrame)
        return pd.DataFrame(cells, matrix.index, matrix.columns) if is_frame else cells

    def undo(self, logs: Floats) -> Floats:
        """Return the values that have these logarithms."""
        return np.where(logs > 0, 10 ** (logs - 1 + np.log10(self.least)), logs)
