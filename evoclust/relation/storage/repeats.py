"""Find repeated entities. Each function returns, for every entity, the first one equal to it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Bools, Floats, Ints
from evoclust._support.kernels import map_threads
from evoclust.relation.storage.store import ALL, Store, chunks

ROUNDING = 1e-7
"""Matrices computed through dot products put repeats this share of a typical distance apart."""

_MOST_WITNESSES = 4096
_MOST_TRIES = 8


def first_equal(keys: NDArray[Any]) -> Ints:
    """Return for each key the first place at which it occurs."""
    order = keys.argsort()
    ordered = keys[order]
    return _first_of_runs(order, ordered[1:] != ordered[:-1])


def _first_of_runs(order: Ints, is_break: Bools) -> Ints:
    starts = np.flatnonzero(np.append(True, is_break))
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(order)))
    return first


def equal_rows(rows_of: Callable[[Ints], Floats], size: int) -> Ints:
    """Match the rows of a table, which `rows_of` gives chunk by chunk, by a random projection."""
    everyone = np.arange(size)
    direction = np.random.default_rng(0).normal(size=rows_of(everyone[:1]).size)

    def by_chunks(function: Callable[[Ints], NDArray[Any]], rows: Ints) -> NDArray[Any]:
        parts = chunks(rows, 4 * len(direction)) or [rows]
        return np.concatenate(map_threads(function, parts, len(rows) * len(direction)))

    # Unlike a matrix product, einsum rounds equal rows equally.
    keys = by_chunks(lambda some: np.einsum("ij,j->i", rows_of(some), direction), everyone)
    first = first_equal(keys)
    repeats = np.flatnonzero(first != everyone)
    differs = by_chunks(lambda some: (rows_of(some) != rows_of(first[some])).any(axis=1), repeats)
    if len(unsure := np.union1d(repeats[differs], np.flatnonzero(np.isnan(keys)))):
        rows = np.ascontiguousarray(rows_of(unsure) + 0.0)  # adding 0.0 turns -0.0 into 0.0
        first[unsure] = unsure[first_equal(rows.view(f"V{rows[0].nbytes}").ravel())]
    return first


def equal_in_matrix(store: Store, zero: float) -> Ints:
    """Match entities within `zero` of each other whose distances to the others agree too.

    Scores that saturate give 0 for things that differ, so a zero alone is not enough.
    """
    everyone, step = np.arange(store.size), 1 + store.size // _MOST_WITNESSES
    weights = np.random.default_rng(0).uniform(1, 2, len(everyone[::step]))

    def describe(rows: Ints) -> tuple[Ints, Floats]:
        block = store.block(rows, ALL)
        block[np.arange(len(rows)), rows] = 0
        seen = np.nan_to_num(block[:, ::step], posinf=zero / ROUNDING)
        return (block <= zero).argmax(axis=1), np.einsum("ij,j->i", seen, weights)

    parts = store.map_chunks(describe, everyone, store.size)
    leaders, sums = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((sums, leaders))
    is_apart = np.diff(sums[order]) > ROUNDING * sums[order[1:]] + 2 * zero
    return _first_of_runs(order, is_apart | (np.diff(leaders[order]) != 0))


def equal_in_graph(store: Store, edges: Any, zero: float, is_unweighted: bool) -> Ints:
    """Match the ends of edges of length `zero` or less whose other edges agree.

    A graph of nearest neighbours breaks ties at will, so repeats need to share only half their
    edges. Where all edges are equally long, sharing them all is the only evidence.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    degree, group = np.diff(edges.indptr), np.arange(store.size)
    at = np.flatnonzero(edges.data <= zero)
    i, j = edges.indptr.searchsorted(at, side="right") - 1, edges.indices[at]
    # Comparing from the end with fewer edges, one edge each per try, keeps the work linear.
    is_kept = degree[i] == degree[j] if is_unweighted else degree[i] <= degree[j]
    for _ in range(_MOST_TRIES):
        i, j = i[is_kept], j[is_kept]
        if len(i) == 0:
            break
        is_tried = np.append(True, i[1:] != i[:-1])
        tails, heads = i[is_tried], j[is_tried]
        own, starts = edges[tails], np.cumsum(degree[tails]) - degree[tails]
        other = store.pairs(heads.repeat(degree[tails]), own.indices)
        other[heads.repeat(degree[tails]) == own.indices] = 0
        agrees = np.isclose(own.data, other, rtol=ROUNDING, atol=zero)
        shared = np.add.reduceat(agrees, starts, dtype=int) / degree[tails]
        is_same = shared >= (1 if is_unweighted else 0.5)
        is_same &= np.logical_and.reduceat(agrees | (other == np.inf), starts)
        ends = group[tails[is_same]], group[heads[is_same]]
        links = coo_array((np.ones(is_same.sum(), bool), ends), shape=edges.shape)
        group = connected_components(links, directed=False)[1][group]
        is_kept = ~is_tried & (group[i] != group[j])
    return first_equal(group)
