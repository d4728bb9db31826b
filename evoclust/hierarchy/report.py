"""How far to trust a clustering, and its coarser and finer levels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust.hierarchy.answer import Answer
from evoclust.hierarchy.cuts import Cut
from evoclust.hierarchy.dendrogram import Dendrogram, dendrogram
from evoclust.operators.labels import rgf_reorder

# A level must differ from the one before it by this factor in the pairs that it joins.
_LEAST_CHANGE, _MOST_CHANGE = 1.12, 1.6
_LEVELS_EACH_WAY, _LEAST_DOUBT = 2, 0.05


@dataclass(frozen=True, eq=False)
class Report:
    """What the model says of the entities' `labels`, wherever those came from."""

    answer: Answer
    labels: Ints

    @cached_property
    def confidence(self) -> float:
        """The expected adjusted Rand index, by the data alone."""
        return self._expected_ari(self.labels)

    @cached_property
    def level_confidences(self) -> list[float]:
        """The same for each level."""
        return [self._expected_ari(level) for level in self.levels]

    def _expected_ari(self, labels: Ints) -> float:
        pairs, labels = self.answer.model.pairs, self._of_points(labels)
        most_chance = 1.0 if len(np.unique(labels[labels != NOISE])) > 1 else 0.5
        return float(np.clip(pairs.expected_ari(labels, most_chance), 0, 1))

    @cached_property
    def probabilities(self) -> Floats:
        """The probability that each entity belongs with another of its cluster; 0 for noise."""
        pairs, labels = self.answer.model.pairs, self._of_points(self.labels)
        sizes = np.bincount(labels + 1, pairs.masses)[labels + 1]
        repeats = pairs.masses - pairs.membership
        mates = pairs.affinities(labels[:, None])[:, 0] + repeats + 1e-9
        of_points = pairs.membership * mates / (sizes - pairs.membership + 1e-9)
        return np.where(self.labels == NOISE, 0, of_points.clip(0, 1)[self._points])

    @cached_property
    def cluster_confidences(self) -> Floats:
        """Each cluster's expected F-measure over pairs: it is pure, and leaves nobody out."""
        pairs, labels = self.answer.model.pairs, self._of_points(self.labels)
        sizes = np.bincount(labels + 1, pairs.weights)
        claimed = sizes * (sizes - 1) + pairs.by_cluster(labels, anywhere=True)
        confidences = (2 * pairs.by_cluster(labels) / claimed.clip(1e-9)).clip(0, 1)[1:]
        return np.pad(confidences, (0, self.labels.max() - labels.max()))  # those never sampled

    @cached_property
    def levels(self) -> list[Ints]:
        """Up to five nested labellings, coarse to fine, of which one is `labels`."""
        tree = self._dendrogram
        order = tree.by_priority
        joins = order[tree.is_cut[order]][::-1]
        is_open = ~tree.is_cut & ~tree.is_noise & (tree.apart > _LEAST_DOUBT)
        coarser = self._steps(joins[:-1], tree.priorities[joins])
        finer = self._steps(splits := order[is_open[order]], np.append(tree.priorities[splits], 0))
        return [*map(self._labelled, coarser[::-1]), self.labels, *map(self._labelled, finer)]

    def _steps(self, links: Ints, priorities: Floats) -> list[Bools]:
        """Flip `links` in turn, and stop where their priority changes most within each stride."""
        tree, weights = self._dendrogram, self.answer.model.sample.weights
        gaps = np.abs(np.diff(np.log(priorities + 1e-3 * priorities.max(initial=0) + 1e-300)))
        if not len(links):
            return []
        counts = np.union1d(
            np.geomspace(1, len(links), 48).round(), 1 + gaps.argsort()[-16:]
        ).astype(int)
        cuts = [
            tree.is_cut ^ (np.bincount(links[:count], minlength=len(weights)) > 0)
            for count in (0, *counts)
        ]
        joined = np.log(
            [np.square(np.bincount(tree.partition(cut) + 1, weights)[1:]).sum() for cut in cuts]
        )
        changes, steps, reached = np.abs(joined[1:] - joined[0]), list[Bools](), 0.0
        for step in range(_LEVELS_EACH_WAY):
            if not (is_new := changes >= reached + np.log(_LEAST_CHANGE)).any():
                break
            stride = max(changes[is_new].min(), reached + np.log(_MOST_CHANGE) * (1 + 3 * step))
            best = int(np.where(is_new & (changes <= stride), gaps[counts - 1], -1).argmax())
            steps, reached = [*steps, cuts[best + 1]], changes[best]
        return steps

    def _labelled(self, is_cut: Bools) -> Ints:
        """Return the entities' labels for other cuts, nested with `labels`."""
        tree, own = self._dendrogram, self._of_points(self.labels)
        level, is_member = tree.labels(is_cut), own != NOISE
        # An entity whose point lies in another cluster goes with any point of its own.
        of_cluster = len(own) + np.arange(self.labels.max() + 1)
        of_cluster[own[is_member]] = level[is_member]
        labels = np.where(
            own[self._points] == self.labels, level[self._points], of_cluster[self.labels]
        )
        return rgf_reorder(np.where(self.labels == NOISE, NOISE, labels))

    @cached_property
    def _dendrogram(self) -> Dendrogram:
        model = self.answer.model
        return dendrogram(model, Cut(self._of_points(self.labels), model.best.tree))

    @property
    def _points(self) -> Ints:
        return self.answer.placement[0]

    def _of_points(self, labels: Ints) -> Ints:
        return labels.take(self.answer.model.sample.entities)
