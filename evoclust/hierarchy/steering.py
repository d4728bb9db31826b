"""Bend a partition to what is known of some entities, so that their neighbours follow them."""

import numpy as np
from scipy import sparse

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.hierarchy.cuts import Cut
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.model import Model
from evoclust.hierarchy.neighbour_graph import memberships
from evoclust.hierarchy.tree import follow

_LINKS, _STEPS, _CLASSES_AT_ONCE = 15, 60, 128
_LEAST_TO_JOIN = 0.02
OPT: dict[str, float] = {}


def steer(model: Model, knowledge: Knowledge) -> Cut:
    """Return a partition that meets the knowledge.

    Known groups that the model would put together become one class, unless they must be apart.
    The classes then share out the clusters that hold them, and those that may well be theirs.
    """
    seeds, base = model.point_of[knowledge.entities], model.best.labels
    classes = _classes(model, knowledge)[knowledge.groups]
    seeds, first = np.unique(seeds, return_index=True)
    classes = classes[first]
    is_stray = (base[seeds] == NOISE) & (np.bincount(knowledge.groups) == 1)[
        knowledge.groups[first]
    ]
    is_stray &= (knowledge.classes == NOISE)[knowledge.groups[first]]
    if is_stray.all():  # noise that is only known to be apart from others already is
        return model.best
    seeds, classes = seeds[~is_stray], np.unique(classes[~is_stray], return_inverse=True)[1]

    won, together = _spread(model, seeds, classes)
    clusters = np.unique(
        np.where(base == NOISE, -1 - np.arange(len(base)), base), return_inverse=True
    )[1]
    is_claimed = np.bincount(clusters, together) / np.bincount(clusters) > np.where(
        knowledge.classes.max() >= 0, OPT.get("join", _LEAST_TO_JOIN), 0.5
    )
    is_claimed[clusters[seeds]] = True
    follows = is_claimed[clusters] & (base != NOISE)
    if np.any(knowledge.classes != NOISE):
        follows |= (base == NOISE) & (model.pairs.membership * together > OPT.get("noise", 0.1))
    labels = np.where(follows, base.max() + 1 + won, base)
    labels[seeds] = base.max() + 1 + classes
    return Cut(labels, model.best.tree)


def _classes(model: Model, knowledge: Knowledge) -> Ints:
    """Join the groups that share a cluster, likeliest first, unless they must be apart."""
    points, groups = model.point_of[knowledge.entities], knowledge.groups
    parents, is_classed = np.arange(len(knowledge.classes)), knowledge.classes != NOISE
    rivals: list[set[int]] = [set() for _ in parents]
    for first, second in knowledge.apart.tolist():
        rivals[first].add(second)
        rivals[second].add(first)

    clusters = model.best.labels[points]
    order = np.lexsort([model.best.tree.starts[points], clusters])
    first, second = np.hstack([[order[:-step], order[step:]] for step in range(1, 17)])
    is_open = (clusters[first] == clusters[second]) & (clusters[first] != NOISE)
    is_open &= (groups[first] != groups[second]) & ~(
        is_classed[groups[first]] & is_classed[groups[second]]
    )
    first, second = first[is_open], second[is_open]
    likeliest = np.argsort(-model.pairs.between(points[first], points[second]))
    for a, b in groups[np.column_stack([first, second])[likeliest]].tolist():
        while (a, b) != (parents[a], parents[b]):
            a, b = parents[a], parents[b]
        if a != b and b not in rivals[a] and not (is_classed[a] and is_classed[b]):
            parents[b], is_classed[a] = a, is_classed[a] or is_classed[b]
            rivals[a] |= rivals[b]
            for rival in rivals[b]:
                rivals[rival].add(a)
    return follow(parents)


def _spread(model: Model, seeds: Ints, classes: Ints) -> tuple[Ints, Floats]:
    """Return the class that each point follows, and its mean P to that class's seeds."""
    n, pairs = len(model.sample), model.pairs
    lists = model.sample.lists
    heads, lengths = lists.indices[:, :_LINKS], lists.distances[:, :_LINKS]
    tails = np.arange(n).repeat(heads.shape[1])
    is_link = tails != heads.ravel()
    tails, heads = tails[is_link], heads.ravel()[is_link]
    weights = (memberships(lengths).ravel()[is_link] + 1e-3) * (
        pairs.between(tails, heads) + 1e-3
    ) ** OPT.get("pw", 1)
    links = sparse.csr_array((weights, (tails, heads)), (n, n))
    links = links + links.T
    degrees = links.sum(axis=1) + 1e-12
    step = (sparse.diags_array(1 / degrees) @ links).astype(np.float32)
    best, won, together = np.full(n, -np.inf), np.zeros(n, int), np.zeros(n)
    for start in range(0, classes.max() + 1, _CLASSES_AT_ONCE):
        some = np.arange(start, min(start + _CLASSES_AT_ONCE, classes.max() + 1))
        sources = np.zeros((n, len(some)), np.float32)
        inside = np.isin(classes, some)
        sources[seeds[inside], classes[inside] - start] = 1
        counts = sources.sum(axis=0)
        likely = np.stack([pairs.affinity_to(column) for column in (sources / counts).T], 1)
        sources /= counts * degrees[:, None]
        reached = sources.copy()
        for _ in range(_STEPS):
            reached = sources + OPT.get("alpha", 0.95) * (step @ reached)
        scores = np.log(likely + OPT.get("eps", 0.01)) + OPT.get("mix", 0.5) * np.log(
            reached + OPT.get("floor", 1e-3) / n
        )
        column = scores.argmax(axis=1)
        is_better = scores[np.arange(n), column] > best
        best[is_better], won[is_better] = scores.max(axis=1)[is_better], some[column[is_better]]
        together[is_better] = likely[is_better, column[is_better]]
    return won, together
