"""Operators on label vectors."""

import numpy as np

from evoclust.arrays import NOISE, Ints
from evoclust.kernels import kernel


@kernel
def renumber(labels: Ints, bound: int) -> Ints:
    """Number the clusters by first appearance, in place. Labels lie in -1 to `bound` - 1."""
    new_label = np.full(bound + 1, NOISE, np.int32)  # the spare last entry serves noise
    count = 0
    for entity, label in enumerate(labels):
        if new_label[label] == NOISE and label != NOISE:
            new_label[label] = count
            count += 1
        labels[entity] = new_label[label]
    return labels
