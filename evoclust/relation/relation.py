"""The one type for what is clustered."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

from evoclust.arrays import Floats, Ints
from evoclust.relation.density import DensityTree, tree_of_matrix
from evoclust.relation.inputs import as_names, columns_in_order, is_frame, names_on
from evoclust.relation.neighbours import Neighbours, nearest_in
from evoclust.relation.simple import Simple
from evoclust.relation.store import Metric, Selection

Value = TypeVar("Value")
ALL = slice(None)


class Relation:
    """Validated dissimilarities between entities."""

    def __init__(
        self, data: Any, metric: Metric = "euclidean", *, names: Iterable[Any] | None = None
    ) -> None:
        self.metric = metric
        self.names = names_on(data.index) if is_frame(data) else None
        if names is not None:
            self.names = as_names(names)
        self._store = Simple(data, metric, self.names)
        self._memo: dict[Any, Any] = {}

    @classmethod
    def of(cls, data: Any, metric: Metric = "euclidean") -> "Relation":
        """Return `data` itself if it is a relation, and else make one of it."""
        return data if isinstance(data, Relation) else cls(data, metric)

    def __len__(self) -> int:
        return self._store.size

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_memo": {}}

    @property
    def features(self) -> NDArray[Any] | None:
        """The read-only feature table, or None for a matrix or a graph."""
        return self._store.features

    @cached_property
    def largest(self) -> float:
        """The largest finite distance."""
        return max(float(b.max(initial=0, where=b < np.inf)) for _, b in self.blocks())

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content."""
        return xxhash.xxh3_128_hexdigest(self.block(slice(0, 100), ALL).tobytes())

    def block(self, rows: Selection, columns: Selection) -> Floats:
        """Return a fresh float64 array of distances."""
        block, everyone = self._store.block(rows, columns), np.arange(len(self))
        block[everyone[rows, None] == everyone[columns]] = 0
        return block

    def blocks(
        self, rows: Selection | None = None, columns: Selection | None = None
    ) -> Iterator[tuple[Ints, Floats]]:
        """Yield `(some_rows, block(some_rows, columns))` in bounded memory."""
        chosen = np.arange(len(self))[ALL if rows is None else rows]
        step = max(1, 2**19 // len(self))
        for start in range(0, len(chosen), step):
            some = chosen[start : start + step]
            yield some, self.block(some, ALL if columns is None else columns)

    def neighbours(self, k: int) -> Neighbours:
        """Return each entity's `k` nearest others."""
        return self.cached(Relation._neighbours, min(k, len(self) - 1))

    def _neighbours(self, k: int) -> Neighbours:
        block = self.block(ALL, ALL)
        np.fill_diagonal(block, np.inf)
        found = nearest_in(block, k)
        np.copyto(found.indices, np.arange(len(self))[:, None], where=found.distances == np.inf)
        return found

    def neighbours_of(self, new: Any, k: int) -> Neighbours:
        """Return the `k` nearest stored entities of each new one."""
        if is_frame(new) and self.features is None:
            new = columns_in_order(new, self.names)
        return nearest_in(self._store.block_of(new), k)

    def density_tree(self, min_pts: int) -> DensityTree:
        """Return the tree in which an entity is core with `min_pts` others within the radius."""
        return self.cached(Relation._tree, int(min_pts))

    def density_trees(self, ladder: Iterable[int]) -> list[DensityTree]:
        """Return one tree for each MinPts of `ladder`."""
        return [self.density_tree(min_pts) for min_pts in ladder]

    def _matrices(self) -> tuple[Floats, Floats]:
        matrix = self.block(ALL, ALL)
        return matrix, np.sort(matrix)

    def _tree(self, min_pts: int) -> DensityTree:
        matrix, ranked = self.cached(Relation._matrices)
        n = len(self)
        return tree_of_matrix(
            matrix, ranked[:, min_pts].copy() if min_pts < n else np.full(n, np.inf)
        )

    def cached(self, build: Callable[..., Value], *args: Hashable) -> Value:
        """Return `build(self, *args)`, computed once."""
        if (build, args) not in self._memo:
            self._memo[build, args] = build(self, *args)
        value: Value = self._memo[build, args]
        return value
