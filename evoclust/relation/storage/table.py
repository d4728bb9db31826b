"""Feature tables under any metric, measured block by block."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.memory import require_memory
from evoclust.relation.search.neighbours import Neighbours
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
from evoclust.relation.storage.store import ALL, Screen, Selection, Store

LARGEST_FEATURE = 1e150
"""Beyond this, squares overflow."""

_YES_NO_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
OTHER_METRICS = (
    *("braycurtis", "canberra", "hamming", "jensenshannon", "matching", "nan_euclidean"),
    *_YES_NO_METRICS,
)


class Table(Store):
    """A store of features. New entities come as features too."""

    features: Any

    def __init__(self, data: Any, metric: str, names: Names) -> None:
        self.metric, self.names = metric, names
        self.column_names = names_on(data.columns) if is_frame(data) else None
        self.features = self._checked(data, names)
        self.size = self.features.shape[0]

    def _checked(self, data: Any, names: Names) -> Any:
        if is_sparse(data):
            require_memory(
                np.prod(data.shape, dtype=float) * data.dtype.itemsize,
                "a dense copy of the sparse features",
                "They stay sparse with metric='cosine' or metric='euclidean'.",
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
        if not all(abs(end) < LARGEST_FEATURE for end in extremes):
            self._refuse_bad_cells(features, names)
        return features

    def _refuse_bad_cells(self, features: NDArray[Any], names: Names) -> None:
        is_bad = np.abs(features) >= np.float64(LARGEST_FEATURE)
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
        side = min(100, *self.features.shape)
        corner = self.features[:side, :side]
        names, titles = set(self.names or ()), self.column_names or ()
        if (len(titles) > 2 and not titles[0].isdigit() and names.issuperset(titles)) or (
            (side > 3 or self.features.shape == (side, side))
            and corner.min() >= 0
            and np.abs(corner.diagonal()).max() < 1e-6 * corner.max()
            and np.allclose(corner, corner.T)
            and (self.size == self.features.shape[1] or (corner > 0).mean() > 0.5)
        ):
            warnings.warn(
                "The data looks like distances between entities, but is being read as features. "
                "For distances, pass a square matrix with metric='precomputed'.",
                stacklevel=4,
            )


class Embedded(Table):
    """Features that are mapped to points, so that stored entities can be treated as new ones."""

    @abstractmethod
    def points_of(self, rows: Ints) -> Any:
        """Return some entities as `admit` would."""

    def is_complete(self) -> bool:
        """Return True, since the features are finite."""
        return True

    def screen(self, rows: Ints) -> Screen:
        """Treat stored points like new ones."""
        return self.screen_new(self.points_of(rows))

    def nearest_among(self, rows: Ints, candidates: Ints, k: int) -> Neighbours:
        """Search a store of the candidates alone."""
        part = self.subset(candidates)
        return part.gather(
            lambda some: part.nearest_to(self.points_of(rows[some]), k), np.arange(len(rows)), k
        )


class AnyMetric(Table):
    """Features under one of SciPy's or scikit-learn's metrics that is no norm."""

    def __init__(self, data: Any, metric: str, names: Names) -> None:
        super().__init__(data, metric, names)
        self.block(trial_rows(self.size), trial_rows(self.size))

    def _checked(self, data: Any, names: Names) -> NDArray[Any]:
        features: NDArray[Any] = super()._checked(data, names)
        if self.metric in _YES_NO_METRICS and (is_bad := (features != 0) & (features != 1)).any():
            i, j = divmod(int(is_bad.argmax()), features.shape[1])
            raise ValueError(
                f"The {self.metric} metric takes only 0 and 1, but "
                f"{cell(i, j, names, self.column_names)} holds {features[i, j]:g}. For counts pass "
                "metric='braycurtis', or turn them into presence and absence."
            )
        if (
            self.metric == "jensenshannon"
            and (is_bad := (features < 0).any(axis=1) | ~features.any(axis=1)).any()
        ):
            raise ValueError(
                f"The jensenshannon distance is undefined (NaN) for row "
                f"{label(int(is_bad.argmax()), names)}, which has a negative value or only zeros. "
                "Drop that row, or choose another metric."
            )
        return features

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Measure the distances, and refuse NaN and negative ones."""
        block, others = self._measure(self.features[rows], columns), np.arange(self.size)[columns]
        block[rows[:, None] == others] = 0
        return as_distances(block, lambda i, j: two_rows(rows[i], others[j], self.names))

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Measure each entity against all its partners at once."""
        order, found = i.argsort(), np.empty(len(i))
        for run in np.split(order, np.flatnonzero(np.diff(i[order])) + 1):
            found[run] = self.block(i[run[:1]], j[run]).ravel()
        return found

    def first_equal(self) -> Ints:
        """Compare the features, or the shares where only those count."""

        def rows_of(rows: Ints) -> Floats:
            part: Floats = self.features[rows].astype(float)
            return part / part.sum(1, keepdims=True) if self.metric == "jensenshannon" else part

        return equal_rows(rows_of, self.size)

    def screen_new(self, new: Any) -> Screen:
        """Measure the distances from new features."""
        block = self._measure(new, ALL)
        return as_distances(block, lambda _, j: two_rows(None, j, self.names)), None

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the features and a few distances."""
        return self.features, self.block(trial_rows(self.size), trial_rows(self.size))

    def _measure(self, features: NDArray[Any], columns: Selection) -> Floats:
        from scipy.spatial.distance import cdist

        dtype = bool if self.metric in _YES_NO_METRICS else float
        left, right = np.asarray(features, dtype), np.asarray(self.features[columns], dtype)
        if len(left) == 0 or len(right) == 0:
            return np.empty((len(left), len(right)))
        if self.metric == "nan_euclidean":
            from sklearn.metrics.pairwise import nan_euclidean_distances

            return np.ascontiguousarray(nan_euclidean_distances(left, right))
        block = np.asarray(cdist(left, right, self.metric))
        # For proportional rows, SciPy takes the root of a sum that may have rounded below 0.
        return np.nan_to_num(block, copy=False) if self.metric == "jensenshannon" else block


def trial_rows(size: int) -> Ints:
    """Return a few entities, on which a faulty metric fails now and not in mid-search."""
    return np.unique(np.linspace(0, size - 1, 16).astype(int))


def two_rows(i: Any, j: Any, names: Names) -> str:
    """Name two entities in an error, of which the first may be new."""
    return f"{'a new row' if i is None else f'row {label(i, names)}'} and row {label(j, names)}"


def as_distances(values: Floats, name: Callable[..., str]) -> Floats:
    """Refuse what a metric gave if it is NaN or negative; `name` describes an index."""
    if not values.min(initial=0) >= -1e-7:
        at = np.unravel_index(values.argmin(), values.shape)
        raise ValueError(
            f"The metric gives {values[at]:g} between {name(*at)}, but a distance is a number of 0 "
            "or more. Drop or correct these rows, or choose another metric."
        )
    return np.maximum(values, 0, out=values)
