"""Keep the undominated individuals of a run, and pick one clustering among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoclust._support.arrays import Bools, Floats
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
        return [max([*archive, *newcomers], key=lambda one: one.fitness.wvalues)]
    known = {one.fitness.wvalues for one in archive}
    fresh = {one.fitness.wvalues: one for one in reversed(newcomers)}
    entrants = [one for scores, one in fresh.items() if scores not in known]
    if not entrants:
        return archive
    everyone = archive + entrants
    gains = np.array([one.fitness.wvalues for one in everyone])
    old, new = gains[: len(archive)], gains[len(archive) :]
    beaten = np.concatenate([_covers(new, old) > 0, _covers(gains, new) > 1])  # one is itself
    return [one for one, loses in zip(everyone, beaten.tolist(), strict=True) if not loses]


def _covers(rivals: Floats, gains: Floats) -> Any:
    """Count the rivals that are at least as good on every objective, for each row of `gains`."""
    covered: Bools = np.ones((len(gains), len(rivals)), bool)
    for own, theirs in zip(gains.T, rivals.T.copy(), strict=True):
        covered &= own[:, None] <= theirs
    return np.count_nonzero(covered, axis=1)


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
