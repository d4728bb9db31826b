"""What a relation needs from its data, and how to get all of it from blocks of distances."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evoclust.arrays import Floats, Ints

Metric: TypeAlias = str | Callable[..., float]
Selection: TypeAlias = slice | Ints


class Store(ABC):
    """One way of holding the distances between `size` entities."""

    size: int
    features: NDArray[Any] | None = None

    @abstractmethod
    def block(self, rows: Selection, columns: Selection) -> Floats:
        """Return a fresh float64 block of distances; an entity's own cell may hold anything."""

    @abstractmethod
    def block_of(self, new: Any) -> Floats:
        """Return the distances from new entities to the stored ones."""
