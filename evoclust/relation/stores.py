"""Choose the store that suits the data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evoclust.relation.graph import Graph
from evoclust.relation.index import SMALL
from evoclust.relation.indexed import Indexed
from evoclust.relation.inputs import (
    Names,
    as_names,
    as_numbers,
    columns_in_order,
    is_frame,
    is_sparse,
    names_on,
    row_names,
)
from evoclust.relation.matrix import Condensed, Square, condensed_size
from evoclust.relation.norms import NORMS, SQUARES
from evoclust.relation.points import Points
from evoclust.relation.products import Products
from evoclust.relation.store import Metric, Store
from evoclust.relation.table import AnyMetric, Table

GIVEN = ("precomputed", "similarity")
_WIDEST_KD_TREE = 24


def store_of(data: Any, metric: Metric, labels: Iterable[Any] | None) -> tuple[Store, Names]:
    """Validate `data`, and return its store and the names of its entities."""
    if not isinstance(metric, str) and not callable(metric):
        raise ValueError(f"The metric must be a name or a callable, not {metric!r}.")
    names = row_names(data)
    if is_frame(data) and metric in GIVEN:
        data, names = _aligned(data), names or names_on(data.columns)
    if not is_frame(data) and not is_sparse(data):
        data = as_numbers(data)
    if data.ndim == 0 or data.shape[0] == 0:
        raise ValueError(f"There is nothing to cluster: the data has shape {data.shape}.")
    is_condensed = metric in GIVEN and data.ndim == 1 and not is_sparse(data)
    size = condensed_size(len(data)) if is_condensed else data.shape[0]
    if labels is not None and len(names := as_names(labels)) != size:
        raise ValueError(f"There are {len(names)} names for {size} entities.")

    if metric not in GIVEN:
        table = _table(data, metric, names)
        if metric == "euclidean":
            table.warn_if_distances()
        return table, names
    if is_condensed:
        return Condensed(data, metric == "similarity", names), names
    if data.shape != (size, size):
        raise ValueError(
            f"With metric={metric!r} the matrix must be square, but its shape is {data.shape}. "
            "If the rows are features, name a metric such as 'euclidean'."
        )
    if is_sparse(data):
        return Graph(data, metric == "similarity", names), names
    return Square(as_numbers(data), metric == "similarity", names), names


def _aligned(frame: Any) -> Any:
    """Put the columns in the order of the rows, if they have the same names."""
    rows = as_names(frame.index)
    if sorted(rows) != sorted(as_names(frame.columns)):
        return frame
    return columns_in_order(frame.set_axis(as_names(frame.columns), axis=1), rows)


def _table(data: Any, metric: Metric, names: Names) -> Table:
    if not isinstance(metric, str) or metric not in NORMS:
        return AnyMetric(data, metric, names)
    rows, width = data.shape[0], np.prod(data.shape[1:])
    if rows > SMALL and width <= _WIDEST_KD_TREE:
        return Indexed(data, metric, names)
    if rows > SMALL and NORMS[metric].total == SQUARES:
        return Products(data, metric, names)
    return Points(data, metric, names)
