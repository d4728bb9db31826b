"""The distinct, weighted points that the model reads, in an order of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csgraph

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy import graphs
from evoclust.hierarchy.embedding import Embedding, are_squares, principal_axes, scale_classically
from evoclust.hierarchy.lists import neighbour_lists, padded, untied
from evoclust.relation import Neighbours, Relation

NEIGHBOURS = 32
FAR = 3.0
"""What stands for infinity, in units of about the longest finite distance."""
_LANDMARKS, _GRAPH_LANDMARKS, _DIMENSIONS = 96, 24, 24
_SQUARED_METRICS = ("cosine", "correlation", "sqeuclidean")
_FEWEST_TELLING = 30  # the roots of fewer distances are often Euclidean by chance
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
        wide: The same, with twice the axes.
        to_others: The mean and the deviation of each one's distances to the rest.
        unit: The distance, in the relation, that counts as 1 here.
        power: What the distances are raised to, to make them Euclidean if that is known.
        distances: Gives the finite distance of each of some pairs of points.
        cells: If the distances are shortest paths, the nearest point of every node of the graph.
        is_network: Whether the distances come from random walks.
    """

    entities: Ints
    weights: Floats
    lists: Neighbours
    embedding: Embedding
    wide: Floats
    to_others: Floats
    unit: float
    power: float
    distances: Distances
    cells: Neighbours | None
    is_network: bool

    def __len__(self) -> int:
        return len(self.entities)

    @property
    def is_shape(self) -> bool:
        """Whether the points lie in three dimensions or fewer."""
        return bool(self.wide.shape[1] <= 3)

    def places(self, entities: Ints) -> Ints:
        """Return the point that each of some sampled entities is."""
        order = self.entities.argsort()
        return order[self.entities.searchsorted(entities, sorter=order)]

    def standardised(self, points: Ints, distances: Floats) -> Floats:
        """Return distances from some points in deviations from their mean ones.

        Unlike a ratio, this keeps its range however many dimensions there are (mutual proximity;
        Schnitzer et al., 2012).
        """
        means, deviations = self.to_others.take(points, axis=1)
        scores: Floats = ((distances - means) / deviations).clip(-12, 6)
        return scores


def read(
    relation: Relation, entities: Ints, weights: Floats, is_network: bool, is_exact: bool = True
) -> Sample:
    """Measure the chosen entities, whose neighbours may be approximate unless `is_exact`."""
    n, is_graph, cells = len(entities), relation.edges is not None, None
    if is_graph:
        graph, cells = graphs.contract(relation.cached(graphs.lengths_of), entities)
        indices, lengths = graphs.nearest_by_path(graph, NEIGHBOURS)
    else:
        is_whole = np.array_equal(entities, np.arange(len(relation)))
        part = relation if is_whole else relation.subset(entities)
        indices, lengths = neighbour_lists(part, NEIGHBOURS, is_exact)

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
    unit = float(longest) or 1.0
    power = _power(relation, _relative(to_landmarks[landmarks], unit, 1))
    tidy = partial(_relative, unit=unit, power=power)
    to_landmarks, lengths = tidy(to_landmarks), tidy(lengths)
    embedding, wide = _embedded(to_landmarks, landmarks)
    if cells is not None:
        places = np.append(order.argsort(), -1).astype(np.int32)  # -1 stands for none
        cells = Neighbours(places[cells.indices], cells.distances)
        components = csgraph.connected_components(graph)[1][order]
        distances = partial(_estimated, embedding.points, lengths[:, 0], components)
    else:
        distances = partial(_exact, part, order, tidy)
        if NEIGHBOURS < n <= _MOST_UNTIED and np.mean(np.diff(lengths) == 0) > 0.5:
            indices, lengths = untied(part, order, tidy, embedding.points, lengths)

    return Sample(
        entities[order],
        weights[order],
        padded(Neighbours(indices, lengths), NEIGHBOURS),
        embedding,
        wide,
        _to_others(to_landmarks, landmarks),
        unit,
        power,
        distances,
        cells,
        is_network,
    )


def _power(relation: Relation, among_landmarks: Floats) -> float:
    """Return one half for squared distances, which a matrix shows only by its values."""
    if relation.features is not None:
        return 0.5 if relation.metric in _SQUARED_METRICS else 1.0
    can_tell = len(among_landmarks) >= _FEWEST_TELLING and among_landmarks.max() < FAR
    return 0.5 if relation.edges is None and can_tell and are_squares(among_landmarks) else 1.0


def _embedded(to_landmarks: Floats, landmarks: Ints) -> tuple[Embedding, Floats]:
    """Keep the axes along which all the points, and not just the landmarks, spread most."""
    points, residuals, variances = scale_classically(to_landmarks, landmarks, len(landmarks))
    points = principal_axes(points, len(landmarks))
    residuals += np.square(points[:, _DIMENSIONS:]).sum(axis=1)
    narrow, wide = (points[:, :count].copy() for count in (_DIMENSIONS, 2 * _DIMENSIONS))
    return Embedding(narrow, residuals, variances), wide


def _to_others(to_landmarks: Floats, landmarks: Ints) -> Floats:
    others = to_landmarks.copy()
    others[landmarks, np.arange(len(landmarks))] = to_landmarks[landmarks].mean(axis=1)
    means = others.mean(axis=1)
    return np.array([means, others.std(axis=1) + 0.01 * means + 1e-30])


def _relative(distances: Floats, unit: float, power: float) -> Floats:
    relative: Floats = np.minimum((distances / unit) ** power, FAR)
    return relative


def _exact(part: Relation, order: Ints, tidy: Callable[..., Floats], i: Ints, j: Ints) -> Floats:
    return tidy(part.pairs(order[i], order[j]))


def _estimated(points: Floats, nearest: Floats, components: Ints, i: Ints, j: Ints) -> Floats:
    straight = np.linalg.norm(points[i] - points[j], axis=1)
    bounded = np.maximum(straight, np.maximum(nearest[i], nearest[j]))
    return np.where(components[i] == components[j], bounded, FAR)
