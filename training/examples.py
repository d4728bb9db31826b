"""Turn a task into rows for the two networks."""

from typing import NamedTuple

import numpy as np

from evoclust import Relation
from evoclust._support.arrays import Floats
from evoclust.hierarchy import sample
from evoclust.hierarchy.description import Description
from evoclust.hierarchy.graphs import measured
from evoclust.hierarchy.network import Stage
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.hierarchy.sampling import choose
from evoclust.hierarchy.tree import Tree
from training.draws import Rng
from training.tasks import Task

_MERGES, _POINTS, _MISTAKEN_ROWS = 300, 160, 100  # about how many of each a task gives
_MOST_STRAYS = 16
_BOOST = 4
"""The most weight that a plain task gains where an earlier stage gets it wrong."""


class Rows(NamedTuple):
    """Features, the probabilities to predict from them, and how much each row matters."""

    features: Floats
    targets: Floats
    weights: Floats


class Example(NamedTuple):
    """The rows of one task, what its data is like, and its corpus, which is "" if generated."""

    merges: Rows
    points: Rows
    is_shape: bool
    dimension: float
    corpus: str


def example(
    rng: Rng, task: Task, earlier: Stage | None = None, with_context: bool = False
) -> Example | None:
    """Return a sample of a task's merges and of its points, unless all its entities are equal.

    One wrong call in thousands spoils a plain task, so the calls that an `earlier` stage gets
    wrong there weigh more, as in boosting. Other tasks leave room for doubt, and keep their odds.
    """
    given = Relation(task.data, task.metric)
    relation = measured(given, LARGEST_SEEN)
    entities, inverse = relation.distinct()
    repeats = np.bincount(inverse, task.weights).astype(float)
    chosen, weights = choose(relation, entities, repeats, LARGEST_SEEN, inverse[:0])
    if len(chosen) < 2:
        return None
    points = sample.read(relation, entities[chosen], weights, relation is not given)
    described = Description.of(points)
    opinion = described.opinion(earlier) if earlier else None
    if opinion and with_context:
        described = described.with_context(opinion, max(1, task.n_classes))

    # How many of each point's entities are in each class, with noise first.
    classes = np.unique(np.append(-1, task.labels), return_inverse=True)[1][1:]
    shares = np.zeros((inverse.max() + 1, classes.max() + 1))
    np.add.at(shares, (inverse, classes), 1)
    shares = (shares / shares.sum(axis=1, keepdims=True))[inverse[points.entities]]
    counts = shares * points.weights[:, None]
    return Example(
        _merges(rng, described, counts, opinion if task.is_plain else None),
        _points(rng, described, counts, opinion, task.is_plain),
        points.is_shape,
        described.graph.dimension,
        task.corpus,
    )


def _merges(rng: Rng, described: Description, counts: Floats, opinion: Pairs | None) -> Rows:
    together, costs, stakes = np.hstack([_truth(tree, counts) for tree in described.trees])
    total, guesses = costs.sum() + 1e-9, np.concatenate(opinion.together) if opinion else together
    rows = Rows(np.vstack(described.tables[:-1]), together, costs / total**0.7)
    return _draw(rng, rows, _MERGES * costs / total, np.abs(guesses - together) * np.sqrt(stakes))


def _truth(tree: Tree, counts: Floats) -> Floats:
    """Return each merge's share of true pairs, a wrong call's cost, and the classes at stake."""
    sizes, members = counts[:, 1:].sum(axis=0), tree.sums(counts[:, 1:])
    a, b = members.sum(axis=1)[tree.children.T]
    together = np.einsum("ij,ij->i", *members[tree.children.T]) / (a * b + 1e-12)
    # The cost is in pairs and in entities misplaced.
    costs = a * b / (sizes @ sizes / 2 + a * b) + 0.3 * np.minimum(a, b) / sizes.sum()
    # A class that is lost or split is as plain a fault however small it is.
    classes = (members @ (1 / sizes.clip(1)))[tree.children].min(axis=1)
    costs += 0.2 * classes / np.count_nonzero(sizes)
    # Noise that passes for members must still be kept apart: from a chance clump or a far cluster.
    smaller = tree.sizes[tree.children[:, 1]]
    is_stray = (b == 0) & (np.where(a == 0, tree.sizes[len(tree.order) :], smaller) <= _MOST_STRAYS)
    costs += is_stray * 0.15 * smaller / counts.sum()
    return np.array([together, costs, classes.clip(max=1)])


def _points(
    rng: Rng, described: Description, counts: Floats, opinion: Pairs | None, is_plain: bool
) -> Rows:
    """Draw more of the sparsest points, the doubtful ones, and those with much of a class."""
    is_member, sizes = 1 - counts[:, 0] / counts.sum(axis=1), counts.sum(axis=0)
    guesses = opinion.membership if opinion else is_member
    # Each class counts alike, however few points it has.
    of_class = counts[:, 1:] @ ((sizes[1:] > 1) / sizes[1:].clip(1))
    stakes = of_class / max(1, of_class.sum())
    ranks = (-described.graph.logs[:, 3]).argsort().argsort()
    odds = (ranks + 1.0) ** -0.5 + np.sqrt(np.abs(guesses * (1 - guesses))) / 2
    chances = np.minimum(1, _POINTS * (0.75 * odds / odds.sum() + 0.25 * stakes))
    weights = chances * np.maximum(1 / chances.sum(), 0.25 * stakes)
    mistakes = is_plain * np.abs(guesses - is_member) * (of_class + counts[:, 0] / max(1, sizes[0]))
    return _draw(rng, Rows(described.tables[-1], is_member, weights), chances, mistakes)


def _draw(rng: Rng, rows: Rows, chances: Floats, mistakes: Floats) -> Rows:
    """Keep rows by their chances and mistakes, with weights that make up for those left out."""
    mistakes = mistakes / (1 + mistakes.sum())
    chances = np.minimum(1, chances + _MISTAKEN_ROWS * mistakes)
    kept = np.flatnonzero(rng.random(len(chances)) < chances)
    weights = (rows.weights + _BOOST * mistakes)[kept] / chances[kept]
    return Rows(rows.features[kept].astype(np.float16), rows.targets[kept], weights)
