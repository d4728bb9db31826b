"""The default fitness: the expected adjusted Rand index, under a learned model of pairs."""

from dataclasses import dataclass

from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.hierarchy.answer import Answer, Request
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.network import revision
from evoclust.relation import Relation


def make_valleys(
    min_cluster_size: int = 1,
    counts: tuple[int, ...] | None = None,
    knowledge: Knowledge | None = None,
) -> Objective:
    """Return the default fitness, to be maximised, as the density problems set it up.

    Args:
        min_cluster_size: The size of the smallest cluster to look for.
        counts: The fewest and the most clusters to look for, if that is known.
        knowledge: The entities' weights, and what is known of their clusters.
    """
    request = Request(min_cluster_size, counts and tuple(counts), knowledge)
    return Objective(
        ExpectedARI(request), name="valleys", worst=-1, thread_safe=True, revision=revision()
    )


@dataclass(frozen=True)
class ExpectedARI:
    """The function of `valleys`."""

    request: Request

    def __call__(self, relation: Relation, clustering: Clustering) -> float:
        """Score a clustering."""
        return Answer.of(relation, self.request).score(clustering.labels)


valleys = make_valleys()
"""The expected adjusted Rand index with nothing known in advance; see `make_valleys`."""
