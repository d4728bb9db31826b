"""Dense stores."""

from typing import Any

import numpy as np

from evoclust.arrays import Floats
from evoclust.relation.inputs import Names, as_numbers, cell, is_sparse
from evoclust.relation.store import Metric, Selection, Store


class Simple(Store):
    """Holds every distance."""

    def __init__(self, data: Any, metric: Metric, names: Names) -> None:
        self.metric, self.top = metric, 0.0
        if metric not in ("precomputed", "similarity"):
            self.features = as_numbers(data.toarray() if is_sparse(data) else data)
            if self.features.ndim != 2 or not np.isfinite(self.features).all():
                raise ValueError("Features must be a 2-D table without NaN or inf.")
            self.size = len(self.features)
            return
        matrix = self._dense(data)
        if matrix.ndim == 1:
            from scipy.spatial.distance import squareform

            matrix = squareform(matrix)
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"The matrix must be square, not {matrix.shape}.")
        if is_sparse(data):
            matrix = (np.maximum if metric == "similarity" else np.minimum)(matrix, matrix.T)
            np.fill_diagonal(matrix, 0)
        if metric == "similarity":
            self.top = matrix.max()
            matrix = self.top - matrix
            np.fill_diagonal(matrix, 0)
        bad = ~np.isclose(matrix, matrix.T, 1e-4, 1e-6) | (matrix < -1e-6)
        bad |= np.diag(np.diag(matrix) > 1e-3)
        if bad.any():
            i, j = np.argwhere(bad)[0]
            raise ValueError(f"Not a distance at {cell(i, j, names, names)}.")
        self.matrix, self.size = np.maximum(matrix, matrix.T).clip(0), len(matrix)

    def _dense(self, data: Any) -> Floats:
        if not is_sparse(data):
            return as_numbers(data).astype(float)
        cells = data.tocoo()
        matrix = np.full(data.shape, -np.inf if self.metric == "similarity" else np.inf)
        matrix[cells.row, cells.col] = cells.data
        return matrix

    def _measure(self, left: Any, right: Any) -> Any:
        from scipy.spatial.distance import cdist
        from sklearn.metrics import pairwise_distances

        measure = cdist if self.metric == "euclidean" else pairwise_distances
        return measure(left.astype(float), right.astype(float), metric=self.metric)

    def block(self, rows: Selection, columns: Selection) -> Any:
        """Return distances."""
        if self.features is None:
            return np.array(self.matrix[rows][:, columns], order="C")
        return self._measure(self.features[rows], self.features[columns])

    def block_of(self, new: Any) -> Any:
        """Return distances from new entities."""
        if self.features is not None:
            return self._measure(as_numbers(new), self.features)
        return self.top - self._dense(new) if self.metric == "similarity" else self._dense(new)
