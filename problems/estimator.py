"""Evolve the settings of any scikit-learn clusterer."""

import random
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evoclust._support.arrays import NOISE
from evoclust.core.clustering import Clustering
from evoclust.core.representation import Reals
from evoclust.operators.labels import rgf_reorder
from evoclust.problems.base import Problem
from evoclust.problems.estimator_space import Space
from evoclust.relation import Relation


@dataclass(frozen=True, eq=False)
class Fit(Clustering):
    """What an estimator found, with the fitted `estimator`, or with the `error` that stopped it."""

    estimator: Any = None
    error: str = ""

    @cached_property
    def digest(self) -> bytes:
        """A hash of the labels, by which a failure differs from a fit that found only noise."""
        return b"failed" if self.error else Clustering(rgf_reorder(self.labels)).digest


class EstimatorProblem(Problem):
    """A gene per parameter holds a quantile of its distribution, or a place in its list.

    A setting that raises an exception loses to all that do not. Each `random_state` that is None
    is set to 0, so that a setting always gives the same labels.

    Args:
        data: Features, a matrix as `metric` says, or a `Relation`: what the fitness sees.
        estimator: A clusterer or a pipeline, with `fit_predict`. Negative labels are noise.
        space: As for `RandomizedSearchCV`: a list or a SciPy distribution per parameter, in a
            dictionary or in a list of them.
        metric: As for `Relation`. The estimator keeps its own.
        fit_to: What the estimator is fitted to, such as the texts whose embeddings are `data`.
            By default `data` itself.
    """

    def __init__(
        self,
        data: Any,
        estimator: Any,
        space: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        metric: Any = "euclidean",
        *,
        fit_to: Any = None,
    ) -> None:
        from sklearn.base import clone  # which takes a second to load

        super().__init__(data, metric)
        self._data = data if fit_to is None else fit_to
        features = self.relation.features
        if isinstance(self._data, Relation) and features is None:
            raise ValueError(
                "an estimator cannot read a Relation of a matrix: pass the matrix, with its metric"
            )
        is_table = isinstance(self._data, np.ndarray) and features is not None
        if isinstance(self._data, Relation) or (is_table and np.array_equal(self._data, features)):
            self._data = None  # so that workers are sent one copy
        if not hasattr(estimator, "fit_predict"):
            raise TypeError(
                f"{type(estimator).__name__} has no `fit_predict`, so it cannot cluster"
            )
        self.estimator = clone(estimator)
        self.space = Space(space)
        self.space.check_names(self.estimator)
        self.representation = Reals(0, 1, self.space.n_genes)

    def decode(self, genome: Any) -> Fit:
        """Fit the estimator with the genome's setting."""
        from sklearn.base import clone

        setting = self.space.setting(genome)
        # Some estimators write to their input.
        data = deepcopy(self.relation.features if self._data is None else self._data)
        try:
            estimator = clone(self.estimator).set_params(**clone(setting, safe=False))
            unseeded = [
                name
                for name, value in estimator.get_params().items()
                if name.rpartition("__")[2] == "random_state" and value is None
            ]
            labels = estimator.set_params(**dict.fromkeys(unseeded, 0)).fit_predict(data)
            # Without gaps, and with one label for all kinds of noise.
            labels = np.unique_inverse(np.append(np.maximum(labels, NOISE), NOISE))[1][:-1] - 1
        except Exception as error:
            nothing = np.full(len(self.relation), NOISE)
            return Fit(nothing, parameters=setting, error=f"{type(error).__name__}: {error}")
        return Fit(labels, parameters=setting, estimator=estimator)

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Swap each parameter with probability one half."""
        for place in range(len(first)):
            if random.random() < 0.5:
                first[place], second[place] = second[place], first[place]
        return first, second

    def mutate(self, genome: Any) -> tuple[Any]:
        """Give one parameter another value."""
        self.space.change_one(genome)
        return (genome,)

    def repair(self, genome: Any) -> None:
        """Give each setting one genome, so that the cache knows it again."""
        self.space.normalise(genome)

    def shortfall(self, clustering: Clustering) -> float:
        """Return 1 for a fit that failed."""
        return float(isinstance(clustering, Fit) and bool(clustering.error))
