"""Make a relation of values given for pairs, as a square array or as a list."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.preparation import LogScale
from evoclust.readers.kind import find_kind, likely_kind, spans_magnitudes
from evoclust.readers.reading import Job, Options, Reading
from evoclust.relation import Relation
from evoclust.relation.storage.matrix import condensed_places, condensed_size

_TILE = 512  # a tile and its mirror image stay in the processor's cache


def from_square(job: Job, values: Floats, names: Sequence[str] | None, layout: str) -> Reading:
    """Read a square array, which is changed in place; NaN marks a cell that is not given."""
    size = len(values)
    _blank_zero_triangle(job, values)
    gap, absent = (0.0, 0, 0), 0
    for top, left in combinations_with_replacement(range(0, size, _TILE), 2):
        upper = values[top : top + _TILE, left : left + _TILE]
        lower = values[left : left + _TILE, top : top + _TILE].T
        if not np.array_equal(upper, lower):
            mean, gaps = _combine(upper, lower)
            row, column = divmod(int(gaps.argmax()), gaps.shape[1])
            gap = max(gap, (float(gaps[row, column]), top + row, left + column), key=lambda g: g[0])
            upper[:] = lower[:] = mean
            absent += int(np.triu(np.isnan(upper), 1 + top - left).sum())
    _note_gaps(job, names, size, gap, absent)

    kind = find_kind(job, values)
    blank = np.flatnonzero(np.isnan(values.diagonal()))
    values[blank, blank] = _own_value(kind, values, values.diagonal())
    if absent:
        values[np.isnan(values)] = np.inf if kind == "distance" else -np.inf
    return _reading(job, values, names, layout, kind)


def from_condensed(job: Job, values: Floats) -> Reading:
    """Read a vector as SciPy's `pdist` makes it, without expanding it."""
    try:
        size = condensed_size(len(values))
    except ValueError:
        raise ValueError(
            f"{len(values):,} values are not the pairs of any number of entities; "
            "if they are one feature, pass kind='features'"
        ) from None
    few = np.unique(np.linspace(0, size - 1, 200).astype(int))  # enough to show the kind
    square = values[condensed_places(size, few[:, None], few)]
    np.fill_diagonal(square, np.nan)
    job.usually_distance = True
    return _reading(job, values, None, "condensed matrix", find_kind(job, square))


def from_pairs(
    job: Job, ends: tuple[Ints, Ints], values: Floats, names: Sequence[str] | int, layout: str
) -> Reading:
    """Read one value for each pair in `ends`; `names` may be just the number of entities."""
    size, named = (names, None) if isinstance(names, int) else (len(names), names)
    graph = _graph(job, ends, values, size, named)
    kind = find_kind(job, graph)
    graph.data[np.isnan(graph.data)] = _own_value(kind, values, graph.diagonal())
    return _reading(job, graph, named, layout, kind)


def options_for_pairs(ends: tuple[Ints, Ints], values: Floats, size: int) -> tuple[str | None, str]:
    """Return the kind that some values seem to be, and any further option that they would need."""
    kind, _ = likely_kind(_graph(Job(Options()), ends, values, size, None))
    return kind, ", scale='log'" * bool(spans_magnitudes(values))


def _graph(
    job: Job, ends: tuple[Ints, Ints], values: Floats, size: int, named: Sequence[str] | None
) -> Any:
    """Return a symmetric CSR matrix, whose diagonal is NaN where it is not given."""
    from scipy.sparse import csr_array

    known = ~np.isnan(values)
    if not known.any():
        raise ValueError("no pair has a value")
    keys = (np.minimum(*ends).astype(np.int64) * size + np.maximum(*ends))[known]
    order = np.argsort(keys)
    keys, values = keys[order], values[known][order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    rows, columns = np.divmod(keys[starts], size)
    (values, gaps), apart = _combine(low, high), rows != columns
    gap = (gaps.max(), rows[gaps.argmax()], columns[gaps.argmax()])
    _note_gaps(job, named, size, gap, absent=size * (size - 1) // 2 - int(apart.sum()))

    diagonal = np.full(size, np.nan)
    diagonal[rows[~apart]] = values[~apart]
    first, second, values, each = rows[apart], columns[apart], values[apart], np.arange(size)
    places = (np.r_[first, second, each], np.r_[second, first, each])
    return csr_array((np.r_[values, values, diagonal], places), shape=(size, size))


def _own_value(kind: str, cells: Floats, diagonal: Floats) -> float:
    """Return the value of an entity with itself, for where the file gives none."""
    if kind == "distance":
        return 0
    if np.isnan(diagonal).all():
        largest = cells.max(initial=0, where=np.isfinite(cells))
        for ceiling in (1, 100):  # a share or a percentage
            if 0.9 * ceiling <= largest <= ceiling:
                return ceiling
    return np.inf  # which `_reading` lowers to the largest similarity


def _combine(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Return the mean of two directions and their gap; a finite value prevails over any other."""
    one = np.where(np.isfinite(other) & ~np.isfinite(one) | np.isnan(one), other, one)
    other = np.where(np.isfinite(other), other, one)
    gaps = np.subtract(one, other, out=np.zeros_like(one), where=np.isfinite(one))
    return one / 2 + other / 2, np.abs(gaps)


def _blank_zero_triangle(job: Job, values: Floats) -> None:
    """Blank a triangle that was filled with zeros, which would otherwise halve every value."""
    empty = [
        half
        for half in (values, values.T)
        if not any(half[row, row + 1 :].any() for row in range(len(half)))
    ]
    if len(empty) == 1:
        job.notes.append("one triangle is all zeros and was taken as blank")
        for row in range(len(values)):
            empty[0][row, row + 1 :] = np.nan


def _note_gaps(
    job: Job, names: Sequence[str] | None, size: int, gap: tuple[float, int, int], absent: int
) -> None:
    if gap[0]:
        first, second = (names[entity] if names else int(entity) for entity in gap[1:])
        job.notes.append(
            "where the two directions of a pair disagree, their mean was taken; "
            f"the largest gap is {gap[0]:.4g}, between {first!r} and {second!r}"
        )
    if absent:
        job.notes.append(
            f"{absent:,} of {size * (size - 1) // 2:,} pairs have no value and count as far"
        )


def _reading(job: Job, values: Any, names: Sequence[str] | None, layout: str, kind: str) -> Reading:
    options, cells = job.options, values if isinstance(values, np.ndarray) else values.data
    for name in ("metric", "scale", "missing"):
        if (value := getattr(options, name)) not in (None, "log", "none"):
            raise ValueError(f"{name}={value!r} is for feature tables, but this is a {layout}")
    if kind == "similarity":  # infinity, such as -log(0), is as alike as any pair gets
        cells[cells == np.inf] = cells.max(initial=0, where=cells < np.inf)
    log_scale = LogScale.of(cells) if options.scale == "log" else None
    if log_scale:
        log_scale.overwrite(cells)
        job.notes.append("took the values' logarithms, with 0 one order below the smallest")
    elif kind == "distance" and not options.scale and spans_magnitudes(cells):
        raise ValueError(
            "the values span dozens of orders of magnitude, as E-values do, so all but the "
            "largest would count as 0; pass scale='log'"
        )
    relation = Relation(values, "precomputed" if kind == "distance" else kind, names=names)
    return Reading(relation, kind, layout, tuple(job.notes), log_scale=log_scale)
