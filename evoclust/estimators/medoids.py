"""Where each cluster lies: its medoid, its spread and its nearest cluster."""

import numpy as np
from scipy import sparse

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.relation import Relation

# A larger cluster's members are ranked by their distances to a few, and the best by those to many.
_MOST_EXACT, _FEW, _MANY = 500, 64, 2000


def find_medoids(relation: Relation, labels: Ints, weights: Floats) -> Ints:
    """Return each cluster's member with the least weighted sum of distances to the others.

    That is exact in a graph, where an absent link counts as twice the longest, and up to 500
    members. Beyond that the sums are estimated from a seeded sample.
    """
    order = np.argsort(labels, kind="stable")
    order = order[labels[order] != NOISE]
    clusters = np.split(order, np.cumsum(np.bincount(labels[order])))[:-1]
    clusters = [each[weights[each] > 0] if weights[each].any() else each for each in clusters]
    if relation.edges is None:
        return np.array([_medoid(relation, members, weights) for members in clusters], np.intp)
    tails, heads, lengths = _links(relation)
    far, is_inner = 2 * relation.largest or 1, labels[tails] == labels[heads]
    saved = np.bincount(tails, is_inner * weights[heads] * (far - lengths), len(labels))
    saved = saved + far * weights
    return np.array([members[saved[members].argmax()] for members in clusters], np.intp)


def _medoid(relation: Relation, members: Ints, weights: Floats) -> int:
    if len(members) <= _MOST_EXACT:
        return int(members[_sums(relation, members, members, weights[members]).argmin()])
    if len(members) <= _MANY:
        many, counts = members, weights[members]
    else:
        many, counts = _drawn(members, weights, _MANY), np.ones(_MANY)
    rough = _sums(relation, members, _drawn(members, weights, _FEW), np.ones(_FEW))
    best = members[np.argsort(rough, kind="stable")[: 2 * _FEW]]
    return int(best[_sums(relation, best, many, counts).argmin()])


def _drawn(members: Ints, weights: Floats, count: int) -> Ints:
    shares = weights[members] / weights[members].sum()
    return np.random.default_rng(0).choice(members, count, p=shares)


def _sums(relation: Relation, rows: Ints, columns: Ints, weights: Floats) -> Floats:
    sums = []
    for _, block in relation.blocks(rows, columns):
        if np.isinf(block.max()):
            np.minimum(block, 2 * relation.largest or 1, out=block)
        sums.append(block @ weights)
    return np.concatenate(sums)


def find_spreads(relation: Relation, labels: Ints, weights: Floats, medoids: Ints) -> Floats:
    """Return each cluster's mean distance to its medoid, over the members that have one."""
    members = np.flatnonzero(labels != NOISE)
    distances = relation.pairs(members, medoids[labels[members]])
    members, distances = members[distances < np.inf], distances[distances < np.inf]
    own, counts = labels[members], weights[members]
    spreads: Floats = np.bincount(own, counts * distances) / np.bincount(own, counts).clip(1e-300)
    return spreads


def find_nearest(relation: Relation, labels: Ints, medoids: Ints) -> tuple[Ints, Floats]:
    """Return the cluster with the nearest medoid, and that distance; -1 and infinity for none.

    In a graph it is the cluster that the most links lead to, with their mean length.
    """
    count = len(medoids)
    if count < 2:
        return np.full(count, NOISE), np.full(count, np.inf)
    if relation.edges is None:
        indices, distances = relation.subset(medoids).neighbours(1)
        nearest, away = indices[:, 0], distances[:, 0]
    else:
        tails, heads, lengths = _links(relation)
        own, other = labels[tails], labels[heads]
        crosses = (own != other) & (own != NOISE) & (other != NOISE)
        own, other, lengths = own[crosses], other[crosses], lengths[crosses]
        nearest = sparse.csr_array((np.ones(len(own)), (own, other)), (count, count)).argmax(axis=1)
        leads = other == nearest[own]
        links = np.bincount(own, leads, count)
        away = np.where(links, np.bincount(own, leads * lengths, count) / links.clip(1), np.inf)
    return np.where(away < np.inf, nearest, NOISE), away


def _links(relation: Relation) -> tuple[Ints, Ints, Floats]:
    edges = relation.edges.tocoo()
    lengths = relation.pairs(edges.row, edges.col)
    return edges.row[lengths < np.inf], edges.col[lengths < np.inf], lengths[lengths < np.inf]
