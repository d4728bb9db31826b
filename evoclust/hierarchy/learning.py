"""Model a relation through as large a sample, and as many views, as its structure needs."""

import math
from functools import partial

import numpy as np

from evoclust._support.arrays import NOISE, Ints
from evoclust._support.blas import serial_blas
from evoclust._support.memory import require_memory
from evoclust.hierarchy import graphs, sample
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.model import Model, judge, with_second_view
from evoclust.hierarchy.neighbour_graph import intrinsic_dimension
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.hierarchy.remote import central_entities
from evoclust.hierarchy.sampling import choose
from evoclust.relation import Relation

# A sample is too small if more than this share of it lies in clusters of fewer points than this.
_MOST_UNRESOLVED, RESOLVED = 0.1, 10
_GROWTH = 4
_SURE = 0.9  # above this confidence a second view changes next to nothing
_PILOT_SHARE, _PILOT_LEAST_SIZE, _PILOT_CONFIDENCE, _PILOT_COHESION = 0.3, 40, 0.93, 0.98
_BYTES_PER_POINT = 18_000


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
        return Model(relation, points, (central,), point_of[inverse], *judge(points, central))

    has_pilot = may_stop and not is_exact and given.edges is None
    if has_pilot and _is_beyond_doubt(pilot := from_sample(math.ceil(_PILOT_SHARE * most))):
        return pilot
    model = from_sample(most)
    while len(model.sample) < np.count_nonzero(weights) and not _is_resolved(model):
        most *= _GROWTH if most * _GROWTH**2 < 2 * len(entities) else _GROWTH**2
        model = from_sample(most)
    return with_second_view(model) if _may_gain(model) else model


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


def _may_gain(model: Model) -> bool:
    """Tell whether the model is in doubt, on data whose axes show its clusters."""
    points, labels = model.views[0], model.best.labels
    if points.is_shape or points.is_network or points.cells is not None:
        return False
    is_large = (labels != NOISE) & (np.bincount(labels + 1)[labels + 1] >= RESOLVED)
    return bool(is_large.mean() > 0.5 and model.pairs.expected_ari(labels, 1) < _SURE)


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
