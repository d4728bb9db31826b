"""Place entities among labelled ones, and score how far each lies out."""

from dataclasses import dataclass, replace

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.hierarchy.dendrogram import Dendrogram
from evoclust.hierarchy.model import Model
from evoclust.hierarchy.sample import FAR
from evoclust.relation import Neighbours

_SPACING_RANK, _LEAST_RATIO = 4, 1.25


@dataclass(frozen=True)
class Anchors:
    """Labelled entities, beside which others can be placed.

    Attributes:
        labels: Each one's cluster, or -1.
        scores: Its outlier score.
        spacings: The distance from it, in the relation, at which another's score reaches 1.
        ratio: The score above which an entity is noise.
        power: What a ratio of distances is raised to, to give a score.
    """

    labels: Ints
    scores: Floats
    spacings: Floats
    ratio: float
    power: float

    def place(self, lists: Neighbours) -> tuple[Ints, Floats]:
        """Return the nearest anchor of the label that each list votes for, and an outlier score."""
        indices, distances = lists
        labels, chosen = self.labels.take(indices), np.zeros(len(indices), int)
        split = np.flatnonzero((labels != labels[:, :1]).any(axis=1) & (distances[:, 0] < np.inf))
        votes = (distances[split, :1] + 1e-150) / (distances[split] + 1e-150)
        agrees = labels[split, :, None] == labels[split, None]
        chosen[split] = np.einsum("ijk,ik->ij", agrees, votes ** (2 * self.power)).argmax(axis=1)
        everyone = np.arange(len(indices))
        anchors, away = indices[everyone, chosen].clip(0), distances[everyone, chosen]
        beyond = np.full(len(away), np.inf)
        np.divide(away, self.spacings.take(anchors), out=beyond, where=away < np.inf)
        beyond **= self.power
        return anchors, np.maximum(self.scores.take(anchors), beyond)


def place_entities(model: Model, tree: Dendrogram) -> tuple[Ints, Anchors]:
    """Return the point that each entity follows, and the entities as anchors."""
    points, point_of = _points_as_anchors(model, tree), model.point_of.copy()
    scores = points.scores.take(point_of)
    rest, lists = model.unsampled
    point_of[rest], scores[rest] = points.place(lists)
    labels = np.where(scores > points.ratio, NOISE, points.labels.take(point_of))
    return point_of, replace(
        points, labels=labels, scores=scores, spacings=points.spacings.take(point_of)
    )


def _points_as_anchors(model: Model, tree: Dendrogram) -> Anchors:
    sample, everyone = model.sample, np.arange(len(model.sample))
    (indices, lengths), hosts = sample.lists, tree.labels(tree.is_cut)
    is_member = ~tree.is_noise | (tree.parents == everyone)
    sizes = np.bincount(hosts, is_member).astype(int)[hosts]
    own = lengths[everyone, (sizes - 1).clip(1, _SPACING_RANK) - 1] + 1e-12
    own[is_member & (sizes == 1)] /= 16  # repeats have no spread, but may be mistyped

    by_host = np.flatnonzero(is_member)[np.lexsort([own[is_member], hosts[is_member]])]
    typical = own[by_host[hosts[by_host].searchsorted(hosts) + sizes // 2]]
    spacings = np.where(is_member, np.maximum(own, typical), typical)
    # Each member, placed beside its nearest, shows how far out a true member may lie.
    tried = is_member & (sizes > _SPACING_RANK)
    trials = np.log(np.append(lengths[tried, 0] / spacings[indices[tried, 0]], 1) + 1e-3)
    usual, rare = np.quantile(trials, [0.5, 0.99])
    ratio = float(np.clip(np.exp(rare + (rare - usual) / 2), _LEAST_RATIO, 10))
    # A tiny cluster says little of its spread, so it reaches halfway to the next entity, in logs.
    next_out = lengths[everyone, (sizes - 1).clip(max=_SPACING_RANK)]
    is_tiny = is_member & (sizes <= _SPACING_RANK)
    spacings[is_tiny] = np.maximum(spacings, np.sqrt(own * next_out) / ratio)[is_tiny]

    lone = np.flatnonzero(~is_member)
    own[lone] = np.maximum(own[lone], sample.distances(lone, tree.parents[lone]))
    # The model, and not one limit, decides what is noise: bend the scores to its side of the ratio.
    bent = np.where(tree.is_noise, 8, -8)
    scores = ratio * (1 + (own / typical / ratio).clip(1e-20, 1e20) ** bent) ** (1 / bent)
    scores = np.where(tree.is_noise, scores * (1 + 1e-9), scores)
    scores[tree.is_noise & (lengths[:, 0] == FAR)] = np.inf
    labels = np.where(tree.is_noise, NOISE, hosts)
    return Anchors(
        labels, scores, sample.unit * spacings ** (1 / sample.power), ratio, sample.power
    )
