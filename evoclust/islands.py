"""Whole runs as tasks: islands that trade their best, and independent runs side by side.

Both spread over `toolbox.map`, which pays even when a single evaluation is too cheap to send.
"""

import copy
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from deap import base, tools

from evoclust.checkpoint import open_run
from evoclust.core.individual import Individual
from evoclust.distributed.ambient import default_map
from evoclust.evolution.evaluation import Scorer
from evoclust.evolution.loop import (
    Result,
    Scheme,
    check_count,
    conclude,
    evolve,
    gains,
    log_row,
    seeded,
)


def evolve_islands(
    toolbox: base.Toolbox,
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
                run.population[place * population_size : (place + 1) * population_size]
                for place in range(n_islands)
            ]
            migrations, since = divmod(max(0, first - 1), migration_interval)
            if migrations and not since:
                with seeded(f"{run.seed}/migration", migrations):
                    _migrate(toolbox, islands, n_migrants)
            span = range(first, min((migrations + 1) * migration_interval, generations) + 1)
            starts = [(island, f"{run.seed}/{place}", span) for place, island in enumerate(islands)]
            epochs = list(toolbox.map(isolate, starts))
            run.advance(
                [individual for epoch in epochs for individual in epoch.population],
                [_joint_row(toolbox, epochs, generation) for generation in span],
            )
    return conclude(toolbox, run)


def evolve_many(
    toolbox: base.Toolbox, runs: Iterable[int | Mapping[str, Any]], **common: Any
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

    population: list[Individual]
    evaluations: dict[int, int]
    gains: dict[int, list[tuple[float, ...]]]


def _on_one_worker(toolbox: base.Toolbox) -> base.Toolbox:
    """Return a copy that evaluates where it runs, as `default_map` does inside any task."""
    alone = copy.copy(toolbox)
    alone.register("map", default_map)
    return alone


def _evolve_with(toolbox: base.Toolbox, settings: Mapping[str, Any]) -> Result:
    return evolve(toolbox, **settings)


def _isolate(
    toolbox: base.Toolbox, scheme: Scheme, start: tuple[list[Individual], str, range]
) -> _Epoch:
    population, seed, span = start
    score, evaluations, gained = Scorer(toolbox), {}, {}
    for number in span:
        population, evaluations[number] = scheme.step(toolbox, score, population, seed, number)
        gained[number] = gains(population)
    return _Epoch(population, evaluations, gained)


def _migrate(toolbox: base.Toolbox, islands: list[list[Individual]], n_migrants: int) -> None:
    # Ranking by survival serves several objectives as well as one.
    def best(island: list[Individual], k: int) -> list[Individual]:
        return [toolbox.clone(individual) for individual in toolbox.survive(island, k)]

    def worst(island: list[Individual], k: int) -> list[Individual]:
        staying = set(map(id, toolbox.survive(island, len(island) - k)))
        return [individual for individual in island if id(individual) not in staying][:k]

    tools.migRing(islands, n_migrants, best, worst)


def _joint_row(toolbox: base.Toolbox, epochs: list[_Epoch], generation: int) -> dict[str, Any]:
    evaluations = sum(epoch.evaluations[generation] for epoch in epochs)
    gained = [gain for epoch in epochs for gain in epoch.gains[generation]]
    return log_row(toolbox, generation, evaluations, gained)
