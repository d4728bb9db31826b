"""Make a relation of values given for pairs, as a square array or as a list."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import scipy

from evoclust._support.arrays import Floats, Ints
from evoclust.preparation import LogScale
from evoclust.readers.kind import FEWEST_TELLING, find_kind, spans_magnitudes
from evoclust.readers.reading import Job, Reading
from evoclust.relation import Relation
from evoclust.relation.storage.matrix import condensed_places, condensed_size

_TILE = 512  # a tile and its mirror image stay in the processor's cache


def from_square(job: Job, values: Floats, names: Sequence[str], layout: str) -> Reading:
    """Read a square array, which is changed in place; NaN marks a cell that is not given."""
    below, above = scipy.linalg.bandwidth(values)
    if bool(below) != bool(above):  # its zeros would halve every value
        job.notes.append("one triangle is all zeros and was taken as blank")
        (values if below else values.T)[~np.tri(len(values), dtype=bool)] = np.nan
        if len(values) < FEWEST_TELLING and not values.diagonal().any():  # it may be filler too
            np.fill_diagonal(values, np.nan)
    widest = (0.0, 0, 0)
    for top, left in combinations_with_replacement(range(0, len(values), _TILE), 2):
        upper = values[top : top + _TILE, left : left + _TILE]
        lower = values[left : left + _TILE, top : top + _TILE].T
        if not np.array_equal(upper, lower):
            mean, gaps = _combine(upper, lower)
            upper[:] = lower[:] = mean
            row, column = divmod(int(gaps.argmax()), gaps.shape[1])
            widest = max(widest, (gaps.max(), top + row, left + column), key=lambda gap: gap[0])
    _note_gap(job, names, *widest)
    return _reading(job, values, names, layout, find_kind(job, values))


def from_condensed(job: Job, values: Floats) -> Reading:
    """Read a vector as SciPy's `pdist` makes it, without expanding it."""
    try:
        size = condensed_size(len(values))
    except ValueError:
        fault = f"{len(values):,} values are not the pairs of any number of entities"
        raise ValueError(f"{fault}; if they are one feature, pass kind='features'") from None
    few = np.unique(np.linspace(0, size - 1, 200).astype(int))  # enough to show the kind
    square = values[condensed_places(size, few[:, None], few)]
    np.fill_diagonal(square, np.nan)
    job.usually_distance = True
    return _reading(job, values, [], "condensed matrix", find_kind(job, square))


def from_pairs(
    job: Job, ends: Any, values: Floats, size: int, names: Sequence[str] = ()
) -> Reading:
    """Read one value for each pair of entities in the two rows of `ends`."""
    graph = graph_of(job, ends, values, size, names)
    layout = "list of pairs" if names else "sparse matrix"
    return _reading(job, graph, names, layout, find_kind(job, graph))


def graph_of(job: Job, ends: Ints, values: Floats, size: int, names: Sequence[str]) -> Any:
    """Return a symmetric CSR matrix, whose diagonal is NaN where it is not given."""
    if np.isnan(values).all():
        raise ValueError("no pair has a value")
    # Each entity is paired with itself, so that the diagonal has a place.
    keys = np.r_[np.min(ends, 0).astype(int) * size + np.max(ends, 0), np.arange(size) * (size + 1)]
    order = np.argsort(keys)
    keys, values = keys[order], np.r_[values, np.full(size, np.nan)][order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    values, gaps = _combine(np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts))
    rows, columns = np.divmod(keys[starts], size)
    _note_gap(job, names, gaps.max(), rows[gaps.argmax()], columns[gaps.argmax()])
    own, apart = rows == columns, (rows != columns) & ~np.isnan(values)
    first, second = (
        np.r_[rows[own | apart], columns[apart]],
        np.r_[columns[own | apart], rows[apart]],
    )
    return scipy.sparse.csr_array((np.r_[values[own | apart], values[apart]], (first, second)))


def _combine(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Return the mean of two directions and their gap; a finite value prevails over any other."""
    one = np.where(np.isfinite(other) & ~np.isfinite(one) | np.isnan(one), other, one)
    other = np.where(np.isfinite(other), other, one)
    gaps = np.subtract(one, other, out=np.zeros_like(one), where=np.isfinite(one))
    return one / 2 + other / 2, np.abs(gaps)


def _note_gap(job: Job, names: Sequence[str], gap: float, *pair: int) -> None:
    if gap:
        first, second = (names[entity] if names else int(entity) for entity in pair)
        job.notes.append(
            "where the two directions of a pair disagree, their mean was taken; "
            f"the largest gap is {gap:.4g}, between {first!r} and {second!r}"
        )


def _complete(job: Job, matrix: Any, cells: Floats, kind: str) -> None:
    """Give a value to each entity with itself, and to each pair that has none."""
    own, size = matrix.diagonal().copy(), matrix.shape[0]
    if kind == "distance":  # an entity's E-value with itself is tiny, but must be 0 as a logarithm
        own[np.isnan(own) | ((own < 1e-3) & (job.scale == "log"))] = 0
    elif np.isnan(own).any():
        largest = cells.max(initial=0, where=np.isfinite(cells))
        ceilings = [top for top in (1, 100) if 0.9 * top <= largest <= top and np.isnan(own).all()]
        own[np.isnan(own)] = max([largest, *ceilings])
    matrix[np.diag_indices(size)] = own
    absent = size**2 - cells.size
    if np.isnan(cells.max()):
        absent += np.isnan(cells).sum()
        cells[np.isnan(cells)] = np.inf if kind == "distance" else -np.inf
    if absent:
        count = f"{absent // 2:,} of {size * (size - 1) // 2:,} pairs"
        job.notes.append(f"{count} have no value and count as far")


def _reading(job: Job, values: Any, names: Sequence[str], layout: str, kind: str) -> Reading:
    for name in ("metric", "scale", "missing"):
        if (value := getattr(job, name)) not in (None, "log", "none"):
            raise ValueError(f"{name}={value!r} is for feature tables, but this is a {layout}")
    cells = values if isinstance(values, np.ndarray) else values.data
    if values.ndim == 2:
        _complete(job, values, cells, kind)
    if kind == "similarity":  # infinity, such as -log(0), is as alike as any pair gets
        cells[cells == np.inf] = cells.max(initial=0, where=cells < np.inf)
    if log_scale := LogScale.of(cells) if job.scale == "log" else None:
        log_scale.overwrite(cells)
        job.notes.append("took the values' logarithms, with 0 one order below the smallest")
    elif kind == "distance" and not job.scale and spans_magnitudes(cells):
        raise ValueError(
            "the values span dozens of orders of magnitude, as E-values do, so all but the "
            "largest would count as 0; pass scale='log'"
        )
    relation = Relation(values, "precomputed" if kind == "distance" else kind, names=names or None)
    return Reading(relation, kind, layout, tuple(job.notes), log_scale=log_scale)
