"""The networks' opinion of one sample of a relation, pooled over its views."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evoclust._support.arrays import Ints
from evoclust._support.blas import serial_blas
from evoclust.hierarchy import sample
from evoclust.hierarchy.cuts import Cut, best_partition, weigh_trees
from evoclust.hierarchy.description import UNRESOLVED, Description
from evoclust.hierarchy.network import stages
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.hierarchy.remote import with_remote
from evoclust.hierarchy.sample import Sample
from evoclust.hierarchy.tree import Tree
from evoclust.hierarchy.whitening import whitened_by_clusters
from evoclust.relation import Neighbours, Relation

_LEAST_AGREEMENT = 0.85
VOTERS = 6
"""How many neighbours decide where an entity goes."""


@dataclass(frozen=True)
class Model:
    """Pair probabilities over a sample of a relation, and the partition that they favour.

    Attributes:
        relation: What was measured: the given relation, or a network's random walks.
        sample: The points.
        views: The points that are not remote, as given and perhaps whitened. Each has five trees.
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


def judge(points: Sample, central: Sample) -> tuple[Pairs, Cut]:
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


def with_second_view(model: Model) -> Model:
    """Judge the points again in coordinates that suit their clusters, and pool both opinions."""
    first, (central,) = model.pairs, model.views
    places = model.sample.places(central.entities)
    labels = model.best.labels[places]
    relation = Relation(whitened_by_clusters(central.wide, labels))
    view = sample.read(relation, np.arange(len(central)), central.weights, False)
    if _agreement(view, labels[view.entities]) < _LEAST_AGREEMENT * _agreement(central, labels):
        return model  # the clusters part along more axes than the view has
    second = with_remote(_opinion(view), places[view.entities], first)
    trees, together = first.trees + second.trees, first.together + second.together
    # Noise stands out in directions that the axes leave out, so only the first view can tell it.
    pairs = replace(first, trees=trees, together=together)
    best = best_partition(pairs, model.sample.lists.indices)
    return replace(model, views=(central, view), pairs=pairs, best=best)


def _agreement(points: Sample, labels: Ints) -> float:
    """Return the share of the nearest neighbours that are in their point's cluster."""
    return float(np.mean(labels[points.lists.indices[:, :VOTERS]] == labels[:, None]))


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


def _opinion(points: Sample, count: int | None = None) -> Pairs:
    (first, second), described = stages(points.is_shape, bool(count)), Description.of(points)
    pairs = described.with_context(described.opinion(first), count).opinion(second)
    if len(points) > 2 * LARGEST_SEEN:  # so many pairs outweigh the true ones even at a faded p
        pairs = replace(pairs, together=[each * (each > UNRESOLVED) for each in pairs.together])
    return weigh_trees(pairs)
