"""What the estimators share: checking the input and running the search."""

from abc import abstractmethod
from contextlib import ExitStack
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from evoclust.evolution.loop import evolve
from evoclust.evolution.run import InfeasibleError, Result
from evoclust.evolution.toolbox import make_toolbox
from evoclust.problems import Problem
from evoclust.relation import Relation

MATRIX_METRICS = ("precomputed", "similarity")


class EvolutionaryClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Fits by evolving the problem that a subclass builds."""

    metric: Any
    fitness: Any
    population_size: int
    generations: int | None
    random_state: Any
    n_workers: int | None
    checkpoint: str | PathLike[str] | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster `X`: features, a matrix as `metric` says, or a `Relation`. `y` is ignored."""
        return self._search(self._problem(self._relation(X)))

    def _search(self, problem: Problem) -> Self:
        with ExitStack() as stack:
            toolbox = make_toolbox(problem, self.fitness, map=self._open_map(stack))
            try:
                result = evolve(
                    toolbox,
                    self.population_size,
                    seed=self._seed(),
                    checkpoint=self.checkpoint,
                    **self._stops(problem),
                )
            except InfeasibleError as error:
                self._adopt(problem, error.result)  # which may refuse it in the user's own terms
                raise
        self._adopt(problem, result)
        self.result_ = result
        self.front_ = result.front
        self.labels_ = result.best.labels.astype(np.intp)
        self.n_clusters_ = result.best.n_clusters
        return self

    @abstractmethod
    def _problem(self, relation: Relation) -> Problem:
        """Build what is searched."""

    @abstractmethod
    def _adopt(self, problem: Any, result: Result) -> None:
        """Set the fitted attributes that are the subclass's own."""

    def _stops(self, problem: Any) -> dict[str, Any]:
        """Return the arguments of `evolve` that end the search."""
        return {"generations": self.generations}

    def _relation(self, X: Any) -> Relation:
        """Return what is clustered, and record its features as scikit-learn does."""
        if not isinstance(X, Relation):
            return Relation(self._checked(X), self.metric)
        if self.metric not in ("euclidean", X.metric):  # the default says nothing
            raise ValueError(
                f"metric={self.metric!r} contradicts the Relation's {X.metric!r}; "
                "a Relation brings its own metric, so leave this one out"
            )
        self.__dict__.pop("feature_names_in_", None)
        self.n_features_in_ = len(X) if X.features is None else X.features.shape[1]
        self._metric = X.metric
        return X

    def _checked(self, X: Any, reset: bool = True) -> Any:
        """Apply scikit-learn's conventions, and leave values and names to the relation."""
        if reset:
            self._metric = self.metric
        if self._metric in MATRIX_METRICS or callable(self._metric):
            return validate_data(self, X, reset=reset, skip_check_array=True) if reset else X
        if hasattr(X, "select_dtypes"):
            _require_numbers(X)
        allowed = {"accept_sparse": "csr", "ensure_all_finite": False}
        checked = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], **allowed)
        return X if hasattr(X, "columns") else checked

    def _open_map(self, stack: ExitStack) -> Any:
        if self.n_workers is None or self.n_workers == 1:
            return None
        from evoclust.distributed import scoop_pool

        return stack.enter_context(scoop_pool(self.n_workers)).map

    def _seed(self) -> int | None:
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**63))
        if self.random_state is None or isinstance(self.random_state, int | np.integer):
            return self.random_state  # type: ignore[return-value]
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.sparse = self.metric in MATRIX_METRICS, True
        return tags


def _require_numbers(table: Any) -> None:
    """Name a DataFrame's column of text or dates, as scikit-learn would not."""
    for title, column in table.select_dtypes(exclude=["number", "bool"]).items():
        try:
            column.astype(float)
        except (TypeError, ValueError):
            raise ValueError(
                f"column {title!r} does not hold numbers; leave it out, or let evoclust.read "
                "prepare the table's file"
            ) from None
