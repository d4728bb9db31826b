"""Choose parents, and who lives on among parents and offspring."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, TypeVar

import moocore
import numpy as np
from deap import tools

Scored = TypeVar("Scored", bound=Any)


def keep_best(individuals: Sequence[Scored], k: int) -> list[Scored]:
    """Return the `k` fittest, like DEAP's `selBest` but without a Python call per comparison."""
    return sorted(individuals, key=attrgetter("fitness.wvalues"), reverse=True)[:k]


def keep_undominated(individuals: Sequence[Scored], k: int) -> list[Scored]:
    """Return `k` by front and then by crowding, like DEAP's `selNSGA2` but with a compiled sort."""
    ranks = moocore.pareto_rank(-np.array([one.fitness.wvalues for one in individuals]))
    chosen: list[Scored] = []
    for rank in np.unique(ranks):
        front = [individuals[place] for place in np.flatnonzero(ranks == rank).tolist()]
        if len(chosen) + len(front) > k:
            tools.emo.assignCrowdingDist(front)
            front.sort(key=attrgetter("fitness.crowding_dist"), reverse=True)
            return chosen + front[: k - len(chosen)]
        chosen += front
    return chosen


def keep_distinct(
    individuals: Sequence[Scored], k: int, select: Callable[..., list[Scored]]
) -> list[Scored]:
    """Apply `select` to one individual per score, and fill up with the others only if needed.

    Many genomes decode to one clustering, whose copies would otherwise take over the population.
    The latest of equals is kept, so the search drifts across plateaus.
    """
    distinct = {individual.fitness.wvalues: individual for individual in individuals}
    chosen = select(list(distinct.values()), min(k, len(distinct)))
    copies = [one for one in individuals if distinct[one.fitness.wvalues] is not one]
    return chosen + keep_best(copies, k - len(chosen))


def crowded_tournament(individuals: Sequence[Scored], k: int) -> list[Scored]:
    """Return `k` parents by DEAP's `selTournamentDCD`, for any `k` and after any survival.

    On its own, that needs a multiple of four, and the crowding distances that `selNSGA2` leaves.
    """
    tools.emo.assignCrowdingDist(individuals)
    count = 4 * -(-k // 4)
    entrants = [*individuals, *tools.selRandom(individuals, count - len(individuals))]
    winners: list[Scored] = tools.selTournamentDCD(entrants, count)
    return winners[:k]
