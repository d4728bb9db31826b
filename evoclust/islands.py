"""Whole runs as tasks: islands that trade their best, and independent runs side by side.

Both spread over `toolbox.map`, which pays even when a single evaluation is too cheap to send.
"""

import copy
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from deap import tools

from evoclust._support.checks import check_count
from evoclust._support.seeding import seeded
from evoclust.checkpoint import open_run
from evoclust.evolution.evaluation import Scorer
from evoclust.evolution.front import update_archive
from evoclust.evolution.loop import Scheme, evolve, log_row
from evoclust.evolution.run import Result, Row
from evoclust.evolution.toolbox import Toolbox


def evolve_islands(
    toolbox: Toolbox,
    n_islands: int = 4,
    population_size: int = 50,
    generations: int = 50,
    *,
    migration_interval: int = 10,
    n_migrants: int = 2,
    crossover_rate: float = 0.8,
    mutation_rate: float = 1.0,
    seed: int | None = None,
    checkpoint: str | PathLike[str] | None = None,
) -> Result:
    """Evolve `n_islands` populations of `population_size` each, joined in a ring.

    After every `migration_interval` generations, copies of each island's `n_migrants` best replace
    the next island's worst. The other arguments are those of `evolve`. The result covers all the
    islands, whose populations stand one after another in `Result.population`.
    """
    scheme = Scheme(population_size, crossover_rate, mutation_rate)
    check_count("generations", generations, 0)
    check_count("n_islands", n_islands, 2)
    check_count("migration_interval", migration_interval, 1)
    check_count("n_migrants", n_migrants, 0)
    if n_migrants >= population_size:
        raise ValueError(f"n_migrants must be below population_size, not {n_migrants}")
    settings = vars(scheme) | {
        "n_islands": n_islands,
        "migration_interval": migration_interval,
        "n_migrants": n_migrants,
    }
    isolate = partial(_isolate, _on_one_worker(toolbox), scheme)

    with open_run(checkpoint, toolbox, settings, seed, generations) as run:
        while (first := len(run.logbook)) <= generations:
            islands = [
                run.state.population[place * population_size : (place + 1) * population_size]
                for place in range(n_islands)
            ]
            migrations, since = divmod(max(0, first - 1), migration_interval)
            if migrations and not since:
                with seeded(run.seed, "migration", migrations):
                    _migrate(toolbox, islands, n_migrants)
            span = range(first, min((migrations + 1) * migration_interval, generations) + 1)
            starts = [(island, f"{run.seed}/{place}", span) for place, island in enumerate(islands)]
            epochs = toolbox.map(isolate, starts)
            run.advance(
                [individual for epoch in epochs for individual in epoch.population],
                [individual for epoch in epochs for individual in epoch.archive],
                [_joint_row(epochs, generation) for generation in span],
            )
    return run.conclude()


def evolve_many(
    toolbox: Toolbox, runs: Iterable[int | Mapping[str, Any]], **common: Any
) -> list[Result]:
    """Call `evolve` for each of `runs`: a seed, or keyword arguments that override `common`."""
    settings = [
        {"progress": False, **common, **(run if isinstance(run, Mapping) else {"seed": run})}
        for run in runs
    ]
    files = [Path(path).resolve() for one in settings if (path := one.get("checkpoint"))]
    if len(set(files)) < len(files):
        raise ValueError("each run needs a checkpoint file of its own")
    alone = _on_one_worker(toolbox)
    return list(toolbox.map(partial(_evolve_with, alone), settings))


class _Epoch(NamedTuple):
    """An island's life between two migrations; the dictionaries are by generation."""

    population: list[Any]
    archive: list[Any]
    evaluations: dict[int, int]
    fitnesses: dict[int, list[Any]]


def _on_one_worker(toolbox: Toolbox) -> Toolbox:
    """Return a copy that evaluates where it runs, as the default map does inside any task."""
    alone = copy.copy(toolbox)
    alone.register("map", None)
    return alone


def _evolve_with(toolbox: Toolbox, settings: Mapping[str, Any]) -> Result:
    return evolve(toolbox, **settings)


def _isolate(toolbox: Toolbox, scheme: Scheme, start: tuple[list[Any], str, range]) -> _Epoch:
    population, seed, span = start
    score, evaluations, fitnesses = Scorer(toolbox), {}, {}
    archive: list[Any] = []
    for number in span:
        step = scheme.step(toolbox, score, population, seed, number)
        population, evaluations[number] = step.population, step.evaluations
        archive = update_archive(archive, step.newcomers)
        fitnesses[number] = [individual.fitness for individual in population]
    return _Epoch(population, archive, evaluations, fitnesses)


def _migrate(toolbox: Toolbox, islands: list[list[Any]], n_migrants: int) -> None:
    # Ranking by survival serves several objectives as well as one.
    def best(island: list[Any], k: int) -> list[Any]:
        return [toolbox.clone(individual) for individual in toolbox.survive(island, k)]

    def worst(island: list[Any], k: int) -> list[Any]:
        staying = set(map(id, toolbox.survive(island, len(island) - k)))
        return [individual for individual in island if id(individual) not in staying][:k]

    tools.migRing(islands, n_migrants, best, worst)


def _joint_row(epochs: list[_Epoch], generation: int) -> Row:
    evaluations = sum(epoch.evaluations[generation] for epoch in epochs)
    fitnesses = [fitness for epoch in epochs for fitness in epoch.fitnesses[generation]]
    return log_row(generation, evaluations, fitnesses)
