"""The distinct, weighted points that the model reads, in an order of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csgraph

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy import graphs
from evoclust.hierarchy.embedding import Embedding, scale_classically
from evoclust.hierarchy.lists import untied, within_cells
from evoclust.relation import Neighbours, Relation

NEIGHBOURS = 32
FAR = 3.0
"""What stands for infinity, in units of about the longest finite distance."""
_LANDMARKS, _GRAPH_LANDMARKS, _DIMENSIONS = 96, 24, 24
_SQUARED_METRICS = ("cosine", "correlation", "sqeuclidean")
_MOST_EXACT, _WIDEST_EXACT = 25_000, 12
_MOST_UNTIED = 10_000  # breaking ties takes time n²

Distances = Callable[[Ints, Ints], Floats]


@dataclass(frozen=True)
class Sample:
    """Distinct entities, with all that the model needs to know of their distances.

    Attributes:
        entities: The entity that each point is.
        weights: How many entities each stands for.
        lists: Each one's `NEIGHBOURS` nearest. A short list ends in the point itself.
        embedding: Coordinates that show the coarse structure.
        unit: The distance, in the relation, that counts as 1 here.
        power: What the distances are raised to, to make them Euclidean if that is known.
        distances: Gives the finite distance of each of some pairs of points.
        is_graph: Whether the distances are shortest paths.
        is_network: Whether they come from random walks.
    """

    entities: Ints
    weights: Floats
    lists: Neighbours
    embedding: Embedding
    unit: float
    power: float
    distances: Distances
    is_graph: bool
    is_network: bool

    def __len__(self) -> int:
        return len(self.entities)


def read(
    relation: Relation, entities: Ints, weights: Floats, is_network: bool, is_exact: bool = True
) -> Sample:
    """Measure the chosen entities, whose neighbours may be approximate unless `is_exact`."""
    n, is_graph = len(entities), relation.edges is not None
    if is_graph:
        graph, _ = graphs.contract(relation.cached(graphs.lengths_of), entities)
        indices, lengths = graphs.nearest_by_path(graph, NEIGHBOURS)
    else:
        is_whole = np.array_equal(entities, np.arange(len(relation)))
        part = relation if is_whole else relation.subset(entities)
        is_wide = part.features is not None and np.prod(part.features.shape[1:]) > _WIDEST_EXACT
        by_cells = is_wide and n > _MOST_EXACT and not is_exact
        indices, lengths = (
            within_cells(part, NEIGHBOURS) if by_cells else part.neighbours(NEIGHBOURS)
        )

    if n == 1:
        indices, lengths = np.zeros((1, 1), np.int32), np.zeros((1, 1))

    # Sorting by density frees all that follows from the order of the rows.
    order = np.lexsort([weights, lengths.sum(axis=1, where=lengths < np.inf), lengths[:, 0]])
    indices, lengths = order.argsort().astype(np.int32)[indices[order]], lengths[order]
    count = _GRAPH_LANDMARKS if is_graph else _LANDMARKS
    landmarks = np.random.default_rng(0).permutation(n)[:count]
    if is_graph:
        to_landmarks = csgraph.dijkstra(graph, indices=order[landmarks])[:, order].T
    else:
        to_landmarks = part.block(order[landmarks], slice(None))[:, order].T

    longest = max(np.max(each, initial=0, where=each < np.inf) for each in (lengths, to_landmarks))
    unit, power = float(longest) or 1.0, 0.5 if relation.metric in _SQUARED_METRICS else 1.0
    tidy = partial(_relative, unit=unit, power=power)
    embedding, lengths = (
        scale_classically(tidy(to_landmarks), landmarks, _DIMENSIONS),
        tidy(lengths),
    )
    if is_graph:
        components = csgraph.connected_components(graph)[1][order]
        distances = partial(_estimated, embedding.points, lengths[:, 0], components)
    else:
        distances = partial(_exact, part, order, tidy)
        if NEIGHBOURS < n <= _MOST_UNTIED and np.mean(np.diff(lengths) == 0) > 0.5:
            indices, lengths = untied(part, order, tidy, embedding.points, lengths)

    missing = NEIGHBOURS - indices.shape[1]
    indices = np.hstack([indices, np.arange(n, dtype=np.int32)[:, None].repeat(missing, axis=1)])
    lists = Neighbours(indices, np.pad(lengths, ((0, 0), (0, missing)), "edge"))
    return Sample(
        entities[order],
        weights[order],
        lists,
        embedding,
        unit,
        power,
        distances,
        is_graph,
        is_network,
    )


def _relative(distances: Floats, unit: float, power: float) -> Floats:
    relative: Floats = np.minimum((distances / unit) ** power, FAR)
    return relative


def _exact(part: Relation, order: Ints, tidy: Callable[..., Floats], i: Ints, j: Ints) -> Floats:
    return tidy(part.pairs(order[i], order[j]))


def _estimated(points: Floats, nearest: Floats, components: Ints, i: Ints, j: Ints) -> Floats:
    straight = np.linalg.norm(points[i] - points[j], axis=1)
    bounded = np.maximum(straight, np.maximum(nearest[i], nearest[j]))
    return np.where(components[i] == components[j], bounded, FAR)
