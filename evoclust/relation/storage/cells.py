"""The rules that the cells of a distance or similarity matrix must follow."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Bools, Floats, Ints
from evoclust.relation.storage.inputs import Names, cell, names_of

# Faults up to these shares of a typical cell are rounding. The diagonal's share is larger because
# it often holds the square root of a rounding error.
_ROUNDING = 1e-4
_DIAGONAL_ROUNDING = 2e-3

Locate: TypeAlias = Callable[..., tuple[Any, Any]]


class Extent(NamedTuple):
    """The range of some finite cells, and whether each equals its mirror image exactly."""

    low: float = np.inf
    high: float = -np.inf
    is_symmetric: bool = True


class CellRules:
    """Checks the cells of one matrix, and turns them into distances."""

    def __init__(self, is_similarity: bool, sample: NDArray[Any], names: Names) -> None:
        self.is_similarity, self.names = is_similarity, names
        self.kind = "similarity" if is_similarity else "distance"
        self.far = -np.inf if is_similarity else np.inf
        self.extent, self.top = Extent(), 0.0
        # Counting each value once keeps a huge stand-in for "far" from passing as typical.
        sizes = np.unique(np.abs(sample[np.isfinite(sample)].astype(float)))
        self._typical = float(sizes[len(sizes) // 2]) if len(sizes) else 0.0
        resolution = float(np.finfo(sample.dtype).eps) if sample.dtype.kind == "f" else 0.0
        self.slack = max(_ROUNDING * self._typical, 4 * resolution)

    def check_diagonal(self, diagonal: NDArray[Any]) -> None:
        """Refuse a distance matrix in which an entity is apart from itself."""
        is_zero = np.abs(diagonal.astype(float)) <= _DIAGONAL_ROUNDING * self._typical + self.slack
        if not self.is_similarity and not is_zero.all():
            i = int(is_zero.argmin())
            raise ValueError(
                f"The diagonal of a distance matrix must be 0, but {self._cell(i, i)} holds "
                f"{_show(diagonal[i])}. If these are similarities, pass metric='similarity'; "
                "otherwise set the diagonal to 0."
            )

    def check(self, values: NDArray[Any], mirrored: NDArray[Any], locate: Locate) -> Extent:
        """Check `values` against their mirror images; `locate` maps an index to a cell."""
        if values.size == 0:
            return Extent()
        settled = np.ascontiguousarray(mirrored)  # in one piece, for the passes that follow
        is_symmetric = values is mirrored or bool((values == settled).all())
        if not is_symmetric:
            self._check_symmetry(values, settled, locate)
            settled = self.farther(values, settled)
        low, high, _ = self.check_values(settled, lambda *at: self._cell(*locate(*at)))
        return Extent(low, high, is_symmetric)

    def is_ordinary(self, extent: Extent) -> bool:
        """Tell whether cells in this range are all finite, and none nearer than possible."""
        is_finite = -np.inf < extent.low <= extent.high < np.inf
        return is_finite and (self.is_similarity or extent.low >= -self.slack)

    def check_values(self, values: NDArray[Any], name: Callable[..., str]) -> Extent:
        """Refuse NaN and what is nearer than possible; `name` describes an index of `values`."""
        low, high = float(values.min()), float(values.max())
        if np.isnan(low):
            raise ValueError(
                f"The {self.kind} at {name(*_first(np.isnan(values)))} is NaN. "
                f"Fill it in, or write {self.far} for a pair that is far apart."
            )
        if self.is_similarity and high == np.inf:
            raise ValueError(
                f"The similarity at {name(*_first(values == np.inf))} is inf. "
                "Replace it by the largest finite similarity."
            )
        if not self.is_similarity and low < -self.slack:
            raise ValueError(
                f"The distance at {name(*_first(values == values.min()))} is negative ({low:g}). "
                "If these are similarities, pass metric='similarity'; otherwise correct it."
            )
        if self.far in (low, high):
            finite = values[np.isfinite(values)]
            low, high = float(finite.min(initial=np.inf)), float(finite.max(initial=-np.inf))
        return Extent(low, high)

    def _check_symmetry(self, values: NDArray[Any], mirrored: NDArray[Any], locate: Locate) -> None:
        with np.errstate(invalid="ignore"):
            gaps = np.subtract(values, mirrored, dtype=float)
        if np.abs(gaps, out=gaps).max() <= self.slack:
            return
        self.check_values(values, lambda *at: self._cell(*locate(*at)))
        self.check_values(mirrored, lambda *at: self._cell(*locate(*at)[::-1]))
        sizes = np.minimum(np.abs(values, dtype=float), np.abs(mirrored, dtype=float))
        if (differs := gaps > self.slack + _ROUNDING * sizes).any():
            at = _first(differs)
            i, j = locate(*at)
            raise ValueError(
                f"The matrix is not symmetric: {self._cell(i, j)} holds {_show(values[at])} but "
                f"{self._cell(j, i)} holds {_show(mirrored[at])}. Average the two directions with "
                "(M + M.T) / 2, or mirror the triangle that is filled in."
            )

    def settle(self, extents: Iterable[Extent], diagonal: NDArray[Any]) -> None:
        """Take note of what `check` found in every part of the matrix."""
        lows, highs, symmetries = zip(Extent(), *extents, strict=True)
        self.extent = Extent(min(lows), max(highs), all(symmetries))
        top = diagonal[np.isfinite(diagonal)].astype(float).max(initial=self.extent.high)
        self.top = float(top) if top > -np.inf else 0.0

    def typical(self) -> float:
        """Return a distance of the usual size."""
        return abs(self.top) or self._typical if self.is_similarity else self._typical

    def smallest(self) -> float:
        """Return the smallest distance between two entities."""
        return self.top - self.extent.high if self.is_similarity else self.extent.low

    def of_subset(self, rows: Ints) -> "CellRules":
        """Return the same rules for some of the entities."""
        rules = copy(self)
        rules.names = names_of(rows, self.names)
        return rules

    def largest(self) -> float:
        """Return the largest finite distance."""
        return max(0.0, self.top - self.extent.low if self.is_similarity else self.extent.high)

    def farther(self, values: NDArray[Any], mirrored: NDArray[Any]) -> NDArray[Any]:
        """Settle rounding-sized asymmetry in favour of the direction that is farther."""
        farther: NDArray[Any] = (np.minimum if self.is_similarity else np.maximum)(values, mirrored)
        return farther

    def distances(self, scratch: NDArray[Any]) -> Floats:
        """Turn checked cells into float64 distances, in place if `scratch` is of that type."""
        values = np.asarray(scratch, float, order="C")
        if self.is_similarity:
            np.subtract(self.top, values, out=values)
        elif self.extent.low < 0:
            np.maximum(values, 0, out=values)
        return values

    def _cell(self, row: int, column: int) -> str:
        return cell(row, column, self.names, self.names)


def _first(mask: Bools) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))


def _show(value: Any) -> str:
    return f"{float(value):g}"
