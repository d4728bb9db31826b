"""Feature tables under any metric, measured block by block."""

import warnings
from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.memory import require_memory
from evoclust.relation.storage.inputs import (
    Names,
    as_numbers,
    cell,
    columns_in_order,
    is_frame,
    is_sparse,
    label,
    names_of,
    names_on,
    row_names,
)
from evoclust.relation.storage.repeats import equal_rows
from evoclust.relation.storage.store import ALL, Metric, Screen, Selection, Store, Value, chunks

# Beyond this, squares overflow.
_LARGEST_FEATURE = 1e150
_YES_NO_METRICS = (
    *("dice", "jaccard", "kulczynski1", "rogerstanimoto", "russellrao"),
    *("sokalmichener", "sokalsneath", "yule"),
)
OTHER_METRICS = (
    *("braycurtis", "canberra", "hamming", "jensenshannon", "matching", "nan_euclidean"),
    *_YES_NO_METRICS,
)


class Table(Store):
    """A store of features. New entities come as features too."""

    features: NDArray[Any]

    def __init__(self, data: Any, metric: Metric, names: Names) -> None:
        self.metric, self.names = metric, names
        self.column_names = names_on(data.columns) if is_frame(data) else None
        self.features = self._checked(data, names)
        self.size = len(self.features)

    def _checked(self, data: Any, names: Names) -> NDArray[Any]:
        if is_sparse(data):
            require_memory(
                np.prod(data.shape, dtype=float) * data.dtype.itemsize,
                "a dense copy of the sparse features",
                "Reduce them with TruncatedSVD, or pass a neighbour graph as 'precomputed'.",
            )
            data = data.toarray()
        features = as_numbers(data)
        if features.ndim != 2 or features.shape[1] == 0:
            raise ValueError(
                f"Features need one row per entity and at least one column, but the shape is "
                f"{features.shape}. Reshape a single feature with reshape(-1, 1); for a condensed "
                "distance matrix, pass metric='precomputed'."
            )
        extremes = float(features.min(initial=0)), float(features.max(initial=0))
        if not all(abs(extreme) < _LARGEST_FEATURE for extreme in extremes):
            self._refuse_bad_cells(features, names)
        return features

    def _refuse_bad_cells(self, features: NDArray[Any], names: Names) -> None:
        if callable(self.metric):  # which may know what NaN and inf mean
            return
        is_bad = np.abs(features) >= np.float64(_LARGEST_FEATURE)
        if self.metric != "nan_euclidean":
            is_bad |= np.isnan(features)
        if is_bad.any():
            i, j = divmod(int(is_bad.argmax()), features.shape[1])
            where = f"The feature at {cell(i, j, names, self.column_names)}"
            if np.isnan(features[i, j]):
                raise ValueError(
                    f"{where} is NaN. Fill it in, drop the row, or pass metric='nan_euclidean'."
                )
            raise ValueError(
                f"{where} is {features[i, j]}, too large to measure. Rescale or drop it."
            )

    def subset(self, rows: Ints) -> Self:
        """Copy the rows, and keep whatever was fitted to the whole table."""
        part = copy(self)
        part.features, part.names = self.features[rows], names_of(rows, self.names)
        part.size = len(rows)
        return part

    def admit(self, new: Any) -> Any:
        """Check new features, and match a DataFrame's columns by name."""
        features = self._checked(columns_in_order(new, self.column_names), row_names(new))
        if features.shape[1] != self.features.shape[1]:
            raise ValueError(
                f"The new entities have {features.shape[1]} features, "
                f"but the known ones have {self.features.shape[1]}."
            )
        return features

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the features."""
        return [self.features]

    def warn_if_distances(self) -> None:
        """Warn if the table looks like a distance matrix whose metric was forgotten."""
        corner = self.features[:100, :100]
        if (
            self.features.shape == (self.size, self.size)
            and corner.min() >= 0
            and np.abs(self.features.diagonal()).max() < 1e-6 * corner.max()
            and np.allclose(corner, corner.T)
        ):
            warnings.warn(
                "The data is square and symmetric with a zero diagonal, but is being read as "
                "features. If it holds distances, pass metric='precomputed'.",
                stacklevel=4,
            )


class AnyMetric(Table):
    """Features under one of SciPy's or scikit-learn's metrics, or under a callable."""

    def __init__(self, data: Any, metric: Metric, names: Names) -> None:
        super().__init__(data, metric, names)
        # A trial refuses a faulty metric now, and not in the middle of a search.
        rows = np.unique(np.linspace(0, self.size - 1, 16).astype(int))
        self._trial = trial = self.block(rows, rows)
        slack = 1e-4 * trial.max(initial=0, where=trial < np.inf)
        if not (agrees := np.isclose(trial, trial.T, rtol=0, atol=slack)).all():
            i, j = divmod(int(agrees.argmin()), len(rows))
            raise ValueError(
                f"The metric is not symmetric: it gives {trial[i, j]:g} for rows "
                f"{label(rows[i], names)} and {label(rows[j], names)}, but {trial[j, i]:g} the "
                "other way round. Average the two directions."
            )

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Measure the distances, and refuse NaN and negative ones."""
        block, others = self._measure(self.features[rows], columns), np.arange(self.size)[columns]
        block[rows[:, None] == others] = 0
        return self._valid(block, [f"row {label(row, self.names)}" for row in rows], others)

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Measure each entity against all its partners at once."""
        order, found = i.argsort(), np.empty(len(i))
        for run in np.split(order, np.flatnonzero(np.diff(i[order])) + 1):
            found[run] = self.block(i[run[:1]], j[run]).ravel()
        return found

    def first_equal(self) -> Ints:
        """Compare the features as the metric sees them."""
        dtype = bool if self.metric in _YES_NO_METRICS else float
        return equal_rows(lambda rows: self.features[rows].astype(dtype).astype(float), self.size)

    def screen_new(self, new: Any) -> Screen:
        """Measure the distances from new features."""
        return self._valid(self._measure(new, ALL), ["a new row"] * len(new), self.sweep()), None

    def map_chunks(self, function: Callable[[Ints], Value], rows: Ints, width: int) -> list[Value]:
        """Keep a user's function on one thread, where it is safe and no slower."""
        if callable(self.metric):
            return [function(some) for some in chunks(rows, width)]
        return super().map_chunks(function, rows, width)

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the features, and the trial's distances, which tell callables apart."""
        return self.features, self._trial

    def _measure(self, features: NDArray[Any], columns: Selection) -> Floats:
        from scipy.spatial.distance import cdist

        dtype = bool if self.metric in _YES_NO_METRICS else float
        left, right = np.asarray(features, dtype), np.asarray(self.features[columns], dtype)
        if len(left) == 0 or len(right) == 0:
            return np.empty((len(left), len(right)))
        if self.metric == "nan_euclidean":
            from sklearn.metrics.pairwise import nan_euclidean_distances

            return np.ascontiguousarray(nan_euclidean_distances(left, right))
        # SciPy would know its own functions by name, and refit their parameters to each block.
        metric = partial(self.metric) if callable(self.metric) else self.metric
        return np.asarray(cdist(left, right, metric))

    def _valid(self, block: Floats, rows: list[str], columns: Ints) -> Floats:
        if not block.min(initial=0) >= -1e-7:
            i, j = divmod(int(block.argmin()), len(columns))
            raise ValueError(
                f"The metric gives {block[i, j]:g} between {rows[i]} and row "
                f"{label(columns[j], self.names)}, but a distance is a number of 0 or more. "
                "Drop or correct these rows, or choose another metric."
            )
        return np.maximum(block, 0, out=block)
