"""What the estimators that find clusters and outliers from density share."""

from abc import abstractmethod
from copy import copy
from os import PathLike
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust._support.blas import serial_blas
from evoclust.core.clustering import Clustering
from evoclust.estimators.base import EvolutionaryClusterer
from evoclust.estimators.findings import Findings, StoredFindings
from evoclust.evolution.run import Result
from evoclust.fitness.valleys import valleys
from evoclust.hierarchy.answer import Answer
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.hierarchy.report import Report
from evoclust.problems.density import DensityProblem
from evoclust.readers import Reading
from evoclust.relation import Relation
from evoclust.relation.storage.inputs import columns_in_order


class Placement(NamedTuple):
    """Each new entity's cluster, the probability that it belongs there, and its outlier score."""

    labels: Ints
    probabilities: Floats
    outlier_scores: Floats


class DensityClusterer(EvolutionaryClusterer):
    """Adds constraints, outlier scores, a report, `predict` and `save` to a search."""

    _placing: ClassVar[tuple[str, ...]]  # the numbers and arrays that `_assign` needs
    _most_generations: ClassVar[int]  # unless `generations` is given
    _findings: Findings | StoredFindings

    def __init__(
        self,
        *,
        metric: Any = "euclidean",
        fitness: Any = None,
        n_clusters: int | tuple[int, int] | None = None,
        min_cluster_size: int | None = None,
        max_noise: float | None = None,
        sample_size: int | None = LARGEST_SEEN,
        population_size: int = 20,
        generations: int | None = None,
        random_state: Any = None,
        n_workers: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        self.metric = metric
        self.fitness = fitness
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.max_noise = max_noise
        self.sample_size = sample_size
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
        """Cluster `X`: features, a matrix as `metric` says, a `Relation` or a `Reading`.

        Args:
            X: The data. Of what `evoclust.read` returned, the table's other columns go into
                `summary`, and its preparation is repeated on new rows.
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
        reading = X if isinstance(X, Reading) else None
        problem = self._problem(self._relation(reading.relation if reading else X), **known)
        if self._seeks_valleys(problem):
            with serial_blas():
                problem.prepare()
                self._search(problem)
        else:
            self._search(problem)
        self.preparation_ = reading.preparation if reading else None
        self.log_scale_ = reading.log_scale if reading else None
        if reading and isinstance(self._findings, Findings):
            self._findings.table, self._findings.preparation = reading.table, reading.preparation
        return self

    def predict(self, X: Any) -> Ints:
        """Return the cluster of each new entity, or -1; the clusters themselves do not change.

        Args:
            X: New features. After a fit to a matrix, a row for each new entity with its distance
                or similarity to each fitted one. After a fit to a `Reading`, values in the
                file's own units. A DataFrame's columns are matched by name.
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
        features, is_usable = self._prepared(X)
        return valleys(Relation(features, self._metric), Clustering(labels[is_usable]))

    def summary(self) -> Any:
        """Return a DataFrame with a row for each cluster.

        It gives the `size`, `confidence`, `medoid`, `spread` (the mean distance to the medoid),
        `nearest_cluster` and `nearest_distance`. For a table it adds the columns that set the
        cluster apart, and its typical value in each.
        """
        return self._found.summary.copy()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to one file, for `evoclust.load`; it holds the fitted features."""
        from evoclust.estimators.saving import save

        check_is_fitted(self, "labels_")
        save(self, path)

    @property
    def medoid_indices_(self) -> Ints:
        """The row of each cluster's most central member; estimated beyond 500 members."""
        return self._found.medoids

    @property
    def n_modelled_(self) -> int:
        """How many entities the model read or found repeated; the rest follow their neighbours."""
        return self._found.n_modelled

    @property
    def confidence_(self) -> float:
        """The adjusted Rand index that `labels_` can be expected to have with the truth."""
        return self._found.report.confidence

    @property
    def cluster_confidences_(self) -> Floats:
        """For each cluster, from 0 to 1, how likely it is to be both pure and whole."""
        return self._found.report.cluster_confidences

    @property
    def probabilities_(self) -> Floats:
        """The probability that each entity belongs with another of its cluster; 0 for noise."""
        return self._found.report.probabilities

    @property
    def levels_(self) -> list[Ints]:
        """Up to five nested labellings, coarse to fine, of which `labels_` is one."""
        return self._found.report.levels

    @property
    def level_confidences_(self) -> list[float]:
        """The expected adjusted Rand index of each of `levels_`."""
        return self._found.report.level_confidences

    @property
    def _found(self) -> Findings | StoredFindings:
        check_is_fitted(self, "labels_")
        return self._findings

    @property
    @abstractmethod
    def _problem_type(self) -> type[DensityProblem]:
        """The class of what is searched."""

    @abstractmethod
    def _assign(self, new: Any) -> tuple[Ints, Ints, Floats]:
        """Return each new entity's label, the fitted entity that it follows, and its score."""

    def _placed(self, X: Any) -> tuple[Ints, Ints, Floats]:
        check_is_fitted(self, "labels_")
        features, is_usable = self._prepared(X)
        found = self._assign(self._checked(features, reset=False))
        count = len(found[0]) if isinstance(is_usable, slice) else len(is_usable)
        labels, anchors = np.full(count, NOISE, np.intp), np.zeros(count, np.intp)
        scores = np.full(count, np.inf)
        labels[is_usable], anchors[is_usable], scores[is_usable] = found
        return labels, anchors, scores

    def _prepared(self, X: Any) -> tuple[Any, Bools | slice]:
        """Return new entities in the form of the fitted ones, and which have enough values."""
        if isinstance(X, Reading) and (
            X.kind != "features" or (X.table is None) != (self.preparation_ is None)
        ):
            raise ValueError(
                "a Reading of new features needs a model that was fitted to a Reading of the same "
                "form; otherwise pass an array, a sparse matrix or a DataFrame"
            )
        if self.log_scale_:
            return self.log_scale_.apply(X), slice(None)
        if self.preparation_ is None and isinstance(X, pd.DataFrame) and self._known.column_names:
            X = columns_in_order(X, self._known.column_names)
            return X if hasattr(self, "feature_names_in_") else X.to_numpy(), slice(None)
        if self.preparation_ is None:
            return X.relation.features if isinstance(X, Reading) else X, slice(None)
        table = X.table if isinstance(X, Reading) else X
        if isinstance(table, pd.DataFrame):
            table = table.rename(columns=str)
        else:
            table = pd.DataFrame(np.asarray(table), columns=self.preparation_.columns)
        return self.preparation_.apply(table)[:2]

    def _problem(self, relation: Relation, **known: Any) -> DensityProblem:
        return self._problem_type(
            relation,
            n_clusters=self.n_clusters,
            min_cluster_size=self.min_cluster_size,
            max_noise=self.max_noise,
            sample_size=self.sample_size,
            **known,
        )

    def _stops(self, problem: DensityProblem) -> dict[str, Any]:
        if self.generations is not None:
            return {"generations": self.generations}
        until = problem.is_settled if self._seeks_valleys(problem) else None
        return {"generations": self._most_generations, "until": until}

    def _seeks_valleys(self, problem: DensityProblem) -> bool:
        fitness = problem.default_fitness if self.fitness is None else self.fitness
        return fitness in ("valleys", valleys)

    def _adopt(self, problem: Any, result: Result) -> None:
        problem.constraints.require(result.best)
        self._known = copy(problem.relation)  # a copy shares the data and drops the caches
        request, labels = problem.constraints.request, result.best.labels.astype(np.intp)
        self._findings = Findings(self._known, request, labels)
        if "valleys" in result.best.scores:
            self._findings.report = Report(Answer.of(problem.relation, request), labels)
