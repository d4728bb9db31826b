"""The distinct, weighted points that the model reads, in an order of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy import graphs
from evoclust.hierarchy.embedding import Embedding, scale_classically
from evoclust.relation import Neighbours, Relation
from evoclust.relation.search.neighbours import no_neighbours, smallest

NEIGHBOURS = 32
FAR = 3.0
"""What stands for infinity, in units of about the longest finite distance."""
_LANDMARKS, _GRAPH_LANDMARKS, _DIMENSIONS = 96, 24, 24
_SQUARED_METRICS = ("cosine", "correlation", "sqeuclidean")
_MOST_EXACT, _WIDEST_EXACT, _CELLS_PER_POINT = 25_000, 12, 6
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


def measured(relation: Relation, most: int) -> Relation:
    """Return `relation`, or for a network its walks, wide enough to be seen by `most` points."""
    if (links := graphs.network_of(relation)) is None:
        return relation
    return Relation(graphs.walk_profiles(links, 8 * len(relation) / most))


def choose(
    relation: Relation, entities: Ints, weights: Floats, most: int, sure: Ints
) -> tuple[Ints, Floats]:
    """Return the places of about `most` of the entities, with those in `sure`, and their weights.

    This is priority sampling (Duffield, Lund and Thorup, 2007), whose result is like that of
    drawing from the repeated rows.
    """
    candidates = np.flatnonzero(weights > 0)
    if len(candidates) <= most:
        chosen, unit = candidates, min(1.0, float(np.quantile(weights[candidates], 0.1)))
    else:
        candidates = candidates[relation.cached(_canonical_key)[entities[candidates]].argsort()]
        priorities = weights[candidates] / (1 - np.random.default_rng(0).random(len(candidates)))
        ranked = np.argpartition(-priorities, most)
        chosen, unit = candidates[ranked[:most]], priorities[ranked[most]]
    chosen = np.union1d(chosen, sure)
    return chosen, np.maximum(1, weights[chosen] / unit)


def _canonical_key(relation: Relation) -> Floats:
    """Return a number for each entity that does not depend on the order of the rows."""
    features = relation.features
    if relation.edges is not None:
        key = relation.edges.sum(axis=1)
    elif features is not None and features.dtype.kind in "biuf":
        direction = np.random.default_rng(0).standard_normal(features.shape[1], np.float32)
        key = features @ direction
    else:  # the distance from a diameter's ends, which a few steps to the farthest usually find
        ends = np.arange(0, len(relation), 1 + len(relation) // 16)
        for _ in range(4):
            block = np.nan_to_num(relation.block(ends, slice(None)), posinf=-1)
            starts, ends = ends, block.argmax(axis=1)
        longest = block.max(axis=1).argmax()
        key = relation.block(np.array([starts[longest], ends[longest]]), slice(None)).max(axis=0)
    return np.asarray(key, float)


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
        indices, lengths = _within_cells(part) if by_cells else part.neighbours(NEIGHBOURS)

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
            indices, lengths = _untied(part, order, tidy, embedding.points, lengths)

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


def _within_cells(part: Relation) -> Neighbours:
    """Return approximate lists: a point searches only those that have its cell among their nearest.

    This is an inverted file (Sivic and Zisserman, 2003) with multiple assignment, in time n^1.5.
    """
    n = len(part)
    centres = np.random.default_rng(0).permutation(n)[: int(n**0.5)]
    cells = part.neighbours_among(slice(None), centres, _CELLS_PER_POINT).indices
    order = cells.argsort(axis=None, kind="stable")
    found = no_neighbours(n, NEIGHBOURS)
    for listed in np.split(order, np.flatnonzero(np.diff(cells.ravel()[order])) + 1):
        others, ranks = np.divmod(listed, _CELLS_PER_POINT)
        if len(rows := others[ranks == 0]):
            others = np.union1d(others, centres[: NEIGHBOURS + 1])  # so that no list is short
            places, distances = part.neighbours_among(rows, others, NEIGHBOURS + 1)
            found.indices[rows], found.distances[rows] = others[places[:, 1:]], distances[:, 1:]
    return found


def _relative(distances: Floats, unit: float, power: float) -> Floats:
    relative: Floats = np.minimum((distances / unit) ** power, FAR)
    return relative


def _exact(part: Relation, order: Ints, tidy: Callable[..., Floats], i: Ints, j: Ints) -> Floats:
    return tidy(part.pairs(order[i], order[j]))


def _estimated(points: Floats, nearest: Floats, components: Ints, i: Ints, j: Ints) -> Floats:
    straight = np.linalg.norm(points[i] - points[j], axis=1)
    bounded = np.maximum(straight, np.maximum(nearest[i], nearest[j]))
    return np.where(components[i] == components[j], bounded, FAR)


def _untied(
    part: Relation, order: Ints, tidy: Callable[..., Floats], points: Floats, lengths: Floats
) -> Neighbours:
    """Return lists in which the embedding ranks equal distances, as of a rounded matrix.

    Left to their order, the same few entities would be everybody's neighbours.
    """
    gaps = np.diff(np.unique(np.append(lengths[:: 1 + len(lengths) // 200], [0, FAR])))
    step, found = np.median(gaps[:3]), []
    place = order.argsort()
    for some, block in part.blocks(order, order):
        block = tidy(block)
        excess = cdist(points[place[some]], points) - block
        block += step / 2 * excess / (step / 2 + np.abs(excess))
        block[np.arange(len(some)), place[some]] = np.inf
        found.append(smallest(block, NEIGHBOURS))
    return Neighbours(*map(np.concatenate, zip(*found, strict=True)))
