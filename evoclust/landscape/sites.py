"""Treat entities at distance zero as one site, so that repeated rows do not look like clusters."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evoclust._support.arrays import Floats, Ints
from evoclust.relation import Relation

# Fewer sites than this cannot show a valley, so their repeats are all there is to cluster.
_FEWEST_SITES = 6
_ROUNDING = 1e-7  # matrices computed through dot products put repeats about this far apart
_MOST_WITNESSES = 4096


class Sites(NamedTuple):
    """The site of each entity, and the nearest other sites of each site."""

    site_of: Ints
    neighbours: Ints
    distances: Floats


def find_sites(relation: Relation, k: int) -> Sites:
    """Return the distinct entities with up to `k` neighbours each, padded as the relation pads."""
    sites = plain = Sites(np.arange(len(relation)), *relation.neighbours(k))
    entities = plain.site_of
    # A list shows only `k` of an entity's repeats, so one round may not find them all.
    while (twins := _twins(relation, entities, sites)).nnz:
        count, merged = connected_components(twins, directed=False)
        if count < _FEWEST_SITES:
            return plain
        site_of = merged[sites.site_of]
        _, entities = np.unique(site_of, return_index=True)
        sites = Sites(site_of, *_neighbours_among(relation, entities, k))
    return sites


def _twins(relation: Relation, entities: Ints, sites: Sites) -> coo_array:
    """Link the neighbouring sites that are the same thing."""
    is_matrix = relation.features is None
    zero = _ROUNDING * _typical_distance(relation) if is_matrix else 0
    suspects = np.flatnonzero((sites.distances[:, :1] <= zero).any(axis=1))
    rows, places = np.nonzero(sites.distances[suspects] <= zero)
    first, second = suspects[rows], sites.neighbours[suspects[rows], places]
    if is_matrix and len(suspects):
        # Scores that saturate give 0 for things that differ, as their distances to others show.
        totals = np.zeros(len(relation))
        for some, block in relation.blocks(entities[suspects], _witnesses(relation)):
            totals[some] = block.sum(axis=1, where=block < np.inf)
        same = np.isclose(totals[entities[first]], totals[entities[second]], rtol=_ROUNDING, atol=0)
        first, second = first[same], second[same]
    return coo_array((np.ones(len(first), bool), (first, second)), shape=[len(entities)] * 2)


def _witnesses(relation: Relation) -> slice:
    return slice(None, None, 1 + len(relation) // _MOST_WITNESSES)


def _typical_distance(relation: Relation) -> float:
    distances = relation.block(slice(1), _witnesses(relation))
    return float(np.median(distances[distances < np.inf]))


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
