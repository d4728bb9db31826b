"""Partitions with a high expected adjusted Rand index."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.hierarchy.merge_statistics import pairs_across
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.tree import Tree

_RIVALS = [0, 1, 3, 7]  # the ranks of the neighbours to whose clusters a point may move
_LEAST_THRESHOLD = 0.3


class Cut(NamedTuple):
    """A partition of the points, in which -1 is noise, and the tree that it began as a cut of."""

    labels: Ints
    tree: Tree


def best_partition(pairs: Pairs, neighbours: Ints) -> Cut:
    """Return the best cut of any tree, after moving single points.

    The index is a ratio, which Dinkelbach's method (1967) maximises through a sum with a threshold.
    """
    shares, threshold = [consensus(pairs, tree) for tree in pairs.trees], 0.45
    for _ in range(2):
        cuts = [
            best_cut(*each, pairs.masses, threshold)
            for each in zip(pairs.trees, shares, strict=True)
        ]
        scores = [
            pairs.expected_ari(np.where(pairs.membership > threshold, cut, NOISE)) for cut in cuts
        ]
        threshold = max(pairs.break_even(max(scores)), _LEAST_THRESHOLD)
    best = int(np.argmax(scores))
    labels = polish(pairs, cuts[best], neighbours, threshold)
    is_member = (pairs.membership > threshold) & (np.bincount(labels, pairs.weights)[labels] > 1)
    return Cut(np.where(is_member, labels, NOISE), pairs.trees[best])


def polish(pairs: Pairs, labels: Ints, neighbours: Ints, threshold: float) -> Ints:
    """Move each point to a neighbour's cluster, or to one of its own, where that gains most."""
    everyone = np.arange(len(labels))
    for turn in range(4):
        labels = np.unique(labels, return_inverse=True)[1]
        choices = np.column_stack([labels, labels[neighbours[:, _RIVALS]]])
        for column in range(1, choices.shape[1]):
            choices[(choices[:, :column] == choices[:, column, None]).any(axis=1), column] = NOISE
        sizes = np.bincount(labels, pairs.weights)[choices]
        sizes[:, 0] -= pairs.weights
        gains = pairs.membership[:, None] * pairs.affinities(choices) - threshold * sizes
        gains[choices == NOISE] = -np.inf
        best = gains.argmax(axis=1)
        moved = np.where(gains[everyone, best] > 0, choices[everyone, best], len(labels) + everyone)
        # Half move at a time, or two that seek each other would swap places for ever.
        labels = np.where(everyone % 2 == turn % 2, moved, labels)
    return labels


def consensus(pairs: Pairs, tree: Tree, points: Ints | None = None) -> Floats:
    """Return the mean probability across each merge of a tree over some `points`, by sampling."""
    first, second, offsets = pairs_across(tree)
    if points is not None:
        first, second = points[first], points[second]
    masses = pairs.masses[first] * pairs.masses[second] + 1e-30
    together = np.add.reduceat(masses * pairs.between(first, second), offsets)
    shares: Floats = together / np.add.reduceat(masses, offsets)
    return shares


def best_cut(tree: Tree, together: Floats, masses: Floats, threshold: float) -> Ints:
    """Return each point's node in the cut with the largest sum of P - `threshold` inside nodes."""
    n = len(tree.order)
    gains = tree.sums(masses)[tree.children].prod(axis=1) * (together - threshold)
    is_whole, best = np.ones(2 * n - 1, bool), np.zeros(2 * n - 1)
    _choose(tree.children, tree.sums(of_merges=gains), best, is_whole)
    nodes = np.where(is_whole, np.arange(2 * n - 1, dtype=np.int32), NOISE)
    _hand_down(tree.children, nodes)
    return nodes[:n]


@kernel
def _choose(children: Ints, whole: Floats, best: Floats, is_whole: Bools) -> None:
    n = len(children) + 1
    for merge in range(n - 1):
        apart = best[children[merge, 0]] + best[children[merge, 1]]
        is_whole[n + merge], best[n + merge] = (
            whole[n + merge] >= apart,
            max(whole[n + merge], apart),
        )


@kernel
def _hand_down(children: Ints, nodes: Ints) -> None:
    n = len(children) + 1
    for merge in range(n - 2, -1, -1):
        if nodes[n + merge] >= 0:
            nodes[children[merge, 0]] = nodes[children[merge, 1]] = nodes[n + merge]
