"""The estimators that find clusters and outliers from density."""

from os import PathLike
from typing import Any, Self

import numpy as np

from evoclust.clustering import Clustering
from evoclust.estimators.base import EvolutionaryClusterer
from evoclust.problems import DBSCANRCProblem
from evoclust.relation import Relation


class DBSCANRC(EvolutionaryClusterer):
    """DBSCAN with an evolved radius and MinPts."""

    def __init__(
        self,
        *,
        metric: Any = "euclidean",
        fitness: Any = None,
        n_clusters: int | tuple[int, int] | None = None,
        min_cluster_size: int | None = None,
        max_noise: float | None = None,
        population_size: int = 50,
        generations: int = 50,
        random_state: Any = None,
        n_workers: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        self.metric = metric
        self.fitness = fitness
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.max_noise = max_noise
        self.population_size = population_size
        self.generations = generations
        self.random_state = random_state
        self.n_workers = n_workers
        self.checkpoint = checkpoint

    @classmethod
    def paper(cls, **parameters: Any) -> Self:
        """Return the estimator with the paper's encoding and fitness."""
        return cls(**parameters)

    def _problem(self, relation: Relation) -> DBSCANRCProblem:
        return DBSCANRCProblem(
            relation,
            n_clusters=self.n_clusters,
            min_cluster_size=self.min_cluster_size,
            max_noise=self.max_noise,
        )

    def _adopt(self, problem: DBSCANRCProblem, best: Clustering) -> None:
        problem.constraints.require(best)
        self.eps_ = best.parameters["eps"]
        self.min_samples_ = best.parameters["min_samples"]
        self.outlier_scores_ = np.asarray(
            problem.relation.density_tree(int(self.min_samples_) - 1).core
        )


MultiDensityRC = DBSCANRC
