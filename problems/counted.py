"""What the problems that are given a number of clusters, or a range of them, share."""

from typing import Any

from evoclust._support.checks import count_range
from evoclust.core.clustering import Clustering
from evoclust.problems.base import Problem


class CountedProblem(Problem):
    """A problem without noise, whose clusterings must have one of `counts` clusters."""

    def __init__(self, data: Any, metric: Any, n_clusters: int | tuple[int, int]) -> None:
        super().__init__(data, metric)
        counts, distinct = (
            count_range("n_clusters", n_clusters, 1),
            len(self.relation.distinct()[0]),
        )
        if counts[0] > distinct:
            raise ValueError(
                f"n_clusters={n_clusters} is more than the {distinct} distinct entities"
            )
        self.counts = range(counts[0], min(counts[-1], distinct) + 1)

    def shortfall(self, clustering: Clustering) -> float:
        """Return by what share a clustering has too few or too many clusters."""
        found, fewest, most = clustering.n_clusters, self.counts[0], self.counts[-1]
        return max(0, fewest - found) / fewest + max(0, found - most) / max(found, 1)
