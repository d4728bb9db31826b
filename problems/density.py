"""What the density problems share."""

from dataclasses import replace
from typing import Any

from deap import tools

from evoclust._support.memory import require_memory
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.valleys import ExpectedARI, valleys
from evoclust.hierarchy.answer import Answer
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.problems.base import Problem
from evoclust.problems.constraints import Constraints

_NEGLIGIBLE = 1e-3  # in expected adjusted Rand index
_PATIENCE = 5


class DensityProblem(Problem):
    """A problem whose clusterings have noise, and may have to meet what the user knows.

    Args:
        data: Features, a matrix as `metric` says, or a `Relation`.
        metric: As for `Relation`.
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
        min_cluster_size: The size of the smallest cluster allowed.
        max_noise: The largest share of the entities, from 0 to 1, that may be noise.
        sample_size: How many distinct entities the default fitness usually reads; None for all.
        known: `sample_weight`, `known_labels`, `must_link` and `cannot_link`, as for the
            estimators' `fit`.
    """

    _bytes_per_entity = 300  # at the peak of a default search

    def __init__(
        self,
        data: Any,
        metric: Any = "euclidean",
        *,
        n_clusters: int | tuple[int, int] | None = None,
        min_cluster_size: int | None = None,
        max_noise: float | None = None,
        sample_size: int | None = LARGEST_SEEN,
        **known: Any,
    ) -> None:
        super().__init__(data, metric)
        knowledge, n = Knowledge.of(self.relation, **known), len(self.relation)
        self.constraints = Constraints(
            n_clusters, min_cluster_size, max_noise, knowledge, sample_size
        )
        way_out = "Cluster a sample and predict the rest."
        require_memory(self._bytes_per_entity * n, f"a search over {n:,} entities", way_out)

    def shortfall(self, clustering: Clustering) -> float:
        """Return how far a clustering is from meeting the constraints."""
        return self.constraints.shortfall(clustering)

    def adapt(self, objective: Objective) -> Objective:
        """Let `valleys` make use of the constraints."""
        if objective.function != valleys.function:
            return objective
        return replace(objective, function=ExpectedARI(self.constraints.request))

    @property
    def answer(self) -> Answer:
        """The model of the data, with its dendrogram."""
        return Answer.of(self.relation, self.constraints.request)

    def prepare(self) -> None:
        """Build what a search by `valleys` needs, which would otherwise be built on first use."""
        Answer.of(self.relation, self.constraints.request)

    def is_settled(self, logbook: tools.Logbook) -> bool:
        """Tell whether a search by `valleys` has stalled; once, if it matches the model."""
        best = logbook.select("best")
        matches_model = best[-1] > self.answer.own_score - _NEGLIGIBLE
        patience = 1 if matches_model else _PATIENCE
        has_stalled = len(best) > patience and best[-1] - best[-1 - patience] < _NEGLIGIBLE
        return bool(has_stalled and (matches_model or best[-1] > 0))  # or a constraint is broken
