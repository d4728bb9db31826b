"""The estimator that evolves DBSCAN's settings."""

from os import PathLike
from typing import Any, Self

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.estimators.density import DensityClusterer
from evoclust.evolution.loop import Result
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.problems import DBSCANRCProblem, PaperDBSCANRCProblem


class DBSCANRC(DensityClusterer):
    """DBSCAN with an evolved radius and MinPts.

    scikit-learn's DBSCAN at `eps_` and `min_samples_` gives the same noise and the same clusters
    of core entities, also with a positive `sample_weight`.

    Args:
        metric: "precomputed", "similarity", a metric's name or a function, as for `Relation`.
        fitness: A name, an `Objective` or a function to maximise, or a list of them. By default
            "valleys".
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
        min_cluster_size: The size of the smallest cluster allowed.
        max_noise: The largest share of the entities, from 0 to 1, that may be noise.
        sample_size: How many distinct entities the default fitness usually reads. The others
            follow their neighbours. None reads all, with exact neighbours.
        literal: Whether to use the paper's encoding and fitness; see `paper`.
        population_size: The number of individuals.
        generations: The number of generations after the starting one. By default at most 15: under
            "valleys" the search ends after five that gain nothing, or one if it matches the model.
        random_state: One seed gives one result.
        n_workers: The number of SCOOP workers that evaluate; by default none.
        checkpoint: A file to save the search to, and to resume from if it exists.

    Attributes:
        labels_: Each entity's cluster, numbered from 0 by first appearance; noise is -1.
        n_clusters_: The number of clusters.
        eps_: The radius, in the data's own units.
        min_samples_: How many entities within the radius make one core, counting itself.
        outlier_scores_: The radius that would bring each entity into a cluster, over `eps_`.
            Noise scores above 1.
        confidence_, cluster_confidences_, probabilities_, levels_, level_confidences_: How far to
            trust the result, and its alternatives. They are computed when first read.
        medoid_indices_: The row of each cluster's most central member.
        n_modelled_: How many entities the default's model read; fewer than all if it sampled.
        preparation_: After a fit to a `Reading` of a table, how its rows became features.
        result_: The search's `Result`, with its logbook.
        front_: The undominated clusterings, of which several objectives give several.

    Example:
        >>> points = [[0], [1], [2], [3], [20], [21], [22], [23], [90]]
        >>> DBSCANRC(random_state=0).fit_predict(points).tolist()
        [0, 0, 0, 0, 1, 1, 1, 1, -1]
    """

    _placing = "eps_", "min_samples_", "_core"
    _most_generations = 15

    def __init__(
        self,
        *,
        metric: Any = "euclidean",
        fitness: Any = None,
        n_clusters: int | tuple[int, int] | None = None,
        min_cluster_size: int | None = None,
        max_noise: float | None = None,
        sample_size: int | None = LARGEST_SEEN,
        literal: bool = False,
        population_size: int = 30,
        generations: int | None = None,
        random_state: Any = None,
        n_workers: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        super().__init__(
            metric=metric,
            fitness=fitness,
            n_clusters=n_clusters,
            min_cluster_size=min_cluster_size,
            max_noise=max_noise,
            sample_size=sample_size,
            population_size=population_size,
            generations=generations,
            random_state=random_state,
            n_workers=n_workers,
            checkpoint=checkpoint,
        )
        self.literal = literal

    @classmethod
    def paper(cls, **parameters: Any) -> Self:
        """Return the method as published: two linear 8-bit genes and the c-means fitness."""
        parameters = {"population_size": 50, "generations": 50} | parameters
        return cls(literal=True, **parameters)

    @property
    def _problem_type(self) -> type[DBSCANRCProblem]:
        return PaperDBSCANRCProblem if self.literal else DBSCANRCProblem

    def _adopt(self, problem: DBSCANRCProblem, result: Result) -> None:
        super()._adopt(problem, result)
        self.eps_ = result.best.parameters["eps"]
        self.min_samples_ = int(result.best.parameters["min_samples"])
        tree = problem.tree(self.min_samples_ - 1)
        self.outlier_scores_ = tree.reach / self.eps_
        self._core, self._constraints = tree.core, problem.constraints

    def _assign(self, new: Any) -> tuple[Ints, Ints, Floats]:
        """Let each new entity border on the core that reaches it first, as fitted ones do."""
        count = 2 * self.min_samples_
        while True:
            neighbours, distances = self._known.neighbours_of(new, count)
            reach = np.maximum(distances, self._core[neighbours])
            reached = reach.min(axis=1) <= self.eps_
            may_be_reached = ~reached & (distances[:, -1] <= self.eps_)
            if count >= len(self._known) or not may_be_reached.any():
                anchors = np.take_along_axis(neighbours, reach.argmin(axis=1)[:, None], 1)[:, 0]
                return (
                    np.where(reached, self.labels_[anchors], NOISE),
                    anchors,
                    reach.min(axis=1) / self.eps_,
                )
            count *= 2
