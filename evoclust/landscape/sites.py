"""Treat entities at distance zero as one site, so that repeated rows do not look like clusters."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evoclust.arrays import Floats, Ints
from evoclust.relation import Relation

# Fewer sites than this cannot show a valley, so their repeats are all there is to cluster.
_FEWEST_SITES = 6


class Sites(NamedTuple):
    """The site of each entity, and the nearest other sites of each site."""

    site_of: Ints
    neighbours: Ints
    distances: Floats


def find_sites(relation: Relation, k: int) -> Sites:
    """Return the distinct entities with up to `k` neighbours each, padded as the relation pads."""
    plain = Sites(np.arange(len(relation)), *relation.neighbours(k))
    sites = plain
    # A list shows only `k` of an entity's repeats, so one round may not find them all.
    while sites.distances.size and not sites.distances[:, 0].all():
        twins, places = np.nonzero(sites.distances == 0)
        links = np.ones(len(twins), bool), (twins, sites.neighbours[twins, places])
        count, merged = connected_components(coo_array(links, shape=[len(sites.neighbours)] * 2))
        if count < _FEWEST_SITES:
            return plain
        site_of = merged[sites.site_of]
        _, entities = np.unique(site_of, return_index=True)
        sites = Sites(site_of, *_neighbours_among(relation, entities, k))
    return sites


def _neighbours_among(relation: Relation, entities: Ints, k: int) -> tuple[Ints, Floats]:
    if relation.features is not None:
        return Relation(relation.features[entities], relation.metric).neighbours(k)
    place = np.full(len(relation), -1, np.int32)
    place[entities] = np.arange(len(entities))
    known = relation.neighbours(k)
    neighbours, distances = place[known.indices[entities]], known.distances[entities]
    # A matrix is not copied: only the lists that hold a dropped entity are made again.
    stale = np.flatnonzero((neighbours < 0).any(axis=1))
    k = min(k, len(entities) - 1)
    for some, block in relation.blocks(entities[stale], entities):
        rows = place[some]
        block[np.arange(len(rows)), rows] = np.inf
        nearest = np.argpartition(block, k - 1)[:, :k]
        nearest = np.take_along_axis(nearest, np.take_along_axis(block, nearest, 1).argsort(), 1)
        distances[rows, :k] = np.take_along_axis(block, nearest, 1)
        neighbours[rows, :k] = np.where(distances[rows, :k] < np.inf, nearest, rows[:, None])
    return neighbours[:, :k], distances[:, :k]
