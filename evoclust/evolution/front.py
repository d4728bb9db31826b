"""Keep the undominated individuals of a run, and pick one clustering among them."""

from collections.abc import Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

import moocore
import numpy as np

from evoclust._support.kernels import map_if_slow
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.relation import Relation


def update_archive(archive: list[Any], newcomers: Sequence[Any]) -> list[Any]:
    """Return the undominated of both, with the earliest individual for each score.

    DEAP's `ParetoFront` would clone each entrant, and compare in a Python loop.
    """
    if not newcomers:
        return archive
    if len(newcomers[0].fitness.wvalues) == 1:
        return [max([*archive, *newcomers], key=attrgetter("fitness.wvalues"))]
    earliest: dict[tuple[float, ...], Any] = {}
    for individual in (*archive, *newcomers):
        earliest.setdefault(individual.fitness.wvalues, individual)
    undominated = moocore.is_nondominated(np.array(list(earliest)), maximise=True)
    return list(compress(earliest.values(), undominated.tolist()))


def nearest_to_ideal(signs: Sequence[float], front: Sequence[Clustering]) -> Clustering:
    """Return the member nearest to the best of each objective, each scaled to its range."""
    gains = np.array([list(clustering.scores.values()) for clustering in front]) * signs
    spans = np.ptp(gains, axis=0)
    regrets = (gains.max(axis=0) - gains) / np.where(spans > 0, spans, 1)
    return front[int(np.linalg.norm(regrets, axis=1).argmin())]


def best_by(objective: Objective, relation: Relation, front: Sequence[Clustering]) -> Clustering:
    """Return the member that `objective` scores best."""
    scores = map_if_slow(lambda one: objective(relation, one), front, objective.thread_safe)
    return front[int(np.argmax(objective.sign * np.array(scores)))]
