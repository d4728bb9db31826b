"""The estimator for clusters of different densities."""

from typing import Any

import numpy as np

from evoclust._support.arrays import Ints
from evoclust.estimators.density import DensityClusterer
from evoclust.evolution.loop import Result
from evoclust.problems import MultiDensityProblem


class MultiDensityRC(DensityClusterer):
    """Clusters that each have a density of their own, and the outliers among them.

    Args:
        metric: "precomputed", "similarity", a metric's name or a function, as for `Relation`.
        fitness: A name, an `Objective` or a function to maximise, or a list of them. By default
            "valleys".
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
        min_cluster_size: The size of the smallest cluster allowed.
        max_noise: The largest share of the entities, from 0 to 1, that may be noise.
        population_size: The number of individuals.
        generations: The number of generations after the starting one.
        random_state: One seed gives one result.
        n_workers: The number of SCOOP workers that evaluate; by default none.
        checkpoint: A file to save the search to, and to resume from if it exists.

    Attributes:
        labels_: Each entity's cluster, numbered from 0 by first appearance; noise is -1.
        n_clusters_: The number of clusters.
        outlier_scores_: How many times farther from dense ground each entity is than a typical
            member of the cluster that it lies in or beside.
        outlier_ratio_: The score above which an entity is noise.
        result_: The search's `Result`, with its logbook.
        front_: The undominated clusterings, of which several objectives give several.

    Example:
        >>> points = [[0], [1], [2], [3], [40], [43], [46], [49], [200]]
        >>> MultiDensityRC(random_state=0).fit_predict(points).tolist()
        [0, 0, 0, 0, 1, 1, 1, 1, -1]
    """

    _problem_type = MultiDensityProblem

    def _adopt(self, problem: MultiDensityProblem, result: Result) -> None:
        super()._adopt(problem, result)
        self._atlas = problem.atlas(result.best_individual)
        self.outlier_scores_ = np.exp(self._atlas.excess, dtype=float)
        self.outlier_ratio_ = float(np.exp(self._atlas.limit))

    def _assign(self, new: Any) -> Ints:
        return self._atlas.assign(self._known, new)
