"""Turn a task into rows for the two networks."""

from typing import NamedTuple

import numpy as np

from evoclust import Relation
from evoclust._support.arrays import Floats
from evoclust.hierarchy import sample
from evoclust.hierarchy.description import Description
from evoclust.hierarchy.graphs import measured
from evoclust.hierarchy.network import Stage
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.hierarchy.sampling import choose
from training.draws import Rng
from training.tasks import Task

_MERGES_PER_TREE, _POINTS = 50, 160
_LARGEST_CLUMP = 16


class Rows(NamedTuple):
    """Features, the probabilities to predict from them, and how much each row matters."""

    features: Floats
    targets: Floats
    weights: Floats


def examples(rng: Rng, task: Task, first: Stage | None = None) -> tuple[Rows, Rows] | None:
    """Return a sample of a task's merges and of its points, unless all its entities are equal."""
    given = Relation(task.data, task.metric)
    relation = measured(given, LARGEST_SEEN)
    entities, inverse = relation.distinct()
    repeats = np.bincount(inverse, task.weights).astype(float)
    chosen, weights = choose(relation, entities, repeats, LARGEST_SEEN, inverse[:0])
    if len(chosen) < 2:
        return None
    points = sample.read(relation, entities[chosen], weights, relation is not given)
    described = Description.of(points)
    if first:
        described = described.with_context(opinion := described.opinion(first))

    # The share of each point's repeats that are in each class, with noise first.
    classes = np.unique(np.append(-1, task.labels), return_inverse=True)[1][1:]
    shares = np.zeros((inverse.max() + 1, classes.max() + 1))
    np.add.at(shares, (inverse, classes), 1)
    shares = (shares / shares.sum(axis=1, keepdims=True))[inverse[points.entities]]
    members = shares[:, 1:] * points.weights[:, None]

    merges = [_merges(rng, described, tree, members) for tree in range(len(described.trees))]
    features, targets, costs = map(np.concatenate, zip(*merges, strict=True))
    is_member = 1 - shares[:, 0]
    doubts = opinion.membership * (1 - opinion.membership) if first else 0 * is_member
    # Each class counts alike, however few points it has.
    sizes = members.sum(axis=0)
    stakes = members @ ((sizes > 1) / sizes.clip(1)) / max(1, np.count_nonzero(sizes > 1))
    point_rows = _points(rng, described, is_member, doubts, stakes)
    return Rows(features, targets, costs / (costs.sum() + 1e-9) ** 0.7), point_rows


def _merges(rng: Rng, described: Description, which: int, members: Floats) -> Rows:
    """Draw merges by what a wrong call would cost: in pairs, and in entities misplaced."""
    tree, sizes = described.trees[which], members.sum(axis=0)
    counts = tree.sums(members)
    a, b = counts.sum(axis=1)[tree.children.T]
    costs = a * b / (sizes @ sizes / 2 + a * b) + 0.3 * np.minimum(a, b) / sizes.sum()
    # A class that is lost or split is as plain a fault however small it is.
    classes = (counts @ (1 / sizes.clip(1)))[tree.children]
    costs += 0.2 * classes.min(axis=1) / np.count_nonzero(sizes)
    # A few points of noise that lie close by chance must be learned as belonging apart.
    is_clump = (a + b == 0) & (tree.sizes[len(tree.order) :] <= _LARGEST_CLUMP)
    costs += (
        is_clump * 0.15 * tree.sizes[tree.children[:, 1]] / described.graph.sample.weights.sum()
    )
    chances = np.minimum(1, 1.5 * _MERGES_PER_TREE * costs / (costs.sum() + 1e-9))
    kept = np.flatnonzero(rng.random(len(costs)) < chances)
    together = counts[tree.children[kept]].prod(axis=1).sum(axis=1) / (a * b + 1e-12)[kept]
    features = described.tables[which][kept].astype(np.float16)
    return Rows(features, together, costs[kept] / chances[kept])


def _points(
    rng: Rng, described: Description, is_member: Floats, doubts: Floats, stakes: Floats
) -> Rows:
    """Draw more of the sparsest points, the doubtful ones, and those with much of a class."""
    ranks = (-described.graph.logs[:, 3]).argsort().argsort()
    odds = (ranks + 1.0) ** -0.5 + np.sqrt(doubts) / 2
    chances = np.minimum(1, _POINTS * (0.75 * odds / odds.sum() + 0.25 * stakes))
    kept = np.flatnonzero(rng.random(len(ranks)) < chances)
    features = described.tables[-1][kept].astype(np.float16)
    return Rows(features, is_member[kept], np.maximum(1 / len(kept), 0.25 * stakes[kept]))
