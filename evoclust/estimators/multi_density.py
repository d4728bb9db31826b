"""The estimator for clusters of different densities."""

from typing import Any

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.estimators.density import DensityClusterer
from evoclust.evolution.loop import Result
from evoclust.hierarchy.model import VOTERS
from evoclust.hierarchy.placement import Anchors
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
        sample_size: How many distinct entities the default fitness usually reads. The others
            follow their neighbours. None reads all, with exact neighbours.
        population_size: The number of individuals.
        generations: The number of generations after the starting one. By default at most 10: under
            "valleys" the search ends after five that gain nothing, or one if it matches the model.
        random_state: One seed gives one result.
        n_workers: The number of SCOOP workers that evaluate; by default none.
        checkpoint: A file to save the search to, and to resume from if it exists.

    Attributes:
        labels_: Each entity's cluster, numbered from 0 by first appearance; noise is -1.
        n_clusters_: The number of clusters.
        outlier_scores_: How many times farther from dense ground each entity is than a typical
            member of the cluster that it lies in or beside.
        outlier_ratio_: The score above which an entity is noise.
        confidence_, cluster_confidences_, probabilities_, levels_, level_confidences_: How far to
            trust the result, and its alternatives. They are computed when first read.
        medoid_indices_: The row of each cluster's most central member.
        n_modelled_: How many entities the default's model read; fewer than all if it sampled.
        preparation_: After a fit to a `Reading` of a table, how its rows became features.
        result_: The search's `Result`, with its logbook.
        front_: The undominated clusterings, of which several objectives give several.

    Example:
        >>> points = [[0], [1], [2], [3], [40], [43], [46], [49], [200]]
        >>> MultiDensityRC(random_state=0).fit_predict(points).tolist()
        [0, 0, 0, 0, 1, 1, 1, 1, -1]
    """

    _problem_type = MultiDensityProblem
    _placing = "outlier_ratio_", "_spacings", "_ratio", "_power"
    _most_generations = 10

    def _adopt(self, problem: MultiDensityProblem, result: Result) -> None:
        super()._adopt(problem, result)
        answer, labels = problem.answer, result.best.labels
        anchors = answer.placement[1]
        self.outlier_ratio_ = ratio = result.best.parameters["outlier_ratio"]
        # Constraints may have made a cluster of an outlier, or noise of a small cluster.
        above = np.maximum(anchors.scores, np.nextafter(ratio, np.inf))
        self.outlier_scores_ = np.where(labels == NOISE, above, np.minimum(anchors.scores, ratio))
        self._spacings, self._ratio, self._power = anchors.spacings, anchors.ratio, anchors.power
        if answer.model.sample.is_network:  # any link at all places a new node
            linked = np.inf if problem.relation.edges is not None else problem.relation.largest
            self._spacings = np.full(len(labels), linked / anchors.ratio * (1 - 1e-9))

    def _assign(self, new: Any) -> tuple[Ints, Ints, Floats]:
        scores = np.zeros(len(self.labels_))
        fitted = Anchors(self.labels_, scores, self._spacings, self._ratio, self._power)
        anchors, away = fitted.place(self._known.neighbours_of(new, VOTERS))
        is_unlike = away > self._ratio
        ratio = self.outlier_ratio_
        away = np.where(
            is_unlike, np.maximum(away, np.nextafter(ratio, np.inf)), away.clip(max=ratio)
        )
        labels = np.where(is_unlike, NOISE, self.labels_[anchors])
        return labels, anchors, np.maximum(away, self.outlier_scores_[anchors])
