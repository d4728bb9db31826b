"""Place entities on a plane from their distances, quickly and well enough to look at."""

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.plots.style import sample
from evoclust.relation import Relation

_LANDMARKS = 200
_PIVOTS = 12  # each costs one pass over a graph


def scale_classically(relation: Relation, shown: Ints) -> Floats | None:
    """Place landmarks by classical scaling, and the others from their distances to those.

    Return None if most pairs are far, which leaves too few distances for that.
    """
    chosen = sample(len(shown), _LANDMARKS)
    distances = relation.block(shown[chosen], shown)
    if np.isinf(distances).mean() > 0.5:
        return None
    top = distances.max(initial=0, where=distances < np.inf) or 1.0
    squares = np.minimum(distances / top, 1) ** 2
    squares -= squares[:, chosen].mean(axis=1, keepdims=True)
    products = -0.5 * (squares - squares.mean(axis=0))
    spreads, axes = np.linalg.eigh(products[:, chosen])
    spreads, axes = spreads[:-3:-1], axes[:, :-3:-1]
    points: Floats = top * products.T @ axes / np.sqrt(np.where(spreads > 1e-9, spreads, np.inf))
    return points


def lay_out_graph(relation: Relation, shown: Ints) -> Floats:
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
