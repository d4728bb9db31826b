"""The array types used throughout, and the label of noise."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]

NOISE = -1
"""The label of an entity that belongs to no cluster."""


def noise_apart(labels: Ints) -> Ints:
    """Return the labels with a negative one of its own for each entity that is noise."""
    return np.where(labels == NOISE, -1 - np.arange(len(labels)), labels)
