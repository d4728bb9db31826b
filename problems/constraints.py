"""What a user already knows about the answer."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from evoclust._support.arrays import NOISE, Floats
from evoclust.core.clustering import Clustering
from evoclust.hierarchy.answer import Request
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.point_features import LARGEST_SEEN


@dataclass(frozen=True)
class Constraints:
    """Conditions that a clustering must meet; `None` leaves one open.

    Attributes:
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
        min_cluster_size: The size of the smallest cluster allowed.
        max_noise: The largest share of the entities, from 0 to 1, that may be noise.
        knowledge: What is known of single entities. Sizes and shares count their weights.
        sample_size: How many distinct entities the default fitness usually reads; None for all.
    """

    n_clusters: int | tuple[int, int] | None = None
    min_cluster_size: int | None = None
    max_noise: float | None = None
    knowledge: Knowledge | None = None
    sample_size: int | None = LARGEST_SEEN

    def __post_init__(self) -> None:
        ends = self.counts
        if ends is not None and not (
            len(ends) == 2 and all(map(_is_count, ends)) and ends[0] <= ends[1]
        ):
            raise ValueError(
                "n_clusters must be a whole number from 1 up or a pair (fewest, most), "
                f"not {self.n_clusters!r}"
            )
        for name in "min_cluster_size", "sample_size":
            if (value := vars(self)[name]) is not None and not _is_count(value):
                raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}")
        if self.max_noise is not None and not (
            isinstance(self.max_noise, Real) and 0 <= self.max_noise <= 1
        ):
            raise ValueError(f"max_noise must be a share from 0 to 1, not {self.max_noise!r}")

    def shortfall(self, clustering: Clustering) -> float:
        """Return 0 if `clustering` meets every condition, and more the further it is off."""
        shortfall = float(self.knowledge.broken_by(clustering.labels)) if self.knowledge else 0.0
        if self.counts is not None:
            fewest, most = self.counts
            found = clustering.n_clusters
            shortfall += max(0, fewest - found) / fewest + max(0, found - most) / max(found, 1)
        if self.min_cluster_size is not None:
            shortfall += max(0, 1 - self._smallest(clustering) / self.min_cluster_size)
        if self.max_noise is not None:
            shortfall += max(0, self._noise_share(clustering) - self.max_noise)
        return shortfall

    def require(self, clustering: Clustering) -> None:
        """Raise a ValueError that says how close `clustering` comes, unless it meets them all."""
        if self.shortfall(clustering):
            limits = "n_clusters", "min_cluster_size", "max_noise"
            asked = [
                f"{name}={value}" for name in limits if (value := vars(self)[name]) is not None
            ]
            found = f"{clustering.n_clusters} cluster{'s' * (clustering.n_clusters != 1)}"
            if clustering.n_clusters:
                found += f", the smallest of size {self._smallest(clustering):g},"
            found += f" and {self._noise_share(clustering):.1%} noise"
            if self.knowledge and self.request.steers:
                asked.append("the known labels and links")
                found += f", and breaks {self.knowledge.broken_by(clustering.labels)} of those"
            raise ValueError(
                f"found no clustering with {', '.join(asked)}; the closest has {found}"
            )

    def _smallest(self, clustering: Clustering) -> float:
        sizes = np.bincount(clustering.labels + 1, self.weights)[1:]
        return float(sizes.min()) if len(sizes) else 0

    def _noise_share(self, clustering: Clustering) -> float:
        return float(np.average(clustering.labels == NOISE, weights=self.weights))

    @property
    def weights(self) -> Floats | None:
        """How many times each entity counts, if not once."""
        return self.knowledge.weights if self.knowledge else None

    @property
    def request(self) -> Request:
        """What the default fitness makes use of."""
        return Request(self.min_cluster_size or 1, self.counts, self.knowledge, self.sample_size)

    @property
    def counts(self) -> tuple[int, ...] | None:
        """The fewest and the most clusters allowed, if `n_clusters` is given."""
        count = self.n_clusters
        if count is None:
            return None
        return tuple(count) if isinstance(count, tuple | list) else (count, count)


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1
