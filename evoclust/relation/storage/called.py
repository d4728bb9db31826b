"""Rows or other objects under a function of two, which is called once for each pair."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Bools, Floats, Ints
from evoclust.relation.storage.inputs import (
    Names,
    as_numbers,
    columns_in_order,
    is_frame,
    is_sparse,
    names_of,
    names_on,
)
from evoclust.relation.storage.matrix import condensed_places
from evoclust.relation.storage.repeats import equal_rows
from evoclust.relation.storage.store import Screen, Selection, Store
from evoclust.relation.storage.table import as_distances, trial_rows, two_rows

MOST_REMEMBERED = 12_000
"""Up to this many entities each result is kept, in memory that is taken only as it is used."""


class Called(Store):
    """Whatever a function can measure. A subset shares the results that its parent keeps."""

    is_threaded = False  # a user's function is safe on one thread, and no slower

    def __init__(self, data: Any, function: Callable[..., float], names: Names) -> None:
        self._function, self.names = function, names
        self.column_names = names_on(data.columns) if is_frame(data) else None
        self._items = as_items(data)
        self.features = self._items if self._items.dtype != object else None
        self.size = len(self._items)
        self._parent: tuple[Called, Ints] | None = None
        rows = trial_rows(self.size)
        there, back = self.pairs(rows[:-1], rows[1:]), self._call(rows[1:], rows[:-1])
        slack = 1e-4 * there.max(initial=0, where=there < np.inf)
        if not (agrees := np.isclose(there, back, rtol=0, atol=slack)).all():
            at = int(agrees.argmin())
            raise ValueError(
                f"The metric is not symmetric: it gives {there[at]:g} for "
                f"{two_rows(rows[at], rows[at + 1], names)}, but {back[at]:g} the other way round. "
                "Average the two directions."
            )

    @cached_property
    def _results(self) -> tuple[Floats, Bools]:
        count = self.size * (self.size - 1) // 2
        return np.zeros(count), np.zeros(count, bool)

    @cached_property
    def _lock(self) -> Any:
        return Lock()

    @cached_property
    def _listed(self) -> list[Any]:
        return list(self._items)

    def _call(self, i: Ints, j: Ints) -> Floats:
        item = self._listed.__getitem__
        found = map(self._function, map(item, i.tolist()), map(item, j.tolist()))
        values = np.fromiter(found, float, len(i))
        return as_distances(values, lambda at: two_rows(i[at], j[at], self.names))

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Call the function for the pairs that it has not measured, the lower entity first."""
        if self._parent:
            parent, members = self._parent
            return parent.pairs(members[i], members[j])
        found, apart = np.zeros(len(i)), np.flatnonzero(i != j)
        low, high = np.minimum(i, j)[apart], np.maximum(i, j)[apart]
        if self.size > MOST_REMEMBERED:
            found[apart] = self._call(low, high)
            return found
        (results, is_known), places = self._results, condensed_places(self.size, low, high)
        with self._lock:
            new = np.flatnonzero(~is_known[places])
            new = new[np.unique(places[new], return_index=True)[1]]
            results[places[new]] = self._call(low[new], high[new])
            is_known[places[new]] = True
        found[apart] = results[places]
        return found

    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Pair each row with each column."""
        i, j = np.broadcast_arrays(rows[:, None], np.arange(self.size)[columns])
        return self.pairs(i.ravel(), j.ravel()).reshape(i.shape)

    def subset(self, rows: Ints) -> "Called":
        """Copy the items."""
        part = copy(self)
        part._items, part.names, part.size = (
            self._items[rows],
            names_of(rows, self.names),
            len(rows),
        )
        part.features = None if self.features is None else part._items
        part._parent = (self, rows) if self._parent or self.size <= MOST_REMEMBERED else None
        return part

    def first_equal(self) -> Ints:
        """Compare rows; objects are equal at distance 0 if they agree on a few others."""
        if self.features is not None:
            return equal_rows(lambda rows: self._items[rows].astype(float), self.size)
        first, unsure = np.arange(self.size), np.arange(self.size)
        seen = self.block(unsure, trial_rows(self.size))
        while len(unsure):
            first[unsure] = unsure[equal_rows(seen[unsure].__getitem__, len(unsure))]
            unsure = unsure[self.pairs(unsure, first[unsure]) > 0]
        return first

    def admit(self, new: Any) -> NDArray[Any]:
        """Take new items, and match a DataFrame's columns by name."""
        items = as_items(columns_in_order(new, self.column_names))
        if self.features is not None and items.shape[1:] != self._items.shape[1:]:
            raise ValueError(
                f"Expected rows of {self._items.shape[1]} features, but the shape is {items.shape}."
            )
        return items

    def screen_new(self, new: NDArray[Any]) -> Screen:
        """Call the function for each new item with each known one."""
        block = np.array([[self._function(a, b) for b in self._listed] for a in new], float)
        return as_distances(block, lambda _, j: two_rows(None, j, self.names)), None

    def search_width(self, k: int) -> int:
        """Overstate the width, so that progress shows in small steps."""
        return 16 * self.size

    def contents(self) -> Iterable[NDArray[Any]]:
        """Return some distances, which tell functions apart, and objects too."""
        rows = trial_rows(self.size)
        if self.features is None:
            return [self.block(np.arange(self.size), rows[:2])]
        return self.features, self.block(rows, rows)


def as_items(data: Any) -> NDArray[Any]:
    """Return a table of numbers as float64 rows, and anything else as an array of objects."""
    if is_sparse(data):
        data = data.toarray()
    if isinstance(data, str | bytes) or not hasattr(data, "__iter__"):
        raise ValueError(f"The data must be a table or a list of objects, not {data!r:.40}.")
    rows = data.to_numpy() if is_frame(data) else data
    # Text in a DataFrame, or rows of different lengths, make no table of numbers.
    with suppress(ValueError, TypeError):
        if not isinstance(next(iter(rows), ""), str | bytes):
            table = as_numbers(data) if is_frame(data) else np.asarray(data)
            if table.ndim == 2 and table.dtype.kind in "biuf":
                return as_numbers(np.asarray(table, float))
    return np.fromiter(rows, object)
