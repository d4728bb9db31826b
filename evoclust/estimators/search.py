"""The estimator that tunes another clusterer without labels."""

from os import PathLike
from typing import Any, Self

from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from evoclust.estimators.base import EvolutionaryClusterer
from evoclust.evolution.run import Result
from evoclust.problems.estimator import EstimatorProblem, Fit
from evoclust.relation import Relation


class EstimatorSearch(EvolutionaryClusterer):
    """Evolve the parameters of a scikit-learn clusterer or pipeline, by a fitness of its labels.

    No setting is fitted twice, and one that fails loses without ending the search, unless all do.

    Args:
        estimator: A clusterer or a pipeline, with `fit_predict`.
        param_distributions: As for `RandomizedSearchCV`: a list or a SciPy distribution per
            parameter, in a dictionary or in a list of them.
        metric: How the fitness reads `X`, as for `Relation`. The estimator keeps its own.
        fitness: A name, an `Objective` or a function to maximise, or a list of them. By default
            "valleys".
        population_size: The number of individuals.
        generations: The number of generations after the starting one.
        random_state: One seed gives one result.
        n_workers: The number of SCOOP workers that fit and score; by default none.
        checkpoint: A file to save the search to, and to resume from if it exists.

    Attributes:
        labels_: Each entity's cluster in the order of `best_estimator_`; noise is -1.
        n_clusters_: The number of clusters.
        best_params_: The setting that was chosen.
        best_estimator_: The estimator, fitted with it.
        result_: The search's `Result`, with its logbook.
        front_: The undominated clusterings, of which several objectives give several.

    Example:
        >>> from sklearn.cluster import KMeans
        >>> search = EstimatorSearch(KMeans(), {"n_clusters": [2, 3, 4]}, fitness="silhouette")
        >>> search.fit([[0], [1], [20], [21], [40], [41]]).best_params_
        {'n_clusters': 3}
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        metric: Any = "euclidean",
        fitness: Any = None,
        population_size: int = 12,
        generations: int = 5,
        random_state: Any = None,
        n_workers: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        self.estimator = estimator
        self.param_distributions = param_distributions
        self.metric = metric
        self.fitness = fitness
        self.population_size = population_size
        self.generations = generations
        self.random_state = random_state
        self.n_workers = n_workers
        self.checkpoint = checkpoint

    def fit(self, X: Any, y: Any = None) -> Self:
        """Search for the best setting on `X`, which each fit gets as it is. `y` is ignored."""
        return self._search(self._problem(self._relation(X), X))

    @available_if(lambda search: hasattr(search.estimator, "predict"))  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> Any:
        """Return what `best_estimator_` predicts."""
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.predict(X)

    def _problem(self, relation: Relation, X: Any = None) -> EstimatorProblem:
        return EstimatorProblem(relation, self.estimator, self.param_distributions, fit_to=X)

    def _adopt(self, problem: EstimatorProblem, result: Result) -> None:
        # A checkpoint holds labels, and no estimator.
        best = result.best
        fit = best if isinstance(best, Fit) else problem.decode(result.best_individual)
        if fit.error:
            raise ValueError(f"every setting failed; {fit.parameters} gave {fit.error}")
        self.best_params_, self.best_estimator_ = dict(fit.parameters), fit.estimator
