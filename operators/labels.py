"""Operators on label vectors.

The public ones take any sequence of integers and return a new array in restricted growth (RGF)
order: clusters are numbered from 0 by first appearance. The label -1 is noise and stays so.
"""

import random
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from evoclust._support.arrays import NOISE, Ints
from evoclust._support.kernels import kernel
from evoclust.operators.bits import numpy_generator


def rgf_reorder(labels: ArrayLike) -> Ints:
    """Number the clusters by first appearance, so that each partition has one spelling.

    >>> rgf_reorder([7, 2, 7, -1, 4]).tolist()
    [0, 1, 0, -1, 2]
    """
    given = np.asarray(labels)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iub"):
        raise ValueError(
            f"labels must be one integer per entity, not {given.dtype} of shape {given.shape}"
        )
    if given.min(initial=0) < NOISE or given.max(initial=0) > len(given):
        given = np.where(given == NOISE, NOISE, np.unique_inverse(given).inverse_indices)
    return renumber(given.astype(np.int32), len(given) + 1)


def split_to_k(labels: ArrayLike, k: int) -> Ints:
    """Split a random cluster into two random parts until there are at least `k` clusters."""
    result, count = _counted(labels, k)
    if count >= k:
        return result
    if (clustered := np.count_nonzero(result != NOISE)) < k:
        raise ValueError(f"cannot make {k} clusters of {clustered} entities that are not noise")
    generator = numpy_generator()
    for new_label in range(count, k):
        splittable = np.flatnonzero(np.bincount(result + 1)[1:] > 1)
        members = np.flatnonzero(result == generator.choice(splittable))
        result[generator.permutation(members)[: generator.integers(1, len(members))]] = new_label
    return renumber(result, k)


def merge_to_k(labels: ArrayLike, k: int) -> Ints:
    """Merge two random clusters until there are at most `k`."""
    result, count = _counted(labels, k)
    if count <= k:
        return result
    # Clusters vanish from the end of a random order, each into a random one before it.
    order = random.sample(range(count), count)
    survivor = np.append(np.arange(count, dtype=np.int32), np.int32(NOISE))
    for place in range(k, count):
        survivor[order[place]] = survivor[order[random.randrange(place)]]
    return renumber(survivor[result], count)


def repair_labels(labels: ArrayLike, k: int) -> Ints:
    """Return exactly `k` non-empty clusters in RGF order; such a labelling comes back unchanged."""
    return merge_to_k(split_to_k(labels, k), k)


def _counted(labels: ArrayLike, k: int) -> tuple[Ints, int]:
    if not isinstance(k, Integral) or k < 1:
        raise ValueError(f"k must be a whole number from 1 up, not {k!r}")
    ordered = rgf_reorder(labels)
    return ordered, int(ordered.max(initial=NOISE)) + 1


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
