"""The best partition into a given number of clusters."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.hierarchy.cuts import Cut, choices_of
from evoclust.hierarchy.dendrogram import Dendrogram, dendrogram
from evoclust.hierarchy.learning import RESOLVED
from evoclust.hierarchy.model import Model, knowing_count

_SURELY_APART, _SURE, _ROUNDS = 0.9, 0.9, 4
_HALVING = 0.4  # about what the index loses when a dominant cluster is cut in two


def with_count(model: Model, count: int) -> Cut:
    """Return the partition into `count` clusters that has the most merit, of a few.

    That would always join the smallest of clusters that are surely apart, so the nearest of those
    are joined instead.
    """
    labels, best = model.best
    if count == 1 and (labels == NOISE).all():
        return Cut(np.zeros_like(labels), best)
    own = dendrogram(model, model.best)
    first = Cut(_cut(own, own.priorities, count), best)
    is_sure = model.pairs.expected_ari(labels) > _SURE
    if is_sure and count <= own.is_cut.sum() and (own.apart[own.is_cut] > _SURELY_APART).all():
        return first
    doubt, counted = 1 - model.pairs.expected_ari(labels, 1), knowing_count(model, count)
    rivals = (cut for cut in _candidates(counted, count) if len({*cut.labels} - {NOISE}) == count)
    return max(
        [first, *rivals],
        key=lambda cut: _merit(counted, cut.labels, doubt) - _HALVING * _tears(model, cut.labels),
    )


def _tears(model: Model, labels: Ints) -> bool:
    """Tell whether a single entity leaves the largest cluster, which the index hardly minds."""
    own, weights = model.best.labels, model.pairs.weights
    sizes = np.bincount(own + 1, weights * (own != NOISE))[own + 1]
    was_member = sizes >= max(sizes.max(), RESOLVED)
    is_single = (labels != NOISE) & (np.bincount(labels + 1, weights)[labels + 1] < 2)
    return bool((was_member & is_single).any())


def _merit(model: Model, labels: Ints, doubt: float) -> float:
    """Add the entropy of the sizes to the index, which alone makes up a count with scraps.

    Its weight grows with the model's doubt, so that it splits no sure, large cluster.
    """
    sizes = np.bincount(labels + 1, model.pairs.weights)[1:]
    return model.pairs.expected_ari(labels) + doubt * float(entr(sizes / sizes.sum()).sum()) / 2


def _candidates(model: Model, count: int) -> Iterator[Cut]:
    """Yield the best partition, and each tree cut by priority and in favour of large clusters."""
    yield model.best
    for tree in model.pairs.trees:
        links = dendrogram(model, Cut(model.best.labels, tree))
        for favour in 1, np.sqrt(links.sums_below(model.pairs.masses)):
            yield Cut(_reassigned(model, _cut(links, links.priorities * favour, count)), tree)


def _cut(links: Dendrogram, priorities: Floats, count: int) -> Ints:
    ranks = np.argsort(-priorities, kind="stable").argsort()
    return links.partition((ranks < count - 1) & (priorities > 0))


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
