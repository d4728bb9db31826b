"""The one type for what is clustered."""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust._support.memory import require_memory
from evoclust.relation.index import WAY_OUT, Index
from evoclust.relation.search.neighbours import Neighbours
from evoclust.relation.storage.given import Given
from evoclust.relation.storage.inputs import names_of, read_only
from evoclust.relation.storage.store import ALL, BLOCK_CELLS, Metric, Selection, Value, chunks
from evoclust.relation.storage.stores import for_reading, store_of
from evoclust.relation.trees.density import DensityTree


class Relation:
    """Validated dissimilarities between entities, however they are stored.

    A relation reads `data` where it lies, so do not change the data while the relation is in use.
    Threads may share a relation, and it pickles without its caches.

    Args:
        data: Features with one row per entity, dense or sparse; a square, condensed or sparse
            matrix; or, with a function as the metric, a list of any objects.
        metric: "precomputed" for distances, "similarity" for similarities, and for features the
            name of a SciPy or scikit-learn metric or a function of two entities.
        names: The entities' names. By default, a DataFrame's index.

    Raises:
        ValueError: If the data breaks a rule. The message names the cell and the remedy.
    """

    def __init__(
        self, data: Any, metric: Metric = "euclidean", *, names: Iterable[Any] | None = None
    ) -> None:
        self.metric = metric
        self._store, self.names = store_of(data, metric, names)
        self._memo: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"metric": self.metric, "names": self.names, "_store": self._store, "_memo": {}}

    @cached_property
    def _index(self) -> Index:
        return Index(for_reading(self._store, self.names))

    @cached_property
    def _everyone(self) -> Ints:
        return np.arange(len(self))

    @classmethod
    def of(cls, data: Any, metric: Metric = "euclidean") -> "Relation":
        """Return `data` itself if it is a relation, and else make one of it."""
        return data if isinstance(data, Relation) else cls(data, metric)

    def __len__(self) -> int:
        return self._store.size

    def __repr__(self) -> str:
        return f"<Relation of {len(self):,} entities, metric={self.metric!r}>"

    @property
    def features(self) -> Any:
        """The read-only feature table, a `csr_array` if it is kept sparse, or else None."""
        features = self._store.features
        return read_only(features) if isinstance(features, np.ndarray) else features

    @property
    def coordinates(self) -> NDArray[Any] | None:
        """A dense table whose rows' Euclidean distances are the relation's, if there is one."""
        is_dense = isinstance(self.features, np.ndarray)
        return self.features if is_dense and self.metric in ("euclidean", "l2") else None

    @cached_property
    def lexical_ranks(self) -> Ints | None:
        """Each entity's place if sorted by its features, where those are a dense table."""
        if not isinstance(features := self.features, np.ndarray):
            return None
        order = features[:, 0].argsort()
        if not (features[order[1:], 0] > features[order[:-1], 0]).all():
            order = np.lexsort(features.T[::-1])
        ranks = np.empty_like(order)
        ranks[order] = self._everyone
        return read_only(ranks)

    @property
    def is_similarity(self) -> bool:
        """Whether the data holds similarities, whose distances are the top similarity less each."""
        return self.metric == "similarity"

    @property
    def top_similarity(self) -> float | None:
        """The similarity that stands for a distance of 0, if the data holds similarities."""
        return (
            self._store.rules.top if isinstance(self._store, Given) and self.is_similarity else None
        )

    @property
    def column_names(self) -> tuple[str, ...] | None:
        """The titles of the features, if they came in a DataFrame."""
        return getattr(self._store, "column_names", None)

    @property
    def edges(self) -> Any:
        """A graph's values as given, in a symmetric `csr_array` with no diagonal; else None.

        Do not change it.
        """
        return self._store.edges

    @cached_property
    def largest(self) -> float:
        """The largest finite distance."""
        return self._index.store.largest()

    @cached_property
    def is_complete(self) -> bool:
        """Whether every distance is finite."""
        return self._index.store.is_complete()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the data and the metric, but not of the names."""
        digest = xxhash.xxh3_128(self.metric.encode() if isinstance(self.metric, str) else b"")
        for array in self._store.contents():
            digest.update(f"{array.dtype}{array.shape}".encode())
            for part in np.array_split(array, 1 + array.size // BLOCK_CELLS):
                digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()

    def block(self, rows: Selection, columns: Selection) -> Floats:
        """Return a fresh float64 array of distances, in which infinity means far."""
        i, j = self._everyone[rows], self._everyone[columns]
        what = f"a block of {len(i):,} x {len(j):,} distances"
        require_memory(9 * len(i) * len(j), what, "Go through it in parts, with blocks().")
        block = self._index.store.block(i, columns if isinstance(columns, slice) else j)
        if isinstance(columns, slice) and columns.step is None and len(j):
            own = np.flatnonzero((i >= j[0]) & (i <= j[-1]))
            block[own, i[own] - j[0]] = 0
        else:
            block[i[:, None] == j] = 0
        return block

    def blocks(
        self, rows: Selection | None = None, columns: Selection | None = None
    ) -> Iterator[tuple[Ints, Floats]]:
        """Yield `(some, block(some, columns))` for chunks of `rows`, in bounded memory."""
        rows, columns = ALL if rows is None else rows, ALL if columns is None else columns
        for some in chunks(self._everyone[rows].copy(), len(self._everyone[columns])):
            yield some, self.block(some, columns)

    def pairs(self, i: Ints, j: Ints) -> Floats:
        """Return the distance of each pair `(i[t], j[t])`; `i` and `j` are broadcast together."""
        i, j = np.broadcast_arrays(self._everyone[i], self._everyone[j])
        tails, heads = i.ravel(), j.ravel()
        found = self._index.store.many_pairs(tails, heads)
        found[tails == heads] = 0
        return found.reshape(i.shape)

    def subset(self, rows: Selection) -> "Relation":
        """Return some different entities, in the order of `rows`, with the same distances.

        A matrix is shared, not copied. What the metric took from the whole data stays as it is.
        """
        rows, part = self._different(rows, "rows"), copy(self)
        part._store, part.names = self._store.subset(rows), names_of(rows, self.names)
        return part

    def _different(self, selection: Selection, name: str) -> Ints:
        rows = np.array(self._everyone[selection])
        if len(rows) == 0 or np.bincount(rows).max() > 1:
            raise ValueError(f"{name} must hold at least one entity, and none twice.")
        return rows

    def distinct(self) -> tuple[Ints, Ints]:
        """Return the first entity of each set of repeats, ascending, and each entity's set.

        Repeats are equal points. In a matrix or graph they lie at distance 0, up to rounding, and
        have the same distances to the others. Entity `i` repeats `first[inverse[i]]`.
        """
        return self._distinct

    @cached_property
    def _distinct(self) -> tuple[Ints, Ints]:
        first = self._store.first_equal()
        is_first = first == self._everyone
        return read_only(np.flatnonzero(is_first)), read_only((np.cumsum(is_first) - 1)[first])

    def neighbours(self, k: int) -> Neighbours:
        """Return each entity's `k` nearest others, or all if there are fewer, as read-only arrays.

        Where fewer lie at a finite distance, the list ends in the entity's own index, at infinity.
        """
        k = min(_count(k, "k"), len(self) - 1)
        indices, distances = self._index.lists(k)
        return Neighbours(read_only(indices[:, :k]), read_only(distances[:, :k]))

    def neighbours_of(self, new: Any, k: int) -> Neighbours:
        """Return the `k` nearest known entities of each new one.

        `new` holds features, or for a matrix or graph one column per known entity. A DataFrame's
        columns are matched by name. A list with too few finite distances ends in -1, at infinity.
        """
        store, k = self._store, min(_count(k, "k"), len(self))
        new = store.admit(new)
        count = new.shape[0]
        require_memory(12 * count * k, f"{k:,} neighbours of {count:,} new entities", WAY_OUT)
        return store.gather(lambda rows: store.nearest_to(new[rows], k), np.arange(count), k)

    def neighbours_among(self, rows: Selection, candidates: Selection, k: int) -> Neighbours:
        """Return the `k` nearest of `candidates` for each of `rows`, as places in `candidates`.

        An entity that is a candidate finds itself, at 0. A list with too few finite distances ends
        in -1, at infinity.
        """
        rows, candidates = self._everyone[rows], self._different(candidates, "candidates")
        k = min(_count(k, "k"), len(candidates))
        require_memory(12 * len(rows) * k, f"{k:,} neighbours of {len(rows):,} entities", WAY_OUT)
        return self._index.store.nearest_among(rows, candidates, k)

    @cached_property
    def least_cores(self) -> Floats:
        """For each MinPts below the number of entities, the least radius that makes one core."""
        return read_only(self._index.least_cores())

    def density_tree(self, min_pts: int) -> DensityTree:
        """Return the read-only tree in which `min_pts` others near an entity make it core."""
        return self.density_trees([min_pts])[0]

    def density_trees(self, ladder: Iterable[int]) -> list[DensityTree]:
        """Return the tree for each MinPts of `ladder`, faster than by asking for them in turn."""
        return self._index.trees([min(_count(rung, "min_pts"), len(self)) for rung in ladder])

    def weighted_density_tree(self, min_pts: int, weights: Floats) -> DensityTree:
        """Build the tree as if each entity were repeated `weights` times; it is not cached."""
        return self._index.weighted_tree(_count(min_pts, "min_pts"), weights)

    def cached(self, build: Callable[..., Value], *args: Hashable) -> Value:
        """Return `build(self, *args)`, computed once and kept as long as the relation."""
        key = build, args
        if key not in self._memo:
            self._memo.setdefault(key, build(self, *args))
        value: Value = self._memo[key]
        return value


def _count(value: int, name: str) -> int:
    if operator.index(value) < 0:
        raise ValueError(f"{name} must be 0 or more, not {value}.")
    return int(value)
