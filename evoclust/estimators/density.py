"""What the estimators that find clusters and outliers from density share."""

from abc import abstractmethod
from copy import copy
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.core.clustering import Clustering
from evoclust.estimators.base import EvolutionaryClusterer
from evoclust.evolution.run import Result
from evoclust.fitness.valleys import valleys
from evoclust.hierarchy.answer import Answer, Request
from evoclust.hierarchy.report import Report
from evoclust.problems.density import DensityProblem
from evoclust.relation import Relation


class Placement(NamedTuple):
    """Each new entity's cluster, the probability that it belongs there, and its outlier score."""

    labels: Ints
    probabilities: Floats
    outlier_scores: Floats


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

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        known_labels: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
    ) -> Self:
        """Cluster `X`: features, a matrix as `metric` says, or a `Relation`.

        Args:
            X: The data.
            y: Ignored, as pipelines expect.
            sample_weight: How many times each entity counts, as if its row were repeated.
            known_labels: A class for some entities, and -1 or None for the rest. Entities of one
                class share a cluster, and those of two classes do not.
            must_link: Pairs of entities, by row number or name, that share a cluster.
            cannot_link: Pairs that do not.
        """
        known = {
            "sample_weight": sample_weight,
            "known_labels": known_labels,
            "must_link": must_link,
            "cannot_link": cannot_link,
        }
        return self._search(self._problem(self._relation(X), **known))

    def predict(self, X: Any) -> Ints:
        """Return the cluster of each new entity, or -1; the clusters themselves do not change.

        Args:
            X: New features. After a fit to a matrix, a row for each new entity with its distance
                or similarity to each fitted one; a DataFrame's columns are matched by name.
        """
        return self._placed(X)[0]

    def place(self, X: Any) -> Placement:
        """Return what `predict` does, with a probability and an outlier score for each entity."""
        labels, anchors, scores = self._placed(X)
        return Placement(labels, np.where(labels == NOISE, 0, self.probabilities_[anchors]), scores)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the expected adjusted Rand index of `predict(X)`; more is better.

        After a fit to a matrix, `X` does not relate the new entities to each other. The score is
        then `confidence_`.
        """
        labels = self.predict(X)
        if self._known.features is None:
            return self.confidence_
        return valleys(Relation(X, self._metric), Clustering(labels))

    @property
    def confidence_(self) -> float:
        """The adjusted Rand index that `labels_` can be expected to have with the truth."""
        return self._report.confidence

    @property
    def cluster_confidences_(self) -> Floats:
        """For each cluster, from 0 to 1, how likely it is to be both pure and whole."""
        return self._report.cluster_confidences

    @property
    def probabilities_(self) -> Floats:
        """The probability that each entity belongs with another of its cluster; 0 for noise."""
        return self._report.probabilities

    @property
    def levels_(self) -> list[Ints]:
        """Up to five nested labellings, coarse to fine, of which `labels_` is one."""
        return self._report.levels

    @property
    def level_confidences_(self) -> list[float]:
        """The expected adjusted Rand index of each of `levels_`."""
        return self._report.level_confidences

    @property
    def _report(self) -> Report:
        check_is_fitted(self, "labels_")
        return self._fitted.report

    @property
    @abstractmethod
    def _problem_type(self) -> type[DensityProblem]:
        """The class of what is searched."""

    @abstractmethod
    def _assign(self, new: Any) -> tuple[Ints, Ints, Floats]:
        """Return each new entity's label, the fitted entity that it follows, and its score."""

    def _placed(self, X: Any) -> tuple[Ints, Ints, Floats]:
        check_is_fitted(self, "labels_")
        labels, anchors, scores = self._assign(self._checked(X, reset=False))
        return labels.astype(np.intp), anchors, scores

    def _problem(self, relation: Relation, **known: Any) -> DensityProblem:
        return self._problem_type(
            relation,
            n_clusters=self.n_clusters,
            min_cluster_size=self.min_cluster_size,
            max_noise=self.max_noise,
            **known,
        )

    def _adopt(self, problem: Any, result: Result) -> None:
        problem.constraints.require(result.best)
        self._known = copy(problem.relation)  # a copy shares the data and drops the caches
        request, labels = problem.constraints.request, result.best.labels.astype(np.intp)
        self._fitted = _Fitted(self._known, request, labels)
        if "valleys" in result.best.scores:
            self._fitted.report = Report(Answer.of(problem.relation, request), labels)


class _Fitted:
    """Holds the report, for which a search with another fitness has not built the model."""

    def __init__(self, relation: Relation, request: Request, labels: Ints) -> None:
        self._relation, self._request, self._labels = relation, request, labels

    @cached_property
    def report(self) -> Report:
        return Report(Answer.of(self._relation, self._request), self._labels)
