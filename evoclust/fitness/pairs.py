"""Distances scaled to [0, 1], for the criteria that average over pairs."""

from collections.abc import Iterable, Iterator

import numpy as np

from evoclust.arrays import Floats, Ints
from evoclust.relation import Relation

_KEPT_BYTES = 128 * 2**20


def blocks_within(
    relation: Relation, groups: Iterable[Ints]
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield `(rows, columns, block)`, in which each member of a group meets its whole group once.

    A block may cover other pairs too: a small relation is kept whole between evaluations.
    """
    if 8 * len(relation) ** 2 <= _KEPT_BYTES:
        everyone = np.arange(len(relation))
        yield everyone, everyone, relation.cached(_whole)
        return
    for group in groups:
        for rows, block in relation.blocks(group, group):
            yield rows, group, _scale(block, relation.cached(_ceiling))


def far(largest: float) -> float:
    """Return what an infinite distance counts as in a mean, given the largest finite one."""
    return 2 * largest or 1.0


def _whole(relation: Relation) -> Floats:
    block = relation.block(slice(None), slice(None))
    return _scale(block, _ceiling_of(relation, [block]))


def _ceiling(relation: Relation) -> float:
    return _ceiling_of(relation, (block for _, block in relation.blocks()))


def _ceiling_of(relation: Relation, blocks: Iterable[Floats]) -> float:
    top = max(float(block.max()) for block in blocks)
    return top if 0 < top < np.inf else far(relation.largest)


def _scale(block: Floats, ceiling: float) -> Floats:
    block /= ceiling
    return np.minimum(block, 1, out=block)
