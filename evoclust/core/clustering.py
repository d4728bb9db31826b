"""What a genome decodes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from evoclust._support.arrays import NOISE, Floats, Ints


@dataclass(frozen=True, eq=False)
class Clustering:
    """A partition of the entities, some of which may be noise.

    Attributes:
        labels: Each entity's cluster, numbered from 0 without gaps; noise is -1.
        embedding: Each entity's position, if the problem draws a map.
        parameters: The settings that the genome stands for, such as a radius.
        scores: Each objective's value by name, on the clusterings that `evolve` returns.
    """

    labels: Ints
    embedding: Floats | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    scores: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        labels = np.asarray(self.labels)
        is_flat = labels.ndim == 1 and labels.dtype.kind in "iub"
        if not is_flat or (len(labels) and labels[labels.argmin()] < NOISE):  # faster than `min`
            raise ValueError(
                "labels must be one integer per entity, with -1 for noise and no other negatives"
            )
        object.__setattr__(self, "labels", np.ascontiguousarray(labels, dtype=np.int32))

    @cached_property
    def sizes(self) -> Ints:
        """The number of entities in each cluster."""
        return np.bincount(self.labels + 1)[1:]

    @property
    def n_clusters(self) -> int:
        """The number of clusters; noise is not one."""
        return int(np.count_nonzero(self.sizes))

    @property
    def noise_share(self) -> float:
        """The share of the entities that are noise."""
        return (len(self.labels) - int(self.sizes.sum())) / len(self.labels)

    @cached_property
    def digest(self) -> bytes:
        """A hash of the labels and the map, which are all that a fitness sees."""
        digest = xxhash.xxh3_128_digest(self.labels.data)
        if self.embedding is not None:
            digest += xxhash.xxh3_128_digest(np.ascontiguousarray(self.embedding).data)
        return digest
