"""Apply the networks to a relation, through as large a sample as its structure needs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evoclust._support.arrays import NOISE, Ints
from evoclust._support.blas import serial_blas
from evoclust._support.memory import require_memory
from evoclust.hierarchy import graphs, sample
from evoclust.hierarchy.cuts import Cut, best_partition, weigh_trees
from evoclust.hierarchy.description import UNRESOLVED, Description
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.neighbour_graph import intrinsic_dimension
from evoclust.hierarchy.network import stages
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.hierarchy.remote import central_entities, with_remote
from evoclust.hierarchy.sample import Sample
from evoclust.hierarchy.sampling import choose
from evoclust.hierarchy.tree import Tree
from evoclust.hierarchy.whitening import whitened_by_clusters
from evoclust.relation import Neighbours, Relation

# A sample is too small if more than this share of it lies in clusters of fewer points than this.
_MOST_UNRESOLVED, RESOLVED = 0.1, 10
_GROWTH = 4
_SURE = 0.9  # above this confidence a second view changes next to nothing
_PILOT_SHARE, _PILOT_LEAST_SIZE, _PILOT_CONFIDENCE, _PILOT_COHESION = 0.3, 40, 0.93, 0.98
_BYTES_PER_POINT = 18_000
VOTERS = 6
"""How many neighbours decide where an entity goes."""


@dataclass(frozen=True)
class Model:
    """Pair probabilities over a sample of a relation, and the partition that they favour.

    Attributes:
        relation: What was measured: the given relation, or a network's random walks.
        sample: The points.
        views: What the trees were built on: the points that are not remote, in turn as given and
            perhaps whitened.
        point_of: The point that each entity is or repeats, or -1 if it was not sampled.
        pairs: The probabilities.
        best: The best partition that was found.
    """

    relation: Relation
    sample: Sample
    views: tuple[Sample, ...]
    point_of: Ints
    pairs: Pairs
    best: Cut

    @cached_property
    def unsampled(self) -> tuple[Ints, Neighbours]:
        """The entities that are no point, and the nearest points of each."""
        relation, points = self.relation, self.sample.entities
        if not len(rest := np.flatnonzero(self.point_of < 0)):
            return rest, Neighbours(np.empty((0, 1), np.int32), np.empty((0, 1)))
        if self.sample.cells is None:
            return rest, relation.neighbours_among(rest, points, VOTERS)
        cells, away = self.sample.cells
        return rest, Neighbours(cells[rest], away[rest])


@serial_blas()
def learn(
    given: Relation,
    knowledge: Knowledge | None,
    most: int,
    may_stop: bool,
    wanted: tuple[int, ...] = (),
) -> Model:
    """Return the model of a relation.

    Args:
        given: The relation.
        knowledge: Its weights count, and the entities that it names are sampled.
        most: How many distinct entities to sample; more are if the clusters turn out tiny.
        may_stop: Whether a smaller sample will do, if it leaves no doubt.
        wanted: Further entities to sample.
    """
    relation = given.cached(graphs.measured, LARGEST_SEEN)
    entities, inverse = _distinct(relation, knowledge)
    weights = np.bincount(inverse, knowledge.weights if knowledge else None).astype(float)
    sure = inverse[[*wanted, *(knowledge.entities if knowledge else ())]]
    is_exact = most >= len(entities)
    read = partial(sample.read, relation, is_network=relation is not given, is_exact=is_exact)

    def from_sample(size: int) -> Model:
        chosen, counted = choose(relation, entities, weights, size, sure)
        what, way_out = f"a model of {len(chosen):,} entities", "Cluster a part at a time."
        require_memory(_BYTES_PER_POINT * len(chosen), what, way_out)
        points = read(entities[chosen], counted)
        kept = np.isin(entities[chosen], central_entities(points))
        central = points if kept.all() else read(entities[chosen[kept]], counted[kept])
        point_of = np.full(len(entities), -1, np.int32)
        point_of[inverse[points.entities]] = np.arange(len(points))
        return Model(relation, points, (central,), point_of[inverse], *_judge(points, central))

    has_pilot = may_stop and not is_exact and given.edges is None
    if has_pilot and _is_beyond_doubt(pilot := from_sample(math.ceil(_PILOT_SHARE * most))):
        return pilot
    model = from_sample(most)
    while len(model.sample) < np.count_nonzero(weights) and not _is_resolved(model):
        most *= _GROWTH if most * _GROWTH**2 < 2 * len(entities) else _GROWTH**2
        model = from_sample(most)
    return _with_second_view(model) if _may_gain(model) else model


@serial_blas()
def knowing_count(model: Model, count: int) -> Model:
    """Return the model with its probabilities moved toward those for so many clusters.

    They move halfway, since the two networks err on different data.
    """
    if len(model.sample) <= 2:
        return model
    counted = np.vstack([_opinion(view, count).together for view in model.views])
    together = np.array(model.pairs.together)
    central = together[:, : counted.shape[1]]  # the merges of remote points come last
    central += (counted - central) / 2
    pairs = replace(model.pairs, together=list(together))
    best = best_partition(pairs, model.sample.lists.indices)
    return replace(model, pairs=pairs, best=best)


def _distinct(relation: Relation, knowledge: Knowledge | None) -> tuple[Ints, Ints]:
    """Return the distinct entities, among which repeats in different known groups stay apart."""
    entities, inverse = relation.distinct()
    if knowledge is None or not len(knowledge.entities):
        return entities, inverse
    sets, groups = inverse[knowledge.entities], knowledge.groups
    leading, keys = np.zeros(len(entities), int), inverse.astype(np.int64)
    leading[sets] = groups
    keys[knowledge.entities] += len(entities) * (groups + 1) * (groups != leading[sets])
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _judge(points: Sample, central: Sample) -> tuple[Pairs, Cut]:
    """Judge the points, and if some are remote, the others again without them."""
    weights, n = points.weights, len(points)
    if n == 1 or (n == 2 and points.lists.distances.max() < sample.FAR):
        # One distance is neither near nor far. Only repeats of both points set them apart.
        tree, is_split = Tree.of(np.array([[0, 1]])[: n - 1]), int(weights.min() > 2)
        pairs = Pairs([tree], [np.full(n - 1, 1.0 - is_split)], np.ones(n), weights)
        return pairs, Cut(np.arange(n) * is_split, tree)
    pairs = _opinion(points)
    if central is not points:
        pairs = with_remote(_opinion(central), points.places(central.entities), pairs)
    return pairs, best_partition(pairs, points.lists.indices)


def _with_second_view(model: Model) -> Model:
    """Judge doubtful data again in coordinates that suit its clusters, and pool both opinions."""
    first, (central,) = model.pairs, model.views
    places = model.sample.places(central.entities)
    relation = Relation(whitened_by_clusters(central.wide, model.best.labels[places]))
    view = sample.read(relation, np.arange(len(central)), central.weights, False)
    second = with_remote(_opinion(view), places[view.entities], first)
    trees, together = first.trees + second.trees, first.together + second.together
    pairs = replace(first, trees=trees, together=together)  # the axes omit what marks noise
    best = best_partition(pairs, model.sample.lists.indices)
    return replace(model, views=(central, view), pairs=pairs, best=best)


def _may_gain(model: Model) -> bool:
    """Tell whether the model is in doubt, on data whose axes show its clusters."""
    points, labels = model.views[0], model.best.labels
    if points.is_shape or points.is_network or points.cells is not None:
        return False
    is_large = (labels != NOISE) & (np.bincount(labels + 1)[labels + 1] >= RESOLVED)
    return bool(is_large.mean() > 0.5 and model.pairs.expected_ari(labels, 1) < _SURE)


def _opinion(points: Sample, count: int | None = None) -> Pairs:
    (first, second), described = stages(points.is_shape, bool(count)), Description.of(points)
    pairs = described.with_context(described.opinion(first), count).opinion(second)
    if len(points) > 2 * LARGEST_SEEN:  # so many pairs outweigh the true ones even at a faded p
        pairs = replace(pairs, together=[each * (each > UNRESOLVED) for each in pairs.together])
    return weigh_trees(pairs)


def _is_beyond_doubt(model: Model) -> bool:
    """Tell whether the sample shows several clusters, all large, and is sure of each."""
    labels, pairs = model.best.labels, model.pairs
    clusters, sizes = np.unique(labels[labels != NOISE], return_counts=True)
    if len(sizes) < 2 or sizes.min() < _PILOT_LEAST_SIZE:
        return False
    # The index counts pairs, and so would overlook a small cluster that may well be several.
    masses, together = np.bincount(labels + 1, pairs.masses), pairs.by_cluster(labels)
    is_cohesive = (together > _PILOT_COHESION * masses * (masses - 1))[clusters + 1].all()
    return bool(is_cohesive and pairs.expected_ari(labels, 1) > _PILOT_CONFIDENCE)


def _is_resolved(model: Model) -> bool:
    """Tell whether few of the points that are not noise are alone or in tiny clusters."""
    labels, pairs = model.best.labels, model.pairs
    is_tiny = (labels == NOISE) | (np.bincount(labels + 1, pairs.weights)[labels + 1] < RESOLVED)
    if np.average(is_tiny & (pairs.membership > 0.5), weights=pairs.weights) > _MOST_UNRESOLVED:
        return False
    # Of many tiny groups a sample holds one member each, which may look like one cloud.
    return (
        len(np.unique(labels[labels != NOISE])) > 1
        or _share_with_twins(model) < _MOST_UNRESOLVED / 2
    )


def _share_with_twins(model: Model) -> float:
    """Return the share of the points with an entity nearer than one in a hundred has by chance."""
    points, (rest, (nearest, away)) = model.sample, model.unsampled
    lengths, closest = points.lists.distances + 1e-12, np.full(len(points), np.inf)
    np.minimum.at(closest, nearest[:, 0], (away[:, 0] / points.unit) ** points.power)
    growth = 1 / intrinsic_dimension(np.log(lengths))
    by_chance = min(0.5, 0.01**growth) * (len(points) / len(rest)) ** growth
    return float(np.mean(closest < by_chance * lengths[:, 0]))
