"""What the estimators that find clusters and outliers from density share."""

from abc import abstractmethod
from copy import copy
from os import PathLike
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evoclust._support.arrays import Ints
from evoclust.estimators.base import EvolutionaryClusterer
from evoclust.evolution.loop import Result
from evoclust.problems.density import DensityProblem
from evoclust.relation import Relation


class DensityClusterer(EvolutionaryClusterer):
    """Adds constraints, outlier scores and `predict` to a search."""

    def __init__(
        self,
        *,
        metric: Any = "euclidean",
        fitness: Any = None,
        n_clusters: int | tuple[int, int] | None = None,
        min_cluster_size: int | None = None,
        max_noise: float | None = None,
        population_size: int = 20,
        generations: int = 10,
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

    def predict(self, X: Any) -> Ints:
        """Return the cluster of each new entity, or -1; the clusters themselves do not change.

        Args:
            X: New features. After a fit to a matrix, a row for each new entity with its distance
                or similarity to each fitted one; a DataFrame's columns are matched by name.
        """
        check_is_fitted(self, "labels_")
        return self._assign(self._checked(X, reset=False)).astype(np.intp)

    @property
    @abstractmethod
    def _problem_type(self) -> type[DensityProblem]:
        """The class of what is searched."""

    @abstractmethod
    def _assign(self, new: Any) -> Ints:
        """Label new entities."""

    def _problem(self, relation: Relation) -> DensityProblem:
        return self._problem_type(
            relation,
            n_clusters=self.n_clusters,
            min_cluster_size=self.min_cluster_size,
            max_noise=self.max_noise,
        )

    def _adopt(self, problem: Any, result: Result) -> None:
        problem.constraints.require(result.best)
        self._known = copy(problem.relation)  # a copy shares the data and drops the caches
