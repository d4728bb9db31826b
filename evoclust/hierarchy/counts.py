"""The best partition into a given number of clusters."""

from collections.abc import Iterator

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust.hierarchy.cuts import Cut, choices_of
from evoclust.hierarchy.dendrogram import dendrogram
from evoclust.hierarchy.model import Model

_SURELY_APART, _ROUNDS = 0.9, 4


def with_count(model: Model, count: int) -> Cut:
    """Return the partition into `count` clusters that has the most merit, of a few.

    That would always join the smallest of clusters that are surely apart, so the nearest of those
    are joined instead.
    """
    if count == 1 and (model.best.labels == NOISE).all():
        return Cut(np.zeros_like(model.best.labels), model.best.tree)
    tree = dendrogram(model, model.best)
    is_cut = _highest(tree.priorities, count - 1)
    first, changed = Cut(tree.partition(is_cut), model.best.tree), is_cut != tree.is_cut
    if (tree.apart[changed] > _SURELY_APART).all():
        return first
    rivals = [cut for cut in _candidates(model, count) if len(set(cut.labels) - {NOISE}) == count]
    return max(rivals, key=lambda cut: _merit(model, cut.labels), default=first)


def _merit(model: Model, labels: Ints) -> float:
    """Add a Dirichlet prior on the sizes to the index, which alone makes up a count with scraps."""
    sizes = np.bincount(labels + 1, model.pairs.weights)[1:]
    sizes = sizes[sizes > 0]
    return model.pairs.expected_ari(labels) + float(np.log(sizes / sizes.mean()).mean())


def _candidates(model: Model, count: int) -> Iterator[Cut]:
    """Cut each tree by its links' priority, and by one that favours large clusters."""
    for tree in model.pairs.trees:
        links = dendrogram(model, Cut(model.best.labels, tree))
        for favour in 1, np.sqrt(links.sums_below(model.pairs.masses)):
            labels = links.partition(_highest(links.priorities * favour, count - 1))
            yield Cut(_reassigned(model, labels), tree)


def _highest(priorities: Floats, count: int) -> Bools:
    ranks = np.argsort(-priorities, kind="stable").argsort()
    return (ranks < count) & (priorities > 0)


def _reassigned(model: Model, labels: Ints) -> Ints:
    """Move each point to the cluster nearby with the highest mean P, as k-means would."""
    pairs, is_noise = model.pairs, labels == NOISE
    for _ in range(_ROUNDS):
        choices = choices_of(labels, model.sample.lists.indices)
        affinities = pairs.affinities(choices)
        affinities[:, 0] += pairs.masses
        means = affinities / (np.bincount(choices[:, 0], pairs.masses)[choices] + 1e-9)
        means[(choices == NOISE) | np.isin(choices, choices[is_noise, 0])] = -1
        moved = np.take_along_axis(choices, means.argmax(axis=1)[:, None], axis=1)[:, 0]
        labels = np.where(is_noise, NOISE, moved)
    return labels
