"""Cross two sets of prototypes by pairing them first (Gribel and Vidal, 2019)."""

import random

import numpy as np
from scipy.optimize import linear_sum_assignment

from evoclust._support.arrays import Floats, Ints
from evoclust.operators.bits import numpy_generator

_REGION_RATE = 0.7


def pairs_to_swap(distances: Floats) -> tuple[Ints, Ints]:
    """Pair rows with columns at the least total distance, and return some of the pairs.

    These are each pair with probability one half, or more often those nearest to a random column.
    Prototypes that lie together suit one another, so a region is worth inheriting whole.
    """
    rows, columns = linear_sum_assignment(distances)
    if random.random() < _REGION_RATE:
        nearest_first = distances[rows, random.choice(columns)].argsort()
        chosen = nearest_first[: random.randint(1, max(1, len(rows) // 2))]
    else:
        chosen = np.flatnonzero(numpy_generator().random(len(rows)) < 0.5)
    return rows[chosen], columns[chosen]
