"""Distances scaled to [0, 1], for the criteria that average over pairs."""

from collections.abc import Iterable, Iterator

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.relation import Relation
from evoclust.relation.storage.store import chunks

_KEPT_BYTES = 128 * 2**20


def blocks_within(
    relation: Relation, groups: Iterable[Ints], *, lower: bool = False
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield `(rows, columns, block)`, in which each member of a group meets its whole group once.

    The rows are a run of the columns. A block may cover other pairs too, because a small relation
    is kept whole between evaluations. With `lower`, the columns may end at the block's last row.
    """
    if 8 * len(relation) ** 2 <= _KEPT_BYTES:
        order, matrix = relation.cached(_whole)
        yield order, order, matrix
        return
    for group in groups:
        done = 0
        for rows in chunks(group, len(group)):
            done += len(rows)
            columns = group[:done] if lower else group
            yield rows, columns, _scale(relation.block(rows, columns), relation.cached(_ceiling))


def far(largest: float) -> float:
    """Return what an infinite distance counts as in a mean, given the largest finite one."""
    return 2 * largest or 1.0


def _whole(relation: Relation) -> tuple[Ints, Floats]:
    """Return the matrix in single-linkage order, in which clusters tend to be runs."""
    order = relation.density_tree(0).order.astype(int)
    block = relation.block(order, order)
    return order, _scale(block, _ceiling_of(relation, [block]))


def _ceiling(relation: Relation) -> float:
    return _ceiling_of(relation, (block for _, block in relation.blocks()))


def _ceiling_of(relation: Relation, blocks: Iterable[Floats]) -> float:
    top = max(float(block.max()) for block in blocks)
    return top if 0 < top < np.inf else far(relation.largest)


def _scale(block: Floats, ceiling: float) -> Floats:
    block /= ceiling
    return np.minimum(block, 1, out=block)
