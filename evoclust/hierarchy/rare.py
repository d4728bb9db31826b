"""Find the groups that are too rare for a sample to have shown them."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.hierarchy.learning import RESOLVED
from evoclust.hierarchy.model import Model
from evoclust.hierarchy.placement import Anchors
from evoclust.relation import Relation

_LINKS, _ROUNDS, _MOST_SEARCHED, _SAMPLED_OF_EACH = 8, 3, 20_000, 24
_DENSER = 2  # how many times as close a hotspot's members lie as the noise around it
_FRINGE = 4  # how many times as far out as its members a cluster's fringe reaches
_SAME = 0.8  # the share of each other that a group and its cluster hold
_NEARLY_NOISE = 0.995  # of the outlier score at which an entity is noise


def rare_groups(model: Model, entities: Anchors) -> tuple[int, ...]:
    """Return some members of each isolated group that is not yet a cluster.

    Its few sampled points may pass for noise, for a cluster's tail or for part of a tiny cluster.
    A group holds all its members' nearest neighbours. A gap parts it from the clusters, and from
    the other outliers too unless it is far denser.
    """
    relation, first = model.relation, model.relation.distinct()[0]
    labels = entities.labels[first] + 1
    sizes, sampled = np.bincount(labels), np.bincount(labels, model.point_of[first] >= 0)
    is_far = entities.scores[first] > _NEARLY_NOISE * entities.ratio
    outliers = first[is_far | (sampled < 3 * RESOLVED)[labels]]
    farthest = np.argsort(-entities.scores[outliers], kind="stable")[:_MOST_SEARCHED]
    searched = outliers[np.sort(farthest)]
    if len(searched) <= _LINKS or relation.edges is not None:
        return ()
    group_of, reaches = _closed_groups(relation.subset(searched))
    reaches **= entities.power
    clustered, found = np.setdiff1d(model.sample.entities, searched), list[int]()
    for group in np.unique(group_of[group_of != NOISE]):
        members, reach = searched[group_of == group], np.median(reaches[group_of == group])
        shared = np.bincount(entities.labels[members] + 1, minlength=len(sizes))
        is_cluster = (shared > _SAME * np.maximum(sizes, len(members)))[1:].any()
        if is_cluster or np.count_nonzero(model.point_of[members] >= 0) >= RESOLVED:
            continue
        some = members[:_SAMPLED_OF_EACH]
        if np.median(entities.scores[some]) < _FRINGE * entities.ratio:
            others = first  # those that were placed in a cluster may surround a patch of its fringe
        elif _DENSER * reach >= np.median(reaches):
            others = np.append(clustered, outliers)
        else:
            others = clustered
        outside = others[~np.isin(others, members)]
        gap = relation.block(some[:4], outside).min(initial=np.inf) ** entities.power
        if gap > entities.ratio * reach:
            found += some.tolist()
    return tuple(found)


def _closed_groups(relation: Relation) -> tuple[Ints, Floats]:
    """Return each entity's group that no neighbour list leaves, or -1, and how far its list goes.

    Nobody lists a group's outermost members, so it takes those with half their list in it.
    """
    heads, lengths = relation.neighbours(_LINKS)
    links = np.ones(heads.size), heads.ravel(), np.arange(0, heads.size + 1, _LINKS)
    graph = sparse.csr_array(links, [len(relation)] * 2)
    group_of = csgraph.connected_components(graph, connection="strong")[1]
    leaving = np.bincount(group_of, (group_of[heads] != group_of[:, None]).any(axis=1))
    is_closed = (leaving == 0) & (np.bincount(group_of) > _LINKS)
    group_of = np.where(is_closed[group_of], group_of, NOISE)
    for _ in range(_ROUNDS):
        listed = np.sort(group_of[heads], axis=1)
        group_of = np.where(listed[:, _LINKS // 2] == listed[:, -1], listed[:, -1], NOISE)
    return group_of, lengths[:, -1].copy()
