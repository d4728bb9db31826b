"""Draw the entities that the model reads, whatever the order of the rows."""

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.relation import Relation


def choose(
    relation: Relation, entities: Ints, weights: Floats, most: int, sure: Ints
) -> tuple[Ints, Floats]:
    """Return the places of about `most` of the entities, with those in `sure`, and their weights.

    This is priority sampling (Duffield, Lund and Thorup, 2007), whose result is like that of
    drawing from the repeated rows.
    """
    candidates = np.flatnonzero(weights > 0)
    if len(candidates) <= most:
        chosen, unit = candidates, min(1.0, float(np.quantile(weights[candidates], 0.1)))
    else:
        candidates = candidates[relation.cached(_canonical_key)[entities[candidates]].argsort()]
        priorities = weights[candidates] / (1 - np.random.default_rng(0).random(len(candidates)))
        ranked = np.argpartition(-priorities, most)
        chosen, unit = candidates[ranked[:most]], priorities[ranked[most]]
    chosen = np.union1d(chosen, sure)
    return chosen, np.maximum(1, weights[chosen] / unit)


def _canonical_key(relation: Relation) -> Floats:
    """Return a number for each entity that does not depend on the order of the rows."""
    features = relation.features
    if relation.edges is not None:
        key = relation.edges.sum(axis=1)
    elif features is not None and features.dtype.kind in "biuf":
        direction = np.random.default_rng(0).standard_normal(features.shape[1], np.float32)
        key = features @ direction
    else:  # the distance from a diameter's ends, which a few steps to the farthest usually find
        ends = np.arange(0, len(relation), 1 + len(relation) // 16)
        for _ in range(4):
            block = np.nan_to_num(relation.block(ends, slice(None)), posinf=-1)
            starts, ends = ends, block.argmax(axis=1)
        longest = block.max(axis=1).argmax()
        key = relation.block(np.array([starts[longest], ends[longest]]), slice(None)).max(axis=0)
    return np.asarray(key, float)
