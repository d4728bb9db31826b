"""Choose the store that suits the data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evoclust.relation.index import SMALL
from evoclust.relation.search.norms import NORMS, SQUARES
from evoclust.relation.storage.called import Called, as_items
from evoclust.relation.storage.given import Given
from evoclust.relation.storage.graph import Graph
from evoclust.relation.storage.indexed import Indexed
from evoclust.relation.storage.inputs import (
    Names,
    as_names,
    as_numbers,
    columns_in_order,
    is_frame,
    is_sparse,
    names_on,
    row_names,
    without_absent_cells,
)
from evoclust.relation.storage.matrix import Condensed, Square, condensed_size
from evoclust.relation.storage.points import Points
from evoclust.relation.storage.products import Products
from evoclust.relation.storage.sparse import SPARSE_METRICS, SparsePoints
from evoclust.relation.storage.store import Metric, Store
from evoclust.relation.storage.table import OTHER_METRICS, AnyMetric, Table

GIVEN = ("precomputed", "similarity")
_METRICS = (*GIVEN, *sorted([*NORMS, *OTHER_METRICS]))
_WIDEST_KD_TREE = 32


def store_of(data: Any, metric: Metric, labels: Iterable[Any] | None) -> tuple[Store, Names]:
    """Validate `data`, and return its store and the names of its entities."""
    if not callable(metric) and metric not in _METRICS:
        raise ValueError(
            f"Unknown metric {metric!r}. Pass a function of two entities, or one of: "
            f"{', '.join(_METRICS)}."
        )
    names = row_names(data)
    if is_frame(data) and metric in GIVEN:
        data, names = _aligned(data)
        data = without_absent_cells(data)
    if callable(metric):
        data = data if is_frame(data) else as_items(data)
    elif not is_frame(data) and not is_sparse(data):
        data = as_numbers(data)
    if data.ndim == 0 or data.shape[0] == 0:
        raise ValueError(f"There is nothing to cluster: the data has shape {data.shape}.")
    is_condensed = metric in GIVEN and data.ndim == 1 and not is_sparse(data)
    size = condensed_size(len(data)) if is_condensed else data.shape[0]
    names = names if labels is None else as_names(labels)
    if names is not None and len(names) != size:
        raise ValueError(f"There are {len(names)} names for {size} entities.")

    if callable(metric):
        return Called(data, metric, names), names
    if metric not in GIVEN:
        table = _table(data, metric, names)
        if metric == "euclidean" and not is_sparse(table.features):
            table.warn_if_distances()
        return table, names
    if is_condensed:
        return Condensed(data, metric == "similarity", names), names
    if data.shape != (size, size):
        raise ValueError(
            f"With metric={metric!r} the matrix must be square, but its shape is {data.shape}. "
            "Clustering needs a value between every two entities. Distances from new entities to "
            "clustered ones go to predict."
        )
    if is_sparse(data):
        return Graph(data, metric == "similarity", names), names
    return Square(as_numbers(data), metric == "similarity", names), names


def for_reading(store: Store, names: Names) -> Store:
    """Return `store`, or its whole matrix if that is small beside the cost of measuring again."""
    if isinstance(store, Given) or store.size > SMALL:
        return store
    return Square(store.whole(), False, names)


def _aligned(frame: Any) -> tuple[Any, Names]:
    """Return a matrix and its names, with the columns in the rows' order if they are the same."""
    rows, columns = as_names(frame.index), as_names(frame.columns)
    if rows != columns and sorted(rows) == sorted(columns):
        return columns_in_order(frame.set_axis(columns, axis=1), rows), row_names(frame)
    is_square = len(rows) == len(columns)
    return frame, row_names(frame) or (names_on(frame.columns) if is_square else None)


def _table(data: Any, metric: str, names: Names) -> Table:
    if metric not in NORMS:
        return AnyMetric(data, metric, names)
    rows, width = data.shape[0], np.prod(data.shape[1:])
    may_stay_sparse = width > _WIDEST_KD_TREE and metric in SPARSE_METRICS
    if may_stay_sparse and is_sparse(without_absent_cells(data, only_zeros=True)):
        return SparsePoints(data, metric, names)
    if rows > SMALL and width <= _WIDEST_KD_TREE:
        return Indexed(data, metric, names)
    if rows > SMALL and NORMS[metric].total == SQUARES:
        return Products(data, metric, names)
    return Points(data, metric, names)
