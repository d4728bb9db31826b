"""What a user already knows about the answer."""

from dataclasses import dataclass
from numbers import Integral, Real

from evoclust.core.clustering import Clustering


@dataclass(frozen=True)
class Constraints:
    """Conditions that a clustering must meet; `None` leaves one open.

    Attributes:
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
        min_cluster_size: The size of the smallest cluster allowed.
        max_noise: The largest share of the entities, from 0 to 1, that may be noise.
    """

    n_clusters: int | tuple[int, int] | None = None
    min_cluster_size: int | None = None
    max_noise: float | None = None

    def __post_init__(self) -> None:
        ends = self.counts
        if ends is not None and not (
            len(ends) == 2 and all(map(_is_count, ends)) and ends[0] <= ends[1]
        ):
            raise ValueError(
                "n_clusters must be a whole number from 1 up or a pair (fewest, most), "
                f"not {self.n_clusters!r}"
            )
        if self.min_cluster_size is not None and not _is_count(self.min_cluster_size):
            raise ValueError(
                f"min_cluster_size must be a whole number from 1 up, not {self.min_cluster_size!r}"
            )
        if self.max_noise is not None and not (
            isinstance(self.max_noise, Real) and 0 <= self.max_noise <= 1
        ):
            raise ValueError(f"max_noise must be a share from 0 to 1, not {self.max_noise!r}")

    def shortfall(self, clustering: Clustering) -> float:
        """Return 0 if `clustering` meets every condition, and more the further it is off."""
        shortfall = 0.0
        if self.counts is not None:
            fewest, most = self.counts
            found = clustering.n_clusters
            shortfall += max(0, fewest - found) / fewest + max(0, found - most) / max(found, 1)
        if self.min_cluster_size is not None:
            smallest = clustering.sizes.min() if clustering.n_clusters else 0
            shortfall += max(0, 1 - int(smallest) / self.min_cluster_size)
        if self.max_noise is not None:
            shortfall += max(0, clustering.noise_share - self.max_noise)
        return shortfall

    def require(self, clustering: Clustering) -> None:
        """Raise a ValueError that says how close `clustering` comes, unless it meets them all."""
        if self.shortfall(clustering):
            asked = (f"{name}={value}" for name, value in vars(self).items() if value is not None)
            found = f"{clustering.n_clusters} cluster{'s' * (clustering.n_clusters != 1)}"
            if clustering.n_clusters:
                found += f", the smallest of size {clustering.sizes.min()},"
            raise ValueError(
                f"found no clustering with {', '.join(asked)}; "
                f"the closest has {found} and {clustering.noise_share:.1%} noise"
            )

    @property
    def least_size(self) -> int:
        """The size of the smallest cluster allowed, which is 1 if that is left open."""
        return self.min_cluster_size or 1

    @property
    def counts(self) -> tuple[int, ...] | None:
        """The fewest and the most clusters allowed, if `n_clusters` is given."""
        count = self.n_clusters
        if count is None:
            return None
        return tuple(count) if isinstance(count, tuple | list) else (count, count)


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1
