"""Neighbour lists, and how to pick them from a block of distances."""

from typing import NamedTuple

import numpy as np

from evoclust.arrays import Floats, Ints


class Neighbours(NamedTuple):
    """One row per entity, nearest first. A missing neighbour is at distance infinity."""

    indices: Ints
    distances: Floats


def nearest_in(block: Floats, k: int) -> Neighbours:
    """Return the `k` smallest cells of each row."""
    indices = np.argsort(block, axis=1, kind="stable")[:, :k]
    return Neighbours(indices.astype(np.int32), np.take_along_axis(block, indices, axis=1))
