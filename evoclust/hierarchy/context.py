"""What a first opinion says around each merge and point, for a second opinion to read.

This is stacking (Wolpert, 1992). It lets each tree learn from the others, and a doubtful merge
from how large and how clear the clusters are elsewhere in the data.
"""

from collections.abc import Iterator

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy.cuts import best_cut
from evoclust.hierarchy.forest import BY_ADAPTIVE, BY_REACHABILITY
from evoclust.hierarchy.neighbour_graph import COARSE, FINE, NeighbourGraph
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.tree import Across, Tree

COUNT_FEATURES = 10
"""How many features a known number of clusters adds to each merge."""


class Context:
    """Features from first pair probabilities."""

    def __init__(self, graph: NeighbourGraph, across: list[Across], first: Pairs) -> None:
        self._graph, self._across, self._first = graph, across, first
        self._everyone = np.zeros((len(first.weights), 1), np.int32)
        self._mates = first.affinities(self._everyone)[:, 0] + first.weights
        self.overall = np.array(list(self._overall()), np.float32)

    def _overall(self) -> Iterator[float]:
        first, logs = self._first, np.log(self._mates)
        total, masses = first.weights.sum(), first.masses + 1e-9
        yield from np.quantile(logs - np.log(total), [0.1, 0.5, 0.9])
        yield np.average(logs, weights=masses)
        yield np.average(np.abs(logs - np.average(logs, weights=masses)), weights=masses)
        yield np.log(np.sum(masses / self._mates) + 0.5)  # about the number of clusters
        yield np.log(1.001 - masses.sum() / total)
        yield np.log(np.mean(first.membership * (1 - first.membership)) + 1e-3)

    def of_merges(self, which: int) -> Iterator[Floats]:
        """Yield each feature of the merges of one tree."""
        first, opinions = self._first, self._opinions(which)
        tree, own = first.trees[which], first.together[which]
        n, (a, b), sizes = len(tree.order), tree.children.T, tree.sizes.astype(float)
        shared = opinions.mean(axis=0)
        yield from _logit(np.array([own, shared, opinions.min(axis=0), opinions.max(axis=0)]))
        yield _logit(opinions[BY_REACHABILITY])

        masses, *means = tree.sums(
            np.column_stack([first.masses, np.ones(n), np.log(self._mates), first.membership])
        ).T
        pairs, large = masses[a] * masses[b] + 1e-9, np.minimum(masses[a], masses[b]) + 1e-9
        inside = tree.sums(
            of_merges=np.column_stack([pairs, pairs * shared, pairs * own, pairs * own * (1 - own)])
        ).T
        inside = (inside[1:] + 1e-12) / (inside[0] + 1e-12)
        weakest = tree.best_inside(np.append(np.full(n, -1.0), (1 - shared) * np.sqrt(large))) - n
        for node in a, b:
            yield from _logit(inside[:2, node])
            yield np.where(node < n, 5, _logit(shared[weakest[node].clip(0)]))
            yield means[1][node] / sizes[node] - np.log(masses[node] + 0.5)
            yield _logit(means[2][node] / sizes[node])
        above = tree.next_large() - n
        yield from _logit(np.array([own[above], shared[above]]))
        yield np.log(masses[n:] + 0.5) - self.overall[3]
        # How decided this tree is, and how the data's other large merges are judged.
        for value in inside[2, -1] / (inside[1, -1] + 1e-6), np.average(shared, weights=large**2):
            yield np.full(n - 1, np.log(value + 0.003))
        yield np.full(n - 1, _logit(shared[weakest[-1]]))
        yield from _log_counts(tree, shared, large)

    def of_count(self, which: int, count: int) -> Iterator[Floats]:
        """Yield how the merges of one tree agree with a known number of clusters."""
        tree, shared = self._first.trees[which], self._opinions(which).mean(axis=0)
        sides = tree.sums(self._first.weights)[tree.children.T] / self._first.weights.sum()
        large = tree.sums(self._first.masses)[tree.children].min(axis=1) + 1e-9
        yield np.full(len(shared), np.log(count))
        sizes = np.log([sides.sum(axis=0), *sides])
        overall = np.outer([-self.overall[1], self.overall[5]], np.ones(len(shared)))
        for implied in *-sizes, *_log_counts(tree, shared, large), *overall:
            yield np.arcsinh(2 * (np.log(count) - implied))

    def _opinions(self, which: int) -> Floats:
        """Return each tree's mean p across the merges of one."""
        across = self._across[which]
        joins = zip(self._first.together, across.joins, strict=True)
        return np.array([across.means(each.take(merges)) for each, merges in joins])

    def of_points(self) -> Iterator[Floats]:
        """Yield each feature of the points."""
        first, graph = self._first, self._graph
        odds, logs = _logit(first.membership), np.log(self._mates)
        near = odds.take(graph.neighbours)
        yield from (
            odds,
            near[:, :3].mean(axis=1),
            near[:, :10].mean(axis=1),
            near[:, 16:].mean(axis=1),
        )
        yield from (
            near[:, :10].min(axis=1),
            near[:, :10].max(axis=1),
            logs,
            logs - self.overall[3],
        )
        for which in BY_ADAPTIVE, BY_REACHABILITY:
            labels = best_cut(first.trees[which], first.together[which], first.masses, 0.5)
            yield from self._in_cluster(np.unique(labels, return_inverse=True)[1])

    def _in_cluster(self, labels: Ints) -> Iterator[Floats]:
        """Compare each point with the members of its cluster."""
        graph, first = self._graph, self._first
        shares = first.membership + 1e-6
        totals = np.bincount(labels, shares)

        def mean(values: Floats) -> Floats:
            means: Floats = (np.bincount(labels, shares * values) / totals)[labels]
            return means

        yield np.log(totals[labels] + 0.5)
        yield _logit((totals / np.bincount(labels))[labels])
        for scale in FINE, COARSE:
            excess = (graph.spacings[:, scale] - mean(graph.spacings[:, scale])) * graph.steepness
            yield from (np.arcsinh(excess), np.log(mean(excess**2) + 0.05))
        points, residuals, _ = graph.sample.embedding
        away = (
            sum(np.square(axis - mean(axis)) for axis in points.T) + residuals + graph.shortest**2
        )
        yield np.log(away / mean(away) + 0.01)
        yield np.log(mean(away**2) / mean(away) ** 2)  # kurtosis: how heavy the tails are


def _log_counts(tree: Tree, together: Floats, masses: Floats) -> Iterator[Floats]:
    """Yield how many clusters a tree gives if it is split, in some order, down to each merge."""
    n = len(tree.order)
    for power in 0.3, 1:
        strength = np.append(np.zeros(n), -np.log(together * 0.99 + 0.003) * masses**power)
        for each in strength[n:], strength[tree.best_inside(strength)][n:]:
            yield np.log(n - np.sort(each).searchsorted(each))


def _logit(probabilities: Floats) -> Floats:
    odds: Floats = np.log((probabilities + 0.002) / (1.002 - probabilities))
    return odds
