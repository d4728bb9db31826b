"""Forests of parent pointers, as in union-find."""

import numpy as np

from evoclust._support.arrays import Ints
from evoclust._support.kernels import kernel


@kernel
def root_of(parent: Ints, i: int) -> int:
    """Return the representative of `i` in a union-find forest."""
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


def follow(pointers: Ints) -> Ints:
    """Return where each chain of pointers ends, at an entry that points to itself."""
    while not np.array_equal(further := pointers.take(pointers), pointers):
        pointers = further
    return pointers
