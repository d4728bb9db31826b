"""Bend a partition to what is known of some entities, so that their neighbours follow them."""

from typing import Any

import numpy as np
from scipy import sparse

from evoclust._support.arrays import NOISE, Floats, Ints, noise_apart
from evoclust._support.forest import follow
from evoclust.hierarchy.cuts import Cut
from evoclust.hierarchy.discriminant import discriminate
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.model import Model
from evoclust.hierarchy.neighbour_graph import memberships

_SURE, _CANDIDATES = 0.85, 4
_LINKS, _STEPS, _GOING_ON, _CLASSES_AT_ONCE = 15, 60, 0.95, 128


def steer(model: Model, knowledge: Knowledge) -> Cut:
    """Return a partition that meets the knowledge.

    Known groups that the model would put together become one class, unless they must be apart.
    The classes then share out the clusters that hold them, and those that may well be theirs.
    """
    base, pairs = model.best.labels, model.pairs
    seeds, first = np.unique(model.point_of[knowledge.entities], return_index=True)
    groups = knowledge.groups[first]
    # Noise that is only known to be apart from others already is.
    is_kept = (base[seeds] != NOISE) | knowledge.needs_cluster[groups]
    if not is_kept.any():
        return model.best
    seeds, classes = seeds[is_kept], _classes(model, knowledge)[groups[is_kept]]
    classes = np.unique(classes, return_inverse=True)[1]
    candidates, odds, together = _spread(model, seeds, classes)

    clusters = np.unique(noise_apart(base), return_inverse=True)[1]
    likely = (np.bincount(clusters, together) / np.bincount(clusters))[clusters]
    doubt = _chance_of_other_classes(base, seeds, knowledge)
    # A seed takes its cluster along if it surely belongs there, or if there is no other class.
    mates = np.bincount(clusters, pairs.masses)[clusters] - pairs.masses
    own = pairs.affinities(clusters[:, None])[:, 0] / (mates + 1e-9)
    follows = np.isin(clusters, clusters[seeds[own[seeds] >= _SURE * doubt**0.5]])
    follows |= np.where(base == NOISE, likely * pairs.membership - 0.1, likely - 0.003) > doubt / 2
    follows[seeds], candidates[seeds] = True, classes[:, None]
    points, labels = model.sample.wide[follows], base.copy()
    won = discriminate(points, pairs.weights[follows], candidates[follows], odds[follows])
    labels[follows] = base.max() + 1 + won
    return Cut(labels, model.best.tree)


def _chance_of_other_classes(base: Ints, seeds: Ints, knowledge: Knowledge) -> float:
    """Guess how likely it is that the data holds classes of which no member is known.

    Seeds that are alone in their cluster show how much of the known classes the seeds have missed
    (Good, 1953). What lies in clusters without a seed beyond that share is of other classes.
    """
    known = int(np.count_nonzero(knowledge.classes != NOISE))
    unseeded = np.mean(~np.isin(base, base[seeds]) & (base != NOISE))
    missed = np.mean(np.bincount(base[seeds] + 1)[base[seeds] + 1] == 1)
    return float(min(1, max(0, unseeded - missed) + 1 / max(1, known) ** 3))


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


def _spread(model: Model, seeds: Ints, classes: Ints) -> tuple[Ints, Floats, Floats]:
    """Return each point's likeliest classes, their odds, and its mean P to the first one's seeds.

    P cannot tell apart the classes within one cluster. So a class also counts by how often random
    walks from its seeds visit a point, as in label spreading (Zhou et al., 2004).
    """
    n, (step, degrees) = len(model.sample), _walk(model)
    candidates, odds, together = np.empty((n, 0), int), np.empty((n, 0)), np.empty((n, 0))
    for start in range(0, classes.max() + 1, _CLASSES_AT_ONCE):
        is_now = (start <= classes) & (classes < start + _CLASSES_AT_ONCE)
        shares = np.zeros((n, classes[is_now].max() + 1 - start), np.float32)
        shares[seeds[is_now], classes[is_now] - start] = 1
        shares /= shares.sum(axis=0)
        likely = np.column_stack([model.pairs.affinity_to(column) for column in shares.T])
        visits = sources = shares / degrees[:, None]
        for _ in range(_STEPS):
            visits = sources + _GOING_ON * (step @ visits)
        scores = (likely + 0.01) * np.sqrt(visits + 1 / n)
        numbers = np.broadcast_to(start + np.arange(shares.shape[1]), shares.shape)
        odds = np.hstack([odds, scores])
        best = np.arange(n)[:, None], np.argsort(-odds)[:, :_CANDIDATES]
        odds = odds[best]
        candidates = np.hstack([candidates, numbers])[best]
        together = np.hstack([together, likely])[best]
    return candidates, odds, together[:, 0]


def _walk(model: Model) -> tuple[Any, Floats]:
    """Return the steps of a walk that seldom crosses a valley, and each point's degree."""
    (heads, lengths), n = model.sample.lists, len(model.sample)
    tails, ranks = np.nonzero(heads[:, :_LINKS] != np.arange(n)[:, None])
    near = memberships(lengths[:, :_LINKS])[tails, ranks] + 1e-3
    weights = near * (model.pairs.between(tails, heads[tails, ranks]) + 1e-3)
    links = sparse.csr_array((weights, (tails, heads[tails, ranks])), (n, n), np.float32)
    degrees = (links + links.T).sum(axis=1) + 1e-12
    return sparse.diags_array(1 / degrees) @ (links + links.T), degrees
