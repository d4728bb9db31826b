"""Place entities on a plane from their distances, quickly and well enough to look at."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy.embedding import Embedding, scale_classically
from evoclust.hierarchy.graphs import measured
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.plots.style import sample
from evoclust.relation import Relation

PARTS = "connected parts, side by side"

_LANDMARKS = 200
_PIVOTS = 12  # each costs one pass over a graph
_FLAT = 0.995  # with less of the variance on two axes, one cluster may hide behind another
_FEWEST_FOR_TSNE, _MOST_FOR_TSNE = 30, 1500


class Positions(NamedTuple):
    """The entities that are shown, where they lie, and what the two axes are."""

    shown: Ints
    points: Floats
    axis_names: tuple[str, str]


def embed(relation: Relation, shown: Ints) -> Positions:
    """Place the entities by classical scaling if they are nearly flat, and else some by t-SNE."""
    relation = relation.cached(measured, LARGEST_SEEN)  # a network's links are no distances
    if (scaled := _scaled(relation, shown)) is None:
        return Positions(shown, _lay_out_graph(relation, shown), (PARTS, ""))
    points, variances = np.pad(scaled.points, ((0, 0), (0, 1)))[:, :2], scaled.variances.clip(0)
    if variances[:2].sum() >= _FLAT * variances.sum() or len(shown) < _FEWEST_FOR_TSNE:
        return Positions(shown, points, ("principal coordinate 1", "principal coordinate 2"))
    kept = sample(len(shown), _MOST_FOR_TSNE)
    distances = _finite(relation.block(shown[kept], shown[kept]))
    return Positions(shown[kept], _tsne(distances, points[kept]), ("t-SNE 1", "t-SNE 2"))


def _scaled(relation: Relation, shown: Ints) -> Embedding | None:
    """Return landmark MDS, or None if most pairs are far, which leaves too few distances."""
    landmarks = sample(len(shown), _LANDMARKS)
    distances = relation.block(shown[landmarks], shown).T
    if np.isinf(distances).mean() > 0.5:
        return None
    return scale_classically(_finite(distances), landmarks, 2)


def _finite(distances: Floats) -> Floats:
    capped: Floats = np.minimum(distances, distances.max(initial=0, where=distances < np.inf) or 1)
    return capped


def _tsne(distances: Floats, start: Floats) -> Floats:
    """Return t-SNE (van der Maaten and Hinton, 2008), whose start keeps the coarse layout."""
    from sklearn.manifold import TSNE

    nudged = start / (start.std() or 1) + np.random.default_rng(0).normal(0, 0.01, start.shape)
    tsne = TSNE(
        perplexity=min(30, len(start) / 5),
        max_iter=500,
        metric="precomputed",
        init=1e-4 * nudged,
        angle=0.8,
        random_state=0,
    )
    # Its threads wait for each other so often that on a busy machine one is faster.
    with threadpool_limits(1, "openmp"):
        points = tsne.fit_transform(distances / distances.max())
    # An entity that is near nobody flies off, and would leave the rest in a corner.
    low, high = np.quantile(points, [0.01, 0.99], axis=0)
    return np.asarray(points.clip(low - 0.15 * (high - low), high + 0.15 * (high - low)))


def _lay_out_graph(relation: Relation, shown: Ints) -> Floats:
    """Lay out each connected part of the neighbour graph alone, and set the parts in rows."""
    parts, paths = _paths_to_pivots(relation)
    order = np.argsort(parts[shown], kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(parts[shown][order])) + 1)
    points, row_width = np.empty((len(shown), 2)), 1.5 * np.sqrt(len(shown))
    left = top = row_height = 0.0
    for group in sorted(groups, key=len, reverse=True):
        side = np.sqrt(len(group)) + 0.5
        if left + side > row_width:
            left, top, row_height = 0.0, top - row_height, 0.0
        centre = (left + side / 2, top - side / 2)
        points[group] = centre + 0.33 * side * _unit_layout(paths[shown[group]])
        left, row_height = left + side, max(row_height, side)
    return points


def _paths_to_pivots(relation: Relation) -> tuple[Ints, Floats]:
    """Return each entity's part, and its path lengths to a few entities of that part."""
    from scipy.sparse import csgraph, csr_array

    indices, distances = relation.neighbours(8)
    known = distances < np.inf
    # Older SciPy's shortest paths take only 32-bit indices.
    edges = (distances[known], (np.nonzero(known)[0].astype(np.int32), indices[known]))
    graph = csr_array(edges, shape=(len(relation),) * 2)
    parts = csgraph.connected_components(graph, directed=False)[1]
    rng, paths = np.random.default_rng(0), []
    for _ in range(_PIVOTS):
        shuffled = rng.permutation(len(parts))
        pivots = shuffled[np.unique(parts[shuffled], return_index=True)[1]]
        paths.append(csgraph.dijkstra(graph, directed=False, indices=pivots, min_only=True))
    return parts, np.transpose(paths)


def _unit_layout(paths: Floats) -> Floats:
    """Return the two main directions of the centred squared paths, between -1 and 1."""
    squares = paths**2 - (paths**2).mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points = squares @ np.linalg.eigh(squares.T @ squares)[1][:, :-3:-1]
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    scaled: Floats = points / (np.abs(points).max() or 1)
    return scaled
