"""The metrics that are a norm of the difference between two points, once features are mapped.

Kernels work with *totals*: the sum of squared gaps, or the sum or the largest of absolute gaps.
A distance is an increasing function of the total. Every kernel adds the gaps in the same order,
so that a pair has one distance, to the last bit, however it is reached.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel

Mapping: TypeAlias = Callable[[Floats], Floats]

LARGEST_GAP, GAPS, SQUARES = range(3)
START = np.int64(0)
"""The first row or column. For a literal 0, numba would compile a kernel a second time."""

_TILE = 64


def _same(values: Floats) -> Floats:
    return values


def _to_unit_length(features: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", features, features))
    features /= lengths[:, None]  # the caller's own copy
    return features


def _to_centred_unit_length(features: Floats) -> Floats:
    # Taking off the first column leaves a constant row at exactly 0, where it is refused.
    shifted = features - features[:, :1]
    return _to_unit_length(shifted - shifted.mean(axis=1, keepdims=True))


def _to_sphere(features: Floats) -> Floats:
    if features.shape[1] != 2:
        raise ValueError("The haversine metric needs two columns: latitude and longitude.")
    latitude, longitude = features.T
    if np.abs(latitude).max(initial=0) > np.pi / 2 + 1e-3:
        raise ValueError(
            f"Row {np.abs(latitude).argmax()} has a latitude beyond the poles. The haversine "
            "metric needs latitude, then longitude, in radians: convert with numpy.radians."
        )
    radius = np.cos(latitude)
    return np.stack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)], 1)


def _arc(totals: Floats) -> Floats:
    return np.where(totals < np.inf, 2 * np.arcsin(np.minimum(np.sqrt(totals) / 2, 1)), np.inf)


def _squared_chord(arcs: Floats) -> Floats:
    return np.where(arcs < np.inf, (2 * np.sin(np.minimum(arcs, np.pi) / 2)) ** 2, np.inf)


def _standardised(centre: Floats, spread: Floats, features: Floats) -> Floats:
    return (features - centre) / spread


def _whitened(centre: Floats, axes: Floats, features: Floats) -> Floats:
    # Unlike a matrix product, einsum rounds equal rows equally.
    return np.asarray(np.einsum("ij,kj->ik", features - centre, axes))


class Norm(NamedTuple):
    """How to map features to points, add up their gaps, and turn totals into distances and back."""

    total: int = SQUARES
    to_points: Mapping = _same
    to_distance: Mapping = np.sqrt
    to_total: Mapping = np.square

    @property
    def maps_features(self) -> bool:
        """Whether points differ from features, so that some features may have no point."""
        return self.to_points is not _same


_HALF, _TWICE = partial(np.multiply, 0.5), partial(np.multiply, 2.0)
NORMS = {
    **dict.fromkeys(("euclidean", "l2", "minkowski", "p", "seuclidean", "mahalanobis"), Norm()),
    **dict.fromkeys(("manhattan", "cityblock", "l1"), Norm(GAPS, _same, _same, _same)),
    **dict.fromkeys(("chebyshev", "infinity"), Norm(LARGEST_GAP, _same, _same, _same)),
    "sqeuclidean": Norm(SQUARES, _same, _same, _same),
    "cosine": Norm(SQUARES, _to_unit_length, _HALF, _TWICE),
    "correlation": Norm(SQUARES, _to_centred_unit_length, _HALF, _TWICE),
    "haversine": Norm(SQUARES, _to_sphere, _arc, _squared_chord),
}


def fit_norm(metric: str, features: Floats) -> Norm:
    """Return the norm named `metric`, with any parameters taken from `features` for good."""
    if metric not in ("seuclidean", "mahalanobis"):
        return NORMS[metric]
    features = np.asarray(features, float, order="C")
    if (is_constant := np.ptp(features, axis=0) == 0).any():
        raise ValueError(
            f"Column {is_constant.argmax()} is constant, so the {metric} metric would divide by "
            "zero. Drop that column."
        )
    centre, spread = features.mean(axis=0), features.std(axis=0, ddof=1)
    if metric == "seuclidean":
        return Norm(to_points=partial(_standardised, centre, spread))
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(features, rowvar=False)))
    if variances[0] < 1e-12 * variances[-1]:
        raise ValueError(
            "The mahalanobis metric needs more rows than columns, and no column that follows "
            "from the others. Drop the redundant columns."
        )
    return Norm(to_points=partial(_whitened, centre, (axes / np.sqrt(variances)).T / spread))


@kernel
def add_gap(total: float, gap: float, kind: int) -> float:
    """Return `total` with the gap along one more axis."""
    if kind == SQUARES:
        return total + gap * gap
    return total + abs(gap) if kind == GAPS else max(total, abs(gap))


@kernel
def tile_totals(
    points: Floats,
    i: int,
    axes: Floats,
    top: int | np.int64,
    left: int | np.int64,
    kind: int,
    out: Floats,
) -> None:
    """Measure point `i` against the columns of `axes` from `left` on, with axis 0 in row `top`."""
    width, start, count = points.shape[1], np.uint64(left), np.uint64(len(out))
    # Several axes a sweep keep the total in a register: first one or two, then two or four.
    done = 2 - width % 2
    a, b = points[i, 0], points[i, done - 1]
    for t in range(count):
        total = add_gap(0.0, a - axes[top, start + t], kind)
        out[t] = add_gap(total, b - axes[top + done - 1, start + t], kind) if done == 2 else total
    if (width - done) % 4:
        a, b, row, done = points[i, done], points[i, done + 1], top + done, done + 2
        for t in range(count):
            total = add_gap(out[t], a - axes[row, start + t], kind)
            out[t] = add_gap(total, b - axes[row + 1, start + t], kind)
    for axis in range(done, width, 4):
        a, b, c, d = points[i, axis], points[i, axis + 1], points[i, axis + 2], points[i, axis + 3]
        row = top + axis
        for t in range(count):
            total = add_gap(out[t], a - axes[row, start + t], kind)
            total = add_gap(total, b - axes[row + 1, start + t], kind)
            total = add_gap(total, c - axes[row + 2, start + t], kind)
            out[t] = add_gap(total, d - axes[row + 3, start + t], kind)


def block_distances(queries: Floats, points: Floats, columns: Ints, norm: Norm) -> Floats:
    """Return the distances from each query to each of `points[columns]`."""
    if norm.to_distance is np.sqrt:  # which as a pass of its own takes longer than the totals
        return block_totals(queries, points, columns, norm.total, rooted=True)
    return norm.to_distance(block_totals(queries, points, columns, norm.total))


def block_totals(
    queries: Floats, points: Floats, columns: Ints, kind: int, rooted: bool = False
) -> Floats:
    """Return the totals from each query to each of `points[columns]`, or their square roots."""
    block = np.empty((len(queries), len(columns)))
    tiles = np.zeros((points.shape[1], _TILE))
    _fill_block(queries, points, columns, kind, rooted, tiles, np.empty(_TILE), block)
    return block


@kernel
def _fill_block(
    queries: Floats,
    points: Floats,
    columns: Ints,
    kind: int,
    rooted: bool,
    tiles: Floats,
    out: Floats,
    block: Floats,
) -> None:
    for start in range(0, len(columns), _TILE):
        width = min(_TILE, len(columns) - start)
        for t in range(width):
            for axis in range(points.shape[1]):
                tiles[axis, t] = points[columns[start + t], axis]
        for i in range(len(queries)):
            tile_totals(queries, i, tiles, START, START, kind, out)
            for t in range(width):
                block[i, np.uint64(start + t)] = np.sqrt(out[t]) if rooted else out[t]


def pair_totals(queries: Floats, i: Ints, points: Floats, j: Ints, kind: int) -> Floats:
    """Return the total from each of `queries[i]` to its partner in `points[j]`."""
    totals = np.empty(len(i))
    _fill_pairs(queries, i, points, j, kind, totals)
    return totals


@kernel
def _fill_pairs(queries: Floats, i: Ints, points: Floats, j: Ints, kind: int, out: Floats) -> None:
    # Each sum must wait for its last addition, so four are worked on side by side.
    last = len(out) - 1
    for first in range(0, len(out), 4):
        a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        xa, xb, xc, xd = queries[i[a]], queries[i[b]], queries[i[c]], queries[i[d]]
        ya, yb, yc, yd = points[j[a]], points[j[b]], points[j[c]], points[j[d]]
        ta = tb = tc = td = 0.0
        for axis in range(points.shape[1]):
            ta, tb = add_gap(ta, xa[axis] - ya[axis], kind), add_gap(tb, xb[axis] - yb[axis], kind)
            tc, td = add_gap(tc, xc[axis] - yc[axis], kind), add_gap(td, xd[axis] - yd[axis], kind)
        out[a], out[b], out[c], out[d] = ta, tb, tc, td
