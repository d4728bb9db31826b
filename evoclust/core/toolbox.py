"""Register a problem, a fitness and operators in a plain DEAP toolbox."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools

from evoclust.core.clustering import Clustering
from evoclust.core.individual import Individual
from evoclust.core.objective import Objective
from evoclust.distributed.ambient import default_map
from evoclust.fitness import FitnessLike, get_objective
from evoclust.operators.survival import keep_best, keep_distinct
from evoclust.problems import Problem


@dataclass(frozen=True, eq=False)
class Evaluator:
    """The toolbox's `evaluate`: decodes a genome and scores it by each objective."""

    problem: Problem
    objectives: tuple[Objective, ...]

    def __call__(self, genome: bytearray) -> tuple[float, ...]:
        """Return one score per objective."""
        return self.score(self.problem.decode(genome))

    def score(self, clustering: Clustering) -> tuple[float, ...]:
        """Score a clustering; one that breaks a constraint loses to all that break none."""
        relation = self.problem.relation
        if len(clustering.labels) != len(relation):
            raise ValueError(
                f"{type(self.problem).__name__}.decode gave {len(clustering.labels)} labels "
                f"for {len(relation)} entities"
            )
        if shortfall := self.problem.shortfall(clustering):
            return tuple(objective.penalty(shortfall) for objective in self.objectives)
        # Scores are cached by labels and map, so a fitness must not see the parameters.
        seen = replace(clustering, parameters={})
        return tuple(objective(relation, seen) for objective in self.objectives)

    @property
    def weights(self) -> tuple[float, ...]:
        """The objectives' directions, as DEAP's fitness weights."""
        return tuple(objective.sign for objective in self.objectives)


def make_toolbox(
    problem: Problem,
    fitness: FitnessLike | Sequence[FitnessLike] | None = None,
    *,
    mate: Callable[..., Any] | None = None,
    mutate: Callable[..., Any] | None = None,
    select: Callable[..., Any] | None = None,
    map: Callable[..., Any] | None = None,
) -> base.Toolbox:
    """Return a `deap.base.Toolbox` that runs in `evolve` and in DEAP's own algorithms.

    It has `individual()`, `population(n)`, `decode`, `evaluate`, `mate`, `mutate`, `repair`,
    `select`, `survive`, `clone` and `map`, and the attributes `problem` and `objectives`.

    Args:
        problem: What is searched.
        fitness: A name, an `Objective` or a function to maximise; a list of them for a
            multi-objective run. By default the problem's own.
        mate: A DEAP crossover in place of the problem's. Its children are repaired.
        mutate: A DEAP mutation in place of the problem's. Its child is repaired.
        select: A DEAP selection of parents; by default tournaments of two.
        map: What spreads evaluation; by default SCOOP's map under `python -m scoop`.
    """
    evaluator = Evaluator(problem, _objectives(problem, fitness))
    several = len(evaluator.objectives) > 1
    survive = tools.selNSGA2 if several else keep_best
    if several or not problem.keeps_duplicates:
        survive = partial(keep_distinct, select=survive)

    toolbox = base.Toolbox()
    toolbox.problem = problem
    toolbox.objectives = evaluator.objectives
    toolbox.register("individual", _new_individual, problem, evaluator.weights)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("decode", problem.decode)
    toolbox.register("evaluate", evaluator)
    toolbox.register("repair", problem.repair)
    toolbox.register("mate", vary_and_repair, mate or problem.mate, problem.repair)
    toolbox.register("mutate", vary_and_repair, mutate or problem.mutate, problem.repair)
    toolbox.register("select", select or (_pareto_tournament if several else _tournament))
    toolbox.register("survive", survive)
    toolbox.register("clone", Individual.clone)
    toolbox.register("map", map or default_map)
    return toolbox


def vary_and_repair(
    vary: Callable[..., Iterable[Individual]],
    repair: Callable[[Individual], None],
    *parents: Individual,
) -> tuple[Individual, ...]:
    """Apply a crossover or mutation and repair its children, as DEAP's algorithms never do."""
    children = tuple(vary(*parents))
    for child in children:
        repair(child)
    return children


def _objectives(
    problem: Problem, fitness: FitnessLike | Sequence[FitnessLike] | None
) -> tuple[Objective, ...]:
    chosen = problem.default_fitness if fitness is None else fitness
    listed = [chosen] if isinstance(chosen, str) or not isinstance(chosen, Sequence) else chosen
    if not listed:
        raise ValueError("the list of objectives is empty")
    objectives: dict[str, Objective] = {}
    for place, objective in enumerate(map(get_objective, listed), start=1):
        if objective.needs_map and not problem.has_map:
            raise ValueError(
                f"the fitness {objective.name!r} scores a map, "
                f"and {type(problem).__name__} draws none"
            )
        if objective.needs_features and problem.relation.features is None:
            raise ValueError(f"the fitness {objective.name!r} needs features, not a matrix")
        name = f"{objective.name}_{place}" if objective.name in objectives else objective.name
        objectives[name] = replace(objective, name=name)
    return tuple(objectives.values())


def _new_individual(problem: Problem, weights: tuple[float, ...]) -> Individual:
    bits = problem.sample()
    individual = Individual(
        bits.astype(np.uint8) if isinstance(bits, np.ndarray) else bits, weights
    )
    problem.repair(individual)
    return individual


def _tournament(individuals: Sequence[Individual], k: int) -> Any:
    return tools.selTournament(individuals, k, tournsize=2)


def _pareto_tournament(individuals: Sequence[Individual], k: int) -> Any:
    """NSGA-II's tournament by dominance and crowding, for any `k` and any population size."""
    tools.emo.assignCrowdingDist(individuals)
    entrants = tools.selRandom(individuals, 4 * -(-k // 4))  # DEAP wants a multiple of four
    return tools.selTournamentDCD(entrants, len(entrants))[:k]
