"""Partitions with a high expected adjusted Rand index."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust._support.kernels import kernel, map_threads
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.tree import Across, Tree

_RIVALS = [0, 1, 3, 7, 15]  # the ranks of the neighbours to whose clusters a point may move
_FIRST_THRESHOLD, _LEAST_THRESHOLD = 0.45, 0.3
SCRAP_SHARE, _CLUMP_SIZE, _CLUMP_SHARE = 0.1, 10, 0.02
# The mean P needed to stay a cluster. Reachability cannot show a triple, so a fifth may be lacking.
_SURE_SCRAP, _SURE_CLUMP = 0.8, 0.85
_SCRAP_ROUNDS, _TEMPERATURE = 20, 0.07


class Cut(NamedTuple):
    """A partition of the points, in which -1 is noise, and the tree that it began as a cut of."""

    labels: Ints
    tree: Tree


def weigh_trees(pairs: Pairs) -> Pairs:
    """Give more say to the trees that suit the data, which shows in how good a cut they expect."""
    scores = np.empty(len(pairs.trees))
    for place, (tree, together) in enumerate(zip(pairs.trees, pairs.together, strict=True)):
        cut = np.where(
            pairs.membership > _FIRST_THRESHOLD,
            best_cut(tree, together, pairs.masses, _FIRST_THRESHOLD),
            NOISE,
        )
        scores[place] = replace(pairs, trees=[tree], together=[together]).expected_ari(cut)
    says = np.exp((scores - scores.max()) / _TEMPERATURE)
    return replace(pairs, together=list(np.array(pairs.together) * (says / says.mean())[:, None]))


def best_partition(pairs: Pairs, neighbours: Ints) -> Cut:
    """Return the best cut of any tree, after moving single points.

    The index is a ratio, which Dinkelbach's method (1967) maximises through a sum with a threshold.
    """
    work = 100 * len(neighbours) * len(pairs.trees)
    shares = map_threads(lambda tree: pairs.across(Across.of(tree, pairs.trees)), pairs.trees, work)
    threshold = _FIRST_THRESHOLD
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
    labels = _without_scraps(pairs, labels, neighbours)
    is_member = pairs.membership > threshold
    # Amid noise, a point would have been a member of some small group, not of a distant cluster.
    is_member &= is_member[neighbours[:, :2]].any(axis=1) | (pairs.weights > 1)
    is_member &= np.bincount(labels, pairs.weights * is_member)[labels] > 1
    return Cut(_without_clumps(pairs, np.where(is_member, labels, NOISE)), pairs.trees[best])


def _without_clumps(pairs: Pairs, labels: Ints) -> Ints:
    """Dissolve the doubtful, tiny clusters that noise forms by chance beside far larger ones."""
    sizes = np.bincount(labels + 1, pairs.weights)
    is_tiny = sizes < min(_CLUMP_SIZE, _CLUMP_SHARE * sizes[1:].max(initial=0))
    if not 0 < sizes[1:] @ is_tiny[1:] < sizes[0]:  # none, or too many for so little noise
        return labels
    is_doubtful = pairs.by_cluster(labels) < _SURE_CLUMP * sizes * (sizes - 1)
    return np.where((is_tiny & is_doubtful)[labels + 1], NOISE, labels)


def polish(pairs: Pairs, labels: Ints, neighbours: Ints, threshold: float) -> Ints:
    """Move each point to a neighbour's cluster, or to one of its own, where that gains most."""
    everyone = np.arange(len(labels))
    is_member = pairs.membership > threshold  # noise will leave, and so neither helps nor costs
    pairs, kept = replace(pairs, membership=pairs.membership * is_member), pairs.weights * is_member
    for turn in range(4):
        choices = choices_of(labels, neighbours)
        labels = choices[:, 0]
        sizes = np.bincount(labels, kept)[choices].astype(float)
        sizes[:, 0] -= kept
        gains = pairs.membership[:, None] * pairs.affinities(choices) - threshold * sizes
        gains[choices == NOISE] = -np.inf
        # Two that seek each other would swap places for ever. So half move at a time, and of two
        # lone points only the one with the higher label (Lu, Halappanavar and Kalyanaraman, 2015).
        is_lone = np.bincount(labels)[choices] == 1
        gains[is_lone & is_lone[:, :1] & (choices > labels[:, None])] = -np.inf
        best = gains.argmax(axis=1)
        alone = np.where(is_lone[:, 0], labels, len(labels) + everyone)
        moved = np.where(gains[everyone, best] > 0, choices[everyone, best], alone)
        labels = np.where(everyone % 2 == turn % 2, moved, labels)
    return labels


def _without_scraps(pairs: Pairs, labels: Ints, neighbours: Ints) -> Ints:
    """Give the points of scraps to the likeliest large cluster beside them.

    The index gains a trifle by leaving doubtful points out of a large cluster, but nobody would
    call them a cluster of their own. Those that more likely belong to no large cluster than to that
    one are noise, unless they surely belong together.
    """
    alone = len(labels) + np.arange(len(labels))
    mates = pairs.affinities(np.zeros((len(labels), 1), np.int32))[:, 0]
    for _ in range(_SCRAP_ROUNDS):  # each reaches only the points at a large cluster's edge
        choices = choices_of(labels, neighbours)
        masses = np.bincount(choices[:, 0], pairs.masses)[choices] + 1e-9
        affinities = pairs.affinities(choices)
        shares = affinities / masses
        is_sure = pairs.membership * (shares[:, 0] + pairs.masses / masses[:, 0]) > _SURE_SCRAP
        shares[(choices == NOISE) | ~is_scrap(masses[:, :1], masses, shares)] = 0
        labels = np.take_along_axis(choices, shares.argmax(axis=1)[:, None], axis=1)[:, 0]
        # A point on a border may list only one of the two clusters, so its other mates count too.
        belonging = np.maximum(shares.sum(axis=1), (mates - affinities[:, 0]) / masses.max())
        in_best, in_none = pairs.membership * shares.max(axis=1), 1 - pairs.membership * belonging
        is_stray = shares.any(axis=1) & (in_none > in_best)
        labels[is_stray] = np.where(is_sure, choices[:, 0], alone)[is_stray]
        if (is_stray | (labels == choices[:, 0])).all():
            break
    return labels


def is_scrap(mass: Floats, beside: Floats, together: Floats) -> Bools:
    """Tell whether a group is far smaller than the one beside it, and not clearly apart from it.

    The smaller it is, the less doubt it takes. The limit is about where joining them lowers the
    expected variation of information (Wade and Ghahramani, 2018).
    """
    return mass < beside * np.minimum(together**2, SCRAP_SHARE)


def choices_of(labels: Ints, neighbours: Ints) -> Ints:
    """Return each point's cluster, numbered from 0, and then its neighbours' other ones or -1."""
    labels = np.unique(labels, return_inverse=True)[1]
    choices = np.column_stack([labels, labels[neighbours[:, _RIVALS]]])
    for column in range(1, choices.shape[1]):
        choices[(choices[:, :column] == choices[:, column, None]).any(axis=1), column] = NOISE
    return choices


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
