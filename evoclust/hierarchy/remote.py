"""Keep a few remote points from changing how the others are judged.

One mistyped value, or a code such as 9999, would dominate every mean and every axis, and make
all the other points look like one cluster.
"""

import numpy as np

from evoclust._support.arrays import Ints
from evoclust.hierarchy.linkage import merges_along
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.sample import Sample
from evoclust.hierarchy.tree import Tree

_MOST_REMOTE = 0.1  # a larger group is evidence of how far apart this data's clusters lie
_FEWEST_POINTS = 30
_GAP = 3  # as a ratio of radii; beyond it, a point is farther from the others than any two of those
_REACH = 10  # how many times as far out as most points a gap is sought


def central_entities(sample: Sample) -> Ints:
    """Return the entities inside the first wide gap in the distances from the medoid, or all.

    Outliers of all magnitudes leave no wide gap. If they go very far out, the widest will do.
    """
    everyone = np.arange(len(sample))
    radii = sample.distances(np.full(len(sample), sample.to_others[0].argmin()), everyone)
    outer = np.sort(radii)[-1 - int(_MOST_REMOTE * len(radii)) :]
    # A network has no mistyped distances, and its walks draw each community together.
    if len(sample) < _FEWEST_POINTS or sample.is_network or not outer[0]:
        return sample.entities
    gaps = (outer[1:] / outer[:-1]).clip(max=_GAP) * (outer[:-1] <= _REACH * outer[0])
    has_remote = gaps.max() == _GAP or outer[-1] > _GAP * _REACH * outer[0]
    return sample.entities[radii <= outer[gaps.argmax()]] if has_remote else sample.entities


def with_remote(central: Pairs, points: Ints, whole: Pairs) -> Pairs:
    """Return the probabilities of `central` for some `points`, and of `whole` among any others."""
    trees, together = [], []
    for inner, inside, outer, outside in zip(
        central.trees, central.together, whole.trees, whole.together, strict=True
    ):
        remote = outer.order[~np.isin(outer.order, points)]
        merges = outer.joining(remote[:-1], remote[1:])
        ranked = merges.argsort()
        leaves = points[inner.order[inner.starts[inner.children]]]
        last = np.c_[points[: min(1, len(remote))], remote[:1]]
        links = np.vstack([leaves, np.c_[remote[:-1], remote[1:]][ranked], last])
        trees.append(Tree.of(merges_along(links[:, 0], links[:, 1], len(outer.order))))
        together.append(np.concatenate([inside, outside[merges[ranked]], np.zeros(len(last))]))
    membership = whole.membership.copy()
    membership[points] = central.membership
    return Pairs(trees, together, membership, whole.weights)
