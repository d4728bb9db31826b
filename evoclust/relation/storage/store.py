"""What a relation needs from its data, and how to get all of it from blocks of distances."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, map_threads
from evoclust._support.progress import progress
from evoclust.relation.search.neighbours import NOBODY, Measure, Neighbours, no_neighbours, smallest

Metric: TypeAlias = str | Callable[..., float]
Selection: TypeAlias = slice | Ints
Screen: TypeAlias = tuple[Floats, Measure | None]
"""A block of distances and None, or a block of lower bounds and the means to make them exact."""
Value = TypeVar("Value")

ALL = slice(None)
BLOCK_CELLS = 2**19
_CELLS_PER_PAIR = 16


class ExitSearch(NamedTuple):
    """Asks for the `j` outside `component[i]` with the least `max(floor[i], d(i, j), core[j])`.

    Only the lightest answer of a component matters, and only if it is below the component's limit.
    A store may lower a limit to an answer's weight. For an `i` that cannot beat the limit, it may
    answer NOBODY and a lower bound. Threads share the limits: a lost update only costs time.
    """

    component: Ints
    floor: Floats
    core: Floats
    limits: Floats


class Store(ABC):
    """One way of holding the distances between `size` entities.

    Subclasses override whatever they can do faster than by scanning blocks. Their cached
    properties are left out of pickles.
    """

    size: int
    features: Any = None
    edges: Any = None
    is_threaded = True

    @abstractmethod
    def block(self, rows: Ints, columns: Selection) -> Floats:
        """Return a fresh C-ordered float64 block; an entity's own cell may hold anything."""

    @abstractmethod
    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Return the distance of each pair; that of an entity to itself may be anything."""

    @abstractmethod
    def subset(self, rows: Ints) -> "Store":
        """Return a store of some different entities, with the same distances."""

    @abstractmethod
    def first_equal(self) -> Ints:
        """Return for each entity the first that is the same thing."""

    @abstractmethod
    def admit(self, new: Any) -> Any:
        """Validate new entities, and return them in a form with one row each."""

    @abstractmethod
    def screen_new(self, new: Any) -> Screen:
        """Screen the stored entities for some rows of what `admit` returned."""

    @abstractmethod
    def contents(self) -> Iterable[NDArray[Any]]:
        """Return the arrays that, with the metric, determine every distance."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def degree(self) -> int:
        """Return a bound on how many others lie at a finite distance from one entity."""
        return self.size - 1

    def sweep(self) -> Ints:
        """Return every row, in the order in which they are searched fastest."""
        return np.arange(self.size)

    def search_width(self, k: int) -> int:
        """Return roughly how many cells a search for one entity's `k` nearest fills."""
        return self.size

    def map_chunks(self, function: Callable[[Ints], Value], rows: Ints, width: int) -> list[Value]:
        """Apply `function` on threads to chunks of `rows`, each row filling `width` cells."""
        parts = chunks(rows, width)
        with progress("measuring distances", len(parts)) as counted:
            return map_threads(counted(function), parts, len(rows) * width * self.is_threaded)

    def many_pairs(self, i: Ints, j: Ints) -> Floats:
        """Apply `pairs` chunk by chunk, without preparing a search as a subclass's map may."""
        places = np.arange(len(i))
        parts = Store.map_chunks(self, lambda at: self.pairs(i[at], j[at]), places, _CELLS_PER_PAIR)
        return np.concatenate([np.empty(0), *parts])

    def to_others(self, rows: Ints) -> Floats:
        """Return the distances from `rows` to everyone, with each entity far from itself."""
        block = self.block(rows, ALL)
        block[np.arange(len(rows)), rows] = np.inf
        return block

    def screen(self, rows: Ints) -> Screen:
        """Return the distances from `rows` to everyone, or quicker lower bounds."""
        return self.screen_among(rows, ALL)

    def screen_among(self, rows: Ints, columns: Selection) -> Screen:
        """Likewise, to some entities."""
        return self.block(rows, columns), None

    def nearest(self, rows: Ints, k: int) -> Neighbours:
        """Return the `k` nearest others of a chunk of rows."""
        block, measure = self.screen(rows)
        block[np.arange(len(rows)), rows] = np.inf
        return smallest(block, k, measure)

    def nearest_to(self, new: Any, k: int) -> Neighbours:
        """Return the `k` nearest stored entities for some rows of what `admit` returned."""
        block, measure = self.screen_new(new)
        return smallest(block, k, measure)

    def nearest_among(self, rows: Ints, candidates: Ints, k: int) -> Neighbours:
        """Return the `k` nearest of `candidates` for each of `rows`, by place in `candidates`."""
        return self.gather(
            lambda some: self.chunk_among(rows[some], candidates, k), np.arange(len(rows)), k
        )

    def chunk_among(self, rows: Ints, candidates: Ints, k: int) -> Neighbours:
        """Likewise, for a chunk of rows."""
        (block, measure), own = self.screen_among(rows, candidates), self.places(candidates)[rows]
        block[own != NOBODY, own[own != NOBODY]] = 0
        if measure is None:
            return smallest(block, k)
        return smallest(block, k, lambda i, j: np.where(own[i] == j, 0, measure(i, j)))

    def places(self, members: Ints) -> Ints:
        """Return each entity's place in `members`, or NOBODY."""
        places = np.full(self.size, NOBODY, np.int32)
        places[members] = np.arange(len(members))
        return places

    def exits(self, rows: Ints, search: ExitSearch) -> Neighbours:
        """Answer `search` for each of `rows`, in lists of length 1."""
        return self.gather(
            lambda some: self.chunk_exits(rows[some], search), np.arange(len(rows)), 1
        )

    def chunk_exits(self, rows: Ints, search: ExitSearch) -> Neighbours:
        """Answer `search` for a chunk of rows."""
        block, measure = self.screen(rows)
        _weigh(block, rows, search.component, search.floor, search.core)
        here = np.arange(len(rows))
        targets = block.argmin(axis=1)
        if measure is not None:
            # The lightest cells are only bounds. Where one may beat the limit of its component,
            # measure every cell that may be the row's lightest.
            bounds, own = block[here, targets], search.component[rows]
            ceilings = np.maximum(bounds, measure(here, targets))
            np.minimum.at(search.limits, own, ceilings)
            matters = bounds <= search.limits[own]
            unsure = np.flatnonzero(matters & (bounds < ceilings))
            places, j = np.nonzero(block[unsure] <= np.nan_to_num(ceilings[unsure, None]))
            i = unsure[places]
            block[i, j] = np.maximum(block[i, j], measure(i, j))
            targets[unsure] = block[unsure].argmin(axis=1)
        weights = block[here, targets]
        is_found = weights < np.inf if measure is None else (weights < np.inf) & matters
        return Neighbours(np.where(is_found, targets, NOBODY)[:, None], weights[:, None])

    def gather(self, find: Callable[[Ints], Neighbours], rows: Ints, k: int) -> Neighbours:
        """Collect `find(chunk)` over `rows`, a permutation, into lists of length `k`."""
        lists = no_neighbours(len(rows), k)

        def fill(some: Ints) -> None:
            lists.indices[some], lists.distances[some] = find(some)

        if k > 0:
            self.map_chunks(fill, rows, self.search_width(k))
        return lists

    def whole(self) -> Floats:
        """Return the matrix of all distances, not to be changed; measure each pair about once."""
        matrix = np.empty((self.size, self.size))

        def fill(rows: Ints) -> None:
            start, stop = rows[0], rows[-1] + 1
            strip = self.block(rows, slice(start, None))
            matrix[start:, start:stop], matrix[start:stop, start:] = strip.T, strip

        self.map_chunks(fill, np.arange(self.size), 4 * self.size)
        np.fill_diagonal(matrix, 0)
        return matrix

    def largest(self) -> float:
        """Return the largest finite distance."""
        return self.largest_from(self.sweep())

    def is_complete(self) -> bool:
        """Tell whether every distance is finite."""

        def in_chunk(rows: Ints) -> bool:
            return bool((self.to_others(rows) == np.inf).sum() == len(rows))

        return self.degree() == self.size - 1 and all(
            self.map_chunks(in_chunk, self.sweep(), self.size)
        )

    def largest_from(self, rows: Ints) -> float:
        """Return the largest finite distance from any of `rows`."""

        def in_chunk(some: Ints) -> float:
            block = self.to_others(some)
            return float(block.max(initial=0, where=block < np.inf))

        return max(self.map_chunks(in_chunk, rows, self.size))


def chunks(rows: Ints, width: int) -> list[Ints]:
    """Split `rows` so that a block `width` cells wide stays in the processor's cache."""
    step = max(1, BLOCK_CELLS // max(1, width))
    return [rows[start : start + step] for start in range(0, len(rows), step)]


@kernel
def _weigh(block: Floats, rows: Ints, component: Ints, floor: Floats, core: Floats) -> None:
    for row in range(len(rows)):
        own, least = component[rows[row]], floor[rows[row]]
        for j in range(len(core)):
            weight = max(block[row, j], core[j], least)
            block[row, j] = np.inf if component[j] == own else weight
