"""The probability that two points belong together, summed without storing all pairs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import kernel, map_threads
from evoclust.hierarchy.linkage import merges_along
from evoclust.hierarchy.tree import Across, Tree, last_merge

_SURE = 1e-3
_STEPS_PER_VISIT = 10


@dataclass(frozen=True)
class Pairs:
    """P(i, j) is `membership[i] * membership[j]` times the trees' mean `together` where they join.

    Attributes:
        trees: Several trees over the points.
        together: For each tree and merge, the share of the pairs across it that belong together,
            times the tree's say; the says have a mean of 1.
        membership: The probability that each point is not noise.
        weights: How many entities each point stands for.
    """

    trees: list[Tree]
    together: list[Floats]
    membership: Floats
    weights: Floats

    @cached_property
    def masses(self) -> Floats:
        """The weight of each point that is expected not to be noise."""
        return self.weights * self.membership

    @cached_property
    def among_repeats(self) -> Floats:
        """The expected pairs among the entities of each point."""
        return self.masses * (self.weights - 1) / 2

    @cached_property
    def expected(self) -> float:
        """The expected number of pairs that belong together."""
        return self.expected_within(np.zeros(len(self.weights), np.int32))

    @cached_property
    def count(self) -> float:
        """The number of pairs."""
        return _pairs(self.weights.sum()) + _SURE

    def between(self, first: Ints, second: Ints) -> Floats:
        """Return the probability for some pairs of different points, if neither is noise."""
        total = np.zeros(len(first))
        for tree, shares in zip(self.trees, self.together, strict=True):
            total += shares.take(tree.joining(first, second))
        return total / len(self.trees)

    def across(self, pairs: Across) -> Floats:
        """Return the mean probability across each merge of any tree, among what is not noise."""
        masses = self.masses[pairs.first] * self.masses[pairs.second] + 1e-30
        opinions = [
            each.take(merges) for each, merges in zip(self.together, pairs.joins, strict=True)
        ]
        return pairs.means(masses * np.mean(opinions, axis=0)) / pairs.means(masses)

    def affinities(self, choices: Ints) -> Floats:
        """Return how many members of some clusters each point belongs with, unless it is noise.

        Args:
            choices: A row for each point: its own cluster, then other ones; -1 stands for none.
        """
        return self._swept(choices, (1, -1))

    def _swept(self, choices: Ints, steps: tuple[int, ...]) -> Floats:
        choices = np.ascontiguousarray(choices, np.int32)

        def along(step: int) -> Floats:
            totals, stacks = np.zeros(choices.size), np.empty((choices.size + 1, 2), np.int32)
            sums, tops = np.zeros((choices.size + 1, 2)), np.empty((choices.max() + 1, 2), np.int32)
            for tree, shares in zip(self.trees, self.together, strict=True):
                tops[:] = -1
                _sweep(tree, shares, self.masses, choices, step, tops, stacks, sums, totals)
            return totals.reshape(choices.shape)

        work = _STEPS_PER_VISIT * choices.size * len(self.trees) * (len(steps) - 1)
        affinities: Floats = np.sum(map_threads(along, steps, work), axis=0) / len(self.trees)
        return affinities

    def affinity_to(self, shares: Floats) -> Floats:
        """Return each point's mean probability to the points with `shares`, if none is noise."""
        weighted = replace(self, membership=np.ones(len(shares)), weights=shares.astype(float))
        affinities: Floats = (
            weighted.affinities(np.zeros((len(shares), 1), np.int32))[:, 0] + shares
        )
        return affinities

    def by_cluster(self, labels: Ints, anywhere: bool = False) -> Floats:
        """Return the expected number of ordered pairs that belong together, for labels from -1 up.

        A pair starts in the cluster, and ends there too unless it may end `anywhere`.
        """
        affinities = self.affinities((0 * labels if anywhere else labels)[:, None])[:, 0]
        ends = self.masses * affinities + 2 * self.among_repeats
        return np.bincount(labels + 1, ends).astype(float)

    def expected_within(self, labels: Ints) -> float:
        """Return the expected number of pairs that share a cluster and belong together."""
        others = self.masses @ self._swept(labels[:, None], (1,))[:, 0]  # meets each pair once
        return float(others + self.among_repeats @ (labels != NOISE))

    def expected_ari(self, labels: Ints, most_chance: float = 0.5) -> float:
        """Return the posterior expected adjusted Rand index (PEAR; Fritsch and Ickstadt, 2009).

        The index is 0 for one cluster, and erratic where one cluster holds nearly everything. So
        the share of the pairs that agree by chance is held at `most_chance`, at which one half
        makes a pair worth joining exactly if it more likely belongs together than not.
        """
        shared = _pairs(np.bincount(labels + 1, self.weights)[1:])
        chance = shared * min(self.expected / self.count, most_chance)
        # A sliver of a pair that is always right keeps the index defined where no pair is likely.
        best = (self.expected + shared) / 2 + _SURE
        return (self.expected_within(labels) + _SURE - chance) / (best - chance)

    def given(self, labels: Ints) -> "Pairs":
        """Return probabilities that trust a partition as much as all the trees together."""
        order, n, count = labels.argsort(), len(labels), len(self.trees)
        is_inside = (np.diff(labels[order]) == 0) & (labels[order[1:]] != NOISE)
        links = np.argsort(~is_inside)
        trees = [*self.trees, Tree.of(merges_along(order[links], order[links + 1], n))]
        together = [
            each * (count + 1) / (2 * count) for each in (*self.together, count * is_inside[links])
        ]
        return Pairs(trees, together, np.maximum(self.membership, labels != NOISE), self.weights)

    def break_even(self, score: float) -> float:
        """Return the P above which joining a pair raises an index that stands at `score`."""
        chance = min(self.expected / self.count, 0.5)
        return chance + score * (0.5 - chance)


def _pairs(sizes: Floats | Ints) -> float:
    return float(np.sum(sizes * (sizes - 1)) / 2)


@kernel
def _sweep(
    tree: Tree,
    together: Floats,
    masses: Floats,
    choices: Ints,
    step: int,
    tops: Ints,
    stacks: Ints,
    sums: Floats,
    totals: Floats,
) -> None:
    """Add each point's affinity to the members that come before it, in one direction.

    Each cluster has a stack of the merges that join its earlier members to the latest point.
    `tops` holds its top and that point's place, `stacks` each item's merge and the item below,
    and `sums` the item's mass and the affinity of it and all below.
    """
    order, ancestors, width = tree.order, tree.ancestors, choices.shape[1]
    for visit in range(len(order)):
        place = visit if step > 0 else len(order) - 1 - visit
        point = order[place]
        for column in range(width):
            cluster, item = choices[point, column], point * width + column
            if cluster < 0:
                continue
            top, before = tops[cluster, 0], tops[cluster, 1]
            if before >= 0:
                merge = last_merge(ancestors, min(before, place), max(before, place))
                mass = masses[order[before]] if choices[order[before], 0] == cluster else 0.0
                while top >= 0 and stacks[top, 0] < merge:
                    mass, top = mass + sums[top, 0], stacks[top, 1]
                stacks[item, 0], stacks[item, 1], sums[item, 0] = merge, top, mass
                sums[item, 1] = mass * together[merge] + sums[top, 1]
                totals[item], top = totals[item] + sums[item, 1], item
            tops[cluster, 0], tops[cluster, 1] = top, place
