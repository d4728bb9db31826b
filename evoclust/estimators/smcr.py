"""The estimator that draws a map and clusters it."""

from os import PathLike
from typing import Any, Self

from evoclust.estimators.base import EvolutionaryClusterer
from evoclust.evolution.loop import Result
from evoclust.fitness.stress import stress
from evoclust.problems.smcr import SMCRProblem
from evoclust.problems.smcr_paper import PaperSMCRProblem
from evoclust.relation import Relation


class SMCR(EvolutionaryClusterer):
    """Sammon mapping and clustering of relational data: evolve a map and k clusters together.

    It takes up to 20,000 entities, and marks none as noise.

    Args:
        n_clusters: The number of clusters, at most that of the distinct entities.
        n_components: The map's dimensions, from 1 to 3.
        metric: "precomputed", "similarity", a metric's name or a function, as for `Relation`.
        fitness: A name, an `Objective` or a function to maximise, or a list of them. By default
            the map's stress plus a little of the clusters' spread.
        min_cluster_size: The size of the smallest cluster allowed. By default the search prefers
            at least the square root of the mean size, so that a few outliers get no cluster;
            a remote group of ten or more does get one.
        literal: Whether to use the paper's start, operators and fitness; see `paper`.
        population_size: The number of individuals.
        generations: The most generations to run. With the default fitness the search stops sooner,
            once the better half of the population stops improving.
        random_state: One seed gives one result.
        n_workers: The number of SCOOP workers that evaluate; by default none.
        checkpoint: A file to save the search to, and to resume from if it exists.

    Attributes:
        labels_: Each entity's cluster, numbered from 0 by first appearance.
        embedding_: Each entity's position on the map, in the data's own units.
        stress_: The map's Sammon stress: 0 if perfect, 1 if collapsed to a point.
        result_: The search's `Result`, with its logbook.
        front_: The undominated clusterings, of which several objectives give several.

    Example:
        >>> SMCR(n_clusters=2, random_state=0).fit_predict([[0], [1], [9], [10]]).tolist()
        [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_components: int = 2,
        metric: Any = "euclidean",
        fitness: Any = None,
        min_cluster_size: int | None = None,
        literal: bool = False,
        population_size: int = 16,
        generations: int = 50,
        random_state: Any = None,
        n_workers: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.metric = metric
        self.fitness = fitness
        self.min_cluster_size = min_cluster_size
        self.literal = literal
        self.population_size = population_size
        self.generations = generations
        self.random_state = random_state
        self.n_workers = n_workers
        self.checkpoint = checkpoint

    @classmethod
    def paper(cls, n_clusters: int = 2, **parameters: Any) -> Self:
        """Return the method as published, which finds nothing beyond a few dozen entities."""
        sizes = {"n_components": 1, "population_size": 200, "generations": 100}
        parameters = sizes | parameters
        return cls(n_clusters, literal=True, **parameters)

    def _problem(self, relation: Relation) -> PaperSMCRProblem:
        return (PaperSMCRProblem if self.literal else SMCRProblem)(
            relation,
            self.n_clusters,
            n_components=self.n_components,
            min_cluster_size=self.min_cluster_size,
        )

    def _stops(self, problem: PaperSMCRProblem) -> dict[str, Any]:
        # Only the default fitness has a known scale on which to call a change negligible.
        is_default = not self.literal and self.fitness is None
        return {"generations": self.generations, "tolerance": 2e-5 if is_default else None}

    def _adopt(self, problem: PaperSMCRProblem, result: Result) -> None:
        best = result.best
        if self.min_cluster_size is not None:
            problem.constraints.require(best)
        self.embedding_ = best.embedding
        self.stress_ = stress(problem.relation, best)
